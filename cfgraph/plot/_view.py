"""From centres in any dimension to the page."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cfgraph._base import checks
from cfgraph._base.geometry import norms, principal_axes
from cfgraph._base.types import Floats, Ints
from cfgraph.plot import _canvas
from cfgraph.tree import Tree

_MOST_BANDS = 24
#: For one level's edges, as the width in points of a single line across the whole picture.
_INK_ALLOWED = 5.0


class View:
    """The plane itself; a line against the level; or the first two principal components."""

    def __init__(self, centres: Floats) -> None:
        self.dim = centres.shape[1]
        self._origin, self._axes = np.zeros(self.dim), np.eye(self.dim)
        self._labels = ["x", "level" if self.dim == 1 else "y"]
        if self.dim > 2:
            self._origin, self._axes = centres.mean(axis=0), principal_axes(centres, 2)
            shares = self(centres, 0).var(axis=0) / (centres.var(axis=0).sum() or 1)
            self._labels = [f"PC {i} ({x:.0%} of variance)" for i, x in enumerate(shares, 1)]
        self._extent = float(np.ptp(self(centres, 0), axis=0).max()) or 1.0

    def __call__(self, points: Floats, levels: Ints | float) -> Floats:
        """Where ``points`` go on the page, ``(n, 2)``."""
        if self.dim == 1:
            return np.column_stack([points, np.broadcast_to(levels, len(points))])
        return points @ self._axes.T - self._origin @ self._axes.T

    def checked(self, points: ArrayLike | None, depth: int) -> Floats:
        """Where a user's ``points`` go. On a line they lie under the deepest level."""
        table = checks.points(
            "points", [] if points is None else points, dim=self.dim, allow_empty=True
        )
        return self(table, depth + 0.7)

    def opacity(self, starts: Floats, ends: Floats, width: float) -> float:
        """How opaque lines of ``width`` points can be, and still leave the page mostly white."""
        strokes = (ends - starts)[:, : self.dim]  # On a line, the step down adds no clutter.
        ink = float(norms(strokes).sum()) * width / self._extent
        return 0.85 * _INK_ALLOWED / max(ink, _INK_ALLOWED)

    def emptiest_corner(self, xy: Floats) -> str:
        """Where a legend hides the fewest of ``xy``. Matplotlib's own search is slow in bulk."""
        counts = np.histogramdd(xy, bins=(3, 5))[0][:, :: -1 if self.dim == 1 else 1]
        corners = {
            "upper right": counts[-1, -1],
            "upper left": counts[0, -1],
            "lower right": counts[-1, 0],
            "lower left": counts[0, 0],
        }
        return min(corners, key=corners.__getitem__)

    def frame(self, ax: Axes) -> None:
        """Label and scale the axes."""
        ax.set_xlabel(self._labels[0], **_canvas.LITERAL)
        ax.set_ylabel(self._labels[1], **_canvas.LITERAL)
        ax.autoscale_view()
        if self.dim == 1:
            ax.yaxis.set_inverted(True)
            _canvas.whole_ticks(ax.yaxis)
        else:
            # Matplotlib cannot widen the limits of axes that share them.
            shared = len(ax.get_shared_x_axes().get_siblings(ax)) > 1
            ax.set_aspect("equal", adjustable="box" if shared else "datalim")


def bands(tree: Tree) -> Iterator[tuple[int, slice]]:
    """Each level and its nodes. Those of a very deep tree come in runs, named by the first."""
    step = -(-(tree.depth + 1) // _MOST_BANDS)
    for level in range(0, tree.depth + 1, step):
        yield level, slice(tree.offsets[level], tree.offsets[min(level + step, tree.depth + 1)])


def cloud_style(count: int) -> dict[str, float]:
    """Marks for data points, faint enough that their density shows."""
    size, alpha = 1.7 * _canvas.marker_size(count + 1), 4 * (count + 1) ** -0.25
    return {"markersize": min(size, 4), "alpha": min(alpha, 0.6), "zorder": 0.9}
