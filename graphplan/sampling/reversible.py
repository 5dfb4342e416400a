"""Reversible ReCom (arXiv 2210.01401).

A plan's long-run chance is proportional to the product of its districts' spanning-tree counts.
Every attempt is a step: one that fails repeats the plan.
"""

import math
from enum import IntEnum

import numpy as np

from graphplan.compiled import inlined, kernel
from graphplan.model.arrays import Assignment, Floats
from graphplan.sampling.chain import CannotGoOnError, Chain, Outcome, Sampler, Tape, goes_on, settle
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
from graphplan.sampling.streams import below, chance
from graphplan.sampling.trees import halves


class Largest(IntEnum):
    """The largest values met so far, of m (a tree's balanced edges) and of m ÷ seam."""

    CUTS = 0
    CUTS_PER_SEAM_EDGE = 1


class Reversible(Sampler):
    def __init__(self, chain: Chain, most_cuts: int) -> None:
        super().__init__(chain)
        self.most_cuts = most_cuts
        self.bench = new_bench(chain, uniform_trees=True)
        self.largest = np.zeros(len(Largest))

    def _attempt_along(self, tape: Tape) -> None:
        _reversible_along(self.chain, self.bench, self.most_cuts, self.largest, tape, False)
        if (needed := self.largest[Largest.CUTS_PER_SEAM_EDGE]) > self.most_cuts:
            raise CannotGoOnError(
                f"After step {self.step:,}, a move needed M of at least {math.ceil(needed)}, and "
                f"this run has M = {self.most_cuts}, so it would leave its law. Sample again with "
                f"--max-balanced-edges {2 * math.ceil(needed)}."
            )

    def jump(self, assignment: Assignment) -> None:
        jump(self.chain, self.bench, assignment)


def pilot(chain: Chain) -> int:
    """A workable M, from a throwaway chain that takes every balanced split so as to range far."""
    sampler, districts = Reversible(chain, 1), len(chain.redrawn)
    trees = max(2_000, min(20_000, 10**7 * districts // len(chain.edges)))
    attempts = trees * max(2, districts // 4)  # Of the k² ordered pairs, some 4k are adjacent.
    no_plans = np.empty((0, len(chain.ledger.assignment)), np.int16)
    tape = Tape(no_plans, first=-1, thin=1, last=attempts, attempts=attempts, patience=1)
    _reversible_along(chain, sampler.bench, 1, sampler.largest, tape, True)
    # m ÷ seam can never pass m, and has a long tail, so leave room up to the largest m.
    cuts, ratio = sampler.largest
    return max(1, math.ceil(min(cuts, 4 * ratio)))


@kernel
def _reversible_along(
    chain: Chain, bench: Bench, most_cuts: int, largest: Floats, tape: Tape, is_pilot: bool
) -> None:
    for _ in range(tape.attempts):
        if not goes_on(chain, tape):
            break
        stream = chain.stream
        before = stream[0], stream[1], stream[2], stream[3]
        a = np.int64(chain.redrawn[below(chain.stream, len(chain.redrawn))])
        b = np.int64(chain.redrawn[below(chain.stream, len(chain.redrawn))])
        if not are_adjacent(bench, a, b):
            settle(chain, tape, Outcome.NOT_ADJACENT.value, True)
            continue

        merge(chain, bench, a, b)
        draw_tree(chain, bench)
        outcome = Outcome.NO_BALANCED_CUT.value
        cuts = find_balanced_cuts(chain, bench, a, b)
        if cuts:
            mark_sides(bench, bench.cuts[below(chain.stream, cuts)])
            ratio = cuts / _seam(bench)
            largest[Largest.CUTS] = max(largest[Largest.CUTS], cuts)
            largest[Largest.CUTS_PER_SEAM_EDGE] = max(largest[Largest.CUTS_PER_SEAM_EDGE], ratio)
            if ratio > most_cuts and not is_pilot:
                # Taking the draws back keeps a resumed chain from slipping past this move.
                stream[0], stream[1], stream[2], stream[3] = before
                break
            outcome = Outcome.CHANCE.value
            if is_pilot or chance(chain.stream) * most_cuts < ratio:
                outcome = try_split(chain, bench, a, b)
        settle(chain, tape, outcome, True)


@inlined
def _seam(bench: Bench) -> int:
    """How many edges join the two marked sides."""
    patch, seam = bench.patch, 0
    for pair in patch.ends[: patch.size[1]]:
        one, other = halves(pair)
        seam += bench.sides[one] != bench.sides[other]
    return seam
