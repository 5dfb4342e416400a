"""Each of the other samplers against its GerryChain counterpart."""

from collections.abc import Callable, Iterator
from typing import Any

from gerrychain.accept import cut_edge_accept

from benchmarks.bench import STATES, Bench, side_by_side, table, times
from benchmarks.peers import GerryChain, exhaust

STATE = "North Carolina"


def run(bench: Bench) -> None:
    peer = GerryChain(bench.state(STATE), STATES[STATE].tolerance)
    row = table(
        f"Other samplers on {STATE}, steps a second", "Sampler", "GerryChain", "graphplan", "Ratio"
    )

    def race(
        title: str, chain: Callable[[int, int], Iterator[Any]], their_steps: int, **options: Any
    ) -> None:
        steps = 200 * their_steps
        options |= {"steps": steps, "thin": 1_000 if "proposal" in options else 100}
        theirs, ours = side_by_side(
            lambda seed: exhaust(chain(their_steps, seed)),
            lambda seed: bench.sample(STATE, seed=seed, **options),
        )
        row(title, their_steps / theirs, steps / ours, times(steps / ours * theirs / their_steps))

    def chain_of(proposal: Any) -> Callable[[int, int], Iterator[Any]]:
        return lambda steps, seed: peer.steps(proposal, steps, seed)

    for pair, tree, variant in [
        ("cut-edge", "minimum", "cut_edges_mst"),
        ("district", "uniform", "district_pairs_ust"),
        ("cut-edge", "uniform", "cut_edges_ust"),
    ]:
        race(f"ReCom: {pair}, {tree}", chain_of(peer.recom(variant)), 200, pair=pair, tree=tree)
    surcharged = chain_of(peer.recom(region_surcharge={"CTY": 1}))
    race("ReCom with a county surcharge", surcharged, 200, surcharges="CTY=1")
    reversible = {"proposal": "reversible", "max_balanced_edges": 30}
    race("Reversible ReCom, M = 30", chain_of(peer.reversible(30)), 2_000, **reversible)
    race(
        "Metropolis flip",
        lambda steps, seed: peer.flips(steps, seed, acceptance_fn=cut_edge_accept),
        20_000,
        proposal="metropolis",
        max_cut_edges="2x",
    )
    race("Short bursts of 10", peer.bursts, 300, minimise="cut_edges")
