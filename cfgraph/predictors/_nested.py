"""Nested affine maps from a tree.

If the tree is nested, the node with address ``(k, w)`` is ``f_k`` of the node ``w``, so each map is
a linear least-squares fit. Siblings may come in any order. Then each child's subtree is first
registered against the whole tree, and every family is matched to the one that the maps predict.
"""

from __future__ import annotations

import dataclasses
import itertools
from functools import cached_property

import numpy as np

from cfgraph._base import memory
from cfgraph._base.geometry import norms, spectral_norms
from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.hierarchy import Arrays
from cfgraph.predictors._matching import best_matching
from cfgraph.predictors._register import registered
from cfgraph.predictors._samples import Samples, roles_of
from cfgraph.rules import NestedRule

_ROUNDS = 3
#: Another order of the siblings must leave less than this share of the given order's error.
_CLEAR_GAIN = 0.5
#: Maps that would not contract have their stretches cut to this.
_MOST_STRETCH = 0.95


@dataclasses.dataclass(frozen=True)
class Nesting:
    """A tree, with the map that each of its nodes stands for."""

    arrays: Arrays
    scale: float
    roles: Ints

    @classmethod
    def of(cls, arrays: Arrays, scale: float, *, align: bool = True) -> Nesting:
        """The given order of siblings, or with ``align`` one that is clearly more nested."""
        n, dim = arrays.centres.shape
        memory.require(
            24 * n * dim**2, f"nested maps of {n:,} nodes in {dim:,} dimensions", "fit a truncation"
        )
        given = found = cls(arrays, scale, arrays.slots)
        if not align or arrays.tree.depth < 2 or given.is_exact:
            return given
        rule = dataclasses.replace(given.rule(), matrices=registered(arrays))
        for _ in range(_ROUNDS):
            roles = roles_of(arrays, given._orders(rule))
            if np.array_equal(roles, found.roles) and found is not given:
                break  # The same roles would give the same maps again.
            found = cls(arrays, scale, roles)
            rule = found.rule()
        return found if found._error < _CLEAR_GAIN * given._error else given

    @cached_property
    def samples(self) -> Samples:
        """The families, with each child in the column of its map."""
        return Samples.of(self.arrays, self.scale, self.roles)

    @property
    def is_exact(self) -> bool:
        """Whether the maps reproduce every family to rounding error."""
        return self.samples.are_rounding(self._misses)

    @property
    def spare(self) -> int:
        """How many more nodes each map reproduces than it needs to be determined.

        Where a parent is the mean of its children, its image follows from theirs, and is no proof.
        """
        samples, tree, centres = self.samples, self.arrays.tree, self.arrays.centres
        sources, images = self._pairs
        centred = (norms(samples.targets.sum(axis=1)) <= samples.k * samples.rounding).all()
        if centred or self.arrays.sizes is not None:
            images = images[~np.isin(images, tree.parents[images])]
        counts = np.bincount(self._first_maps[images], minlength=self.arrays.k)
        rank = np.linalg.matrix_rank(centres[sources] - centres[0], rtol=1e-9)
        return int(counts.min() - 1 - rank)

    def rule(self, hidden: Bools | None = None) -> NestedRule:
        """The least-squares maps, without the children of any ``hidden`` rows of the samples."""
        tree, k, root = self.arrays.tree, self.arrays.k, self.arrays.centres[0]
        (sources, images), x = self._pairs, self.arrays.centres - root
        if hidden is not None:
            seen = ~np.isin(tree.parents[images], np.flatnonzero(tree.n_children)[hidden])
            sources, images = sources[seen], images[seen]
        # In any direction that the tree does not show, a map just shrinks by the scale.
        matrices = np.tile(self.scale * np.eye(len(root)), (k, 1, 1))
        offsets = np.zeros((k, len(root)))
        for j in np.unique(self._first_maps[images]):
            own = self._first_maps[images] == j
            before, after = x[sources[own]], x[images[own]]
            rest = after - self.scale * before
            centred, wanted = before - before.mean(axis=0), rest - rest.mean(axis=0)
            matrices[j] += np.linalg.lstsq(centred, wanted, rcond=1e-10)[0].T
            offsets[j] = after.mean(axis=0) - matrices[j] @ before.mean(axis=0)
        weights, top = np.zeros(k), tree.level(1)
        weights[self.roles[top]] = (
            1 if self.arrays.sizes is None else self.arrays.sizes[top].clip(1)
        )
        return NestedRule(matrices, offsets, root.copy(), weights / weights.sum())

    def predicted(self, rule: NestedRule) -> Floats:
        """The residuals that some maps give each row of the samples."""
        tree = self.arrays.tree
        frames = np.empty((tree.offsets[-2], *rule.matrices.shape[1:]))
        frames[0] = np.eye(frames.shape[1]) / self.scale
        for nodes in map(tree.level, range(1, tree.depth)):
            frames[nodes] = (
                frames[tree.parents[nodes]] @ rule.matrices[self.roles[nodes]] / self.scale
            )
        return (frames[np.flatnonzero(tree.n_children)] @ rule.offsets.T).mT

    def _orders(self, rule: NestedRule) -> Ints:
        """Match each family to the one that the maps predict, from the root down."""
        samples, tree = self.samples, self.arrays.tree
        nodes = np.flatnonzero(tree.n_children)
        orders = np.tile(np.arange(samples.k), (len(nodes), 1))
        above = nodes.searchsorted(samples.kin)
        frames = np.tile(np.eye(samples.dim) / self.scale, (len(nodes), 1, 1))
        for start, stop in itertools.pairwise(nodes.searchsorted(tree.offsets[1:-1])):
            rows = slice(start, stop)
            roles = orders[above[rows], self.arrays.slots[nodes[rows]]]
            frames[rows] = frames[above[rows]] @ rule.matrices[roles] / self.scale
            predicted = (frames[rows] @ rule.offsets.T).mT
            orders[rows] = best_matching(samples.targets[rows], samples.present[rows], predicted)
        return orders

    @cached_property
    def _first_maps(self) -> Ints:
        """For each node, the role of its ancestor on level 1."""
        tree = self.arrays.tree
        return tree.propagate(np.where(tree.node_levels == 1, self.roles, 0))

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        """The nodes ``w`` and ``(k, w)``, wherever both exist."""
        tree = self.arrays.tree
        by_role = dataclasses.replace(self.arrays, slots=self.roles)
        table = by_role.child_table(tree.offsets[-2], self.arrays.k)
        sources = np.where(tree.node_levels == 1, 0, -1)
        for nodes in map(tree.level, range(2, tree.depth + 1)):
            above = sources[tree.parents[nodes]]
            sources[nodes] = np.where(above >= 0, table[above, self.roles[nodes]], -1)
        return sources[sources >= 0], np.flatnonzero(sources >= 0)

    @cached_property
    def _misses(self) -> Floats:
        samples = self.samples
        return (samples.targets - self.predicted(self.rule())) * samples.present[..., None]

    @property
    def _error(self) -> float:
        return float(np.sum(self._misses**2))


def contracting(rule: NestedRule) -> NestedRule:
    """The rule itself if it has a limit, and otherwise the nearest that does."""
    if spectral_norms(rule.matrices).max() < 1 or rule.contraction < 1:
        return rule
    left, stretches, right = np.linalg.svd(rule.matrices)
    matrices = (left * np.minimum(stretches, _MOST_STRETCH)[:, None]) @ right
    return dataclasses.replace(rule, matrices=matrices)
