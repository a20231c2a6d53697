"""Error by level."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cfgraph._base import checks
from cfgraph.errors import InputError
from cfgraph.plot import _canvas
from cfgraph.plot._chart import LogChart

Trials: TypeAlias = pd.DataFrame | Sequence[pd.DataFrame]

_NAMES = {
    "mse": "mean squared error",
    "chamfer": "Chamfer distance",
    "relative": "squared error, as a share of variance",
}


def errors(
    scores: Trials | Mapping[Any, Trials],
    column: str = "mse",
    *,
    floor: float = 0.0,
    ax: Axes | None = None,
) -> Axes:
    """Draw an error against the level, on a logarithmic axis, as in the paper's Figure 2.

    Several trials are drawn as their geometric mean, in a band of one sample standard deviation of
    log10 on either side. Values at or below ``floor``, zeros among them, are left out of both. A
    level with no other value gets a triangle on the bottom edge.

    Parameters
    ----------
    scores : pandas.DataFrame, list of them, or mapping from labels to either
        Tables indexed by level, as from :func:`~cfgraph.score` or
        :func:`~cfgraph.quantisation_error`. A list holds trials, and a mapping gives a line for
        each label.
    column : str, default "mse"
        The column of the tables to draw.
    floor : float, default 0.0
        The largest value that counts as zero. Raise it to keep the rounding errors of an exact fit
        from stretching the axis.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import cfgraph as cg
    >>> truths = [cg.fields.matched_cfg(trial).rollout(5) for trial in range(3)]
    >>> scores = {
    ...     name: [cg.score(true, cg.fit(true.truncate(3), name).rollout(5)) for true in truths]
    ...     for name in ("stay", "affine")
    ... }
    >>> cg.plot.errors(scores).get_ylabel()
    'mean squared error'
    """
    floor = checks.non_negative("floor", floor)
    named = scores if isinstance(scores, Mapping) else {column: scores}
    if not named:
        raise InputError("scores is empty; give at least one table from cg.score")
    tables = {label: _by_trial(trials, column) for label, trials in named.items()}

    chart = LogChart(ax, floor)
    for (label, table), style in zip(tables.items(), _canvas.styles(), strict=False):
        logs = np.log10(table.where(table > floor))
        mean, spread = logs.mean(axis=1), logs.std(axis=1)
        (line,) = chart.ax.plot(table.index, 10**mean, label=str(label), **style)
        if spread.notna().any():
            chart.band(table.index, 10 ** (mean - spread), 10 ** (mean + spread), style["color"])
        chart.mark_floor(table.index[table.max(axis=1) <= floor], style["color"])
        if named is scores:
            chart.keys.append((line, label))
    return chart.finish("level", _NAMES.get(column, column))


def _by_trial(trials: Trials, column: str) -> pd.DataFrame:
    """One row a level, and one column a trial."""
    frames: list[pd.DataFrame] = list(trials) if isinstance(trials, list | tuple) else [trials]
    if not frames:
        raise InputError("scores has an empty list of trials; give at least one table")
    for frame in frames:
        if not isinstance(frame, pd.DataFrame):
            raise InputError(
                f"scores must hold DataFrames, as from cg.score; got {type(frame).__name__}"
            )
        if not (pd.api.types.is_numeric_dtype(frame.index) and frame.index.is_unique):
            raise InputError(
                "scores must have one row a level, as from cg.score; got the index "
                f"{frame.index[:5].tolist()}"
            )
        checks.choice("column", column, list(frame.select_dtypes("number").columns))
    table = pd.concat([frame[column] for frame in frames], axis=1, ignore_index=True)
    return table.astype(float).sort_index()
