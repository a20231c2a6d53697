"""Path sums on a weighted tree.

``weights[v]`` belongs to the edge into ``v``, and every parent comes before its children. Distances
are sums of the edges on the path, never differences of depths, so the tiny distances deep in a
tree keep all their digits.
"""

import numpy as np

from cfgraph._base.compiling import compiled
from cfgraph._base.types import Floats, Ints
from cfgraph.tree import Tree, index_type, read_only

#: This stands for an unbounded path, since infinities of both signs would meet.
ENDLESS = 1e300
_CLIMBS = 512


def tree_diameter(tree: Tree, weights: Floats) -> float:
    """The largest distance between two nodes, given the weight of the edge into each.

    >>> tree_diameter(Tree(np.array([-1, 0, 0, 1])), np.array([0.0, 1.0, 2.0, 4.0]))
    7.0
    """
    return heaviest_path(tree.parents, weights)[0]


def heaviest_path(parents: Ints, weights: Floats) -> tuple[float, Floats]:
    """The largest sum along any path, and along a downward path from each node.

    Weights may be negative; the empty path counts, and sums to 0.
    """
    heights = np.zeros(len(parents))
    # Numba would compile it again for each type of index, and for arrays that can be written to.
    parents = read_only(parents.astype(index_type(len(parents)), copy=False).view())
    return _climb(parents, read_only(weights.view()), heights), heights


@compiled(allocates=False)
def _climb(parents: Ints, weights: Floats, heights: Floats) -> float:
    heaviest = 0.0
    for node in range(len(parents) - 1, 0, -1):
        parent, reach = parents[node], heights[node] + weights[node]
        heaviest = max(heaviest, heights[parent] + reach)
        heights[parent] = max(heights[parent], reach)
    return heaviest


@compiled()
def between(parents: Ints, weights: Floats, us: Ints, vs: Ints) -> Floats:
    """The distance between each pair, by climbing until the two meet."""
    distances = np.zeros(len(us))
    # One climb waits for memory at every step, so many take a step each in turn.
    for start in range(0, len(us), _CLIMBS):
        xs = us[start : start + _CLIMBS].astype(np.uint64)
        ys = vs[start : start + _CLIMBS].astype(np.uint64)
        totals, climbing = distances[start : start + _CLIMBS], True
        while climbing:
            climbing = False
            for i in range(len(xs)):
                early, late = min(xs[i], ys[i]), max(xs[i], ys[i])
                if early != late:
                    above, step = np.uint64(parents[late]), weights[late]
                    if above < early:  # Then early is no ancestor of late, and must climb too.
                        early, step = np.uint64(parents[early]), step + weights[early]
                    xs[i], ys[i], climbing = early, above, True
                    totals[i] += step
    return distances


def from_source(parents: Ints, weights: Floats, source: int) -> Floats:
    """The distance from one node to every node."""
    distances = np.empty(len(parents))
    fill_from_source(parents, weights, source, distances)
    return distances


@compiled(allocates=False)
def fill_from_source(parents: Ints, weights: Floats, source: int, distances: Floats) -> None:
    """:func:`from_source`, into a given array."""
    for node in range(len(parents)):
        distances[node] = -1.0
    distances[source] = 0.0
    while source > 0:
        distances[parents[source]] = distances[source] + weights[source]
        source = parents[source]
    for node in range(1, len(parents)):
        if distances[node] < 0:
            distances[node] = distances[parents[node]] + weights[node]


def tips(parents: Ints, weights: Floats, heights: Floats) -> Ints:
    """The end of the heaviest downward path from each node, given its weight."""
    ends = np.arange(len(parents))
    _pass_tips_up(parents, weights, heights, ends)
    return ends


@compiled(allocates=False)
def _pass_tips_up(parents: Ints, weights: Floats, heights: Floats, ends: Ints) -> None:
    for node in range(len(parents) - 1, 0, -1):
        if heights[node] + weights[node] == heights[parents[node]]:
            ends[parents[node]] = ends[node]


def farthest_outside(parents: Ints, weights: Floats, heights: Floats) -> Floats:
    """How far each node is from the farthest point that is not under it."""
    tallest, second = np.full(len(parents), -1), np.zeros(len(parents))
    outside = np.zeros(len(parents))
    _look_outside(parents, weights, heights, tallest, second, outside)
    return outside


@compiled(allocates=False)
def _look_outside(
    parents: Ints, weights: Floats, heights: Floats, tallest: Ints, second: Floats, outside: Floats
) -> None:
    for node in range(1, len(parents)):
        parent, reach = parents[node], heights[node] + weights[node]
        if tallest[parent] < 0 and reach == heights[parent]:
            tallest[parent] = node
        else:
            second[parent] = max(second[parent], reach)
    for node in range(1, len(parents)):
        parent = parents[node]
        beside = second[parent] if tallest[parent] == node else heights[parent]
        outside[node] = weights[node] + max(outside[parent], beside)


def outside(parents: Ints, weights: Floats) -> Floats:
    """:func:`farthest_outside`, where the heights are not yet known."""
    return farthest_outside(parents, weights, heaviest_path(parents, weights)[1])


def through(parents: Ints, weights: Floats, leaves: Ints, ends: Floats) -> Floats:
    """A bound on the paths that end under each of some leaves, which go on by at most ``ends``."""
    longer = weights.copy()
    longer[leaves] += ends
    return np.maximum(outside(parents, longer)[leaves], 2 * ends)


def hung_from(parents: Ints, weights: Floats, root: int) -> tuple[Ints, Floats]:
    """The parents and weights once the edges on the path to a new root are turned round."""
    new_parents, new_weights = parents.copy(), weights.copy()
    new_parents[root], new_weights[root] = -1, 0.0
    _turn_path(parents, weights, root, new_parents, new_weights)
    return new_parents, new_weights


@compiled(allocates=False)
def _turn_path(
    parents: Ints, weights: Floats, node: int, new_parents: Ints, new_weights: Floats
) -> None:
    while node > 0:
        parent = parents[node]
        new_parents[parent], new_weights[parent], node = node, weights[node], parent
