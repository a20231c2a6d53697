"""A quotient, and what was merged to make it."""

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from cfgraph._base import checks
from cfgraph.errors import InputError
from cfgraph.hierarchy import NodeValues, axes_of
from cfgraph.plot import _canvas, _labels
from cfgraph.plot._cloud import Cloud
from cfgraph.plot._looks import Looks
from cfgraph.plot._view import view_of_centres

_NEEDED = {"members", "level"}
_MOST_COUNTS = 40


def quotient(
    q: nx.DiGraph,
    *,
    color: NodeValues | None = None,
    size: NodeValues | None = None,
    labels: NodeValues | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a quotient where its centres lie, with the merged nodes picked out.

    If there are at most 40 of those, each is labelled with its number of members, unless you give
    ``labels``. Other spaces than the plane are handled as in :func:`hierarchy`.

    Parameters
    ----------
    q : networkx.DiGraph
        A graph from :func:`~cfgraph.quotient`, in which nodes that coincided have been merged.
    color, size, labels : str, array_like or mapping, optional
        The name of a node attribute, a value for each node, or a mapping from nodes to values.
        Classes get a legend and amounts a colour bar. A marker's area is in proportion to its
        ``size``. Beyond 30 labels, those that would cover others are left out, and counted.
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
            "q must be a graph from cg.quotient, whose nodes have members and level; "
            f"got a {type(q).__name__} without them"
        )
    if any("centre" not in node for node in nodes):
        raise InputError(
            "a picture of a quotient needs centres, and the nodes of q have none; "
            "networkx.draw(q) lays it out without them"
        )
    centres = checks.points("the centres of q", [node["centre"] for node in nodes])
    counts = np.array([len(node["members"]) for node in nodes])
    levels, dim = np.array([node["level"] for node in nodes]), centres.shape[1]
    view = view_of_centres(centres, levels, axes_of(q, dim), Cloud.none(dim))
    looks = Looks(q, np.arange(len(q)), color, size, labels)
    rows = {node: row for row, node in enumerate(q)}
    edges = np.array([(rows[u], rows[v]) for u, v in q.edges()], dtype=int).reshape(-1, 2)
    xy, merged, usual = view.xy, counts > 1, _canvas.marker_size(len(q))

    ax = _canvas.axes(ax)
    starts, ends, _ = view.strokes(*xy[edges.T])
    alpha = view.opacity(starts, ends, usual / 5)
    if alpha >= _canvas.FAINTEST:
        _canvas.segments(ax, starts, ends, color=_canvas.GREY, lw=usual / 5, alpha=alpha, zorder=1)
    keys = []
    for chosen, label, colour, marker, width in (
        (~merged, "single", _canvas.BLUE, "o", usual),
        (merged, "merged", _canvas.RED, "D", min(_canvas.marker_size(merged.sum() + 1), 6)),
    ):
        if chosen.any():
            colours = colour if looks.colours is None else looks.colours[chosen]
            widths = width if looks.widths is None else looks.widths[chosen]
            _canvas.marks(ax, xy[chosen], colours, widths, marker=marker, zorder=2)
        colour = colour if looks.colours is None else _canvas.INK
        key = Line2D([], [], color=colour, marker=marker, markersize=5, linestyle="none")
        keys.append((key, f"{label}: {chosen.sum():,}"))
    if looks.labels is None and merged.sum() <= _MOST_COUNTS:
        for place, count in zip(xy[merged], counts[merged], strict=True):
            _canvas.note(ax, place, f"×{count:,}", _canvas.RED)
    view.frame(ax)
    looks.explain(ax, keys, view.emptiest_corner(xy))
    _labels.write(ax, xy, looks.labels, looks.widths)
    return ax
