"""The exact distortion of any pairs between two trees, without a matrix.

To find the most that ``d(x, x') - d(y, y')`` can be, work up the tree of ``y``. At a node ``z``,
give each pair whose ``y`` is under ``z`` the handicap ``d(y, z)``, and ask which two ``x`` are
farthest apart after their handicaps. In a tree, the farthest two of a union are among the farthest
two of each part. So each node keeps only two pairs, and hands them to its parent.
"""

from typing import TypeAlias

import numpy as np

from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.types import Floats, Ints
from cfgraph.metrics.spaces import HeavyPaths, TreeSpace, distance_between

#: The two pairs that each node keeps, and how far apart they are.
Room: TypeAlias = tuple[Ints, Floats]


def exact_distortion(a: TreeSpace, b: TreeSpace, xs: Ints, ys: Ints) -> tuple[float, int, int]:
    """The distortion of the pairs ``(xs[i], ys[i])``, and two of them that suffer it."""
    room = room_for(max(len(a), len(b)))
    return _measure(a.heavy_paths, a.tree.parents, xs, b.heavy_paths, b.tree.parents, ys, room)


def room_for(n: int) -> Room:
    """Working space for trees of up to ``n`` nodes."""
    return np.empty((n, 2), dtype=np.int64), np.empty(n)


@subroutine()
def worst_change(
    a: HeavyPaths, parents_a: Ints, xs: Ints, b: HeavyPaths, parents_b: Ints, ys: Ints, room: Room
) -> tuple[float, int, int]:
    """:func:`exact_distortion`, for compiled loops."""
    one = _most_shrunk(a, xs, parents_b, b.depths, ys, room)
    other = _most_shrunk(b, ys, parents_a, a.depths, xs, room)
    return one if one >= other else other


@compiled(allocates=False)
def _measure(
    a: HeavyPaths, parents_a: Ints, xs: Ints, b: HeavyPaths, parents_b: Ints, ys: Ints, room: Room
) -> tuple[float, int, int]:
    return worst_change(a, parents_a, xs, b, parents_b, ys, room)


@subroutine()
def _most_shrunk(
    first: HeavyPaths, xs: Ints, parents: Ints, depths: Floats, ys: Ints, room: Room
) -> tuple[float, int, int]:
    kept, spans = room
    # The handicaps are measured from the root here, which changes all of one node's alike.
    for node in range(len(parents)):
        kept[node, 0], spans[node] = -1, -np.inf
    most, one, other = 0.0, 0, 0
    # Each pair is offered to its node, and then each node's two to its parent, the last node first.
    for source in range(len(parents) + len(xs) - 1, -1, -1):
        if source >= len(parents):
            i = j = len(parents) + len(xs) - 1 - source
            node = ys[i]
            span = -2 * depths[node]
        else:
            i, j, node, span = kept[source, 0], kept[source, 1], parents[source], spans[source]
            if span + 2 * depths[source] > most:
                most, one, other = span + 2 * depths[source], i, j
            if not source or i < 0:
                continue
        p, q = kept[node, 0], kept[node, 1]
        if span > spans[node]:
            kept[node, 0], kept[node, 1], spans[node] = i, j, span
        if p >= 0:
            for old, new in ((p, i), (q, i), (p, j), (q, j)):
                across = (
                    distance_between(first, xs[old], xs[new]) - depths[ys[old]] - depths[ys[new]]
                )
                if across > spans[node]:
                    kept[node, 0], kept[node, 1], spans[node] = old, new, across
    return most, one, other
