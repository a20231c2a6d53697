"""A chart of small quantities by level, some of which are zero."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from cfgraph._base.types import Floats
from cfgraph.plot import _canvas

#: The share of the height that each row of zeros takes.
_ROW = 0.022


class LogChart:
    """Whole numbers across and a logarithmic scale up, with a strip at the bottom for zeros."""

    def __init__(self, ax: Axes | None, floor: float = 0.0) -> None:
        self.ax = _canvas.axes(ax)
        #: The legend, as pairs of a handle and a label.
        self.keys: list[tuple[Artist, object]] = []
        self._floor, self._rows, self._top_rows = floor, 0, 0

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
        """Shade between two curves."""
        self.ax.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)

    def mark_floor(self, x: Floats | pd.Index, colour: str) -> None:
        """Mark one series' zeros, in a row of their own."""
        if len(x):
            self._rows += 1
            xy = np.column_stack([x, np.full(len(x), _ROW * ((self._rows - 1) % 10 + 1))])
            along_edge = self.ax.get_xaxis_transform()
            _canvas.dots(self.ax, xy, marker="v", markersize=5, color=colour, transform=along_edge)

    def mark_ceiling(self, x: Floats, colour: str) -> None:
        """Mark one series' infinities, in a row of their own along the top."""
        if len(x):
            self._top_rows += 1
            xy = np.column_stack([x, np.full(len(x), 1 - _ROW * self._top_rows)])
            along_edge = self.ax.get_xaxis_transform()
            _canvas.dots(self.ax, xy, marker="^", markersize=5, color=colour, transform=along_edge)

    def finish(self, across: str, up: str) -> Axes:
        """Scale and label the axes, and add the legend."""
        ax = self.ax
        empty = not 0 < ax.dataLim.y1 < np.inf
        if empty:  # There is nothing to scale by, which matplotlib would warn of.
            ax.set_ylim(0.1, 1, auto=None)
        ax.set_yscale("log")
        if (self._rows or self._top_rows) and not empty:
            self._make_room()
        if self._rows:
            key = Line2D([], [], color=_canvas.GREY, marker="v", markersize=5, linestyle="none")
            self.keys.append((key, f"{self._floor:g} or less" if self._floor else "zero"))
        if self._top_rows:
            key = Line2D([], [], color=_canvas.GREY, marker="^", markersize=5, linestyle="none")
            self.keys.append((key, "unbounded"))
        ax.set_xlabel(across)
        ax.set_ylabel(up, **_canvas.LITERAL)
        ax.grid(alpha=0.25)
        _canvas.whole_ticks(ax.xaxis)
        if self.keys:
            _canvas.legend(ax, self.keys, loc="best")
        return ax

    def _make_room(self) -> None:
        low, high = self.ax.get_ylim()
        for end, other, rows in ((low, high, self._rows), (high, low, self._top_rows)):
            if share := _ROW * min(rows, 10):
                beyond = end * (end / other) ** (share / (1 - share))
                self.ax.update_datalim([(self.ax.dataLim.x0, beyond)], updatex=False)
        self.ax.autoscale_view()
