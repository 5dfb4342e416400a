"""Balancing districts of few units, where recutting pairs for the better has stalled.

A surplus may have to cross districts that are within bounds, or several cuts may have to change at
once. So pairs near a district at fault are recut by Metropolis's rule, which allows a worse cut.
"""

import math

import numpy as np

from graphplan.compiled import inlined, kernel
from graphplan.model.arrays import Indices, Whole
from graphplan.sampling.kernels.chain import Chain, is_same_side, population_of, window_of
from graphplan.sampling.kernels.recombining import (
    Workspace,
    are_adjacent,
    draw_tree,
    mark_sides,
    merge,
    new_workspace,
    try_split,
)
from graphplan.sampling.kernels.streams import below, chance
from graphplan.sampling.starts.repair import excess_of
from graphplan.sampling.target import out_of_bounds

_TEMPERATURES = (0.1, 0.15, 0.05)
"""As shares of the width of a district's bounds. Ending cold leaves a near miss to report."""
_ROUNDS_A_DISTRICT = 20
_RECUTS_A_ROUND = 200
_CHANCE_OF_WANDERING = 0.7


def jostle(chain: Chain) -> bool:
    """Try to bring every population within bounds. The chain's other rules are left for later."""
    chain = chain._replace(rules=chain.rules[:0])
    workspace = new_workspace(chain, uniform_trees=False)
    width = float((chain.highest - chain.lowest)[chain.redrawn].min())
    for temperature in np.repeat(_TEMPERATURES, _ROUNDS_A_DISTRICT * len(chain.redrawn)).tolist():
        at_fault = chain.redrawn[out_of_bounds(chain)[chain.redrawn]]
        if not len(at_fault):
            return True
        _recut_near(chain, workspace, at_fault, temperature * width)
    return not out_of_bounds(chain)[chain.redrawn].any()


@kernel
def _recut_near(chain: Chain, workspace: Workspace, at_fault: Indices, temperature: float) -> None:
    for _ in range(_RECUTS_A_ROUND):
        a = np.int64(at_fault[below(chain.stream, len(at_fault))])
        while chance(chain.stream) < _CHANCE_OF_WANDERING:
            a = _neighbour_of(chain, workspace, a)
        b = _neighbour_of(chain, workspace, a)
        if a != b:
            _recut(chain, workspace, a, b, -temperature * math.log(1 - chance(chain.stream)))


@inlined
def _recut(chain: Chain, workspace: Workspace, a: Whole, b: Whole, allowance: float) -> None:
    """Cut a new tree of the pair where that adds no more than the allowance to their excess."""
    window, in_a = window_of(chain, a, b), population_of(chain, a)
    most = excess_of(chain, a, in_a) + excess_of(chain, b, window.together - in_a) + allowance
    merge(chain, workspace, a, b)
    draw_tree(chain, workspace)
    cuts = 0
    for node in workspace.tree.order[: workspace.patch.size[0] - 1]:
        people = workspace.tree.weights[node]
        for_a = people if is_same_side(window, people, in_a) else window.together - people
        if excess_of(chain, a, for_a) + excess_of(chain, b, window.together - for_a) <= most:
            workspace.cuts[cuts] = node
            cuts += 1
    if cuts:
        mark_sides(workspace, workspace.cuts[below(chain.stream, cuts)])
        try_split(chain, workspace, a, b)


@inlined
def _neighbour_of(chain: Chain, workspace: Workspace, district: Whole) -> np.int64:
    """A random adjacent district, or the same one if there is none."""
    chosen, seen = np.int64(district), 0
    for other in chain.redrawn:
        if are_adjacent(workspace, district, np.int64(other)):
            seen += 1
            if below(chain.stream, seen) == 0:
                chosen = np.int64(other)
    return chosen
