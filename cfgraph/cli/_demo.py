"""Recover a fractal from a few of its points, refuse noise, and draw both, with no download."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import cfgraph as cg
from cfgraph.cli import _output

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from cfgraph._base.types import Floats

_POINTS, _SAMPLE = 600, 300_000
#: The fractal's maps, each as a ratio, a turn in degrees, a shift and a share of the points.
_MAPS = [(0.65, 25, (0, 0), 0.5), (0.4, 90, (1, 0), 0.25), (0.4, -60, (0.5, 0.9), 0.25)]
#: The close-up shows a window this many times smaller than the cloud, about the node at an address.
_MAGNIFICATION, _ADDRESS = 10, (1, 0, 0, 0)
_SEEN, _GROWN = "#d55e00", "#17407a"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default="cfgraph-demo", help="folder to write to (%(default)s)"
    )


def run(args: argparse.Namespace) -> None:
    import numpy as np
    import pandas as pd

    args.out.mkdir(parents=True, exist_ok=True)
    print(f"== {_POINTS} points of a fractal")
    points = _fractal().sample(_POINTS).round(5)
    _output.write_table(pd.DataFrame(points, columns=["x", "y"]), args.out / "fractal.csv")
    field = cg.fit_points(points)
    print(field.verdict)
    _output.write_graph(field.rollout(7), args.out / "fractal.graphml", draw=True)

    print(f"\n== {_POINTS} points of noise")
    noise = np.random.default_rng(0).normal(size=points.shape)
    refused = cg.fit_points(noise)
    print(refused.verdict)

    print("\n== A tree of 1,797 handwritten digits")
    _digits(args.out / "digits.graphml")
    print()
    _output.write_picture(_picture(points, field, noise, refused), args.out / "demo.png")


def _fractal() -> cg.Field:
    import numpy as np

    maps = []
    for ratio, degrees, shift, _ in _MAPS:
        cos, sin = ratio * np.cos(np.radians(degrees)), ratio * np.sin(np.radians(degrees))
        maps.append(([[cos, -sin], [sin, cos]], shift))
    return cg.fields.nested_ifs(maps, weights=[share for *_, share in _MAPS])


def _digits(path: Path) -> None:
    """Data with no rule are still a tree to explore. Only its observed levels are written."""
    import networkx as nx
    from sklearn.datasets import load_digits

    images, labels = load_digits(return_X_y=True)
    tree = cg.cluster(images, k=3, depth=4)
    print(cg.fit(tree).verdict)
    commonest = tree.aggregate(labels.astype(str), "mode")
    nx.set_node_attributes(tree, dict(enumerate(commonest.tolist())), "digit")
    _output.write_graph(tree, path, draw=True, color="digit")


def _picture(points: Floats, field: cg.Field, noise: Floats, refused: cg.Field) -> Figure:
    import numpy as np
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    figure = Figure(figsize=(12, 3.5), layout="constrained")
    given, found, close, none = figure.subplots(1, 4)
    limit, side = field.sample(_SAMPLE), np.ptp(points, axis=0).max() / _MAGNIFICATION
    corner = _fractal().decode([_ADDRESS])[0] - side / 2
    near = [x[((x > corner) & (x < corner + side)).all(axis=1)] for x in (limit, points)]

    _draw(given, f"{len(points)} points", points, _SEEN, 3)
    _draw(found, f"{_summary(field)}: {field.k} maps", limit[: _SAMPLE // 4], _GROWN, 0.05)
    for ax in (found, close):
        ax.add_patch(Rectangle(tuple(corner), side, side, fill=False, color=_SEEN, zorder=3))
    _draw(close, "", near[0], _GROWN, 0.5)
    _draw(
        close, f"{_MAGNIFICATION}× closer, with the {len(near[1])} points there", near[1], _SEEN, 25
    )
    _draw(none, f"{len(noise)} points of noise. {_summary(refused)}", noise, "0.45", 3)
    return figure


def _summary(field: cg.Field) -> str:
    return str(field.verdict).partition(".")[0]


def _draw(ax: Axes, title: str, points: Floats, colour: str, size: float) -> None:
    ax.scatter(points[:, 0], points[:, 1], size, colour, linewidths=0)
    ax.set_title(title, fontsize=11)
    ax.set_aspect("equal", "datalim")
    ax.set_axis_off()
