"""How a user's values look in a picture, and the keys that explain them."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_rgba
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from cfgraph._base.types import Floats, Ints
from cfgraph.hierarchy import NodeValues, attribute_names, node_values
from cfgraph.plot import _canvas, _values
from cfgraph.plot._cloud import Cloud
from cfgraph.plot._scales import Areas, Classes, Ramp, typed


class Looks:
    """The colours, widths and labels of the nodes at ``rows`` of ``g``, and of a cloud's points.

    Each is ``None`` where the user left it to the picture. Nodes and points share a scale if both
    have classes, or both have amounts.
    """

    def __init__(
        self,
        g: nx.DiGraph,
        rows: Ints,
        color: NodeValues | None = None,
        size: NodeValues | None = None,
        labels: NodeValues | None = None,
        cloud: Cloud | None = None,
        point_color: ArrayLike | None = None,
    ) -> None:
        cloud = cloud or Cloud.none()
        plain = _is_colour(color) and color not in attribute_names(g)
        wanted = {"color": None if plain else color, "size": size, "labels": labels}
        read = {name: node_values(name, g, v) for name, v in wanted.items() if v is not None}
        #: The nodes' values for each of the three arguments that gave any.
        self.given = {name: values.iloc[rows] for name, values in read.items()}
        columns: dict[str, pd.Series] = {}
        colours: dict[str, Floats] = {}
        if plain:
            colours["nodes"] = np.tile(to_rgba(str(color)), (len(rows), 1))
        elif color is not None:
            columns["nodes"] = typed("color", read["color"]).iloc[rows]
        if _is_colour(point_color):
            colours["points"] = np.tile(to_rgba(str(point_color)), (len(cloud.rows), 1))
        elif point_color is not None:
            values = _values.of_points("point_color", point_color, cloud.total)
            columns["points"] = typed("point_color", values).iloc[cloud.rows]
        named = {of: column for of, column in columns.items() if column.dtype == "category"}
        amounts = {of: column for of, column in columns.items() if of not in named}
        self.classes = Classes(list(named.values())) if named else None
        self.ramp = Ramp(list(amounts.values())) if amounts else None
        for scale, chosen in ((self.classes, named), (self.ramp, amounts)):
            if scale:
                colours |= {of: scale(column) for of, column in chosen.items()}
        self.colours, self.point_colours = colours.get("nodes"), colours.get("points")
        #: Whether colour is left for the picture to give a meaning to.
        self.colourless = not colours
        self.areas = None if size is None else Areas(self.given["size"])
        self.widths = None if self.areas is None else self.areas.widths
        self.labels = self.given.get("labels")

    def explain(
        self, ax: Axes, own: Sequence[tuple[Artist, str]] = (), loc: str | None = None
    ) -> None:
        """Add the colour bar and the legend, which ends with the picture's ``own`` entries.

        The legend is beside the axes, unless it has only those and ``loc`` is a place for it.
        """
        entries: list[tuple[Artist, str]] = []
        if self.ramp:
            extend = "min" if self.ramp.clipped else "neither"
            bar = _canvas.colour_bar(ax, self.ramp.norm, _canvas.LEVELS, self.ramp.title, extend)
            if self.ramp.whole and not self.ramp.logarithmic:
                _canvas.whole_ticks(bar.ax.yaxis)
            entries += [(_swatch(colour), label) for label, colour in self.ramp.keys]
        if self.classes:
            entries += [(_swatch(colour), label) for label, colour in self.classes.keys]
        if self.areas and self.areas.keys:
            entries.append((Line2D([], [], linestyle="none"), self.areas.title))
            entries += [(_swatch(_canvas.GREY, width), label) for label, width in self.areas.keys]
        if entries or (own and loc is None):
            title = self.classes.title if self.classes else ""
            _canvas.legend_beside(ax, [*entries, *own], title)
        elif own:
            _canvas.legend(ax, own, loc)


def _is_colour(value: object) -> bool:
    return isinstance(value, str) and is_color_like(value)


def _swatch(colour: str, width: float = 6) -> Line2D:
    return Line2D([], [], color=colour, marker="o", markersize=width, mew=0, linestyle="none")
