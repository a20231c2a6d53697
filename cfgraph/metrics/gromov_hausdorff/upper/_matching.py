"""Ways to lay one tree over another.

Each matching returns, for every node of ``a``, its partner in ``b`` or -1. The roots are partners,
no node has two, and partners' parents are partners: the matched nodes are a subtree that both trees
share.
"""

import numpy as np

from cfgraph._base.compiling import compiled
from cfgraph._base.hashing import Hashes, scramble
from cfgraph._base.types import Floats, Ints
from cfgraph.metrics.spaces import TreeSpace, path_sums
from cfgraph.tree import Tree

#: Comparing every child with every child is too slow for families larger than this.
_LARGEST_FAMILY = 32
#: Weights that agree to this share of the diameter count as tied in the canonical order.
_GRAIN = 2.0**-30


def by_address(a: TreeSpace, b: TreeSpace) -> Ints:
    """Match the nodes that have the same slots on their paths."""
    return a.tree.match(a.slots, b.tree, b.slots)


def by_canonical_order(a: TreeSpace, b: TreeSpace) -> Ints:
    """Match siblings tallest first. Trees that differ only in their slots match perfectly."""
    depth = min(a.tree.depth, b.tree.depth)
    top_a, top_b = a.truncate(depth), b.truncate(depth)
    grain = _GRAIN * max(top_a.diameter, top_b.diameter) or 1.0
    ranks_a, ranks_b = _canonical_ranks(top_a, grain), _canonical_ranks(top_b, grain)
    partners = top_a.tree.match(ranks_a, top_b.tree, ranks_b)
    return np.pad(partners, (0, len(a) - len(top_a)), constant_values=-1)


def by_likeness(a: TreeSpace, b: TreeSpace) -> Ints:
    """Match the siblings whose subtrees look most alike, which survives noise in the weights."""
    depth = min(a.tree.depth, b.tree.depth)
    top_a, top_b = a.truncate(depth), b.truncate(depth)
    if max(top_a.tree.n_children.max(), top_b.tree.n_children.max()) > _LARGEST_FAMILY:
        return by_canonical_order(a, b)
    unit = max(top_a.diameter, top_b.diameter) or 1.0
    looks_a, looks_b = (
        _profiles(top.tree.parents, top.weights / unit, top.heights / unit)
        for top in (top_a, top_b)
    )
    partners = np.full(len(a), -1)
    _match_alike(top_a.tree.first_child, looks_a, top_b.tree.first_child, looks_b, partners)
    return partners


def union(a: TreeSpace, b: TreeSpace) -> TreeSpace:
    """The nodes of two pieces of one tree, as one piece."""
    places = by_address(b, a)
    only_b = np.flatnonzero(places < 0)
    if len(b) - len(only_b) == len(a):
        return b
    places[only_b] = len(a) + np.arange(len(only_b))
    slots = np.r_[a.slots, b.slots[only_b]]
    tree, rows = Tree.ordered(np.r_[a.tree.parents, places[b.tree.parents[only_b]]], slots)
    return TreeSpace(tree, np.r_[a.weights, b.weights[only_b]][rows], slots[rows])


def _canonical_ranks(space: TreeSpace, grain: float) -> Ints:
    """Each node's place among its siblings, in an order that depends on their subtrees alone."""
    tree, rounded = space.tree, np.rint(space.weights / grain)
    reach = rounded + path_sums.heaviest_path(tree.parents, rounded)[1]
    shapes = (_subtree_hashes(tree, weights) for weights in (space.weights, rounded))
    ranks = np.empty(len(tree), dtype=np.int64)
    ranks[np.lexsort((*shapes, -reach, tree.parents))] = tree.ranks
    return ranks


def _subtree_hashes(tree: Tree, weights: Floats) -> Hashes:
    hashes = scramble(weights.view(np.uint64))
    for nodes in reversed(list(tree.below_root())):
        np.add.at(hashes, tree.parents[nodes], scramble(hashes[nodes]))
    return hashes


def _profiles(parents: Ints, weights: Floats, heights: Floats) -> Floats:
    """For each node: its edge, its height, and the mean and spread of the paths just below it."""
    looks = np.zeros((len(parents), 8))
    looks[:, 0], looks[:, 1] = weights, heights
    _summarise_children(parents, np.bincount(parents[1:]), looks)
    return looks


@compiled(allocates=False)
def _summarise_children(parents: Ints, counts: Ints, looks: Floats) -> None:
    for mean in range(2, looks.shape[1], 2):
        for node in range(1, len(parents)):
            parent = parents[node]
            looks[parent, mean] += looks[node, mean - 2] / counts[parent]
        for node in range(1, len(parents)):
            parent = parents[node]
            gap = abs(looks[node, mean - 2] - looks[parent, mean])
            looks[parent, mean + 1] += gap / counts[parent]


def _match_alike(
    first_a: Ints, looks_a: Floats, first_b: Ints, looks_b: Floats, partners: Ints
) -> None:
    """Under each matched pair, match the children greedily, the most alike first."""
    costs = np.empty((_LARGEST_FAMILY, _LARGEST_FAMILY))
    partners[0] = 0
    _match_families(first_a, looks_a, first_b, looks_b, partners, costs)


@compiled(allocates=False)
def _match_families(
    first_a: Ints, looks_a: Floats, first_b: Ints, looks_b: Floats, partners: Ints, costs: Floats
) -> None:
    for node in range(len(looks_a)):
        partner = partners[node]
        if partner < 0:
            continue
        mine, theirs = first_a[node], first_b[partner]
        n, m = first_a[node + 1] - mine, first_b[partner + 1] - theirs
        for i in range(n):
            for j in range(m):
                cost = 0.0
                for look in range(looks_a.shape[1]):
                    cost += abs(looks_a[mine + i, look] - looks_b[theirs + j, look])
                costs[i, j] = cost
        for _ in range(n if n < m else m):
            row, column, least = 0, 0, np.inf
            for i in range(n):
                for j in range(m if partners[mine + i] < 0 else 0):
                    if costs[i, j] < least:
                        row, column, least = i, j, costs[i, j]
            partners[mine + row] = theirs + column
            for i in range(n):
                costs[i, column] = np.inf
