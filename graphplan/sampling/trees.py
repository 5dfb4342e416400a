"""Random spanning trees of a patch: the union of two districts, renumbered from 0."""

from typing import NamedTuple

import numpy as np

from graphplan.compiled import inlined
from graphplan.model.arrays import Indices, Integers, Whole, Words, indices, integers, words
from graphplan.sampling.streams import Stream, below, word, word_at

# An edge's key is its weight, in fixed point with 32 bits after the point, above its own number.
EDGE_BITS = np.uint64(24)
KEY_OF_WEIGHT_ONE = 2 ** (32 + 24)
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
    tails: Indices
    heads: Indices
    surcharges: Words
    """What is added to each edge's key."""
    starts: Indices
    """With `neighbours`, its adjacency lists. Only uniform trees need them."""
    neighbours: Indices


class Tree(NamedTuple):
    """A spanning tree of a patch."""

    degrees: Indices
    links: Words
    """For each node, the XOR over its tree edges of (edge << 32 | other end). A leaf can read its
    one edge from this, so no adjacency lists are built. `hang` leaves only the link to a parent."""
    order: Indices
    """Nodes, each before its parent. The root is last."""
    weights: Integers
    """The people in each node's subtree."""


class Forest(NamedTuple):
    """Scratch space for growing a tree."""

    keys: Words
    live: Words
    tail_parts: Indices
    head_parts: Indices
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
        tails=indices(edges),
        heads=indices(edges),
        surcharges=words(edges),
        starts=indices(nodes),
        neighbours=indices(2 * edges),
    )
    forest = Forest(
        keys=words(edges),
        live=words(edges),
        tail_parts=indices(edges),
        head_parts=indices(edges),
        lightest=words(nodes),
        parents=indices(nodes),
        numbers=indices(nodes),
        renamed=indices(nodes),
        chosen=indices(nodes),
    )
    return patch, Tree(indices(nodes), words(nodes), indices(nodes), integers(nodes)), forest


@inlined
def parent_of(tree: Tree, node: Whole) -> np.uint32:
    return np.uint32(tree.links[node])


@inlined
def edge_above(tree: Tree, node: Whole) -> np.uint32:
    """The edge to a node's parent. Uniform trees do not record it."""
    return np.uint32(tree.links[node] >> _HALF)


@inlined
def draw_minimum_tree(patch: Patch, tree: Tree, forest: Forest, stream: Stream) -> None:
    """The minimum spanning tree under weights uniform in (0, 1), plus the surcharges.

    This is the tree that Kruskal's algorithm gives. Boruvka's finds it with no sort and with loops
    that have next to no branches: each part takes its lightest edge, and the parts are renumbered.
    """
    parts, edges = patch.size[0], patch.size[1]
    key = word(stream)
    for edge in range(edges):
        weight = (word_at(key, edge) >> _HALF << EDGE_BITS) + patch.surcharges[edge]
        forest.keys[edge] = weight | np.uint64(edge)
    for edge in range(edges):
        forest.live[edge] = forest.keys[edge]
        forest.tail_parts[edge] = patch.tails[edge]
        forest.head_parts[edge] = patch.heads[edge]

    chosen = 0
    while parts > 1:
        _find_lightest_edges(forest, parts, edges)
        merged = _merge_along_lightest_edges(forest, parts, forest.chosen[chosen:])
        chosen, parts = chosen + merged, parts - merged
        edges = _drop_inner_edges(forest, edges)

    _clear(tree, patch.size[0])
    for edge in forest.chosen[:chosen]:
        _join(tree, patch.tails[edge], patch.heads[edge], edge)


@inlined
def _find_lightest_edges(forest: Forest, parts: Whole, edges: Whole) -> None:
    for part in range(parts):
        forest.lightest[part] = _NO_KEY
    for position in range(edges):
        key = forest.live[position]
        tail, head = forest.tail_parts[key & _EDGE], forest.head_parts[key & _EDGE]
        forest.lightest[tail] = min(forest.lightest[tail], key)
        forest.lightest[head] = min(forest.lightest[head], key)


