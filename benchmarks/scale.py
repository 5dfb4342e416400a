"""Every feature on inputs that nothing was tuned to, at a usual size and at ten times that."""

import sys
from collections.abc import Callable
from functools import partial

from benchmarks.bench import Bench, seconds, table
from benchmarks.loading import generated_layer
from graphplan.figures.saving import save

STEPS = 5_000
CASES = [
    ("Connecticut", 36),
    ("Providence", 15),
    ("Pennsylvania", 50),
    ("Pennsylvania", 203),
    ("California", 52),
    ("Generated", 100),
]

Features = dict[str, tuple[list[object], Callable[[], object]]]
"""By title, in the order in which they can be run: a command, and the same work in Python."""


def run(bench: Bench) -> None:
    db, messy = bench.db, bench.data / "messy"
    db.load(messy / "CT_precincts.zip", name="Connecticut", id="PRECINCT", population="TOTPOP")
    db.load(messy / "Providence_blocks.zip", name="Providence", id="GEOID10", population="TOTPOP")
    db.load(generated_layer(bench, 250_000), name="Generated", population="people")
    bench.state("Pennsylvania")
    bench.state("California")
    through_client(features(bench, "Connecticut", 5, size=1, seed=0))  # Compiles and warms up.

    usual, larger, client = [], [], []
    for case in CASES:
        usual.append(as_commands(bench, features(bench, *case, size=1, seed=1)))
        larger.append(as_commands(bench, features(bench, *case, size=10, seed=2)))
        client.append(through_client(features(bench, *case, size=1, seed=3)))
        print(
            case, usual[-1], larger[-1], client[-1], file=sys.stderr
        )  # In case a later one fails.

    header = ["Work", *(f"{geography}, {districts}" for geography, districts in CASES)]
    for title, measure, digits in ("Seconds", 0, 1), ("Memory, MB,", 1, 0):
        row = table(f"{title} of a command: at the usual size → at ten times that", *header)
        for work in usual[0]:
            pairs = (
                (one[work][measure], ten[work][measure])
                for one, ten in zip(usual, larger, strict=True)
            )
            row(work, *(f"{one:.{digits}f} → {ten:.{digits}f}" for one, ten in pairs))
    row = table("Seconds through the client, at the usual size", *header)
    for work in client[0]:
        row(work, *(f"{each[work]:.1f}" for each in client))


def as_commands(bench: Bench, chosen: Features) -> dict[str, tuple[float, float]]:
    return {work: bench.command(*command) for work, (command, _) in chosen.items()}


def through_client(chosen: Features) -> dict[str, float]:
    return {work: seconds(call) for work, (_, call) in chosen.items()}


def flags(options: dict[str, object]) -> list[str]:
    return [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]


def features(bench: Bench, place: str, districts: int, *, size: int, seed: int) -> Features:
    """Each use has ensembles of its own, so that it finds no score or distance stored."""
    db, geography = bench.db, bench.db.geography(place)
    name, flips, copy, chosen = (bench.new_name() for _ in range(4))
    ensemble, start, out = partial(db.ensemble, name), f"{name}:0", bench.scratch / name
    ben, png = out / "plans.ben", out / "figure.png"
    steps, thin = size * STEPS, 100 if place == "Generated" else 10
    recom = {"districts": districts, "tolerance": "5%", "seed": seed, "steps": steps, "thin": thin}
    flip = {"start": start, "tolerance": "5%", "seed": seed, "proposal": "flip"}
    flip |= {"max_cut_edges": "2x", "steps": 10 * steps, "thin": 100 * thin}
    few = 8 if size > 1 else 3  # 28 pairs against 3.
    drawn = ["--out", png, "--overwrite"]

    def query(query: str, **given: str) -> tuple[list[object], Callable[[], object]]:
        given["ensemble"] = name
        words = [f"--param={key}={value}" for key, value in given.items()]
        return ["query", query, *words], lambda: db.query(query, **given)

    one, other = geography.graph.ids[:2]
    return {
        "`sample`, ReCom": (
            ["sample", place, "--name", name, *flags(recom)],
            lambda: geography.sample(name, **recom),
        ),
        "`sample`, Flip": (
            ["sample", place, "--name", flips, *flags(flip)],
            lambda: geography.sample(flips, **flip),
        ),
        "`verify`": (["verify", name], lambda: ensemble().verify()),
        "`scores`, a new one": (
            ["scores", name, "--score=population_range"],
            lambda: ensemble().add_scores("population_range"),
        ),
        "Cypher: `score_summary`": query("score_summary", score="cut_edges"),
        "Cypher: `same_district`": query("same_district", unit=one, other=other),
        "Cypher: `most_cut_edges`": query("most_cut_edges"),
        "`select`": (
            ["select", name, "--name", chosen, "--where=p.cut_edges % 2 = 0"],
            lambda: db.select(name, name=chosen, where="p.cut_edges % 2 = 0"),
        ),
        "`diagnose`": (["diagnose", name], lambda: ensemble().diagnose().info()),
        "`compare`": (
            ["compare", start, "--against", name],
            lambda: db.compare(start, against=name).info(),
        ),
        "`draw`": (
            ["draw", start, *drawn],
            lambda: save(db.plan(start).draw(), png, overwrite=True),
        ),
        "`plot cut-frequency`": (
            ["plot", "cut-frequency", name, *drawn],
            lambda: save(ensemble().plot("cut-frequency"), png, overwrite=True),
        ),
        "`animate`": (
            ["animate", name, "--out", out / "steps.gif", "--frames", 3 * size],
            lambda: ensemble().animate(out / "steps.gif", frames=3 * size),
        ),
        "`report`": (
            ["report", name, "--plan", start, "--embedded", few - 1, "--out", out / "report.html"],
            lambda: db.report(name, plans=start, embedded=few - 1, out=out / "report.html"),
        ),
        "`embed`, with its distances": (
            ["embed", name, "--most", few, *drawn],
            lambda: db.embed(name, most=few).save(png, overwrite=True),
        ),
        "`nearest`": (["nearest", start, name], lambda: db.nearest(start, name)),
        "`export` to BEN": (["export", name, ben], lambda: ensemble().export(ben)),
        "`import`": (
            ["import", place, ben, "--name", copy],
            lambda: geography.import_ensemble(ben, name=copy),
        ),
        "`delete`": (["delete", copy, "--yes"], lambda: db.delete(copy)),
    }
