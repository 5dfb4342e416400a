"""Metropolis flip: a plan's long-run chance is proportional to exp(-beta × energy).

That holds among the plans that flips can reach from the start, while beta is constant. It proposes
as Flip does, but a proposal that fails repeats the plan and is a step.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphplan.compiled import inlined, kernel
from graphplan.model.arrays import Floats
from graphplan.sampling.chain import Chain, Clock, Outcome, Tape, goes_on, settle
from graphplan.sampling.contiguity import Searches
from graphplan.sampling.flip import Border, Flip, draw_flip, mend_border, try_flip
from graphplan.sampling.rules import Rule, Rules, as_records, measured
from graphplan.sampling.streams import chance
from graphplan.scores.ledger import move_unit, neighbours_in


class Tilt(NamedTuple):
    energy: Rules
    """One record, whose measure is the energy."""
    steps: Floats
    betas: Floats
    """Beta at each of `steps`."""


class Metropolis(Flip):
    def __init__(self, chain: Chain, energy: Rule, schedule: Sequence[tuple[int, float]]) -> None:
        super().__init__(chain)
        steps, betas = (np.array(column, np.float64) for column in zip(*schedule, strict=True))
        self.tilt = Tilt(as_records([energy]), steps, betas)

    def _attempt_along(self, tape: Tape) -> None:
        _metropolis_along(self.chain, self.border, self.searches, self.tilt, tape)


@kernel
def _metropolis_along(
    chain: Chain, border: Border, searches: Searches, tilt: Tilt, tape: Tape
) -> None:
    energy = measured(tilt.energy[0], chain.ledger, chain.redrawn)
    for _ in range(tape.attempts):
        if not goes_on(chain, tape):
            break
        unit, source, target = draw_flip(chain, border)
        outcome = try_flip(chain, searches, unit, source, target)
        if outcome == Outcome.ACCEPTED:
            new_energy = measured(tilt.energy[0], chain.ledger, chain.redrawn)
            beta = _beta_at(tilt, chain.clock[Clock.STEP] + 1)
            odds = _reverse_odds(chain, border, unit, source, target)
            if chance(chain.stream) < odds * math.exp(-beta * (new_energy - energy)):
                mend_border(chain, border, unit, source, target)
                energy = new_energy
            else:
                move_unit(chain.ledger, unit, source)
                outcome = Outcome.CHANCE.value
        settle(chain, tape, outcome, True)


@inlined
def _reverse_odds(chain: Chain, border: Border, unit: int, source: int, target: int) -> float:
    """The chance of proposing the way back, over the chance of proposing this move."""
    starts, neighbours, _ = chain.adjacency
    in_source, in_target = neighbours_in(
        chain.ledger.assignment, starts, neighbours, unit, source, target
    )
    cut_before = border.length[0]
    return float(cut_before / (cut_before + in_source - in_target) * in_source / in_target)


@inlined
def _beta_at(tilt: Tilt, step: int) -> float:
    if step <= tilt.steps[0]:
        return float(tilt.betas[0])
    for knot in range(1, len(tilt.steps)):
        if step <= tilt.steps[knot]:
            part = (step - tilt.steps[knot - 1]) / (tilt.steps[knot] - tilt.steps[knot - 1])
            return float(tilt.betas[knot - 1] + part * (tilt.betas[knot] - tilt.betas[knot - 1]))
    return float(tilt.betas[-1])
