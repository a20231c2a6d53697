"""The mappings that NetworkX expects inside a graph, made on demand from the arrays."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np

from cfgraph.hierarchy._arrays import Arrays
from cfgraph.hierarchy._attributes import Attributes, edge_source, node_source
from cfgraph.hierarchy._extras import Extras

V = TypeVar("V")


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
    return NodeMap(range(len(arrays)), partial(Attributes, node_source(arrays, extras)))


def adjacency_maps(arrays: Arrays, extras: Extras) -> tuple[NodeMap[NodeMap[Attributes]], ...]:
    """NetworkX's ``_succ`` and ``_pred``."""
    tree, edge_into = arrays.tree, partial(Attributes, edge_source(arrays, extras))

    def successors(node: int) -> NodeMap[Attributes]:
        first = tree.first_child
        return NodeMap(range(first.item(node), first.item(node + 1)), edge_into)

    def predecessors(node: int) -> NodeMap[Attributes]:
        parent = tree.parents.item(node)
        return NodeMap(range(max(parent, 0), parent + 1), lambda _: edge_into(node))

    return NodeMap(range(len(tree)), successors), NodeMap(range(len(tree)), predecessors)
