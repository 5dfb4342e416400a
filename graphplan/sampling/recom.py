"""ReCom (arXiv 1911.05725): merge two adjacent districts, draw a spanning tree, cut it in two.

An attempt is one tree. A plan that breaks a rule is redrawn and is not a step; drawing the same
split again is one. The chain's long-run law is unknown.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graphplan.compiled import inlined, kernel
from graphplan.model.arrays import Assignment, Floats, Integers, Whole
from graphplan.sampling.chain import Chain, Outcome, Sampler, Tape, goes_on, settle
from graphplan.sampling.recombining import (
    Bench,
    are_adjacent,
    draw_tree,
    find_balanced_cuts,
    jump,
    mark_sides,
    merge,
    new_bench,
    try_split,
)
from graphplan.sampling.streams import below
from graphplan.sampling.trees import halves, parent_of


class Pair(IntEnum):
    """The entries of ReCom's memory."""

    A = 0
    B = 1
    TREES_LEFT = 2


class Variant(NamedTuple):
    pair_by_cut_edge: bool
    trees_per_pair: int


class ReCom(Sampler):
    def __init__(
        self, chain: Chain, variant: Variant, *, uniform_trees: bool, surcharges: Floats | None
    ) -> None:
        super().__init__(chain)
        self.variant = variant
        self.bench = new_bench(chain, uniform_trees=uniform_trees, surcharges=surcharges)
        self.memory = np.zeros(len(Pair), np.int64)
        # About the same work, a few seconds' worth, whatever the size of the districts.
        edges_in_a_pair = 2 * len(chain.edges) // len(chain.redrawn)
        self.patience = min(max(10**9 // edges_in_a_pair, 30_000), 2_000_000)

    def _attempt_along(self, tape: Tape) -> None:
        _recom_along(self.chain, self.bench, self.variant, self.memory, tape)

    def jump(self, assignment: Assignment) -> None:
        jump(self.chain, self.bench, assignment)

    def recall(self, memory: Integers) -> None:
        a, b, trees_left = memory
        adjacent = self.chain.ledger.assignment[self.chain.edges]
        if trees_left and (a == b or not (np.sort(adjacent) == sorted([a, b])).all(axis=1).any()):
            raise ValueError("these districts are not adjacent")
        super().recall(memory)


@kernel
def _recom_along(chain: Chain, bench: Bench, variant: Variant, pair: Integers, tape: Tape) -> None:
    is_merged = False
    for _ in range(tape.attempts):
        if not goes_on(chain, tape):
            break
        if pair[Pair.TREES_LEFT] == 0:
            pair[Pair.A], pair[Pair.B] = _draw_pair(chain, bench, variant)
            pair[Pair.TREES_LEFT] = variant.trees_per_pair
            is_merged = False
        a, b = pair[Pair.A], pair[Pair.B]
        if not is_merged:
            merge(chain, bench, a, b)
            is_merged = True

        draw_tree(chain, bench)
        pair[Pair.TREES_LEFT] -= 1
        outcome = Outcome.NO_BALANCED_CUT.value
        cuts = find_balanced_cuts(chain, bench, a, b)
        if cuts:
            mark_sides(bench, _choose_cut(chain, bench, cuts))
            outcome = try_split(chain, bench, a, b)
            pair[Pair.TREES_LEFT] = 0
        settle(chain, tape, outcome, outcome == Outcome.ACCEPTED)


@inlined
def _draw_pair(chain: Chain, bench: Bench, variant: Variant) -> tuple[Whole, Whole]:
    """Drawing until a draw fits needs no list whose order would carry the chain's history.

    It ends because a chain is only ever made with two adjacent districts to redraw.
    """
    while True:
        if variant.pair_by_cut_edge:
            edge = below(chain.stream, len(chain.edges))
            a = np.int64(chain.ledger.assignment[chain.edges[edge, 0]])
            b = np.int64(chain.ledger.assignment[chain.edges[edge, 1]])
        else:
            a = np.int64(chain.redrawn[below(chain.stream, len(chain.redrawn))])
            b = np.int64(chain.redrawn[below(chain.stream, len(chain.redrawn))])
        if are_adjacent(bench, a, b):
            return a, b


@inlined
def _choose_cut(chain: Chain, bench: Bench, cuts: int) -> np.uint32:
    """Uniformly; or, with surcharges, the edge with the largest, and then the heaviest."""
    if cuts == 1 or not len(bench.surcharges):
        return np.uint32(bench.cuts[below(chain.stream, cuts)])
    patch, is_cut = bench.patch, bench.sides  # The sides are marked only once the cut is chosen.
    is_cut[: patch.size[0]] = False
    for node in bench.cuts[:cuts]:
        is_cut[node] = True
    best, largest = bench.cuts[0], np.int64(-1)
    for edge in bench.forest.ranked[: patch.size[1]]:
        for node, other in (halves(edge), halves(edge)[::-1]):
            if is_cut[node] and parent_of(bench.tree, node) == other:
                surcharge = patch.surcharges[np.searchsorted(patch.ends[: patch.size[1]], edge)]
                if np.int64(surcharge) > largest:
                    best, largest = node, np.int64(surcharge)
    return np.uint32(best)
