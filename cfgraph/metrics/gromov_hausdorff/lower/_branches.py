"""A lower bound on the distortion between two trees, from how their branches can be paired.

Under a correspondence of distortion ``t``, the far side of each long edge is paired with the far
side of one edge of the other tree (see ``_long_edges.py``). Going up one tree, this finds for each
long edge which edges could be its partner, and how far the partners of its points must then fall
short of their depths. The long edges next under it and the tips between them are placed together
(see ``_placements.py``), so shortfalls add up along paths, and meet at forks. If the whole tree
cannot be placed, every correspondence is worse than ``t``.

Only the top of each tree is read, with bounds on the heights under it. So the bound holds between
completions, and loses to their tails only what is not known of those heights.
"""

from __future__ import annotations

import dataclasses
from functools import cached_property

import numpy as np

from cfgraph._base.types import Bools, Floats
from cfgraph.metrics.gromov_hausdorff.lower._long_edges import LONG
from cfgraph.metrics.gromov_hausdorff.lower._placements import Items, shortfalls
from cfgraph.metrics.spaces import TreeSpace, path_sums
from cfgraph.tree import Tree

#: The most items that are placed together, and the most nodes of an outline, which ends at this
#: share of the distortion. On generators 100 to 111 against their fits, larger ones gain under 3%.
_MOST_ITEMS, _MOST_NODES, _FINE = 9, 3500, 0.2


@dataclasses.dataclass(frozen=True, eq=False)
class Outline:
    """The top of a tree. Under each leaf is a subtree whose height is only bounded."""

    tree: Tree
    weights: Floats
    #: The bounds on that height, which are 0 at all other nodes.
    least: Floats
    most: Floats

    @classmethod
    def of(
        cls, space: TreeSpace, distortion: float, beyond: tuple[Floats, Floats] | None = None
    ) -> Outline:
        """As much of a tree as matters at some distortion, hung from its middle.

        ``beyond`` has bounds on how far each leaf goes on, if any does.
        """
        whole = cls(space.tree, space.weights, *(beyond or np.zeros((2, len(space)))))
        (low, high), parents, fine = whole.heights, space.tree.parents, _FINE * distortion
        if len(space) > _MOST_NODES:
            fine = max(fine, np.partition(high[parents[1:]], -_MOST_NODES)[-_MOST_NODES])
        nodes = np.flatnonzero(np.r_[True, high[parents[1:]] > fine])
        tree = space.tree.restrict(nodes)
        top, is_leaf = TreeSpace(tree, space.weights[nodes], tree.ranks), tree.n_children == 0
        least, most = low[nodes] * is_leaf, high[nodes] * is_leaf
        uncut = cls(tree, top.weights, least, most)
        reaches = np.maximum(uncut.heights[0], uncut.outside[0])
        top, rows = top.rerooted(int(np.where(is_leaf, np.inf, reaches).argmin()))
        return cls(top.tree, top.weights, least[rows], most[rows])

    @cached_property
    def heights(self) -> tuple[Floats, Floats]:
        """Bounds on the height of each node."""
        low, high = (
            path_sums.heaviest_path(self.tree.parents, self.weights + x)[1] + x
            for x in (self.least, self.most)
        )
        return low, high

    @cached_property
    def outside(self) -> tuple[Floats, Floats]:
        """Bounds on how far each node is from the farthest point that is not under it."""
        low, high = (
            path_sums.outside(self.tree.parents, self.weights + x) - x
            for x in (self.least, self.most)
        )
        return low, high

    @cached_property
    def depths(self) -> Floats:
        """The distance from the root to each node."""
        return self.tree.propagate(self.weights)

    @cached_property
    def second_branch(self) -> float:
        """A height that two of the root's branches reach."""
        reaches = (self.weights + self.heights[0])[self.tree.parents == 0]
        return float(np.sort(np.r_[0, 0, reaches])[-2])


def by_branches(a: Outline, b: Outline, least: float, most: float, precision: float) -> float:
    """The greatest distortion from ``least`` to ``most`` that can be ruled out.

    That is often near ``most``, so the tries go down from there in growing steps, and then bisect.
    """
    floor, stride = 1e-3 * most, precision
    while most > max(least * (1 + 1.01 * precision), floor):
        tried, stride = max(most / (1 + stride), (least + most) / 2), 3 * stride
        least, most = (tried, most) if rules_out(a, b, tried) else (least, tried)
    return least


