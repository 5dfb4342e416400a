"""How assignments are held in Neo4j."""

from collections.abc import Sequence

import numpy as np

from graphplan.model.arrays import Assignment

StoredAssignment = bytes | list[int]

MOST_DISTRICTS_IN_BYTES = 128  # Cypher reads bytes as signed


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
