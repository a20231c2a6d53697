"""Distances in a tree in logarithmic time, however deep it is.

They are differences of depths, so their error is relative to the tree's height. That suits
diameters and distortions, and not the tiny distances that ``_paths`` keeps.
"""

from typing import NamedTuple

import numpy as np

from cfgraph._base.compiling import compiled
from cfgraph._base.types import Floats, Ints


class Ancestry(NamedTuple):
    """A tree cut into paths that each follow the largest subtree, so that a climb meets few."""

    #: The top of each node's path, and the parent of that top.
    tops: Ints
    exits: Ints
    #: Each node's distance from the root.
    depths: Floats


@compiled()
def ancestry(parents: Ints, weights: Floats) -> Ancestry:
    """Prepare a tree whose parents come before their children."""
    n = len(parents)
    sizes, largest = np.ones(n, dtype=np.int64), np.zeros(n, dtype=np.int64)
    for node in range(n - 1, 0, -1):
        parent = parents[node]
        if largest[parent] == 0 or sizes[node] > sizes[largest[parent]]:
            largest[parent] = node
        sizes[parent] += sizes[node]
    tops, exits, depths = np.zeros(n, dtype=np.int64), np.zeros(n, dtype=np.int64), np.zeros(n)
    for node in range(1, n):
        parent = parents[node]
        tops[node] = tops[parent] if largest[parent] == node else node
        exits[node], depths[node] = parents[tops[node]], depths[parent] + weights[node]
    return Ancestry(tops, exits, depths)


@compiled(inline="always")
def apart(tree: Ancestry, u: int, v: int) -> float:
    """The distance between two nodes."""
    tops, exits, depths = tree
    x, y = np.int64(u), np.int64(v)
    while tops[x] != tops[y]:
        if tops[x] > tops[y]:
            x = exits[x]
        else:
            y = exits[y]
    meeting = depths[min(x, y)]
    return (depths[u] - meeting) + (depths[v] - meeting)
