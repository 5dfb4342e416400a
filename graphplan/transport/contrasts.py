"""Distances that count what two plans' districts share, and are blind to how far anything moves."""

import numpy as np

from graphplan.compiled import inlined, kernel
from graphplan.model.arrays import Assignment, Floats, Integers
from graphplan.transport.matching import Matching, match_all, new_matching, total_cost


class Contrast:
    """The mass that changes district under the best matching, or the variation of information.

    The second is H(P | Q) + H(Q | P) in bits, for a unit drawn in proportion to its mass.
    """

    def __init__(self, *, masses: Floats, information: bool) -> None:
        self._masses, self._information = masses, information

    def distances(self, left: Assignment, right: Assignment, pairs: Integers) -> Floats:
        """The distance for each pair ``(row of left, row of right)``."""
        districts = int(max(left.max(), right.max())) + 1
        left, right = (np.require(plans, np.int16, ["C", "W"]) for plans in (left, right))
        found = np.empty(len(pairs))
        _compare(
            left,
            right,
            np.array(pairs, np.int64, order="C"),
            np.array(self._masses, np.float64),
            self._information,
            new_matching(districts),
            np.empty((2, districts)),
            found,
        )
        return found


@kernel
def _compare(
    left: Assignment,
    right: Assignment,
    pairs: Integers,
    masses: Floats,
    information: bool,
    matching: Matching,
    sizes: Floats,
    found: Floats,
) -> None:
    shared = matching.costs
    for pair in range(len(pairs)):
        _overlap(left[pairs[pair, 0]], right[pairs[pair, 1]], masses, shared, sizes)
        if information:
            found[pair] = _variation(shared, sizes)
            continue
        for a in range(len(shared)):
            for b in range(len(shared)):
                shared[a, b] = sizes[0, a] - shared[a, b]
        match_all(matching)
        found[pair] = total_cost(matching)


@inlined
def _overlap(
    one: Assignment, other: Assignment, masses: Floats, shared: Floats, sizes: Floats
) -> None:
    for a in range(len(shared)):
        sizes[0, a] = sizes[1, a] = 0.0
        for b in range(len(shared)):
            shared[a, b] = 0.0
    for unit in range(len(masses)):
        shared[one[unit], other[unit]] += masses[unit]
    for a in range(len(shared)):
        for b in range(len(shared)):
            sizes[0, a] += shared[a, b]
            sizes[1, b] += shared[a, b]


@inlined
def _variation(shared: Floats, sizes: Floats) -> float:
    bits, total = 0.0, 0.0
    for a in range(len(shared)):
        for b in range(len(shared)):
            both = shared[a, b]
            if both > 0:
                bits += both * np.log2(sizes[0, a] / both * (sizes[1, b] / both))
                total += both
    return bits / total
