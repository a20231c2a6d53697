"""The demo's first part: points with a geometric rule, and noise with none."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

import cfgraph as cg
from cfgraph._base.types import Floats
from cfgraph.cli import _output
from cfgraph.cli._demo._picture import GIVEN, INFERRED, NOTE

_POINTS, _SAMPLE = 600, 400_000
#: The fractal's maps, each as a ratio, a turn in degrees, a shift and a share of the points.
_MAPS = [(0.65, 25, (0, 0), 0.5), (0.4, 90, (1, 0), 0.25), (0.4, -60, (0.5, 0.9), 0.25)]
#: The close-up is this many times narrower than the cloud, about the node at an address.
_NARROWER, _ADDRESS = 10, (1, 0, 0, 0)


def run(folder: Path) -> "Recovery":
    """Recover the fractal's maps from a few of its points, and try the same on noise."""
    print(f"== {_POINTS} points of a simulated fractal")
    points = _truth().sample(_POINTS).round(5)
    _output.write_table(pd.DataFrame(points, columns=["x", "y"]), folder / "fractal.csv")
    field = cg.fit_points(points)
    print(field.verdict)
    _output.write_graph(field.rollout(7), folder / "fractal.graphml", draw=True)

    print(f"\n== {_POINTS} points of noise")
    print(cg.fit_points(np.random.default_rng(0).normal(size=points.shape)).verdict, end="\n\n")
    return Recovery(points, field)


def _truth() -> cg.Field:
    maps = []
    for ratio, degrees, shift, _ in _MAPS:
        cos, sin = ratio * np.cos(np.radians(degrees)), ratio * np.sin(np.radians(degrees))
        maps.append(([[cos, -sin], [sin, cos]], shift))
    return cg.fields.nested_ifs(maps, weights=[share for *_, share in _MAPS])


@dataclass(frozen=True)
class Recovery:
    """The points, and the field that was fitted to them."""

    points: Floats
    field: cg.Field
    title = "Points with a geometric rule"

    def draw_data(self, panel: SubFigure) -> str:
        self._draw(panel, self.points, GIVEN, sizes=(2.5, 14))
        return f"{len(self.points)} points of a simulated fractal"

    def draw_answer(self, panel: SubFigure) -> str:
        close = self._draw(panel, self.field.sample(_SAMPLE), INFERRED, sizes=(0.01, 0.15))
        close.scatter(self.points[:, 0], self.points[:, 1], s=14, color=GIVEN, linewidths=0)
        found = str(self.field.verdict).partition(".")[0]
        return f"{found}: {self.field.k} maps give detail to any depth"

    def _draw(
        self, panel: SubFigure, points: Floats, colour: str, sizes: tuple[float, float]
    ) -> Axes:
        """Draw a whole cloud and a close-up of it, and return the close-up."""
        low, extent = self.points.min(axis=0), np.ptp(self.points, axis=0)
        side = extent.max() / _NARROWER
        window = _truth().decode([_ADDRESS]).T + side * np.array([-0.5, 0.5])
        frame = low[:, None] + extent[:, None] * np.array([-0.04, 1.04])
        whole, close = panel.add_axes((0.03, 0, 0.64, 1)), panel.add_axes((0.68, 0.1, 0.27, 0.6))
        for ax, (xlim, ylim), size in zip((whole, close), (frame, window), sizes, strict=True):
            ax.scatter(points[:, 0], points[:, 1], s=size, color=colour, linewidths=0)
            ax.set(xlim=xlim, ylim=ylim, aspect="equal", xticks=[], yticks=[])
        whole.set_axis_off()
        whole.indicate_inset((*window[:, 0], side, side), edgecolor=GIVEN, alpha=1, linewidth=0.8)
        close.set_title("close-up", **NOTE)
        return close
