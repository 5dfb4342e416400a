"""How assignments and scores are held in Neo4j."""

import struct
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.model.arrays import Assignment

StoredAssignment = bytes | list[int]

MOST_DISTRICTS_IN_BYTES = 128  # Cypher reads bytes as signed


def encode(assignments: Assignment, districts: int) -> Sequence[StoredAssignment]:
    """One value a row: bytes where they fit, which are ten times quicker to write than a list."""
    if districts > MOST_DISTRICTS_IN_BYTES:
        return list(assignments.tolist())
    return _as_bytes(assignments)


def sendable(assignments: Assignment, districts: int) -> tuple[Sequence[StoredAssignment], str]:
    """A value a row, and Cypher that turns such a value, `{}`, into what `encode` gives.

    Neo4j widens bytes into a list in half the time that the driver takes to send one.
    """
    if MOST_DISTRICTS_IN_BYTES < districts <= 256:
        return _as_bytes(assignments), "[byte IN {} | (byte + 256) % 256]"
    return encode(assignments, districts), "{}"


def _as_bytes(assignments: Assignment) -> list[bytes]:
    return [row.tobytes() for row in assignments.astype(np.uint8)]


def decode(
    stored: Sequence[Any], units: int, districts: int, altered: Callable[[int], Exception]
) -> Assignment:
    """The rows that `encode` was given.

    Kernels check no bounds, so `altered(position)` is raised for a value that does not give each
    unit a district.
    """
    plans = np.full((len(stored), units), -1, np.int16)
    pack = struct.Struct(f"{units}h").pack  # Quicker than NumPy at reading a list.
    for position, each in enumerate(stored):
        if isinstance(each, list):
            with suppress(struct.error):
                plans[position] = np.frombuffer(pack(*each), np.int16)
        elif isinstance(each, bytes | bytearray) and len(each) == units:
            plans[position] = np.frombuffer(each, np.int8)
    if len(unsound := np.flatnonzero(plans.view(np.uint16).max(axis=1) >= districts)):
        raise altered(int(unsound[0]))
    return plans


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
