"""Compiled passes over a tree, for when a level at a time is too little work at a time.

Importing this loads numba, so the modules that every program needs import it only on use.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfgraph._base.compiling import compiled
from cfgraph._base.types import Ints

_ADD, _MULTIPLY, _MAXIMUM, _MINIMUM = range(4)
_ON_NUMBERS = {np.add: _ADD, np.multiply: _MULTIPLY, np.maximum: _MAXIMUM, np.minimum: _MINIMUM}
_ON_BOOLS = _ON_NUMBERS | {np.logical_or: _MAXIMUM, np.logical_and: _MINIMUM}


def can_combine(op: np.ufunc, dtype: np.dtype[Any]) -> bool:
    """Whether :func:`combine` takes this operation on this type."""
    if dtype.kind == "b":
        return op in _ON_BOOLS
    return op in _ON_NUMBERS and (dtype.kind in "iu" or dtype in (np.float32, np.float64))


def combine(
    op: np.ufunc, into: NDArray[Any], targets: Ints, of: NDArray[Any], sources: Ints
) -> None:
    """``into[t] = op(into[t], of[s])`` for each target and source in turn.

    Both arrays are C-contiguous, and may be the same one.
    """
    rows = (array.reshape(len(array), -1) for array in (into, of))
    _combine(_ON_BOOLS[op], *rows, targets.astype(np.int64), sources.astype(np.int64))


@compiled()
def _combine(op: int, into: NDArray[Any], of: NDArray[Any], targets: Ints, sources: Ints) -> None:
    for i in range(len(targets)):
        target, source = targets[i], sources[i]
        for column in range(into.shape[1]):
            a, b = into[target, column], of[source, column]
            if op == _ADD:
                into[target, column] = a + b
            elif op == _MULTIPLY:
                into[target, column] = a * b
            elif b != b or (b > a if op == _MAXIMUM else b < a):
                into[target, column] = b


@compiled()
def follow(
    parents: Ints, labels: Ints, first_child: Ints, children: Ints, sorted_labels: Ints
) -> Ints:
    """Follow each node's labels down another tree, whose ``children`` are sorted by label."""
    partners = np.full(len(parents), -1)
    partners[0] = 0
    for node in range(1, len(parents)):
        above = partners[parents[node]]
        if above >= 0:
            start, stop = first_child[above], first_child[above + 1]
            found = start + np.searchsorted(sorted_labels[start:stop], labels[node])
            if found < stop and sorted_labels[found] == labels[node]:
                partners[node] = children[found]
    return partners
