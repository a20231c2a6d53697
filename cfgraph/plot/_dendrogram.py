"""A hierarchy as a dendrogram."""

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from cfgraph._base import checks
from cfgraph._base.types import Floats, Ints
from cfgraph.hierarchy import (
    METRICS,
    Hierarchy,
    NodeValues,
    attribute_names,
)
from cfgraph.plot import _canvas, _labels, _values
from cfgraph.plot._branches import PALETTE, bands, branch_colours, columns
from cfgraph.plot._looks import Looks
from cfgraph.plot._part import Part

_MOST_ADDRESSES, _LONGEST_ADDRESS = 32, 8
#: The room that a label takes along the axis, in points.
_LABEL_ROOM = 7

#: The default, which gives way to lengths or levels in a tree without centres.
_USUAL_HEIGHT = "pt"


def dendrogram(
    h: nx.DiGraph,
    height: str = _USUAL_HEIGHT,
    *,
    color: NodeValues | None = None,
    size: NodeValues | None = None,
    labels: NodeValues | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a hierarchy hanging from its root, with the leaves in the order of their addresses.

    The distance between two nodes is the vertical length of the path between them. Branches have
    the colours that :func:`cells` gives them, and those that were grown are dashed. Up to 32 leaves
    are labelled with their addresses. Of a zoomed hierarchy, only the zoomed subtree is drawn.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        A hierarchy, or an ordinary rooted tree.
    height : {"pt", "tree", "cell", "length", "level"}, default "pt"
        What the vertical axis shows: the :func:`~cfgraph.distance` from the root in that metric, or
        the number of edges from it. Under "cell", nodes with empty cells leave a gap. For a tree
        without centres, the default gives way to "length" if every edge has one, or else "level".
    color, size, labels : str, array_like or mapping, optional
        The name of a node attribute, a value for each node, or a mapping from nodes to values. An
        edge takes the colour of the node under it, and ``size`` adds markers. Leaves' labels go on
        the axis. A tree without centres is labelled by its ``label`` attribute by default.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import cfgraph as cg
    >>> ax = cg.plot.dendrogram(cg.fields.admissible_cfg(k=2).rollout(2))
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['0.0', '0.1', '1.0', '1.1']
    """
    part = Part.of(h)
    tree = part.tree
    drops, meaning = _drops(part, checks.choice("height", height, (*METRICS, "level")))
    by_default = labels is None and not part.h.dim
    looks = Looks(h, part.rows, color, size, _names(h) if by_default else labels)
    names = looks.labels
    xy = np.column_stack([columns(tree), drops])
    colours = looks.colours
    if colours is None:
        colours = PALETTE[branch_colours(tree, part.h.slots[part.nodes])]

    ax = _canvas.axes(ax)
    _draw_edges(ax, part, xy, colours)
    if looks.widths is None:
        root = _canvas.INK if looks.colours is None else colours[0]
        _canvas.dots(ax, xy[:1], color=root, markersize=5, zorder=3)
    else:
        _canvas.marks(ax, xy, colours, looks.widths, zorder=3)
    leaves = np.flatnonzero(tree.n_children == 0)
    _name_leaves(ax, part, leaves[np.argsort(xy[leaves, 0])], names)
    ax.set_ylabel(meaning)
    if meaning == "level":
        _canvas.whole_ticks(ax.yaxis)
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    ax.tick_params(axis="x", length=0)
    ax.autoscale_view()
    ax.yaxis.set_inverted(True)
    if labels is not None and names is not None:
        inner = names.where((tree.n_children > 0) & ~np.isnan(drops))
        _labels.write(ax, np.nan_to_num(xy), inner, looks.widths)
    keys = [
        (Line2D([], [], color=_canvas.INK), "observed"),
        (Line2D([], [], color=_canvas.INK, linestyle=_canvas.DASHES), "grown"),
    ]
    looks.explain(ax, keys if part.grown.any() else [])
    _canvas.remark(ax, part.remark, "left")
    return ax


def _names(g: nx.DiGraph) -> NodeValues | None:
    """What the nodes are called: their labels, or else an ordinary graph's keys."""
    if "label" in attribute_names(g):
        return "label"
    return None if isinstance(g, Hierarchy) else list(g)


def _drops(part: Part, height: str) -> tuple[Floats, str]:
    """How far down each node hangs, and what that measures."""
    if height == _USUAL_HEIGHT and not part.h.dim:
        height = "level" if part.lengths is None else "length"
    if height == "level":
        return part.levels.astype(np.float64), height
    entry = METRICS[height]
    weights = np.append(0, entry.weigh(entry.read(part.h))[part.nodes[1:]])
    measure = height if entry.uses_own_lengths else f"{height} distance"
    return part.tree.propagate(weights), f"{measure} from the {'top' if part.top else 'root'}"


def _draw_edges(ax: Axes, part: Part, xy: Floats, colours: Floats) -> None:
    """Draw an elbow into each node, many at a time where they look alike."""
    kinds = 2 * (np.rint(255 * colours[:, :3]).astype(np.int64) @ [1 << 16, 1 << 8, 1]) + part.grown
    for level, band in bands(part.tree):
        nodes = np.arange(band.start, band.stop)
        nodes = nodes[(nodes > 0) & np.isfinite(xy[nodes, 1])]
        for kind in np.unique(kinds[nodes]):
            ends = nodes[kinds[nodes] == kind]
            tops = xy[part.tree.parents[ends]]
            elbows = np.column_stack([xy[ends, 0], tops[:, 1]])
            _canvas.segments(
                ax,
                np.concatenate([tops, elbows]),
                np.concatenate([elbows, xy[ends]]),
                color=colours[ends[0]],
                linewidth=_canvas.marker_size(band.stop) / 4.5,
                linestyle=_canvas.DASHES if kind % 2 else "solid",
                capstyle="butt" if kind % 2 else "projecting",
                zorder=1 + 1 / (level + 2),
            )


def _name_leaves(ax: Axes, part: Part, leaves: Ints, names: pd.Series | None) -> None:
    """Write the labels or addresses of the ``leaves``, which are in order, along the axis."""
    caption = f"{len(leaves):,} leaves, by address"
    places, texts = np.arange(0), []
    if names is not None:
        named = _labels.labelled(names.iloc[leaves])
        # Labels need room between them, so in a crowd the first of each stretch is taken.
        stretch = np.ceil(len(leaves) * _LABEL_ROOM / _canvas.page(ax)[0])
        places = named[np.unique(named // stretch, return_index=True)[1]]
        texts = [_values.text(name) for name in names.iloc[leaves[places]]]
        if len(places) < len(named):
            caption += f"; {len(places):,} of {len(named):,} labels fit"
    elif len(leaves) <= _MOST_ADDRESSES and part.tree.depth <= _LONGEST_ADDRESS:
        places, shared = np.arange(len(leaves)), part.levels[0]
        texts = [_values.text(part.arrays.address(int(v))[shared:]) for v in part.nodes[leaves]]
        caption = "address under the top" if part.top else "address"
    font = "small" if len(places) <= _MOST_ADDRESSES else "x-small"
    # Labels stand upright if they fit so, since a 6 on its side could be a 9.
    widest = _LABEL_ROOM * max(map(len, texts), default=0)
    turn = 0 if widest * len(leaves) <= _canvas.page(ax)[0] else 90
    ax.set_xticks(places, texts, rotation=turn, fontsize=font, **_canvas.LITERAL)
    ax.set_xlabel(caption)
