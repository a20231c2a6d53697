"""The demo's picture: a column for each kind of data, with what was given above what was found."""

from collections.abc import Sequence
from typing import Any, Protocol

from matplotlib.figure import Figure, SubFigure

#: The colours of what was given and of what was inferred, as in ``plot.morphology``.
GIVEN, INFERRED = "#222222", "#d55e00"
#: The style of small print inside a panel.
NOTE: dict[str, Any] = {"fontsize": 9, "color": "#555555"}
_HEADING: dict[str, Any] = {"fontsize": 13, "weight": "bold", "color": GIVEN}


class Column(Protocol):
    """One part of the demo. Each method draws a panel, and returns its caption."""

    @property
    def title(self) -> str: ...

    def draw_data(self, panel: SubFigure) -> str: ...

    def draw_answer(self, panel: SubFigure) -> str: ...


def draw(columns: Sequence[Column]) -> Figure:
    """Set the columns side by side."""
    figure = Figure(figsize=(12, 6.4))
    across = figure.add_gridspec(1, 1 + len(columns), width_ratios=[0.1, *[1] * len(columns)])
    margin, *strips = (figure.add_subfigure(across[i]) for i in range(across.ncols))
    for y, text in ((0.68, "You bring"), (0.21, "You get")):
        margin.text(0.5, y, text, rotation=90, ha="center", va="center", **_HEADING)
    for strip, column in zip(strips, columns, strict=True):
        down = strip.add_gridspec(4, height_ratios=[0.24, 1, 0.17, 1])
        data, answer = (strip.add_subfigure(down[i], frameon=False) for i in (1, 3))
        strip.text(0.05, 0.96, column.title, **_HEADING)
        strip.text(0.05, 0.92, column.draw_data(data), fontsize=10.5, color=GIVEN)
        strip.text(0.05, 0.435, column.draw_answer(answer), fontsize=10.5, color=GIVEN)
    return figure
