"""A composition and its weights."""

from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize

from cfgraph.compositions import Composition, Node, as_composition, budget
from cfgraph.plot import _canvas
from cfgraph.plot._branches import columns, marker_sizes
from cfgraph.tree import Tree

#: Pale enough throughout to carry dark text.
_WEIGHTS = ListedColormap(colormaps["YlOrRd"](np.linspace(0.12, 0.52, 256)))
_MOST_LEAVES, _MOST_LEVELS = 16, 6


def composition(f: Composition | Node | nx.DiGraph, *, ax: Axes | None = None) -> Axes:
    """Draw a composition's tree, with each function coloured by its weight.

    A function's weight ``w`` is the product of its strict ancestors' Lipschitz constants ``L``: the
    most by which an error in it is magnified at the root. Up to 16 leaves and a depth of 6, each
    node is labelled with its name, ``L`` and ``w``.

    Parameters
    ----------
    f : Composition, Node or networkx.DiGraph
        A composition, or the nested nodes or graph that make one.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import cfgraph as cg, numpy as np
    >>> from cfgraph.compositions import Node
    >>> f = Node(np.square, Node(np.multiply, 0, 1, lipschitz=2), lipschitz=2)
    >>> cg.plot.composition(f).texts[1].get_text().splitlines()
    ['g1', 'L = 2', 'w = 2']
    """
    f = as_composition(f)
    table = budget(f, 1.0).table
    rows = {node: row for row, node in enumerate(f.graph)}
    tree = Tree(np.array([-1, *(rows[parent] for parent, _ in f.graph.edges)]))
    xy = np.column_stack([columns(tree), tree.node_levels])
    inner, logs = tree.n_children > 0, table["log10_weight"].to_numpy()
    finite = logs[np.isfinite(logs)]  # The root's 0 is always among them.
    norm = Normalize(finite.min(), max(finite.max(), finite.min() + 0.1))
    colours = _WEIGHTS(norm(logs.clip(finite.min())))

    ax = _canvas.axes(ax)
    size = _canvas.marker_size(len(tree))
    _canvas.segments(ax, xy[tree.parents[1:]], xy[1:], color=_canvas.GREY, lw=size / 5, zorder=1)
    if np.sum(~inner) <= _MOST_LEAVES and f.depth <= _MOST_LEVELS:
        font = "x-small" if np.sum(~inner) > 8 or f.depth > 4 else "small"
        text: dict[str, Any] = {
            "ha": "center",
            "va": "center",
            "fontsize": font,
            "color": _canvas.INK,
            **_canvas.LITERAL,
        }
        facts = zip(table.index, table["lipschitz"], table["weight"], strict=True)
        for (x, y), colour, (name, constant, weight) in zip(xy[inner], colours, facts, strict=True):
            box = {"boxstyle": "round", "facecolor": colour, "edgecolor": _canvas.GREY}
            ax.text(x, y, f"{name}\nL = {constant:.3g}\nw = {weight:.3g}", bbox=box, **text)
        text["va"] = "top"
        for leaf, coordinate in f.graph.nodes(data="coordinate"):
            if not inner[rows[leaf]]:
                x, y = xy[rows[leaf]]
                ax.text(x, y, f"x{coordinate}", **text)
    else:
        ax.scatter(
            xy[inner, 0][::-1],
            xy[inner, 1][::-1],
            s=(1.5 * marker_sizes(tree)[inner][::-1]) ** 2,
            c=colours[::-1],
            edgecolors=_canvas.GREY,
            linewidths=size / 10,
            rasterized=len(colours) > _canvas.VECTOR_LIMIT,
            zorder=2,
        )
        _canvas.dots(ax, xy[~inner], color=_canvas.INK, markersize=0.7 * size)
    _canvas.colour_bar(ax, norm, _WEIGHTS, "log10 of the weight")
    ax.update_datalim([(-0.3, -0.25), (xy[:, 0].max() + 0.3, f.depth + 0.1)])
    ax.autoscale_view()
    ax.yaxis.set_inverted(True)
    ax.set(xticks=[], yticks=[], frame_on=False)
    return ax
