"""Random spanning trees of a patch: the union of two districts, renumbered from 0.

Nine tenths of ReCom's time goes here. The loops have next to no branches, and values that are read
together share a word.
"""

from typing import NamedTuple

import numpy as np

from graphplan.compiled import inlined
from graphplan.model.arrays import Indices, Integers, Whole, Words, indices, integers, words
from graphplan.sampling.streams import Stream, below, word, word_at

# An edge's key is its weight, in fixed point with 32 bits after the point, above its own number.
EDGE_BITS = np.uint64(24)
_EDGE = np.uint64(2**24 - 1)
_NO_KEY = np.uint64(2**64 - 1)
_HALF = np.uint64(32)


class Patch(NamedTuple):
    """A small graph. Its arrays have room for the whole state, and only their fronts are used."""

    size: Integers
    """How many nodes and how many edges it has."""
    units: Indices
    """The unit behind each node."""
    people: Integers
    ends: Words
    """Each edge's lower node `paired` with its higher one, in ascending order."""
    surcharges: Words
    """What is added to each edge's key."""
    starts: Indices
    """With `neighbours`, its adjacency lists. Only uniform trees need them."""
    neighbours: Indices


class Tree(NamedTuple):
    """A spanning tree of a patch."""

    links: Words
    """The sum of a node's neighbours, `paired` with how many there are. A leaf can read its one
    neighbour from this, so no adjacency lists are built. `hang` leaves only the parent."""
    order: Indices
    """Nodes, each before its parent. The root is last."""
    weights: Integers
    """The people in each node's subtree."""


class Forest(NamedTuple):
    """Scratch space for growing a tree out of ever larger parts."""

    keys: Words
    live_keys: Words
    """With `live_ends`, the edges that still join two parts, and those parts."""
    live_ends: Words
    across: Indices
    """For each edge, the XOR of its two parts, so that either gives the other."""
    lightest: Words
    parents: Indices
    numbers: Indices
    renamed: Indices
    chosen: Indices


def new_patch(most_nodes: int, most_edges: int) -> tuple[Patch, Tree, Forest]:
    nodes, edges = most_nodes + 1, most_edges + 1  # Branch-free appends write one past the end.
    patch = Patch(
        size=integers(2),
        units=indices(nodes),
        people=integers(nodes),
        ends=words(edges),
        surcharges=words(edges),
        starts=indices(nodes),
        neighbours=indices(2 * edges),
    )
    forest = Forest(
        keys=words(edges),
        live_keys=words(edges),
        live_ends=words(edges),
        across=indices(edges),
        lightest=words(nodes),
        parents=indices(nodes),
        numbers=indices(nodes),
        renamed=indices(nodes),
        chosen=indices(nodes),
    )
    return patch, Tree(words(nodes), indices(nodes), integers(nodes)), forest


@inlined
def paired(first: Whole, second: Whole) -> np.uint64:
    return np.uint64(first) << _HALF | np.uint64(second)


@inlined
def halves(pair: np.uint64) -> tuple[np.uint32, np.uint32]:
    return np.uint32(pair >> _HALF), np.uint32(pair)


@inlined
def parent_of(tree: Tree, node: Whole) -> np.uint32:
    return halves(tree.links[node])[0]


@inlined
def edge_above(patch: Patch, tree: Tree, node: Whole) -> Whole:
    """The edge from a node to its parent."""
    one, other = np.uint32(node), parent_of(tree, node)
    return np.searchsorted(patch.ends[: patch.size[1]], paired(min(one, other), max(one, other)))


@inlined
def draw_minimum_tree(patch: Patch, tree: Tree, forest: Forest, stream: Stream) -> None:
    """The minimum spanning tree under weights uniform in (0, 1), plus the surcharges.

    This is the tree that Kruskal's algorithm gives. Boruvka's finds it with no sort: each part
    takes its lightest edge, and the merged parts are numbered anew.
    """
    parts, edges = patch.size[0], patch.size[1]
    key = word(stream)
    for edge in range(edges):
        weight = (word_at(key, edge) >> _HALF << EDGE_BITS) + patch.surcharges[edge]
        forest.keys[edge] = weight | np.uint64(edge)

    keys, ends = forest.keys, patch.ends
    while True:
        _find_lightest_edges(forest, parts, keys, ends, edges)
        merged_parts = _take_lightest_edges(forest, parts, forest.chosen[patch.size[0] - parts :])
        if merged_parts == 1:
            break
        _rename_parts(forest, parts)
        parts, edges = merged_parts, _drop_inner_edges(forest, keys, ends, edges)
        keys, ends = forest.live_keys, forest.live_ends

    tree.links[: patch.size[0]] = 0
    for position in range(patch.size[0] - 1):
        one, other = halves(patch.ends[forest.chosen[position]])
        _join(tree, one, other)


