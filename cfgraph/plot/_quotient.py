"""A quotient, and what was merged to make it."""

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from cfgraph._base import checks
from cfgraph.errors import InputError
from cfgraph.plot import _canvas
from cfgraph.plot._view import View

_NEEDED = {"members", "centre", "level"}
_MOST_COUNTS = 40


def quotient(q: nx.DiGraph, *, ax: Axes | None = None) -> Axes:
    """Draw a quotient where its centres lie, with the merged nodes picked out.

    If there are at most 40 of those, each is labelled with its number of members. Other dimensions
    than two are handled as in :func:`hierarchy`.

    Parameters
    ----------
    q : networkx.DiGraph
        A graph from :func:`~cfgraph.quotient`, in which nodes that coincided have been merged.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import cfgraph as cg
    >>> h = cg.Hierarchy.from_levels([[[0.0]], [[-2.0], [2.0]], [[-3.0], [0.0], [0.0], [3.0]]])
    >>> [text.get_text() for text in cg.plot.quotient(cg.quotient(h, by="centre")).texts]
    ['×3']
    """
    nodes = list(q.nodes.values()) if isinstance(q, nx.Graph) else []
    if not nodes or any(not node.keys() >= _NEEDED for node in nodes):
        raise InputError(
            "q must be a graph from cg.quotient, whose nodes have members, centre and level; "
            f"got a {type(q).__name__} without them"
        )
    centres = checks.points("the centres of q", [node["centre"] for node in nodes])
    counts = np.array([len(node["members"]) for node in nodes])
    view = View(centres)
    xy = view(centres, np.array([node["level"] for node in nodes]))
    rows = {node: row for row, node in enumerate(q)}
    edges = np.array([(rows[u], rows[v]) for u, v in q.edges()], dtype=int).reshape(-1, 2)
    merged, size = counts > 1, _canvas.marker_size(len(q))

    ax = _canvas.axes(ax)
    starts, ends = xy[edges.T]
    alpha = view.opacity(starts, ends, size / 5)
    if alpha >= _canvas.FAINTEST:
        _canvas.segments(ax, starts, ends, color=_canvas.GREY, lw=size / 5, alpha=alpha, zorder=1)
    keys = []
    for chosen, label, colour, marker, width in (
        (~merged, "single", _canvas.BLUE, "o", size),
        (merged, "merged", _canvas.RED, "D", min(_canvas.marker_size(merged.sum() + 1), 6)),
    ):
        _canvas.dots(ax, xy[chosen], color=colour, marker=marker, markersize=width)
        key = Line2D([], [], color=colour, marker=marker, markersize=5, linestyle="none")
        keys.append((key, f"{label}: {chosen.sum():,}"))
    if merged.sum() <= _MOST_COUNTS:
        for place, count in zip(xy[merged], counts[merged], strict=True):
            _canvas.note(ax, place, f"×{count:,}", _canvas.RED)
    _canvas.legend(ax, keys, loc=view.emptiest_corner(xy))
    view.frame(ax)
    return ax
