"""The definition of the cells: which centres compete along a path, and who wins a point."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfgraph._base.geometry import norms
from cfgraph._base.memory import chunks
from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.tree import Tree, ranges

_EPS = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Layout:
    """A tree of centres in a ball.

    Geometry is done in the *local frame*, which has the root's centre at the origin and
    :attr:`unit` as its unit of length, so that neither position nor units cost accuracy.
    """

    tree: Tree
    centres: Floats
    radius: float
    p: float

    @property
    def dim(self) -> int:
        return self.centres.shape[1]

    @property
    def flat(self) -> bool:
        """Whether siblings are parted by hyperplanes."""
        return self.p == 2 or self.dim == 1

    @cached_property
    def unit(self) -> float:
        """A power of two near the radius: dividing by it is exact."""
        size = self.radius or np.abs(self.centres[0]).max() or 1.0
        return math.ldexp(0.5, math.frexp(size)[1])

    @property
    def reach(self) -> float:
        """The radius in the local frame."""
        return self.radius / self.unit

    @cached_property
    def slack(self) -> float:
        """The rounding error of a position in the local frame: this near a cell is inside it."""
        return _EPS * (16 * self.reach + float(norms(self.centres[0] / self.unit)))

    def local(self, points: Floats) -> Floats:
        """Express points in the local frame."""
        return (points - self.centres[0]) / self.unit

    def world(self, points: Floats) -> Floats:
        """Undo :meth:`local`."""
        return points * self.unit + self.centres[0]

    def seen_from(self, other: Layout) -> tuple[Floats, float]:
        """``shift`` and ``ratio`` such that local ``z`` is ``shift + ratio * z`` to ``other``."""
        return other.local(self.centres[0]), self.unit / other.unit

    def path(self, node: int) -> Ints:
        """The nodes from the root to ``node``."""
        nodes = [node]
        while nodes[-1]:
            nodes.append(int(self.tree.parents[nodes[-1]]))
        return np.array(nodes[::-1])

    def with_ancestors(self, nodes: Ints) -> Ints:
        """``nodes``, their ancestors and the root, sorted."""
        nodes = np.union1d(nodes, [0])
        levels = np.split(nodes, nodes.searchsorted(self.tree.offsets[1:-1]))
        for level in range(len(levels) - 1, 1, -1):
            levels[level - 1] = np.union1d(levels[level - 1], self.tree.parents[levels[level]])
        return np.concatenate(levels)

    def children(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The first child of each node and the number of children, with no pass over the tree."""
        parents = self.tree.parents
        keys = np.asarray(nodes, dtype=parents.dtype)  # Another type would copy the parents.
        first = parents.searchsorted(keys)
        return first, parents.searchsorted(keys, "right") - first

    def contests(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Pair each of ``nodes`` with every sibling that has a different centre."""
        first, count = self.children(self.tree.parents[nodes])
        own, rivals = np.repeat(nodes, count), ranges(first, count)
        distinct = (self.centres[own] != self.centres[rivals]).any(axis=1)
        return own[distinct], rivals[distinct]

    def bisectors(self, own: Ints, rivals: Ints) -> tuple[Floats, Floats]:
        """The local half-spaces ``normal @ z <= offset`` where ``own`` wins, for ``p = 2``.

        Normals have length 1, or 0 where the two centres coincide.
        """
        steps = (self.centres[rivals] - self.centres[own]) / self.unit
        middles = self.local(self.centres[own]) + steps / 2
        largest = np.abs(steps).max(axis=-1, keepdims=True)
        steps /= np.where(largest > 0, largest, 1)
        normals = steps / np.maximum(norms(steps), 1)[..., None]
        return normals, np.einsum("...d,...d->...", normals, middles)

    def contains(self, node: int, points: Floats) -> Bools:
        """Which of ``points`` lie in the cell of ``node``."""
        contests = list(zip(*self.contests(self.path(node)), strict=True))
        inside = np.zeros(len(points), dtype=bool)
        for rows in chunks(len(points), 32 * self.dim):
            local = self.local(points[rows])
            alive = np.flatnonzero(self._in_ball(local))
            for own, rival in contests:
                alive = alive[self._wins(local[alive], own, rival)]
            inside[rows.start + alive] = True
        return inside

    def holds_centre(self) -> Bools:
        """Whether each node's centre lies in its own cell."""
        tree = self.tree
        # The last contested node on each path, or the root: only children need no test.
        contested = tree.n_children[tree.parents] > 1
        fork = tree.propagate(np.where(contested, np.arange(len(tree)), 0), np.maximum)
        holds = np.empty(len(tree), dtype=bool)
        for rows in chunks(len(tree), 64 * self.dim * max(int(tree.n_children.max()), 1)):
            local, inside, at = self.local(self.centres[rows]), holds[rows], fork[rows].copy()
            inside[:] = self._in_ball(local)
            while len(alive := np.flatnonzero(inside & (at > 0))):
                above = tree.parents[at[alive]]
                first = tree.first_child[above]
                count = tree.first_child[above + 1] - first
                pairs = np.repeat(alive, count)
                inside[pairs[~self._wins(local[pairs], at[pairs], ranges(first, count))]] = False
                at[alive] = fork[above]
        return holds

    def _in_ball(self, local: Floats) -> Bools:
        return norms(local, self.p) <= self.reach + self.slack

    def _wins(self, local: Floats, own: Ints, rivals: Ints) -> Bools:
        if self.flat:
            # Two long distances to close siblings would cancel; their bisector does not.
            normals, offsets = self.bisectors(own, rivals)
            return np.einsum("...d,...d->...", local, normals) <= offsets + self.slack
        near, far = (norms(local - self.local(self.centres[v]), self.p) for v in (own, rivals))
        return near <= far + 2 * self.slack
