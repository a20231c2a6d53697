"""Distances in a tree in logarithmic time, by heavy-path decomposition (Sleator and Tarjan, 1983).

They are differences of depths, so their error is relative to the tree's height. That suits
diameters and distortions, and not the tiny distances that ``path_sums`` keeps.
"""

from typing import NamedTuple

import numpy as np

from cfgraph._base.compiling import subroutine
from cfgraph._base.types import Floats, Ints
from cfgraph.tree import Tree


class HeavyPaths(NamedTuple):
    """A tree cut into its heavy paths, of which a climb meets few."""

    #: The top of each node's path, and the parent of that top.
    tops: Ints
    exits: Ints
    #: Each node's distance from the root.
    depths: Floats


def heavy_paths(tree: Tree, weights: Floats) -> HeavyPaths:
    """Prepare a tree for compiled loops."""
    tops = tree.heavy_heads.astype(np.int64)
    return HeavyPaths(tops, tree.parents[tops].astype(np.int64), tree.propagate(weights))


@subroutine(forceinline=True)
def distance_between(tree: HeavyPaths, u: int, v: int) -> float:
    """The distance between two nodes."""
    tops, exits, depths = tree
    x, y = np.int64(u), np.int64(v)
    while tops[x] != tops[y]:
        if tops[x] > tops[y]:
            x = exits[x]
        else:
            y = exits[y]
    meeting = depths[x if x < y else y]
    return (depths[u] - meeting) + (depths[v] - meeting)
