"""The observed tree that a field keeps, and goes on from."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

import numpy as np

from cfgraph._base.geometry import norms
from cfgraph._base.types import Array, Bools, Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy import Arrays, Extras, Hierarchy, arrays_of, assemble, extras_of


@dataclasses.dataclass(frozen=True, eq=False)
class Anchor:
    """An observed tree under a rule of ``k`` slots."""

    observed: Hierarchy
    k: int
    #: The rule's slot that each node stands for, if that is not its own.
    roles: Ints | None = None
    #: The leaves that go on, if they were named. Every other leaf is then an end.
    open: Bools | None = None

    @property
    def arrays(self) -> Arrays:
        """The observed tree's arrays."""
        return arrays_of(self.observed)

    @property
    def free_level(self) -> int:
        """The first level on which the rule alone gives every node its children."""
        return self.arrays.tree.depth + (self.open is not None)

    def going_on(self, early_leaves: bool) -> Bools:
        """Which nodes the rule grows from: those that were named, or else by their levels."""
        if self.open is not None:
            return self.open
        tree = self.arrays.tree
        return tree.n_children == 0 if early_leaves else tree.node_levels == tree.depth

    def kept_in(self, grown: Arrays, origins: Ints, given: Extras) -> Hierarchy:
        """A rollout with all that is known of its observed nodes, which ``origins`` names.

        The other nodes have what the rule has ``given`` them.
        """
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
        lengths = spread(seen.given_lengths, np.nan)
        if grown.given_lengths is not None:
            lengths = np.where(
                observed, np.nan if lengths is None else lengths, grown.given_lengths
            )
            lengths[0] = 0
        arrays = dataclasses.replace(
            grown,
            residual_bound=bound,
            sizes=spread(seen.sizes, -1),
            masses=spread(seen.masses, np.nan),
            given_lengths=lengths,
            observed=observed,
        )
        own = extras_of(self.observed)
        kept = own.take(origins)
        for name, column in given.columns.items():
            # The observed nodes' own values, or their lack of one, come before the rule's.
            theirs = own.columns.get(name, np.full(len(seen), None))
            alike = {theirs.dtype.kind, column.dtype.kind} <= set("iuf")
            kept.columns[name] = column.astype(np.result_type(theirs, column) if alike else object)
            kept.columns[name][known] = theirs[origins[known]]
        return assemble(arrays, kept)

    @cached_property
    def children(self) -> Ints:
        """The child in each slot of each node above :attr:`free_level`, or -1.

        One more row, with no children, answers for the node -1.
        """
        table = self.arrays.child_table(self.arrays.tree.offsets[self.free_level], self.k)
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


def open_leaves(
    h: Hierarchy, keys: Sequence[Hashable], given: Iterable[Hashable] | str | None
) -> Bools | None:
    """Check a user's ``open``, which names nodes by their ``keys``.

    The result is ``None`` where naming them changes nothing, which keeps a field's closed forms.
    """
    leaves, deepest = arrays_of(h).tree.n_children == 0, h.node_levels == h.depth
    if given is None:
        chosen = deepest
    elif isinstance(given, str) and given == "leaves":
        chosen = leaves
    elif isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f'open must be a list of leaves, or "leaves" for all; got {given!r}')
    else:
        chosen, leaf_at = (
            np.zeros_like(leaves),
            {keys[v]: v for v in np.flatnonzero(leaves).tolist()},
        )
        for key in given:
            # A mask's True would pass for the node 1.
            if (
                isinstance(key, bool | np.bool_)
                or not isinstance(key, Hashable)
                or key not in leaf_at
            ):
                raise InputError(f"open must list leaves of h, and {key!r} is not one")
            chosen[leaf_at[key]] = True
    return None if (chosen == deepest).all() and (leaves == deepest).all() else chosen