@inlined
def _merge_along_lightest_edges(forest: Forest, parts: Whole, chosen: Indices) -> int:
    """Fill `renamed` with each part's new number and `chosen` with the edges; return how many."""
    parents = forest.parents
    roots = np.uint32(0)
    for part in range(parts):
        edge = forest.lightest[part] & _EDGE
        other = np.uint32(forest.tail_parts[edge] ^ forest.head_parts[edge] ^ np.uint32(part))
        # Each merged part has one edge that both its ends chose. The lower end becomes the root.
        is_root = (forest.lightest[other] == forest.lightest[part]) & (part < other)
        parents[part] = np.uint32(part) if is_root else other
        chosen[np.uint32(part - roots)] = edge
        forest.numbers[part] = roots
        roots = np.uint32(roots + is_root)
    for part in range(parts):
        root = parents[parents[parents[parents[part]]]]  # Nearly always far enough.
        while parents[root] != root:
            root = parents[root]
        parents[part] = root
        forest.renamed[part] = forest.numbers[root]
    return int(parts - np.int64(roots))


@inlined
def _drop_inner_edges(forest: Forest, edges: Whole) -> Whole:
    kept = np.uint32(0)
    for position in range(edges):
        key = forest.live[position]
        edge = key & _EDGE
        tail, head = (
            forest.renamed[forest.tail_parts[edge]],
            forest.renamed[forest.head_parts[edge]],
        )
        forest.tail_parts[edge], forest.head_parts[edge] = tail, head
        forest.live[kept] = key
        kept = np.uint32(kept + (tail != head))
    return np.int64(kept)


@inlined
def draw_uniform_tree(patch: Patch, tree: Tree, forest: Forest, stream: Stream) -> None:
    """A uniform spanning tree, by Wilson's loop-erased random walks."""
    nodes, exits = patch.size[0], forest.parents
    _clear(tree, nodes)
    root = below(stream, nodes)
    for first in range(nodes):
        node = np.uint32(first)
        while tree.degrees[node] == 0 and node != root:
            # Keeping only the last exit from each node erases the walk's loops.
            choices = patch.starts[node + 1] - patch.starts[node]
            exits[node] = patch.neighbours[patch.starts[node] + below(stream, choices)]
            node = exits[node]
        end, node = node, np.uint32(first)
        while node != end:
            _join(tree, node, exits[node], np.uint32(0))
            node = exits[node]


@inlined
def _clear(tree: Tree, nodes: Whole) -> None:
    for node in range(nodes):
        tree.degrees[node] = 0
        tree.links[node] = 0


@inlined
def _join(tree: Tree, one: Whole, other: Whole, edge: Whole) -> None:
    tree.degrees[one] += 1
    tree.degrees[other] += 1
    tree.links[one] ^= np.uint64(edge) << _HALF | other
    tree.links[other] ^= np.uint64(edge) << _HALF | one


@inlined
def hang(patch: Patch, tree: Tree) -> None:
    """Give the tree a root and its subtrees their weights, by peeling off leaves."""
    nodes = patch.size[0]
    leaves = np.uint32(0)
    for node in range(nodes):
        tree.weights[node] = patch.people[node]
        tree.order[leaves] = node
        leaves = np.uint32(leaves + (tree.degrees[node] == 1))
    for position in range(nodes - 1):
        leaf = tree.order[position]
        parent = parent_of(tree, leaf)
        tree.links[parent] ^= tree.links[leaf] ^ np.uint64(parent ^ leaf)
        tree.weights[parent] += tree.weights[leaf]
        tree.degrees[parent] -= 1
        tree.order[leaves] = parent
        leaves = np.uint32(leaves + (tree.degrees[parent] == 1))
