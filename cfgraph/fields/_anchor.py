"""The observed tree that a field keeps, and goes on from."""

from __future__ import annotations

import dataclasses
from functools import cached_property

import numpy as np

from cfgraph._base.geometry import norms
from cfgraph._base.types import Ints
from cfgraph.hierarchy import Arrays, Hierarchy, arrays_of


@dataclasses.dataclass(frozen=True, eq=False)
class Anchor:
    """An observed tree under a rule of ``k`` slots."""

    observed: Hierarchy
    k: int
    #: The rule's slot that each node stands for, if that is not its own.
    roles: Ints | None = None

    @property
    def arrays(self) -> Arrays:
        """The observed tree's arrays."""
        return arrays_of(self.observed)

    def longest(self, scale: float) -> float:
        """The Euclidean length of the longest observed residual."""
        tree, centres = self.arrays.tree, self.arrays.centres
        lengths = norms(centres[1:] - centres[tree.parents[1:]]) / scale ** tree.node_levels[1:]
        return float(lengths.max(initial=0))

    @cached_property
    def children(self) -> Ints:
        """The child in each slot of each node above the deepest level, or -1.

        One more row, with no children, answers for the node -1.
        """
        table = self.arrays.child_table(self.arrays.tree.offsets[-2], self.k)
        return np.vstack([table, np.full(self.k, -1)])

    @cached_property
    def role_table(self) -> Ints | None:
        """For each row of :attr:`children`, the permutation from its slots to the rule's."""
        if self.roles is None:
            return None
        seen, table = self.children >= 0, self.roles[self.children].astype(np.int64)
        unused = np.ones_like(seen)
        unused[np.nonzero(seen)[0], table[seen]] = False
        table[~seen] = np.nonzero(unused)[1]
        return table
