"""A hierarchy where its centres lie."""

import dataclasses

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from cfgraph._base.types import Bools, Floats
from cfgraph.errors import InputError
from cfgraph.hierarchy import NodeValues
from cfgraph.plot import _canvas, _labels
from cfgraph.plot._branches import bands
from cfgraph.plot._cloud import Cloud
from cfgraph.plot._looks import Looks
from cfgraph.plot._part import Part
from cfgraph.plot._view import View, view_of
from cfgraph.tree import Tree


def hierarchy(
    h: nx.DiGraph,
    predicted: nx.DiGraph | None = None,
    *,
    points: ArrayLike | None = None,
    edges: bool | None = None,
    color: NodeValues | None = None,
    size: NodeValues | None = None,
    labels: NodeValues | None = None,
    point_color: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a hierarchy's centres and edges, and a prediction of it as in the paper's Figure 3.

    Above two dimensions everything is projected on the first two principal components of the
    centres of ``h``. In one dimension the vertical axis is the level. A tree on the globe is drawn
    in degrees, and one without centres is laid out round its root. Nodes that were grown, and not
    observed, are hollow triangles. Of a zoomed hierarchy, only the zoomed subtree is drawn.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        The tree to draw as filled circles and solid edges. On its own it is coloured by level.
    predicted : Hierarchy or networkx.DiGraph, optional
        A second tree, of the same dimension, to draw as hollow triangles and dashed edges.
    points : array_like of shape (n, d), optional
        Points to draw underneath.
    edges : bool, optional
        Draw all edges, or none. By default a level's edges are left out if they would hide its
        centres, as those of a deep fractal do.
    color, size, labels : str, array_like or mapping, optional
        The name of a node attribute, a value for each node, or a mapping from nodes to values.
        Classes get a legend and amounts a colour bar. A marker's area is in proportion to its
        ``size``. Beyond 30 labels, those that would cover others are left out, and counted.
    point_color : array_like of shape (n,) or str, optional
        A class or an amount for each of ``points``, or one colour for all.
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
    >>> ax = cg.plot.hierarchy(true, color=true.centres[:, 0], labels={0: "root"})
    """
    part = Part.of(h)
    other = None if predicted is None else _comparable(Part.of(predicted), part)
    cloud = Cloud.read(part, points)
    looks = Looks(h, part.rows, color, size, labels, cloud, point_color)
    view, grown = view_of(part, cloud), part.grown
    other_xy = np.empty((0, 2)) if other is None else view.add(other.centres, other.levels)

    ax = _canvas.axes(ax)
    coloured = looks.point_colours is not None
    if len(view.cloud):
        colours = _canvas.GREY if looks.point_colours is None else looks.point_colours
        _canvas.marks(ax, view.cloud, colours, **cloud.style(coloured))
    # Where colour shows the user's values, it cannot also tell levels or trees apart.
    free = looks.colourless
    solid, hollow = (_canvas.BLUE, _canvas.RED) if free else (_canvas.INK, _canvas.INK)
    pen = _Pen(ax, view, part.tree, view.xy, edges, looks.colours, looks.widths, bold=coloured)
    keys = []
    if other is not None:
        pen.draw(solid)
        _Pen(ax, view, other.tree, other_xy, edges).draw(_canvas.RED, hollow=True)
        keys = [(_key(solid), "true"), (_key(_canvas.RED, hollow=True), "predicted")]
    elif grown.any():
        pen.draw(solid, ~grown)
        pen.draw(hollow, grown, hollow=True)
        keys = [] if grown.all() else [(_key(solid), "observed")]
        keys.append((_key(hollow, hollow=True), "grown"))
    else:
        pen.draw(_canvas.level_colours(ax, *part.levels[[0, -1]]) if free else solid)
    view.frame(ax, other_xy)
    looks.explain(ax, keys, view.emptiest_corner(np.concatenate([view.xy, other_xy])))
    _labels.write(ax, view.xy, looks.labels, looks.widths)
    _canvas.remark(ax, part.remark, "left")
    return ax


def _comparable(other: Part, part: Part) -> Part:
    """The second tree, checked against the first, and zoomed as that is."""
    for each in (part, other):
        each.arrays.require_centres("a picture of two trees")
    if other.h.dim != part.h.dim:
        raise InputError(
            f"h has dimension {part.h.dim} and predicted {other.h.dim}; they must be the same"
        )
    if part.top and not other.top:
        return Part.of(other.h.zoom(other.h.node(part.arrays.address(part.top))))
    return other


def _key(colour: str, *, hollow: bool = False) -> Line2D:
    if hollow:
        return Line2D([], [], color=colour, marker="^", mfc="none", ls=_canvas.DASHES, lw=1)
    return Line2D([], [], color=colour, marker="o", ms=5, lw=1)


@dataclasses.dataclass(frozen=True)
class _Pen:
    """What draws one tree. Deeper levels get finer marks, and lie underneath."""

    ax: Axes
    view: View
    tree: Tree
    xy: Floats
    edges: bool | None
    #: The user's choices for each node, if there are any.
    colours: Floats | None = None
    widths: Floats | None = None
    #: Whether the tree must stand out from coloured points.
    bold: bool = False

    def draw(
        self, default: Floats | str, chosen: Bools | None = None, *, hollow: bool = False
    ) -> None:
        """Draw some nodes and the edges into them. ``default`` is a colour, or one a level."""
        for level, band in bands(self.tree):
            nodes = np.arange(band.start, band.stop)
            nodes = nodes if chosen is None else nodes[chosen[band]]
            if not len(nodes):
                continue
            colour = default if isinstance(default, str) else default[level]
            size, height = _canvas.marker_size(band.stop), 1 / (level + 2) + 0.001 * hollow
            children = nodes[nodes > 0]
            starts, ends, _ = self.view.strokes(
                self.xy[self.tree.parents[children]], self.xy[children]
            )
            alpha = self.view.opacity(starts, ends, size / 6)
            if self.edges or (self.edges is None and alpha >= _canvas.FAINTEST):
                _canvas.segments(
                    self.ax,
                    starts,
                    ends,
                    color=colour if self.colours is None or self.bold else _canvas.GREY,
                    linewidth=size / 6,
                    linestyle=_canvas.DASHES if hollow else "solid",
                    alpha=max(alpha, _canvas.FAINTEST),
                    zorder=1 + height,
                )
            _canvas.marks(
                self.ax,
                self.xy[nodes],
                colour if self.colours is None else self.colours[nodes],
                size if self.widths is None else self.widths[nodes],
                hollow=hollow,
                ringed=self.bold,
                # With sizes, an ancestor is usually the larger, and would hide its children.
                zorder=2 + height if self.widths is None else 3 - height,
            )
