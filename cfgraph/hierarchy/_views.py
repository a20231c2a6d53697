"""The mappings that NetworkX expects inside a graph, made on demand from the arrays."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Hashable, ItemsView, Iterable, Iterator, Mapping
from functools import partial
from itertools import repeat
from typing import Any, TypeAlias, TypeVar

import numpy as np

from cfgraph.hierarchy._arrays import Arrays
from cfgraph.hierarchy._attributes import Attributes, Source, edge_source, node_source
from cfgraph.hierarchy._extras import Extras

V = TypeVar("V")
_Neighbours: TypeAlias = Mapping[int, Attributes]

#: A tree of up to this many nodes keeps the neighbours that it was asked for, a block at a time.
REMEMBERED_NODES = 2**20
_BLOCK = 256


class NodeMap(Mapping[int, V]):
    """A read-only mapping from a range of nodes to values that are made on demand."""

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
        return repr(self.copy())

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (self.copy(),)

    def items(self) -> ItemsView[int, V]:
        """The nodes, with their values."""
        return _Items(self, self._value)

    def copy(self) -> dict[int, V]:
        """An ordinary dictionary."""
        return dict(self.items())


class _Items(ItemsView[int, V]):
    def __init__(self, mapping: Mapping[int, V], value: Callable[[int], V]) -> None:
        super().__init__(mapping)
        self._nodes, self._value = mapping, value

    def __iter__(self) -> Iterator[tuple[int, V]]:
        return zip(self._nodes, map(self._value, self._nodes), strict=True)


class _Remembered(NodeMap[V], dict[int, V]):  # type: ignore[misc]
    """A :class:`NodeMap` that keeps its values, so that a second look runs no Python code.

    NetworkX's algorithms do little else than look up neighbours.
    """

    __getitem__ = _value = dict.__getitem__

    def __init__(self, nodes: range, values: Callable[[range], Iterable[V]]) -> None:
        self._nodes, self._values = nodes, values

    def __missing__(self, node: int) -> V:
        if node not in self:
            raise KeyError(node)
        start = int(node) // _BLOCK * _BLOCK
        block = self._nodes[start : start + _BLOCK]
        self.update(zip(block, self._values(block), strict=True))
        return self[int(node)]


class _Edge(Attributes):
    """The attributes of an edge between centres, with the one that algorithms read at hand."""

    __slots__ = ("_weight",)

    def __init__(self, source: Source, row: int, weight: float) -> None:
        self._source, self._row, self._weight = source, row, weight

    def get(self, name: Hashable, default: Any = None) -> Any:
        """The value of an attribute, or ``default``."""
        return self._weight if name == "weight" else Attributes.get(self, name, default)

    def __getitem__(self, name: Hashable) -> Any:
        return self._weight if name == "weight" else Attributes.__getitem__(self, name)

    def __contains__(self, name: Hashable) -> bool:
        return name == "weight" or Attributes.__contains__(self, name)


def node_map(arrays: Arrays, extras: Extras) -> NodeMap[Attributes]:
    """NetworkX's ``_node``."""
    return NodeMap(range(len(arrays)), partial(Attributes, node_source(arrays, extras)))


def adjacency_maps(arrays: Arrays, extras: Extras) -> tuple[NodeMap[_Neighbours], ...]:
    """NetworkX's ``_succ`` and ``_pred``."""
    maps = _remembered_maps if len(arrays) <= REMEMBERED_NODES else _passing_maps
    return maps(arrays, edge_source(arrays, extras))


def _passing_maps(arrays: Arrays, edges: Source) -> tuple[NodeMap[_Neighbours], ...]:
    tree, edge_into = arrays.tree, partial(Attributes, edges)

    def successors(node: int) -> _Neighbours:
        first = tree.first_child
        return NodeMap(range(first.item(node), first.item(node + 1)), edge_into)

    def predecessors(node: int) -> _Neighbours:
        return {tree.parents.item(node): edge_into(node)} if node else {}

    return NodeMap(range(len(tree)), successors), NodeMap(range(len(tree)), predecessors)


def _remembered_maps(arrays: Arrays, edges: Source) -> tuple[NodeMap[_Neighbours], ...]:
    tree = arrays.tree

    def edges_into(children: range) -> Iterator[tuple[int, int, Attributes]]:
        span = slice(children.start, children.stop)
        made: Iterator[Attributes] = (
            map(_Edge, repeat(edges), children, arrays.lengths[span].tolist())
            if arrays.dim
            else map(Attributes, repeat(edges), children)
        )
        return zip(tree.parents[span].tolist(), children, made, strict=True)

    def successors(nodes: range) -> Iterable[_Neighbours]:
        families: dict[int, dict[int, Attributes]] = {node: {} for node in nodes}
        for parent, child, edge in edges_into(range(*tree.first_child[[nodes.start, nodes.stop]])):
            families[parent][child] = edge
        return families.values()

    def predecessors(nodes: range) -> Iterable[_Neighbours]:
        return [{parent: edge} if child else {} for parent, child, edge in edges_into(nodes)]

    return _Remembered(range(len(tree)), successors), _Remembered(range(len(tree)), predecessors)