def rules_out(a: Outline, b: Outline, distortion: float) -> bool:
    """Whether it is proved that every correspondence is worse than some distortion."""
    allowed = np.ones((len(a.tree), len(b.tree)), dtype=bool)
    return not (_can_place(a, b, distortion, allowed) and _can_place(b, a, distortion, allowed.T))


def _can_place(own: Outline, other: Outline, limit: float, allowed: Bools) -> bool:
    """Whether ``own`` may fit in ``other``. Pairs of edges that do not are no longer allowed."""
    is_long = _surely_parted(own, other, limit)
    items, longs = _items(own, is_long, limit), np.flatnonzero(is_long)
    placed: dict[int, Floats] = {}
    for node in [*longs[np.argsort(-own.tree.preorder[longs])].tolist(), 0]:
        if node:
            wanted = allowed[node] & _alike(own, node, other, limit)
        else:
            wanted = np.arange(len(other.tree)) == 0
        if node in items:
            found = _shortfalls(own, node, items[node], placed, other, wanted, limit)
        else:
            found = np.where(wanted, own.heights[0][node] - other.heights[1], np.inf)
        if node:  # The partner's upper end has a partner too, which is on the near side.
            found[found + own.weights[node] - other.weights > limit] = np.inf
            allowed[node], placed[node] = found < np.inf, found
        if found.min() == np.inf:
            return False
    return True


def _surely_parted(own: Outline, other: Outline, limit: float) -> Bools:
    """The edges whose far sides must be paired with the far sides of edges in the other outline."""
    low, high = own.heights
    is_long = own.weights > LONG * limit
    is_long &= own.weights + low > other.most.max() + limit  # Its partner is not under a leaf,
    return is_long & (high + 2 * limit < other.second_branch)  # and does not face the root.


def _alike(own: Outline, node: int, other: Outline, limit: float) -> Bools:
    """The edges that agree with one in their weight, and in how far each side goes on."""
    gaps = own.weights[node] - other.weights
    alike = np.abs(gaps) <= limit
    alike &= gaps + own.heights[0][node] - other.heights[1] <= limit
    alike &= gaps + own.heights[1][node] - other.heights[0] >= -limit
    alike &= own.outside[0][node] - other.outside[1] <= limit
    alike &= own.outside[1][node] - other.outside[0] >= -limit
    alike[0] = False
    return alike


def _items(own: Outline, is_long: Bools, limit: float) -> dict[int, list[int]]:
    """For the root and each long edge, the next long edges and tips under it.

    Each ends a branch, which starts where a taller one parts from it. The longest branches are
    kept, and none under half the limit, since the partner of its fork could serve for that.
    """
    parents, reaches = own.tree.parents.tolist(), own.weights + own.heights[0]
    is_end = is_long | (own.tree.n_children == 0)
    branches: dict[int, list[tuple[float, int]]] = {}
    items = {}
    for node in range(len(parents) - 1, -1, -1):
        below = sorted(branches.pop(node, []), reverse=True)[:_MOST_ITEMS]
        if below and (is_long[node] or not node):
            items[node] = [end for length, end in below if length > limit / 2] or [below[0][1]]
        if is_end[node]:
            below = [(0.0, node)]
        below[0] = reaches[node], below[0][1]
        branches.setdefault(parents[node], []).extend(below)
    return items


def _shortfalls(
    own: Outline,
    node: int,
    ends: list[int],
    placed: dict[int, Floats],
    other: Outline,
    wanted: Bools,
    limit: float,
) -> Floats:
    """The bound for a node's items under each node of the other tree. It uses up their own."""
    nodes, is_point = np.array(ends), np.array([end not in placed for end in ends])
    depths = own.depths[nodes] - own.depths[node] + own.least[nodes] * is_point
    us, vs = np.repeat(nodes, len(nodes)), np.tile(nodes, len(nodes))
    forks = own.depths[own.tree.common_ancestors(us, vs)].reshape(len(ends), -1) - own.depths[node]
    np.fill_diagonal(forks, depths)
    alone = np.full((len(ends), len(other.tree)), np.inf)
    for row in np.flatnonzero(~is_point):
        alone[row] = depths[row] + placed.pop(ends[row])
    items = Items.of(depths, forks, is_point)
    return shortfalls(other.tree.parents, other.weights, other.most, wanted, items, alone, limit)
