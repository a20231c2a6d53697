"""The attributes that users, and their files, put on a hierarchy."""

from __future__ import annotations

import dataclasses
from collections.abc import Container, Hashable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cfgraph._base.types import Ints

Store: TypeAlias = dict[int, dict[Hashable, Any]]


@dataclasses.dataclass(frozen=True)
class Extras:
    """The users' own attributes, held only where there are some.

    An edge is filed under its child, and the graph's own attributes under 0. ``columns`` holds node
    attributes as arrays, one entry a node, where NaN or ``None`` means that the node has none. An
    entry of ``nodes`` hides a column of the same name.
    """

    nodes: Store = dataclasses.field(default_factory=dict)
    edges: Store = dataclasses.field(default_factory=dict)
    graph: Store = dataclasses.field(default_factory=dict)
    columns: dict[Hashable, NDArray[Any]] = dataclasses.field(default_factory=dict)

    def take(self, rows: Ints) -> Extras:
        """A copy in which node ``i`` has what node ``rows[i]`` has here, or nothing for -1."""

        def moved(store: Store) -> Store:
            if not store:
                return {}
            return {new: dict(store[old]) for new, old in enumerate(rows.tolist()) if old in store}

        columns = {name: _taken(column, rows) for name, column in self.columns.items()}
        return Extras(moved(self.nodes), moved(self.edges), moved(self.graph), columns)

    def padded(self, n: int) -> Extras:
        """The same attributes on ``n`` nodes, where those past the end of a column have none."""
        columns = {
            name: column if len(column) == n else _padded(column, n)
            for name, column in self.columns.items()
        }
        return dataclasses.replace(self, columns=columns)

    def node_store(self) -> Store:
        """``nodes`` and ``columns`` together, as a dictionary for each node that has any."""
        store: Store = {}
        for name, column in self.columns.items():
            for node in range(len(column)):
                if (value := entry(column, node)) is not None:
                    store.setdefault(node, {})[name] = value
        for node, own in self.nodes.items():
            store.setdefault(node, {}).update(own)
        return store


def entry(column: NDArray[Any], row: int) -> Any:
    """One value of a column as a Python object, or ``None`` if it is missing."""
    value = column.item(row)
    return None if isinstance(value, float) and value != value else value


def with_room_for_gaps(column: NDArray[Any]) -> NDArray[Any]:
    """The column, in a type that can be assigned ``None``."""
    return column if column.dtype.kind in "fO" else column.astype(object)


def free_name(name: Hashable, prefix: str, *taken: Container[Hashable]) -> Hashable:
    """``name``, prefixed as often as it takes to avoid the names that are taken."""
    while any(name in names for names in taken):
        name = f"{prefix}{name}"
    return name


def _taken(column: NDArray[Any], rows: Ints) -> NDArray[Any]:
    return (_padded(column, len(column) + 1) if (rows < 0).any() else column)[rows]


def _padded(column: NDArray[Any], n: int) -> NDArray[Any]:
    column = with_room_for_gaps(column)
    return np.concatenate([column, np.full(n - len(column), None, column.dtype)])
