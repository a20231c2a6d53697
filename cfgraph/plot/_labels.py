"""Labels beside nodes, thinned out where they would cover each other."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.plot import _canvas, _values

#: Up to this many labels are all drawn, wherever they fall.
_FEW = 30
_MOST = 200
#: Of nodes that share a place, this many are named, and the rest are counted.
_MOST_NAMED = 3
#: The width and height of a character, in points.
_CHARACTER = np.array([5.2, 11.0])


def labelled(labels: pd.Series) -> Ints:
    """The rows that have a label."""
    return np.flatnonzero(labels.notna() & ~labels.isin([""]))


def legible(shares: Floats, labels: pd.Series, page: Floats) -> tuple[Ints, Bools]:
    """The rows whose labels fit, earlier ones first, and which must go to the left of their nodes.

    ``page`` is the frame's width and height in points. ``shares`` are places as shares of those.
    """
    rows, places = labelled(labels), shares * page / _CHARACTER
    few = len(rows) <= _FEW
    if not few:  # Trying one label in each character's room is enough, however many there are.
        rooms = np.floor(places[rows]) @ [1 << 20, 1]
        rows = rows[np.sort(np.unique(rooms, return_index=True)[1])]
    across, up = places[rows].T
    lengths = np.array([len(_values.text(label)) + 2 for label in labels.iloc[rows]])
    leftward = (across + lengths > page[0] / _CHARACTER[0]) & (across > lengths)
    if few:
        return rows, leftward
    lefts = across - lengths * leftward
    rights, free = lefts + lengths, np.ones(len(rows), dtype=bool)
    chosen: list[np.intp] = []
    while free.any() and len(chosen) < _MOST:
        chosen.append(i := free.argmax())
        free &= (lefts > rights[i]) | (rights < lefts[i]) | (np.abs(up - up[i]) > 1)
    return rows[chosen], leftward[chosen]


def write(ax: Axes, xy: Floats, labels: pd.Series | None, widths: Floats | None) -> None:
    """Write the labels that fit, and say so if others were left out. Set the limits first.

    Each label keeps clear of its node's marker, if their ``widths`` are given.
    """
    if labels is None:
        return
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    joined, named = _joined(xy, labels)
    rows, leftward = legible((xy - low) / (high - low), joined, _canvas.page(ax))
    for row, left in zip(rows, leftward, strict=True):
        text, width = _values.text(joined.iloc[row]), 0 if widths is None else widths[row]
        _canvas.note(ax, xy[row], text, _canvas.INK, left=left, width=width)
    if (written := named[rows].sum()) < (count := len(labelled(labels))):
        _canvas.remark(ax, f"{written:,} of {count:,} labels fit", "right")


def _joined(xy: Floats, labels: pd.Series) -> tuple[pd.Series, Ints]:
    """Give the first row at each place the labels of all, and count how many each row names."""
    rows, joined = labelled(labels), labels.to_numpy(object, copy=True)
    named = np.ones(len(labels), dtype=np.int64)
    places = pd.DataFrame(xy[rows], rows)
    shared = places[places.duplicated(keep=False)]
    for together in shared.groupby([0, 1]).indices.values():
        group = shared.index.to_numpy()[together]
        names = [_values.text(label) for label in joined[group[:_MOST_NAMED]]]
        rest = f" +{len(group) - len(names)}" if len(group) > len(names) else ""
        joined[group] = None
        joined[group[0]], named[group[0]] = ", ".join(names) + rest, len(names)
    return pd.Series(joined, dtype=object), named
