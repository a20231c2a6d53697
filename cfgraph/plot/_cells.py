"""Nested cells, in the plane or on the globe."""

import bisect
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from cfgraph._base import checks
from cfgraph._base.types import Floats, Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy import NodeValues
from cfgraph.plot import _canvas, _labels
from cfgraph.plot._branches import PALETTE, bands, branch_colours
from cfgraph.plot._cloud import Cloud
from cfgraph.plot._looks import Looks
from cfgraph.plot._map import paint
from cfgraph.plot._part import Part
from cfgraph.plot._view import Globe, View, view_of
from cfgraph.tree import Tree

#: More cells than this are specks at the size of a page.
_LEGIBLE = 1500


def cells(
    h: nx.DiGraph,
    depth: int | None = None,
    *,
    points: ArrayLike | None = None,
    color: NodeValues | None = None,
    size: NodeValues | None = None,
    labels: NodeValues | None = None,
    point_color: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the nested cells of a hierarchy in the plane or on the globe.

    A node's cell is the part of its parent's cell that is nearer to it than to any sibling. Each
    child of the root has a hue, and its cell's parts are shades of it. Walls get thinner with
    depth. Empty cells do not show. For ``p != 2`` the outlines are approximate; see
    ``Cell.outline``. On the globe, cells are traced on a grid of pixels. Of a zoomed hierarchy,
    only the zoomed subtree is drawn.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        A tree whose centres have two coordinates, or one made with ``lonlat=True``.
    depth : int, optional
        The deepest level to draw. By default it is the last that keeps the cells to 1,500.
    points : array_like of shape (n, 2), optional
        Points to draw with the cells, in place of the deepest centres.
    color, size, labels : str, array_like or mapping, optional
        The name of a node attribute, a value for each node, or a mapping from nodes to values. They
        apply to the deepest cells that are drawn: ``color`` fills them, and ``size`` and ``labels``
        mark their centres.
    point_color : array_like of shape (n,) or str, optional
        A class or an amount for each of ``points``, or one colour for all.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If ``h`` is neither planar nor on the globe. Projected cells would overlap.

    Examples
    --------
    >>> import cfgraph as cg, numpy as np
    >>> points = np.random.default_rng(0).normal(size=(500, 2))
    >>> ax = cg.plot.cells(cg.cluster(points, k=3, depth=3), points=points)
    """
    whole = Part.of(h)
    whole.arrays.require_centres("a picture of cells")
    if whole.h.dim != 2 and not whole.arrays.axes.lonlat:
        raise InputError(
            f"h has dimension {whole.h.dim}, and cells can be drawn only in 2; use "
            "cg.plot.hierarchy, or cluster two coordinates of the points"
        )
    part = _down_to(whole, depth)
    tree, leaves = part.tree, np.flatnonzero(part.tree.n_children == 0)
    cloud = Cloud.read(whole, points)
    looks = Looks(h, part.rows[leaves], color, size, labels, cloud, point_color)
    view = view_of(whole, cloud)
    branches = branch_colours(tree, part.h.slots[part.nodes])
    hues = PALETTE[branches] if looks.point_colours is None else np.full((len(tree), 3), 0.85)
    fills = 1 - (1 - hues) * _strengths(tree)[:, None]
    if looks.colours is not None:
        # Points in colours of their own need a paler ground.
        fills[leaves] = 1 - (1 - looks.colours[:, :3]) * (1 if point_color is None else 0.35)
    surroundings = _surroundings(whole, view)

    ax = _canvas.axes(ax)
    if isinstance(view, Globe):
        styles = [_wall(level) for level in range(tree.depth + 1)]
        filled = paint(ax, part, view.limits(surroundings), fills, styles)
    else:
        filled = _draw_polygons(ax, part, fills)
    # Marks take the hue of their branch, unless colour has been given another meaning.
    inks = 0.85 * PALETTE if looks.colourless else np.full_like(PALETTE, 0.13)
    shown = np.isin(leaves, filled)
    centres, inked = view.xy[leaves[shown]], branches[leaves[shown]]
    if looks.point_colours is not None:
        _canvas.marks(ax, view.cloud, looks.point_colours, **cloud.style(coloured=True))
    elif points is not None:
        owners = part.arrays.locate(cloud.points, int(part.levels[0]) + min(tree.depth, 1))
        owners = branches[part.nodes.searchsorted(owners)]
        _draw_dots(ax, view.cloud, owners, inks, **cloud.style())
    widths = None if looks.widths is None else looks.widths[shown]
    if widths is not None:
        _canvas.marks(ax, centres, inks[inked], widths, zorder=2)
    elif points is None:
        width = 0.8 * _canvas.marker_size(len(centres) or 1)
        _draw_dots(ax, centres, inked, inks, markersize=width, zorder=0.9)
    view.frame(ax, surroundings)
    looks.explain(ax)
    _labels.write(ax, centres, None if looks.labels is None else looks.labels[shown], widths)
    _canvas.remark(ax, part.remark, "left")
    return ax


def _down_to(whole: Part, depth: int | None) -> Part:
    """The levels to draw. ``depth`` counts from the root of the hierarchy, even in a zoom."""
    if depth is None:
        below = max(bisect.bisect_right(whole.tree.offsets, _LEGIBLE) - 2, 1)
    else:
        top = int(whole.levels[0])
        below = checks.integer("depth", depth, top) - top
    return whole.keep(np.arange(whole.tree.offsets[min(below, whole.tree.depth) + 1]))


def _surroundings(whole: Part, view: View) -> Floats:
    """Corners that leave room for the outermost cells, where no points say how much."""
    if len(view.cloud):
        return np.empty((0, 2))
    leaves = np.flatnonzero(whole.tree.n_children == 0)
    steps = np.abs(view.xy[leaves] - view.xy[whole.tree.parents[leaves]]).max(axis=1)
    room = np.median(steps) or whole.h.radius
    return np.array([view.xy.min(axis=0) - room, view.xy.max(axis=0) + room])


def _wall(level: int) -> dict[str, Any]:
    """The style of the walls between the cells of one level."""
    return {
        "edgecolor": _canvas.INK,
        "linewidth": max(1.6 * 0.55 ** max(level - 1, 0), 0.12),
        "alpha": max(0.85 ** max(level - 1, 0), 0.4),
        "zorder": 1 + 1 / (level + 2),
    }


def _draw_polygons(ax: Axes, part: Part, fills: Floats) -> Ints:
    """Draw planar cells, and return the leaves whose cells are not empty."""
    vertices, offsets = part.arrays.cells.outlines(part.nodes)
    outlines = np.split(vertices, offsets[1:-1])
    shown = np.flatnonzero((part.tree.n_children == 0) & (np.diff(offsets) > 0))
    heavy = len(part.tree) > _canvas.VECTOR_LIMIT
    faces = [outlines[node] for node in shown]
    areas = PolyCollection(faces, fc=fills[shown], lw=0, rasterized=heavy, zorder=0.6)
    ax.add_collection(areas, autolim=False)
    for level, nodes in bands(part.tree):
        rings = [outline for outline in outlines[nodes] if len(outline)]
        walls = PolyCollection(rings, facecolor="none", rasterized=heavy, **_wall(level))
        ax.add_collection(walls, autolim=False)
    return shown


def _draw_dots(ax: Axes, xy: Floats, branches: Ints, inks: Floats, **style: float) -> None:
    for branch in np.unique(branches):
        _canvas.dots(ax, xy[branches == branch], color=inks[branch], **style)


def _strengths(tree: Tree) -> Floats:
    """How much of its hue each cell gets. Siblings differ, and by less on each deeper level."""
    levels = tree.node_levels
    places = (tree.ranks + 0.5) / np.maximum(tree.n_children[tree.parents], 1) - 0.5
    steps = np.where(levels >= 2, 0.3 * places * 0.55 ** (levels - 2.0).clip(0), 0)
    return 0.36 + tree.propagate(steps)
