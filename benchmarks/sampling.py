"""ReCom and Flip against GerryChain, on four states."""

from benchmarks.bench import STATES, Bench, side_by_side, table, times
from benchmarks.peers import GerryChain, exhaust
from graphplan.model.sampling import SampleOptions
from graphplan.sampling.problem import Problem
from graphplan.sampling.starts import find_starts
from graphplan.sampling.walker import Walker

# Each run takes a few seconds: steps of graphplan's ReCom, GerryChain's ReCom, GerryChain's Flip.
STEPS = {
    "Iowa": (1_000_000, 2_000, 25_000),
    "North Carolina": (150_000, 400, 15_000),
    "Pennsylvania": (60_000, 200, 8_000),
    "California": (40_000, 80, 3_000),
}
FLIPS = 20_000_000


def kernel_alone(bench: Bench, state: str, **given: object) -> None:
    geography = bench.state(state)
    options = SampleOptions.parse({"start": "start", "tolerance": STATES[state].tolerance, **given})
    problem = Problem(geography, options)
    (start,) = find_starts(problem, [("start", geography.reference("start"))])
    walker = Walker(problem, 0, start.plan)
    while not walker.is_finished:
        walker.advance(most_plans=100, seconds=60)


def run(bench: Bench) -> None:
    peers = {name: GerryChain(bench.state(name), STATES[name].tolerance) for name in STATES}
    row = table(
        "ReCom, steps a second",
        *("State", "GerryChain", "Kernel alone", "Every 100th plan stored", "Ratio"),
        *("Every plan scored and stored", "Ratio"),
    )
    for name, peer in peers.items():
        row(name, *recom(bench, name, peer))
    row = table(
        "Flip with the 2x bound, steps a second",
        *("State", "GerryChain", "Kernel alone", "Every 1,000th plan stored", "Ratio"),
    )
    for name, peer in peers.items():
        row(name, *flip(bench, name, peer))

    row = table("Two chains, every 100th plan stored", "State", "Two workers against one")
    for name, (steps, _, _) in STEPS.items():
        one, two = side_by_side(
            *(
                lambda seed, workers=workers, name=name, steps=steps: bench.sample(
                    name, steps=steps // 2, thin=100, chains=2, workers=workers, seed=seed
                )
                for workers in (1, 2)
            )
        )
        row(name, times(one / two))


def recom(bench: Bench, name: str, peer: GerryChain) -> tuple[object, ...]:
    steps, their_steps, _ = STEPS[name]
    theirs, kernel, thinned, whole = side_by_side(
        lambda seed: exhaust(peer.steps(peer.recom(), their_steps, seed)),
        lambda seed: kernel_alone(bench, name, steps=steps, thin=100, seed=seed),
        lambda seed: bench.sample(name, steps=steps, thin=100, seed=seed),
        lambda seed: bench.sample(name, steps=steps // 3, seed=seed),
    )
    theirs, thinned, whole = their_steps / theirs, steps / thinned, steps // 3 / whole
    return theirs, steps / kernel, thinned, times(thinned / theirs), whole, times(whole / theirs)


def flip(bench: Bench, name: str, peer: GerryChain) -> tuple[object, ...]:
    their_steps = STEPS[name][2]
    options = {"proposal": "flip", "max_cut_edges": "2x", "steps": FLIPS, "thin": 1_000}
    theirs, kernel, ours = side_by_side(
        lambda seed: exhaust(peer.flips(their_steps, seed)),
        lambda seed: kernel_alone(bench, name, seed=seed, **options),
        lambda seed: bench.sample(name, seed=seed, **options),
    )
    theirs, ours = their_steps / theirs, FLIPS / ours
    return theirs, FLIPS / kernel, ours, times(ours / theirs)
