"""Checks of the samplers' distributions that are too long for the tests."""

import csv

import numpy as np

from benchmarks.bench import STATES, Bench, table
from benchmarks.peers import GerryChain
from graphplan.scores.scorer import Scorer

STATE = "North Carolina"
SCORES = ["cut_edges", "split_regions_CTY", "splits_CTY", "seats_E"]


def mean_and_error(values: np.ndarray) -> str:
    """The error comes from the means of twenty stretches, which allows for autocorrelation."""
    means = np.array([stretch.mean() for stretch in np.array_split(values, 20)])
    return f"{means.mean():.3f} ± {means.std(ddof=1) / 20**0.5:.3f}"


def percentiles(values: np.ndarray) -> str:
    return ", ".join(f"{value:g}" for value in np.percentile(values, [5, 50, 95]))


def run(bench: Bench) -> None:
    seven_by_seven(bench)
    iowa(bench)
    north_carolina(bench)


def seven_by_seven(bench: Bench) -> None:
    folder = bench.data / "grids"
    grid = bench.db.load(folder / "7x7.json", name="7x7", population="TOTPOP", plans="district")
    options = {"proposal": "reversible", "tolerance": 0, "chains": 2, "seed": 1}
    ensemble = grid.sample("law", start="district", steps=200_000_000, thin=2_000, **options)
    cuts = ensemble.from_step(1).scores("cut_edges")["cut_edges"].to_numpy()
    row = table(
        "Reversible ReCom on the 7×7 grid, per cent of plans", "Cut edges", "Exact", "Sampled"
    )
    with (folder / "true_counts_7x7_7.csv").open() as file:
        for exact in csv.DictReader(file):
            sampled = mean_and_error(100 * (cuts == int(exact["cuts"])))
            row(exact["cuts"], f"{float(exact['probability']):.3f}", sampled)


def iowa(bench: Bench) -> None:
    row = table(
        "The demo over several seeds",
        *("Seed", "Flip: cut edges", "Flip: distance", "ReCom: cut edges", "ReCom: distance"),
    )
    for seed in range(1, 9):
        ensembles = bench.db.demo(out=bench.scratch / "demo", seed=seed)["ensembles"]
        row(seed, *(each[key] for each in ensembles for key in ("mean_cut_edges", "mean_distance")))


def north_carolina(bench: Bench) -> None:
    state, peer = bench.state(STATE), GerryChain(bench.state(STATE), STATES[STATE].tolerance)
    ours = bench.sample(STATE, steps=100_000, thin=10, chains=4, surcharges="CTY=1")
    print(f"\nFour chains with a county surcharge of 1: {ours.diagnose().verdict}")
    plans = []
    for seed in range(4):
        chain = peer.steps(peer.recom(region_surcharge={"CTY": 1}), 4_000, seed)
        plans += [plan.assignment_vector for step, plan in enumerate(chain) if step >= 500]
    theirs = Scorer(state, 14, SCORES).score(np.array(plans))
    mine = ours.from_step(10_000).scores(SCORES)
    row = table(
        f"{STATE} with a county surcharge of 1: mean ± error (5th, 50th and 95th percentiles)",
        *("Score", "GerryChain", "graphplan"),
    )
    for name in SCORES:
        row(
            name,
            *(
                f"{mean_and_error(values)} ({percentiles(values)})"
                for values in (theirs[name], mine[name].to_numpy())
            ),
        )
