"""The observed tree that a field keeps, and goes on from."""

from __future__ import annotations

import dataclasses
from functools import cached_property

import numpy as np

from cfgraph._base.geometry import norms
from cfgraph._base.types import Array, Ints
from cfgraph.hierarchy import Arrays, Hierarchy, arrays_of, assemble, extras_of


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

    def kept_in(self, grown: Arrays, origins: Ints) -> Hierarchy:
        """A rollout with all that is known of its observed nodes, which ``origins`` names."""
        seen, known = self.arrays, np.flatnonzero(origins >= 0)

        def spread(column: Array | None, missing: float) -> Array | None:
            if column is None:
                return None
            values = np.full(len(grown), missing, dtype=column.dtype)
            values[known] = column[origins[known]]
            return values

        if (bound := grown.residual_bound) is not None:  # Observed steps need not obey the rule's.
            steps = seen.centres[1:] - seen.centres[seen.tree.parents[1:]]
            residuals = norms(steps) / grown.scale ** seen.tree.node_levels[1:]
            bound = float(residuals.max(initial=bound))
        observed = np.zeros(len(grown), dtype=bool)
        observed[known] = True
        arrays = dataclasses.replace(
            grown,
            residual_bound=bound,
            sizes=spread(seen.sizes, -1),
            given_lengths=spread(seen.given_lengths, np.nan),
            observed=observed,
        )
        return assemble(arrays, extras_of(self.observed).take(origins))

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
