"""The top of the tree, where each cell has enough points that k-means cannot be bettered."""

from typing import NamedTuple

import numpy as np

from cfgraph._base.geometry import norms
from cfgraph._base.types import Floats, Ints
from cfgraph.clustering import cluster
from cfgraph.hierarchy import arrays_of


class Top(NamedTuple):
    """A complete tree. A node's *place* on its level is its address, as a number in base K."""

    depth: int
    #: ``(parents, K, d)``: the steps to the children of each parent, in level order.
    table: Floats
    #: The size of each leaf's cell, and the place of each point's leaf.
    reach: Floats
    cells: Ints


def top_depth(n: int, dim: int, k: int, depth: int) -> int:
    """The deepest level, from 1 to ``depth``, whose cells can each estimate their own mean."""
    top = 1
    while top < depth and n >= min(16 * dim, 64) * k ** (top + 1):
        top += 1
    return top


def stored_tree(points: Floats, k: int, top: int, seed: int) -> Top:
    """A complete k-means tree of centred points.

    A cell's reach is the root mean square of its points' offsets, per coordinate, drawn towards
    what its parent predicts when they are few. A slot that k-means leaves empty gets a random step
    within the parent's reach, so that new points there are still refined.
    """
    arrays = arrays_of(cluster(points, k, top, seed=seed, min_size=2, scale=1.0))
    tree, dim, rng = arrays.tree, points.shape[1], np.random.default_rng(seed)
    nodes = arrays.require_rows()
    counts = tree.accumulate(np.bincount(nodes, minlength=len(tree)))
    # A node's squared error is its children's, plus that of moving their points to their centres.
    own = np.bincount(nodes, norms(points - arrays.centres[nodes]) ** 2, len(tree))
    own += np.bincount(tree.parents[1:], (counts * arrays.lengths**2)[1:], len(tree))
    squares = tree.accumulate(own)
    spread = np.sqrt(squares / np.maximum(counts - 1, 1) / dim)
    trust = 1 - 1 / np.maximum(counts, 1)

    tables, reach = [], spread[:1]
    places = np.zeros(len(tree), dtype=np.int64)  # Each node's position on a complete level.
    for level in range(1, top + 1):
        reach = np.repeat(reach, k)
        steps = rng.standard_normal((len(reach), dim)) * reach[:, None] / np.sqrt(dim + 1)
        steps[::k] = 0  # The points of an early leaf stay where they are.
        reach *= k ** (-1 / dim)
        if level <= tree.depth:
            real = tree.level(level)
            parents = tree.parents[real]
            at = places[real] = places[parents] * k + arrays.slots[real]
            steps[at] = arrays.centres[real] - arrays.centres[parents]
            reach[at] = spread[real] ** trust[real] * reach[at] ** (1 - trust[real])
        tables.append(steps.reshape(-1, k, dim))
    cells = places[nodes] * k ** (top - tree.node_levels[nodes].astype(np.int64))
    return Top(top, np.concatenate(tables), reach, cells)