@inlined
def _find_lightest_edges(forest: Forest, parts: int, keys: Words, ends: Words, edges: int) -> None:
    lightest = forest.lightest
    for part in range(parts):
        lightest[part] = _NO_KEY
    for position in range(edges):
        key, (one, other) = keys[position], halves(ends[position])
        lightest[one], lightest[other] = min(lightest[one], key), min(lightest[other], key)
        forest.across[key & _EDGE] = one ^ other


@inlined
def _take_lightest_edges(forest: Forest, parts: int, chosen: Indices) -> int:
    """Hang each part from the one across its lightest edge. Return how many roots that leaves."""
    roots = taken = np.uint32(0)
    for part in range(parts):
        edge = forest.lightest[part] & _EDGE
        other = np.uint32(forest.across[edge] ^ np.uint32(part))
        # Each merged part has one edge that both its ends chose. The lower end becomes the root.
        is_root = (forest.lightest[other] == forest.lightest[part]) & (part < other)
        forest.parents[part] = np.uint32(part) if is_root else other
        chosen[taken], forest.numbers[part] = edge, roots
        roots, taken = np.uint32(roots + is_root), np.uint32(taken + (not is_root))
    return int(np.int64(roots))


@inlined
def _rename_parts(forest: Forest, parts: int) -> None:
    parents = forest.parents
    for part in range(parts):
        root = parents[parents[parents[parents[part]]]]  # Nearly always far enough.
        while parents[root] != root:
            root = parents[root]
        forest.renamed[part] = forest.numbers[root]


@inlined
def _drop_inner_edges(forest: Forest, keys: Words, ends: Words, edges: int) -> int:
    kept = np.uint32(0)
    for position in range(edges):
        one, other = halves(ends[position])
        one, other = forest.renamed[one], forest.renamed[other]
        forest.live_keys[kept], forest.live_ends[kept] = keys[position], paired(one, other)
        kept = np.uint32(kept + (one != other))
    return int(np.int64(kept))


@inlined
def list_neighbours(patch: Patch) -> None:
    nodes, ends, starts = patch.size[0], patch.ends[: patch.size[1]], patch.starts
    starts[: nodes + 1] = 0
    for pair in ends:
        for node in halves(pair):
            starts[node] += 1
    for before in range(nodes):
        starts[before + 1] += starts[before]
    for pair in ends:
        one, other = halves(pair)
        starts[one] -= 1
        starts[other] -= 1
        patch.neighbours[starts[one]], patch.neighbours[starts[other]] = other, one


@inlined
def draw_uniform_tree(patch: Patch, tree: Tree, forest: Forest, stream: Stream) -> None:
    """A uniform spanning tree, by Wilson's loop-erased random walks."""
    nodes, exits = patch.size[0], forest.parents
    tree.links[:nodes] = 0
    root = below(stream, nodes)
    for first in range(nodes):
        node = np.uint32(first)
        while tree.links[node] == 0 and node != root:
            # Keeping only the last exit from each node erases the walk's loops.
            choices = patch.starts[node + 1] - patch.starts[node]
            exits[node] = patch.neighbours[patch.starts[node] + below(stream, choices)]
            node = exits[node]
        end, node = node, np.uint32(first)
        while node != end:
            _join(tree, node, exits[node])
            node = exits[node]


@inlined
def _join(tree: Tree, one: Whole, other: Whole) -> None:
    tree.links[one] += paired(other, 1)
    tree.links[other] += paired(one, 1)


@inlined
def hang(patch: Patch, tree: Tree) -> None:
    """Give the tree a root and its subtrees their weights, by peeling off leaves."""
    nodes = patch.size[0]
    for node in range(nodes):
        tree.weights[node] = patch.people[node]
    leaves = np.uint32(0)
    for node in range(nodes):
        tree.order[leaves] = node
        leaves = np.uint32(leaves + (halves(tree.links[node])[1] == 1))
    for position in range(nodes - 1):
        leaf = tree.order[position]
        parent = parent_of(tree, leaf)
        links = tree.links[parent] - paired(leaf, 1)
        tree.links[parent] = links
        tree.weights[parent] += tree.weights[leaf]
        tree.order[leaves] = parent
        leaves = np.uint32(leaves + (halves(links)[1] == 1))
