"""A lower bound on the distortion between two trees, from the subtrees under their long edges.

Cut a tree at an edge of weight ``w``, and take a correspondence of distortion ``t < w / 1.5``. The
partners of each side are then connected: if a partner of one side lay between two of the other's,
those two would be ``2 w - 3 t`` too far apart. So one edge of the other tree parts them, and the
correspondence falls into one for each side.

That edge's weight is within ``t`` of ``w``. So are the distances from each side to the farthest
point of the other, and each side's *packing radii*: for each ``k``, the greatest distance that
``k`` of its points can keep from one another. If no edge agrees so well, the distortion is larger.
"""

from typing import NamedTuple

import numpy as np

from cfgraph._base.compiling import compiled
from cfgraph._base.sweeps import bisect
from cfgraph._base.types import Floats, Ints
from cfgraph.metrics.spaces import TreeSpace, path_sums

#: An edge is long if it weighs more than this many times the distortion.
LONG = 1.5
#: The most edges for which a partner is sought, and the most among which.
_MOST_SOUGHT, _MOST_OFFERED = 4096, 32768
#: Packing radii are found for up to this many points, and up to this many times the distortion. On
#: generators against their fits, more of either adds nothing.
_MOST_POINTS, _WIDEST = 24, 10
#: They are rounded down to a grid, whose size is what this many visits to nodes allow.
_GRIDS, _VISITS = (60, 400), 100_000_000


class _Edges(NamedTuple):
    """A tree's heaviest edges, the lightest of them first, and what no other edge outweighs."""

    weights: Floats
    #: How far each side goes from the other: that under the edge, and that above it.
    below: Floats
    above: Floats
    #: The packing radii under each edge, and in a last row, of the whole tree.
    radii: Floats
    others: float


def by_long_edges(a: TreeSpace, b: TreeSpace, least: float, most: float) -> float:
    """A value that every distortion reaches, given that the best is from ``least`` to ``most``."""
    count = int(np.clip(_VISITS // (len(a) + len(b)), *_GRIDS))
    step = min(_WIDEST * most, max(a.diameter, b.diameter)) / count
    first, second = (_heaviest(space, least / 2, step, count) for space in (a, b))
    least = max(least, float(np.abs(first.radii[-1] - second.radii[-1]).max()) - step)
    return _worst_match(second, first, step, _worst_match(first, second, step, least))


def _heaviest(space: TreeSpace, lightest: float, step: float, count: int) -> _Edges:
    weights, parents = space.weights, space.tree.parents
    nodes = np.flatnonzero(weights > lightest)
    nodes = nodes[np.argsort(weights[nodes], kind="stable")]
    if len(nodes) > _MOST_OFFERED:
        nodes, lightest = nodes[-_MOST_OFFERED:], weights[nodes[-_MOST_OFFERED - 1]]
    return _Edges(
        weights[nodes],
        weights[nodes] + space.heights[nodes],
        path_sums.farthest_outside(parents, weights, space.heights)[nodes],
        packing_radii(parents, weights, np.append(nodes, 0), step, count),
        float(lightest),
    )


def packing_radii(parents: Ints, weights: Floats, nodes: Ints, step: float, count: int) -> Floats:
    """For 2, 3, ... points under some nodes, the packing radius in at most ``count`` whole steps.

    For one radius, each subtree has a largest packing whose nearest point is farthest from its top.
    Joining two such packings costs at most the nearer of their two nearest points.
    """
    radii = np.zeros((len(nodes), _MOST_POINTS - 1))
    sizes, nearest = np.empty(len(parents), dtype=np.int32), np.empty(len(parents))
    _pack(parents, weights, nodes, step, count, radii, sizes, nearest)
    return radii


@compiled(allocates=False)
def _pack(
    parents: Ints,
    weights: Floats,
    nodes: Ints,
    step: float,
    count: int,
    radii: Floats,
    sizes: Ints,
    nearest: Floats,
) -> None:
    for steps in range(1, count + 1):
        radius = steps * step
        for node in range(len(parents)):
            sizes[node], nearest[node] = 1, 0.0
        for node in range(len(parents) - 1, 0, -1):
            parent, gap = parents[node], nearest[node] + weights[node]
            fits = nearest[parent] + gap >= radius
            sizes[parent] += sizes[node] - (not fits)
            nearest[parent] = min(nearest[parent], gap) if fits else max(nearest[parent], gap)
        for row in range(len(nodes)):
            size = sizes[nodes[row]]
            for column in range((size if size < _MOST_POINTS else _MOST_POINTS) - 1):
                radii[row, column] = radius


@compiled(allocates=False)
def _worst_match(own: _Edges, other: _Edges, step: float, least: float) -> float:
    """Raise ``least`` to the most by which some long edge differs from all of the other tree's."""
    count = len(own.weights)
    for i in range(count - 1, count - _MOST_SOUGHT - 1 if count > _MOST_SOUGHT else -1, -1):
        weight = own.weights[i]
        best = min(weight / LONG, weight - other.others)
        offered = len(other.weights)
        for j in range(bisect(other.weights, weight - best, 0, offered), offered):
            gap = abs(other.weights[j] - weight)
            if best <= least or other.weights[j] - weight >= best:
                break
            upward = max(abs(own.below[i] - other.above[j]), abs(own.above[i] - other.below[j]))
            best = min(best, max(gap, upward))
            gap = max(gap, abs(own.below[i] - other.below[j]))
            gap = max(gap, abs(own.above[i] - other.above[j]))
            if gap < best:
                for k in range(own.radii.shape[1]):
                    gap = max(gap, abs(own.radii[i, k] - other.radii[j, k]) - step)
                best = min(best, gap)
        least = max(least, best)
    return least
