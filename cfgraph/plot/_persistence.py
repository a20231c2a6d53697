"""Persistence diagrams."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from cfgraph._base import checks
from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.plot import _canvas

#: Bars whose ends agree to this many decimal places of the axis are drawn as one.
_DECIMALS = 3
_MOST_COUNTS = 12
#: The height of the line for infinity, as a multiple of the largest finite value.
_NEVER = 1.12


def persistence(diagrams: Sequence[ArrayLike], *, ax: Axes | None = None) -> Axes:
    """Draw persistence diagrams, with a point at (birth, death) for each bar.

    Bars that never die lie on the dotted line. Those that agree to a thousandth of the axis share a
    point. If a diagram has at most 12 points, the shared ones are labelled with their counts.

    Parameters
    ----------
    diagrams : list of array_like of shape (m, 2)
        The births and deaths of the bars in each dimension from 0, as from
        :func:`~cfgraph.persistence`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import cfgraph as cg
    >>> h = cg.fields.admissible_cfg().rollout(2)
    >>> [text.get_text() for text in cg.plot.persistence(cg.persistence(h, "tree")).texts]
    ['×9', '×3', '∞']
    """
    tables = _checked(diagrams)
    ends = np.concatenate(tables)
    ends = ends[np.isfinite(ends)]
    low, high = ends.min(initial=0), ends.max(initial=0)
    span = high - low or 1.0
    never = low + _NEVER * span

    ax = _canvas.axes(ax)
    limits = np.array([-0.05, _NEVER + 0.06]) * span + low
    ax.fill_between(limits, limits[0], limits, color=_canvas.GREY, alpha=0.15, linewidth=0)
    ax.axhline(never, color=_canvas.GREY, linestyle=":", linewidth=1)
    keys = []
    for dim, (bars, style) in enumerate(zip(tables, _canvas.styles(), strict=False)):
        bars = np.minimum(bars, never)
        places = (bars / span).round(_DECIMALS)
        _, firsts, counts = np.unique(places, axis=0, return_index=True, return_counts=True)
        look = {"color": style["color"], "marker": style["marker"], "linestyle": "none"}
        size = np.clip(1.5 * _canvas.marker_size(len(firsts) + 1), 3.5, 6)
        _canvas.dots(ax, bars[firsts], markersize=size, alpha=0.8, **look)
        if len(firsts) <= _MOST_COUNTS:
            for place, count in zip(bars[firsts][counts > 1], counts[counts > 1], strict=True):
                _canvas.note(ax, place, f"×{count:,}", style["color"])
        label = f"H{dim}: {len(bars):,} bar{'' if len(bars) == 1 else 's'}"
        keys.append((Line2D([], [], markersize=5, **look), label))
    _canvas.note(ax, (limits[1], never), "∞", _canvas.INK)
    ax.set(xlim=limits, ylim=limits, xlabel="birth", ylabel="death", aspect="equal")
    _canvas.legend(ax, keys, loc="lower right")
    return ax


def _checked(diagrams: object) -> list[Floats]:
    wanted = "diagrams must be a list of arrays (m, 2) of births and deaths, as from cg.persistence"
    if not isinstance(diagrams, list | tuple) or not diagrams:
        raise InputError(f"{wanted}; got {type(diagrams).__name__}")
    tables = [checks.array("diagrams", diagram) for diagram in diagrams]
    for dim, table in enumerate(tables):
        if table.size and (table.dtype.kind not in "iuf" or table.shape[1:] != (2,)):
            raise InputError(f"{wanted}; diagrams[{dim}] has shape {table.shape} ({table.dtype})")
        if table.size and not (np.isfinite(table[:, 0]) & (table[:, 0] <= table[:, 1])).all():
            raise InputError(f"{wanted}; diagrams[{dim}] has a bar that is NaN or runs backwards")
    return [table.astype(float).reshape(-1, 2) for table in tables]
