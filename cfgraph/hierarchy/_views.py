"""The mappings that NetworkX expects inside a graph, made on demand from the arrays."""

from __future__ import annotations

import copy
import dataclasses
import numbers
from collections.abc import Callable, Container, Hashable, Iterator, Mapping, MutableMapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

from cfgraph._base.types import Ints
from cfgraph.errors import ReadOnlyError
from cfgraph.hierarchy._arrays import SETTINGS, Arrays

V = TypeVar("V")
Readers: TypeAlias = Mapping[str, Callable[[Arrays, int], Any]]
Store: TypeAlias = dict[int, dict[Hashable, Any]]

NODE_READERS: Readers = {
    "address": Arrays.address,
    "level": lambda arrays, node: arrays.tree.node_levels.item(node),
    "centre": lambda arrays, node: arrays.centres[node],
    "cell": lambda arrays, node: arrays.cells[node],
}
_SIZED_NODE_READERS: Readers = {
    **NODE_READERS,
    "size": lambda arrays, node: arrays.sizes.item(node),  # type: ignore[union-attr]
}
EDGE_READERS: Readers = {
    "slot": lambda arrays, child: arrays.slots.item(child),
    "weight": lambda arrays, child: arrays.lengths.item(child),
}


@dataclasses.dataclass(frozen=True)
class Extras:
    """The users' own attributes, held only where there are some.

    An edge is filed under its child, and the graph's own attributes under 0.
    """

    nodes: Store = dataclasses.field(default_factory=dict)
    edges: Store = dataclasses.field(default_factory=dict)
    graph: Store = dataclasses.field(default_factory=dict)

    def take(self, rows: Ints) -> Extras:
        """A copy in which node ``i`` has what node ``rows[i]`` has here."""

        def moved(store: Store) -> Store:
            if not store:
                return {}
            return {new: dict(store[old]) for new, old in enumerate(rows.tolist()) if old in store}

        return Extras(moved(self.nodes), moved(self.edges), moved(self.graph))


def free_name(name: Hashable, prefix: str, *taken: Container[Hashable]) -> Hashable:
    """``name``, prefixed as often as it takes to avoid the names that are taken."""
    while any(name in names for names in taken):
        name = f"{prefix}{name}"
    return name


class Attributes(MutableMapping[Hashable, Any]):
    """A live view of the attributes of one node or edge: built-in ones, then the user's."""

    __slots__ = ("_arrays", "_readers", "_row", "_store")

    def __init__(self, arrays: Arrays, readers: Readers, store: Store, row: int) -> None:
        self._arrays, self._readers, self._store, self._row = arrays, readers, store, row

    def __getitem__(self, name: Any) -> Any:
        if name in self._readers:
            return self._readers[name](self._arrays, self._row)
        return self._store.get(self._row, {})[name]

    def __setitem__(self, name: Hashable, value: object) -> None:
        self._check_writable(name)
        self._store.setdefault(self._row, {})[name] = value

    def __delitem__(self, name: Hashable) -> None:
        self._check_writable(name)
        del self._store.get(self._row, {})[name]

    def __contains__(self, name: object) -> bool:
        return name in self._readers or name in self._store.get(self._row, ())

    def __iter__(self) -> Iterator[Hashable]:
        yield from self._readers
        yield from self._store.get(self._row, ())

    def __len__(self) -> int:
        return len(self._readers) + len(self._store.get(self._row, ()))

    def __repr__(self) -> str:
        return repr(dict(self))

    def __or__(self, other: Mapping[Hashable, object]) -> dict[Hashable, Any]:
        return {**self, **other}

    def __ror__(self, other: Mapping[Hashable, object]) -> dict[Hashable, Any]:
        return {**other, **self}

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (self.copy(),)

    def copy(self) -> dict[Hashable, Any]:
        """An ordinary dictionary, whose centre is its own."""
        return {name: copy.copy(v) if name in self._readers else v for name, v in self.items()}

    def _check_writable(self, name: Hashable) -> None:
        if name in self._readers:
            raise ReadOnlyError(
                f"{name!r} is built into a Hierarchy and cannot be changed; "
                "use another name, or change the ordinary graph that h.copy() gives"
            )


class GraphAttributes(Attributes):
    """``h.graph``: the settings, then the user's attributes."""

    __slots__ = ()

    def __init__(self, arrays: Arrays, store: Store) -> None:
        readers = {name: _constant(value) for name, value in arrays.settings.items()}
        super().__init__(arrays, readers, store, 0)

    def _check_writable(self, name: Hashable) -> None:
        if name in SETTINGS:
            raise ReadOnlyError(
                f"{name!r} is fixed when a Hierarchy is built; pass it to Hierarchy.from_networkx"
            )


class NodeMap(Mapping[int, V]):
    """A read-only mapping from a range of nodes to values that are made on demand."""

    __slots__ = ("_nodes", "_value")

    def __init__(self, nodes: range, value: Callable[[int], V]) -> None:
        self._nodes, self._value = nodes, value

    def __contains__(self, node: Any) -> bool:
        if type(node) is int:
            return node in self._nodes
        # As in a dictionary, any number that equals a key finds it.
        is_number = isinstance(node, np.integer | numbers.Real)
        return is_number and self._nodes.start <= node < self._nodes.stop and node == int(node)

    def __getitem__(self, node: int) -> V:
        if node not in self:
            raise KeyError(node)
        return self._value(int(node))

    def __iter__(self) -> Iterator[int]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (dict(self),)

    def copy(self) -> dict[int, V]:
        """An ordinary dictionary."""
        return dict(self)


def node_map(arrays: Arrays, extras: Extras) -> NodeMap[Attributes]:
    """NetworkX's ``_node``."""
    readers = NODE_READERS if arrays.sizes is None else _SIZED_NODE_READERS
    return NodeMap(range(len(arrays)), lambda v: Attributes(arrays, readers, extras.nodes, v))


def adjacency_maps(arrays: Arrays, extras: Extras) -> tuple[NodeMap[NodeMap[Attributes]], ...]:
    """NetworkX's ``_succ`` and ``_pred``."""
    tree = arrays.tree

    def edge_into(child: int) -> Attributes:
        return Attributes(arrays, EDGE_READERS, extras.edges, child)

    def successors(node: int) -> NodeMap[Attributes]:
        first = tree.first_child
        return NodeMap(range(first.item(node), first.item(node + 1)), edge_into)

    def predecessors(node: int) -> NodeMap[Attributes]:
        parent = tree.parents.item(node)
        return NodeMap(range(max(parent, 0), parent + 1), lambda _: edge_into(node))

    return NodeMap(range(len(tree)), successors), NodeMap(range(len(tree)), predecessors)


def _constant(value: object) -> Callable[[Arrays, int], object]:
    return lambda _arrays, _row: value
