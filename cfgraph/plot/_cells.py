"""Nested cells in the plane."""

import bisect

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from cfgraph._base import checks
from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.hierarchy import arrays_of, as_hierarchy
from cfgraph.plot import _canvas
from cfgraph.plot._branches import PALETTE, branch_colours
from cfgraph.plot._view import View, bands, cloud_style
from cfgraph.tree import Tree

#: More cells than this are specks at the size of a page.
_LEGIBLE = 1500


def cells(
    h: nx.DiGraph,
    depth: int | None = None,
    *,
    points: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the nested cells of a planar hierarchy.

    A node's cell is the part of its parent's cell that is nearer to it than to any sibling. Each
    child of the root has a hue, and its cell's parts are shades of it. Walls get thinner with
    depth. Empty cells do not show. For ``p != 2`` the outlines are approximate; see
    ``Cell.outline``.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        A tree whose centres have two coordinates.
    depth : int, optional
        The deepest level to draw. By default it is the last that keeps the cells to 1,500.
    points : array_like of shape (n, 2), optional
        Points to draw with the cells, in place of the deepest centres.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If ``h`` is not in two dimensions. Projected cells would overlap.

    Examples
    --------
    >>> import cfgraph as cg, numpy as np
    >>> points = np.random.default_rng(0).normal(size=(500, 2))
    >>> ax = cg.plot.cells(cg.cluster(points, k=3, depth=3), points=points)
    """
    h = as_hierarchy(h)
    if h.dim != 2:
        raise InputError(
            f"h has dimension {h.dim}, and cells can be drawn only in 2; use cg.plot.hierarchy, "
            "or cluster two coordinates of the points"
        )
    if depth is None:
        depth = max(bisect.bisect_right(arrays_of(h).tree.offsets, _LEGIBLE) - 2, 1)
    tree = arrays_of(h).tree.truncate(min(checks.integer("depth", depth), h.depth))
    view = View(h.centres)
    cloud = view.checked(points, tree.depth)
    vertices, offsets = arrays_of(h).cells.outlines(np.arange(len(tree)))
    outlines = np.split(vertices, offsets[1:-1])
    shown = np.flatnonzero((tree.n_children == 0) & (np.diff(offsets) > 0))
    branches = branch_colours(tree, h.slots[: len(tree)])
    shades = 1 - (1 - PALETTE[branches]) * _strengths(tree)[:, None]

    ax = _canvas.axes(ax)
    heavy = len(tree) > _canvas.VECTOR_LIMIT
    fills = [outlines[node] for node in shown]
    ax.add_collection(PolyCollection(fills, fc=shades[shown], lw=0, rasterized=heavy, zorder=0.6))
    for level, nodes in bands(tree):
        walls = PolyCollection(
            [outline for outline in outlines[nodes] if len(outline)],
            facecolor="none",
            edgecolor=_canvas.INK,
            linewidth=max(1.6 * 0.55 ** max(level - 1, 0), 0.12),
            alpha=max(0.85 ** max(level - 1, 0), 0.4),
            rasterized=heavy,
            zorder=1 + 1 / (level + 2),
        )
        ax.add_collection(walls)
    if points is None:
        marks, owners = h.centres[shown], shown
        style = {"markersize": 0.8 * _canvas.marker_size(len(shown)), "zorder": 0.9}
    else:
        marks, owners, style = cloud, h.locate(cloud, min(tree.depth, 1)), cloud_style(len(cloud))
    for branch in np.unique(branches[owners]):
        colour = 0.85 * PALETTE[branch]
        _canvas.dots(ax, marks[branches[owners] == branch], color=colour, **style)
    view.frame(ax)
    return ax


def _strengths(tree: Tree) -> Floats:
    """How much of its hue each cell gets. Siblings differ, and by less on each deeper level."""
    levels = tree.node_levels
    places = (tree.ranks + 0.5) / np.maximum(tree.n_children[tree.parents], 1) - 0.5
    steps = np.where(levels >= 2, 0.3 * places * 0.55 ** (levels - 2.0).clip(0), 0)
    return 0.36 + tree.propagate(steps)
