"""Merging two districts and cutting them apart again: the parts that ReCom's variants share.

Everything here costs in proportion to the two districts, not to the state.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from graphplan.compiled import inlined, kernel
from graphplan.model.arrays import Assignment, Floats, Indices, Integers, Whole, Words, words
from graphplan.sampling.chain import Chain, Outcome, population_of, verdict_of_rules
from graphplan.sampling.minimum_trees import UNIT_WEIGHT, Forest, draw_minimum_tree, new_forest
from graphplan.sampling.trees import (
    Patch,
    Tree,
    draw_uniform_tree,
    halves,
    hang,
    list_neighbours,
    new_patch,
    paired,
    parent_of,
)
from graphplan.scores.ledger import POPULATION, follow, move_unit

_OVERRUN = 8
"""How many of a node's edges are listed whether or not it has them."""


class Bench(NamedTuple):
    """What recombination knows of the chain's plan, and its scratch space."""

    uniform_trees: bool
    first_edges: Indices
    """Unit u is the tail of the chain's edges from ``first_edges[u]`` to ``first_edges[u + 1]``."""
    surcharges: Words
    """For each of the chain's edges, as it is added to a weight. Empty if there are none."""

    members: Words
    """A row of bits a district. Bits list units in one order, whatever the chain's history."""
    contacts: NDArray[np.int32]
    """``contacts[a, b] + contacts[b, a]`` counts the chain's edges between two districts."""

    nodes: Indices
    """The patch's node for each unit in it."""
    outgoing: Words
    """Each node `paired` with each of the chain's edges of which it is the tail."""
    patch: Patch
    tree: Tree
    forest: Forest
    cuts: Indices
    """The nodes whose edge to their parent is balanced."""
    sides: NDArray[np.bool_]
    """Which nodes lie below the cut."""
    moved: Indices


