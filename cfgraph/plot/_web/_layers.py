"""The marks of the interactive page. A layer of the tree has a column of levels."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh import models
from bokeh.events import RangesUpdate
from bokeh.plotting import figure
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from cfgraph._base.types import Floats
from cfgraph.plot import _canvas, _labels, _values
from cfgraph.plot._branches import bands, marker_sizes
from cfgraph.plot._cloud import Cloud
from cfgraph.plot._looks import Looks
from cfgraph.plot._part import Part
from cfgraph.plot._view import View
from cfgraph.plot._web._hover import hover

_PIXELS_PER_POINT = 1.5
#: The least width of a node, in pixels.
_FINEST = 2.5

# Marks that are specks in the whole picture grow as it is enlarged.
_GROW = """
const zoom = Math.max(span / Math.abs(cb_obj.x1 - cb_obj.x0), 1)
const least = Math.min(Math.floor(finest * zoom ** 0.35), 9)
if (least != (source.tags[0] ?? Math.floor(finest))) {
  source.tags = [least]
  source.data.width = source.data.usual.map((width) => Math.max(width, least))
  source.change.emit()
}
"""


def points(plot: figure, view: View, cloud: Cloud, looks: Looks) -> None:
    """Draw the user's points."""
    style = cloud.style(coloured=looks.point_colours is not None)
    colours = _canvas.GREY if looks.point_colours is None else looks.point_colours
    source = _source(view.cloud, colour=_packed(colours, len(view.cloud)))
    width = max(_PIXELS_PER_POINT * style["markersize"], 2)
    look = {"fill_color": "colour", "fill_alpha": style["alpha"], "line_color": None}
    plot.scatter("x", "y", source=source, size=width, name="points", **look)


def edges(plot: figure, part: Part, view: View) -> models.GlyphRenderer:
    """Draw the edges, each level as faintly as its crowding asks."""
    starts, ends, edges = view.strokes(view.xy[part.tree.parents[1:]], view.xy[1:])
    children = edges + 1
    widths, alphas = np.maximum(marker_sizes(part.tree)[children] / 6, 0.4), np.empty(len(children))
    for _, band in bands(part.tree):
        own = (band.start <= children) & (children < band.stop)
        alphas[own] = view.opacity(starts[own], ends[own], widths[own].max(initial=0))
    source = _source(
        starts,
        x1=ends[:, 0],
        y1=ends[:, 1],
        level=part.levels[children],
        width=(_PIXELS_PER_POINT * widths).astype(np.float32),
        alpha=np.maximum(alphas, 0.02).astype(np.float32),
    )
    look = {"color": "#777777", "line_width": "width", "alpha": "alpha"}
    return plot.segment("x", "y", "x1", "y1", source=source, name="edges", **look)


def nodes(plot: figure, part: Part, view: View, looks: Looks) -> models.GlyphRenderer:
    """Draw the nodes, and tell of the one under the pointer."""
    widths = marker_sizes(part.tree) if looks.widths is None else looks.widths
    widths = np.maximum(_PIXELS_PER_POINT * widths, _FINEST).astype(np.float32)
    # Later rows are painted over earlier ones: shallow over deep, or else small over large.
    order = np.arange(len(widths))[::-1]
    order = order if looks.widths is None else np.argsort(-widths, kind="stable")
    source = _source(
        view.xy[order],
        level=part.levels[order],
        colour=_packed(_node_colours(part, looks), len(order))[order],
        marker=np.where(part.grown[order], "triangle", "circle"),
        usual=widths[order],
        width=widths[order],
    )
    ring = None if looks.point_colours is None else _canvas.INK
    look = {"marker": "marker", "size": "width", "fill_color": "colour", "line_color": ring}
    layer = plot.scatter("x", "y", source=source, name="nodes", **look)
    if looks.widths is None:
        known = {"source": source, "span": plot.x_range.end - plot.x_range.start, "finest": _FINEST}
        plot.js_on_event(RangesUpdate, models.CustomJS(args=known, code=_GROW))
    plot.add_tools(hover(layer, order, part, looks))
    return layer


def labels(plot: figure, part: Part, view: View, texts: pd.Series) -> models.GlyphRenderer:
    """Write the labels that fit."""
    low, high = np.transpose([(span.start, span.end) for span in (plot.x_range, plot.y_range)])
    page = np.array([plot.frame_width, plot.frame_height]) / _PIXELS_PER_POINT
    rows, leftward = _labels.legible((view.xy - low) / (high - low), texts, page)
    source = _source(
        view.xy[rows],
        level=part.levels[rows],
        label=[_values.text(label) for label in texts.iloc[rows]],
        offset=np.where(leftward, -7.0, 7.0),
        align=np.where(leftward, "right", "left"),
    )
    look = {"x_offset": "offset", "text_align": "align", "text_baseline": "middle"}
    return plot.text("x", "y", "label", source=source, text_font_size="12px", name="labels", **look)


def _node_colours(part: Part, looks: Looks) -> Floats | str:
    if looks.colours is not None:
        return looks.colours
    if not looks.colourless:
        return _canvas.INK
    if part.grown.any():
        return to_rgba_array([_canvas.BLUE, _canvas.RED])[part.grown.astype(int)]
    return _canvas.LEVELS(np.linspace(0, 1, part.tree.depth + 1))[part.tree.node_levels]


def _source(xy: Floats, **columns: NDArray[Any] | list[str]) -> models.ColumnDataSource:
    return models.ColumnDataSource({"x": xy[:, 0], "y": xy[:, 1], **columns})


def _packed(colours: Floats | str, count: int) -> NDArray[np.uint32]:
    """Colours as Bokeh's 32-bit RGBA, which takes a third of the room of their names."""
    channels = np.rint(255 * np.broadcast_to(to_rgba_array(colours), (count, 4)))
    return (channels @ [1 << 24, 1 << 16, 1 << 8, 1]).astype(np.uint32)
