"""Scores as series, each of which has one number for each plan."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphplan.model.arrays import Floats
from graphplan.scores.catalogue import score_of


class Series(NamedTuple):
    """A whole-plan score, or one rank of a score that has a value for each district."""

    score: str
    rank: int | None
    """From 1, for the district with the lowest value."""

    @property
    def title(self) -> str:
        """The series' name for a reader."""
        title = known.title if (known := score_of(self.score)) else self.score
        return title if self.rank is None else f"{title}, rank {self.rank}"


def each_series(scores: Mapping[str, NDArray[Any]]) -> Iterator[tuple[Series, Floats]]:
    """Split scores into series. Districts are matched by rank, and a plan with a gap is all NaN."""
    for name, given in scores.items():
        values = np.asarray(given, dtype=np.float64)
        if values.ndim == 1:
            yield Series(name, None), values
        else:
            ranked = np.sort(values, axis=1)
            ranked[np.isnan(values).any(axis=1)] = np.nan
            for rank, column in enumerate(ranked.T, start=1):
                yield Series(name, rank), np.ascontiguousarray(column)
