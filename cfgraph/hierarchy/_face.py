"""The part of a hierarchy that is a NetworkX graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any, NoReturn

import networkx as nx
import numpy as np
from networkx.classes import reportviews

from cfgraph._base import memory
from cfgraph.errors import ReadOnlyError
from cfgraph.hierarchy._arrays import Arrays
from cfgraph.hierarchy._extras import Extras
from cfgraph.hierarchy._views import adjacency_maps, node_map


class _CountedAtOnce(reportviews.DiDegreeView):
    """A view of degrees that takes those of the whole graph from the parent array."""

    counts_parent = counts_children = True

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        arrays = self._graph._arrays  # noqa: SLF001
        by_length = self._weight == "weight" and arrays.dim
        if self._nodes is not self._succ or not (self._weight is None or by_length):
            return super().__iter__()
        tree, into = arrays.tree, arrays.lengths[1:] if by_length else 1
        degrees = np.zeros(len(tree), dtype=float if by_length else int)
        if self.counts_children:
            np.add.at(degrees, tree.parents[1:], into)
        if self.counts_parent:
            degrees[1:] += into
        parts = (degrees[part] for part in memory.chunks(len(degrees), 64))
        return enumerate(chain.from_iterable(map(np.ndarray.tolist, parts)))


class InDegreeView(_CountedAtOnce, reportviews.InDegreeView):
    """``h.in_degree``."""

    counts_children = False


class OutDegreeView(_CountedAtOnce, reportviews.OutDegreeView):
    """``h.out_degree``."""

    counts_parent = False


class DiDegreeView(_CountedAtOnce):
    """``h.degree``."""


class FrozenTree(nx.DiGraph):
    """A directed graph over the arrays of a tree. What they answer directly needs no dictionary."""

    frozen = True

    def __init__(self, arrays: Arrays, extras: Extras) -> None:
        self._arrays, self._extras, self._count = arrays, extras, len(arrays)
        self._node = node_map(arrays, extras)
        self._adj, self._pred = adjacency_maps(arrays, extras)
        self.__networkx_cache__: dict[Hashable, object] = {}

    def __contains__(self, n: object) -> bool:
        return 0 <= n < self._count if type(n) is int else n in self._node

    def successors(self, n: Hashable) -> Iterator[int]:
        """Iterate over the children of a node.

        Parameters
        ----------
        n : int
            The node.

        Returns
        -------
        iterator of int
            Its children, in the order of their slots.

        Examples
        --------
        >>> import cfgraph as cg
        >>> list(cg.Hierarchy.from_parents([-1, 0, 0]).successors(0))
        [1, 2]
        """
        if type(n) is not int or not 0 <= n < self._count:
            return super().successors(n)
        first = self._first_child
        return iter(range(first[n], first[n + 1]))

    neighbors = successors

    @cached_property
    def _first_child(self) -> memoryview:
        return self._arrays.tree.first_child.data

    @cached_property
    def degree(self) -> DiDegreeView:
        """The number of edges at each node, as on any NetworkX graph."""
        return DiDegreeView(self)

    @cached_property
    def in_degree(self) -> InDegreeView:
        """The number of edges into each node, as on any NetworkX graph."""
        return InDegreeView(self)

    @cached_property
    def out_degree(self) -> OutDegreeView:
        """The number of edges out of each node, as on any NetworkX graph."""
        return OutDegreeView(self)

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        """Unavailable: the structure of a Hierarchy is frozen."""
        raise ReadOnlyError("a Hierarchy is frozen; change the ordinary graph that h.copy() gives")

    add_node = add_nodes_from = remove_node = remove_nodes_from = _refuse
    add_edge = add_edges_from = add_weighted_edges_from = remove_edge = remove_edges_from = _refuse
    update = clear = clear_edges = _refuse
