"""A hierarchy as a dendrogram."""

import networkx as nx
import numpy as np
from matplotlib.axes import Axes

from cfgraph._base import checks
from cfgraph.hierarchy import arrays_of, as_hierarchy
from cfgraph.metrics import METRICS, distance
from cfgraph.plot import _canvas
from cfgraph.plot._branches import PALETTE, branch_colours, columns
from cfgraph.plot._view import bands

_MOST_LABELS, _LONGEST_LABEL = 32, 8


def dendrogram(h: nx.DiGraph, height: str = "pt", *, ax: Axes | None = None) -> Axes:
    """Draw a hierarchy hanging from its root, with the leaves in the order of their addresses.

    The distance between two nodes is the vertical length of the path between them. Branches have
    the colours that :func:`cells` gives them. Up to 32 leaves are labelled with their addresses.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        A hierarchy, or an ordinary rooted tree whose nodes have a ``centre``.
    height : {"pt", "tree", "cell", "level"}, default "pt"
        What the vertical axis shows: the :func:`~cfgraph.distance` from the root in that metric, or
        the number of edges from it. Under "cell", nodes with empty cells leave a gap.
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
    h, height = as_hierarchy(h), checks.choice("height", height, (*METRICS, "level"))
    tree = arrays_of(h).tree
    drop = tree.node_levels if height == "level" else distance(h, 0, np.arange(len(h)), height)
    xy = np.column_stack([columns(tree), drop])
    branches = branch_colours(tree, h.slots)

    ax = _canvas.axes(ax)
    _canvas.dots(ax, xy[:1], color=_canvas.INK, markersize=5, zorder=3)
    for level, band in bands(tree):
        nodes = np.arange(band.start, band.stop)
        nodes = nodes[(nodes > 0) & np.isfinite(drop[nodes])]
        for branch in np.unique(branches[nodes]):
            ends = nodes[branches[nodes] == branch]
            tops = xy[tree.parents[ends]]
            elbows = np.column_stack([xy[ends, 0], tops[:, 1]])
            _canvas.segments(
                ax,
                np.concatenate([tops, elbows]),
                np.concatenate([elbows, xy[ends]]),
                color=PALETTE[branch],
                linewidth=_canvas.marker_size(band.stop) / 4.5,
                capstyle="projecting",
                zorder=1 + 1 / (level + 2),
            )

    leaves = np.flatnonzero(tree.n_children == 0)
    leaves = leaves[np.argsort(xy[leaves, 0])]
    if len(leaves) <= _MOST_LABELS and h.depth <= _LONGEST_LABEL:
        labels = [".".join(map(str, arrays_of(h).address(int(leaf)))) for leaf in leaves]
        ax.set_xticks(xy[leaves, 0], labels, rotation=90, fontsize="small")
        ax.set_xlabel("address")
    else:
        ax.set(xticks=[], xlabel=f"{len(leaves):,} leaves, by address")
    ax.set_ylabel("level" if height == "level" else f"{height} distance from the root")
    if height == "level":
        _canvas.whole_ticks(ax.yaxis)
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    ax.tick_params(axis="x", length=0)
    ax.autoscale_view()
    ax.yaxis.set_inverted(True)
    return ax
