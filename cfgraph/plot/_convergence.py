"""How truncations approach the completion."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.hierarchy import METRICS
from cfgraph.plot import _canvas
from cfgraph.plot._chart import LogChart

_COLUMNS = ["metric", "depth", "gh_lower", "gh_upper"]
#: Metrics often agree, so each has a hollow mark that is smaller than the one before, and a line
#: whose gaps let the earlier ones show.
_MARKS: list[tuple[str, float, Any]] = [
    ("o", 8.5, "-"),
    ("s", 4.5, (0, (3, 2))),
    ("D", 3, (0, (1, 1.5))),
    ("^", 3, "-."),
]
_LOOKS = dict(zip(METRICS, zip(_canvas.COLOURS, _MARKS, strict=False), strict=False))
_OTHER: tuple[str, tuple[str, float, Any]] = (_canvas.INK, ("x", 4, "-"))
_DASHED: dict[str, Any] = {"linestyle": "--", "linewidth": 1}
#: With more depths than this, marks and bars get finer, so that they do not close up into a fence.
_ROOMY = 10
#: The limit stands this share of the range of depths to the right of the last.
_BEYOND = 0.1


def convergence(report: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the Gromov-Hausdorff distances of a comparison of depths.

    Each metric has a colour and a mark. A bar spans the interval that holds the distance, and a
    line joins the upper ends. A triangle on the top edge marks an interval with no upper end.

    If the report is of a field, the distance is to its completion. If it is of a hierarchy, it is
    to the whole, and a thin dashed line is the tail bound on the distance to the completion, where
    that is finite. If it was made with ``against``, the distance is between the two truncations,
    and the limit stands apart at the right, over ∞.

    Parameters
    ----------
    report : pandas.DataFrame
        The table from :func:`~cfgraph.compare_depths`. Select rows of it to draw fewer metrics.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import cfgraph as cg
    >>> h = cg.fields.admissible_cfg().rollout(4)
    >>> cg.plot.convergence(cg.compare_depths(h, metrics=["tree", "pt"])).get_xlabel()
    'depth'
    """
    if not isinstance(report, pd.DataFrame) or not set(_COLUMNS) <= set(report):
        came = list(report) if isinstance(report, pd.DataFrame) else type(report).__name__
        raise InputError(
            f"report must be the table from cg.compare_depths, with columns {_COLUMNS}; got {came}"
        )
    to_completion = report.attrs.get("completion", False)
    has_tails = "tail_bound" in report and not to_completion
    chart, depths = LogChart(ax), report["depth"].to_numpy(float)
    finite = depths[depths < np.inf] if (depths < np.inf).any() else np.zeros(1)
    limit = finite.max() + max(_BEYOND * np.ptp(finite), 1)
    for metric, rows in report.groupby("metric", sort=False):
        rows = rows.sort_values("depth")
        key = _draw_intervals(chart, rows, str(metric), limit)
        if has_tails:
            tail, colour = _drawable(rows["tail_bound"].to_numpy(float)), key.get_color()
            chart.ax.plot(rows["depth"], tail, color=colour, label=f"{metric} bound", **_DASHED)
        chart.keys.append(
            (key, f"{metric} (estimated)" if metric in _estimated(report) else metric)
        )
    bar = Line2D([], [], color=_canvas.INK, linestyle="none", marker="|", ms=10, mew=1.5)
    chart.keys.append((bar, "interval"))
    if has_tails and np.isfinite(report["tail_bound"].to_numpy(float)).any():
        chart.keys.append((Line2D([], [], color=_canvas.INK, **_DASHED), "tail bound"))
    target = " to the completion" if to_completion else ""
    ax = chart.finish("depth", f"Gromov–Hausdorff distance{target}")
    if (depths == np.inf).any():
        _mark_limit(ax, depths[depths < np.inf], limit)
    if note := report.attrs.get("note"):
        ax.set_title(note[0].upper() + note[1:], loc="right", fontsize="small", **_canvas.LITERAL)
    return ax


def _draw_intervals(chart: LogChart, rows: pd.DataFrame, metric: str, limit: float) -> Line2D:
    """Draw one metric, with its limit at ``limit``, and give its key."""
    depth, lower, upper = rows[_COLUMNS[1:]].to_numpy(float).T
    colour, (marker, size, dashes) = _LOOKS.get(metric, _OTHER)
    finite, x = depth < np.inf, np.minimum(depth, limit)
    fine = min(1, np.sqrt(_ROOMY / len(rows)))
    style: dict[str, Any] = {"color": colour, "marker": marker, "ms": size * fine, "mfc": "none"}
    chart.mark_floor(x[upper == 0], colour)
    chart.mark_ceiling(x[upper == np.inf], colour)
    upper = _drawable(upper)
    chart.ax.plot(x[finite], upper[finite], linestyle=dashes, label=metric, **style)
    if not finite.all():
        chart.ax.plot(
            x[~finite], upper[~finite], linestyle="none", label=f"{metric} limit", **style
        )
    # An exact distance needs no second mark, and a lower bound of zero runs off the axis.
    ends = _drawable(np.where(np.isclose(lower, upper, atol=0), 0, lower))
    chart.ax.plot(x, ends, "_", color=colour, markersize=6 * fine, markeredgewidth=1.2)
    chart.ax.vlines(x, lower, upper, color=colour, linewidth=1.2 * np.where(finite, fine**2, 1))
    chart.band(x[finite], lower[finite], upper[finite], colour)
    return Line2D([], [], linestyle=dashes, **style)


def _mark_limit(ax: Axes, depths: Floats, limit: float) -> None:
    """Label the limit's place, and part it from the finite depths."""
    first, last = depths.min(initial=limit), depths.max(initial=-1)
    ticks = [tick for tick in ax.get_xticks() if first <= tick <= last]
    ax.set_xticks([*ticks, limit], [*(f"{tick:g}" for tick in ticks), "∞"])
    if len(depths):
        ax.axvline((last + limit) / 2, color=_canvas.GREY, linewidth=0.8, linestyle=":")


def _estimated(report: pd.DataFrame) -> list[str]:
    """The metrics whose rows are not certified. Unless the report names them, they use cells."""
    if report.attrs.get("certified", True):
        return []
    return report.attrs.get("estimated", [name for name in METRICS if METRICS[name].uses_cells])


def _drawable(values: Floats) -> Floats:
    return np.where((values > 0) & (values < np.inf), values, np.nan)
