"""Compiled passes over a tree, for when a level at a time is too little work at a time.

Importing this loads numba, so the modules that every program needs import it only on use.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.types import Ints

_ADD, _MULTIPLY, _MAXIMUM, _MINIMUM = range(4)
_ON_NUMBERS: dict[np.ufunc, int] = {
    np.add: _ADD,
    np.multiply: _MULTIPLY,
    np.maximum: _MAXIMUM,
    np.minimum: _MINIMUM,
}
_ON_BOOLS: dict[np.ufunc, int] = _ON_NUMBERS | {np.logical_or: _MAXIMUM, np.logical_and: _MINIMUM}


def can_fold(op: np.ufunc, dtype: np.dtype[Any]) -> bool:
    """Whether the folds here take this operation on this type. They work in place, on tables."""
    if dtype.kind == "b":
        return op in _ON_BOOLS
    return op in _ON_NUMBERS and (dtype.kind in "iu" or dtype in (np.float32, np.float64))


def fold_downward(op: np.ufunc, table: NDArray[Any], parents: Ints) -> None:
    """Combine each node's row with its parent's, from the root down."""
    _downward(_ON_BOOLS[op], table, parents)


def fold_upward(op: np.ufunc, table: NDArray[Any], parents: Ints) -> None:
    """Combine each node's row into its parent's, from the leaves up."""
    _upward(_ON_BOOLS[op], table, parents)


def fold_rows(op: np.ufunc, table: NDArray[Any], nodes: Ints, values: NDArray[Any]) -> None:
    """Combine each row of ``values`` into that of its node, passing over NaN."""
    _rows(_ON_BOOLS[op], table, nodes, values)


@subroutine()
def _apply(op: int, a: Any, b: Any) -> Any:
    if op == _ADD:
        return a + b
    if op == _MULTIPLY:
        return a * b
    return np.maximum(a, b) if op == _MAXIMUM else np.minimum(a, b)


@compiled(allocates=False)
def _downward(op: int, table: NDArray[Any], parents: Ints) -> None:
    for node in range(1, len(parents)):
        for column in range(table.shape[1]):
            table[node, column] = _apply(op, table[node, column], table[parents[node], column])


@compiled(allocates=False)
def _upward(op: int, table: NDArray[Any], parents: Ints) -> None:
    for node in range(len(parents) - 1, 0, -1):
        parent = parents[node]
        for column in range(table.shape[1]):
            table[parent, column] = _apply(op, table[parent, column], table[node, column])


@compiled(allocates=False)
def _rows(op: int, table: NDArray[Any], nodes: Ints, values: NDArray[Any]) -> None:
    def fold(row: int, column: int) -> None:
        node, value = np.uint64(nodes[row]), values[row, column]
        if value == value:
            table[node, column] = _apply(op, table[node, column], value)

    if table.shape[1] == 1:  # The usual case, where a loop over columns would cost the most.
        for row in range(len(nodes)):
            fold(row, 0)
    else:
        for row in range(len(nodes)):
            for column in range(table.shape[1]):
                fold(row, column)


def follow(
    parents: Ints, labels: Ints, first_child: Ints, children: Ints, sorted_labels: Ints
) -> Ints:
    """Follow each node's labels down another tree, whose ``children`` are sorted by label."""
    partners = np.full(len(parents), -1)
    partners[0] = 0
    _follow(parents, labels, first_child, children, sorted_labels, partners)
    return partners


@compiled(allocates=False)
def _follow(
    parents: Ints, labels: Ints, first_child: Ints, children: Ints, sorted_labels: Ints, out: Ints
) -> None:
    for node in range(1, len(parents)):
        above = out[parents[node]]
        if above >= 0:
            stop = first_child[above + 1]
            found = bisect(sorted_labels, labels[node], first_child[above], stop)
            if found < stop and sorted_labels[found] == labels[node]:
                out[node] = children[found]


@subroutine()
def bisect(values: NDArray[Any], wanted: Any, start: int, stop: int) -> np.int64:
    """``searchsorted`` between two places. Numba's own takes most of a second to compile."""
    low, high = np.int64(start), np.int64(stop)
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low
