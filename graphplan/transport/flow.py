"""The exact cost of moving one district's mass onto another's.

The flow is solved on the two districts' units alone. Its potentials then either prove it the
cheapest on the whole graph, or point out shortcuts through other units, which are added.

The tree's root is a hub, an extra node where mass is created and destroyed. In balanced transport
its edges cost more than any path, and only hold the pieces together until a path joins them.
"""

from typing import NamedTuple

import numpy as np

from graphplan.compiled import inlined, kernel
from graphplan.model.arrays import Assignment, Flags, Indices, Integers, Whole, indices, integers
from graphplan.transport.network import INFINITE, TICK, Network
from graphplan.transport.simplex import ROOT, Basis, add_leaf, build_tree, new_basis, optimise


class Side(NamedTuple):
    """One of the two districts."""

    assignment: Assignment
    district: int
    members: Indices
    weight: float
    """What its units' masses are multiplied by."""


class Scratch(NamedTuple):
    """Scratch space for the search for shortcuts. All but the last two are indexed by unit."""

    labels: Integers
    """The least of (a node's potential + the length of a path from it to this unit)."""
    came_from: Indices
    is_queued: Flags
    queue: Indices
    labelled: Indices
    path: Indices
    beyond: Integers
    short_of: Integers


class Workspace(NamedTuple):
    nodes: Indices
    """Each unit's node in the basis; ROOT if it is not there."""
    units: Indices
    """Each node's unit."""
    outer_edges: Indices
    """How many of each node's neighbours are not in the basis."""
    basis: Basis
    scratch: Scratch


_UNLABELLED = 2**62
_LANDMARKS_IN_CEILING = 8
"""More of them cost more time than they save in the search for shortcuts."""


def new_workspace(network: Network) -> Workspace:
    units = len(network.masses)
    nodes, edges = units + 1, len(network.neighbours) // 2 + units + 1
    scratch = Scratch(
        labels=np.full(units, _UNLABELLED),
        came_from=indices(units),
        is_queued=np.zeros(units, np.bool_),
        queue=indices(nodes),
        labelled=indices(nodes),
        path=indices(nodes),
        beyond=integers(_LANDMARKS_IN_CEILING),
        short_of=integers(_LANDMARKS_IN_CEILING),
    )
    return Workspace(
        indices(nodes), indices(nodes), indices(nodes), new_basis(nodes, edges), scratch
    )


@kernel
def cheapest_flow(
    network: Network, work: Workspace, supply: Side, demand: Side, landmark: int
) -> float:
    """The least Σ length · flow. `landmark` should lie beyond `demand`, seen from `supply`."""
    basis = work.basis
    basis.size[0], basis.size[1], basis.flows[ROOT] = 1, 0, 0.0
    _grow_tree(network, work, supply, demand, _nearest(network, demand, supply, landmark))
    for members in (supply.members, demand.members):
        for unit in members:
            if work.nodes[unit] == ROOT:
                _grow_tree(network, work, supply, demand, unit)
    build_tree(basis)
    while True:
        is_optimal = optimise(basis)
        if not is_optimal or not _add_shortcuts(network, work):
            break

    cost = 0.0
    for node in range(1, basis.size[0]):
        length = abs(basis.rises[node])
        cost += basis.flows[node] * length if length != INFINITE else 0.0
        work.nodes[work.units[node]] = ROOT
    return cost * TICK if is_optimal else np.nan


@inlined
def _nearest(network: Network, one: Side, other: Side, landmark: Whole) -> np.uint32:
    """Paths to the unit nearest the landmark run the way that most mass must go."""
    nearest, least = np.uint32(0), _UNLABELLED
    for members in (one.members, other.members):
        for unit in members:
            if network.reach[unit, landmark] < least:
                nearest, least = unit, network.reach[unit, landmark]
    return nearest


@inlined
def _grow_tree(network: Network, work: Workspace, supply: Side, demand: Side, first: Whole) -> None:
    """Hang from the hub a breadth-first tree of the piece of the two districts around a unit."""
    basis = work.basis
    node = _add_node(network, work, first)
    basis.parents[node], basis.rises[node] = ROOT, network.penalty
    while node < basis.size[0]:
        unit = work.units[node]
        gives = supply.weight if supply.assignment[unit] == supply.district else 0.0
        takes = demand.weight if demand.assignment[unit] == demand.district else 0.0
        basis.flows[node] = network.masses[unit] * (gives - takes)
        for slot in range(network.starts[unit], network.starts[unit + 1]):
            neighbour = network.neighbours[slot]
            is_inside = (supply.assignment[neighbour] == supply.district) | (
                demand.assignment[neighbour] == demand.district
            )
            if is_inside & (work.nodes[neighbour] == ROOT):
                child = _add_node(network, work, neighbour)
                basis.parents[child], basis.rises[child] = node, network.lengths[slot]
        _add_edges(network, work, node)
        node = np.uint32(node + 1)


@inlined
def _add_node(network: Network, work: Workspace, unit: Whole) -> np.uint32:
    node = np.uint32(work.basis.size[0])
    work.basis.size[0] += 1
    work.nodes[unit], work.units[node] = node, unit
    work.outer_edges[node] = network.starts[unit + 1] - network.starts[unit]
    return node


