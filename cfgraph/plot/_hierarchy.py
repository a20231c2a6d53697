"""A hierarchy where its centres lie."""

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.hierarchy import Hierarchy, arrays_of, as_hierarchy
from cfgraph.plot import _canvas
from cfgraph.plot._view import View, bands, cloud_style

_DASHES = (0, (3, 2))


def hierarchy(
    h: nx.DiGraph,
    predicted: nx.DiGraph | None = None,
    *,
    points: ArrayLike | None = None,
    edges: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a hierarchy's centres and edges, and a prediction of it as in the paper's Figure 3.

    Above two dimensions everything is projected on the first two principal components of the
    centres of ``h``. In one dimension the vertical axis is the level.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        The tree to draw as filled circles and solid edges. On its own it is coloured by level.
    predicted : Hierarchy or networkx.DiGraph, optional
        A second tree, of the same dimension, to draw as hollow triangles and dashed edges.
    points : array_like of shape (n, d), optional
        Points to draw in grey, underneath.
    edges : bool, optional
        Draw all edges, or none. By default a level's edges are left out if they would hide its
        centres, as those of a deep fractal do.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import cfgraph as cg
    >>> true = cg.fields.ifs("sierpinski", nonlinear=True).rollout(4)
    >>> ax = cg.plot.hierarchy(true, cg.fit(true.truncate(2)).rollout(4))
    >>> ax.figure.savefig("rollout.pdf")
    """
    h = as_hierarchy(h)
    other = None if predicted is None else as_hierarchy(predicted)
    if other is not None and other.dim != h.dim:
        raise InputError(
            f"h has dimension {h.dim} and predicted {other.dim}; they must be the same"
        )
    view = View(h.centres)
    cloud = view.checked(points, max(h.depth, 0 if other is None else other.depth))

    ax = _canvas.axes(ax)
    if len(cloud):
        _canvas.dots(ax, cloud, color=_canvas.GREY, **cloud_style(len(cloud)))
    if other is None:
        _draw(ax, view, h, _canvas.level_colours(ax, h.depth), edges)
    else:
        true_xy = _draw(ax, view, h, [_canvas.BLUE] * (h.depth + 1), edges)
        other_xy = _draw(ax, view, other, [_canvas.RED] * (other.depth + 1), edges, hollow=True)
        true_key = Line2D([], [], color=_canvas.BLUE, marker="o", ms=5, lw=1)
        other_key = Line2D([], [], color=_canvas.RED, marker="^", mfc="none", ls=_DASHES, lw=1)
        corner = view.emptiest_corner(np.concatenate([true_xy, other_xy]))
        _canvas.legend(ax, [(true_key, "true"), (other_key, "predicted")], loc=corner)
    view.frame(ax)
    return ax


def _draw(
    ax: Axes,
    view: View,
    h: Hierarchy,
    colours: Floats | list[str],
    edges: bool | None,
    *,
    hollow: bool = False,
) -> Floats:
    """Draw one tree, and return where. Deeper levels get finer marks, and lie underneath."""
    xy = view(h.centres, h.node_levels)
    for level, nodes in bands(arrays_of(h).tree):
        size, colour = _canvas.marker_size(nodes.stop), colours[level]
        height = 2 + 1 / (level + 2) + 0.001 * hollow
        children = slice(max(nodes.start, 1), nodes.stop)
        starts, ends = xy[h.parents[children]], xy[children]
        alpha = view.opacity(starts, ends, size / 6)
        if edges or (edges is None and alpha >= _canvas.FAINTEST):
            _canvas.segments(
                ax,
                starts,
                ends,
                color=colour,
                linewidth=size / 6,
                linestyle=_DASHES if hollow else "solid",
                alpha=max(alpha, _canvas.FAINTEST),
                zorder=height - 1,
            )
        style = {"marker": "^", "fillstyle": "none", "markeredgewidth": size / 6} if hollow else {}
        size *= 1.6 if hollow else 1
        _canvas.dots(ax, xy[nodes], color=colour, markersize=size, zorder=height, **style)
    return xy
