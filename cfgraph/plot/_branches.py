"""Places and colours that follow a tree's branches."""

from collections.abc import Iterator

import numpy as np
from matplotlib.colors import to_rgba_array

from cfgraph._base.types import Floats, Ints
from cfgraph.plot import _canvas
from cfgraph.tree import Tree

#: The branches' colours as RGB, and last the root's.
PALETTE = to_rgba_array([*_canvas.COLOURS, _canvas.GREY])[:, :3]
_MOST_BANDS = 24


def columns(tree: Tree) -> Floats:
    """Number the leaves from left to right, and put each other node over the middle of its own."""
    leaves = tree.accumulate((tree.n_children == 0).astype(np.int64))
    return tree.left_of(leaves) + (leaves - 1) / 2


def spread(tree: Tree, lengths: Floats) -> Floats:
    """Felsenstein's equal-angle layout: each edge points along the middle of its leaves' wedge."""
    angles = 2 * np.pi * (columns(tree) + 0.5) / np.count_nonzero(tree.n_children == 0)
    steps = lengths[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    steps[0] = 0
    return tree.propagate(steps)


def bands(tree: Tree) -> Iterator[tuple[int, slice]]:
    """Each level and its nodes. Those of a very deep tree come in runs, named by the first."""
    step = -(-(tree.depth + 1) // _MOST_BANDS)
    for level in range(0, tree.depth + 1, step):
        yield level, slice(tree.offsets[level], tree.offsets[min(level + step, tree.depth + 1)])


def marker_sizes(tree: Tree) -> Floats:
    """Each marker's width in points: the more nodes down to its level, the finer."""
    return np.array([_canvas.marker_size(n) for n in tree.offsets[1:]])[tree.node_levels]


def branch_colours(tree: Tree, slots: Ints) -> Ints:
    """Each node's row of ``PALETTE``, which goes by its slot on level 1."""
    first_slots = np.where(tree.node_levels == 1, slots % len(_canvas.COLOURS), -1)
    return tree.propagate(first_slots, np.maximum)