@inlined
def _add_edges(network: Network, work: Workspace, node: Whole) -> None:
    """List the node's edges to nodes with lower numbers."""
    basis, unit = work.basis, work.units[node]
    edges = np.uint32(basis.size[1])
    for slot in range(network.starts[unit], network.starts[unit + 1]):
        other = work.nodes[network.neighbours[slot]]
        is_listed = (other != ROOT) & (other < node)
        basis.tails[edges], basis.heads[edges] = node, other
        basis.lengths[edges] = network.lengths[slot]
        work.outer_edges[other] -= is_listed
        edges = np.uint32(edges + is_listed)
    work.outer_edges[node] -= edges - basis.size[1]
    if network.penalty != INFINITE:
        basis.tails[edges], basis.heads[edges], basis.lengths[edges] = node, ROOT, network.penalty
        edges = np.uint32(edges + 1)
    basis.size[1] = edges


@inlined
def _add_shortcuts(network: Network, work: Workspace) -> bool:
    """Add every outside path that is shorter than its ends' potentials differ. Were there any?"""
    basis, scratch = work.basis, work.scratch
    nodes = basis.size[0]
    _fit_ceiling(network, work)
    labelled = _spread_labels(network, work)
    for node in range(1, nodes):
        if work.outer_edges[node]:
            unit = work.units[node]
            if scratch.labels[unit] < basis.potentials[node]:
                _add_path(network, work, scratch.came_from[unit])
    for unit in scratch.labelled[:labelled]:
        scratch.labels[unit] = _UNLABELLED
    return bool(basis.size[0] > nodes)


@inlined
def _fit_ceiling(network: Network, work: Workspace) -> None:
    """Fit `_ceiling` as low as it can lie while above the potentials on the border."""
    beyond, short_of = work.scratch.beyond, work.scratch.short_of
    for landmark in range(len(beyond)):
        beyond[landmark] = short_of[landmark] = -_UNLABELLED
    for node in range(1, work.basis.size[0]):
        if work.outer_edges[node]:
            potential, reach = work.basis.potentials[node], network.reach[work.units[node]]
            for landmark in range(len(beyond)):
                beyond[landmark] = max(beyond[landmark], potential + reach[landmark])
                short_of[landmark] = max(short_of[landmark], potential - reach[landmark])


@inlined
def _ceiling(network: Network, scratch: Scratch, unit: Whole) -> int:
    """A label at or above this starts no shortcut, since no path can descend faster than it."""
    ceiling, reach = _UNLABELLED, network.reach[unit]
    for landmark in range(len(scratch.beyond)):
        ceiling = min(
            ceiling,
            scratch.beyond[landmark] - reach[landmark],
            scratch.short_of[landmark] + reach[landmark],
        )
    return ceiling


@inlined
def _spread_labels(network: Network, work: Workspace) -> int:
    """Label outside units from the border, by Bellman-Ford. Return how many have labels."""
    labels, came_from, is_queued, queue, labelled, _, _, _ = work.scratch
    count = 0
    for node in range(1, work.basis.size[0]):
        if work.outer_edges[node]:
            unit = work.units[node]
            labels[unit] = work.basis.potentials[node]
            queue[count] = labelled[count] = unit
            count += 1
    front, back = 0, count
    while front != back:
        unit = queue[front]
        front = front + 1 if front + 1 < len(queue) else 0
        is_queued[unit] = False
        is_outside = work.nodes[unit] == ROOT
        label = labels[unit] if is_outside else work.basis.potentials[work.nodes[unit]]
        if label >= _ceiling(network, work.scratch, unit):
            continue
        for slot in range(network.starts[unit], network.starts[unit + 1]):
            neighbour = network.neighbours[slot]
            leads_out = work.nodes[neighbour] == ROOT
            if (is_outside | leads_out) & (label + network.lengths[slot] < labels[neighbour]):
                labelled[count] = neighbour
                count += labels[neighbour] == _UNLABELLED
                labels[neighbour], came_from[neighbour] = label + network.lengths[slot], unit
                if leads_out and not is_queued[neighbour]:
                    is_queued[neighbour], queue[back] = True, neighbour
                    back = back + 1 if back + 1 < len(queue) else 0
    return count


@inlined
def _add_path(network: Network, work: Workspace, last: Whole) -> None:
    """Add the outside units on the labelled path that ends at `last`, as a branch of the tree."""
    path, came_from = work.scratch.path, work.scratch.came_from
    unit, steps = np.uint32(last), 0
    while work.nodes[unit] == ROOT:
        path[steps], unit, steps = unit, came_from[unit], steps + 1
    for step in range(steps - 1, -1, -1):
        slot = network.starts[unit]
        while network.neighbours[slot] != path[step]:
            slot = np.uint32(slot + 1)
        node = _add_node(network, work, path[step])
        add_leaf(work.basis, node, work.nodes[unit], network.lengths[slot])
        _add_edges(network, work, node)
        unit = path[step]
