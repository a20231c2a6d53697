"""Users' attributes, turned between a dictionary for each row and a column for each name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

from cfgraph._base.types import Ints
from cfgraph.hierarchy import Store

A = TypeVar("A")
B = TypeVar("B")
V = TypeVar("V")

#: One attribute's values, in the rows that have one.
Column: TypeAlias = dict[int, Any]
Table: TypeAlias = dict[Any, Column]


def transposed(nested: Mapping[A, Mapping[B, V]]) -> dict[B, dict[A, V]]:
    """Swap the two keys of ``nested[a][b]``. A missing key gives a new, empty dictionary."""
    result: dict[B, dict[A, V]] = defaultdict(dict)
    for outer, inner in nested.items():
        for key, value in inner.items():
            result[key][outer] = value
    return result


def store_of(table: Table, rows: Ints) -> Store:
    """Attributes by node, given the row of ``table`` that each node's are in."""
    if not table:
        return {}
    by_row = transposed(table)
    return {node: by_row[row] for node, row in enumerate(rows.tolist()) if row in by_row}
