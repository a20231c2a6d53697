"""The colour bar and the legend of the interactive page."""

from typing import Any

import numpy as np
from bokeh import models
from bokeh.plotting import figure
from matplotlib.colors import to_hex

from cfgraph.plot import _canvas
from cfgraph.plot._looks import Looks
from cfgraph.plot._part import Part


def explain(plot: figure, part: Part, looks: Looks) -> None:
    """Add a colour bar and legends to the right of the plot."""
    if ramp := looks.ramp:
        mapper = models.LogColorMapper if ramp.logarithmic else models.LinearColorMapper
        scale = mapper(_palette(256), low=ramp.norm.vmin, high=ramp.norm.vmax)
        _add_bar(plot, scale, ramp.title)
    elif looks.colourless and not part.grown.any():
        first, last = part.levels[[0, -1]].tolist()
        scale = models.LinearColorMapper(
            _palette(last - first + 1), low=first - 0.5, high=last + 0.5
        )
        _add_bar(plot, scale, "level", ticker=models.BasicTicker(min_interval=1))

    keys = [
        _key(plot, *pair) for scale in (looks.ramp, looks.classes) if scale for pair in scale.keys
    ]
    if part.grown.any():
        solid, hollow = (_canvas.BLUE, _canvas.RED) if looks.colourless else (_canvas.INK,) * 2
        if not part.grown.all():
            keys.append(_key(plot, "observed", solid))
        keys.append(_key(plot, "grown", hollow, marker="triangle"))
    if looks.areas:
        keys.append(models.LegendItem(label={"value": f"area: {looks.areas.title}"}))
    if keys:
        title = looks.classes.title if looks.classes else None
        rows = max(plot.frame_height // 21 - 2, 1)
        style = {"location": "top", "spacing": 0, "border_line_color": None}
        legend = models.Legend(items=keys, title=title, ncols=-(-len(keys) // rows), **style)
        plot.add_layout(legend, "right")


def _add_bar(plot: figure, scale: models.ColorMapper, title: str, **style: Any) -> None:
    bar = models.ColorBar(color_mapper=scale, title=models.PlainText(title), width=12, **style)
    plot.add_layout(bar, "right")


def _key(plot: figure, label: str, colour: str, marker: str = "circle") -> models.LegendItem:
    """An entry of the legend. Bokeh copies its mark from a layer, which here lies nowhere."""
    style = {"size": 9, "fill_color": colour, "line_color": None, "marker": marker}
    layer = plot.scatter([np.nan], [np.nan], **style)
    return models.LegendItem(label={"value": label}, renderers=[layer])


def _palette(count: int) -> list[str]:
    return [to_hex(colour) for colour in _canvas.LEVELS(np.linspace(0, 1, count))]