def new_bench(chain: Chain, *, uniform_trees: bool, surcharges: Floats | None = None) -> Bench:
    units, districts = len(chain.ledger.assignment), len(chain.ledger.sizes)
    weights = (
        words(0) if surcharges is None else np.rint(surcharges * UNIT_WEIGHT).astype(np.uint64)
    )
    patch, tree = new_patch(units, len(chain.edges))
    bench = Bench(
        uniform_trees,
        np.searchsorted(chain.edges[:, 0], np.arange(units + 1)).astype(np.uint32),
        weights,
        np.zeros((districts, -(-units // 64)), np.uint64),
        np.zeros((districts, districts), np.int32),
        np.zeros(units, np.uint32),
        words(len(chain.edges) + _OVERRUN),
        patch,
        tree,
        new_forest(patch, weights),
        cuts=np.zeros(units + 1, np.uint32),
        sides=np.zeros(units, np.bool_),
        moved=np.zeros(units + 1, np.uint32),
    )
    jump(chain, bench, chain.ledger.assignment)
    return bench


def jump(chain: Chain, bench: Bench, assignment: Assignment) -> None:
    """Put the chain and its bench at a plan."""
    follow(chain.ledger, assignment)
    bench.members.fill(0)
    bench.contacts.fill(0)
    _survey(assignment, chain.edges, bench.members, bench.contacts)


@kernel
def _survey(
    assignment: Assignment, edges: Indices, members: Words, contacts: NDArray[np.int32]
) -> None:
    for unit in range(len(assignment)):
        _toggle(members, assignment[unit], unit)
    for edge in range(len(edges)):
        contacts[assignment[edges[edge, 0]], assignment[edges[edge, 1]]] += 1


@inlined
def _toggle(members: Words, district: Whole, unit: Whole) -> None:
    members[district, unit >> 6] ^= np.uint64(1) << np.uint64(unit & 63)


@inlined
def are_adjacent(bench: Bench, a: Whole, b: Whole) -> bool:
    return bool((a != b) & (bench.contacts[a, b] + bench.contacts[b, a] > 0))


@inlined
def merge(chain: Chain, bench: Bench, a: Whole, b: Whole) -> None:
    """Make the union of two districts the patch."""
    patch, nodes = bench.patch, _list_nodes(chain, bench, a, b)
    edges = np.uint64(0)
    for position in range(_list_edges_from(bench, nodes)):
        node, edge = halves(bench.outgoing[position])
        head = chain.edges[edge, 1]
        other = bench.nodes[head]
        if (other < nodes) & (patch.units[other] == head):  # Or else it is left from another patch.
            patch.ends[edges] = paired(node, other)
            if len(bench.surcharges):
                patch.surcharges[edges] = bench.surcharges[edge]
            edges += np.uint64(1)
    patch.size[0], patch.size[1] = nodes, edges
    if bench.uniform_trees:
        list_neighbours(patch)


@inlined
def _list_nodes(chain: Chain, bench: Bench, a: Whole, b: Whole) -> int:
    nodes = np.uint64(0)
    for column in range(bench.members.shape[1]):
        bits = bench.members[a, column] | bench.members[b, column]
        while bits:
            unit = np.uint32(64 * column + np.int64(trailing_zeros(bits)))
            bits &= bits - np.uint64(1)
            bench.patch.units[nodes] = unit
            bench.patch.people[nodes] = chain.ledger.values[unit, POPULATION]
            bench.nodes[unit] = nodes
            nodes += np.uint64(1)
    return int(np.int64(nodes))


@inlined
def _list_edges_from(bench: Bench, nodes: int) -> int:
    """Fill `outgoing`, and return its length."""
    listed = np.uint64(0)
    for node in range(nodes):
        unit = bench.patch.units[node]
        first, last = bench.first_edges[unit], bench.first_edges[unit + np.uint32(1)]
        # Writing too many, for the next node to overwrite, is quicker than mispredicting how many.
        for offset in range(_OVERRUN):
            bench.outgoing[listed + np.uint64(offset)] = paired(node, first) + np.uint64(offset)
        for edge in range(first + _OVERRUN, last):
            bench.outgoing[listed + np.uint64(edge - first)] = paired(node, edge)
        listed += np.uint64(last - first)
    return int(np.int64(listed))


@inlined
def draw_tree(chain: Chain, bench: Bench) -> None:
    """Draw a spanning tree of the patch, and weigh its subtrees."""
    if bench.uniform_trees:
        draw_uniform_tree(bench.patch, bench.tree, chain.stream)
    else:
        draw_minimum_tree(bench.patch, bench.tree, bench.forest, chain.stream)
    hang(bench.patch, bench.tree)


@inlined
def find_balanced_cuts(chain: Chain, bench: Bench, a: Whole, b: Whole) -> int:
    """List in `cuts` the tree edges that leave both sides within bounds; return how many."""
    together = population_of(chain, a) + population_of(chain, b)
    least = max(chain.lowest[a], together - chain.highest[a])
    most = min(chain.highest[a], together - chain.lowest[a])
    nodes, weights = bench.patch.size[0], bench.tree.weights
    # Most trees have none, and this test compiles to vector compares.
    has_any = False
    for node in range(nodes):
        has_any |= (least <= weights[node]) & (weights[node] <= most)
    root, found = bench.tree.order[nodes - 1], 0
    for node in range(nodes if has_any else 0):
        if (least <= weights[node]) & (weights[node] <= most) & (node != root):
            bench.cuts[found] = node
            found += 1
    return found


@inlined
def mark_sides(bench: Bench, cut: Whole) -> None:
    order, nodes = bench.tree.order, bench.patch.size[0]
    bench.sides[order[nodes - 1]] = False
    for position in range(nodes - 2, -1, -1):
        node = order[position]
        bench.sides[node] = (node == cut) | bench.sides[parent_of(bench.tree, node)]


@inlined
def try_split(chain: Chain, bench: Bench, a: Whole, b: Whole) -> int:
    """Make the marked sides the two districts if the rules allow, and return the outcome."""
    moved = bench.moved[: _list_units_to_move(chain, bench, a, b)]
    swap_units(chain, bench, moved, a, b)
    outcome = verdict_of_rules(chain)
    if outcome != Outcome.ACCEPTED:
        swap_units(chain, bench, moved, a, b)
    return outcome


@inlined
def _list_units_to_move(chain: Chain, bench: Bench, a: Whole, b: Whole) -> Whole:
    """Label the two sides so that the most units keep their district."""
    nodes, units, assignment = bench.patch.size[0], bench.patch.units, chain.ledger.assignment
    agreeing = 0
    for node in range(nodes):
        agreeing += bench.sides[node] == (assignment[units[node]] == a)
    below_cut = a if 2 * agreeing >= nodes else b
    listed = np.uint32(0)
    for node in range(nodes):
        bench.moved[listed] = units[node]
        listed = np.uint32(listed + (bench.sides[node] != (assignment[units[node]] == below_cut)))
    return np.int64(listed)


@inlined
def swap_units(chain: Chain, bench: Bench, units: Indices, a: Whole, b: Whole) -> None:
    """Move each unit from whichever of the two districts it is in to the other."""
    starts, neighbours, _ = chain.adjacency
    assignment = chain.ledger.assignment
    for unit in units:
        source = assignment[unit]
        target = np.int16(a + b - source)
        for slot in range(starts[unit], starts[unit + 1]):
            bench.contacts[source, assignment[neighbours[slot]]] -= 1
            bench.contacts[target, assignment[neighbours[slot]]] += 1
        _toggle(bench.members, source, unit)
        _toggle(bench.members, target, unit)
        move_unit(chain.ledger, unit, target)


def tree_edges(bench: Bench) -> Integers:
    """The last tree drawn, as pairs of units."""
    children = bench.tree.order[: bench.patch.size[0] - 1]
    parents = bench.tree.links[children] >> np.uint64(32)
    return np.asarray(bench.patch.units[np.column_stack([children, parents])], dtype=np.int64)
