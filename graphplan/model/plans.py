"""Plans: a district for every unit."""

from dataclasses import dataclass
from typing import NamedTuple

from graphplan.model.arrays import Assignment, Integers

MOST_DISTRICTS = 32_767


@dataclass(frozen=True, eq=False)
class LabelledPlan:
    """An assignment, and what its districts are called: district d is ``labels[d]``."""

    assignment: Assignment
    labels: list[str]
    approximate: bool = False
    """Whether it was made by giving each unit to the district shape that it overlaps most."""

    @property
    def districts(self) -> int:
        return len(self.labels)


class PlanBatch(NamedTuple):
    """Plans of one chain in order of step, a row a plan."""

    ensemble: str
    chain: int
    steps: Integers
    assignments: Assignment


def numbered_labels(districts: int) -> list[str]:
    """Labels for districts that have none of their own."""
    return [str(district + 1) for district in range(districts)]
