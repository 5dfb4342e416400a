"""The array types that the layers pass to each other."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

Indices = NDArray[np.uint32]
"""Positions of units or edges. Unsigned, so that kernels skip the test for a negative index."""

Assignment = NDArray[np.int16]
"""Each unit's district, from 0. A batch of plans has the same type and a row a plan."""
