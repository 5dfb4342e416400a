"""Scoring consecutive North Carolina ReCom plans against gerrytools, and asking about them."""

from gerrytools import scoring

from benchmarks.bench import Bench, side_by_side, table, times
from benchmarks.peers import network_of
from graphplan.scores.scorer import Scorer

STATE = "North Carolina"
PLANS = 100_000
SHAPED_PLANS = 2_000


def run(bench: Bench) -> None:
    state, ensemble = bench.state(STATE), bench.sample(STATE, steps=PLANS - 1, surcharges="CTY=0.5")
    plans, stream = ensemble.assignments(), bench.scratch / "plans.ben"
    ensemble.export(stream)
    shapes = state.to_geodataframe().to_crs(state.shapes.crs)
    usual = {
        "populations": scoring.Tally("POP"),
        "cut_edges": scoring.CutEdges(),
        "seats_E": scoring.Seats("DEM", "REP"),
        "efficiency_gap_E": scoring.EfficiencyGap("DEM", "REP"),
        "mean_median_E": scoring.MeanMedian("DEM", "REP"),
        "split_regions_CTY": scoring.RegionSplits("CTY"),
        "polsby_popper": scoring.PolsbyPopper(),
    }

    def evaluator(*metrics: object) -> scoring.PlanEvaluator:
        return scoring.PlanEvaluator(network_of(state), geometry=shapes).add_metrics(*metrics)

    row = table("Scoring in memory, plans a second", "Scores", "gerrytools", "graphplan", "Ratio")
    peer, scorer = evaluator(*usual.values()), Scorer(state, 14, usual)
    theirs, ours = side_by_side(
        lambda run: peer.evaluate_stream(stream, bench.scratch / f"scores{run}"),
        lambda _: [scorer.score(plans[at : at + 1_500]) for at in range(0, PLANS, 1_500)],
    )
    row("Seven usual scores", PLANS / theirs, PLANS / ours, times(theirs / ours))
    some, lists = plans[:SHAPED_PLANS], plans[:SHAPED_PLANS].tolist()
    for name, metric in {
        "reock": scoring.Reock(),
        "convex_hull": scoring.ConvexHullRatio(),
    }.items():
        peer, scorer = evaluator(metric), Scorer(state, 14, [name])
        theirs, ours = side_by_side(
            lambda _, peer=peer: peer.evaluate_many(lists), lambda _, it=scorer: it.score(some)
        )
        row(name, SHAPED_PLANS / theirs, SHAPED_PLANS / ours, times(theirs / ours))

    row = table(f"Commands on {PLANS:,} {STATE} plans", "Command", "Seconds", "Memory, MB")
    name, (one, other), out = ensemble.name, state.graph.ids[:2], bench.scratch

    def query(query: str, *parameters: str) -> list[str]:
        given = [f"ensemble={name}", *parameters]
        return ["query", query, *(part for each in given for part in ("--param", each))]

    for command in [
        query("seat_histogram", "election=E"),
        query("percentile", f"plan={STATE}/start", "score=efficiency_gap_E"),
        query("best_plans", "score=cut_edges"),
        query("score_summary", "score=cut_edges"),
        query("provenance"),
        query("same_district", f"unit={one}", f"other={other}"),
        query("frequent_partners", f"unit={one}"),
        query("most_cut_edges"),
        ["scores", name, "--out", out / "scores.csv", "--overwrite"],
        ["compare", f"{STATE}/start", "--against", name],
        ["diagnose", name],
        ["report", name, "--out", out / "report.html", "--overwrite"],
        ["export", name, out / "plans.xben", "--overwrite"],
        ["import", STATE, stream, "--name", "imported"],
        ["verify", name],
        ["delete", "imported", "--yes"],
    ]:
        row(" ".join(command[: 2 if command[0] == "query" else 1]), *bench.command(*command))
    print(f"\nThe report is {(out / 'report.html').stat().st_size / 1e6:.1f} MB.")
