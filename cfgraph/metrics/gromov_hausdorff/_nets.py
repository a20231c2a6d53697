"""Small sets of points that stand for a whole tree."""

from typing import NamedTuple

import numpy as np

from cfgraph._base.compiling import compiled
from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.metrics.spaces import TreeSpace, path_sums
from cfgraph.tree import Tree


class Core(NamedTuple):
    """Some points of a tree, as a tree of their own with the same distances."""

    space: TreeSpace
    #: The point of the whole that each of its points is.
    points: Ints
    #: For each point of the whole, its nearest ancestor in the core, as a point of the core.
    nearest: Ints
    #: No point is farther than this from that ancestor.
    radius: float = 0.0


def core(space: TreeSpace, size: int, coarse: float) -> Core:
    """About the finest :func:`net` of at most ``size`` points, given a radius that is enough."""
    if len(space) <= size:
        return Core(space, np.arange(len(space)), np.arange(len(space)))
    fine = 0.0
    for _ in range(8):
        middle = (fine + coarse) / 2
        fine, coarse = (fine, middle) if net(space, middle).sum() <= size else (middle, coarse)
    points = np.flatnonzero(net(space, coarse))
    places = np.zeros(len(space), dtype=np.int64)
    places[points] = np.arange(len(points))
    places = space.tree.propagate(places, np.maximum)
    tree, rows = Tree.ordered(np.r_[-1, places[space.tree.parents[points[1:]]]])
    points = points[rows]
    weights = space.between(points, points[np.maximum(tree.parents, 0)])
    return Core(TreeSpace(tree, weights, tree.ranks), points, np.argsort(rows)[places], coarse)


def net(space: TreeSpace, radius: float) -> Bools:
    """Which points to keep, so that each point has a kept ancestor within ``radius``.

    The root is kept, and so is every point where the paths to two kept points part.
    """
    return covering(space, radius)[0]


def covering(space: TreeSpace, radius: float) -> tuple[Bools, float]:
    """A :func:`net`, and the farthest that a point is from its kept ancestor, which may be less."""
    return _net(space.tree.parents, space.weights, radius)


def _net(parents: Ints, weights: Floats, radius: float) -> tuple[Bools, float]:
    kept = np.ones(len(parents), dtype=np.bool_)
    uncovered, branches = np.zeros(len(parents)), np.zeros(len(parents), dtype=np.int64)
    _thin(parents, weights, radius, kept, uncovered, branches)
    return kept, float(uncovered.max())


@compiled(allocates=False)
def _thin(
    parents: Ints, weights: Floats, radius: float, kept: Bools, uncovered: Floats, branches: Ints
) -> None:
    for node in range(len(parents) - 1, 0, -1):
        parent, reach = parents[node], uncovered[node] + weights[node]
        kept[node] = reach > radius or branches[node] > 1
        if not kept[node]:
            uncovered[parent] = max(uncovered[parent], reach)
        branches[parent] += kept[node] or branches[node] > 0


def farthest_first(space: TreeSpace, count: int) -> tuple[Ints, Floats]:
    """Farthest-first traversal (Gonzalez, 1985): up to ``count`` points, and the gap to each."""
    start = int(space.eccentricities.argmax())
    return _farthest_first(space.tree.parents, space.weights, start, min(count, len(space)))


def _farthest_first(parents: Ints, weights: Floats, start: int, count: int) -> tuple[Ints, Floats]:
    points, gaps = np.empty(count, dtype=np.int64), np.empty(count)
    _traverse(parents, weights, start, points, gaps, np.full((2, len(parents)), np.inf))
    return points, gaps


@compiled(allocates=False)
def _traverse(
    parents: Ints, weights: Floats, point: int, points: Ints, gaps: Floats, room: Floats
) -> None:
    nearest, distances, gap = room[0], room[1], np.inf
    for i in range(len(points)):
        points[i], gaps[i] = point, gap
        path_sums.fill_from_source(parents, weights, point, distances)
        nearest[point], gap = -1.0, -1.0
        for node in range(len(parents)):
            nearest[node] = near = min(nearest[node], distances[node])
            if near > gap:
                point, gap = node, near
