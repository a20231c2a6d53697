"""A rooted tree as a parent array, and the two verbs that most tree computations need."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cfgraph._base.types import Bools, Ints
from cfgraph.errors import InputError

A = TypeVar("A", bound=NDArray[Any])


def read_only(array: A) -> A:
    """Forbid writes to ``array``, and return it."""
    array.flags.writeable = False
    return array


def index_type(n: int) -> type[np.signedinteger[Any]]:
    """The integer type that numbers ``n`` nodes."""
    return np.int32 if n < 2**31 else np.int64


def ranges(starts: Ints, counts: Ints) -> Ints:
    """Concatenate ``arange(start, start + count)`` over all pairs.

    >>> ranges(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    return np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)


class Tree:
    """The shape of a rooted tree whose nodes are numbered in level order.

    ``parents`` never decreases and starts with the root's -1, so each level, and each node's
    children, are a contiguous range. The constructor trusts that; :meth:`ordered` establishes it.
    """

    def __init__(self, parents: Ints) -> None:
        self.parents: Ints = read_only(parents.astype(index_type(len(parents)), copy=False))
        #: Level ``l`` is the nodes from ``offsets[l]`` up to ``offsets[l + 1]``.
        self.offsets = [0, 1]
        while self.offsets[-1] < len(parents):
            bound = self.parents.dtype.type(self.offsets[-1])  # Another type would copy the array.
            self.offsets.append(int(self.parents.searchsorted(bound)))

    @classmethod
    def ordered(cls, parents: Ints, keys: NDArray[Any] | None = None) -> tuple[Tree, Ints]:
        """Check an arbitrary parent array, and renumber it in level order.

        Siblings are sorted by ``keys``, then by row. Returns the tree and each node's old row.
        """
        n = len(parents)
        stray = np.flatnonzero((parents < -1) | (parents >= n))
        if len(stray):
            raise InputError(
                f"parents must be row numbers below {n}, or -1 at the root; "
                f"row {stray[0]} has {parents[stray[0]]}"
            )
        roots = np.flatnonzero(parents == -1)
        if len(roots) == 0:
            raise InputError("parents has no root (-1), so it holds a cycle; a tree has one root")
        if len(roots) > 1:
            raise InputError(
                f"parents has {len(roots)} roots (rows {roots[0]} and {roots[1]} are -1); "
                "a tree has one"
            )
        by_parent = np.lexsort((parents,) if keys is None else (keys, parents))
        counts = np.bincount(parents + 1, minlength=n + 1)
        starts = np.cumsum(counts)
        levels = [roots]
        while len(levels[-1]):
            levels.append(by_parent[ranges(starts[levels[-1]], counts[levels[-1] + 1])])
        rows = np.concatenate(levels)
        if len(rows) < n:
            lost = np.setdiff1d(np.arange(n), rows)[0]
            raise InputError(f"parents has a cycle: row {lost} never leads to the root")
        return cls(_renumbered(parents, rows)), rows

    def __len__(self) -> int:
        return len(self.parents)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (self.parents,)

    @property
    def depth(self) -> int:
        """The deepest level."""
        return len(self.offsets) - 2

    def level(self, level: int) -> slice:
        """The nodes of one level."""
        return slice(self.offsets[level], self.offsets[level + 1])

    def below_root(self) -> Iterator[slice]:
        """The nodes of levels 1, 2, and so on."""
        return map(self.level, range(1, self.depth + 1))

    @cached_property
    def node_levels(self) -> Ints:
        """Each node's level."""
        levels = np.arange(self.depth + 1, dtype=self.parents.dtype)
        return read_only(np.repeat(levels, np.diff(self.offsets)))

    @cached_property
    def first_child(self) -> Ints:
        """The children of ``v`` are the nodes from ``first_child[v]`` to ``first_child[v + 1]``."""
        counts = np.bincount(self.parents + 1, minlength=len(self) + 1)
        return read_only(np.cumsum(counts, dtype=self.parents.dtype))

    @property
    def n_children(self) -> Ints:
        """How many children each node has."""
        return np.diff(self.first_child)

    @property
    def ranks(self) -> Ints:
        """Each node's position among its siblings, -1 at the root."""
        ranks = np.arange(len(self), dtype=self.parents.dtype) - self.first_child[self.parents]
        ranks[0] = -1
        return ranks

    def children(self, nodes: Ints, width: int) -> tuple[Ints, Bools]:
        """The children of ``nodes`` as a table ``(n, width)``, and which entries are real.

        Padding repeats the parent, so the table can always be used as an index.
        """
        table = self.first_child[nodes, None] + np.arange(width)
        present = table < self.first_child[nodes + 1, None]
        return np.where(present, table, nodes[:, None]), present

    def propagate(self, values: A, op: np.ufunc = np.add) -> A:
        """Combine ``values`` downward: each node gets ``op`` over its path from the root."""
        result = values.copy()
        for nodes in self.below_root():
            op(result[nodes], result[self.parents[nodes]], out=result[nodes])
        return result

    def accumulate(self, values: A, op: np.ufunc = np.add) -> A:
        """Combine ``values`` upward: each node gets ``op`` over its subtree."""
        result = values.copy()
        for nodes in reversed(list(self.below_root())):
            op.at(result, self.parents[nodes], result[nodes].copy())
        return result

    def match(self, labels: Ints, other: Tree, other_labels: Ints) -> Ints:
        """For each node, the node of ``other`` with the same labels on its path, or -1.

        Labels differ between siblings and are not negative. The roots always match.
        """
        width = int(max(labels.max(), other_labels.max())) + 1
        codes = other.parents.astype(np.int64) * width + other_labels
        order = np.argsort(codes, kind="stable")
        codes = codes[order]
        partners = np.zeros(len(self), dtype=np.int64)
        for nodes in self.below_root():
            above = partners[self.parents[nodes]]
            wanted = above * width + labels[nodes]
            found = np.minimum(codes.searchsorted(wanted), len(other) - 1)
            partners[nodes] = np.where((above >= 0) & (codes[found] == wanted), order[found], -1)
        return partners

    def truncate(self, depth: int) -> Tree:
        """Levels 0 to ``depth``."""
        return Tree(self.parents[: self.offsets[depth + 1]])

    def restrict(self, nodes: Ints) -> Tree:
        """The subtree on ``nodes``, which are sorted and include all their own ancestors."""
        return Tree(_renumbered(self.parents, nodes))


def _renumbered(parents: Ints, rows: Ints) -> Ints:
    new = np.full(len(parents) + 1, -1)  # The spare last entry sends the root's -1 to -1.
    new[rows] = np.arange(len(rows))
    return new[parents[rows]]
