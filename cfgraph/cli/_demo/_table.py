"""The demo's third part: a real table, which has no rule but does have clusters."""

from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import SubFigure
from sklearn.datasets import load_digits

import cfgraph as cg
from cfgraph._base.types import Floats, Ints
from cfgraph.cli import _output
from cfgraph.cli._demo._picture import GIVEN, INFERRED, NOTE

#: A digit's side in pixels, and its darkest value.
_SIDE, _BLACK = 8, 16


def run(folder: Path) -> "Clusters":
    """Look for a rule in the digits' tree, and then for the groups that held-out rows bear out."""
    table, labels = load_digits(return_X_y=True)
    print(f"== A real table: {len(table):,} handwritten digits, each a row of {_SIDE**2} numbers")
    tree = cg.cluster(table, k=3, depth=4)
    print(cg.fit(tree).verdict)
    _write(tree, labels, folder / "digits.graphml")

    groups = cg.cluster(table, k="auto")
    agree = np.mean(groups.aggregate(labels, "mode")[groups.node_of_row] == labels)
    print(
        f"Held-out rows bear out {len(_leaves(groups))} clusters. No label was used, and "
        f"{agree:.0%} of the rows are the commonest digit of their cluster."
    )
    _write(groups, labels, folder / "clusters.graphml")
    print()
    return Clusters(table, groups, labels)


def _leaves(tree: cg.Hierarchy) -> list[int]:
    return [node for node, children in tree.out_degree if not children]


def _write(tree: cg.Hierarchy, labels: Ints, path: Path) -> None:
    commonest = tree.aggregate(labels.astype(str), "mode")
    nx.set_node_attributes(tree, dict(enumerate(commonest.tolist())), "digit")
    _output.write_graph(tree, path, draw=True, color="digit")


@dataclass(frozen=True)
class Clusters:
    """The table and its tree of groups. The labels only put the picture's columns in order."""

    table: Floats
    groups: cg.Hierarchy
    labels: Ints
    title = "A table with neither"

    def draw_data(self, panel: SubFigure) -> str:
        rows = np.random.default_rng(0).choice(len(self.table), (7, 10), replace=False)
        _mosaic(panel.add_axes((0.05, 0.02, 0.88, 0.96)), self.table[rows], GIVEN)
        return f"{len(self.table):,} real handwritten digits, with no labels"

    def draw_answer(self, panel: SubFigure) -> str:
        h, rng = self.groups, np.random.default_rng(0)
        commonest = h.aggregate(self.labels, "mode")
        leaves = sorted(_leaves(h), key=commonest.__getitem__)
        rows = np.column_stack([rng.choice(h.rows(leaf), 5, replace=False) for leaf in leaves])
        centres = panel.add_axes((0.05, 0.77, 0.88, 0.15))
        members = panel.add_axes((0.05, 0.01, 0.88, 0.7))
        _mosaic(centres, h.centres[None, leaves], INFERRED)
        _mosaic(members, self.table[rows], GIVEN)
        centres.set_title("each cluster's centre", pad=2, **NOTE)
        members.set_title("and some of its rows, at random", pad=2, **NOTE)
        return f"{len(leaves)} clusters that held-out rows bear out"


def _mosaic(ax: Axes, digits: Floats, colour: str) -> None:
    """Draw an array of (down, across, pixels) as one image, with a margin round each digit."""
    down, across, _ = digits.shape
    tiles = np.pad(digits.reshape(down, across, _SIDE, _SIDE), [(0, 0), (0, 0), (1, 1), (1, 1)])
    image = tiles.swapaxes(1, 2).reshape(down * (_SIDE + 2), -1)
    shades = LinearSegmentedColormap.from_list("ink", ["white", colour], N=_BLACK + 1)
    ax.imshow(image, cmap=shades, vmin=0, vmax=_BLACK, interpolation="nearest")
    ax.set_axis_off()
