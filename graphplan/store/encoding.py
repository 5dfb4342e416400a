"""How assignments and scores are held in Neo4j."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.model.arrays import Assignment

StoredAssignment = bytes | list[int]

MOST_DISTRICTS_IN_BYTES = 128  # Cypher reads bytes as signed
_BYTES = bytes(range(MOST_DISTRICTS_IN_BYTES))


def encode(assignments: Assignment, districts: int) -> Sequence[StoredAssignment]:
    """One value a row: bytes where they fit, which are ten times quicker to write than a list."""
    if districts > MOST_DISTRICTS_IN_BYTES:
        return list(assignments.tolist())
    return [row.tobytes() for row in assignments.astype(np.uint8)]


def decode(stored: Sequence[StoredAssignment]) -> Assignment:
    """The rows that `encode` was given."""
    return np.array(
        [each if isinstance(each, list) else np.frombuffer(each, np.int8) for each in stored],
        dtype=np.int16,
    )


def first_misshapen(stored: Sequence[Any], units: int, districts: int) -> int | None:
    """The first value that does not give each unit a district. Kernels check no bounds."""
    for position, each in enumerate(stored):
        if isinstance(each, bytes | bytearray):
            is_sound = not each.translate(None, _BYTES[:districts])
        else:
            is_sound = isinstance(each, list) and set(each) <= set(range(districts))
        if not is_sound or len(each) != units:
            return position
    return None


def encode_scores(scores: Mapping[str, NDArray[Any]]) -> list[list[Any]]:
    """A list a score. A missing value is None, which stores nothing: NaN would poison `avg`.

    A stored list can hold no null, so a per-district score with any gap is missing as a whole.
    """
    columns = []
    for values in scores.values():
        columns.append(values.tolist())
        if values.dtype.kind == "f":
            for row in np.unique(np.nonzero(np.isnan(values))[0]):
                columns[-1][row] = None
    return columns
