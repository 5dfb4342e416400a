"""The array types that the layers pass to each other, and ways to make them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Whole = int | np.integer[Any]
"""A whole number in a kernel, which is compiled for the width that it comes in."""

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

Indices = NDArray[np.uint32]
"""Positions of units or edges. Unsigned, so that kernels skip the test for a negative index."""

Words = NDArray[np.uint64]

Assignment = NDArray[np.int16]
"""Each unit's district, from 0. A batch of plans has the same type and a row a plan."""


def indices(length: int) -> Indices:
    return np.zeros(length, np.uint32)


def integers(length: int) -> Integers:
    return np.zeros(length, np.int64)


def words(length: int) -> Words:
    return np.zeros(length, np.uint64)


def evenly(size: int, most: int) -> Integers:
    """At most so many positions below `size`: the middles of equal stretches."""
    taken = min(size, most)
    return (2 * np.arange(taken) + 1) * size // max(1, 2 * taken)
