"""Places and colours that follow a tree's branches."""

import numpy as np
from matplotlib.colors import to_rgba_array

from cfgraph._base.types import Floats, Ints
from cfgraph.plot import _canvas
from cfgraph.tree import Tree

#: The branches' colours as RGB, and last the root's.
PALETTE = to_rgba_array([*_canvas.COLOURS, _canvas.GREY])[:, :3]


def columns(tree: Tree) -> Floats:
    """Number the leaves from left to right, and put each other node over the middle of its own."""
    leaves = tree.accumulate((tree.n_children == 0).astype(np.int64))
    before = np.cumsum(leaves) - leaves
    # The leaves under a node's earlier siblings, which are the nodes just before it.
    skipped = np.append(0, before[1:] - before[tree.first_child[tree.parents[1:]]])
    return tree.propagate(skipped) + (leaves - 1) / 2


def branch_colours(tree: Tree, slots: Ints) -> Ints:
    """Each node's row of ``PALETTE``, which goes by its slot on level 1."""
    first_slots = np.where(tree.node_levels == 1, slots % len(_canvas.COLOURS), -1)
    return tree.propagate(first_slots, np.maximum)
