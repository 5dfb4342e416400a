"""What every sampler shares: the chain's state, the tape of kept plans, and one small contract.

A sampler makes *attempts*. Each ends in an outcome, and may or may not be a *step*. All that
decides the next attempt lives in the chain and in the sampler's `memory`, so a run can be cut
between any two attempts and continued with the same result.
"""

from abc import ABC, abstractmethod
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graphplan.compiled import inlined
from graphplan.model.arrays import Assignment, Indices, Integers, Whole
from graphplan.model.errors import GraphplanError
from graphplan.model.graph import Adjacency
from graphplan.sampling.rules import Rules, first_broken
from graphplan.sampling.streams import Stream
from graphplan.scores.ledger import POPULATION, Ledger


class CannotGoOnError(GraphplanError):
    """A chain has stopped between two attempts. Its plans up to there are good."""


class Outcome(IntEnum):
    """How an attempt ended. Breaking rule r is the outcome `FIRST_RULE + r`."""

    ACCEPTED = 0
    POPULATION = 1
    CONTIGUITY = 2
    NO_BALANCED_CUT = 3
    NOT_ADJACENT = 4
    CHANCE = 5
    PYTHON_CONSTRAINT = 6
    FIRST_RULE = 7


class Clock(IntEnum):
    """The entries of `Chain.clock`."""

    STEP = 0
    STALLED = 1
    """Attempts since the last step."""
    NEXT_KEPT = 2


class Chain(NamedTuple):
    edges: Indices
    """The subgraph that moves use: edges within the redrawn districts, and within a region."""
    adjacency: Adjacency
    """Of that subgraph."""
    redrawn: Indices
    """The districts that may change."""
    lowest: Integers
    """Each district's least population, at the ledger's scale."""
    highest: Integers
    rules: Rules

    ledger: Ledger
    stream: Stream
    clock: Integers
    outcomes: Integers
    """How many attempts ended in each outcome."""


class Tape(NamedTuple):
    """One stretch of a run: row r of `plans` receives step ``first + r * thin``."""

    plans: Assignment
    first: int
    thin: int
    last: int
    """The step at which to stop."""
    attempts: int
    """How many attempts to make at most, so that Python soon has control again."""
    patience: int
    """How many attempts in a row may fail to be a step."""

    def rows_at(self, step: int) -> int:
        """How many rows are filled once the chain has reached a step."""
        return len(range(self.first, step + 1, self.thin))

    def record(self, steps: range, plans: Assignment) -> None:
        """Keep, of the plans of consecutive steps, those that belong on this tape."""
        rows = slice(self.rows_at(steps.start - 1), self.rows_at(steps.stop - 1))
        first_kept = self.first + rows.start * self.thin
        self.plans[rows] = plans[first_kept - steps.start : len(steps) : self.thin]


class Sampler(ABC):
    """The contract. A new sampler is a subclass, a kernel and an entry in `walker.SAMPLERS`."""

    patience: int = 1
    """Attempts in a row without a step, after which the chain is taken to be stuck."""

    memory: Integers = np.empty(0, np.int64)
    """Whatever else decides the next attempt. It is stored with the chain."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain

    @property
    def step(self) -> int:
        return int(self.chain.clock[Clock.STEP])

    def run(self, tape: Tape) -> None:
        """Make attempts until the tape's last step, its attempts or its patience run out."""
        self.chain.clock[Clock.NEXT_KEPT] = tape.first + tape.rows_at(self.step) * tape.thin
        self._attempt_along(tape)

    @abstractmethod
    def _attempt_along(self, tape: Tape) -> None: ...

    @abstractmethod
    def jump(self, assignment: Assignment) -> None:
        """Put the chain at a plan, without making a step."""

    def recall(self, memory: Integers) -> None:
        """Take back the `memory` that was stored with this plan, or raise ValueError."""
        self.memory[:] = memory


@inlined
def goes_on(chain: Chain, tape: Tape) -> bool:
    return bool(chain.clock[Clock.STEP] < tape.last and chain.clock[Clock.STALLED] < tape.patience)


@inlined
def settle(chain: Chain, tape: Tape, outcome: Whole, is_step: bool) -> None:
    """Count an attempt's outcome and, if it is a step that is kept, copy the plan to the tape."""
    chain.outcomes[outcome] += 1
    if not is_step:
        chain.clock[Clock.STALLED] += 1
        return
    chain.clock[Clock.STALLED] = 0
    chain.clock[Clock.STEP] += 1
    if chain.clock[Clock.STEP] == chain.clock[Clock.NEXT_KEPT]:
        chain.clock[Clock.NEXT_KEPT] += tape.thin
        row = tape.plans[(chain.clock[Clock.STEP] - tape.first) // tape.thin]
        for unit in range(len(row)):
            row[unit] = chain.ledger.assignment[unit]


@inlined
def population_of(chain: Chain, district: Whole) -> int:
    return int(chain.ledger.totals[district, POPULATION])


@inlined
def verdict_of_rules(chain: Chain) -> int:
    """ACCEPTED, or the outcome of the first rule that the chain's plan breaks."""
    broken = first_broken(chain.rules, chain.ledger, chain.redrawn)
    return Outcome.ACCEPTED.value if broken < 0 else Outcome.FIRST_RULE.value + broken
