"""The arrays behind a hierarchy, and what can be read from them."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks, memory
from cfgraph._base.geometry import nearest, norms
from cfgraph._base.notices import warn
from cfgraph._base.types import Floats, Ints
from cfgraph.cells import Cells
from cfgraph.errors import InputError
from cfgraph.tree import Tree, read_only

#: The fields of :class:`Arrays` that describe the whole tree, and travel in ``G.graph``.
SETTINGS = ("scale", "radius", "p", "residual_bound", "scale_estimated", "canonical_slots")


@dataclasses.dataclass(frozen=True, eq=False)
class Arrays:
    """An immutable tree of centres: one row a node, in level order, siblings by slot."""

    tree: Tree
    centres: Floats
    slots: Ints
    scale: float
    radius: float
    p: float = 2.0
    residual_bound: float | None = None
    sizes: Ints | None = None
    # Both of these were derived from every level, so a backtest must derive them again.
    scale_estimated: bool = False
    canonical_slots: bool = False

    def __post_init__(self) -> None:
        for array in (self.centres, self.slots, self.sizes):
            if array is not None:
                read_only(array)

    def __reduce__(self) -> tuple[object, ...]:
        return Arrays, tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    @classmethod
    def build(
        cls,
        parents: ArrayLike,
        centres: ArrayLike,
        slots: ArrayLike | None = None,
        sizes: ArrayLike | None = None,
        *,
        scale: float | None = None,
        radius: float | None = None,
        p: float = 2,
        residual_bound: float | None = None,
        scale_estimated: bool = False,
        canonical_slots: bool = False,
    ) -> tuple[Arrays, Ints]:
        """Check and copy rows in any order. Also returns the row that each node came from."""
        centres = checks.points("centres", centres)
        n = len(centres)
        parents = _column("parents", parents, n)
        slots = None if slots is None else _column("slots", slots, n)
        tree, rows = Tree.ordered(parents, slots)
        centres, p = centres[rows], checks.norm_order(p)
        if residual_bound is not None:
            residual_bound = checks.non_negative("residual_bound", residual_bound)
        if radius is None:
            radius = enclosing_radius(centres, centres[0], p)
        arrays = cls(
            tree,
            centres,
            tree.ranks if slots is None else _checked_slots(tree, slots[rows], rows),
            estimate_scale(tree, centres, p) if scale is None else checks.scale(scale),
            checks.positive("radius", radius),
            p,
            residual_bound,
            None if sizes is None else _column("sizes", sizes, n)[rows],
            scale is None or bool(scale_estimated),
            bool(canonical_slots),
        )
        return arrays, rows

    def __len__(self) -> int:
        return len(self.tree)

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that make :meth:`build` reproduce this tree, less those at their default."""
        values = {name: getattr(self, name) for name in SETTINGS}
        return {name: v for name, v in values.items() if v is not None and v is not False}

    @cached_property
    def k(self) -> int:
        """The number of slots."""
        return int(self.slots.max()) + 1

    @cached_property
    def cells(self) -> Cells:
        """The nested Voronoi cells."""
        return Cells(self.tree, self.centres, self.radius, self.p)

    @cached_property
    def lengths(self) -> Floats:
        """The length of the edge into each node, 0 at the root."""
        return read_only(_edge_lengths(self.tree, self.centres, self.p))

    @cached_property
    def addresses(self) -> Ints:
        """All addresses ``(n, depth)``, padded with -1."""
        n, depth = len(self), self.tree.depth
        memory.require(
            n * depth * self.slots.itemsize,
            f"a table of {n:,} addresses of {depth:,} slots",
            'read h.nodes[v]["address"] for the nodes that you need',
        )
        table = np.full((n, depth), -1, dtype=self.slots.dtype)
        for column, nodes in enumerate(self.tree.below_root()):
            table[nodes, :column] = table[self.tree.parents[nodes], :column]
            table[nodes, column] = self.slots[nodes]
        return read_only(table)

    def address(self, node: int) -> tuple[int, ...]:
        """The slots on the path from the root to one node."""
        path = []
        while node:
            path.append(self.slots.item(node))
            node = self.tree.parents.item(node)
        return tuple(reversed(path))

    def child_table(self, count: int, k: int) -> Ints:
        """The child in each of ``k`` slots of the first ``count`` nodes, or -1."""
        memory.require(
            8 * count * k, f"a table of {count:,} nodes by {k:,} slots", "number the slots from 0"
        )
        table = np.full((count, k), -1)
        children = np.arange(1, self.tree.first_child[count])
        table[self.tree.parents[children], self.slots[children]] = children
        return table

    def descend(self, points: Floats, depth: int) -> Iterator[Ints]:
        """The node that each point is in at levels 0 to ``depth``. Early leaves keep theirs."""
        nodes = np.zeros(len(points), dtype=np.int64)
        yield nodes
        counts = self.tree.n_children
        for level in range(min(depth, self.tree.depth)):
            width = int(counts[self.tree.level(level)].max())
            nodes = nodes.copy()
            for rows in memory.chunks(len(points), 32 * width * points.shape[1]):
                table, present = self.tree.children(nodes[rows], width)
                choice = nearest(points[rows], self.centres[table], self.p, present)
                nodes[rows] = table[np.arange(len(table)), choice]
            yield nodes

    def take(self, tree: Tree, rows: Ints | slice, **changes: object) -> Arrays:
        """The given rows, as the nodes of ``tree``."""
        columns = {
            "centres": self.centres[rows],
            "slots": self.slots[rows],
            "sizes": None if self.sizes is None else self.sizes[rows],
        }
        return dataclasses.replace(self, tree=tree, **(columns | changes))  # type: ignore[arg-type]


def overridden(stored: dict[str, Any], **given: float | None) -> dict[str, Any]:
    """Stored settings, with those ``given`` that are not ``None``. A given scale is no estimate."""
    settings = stored | {name: value for name, value in given.items() if value is not None}
    if given.get("scale") is not None:
        settings.pop("scale_estimated", None)
    return settings


def estimate_scale(tree: Tree, centres: Floats, p: float, *, quiet: bool = False) -> float:
    """The median factor by which the median edge shrinks from one level to the next."""
    lengths = _edge_lengths(tree, centres, p)
    medians = np.array([np.median(lengths[nodes]) for nodes in tree.below_root()])
    log_ratios = np.diff(np.log(np.where(medians > 0, medians, np.nan)))
    log_ratios = log_ratios[np.isfinite(log_ratios)]
    estimate = float(np.exp(np.median(log_ratios))) if len(log_ratios) else 1.0
    if estimate > 1 + 1e-9 and not quiet:
        warn(
            f"edges grow with depth (by {100 * (estimate - 1):.3g}% a level), so scale is "
            "capped at 1; pass scale= to choose it yourself"
        )
    return min(estimate, 1.0)


def enclosing_radius(points: Floats, centre: Floats, p: float) -> float:
    """The radius of a ball about ``centre`` that holds ``points``; 1 if they all sit on it."""
    parts = memory.chunks(len(points), 16 * points.shape[1])
    return max(float(norms(points[rows] - centre, p).max()) for rows in parts) or 1.0


def _edge_lengths(tree: Tree, centres: Floats, p: float) -> Floats:
    lengths = np.empty(len(tree))
    for rows in memory.chunks(len(tree), 24 * centres.shape[1]):
        lengths[rows] = norms(centres[rows] - centres.take(tree.parents[rows], axis=0), p)
    lengths[0] = 0
    return lengths


def _column(name: str, value: ArrayLike, n: int) -> Ints:
    column = checks.integers(name, value)
    if column.shape != (n,):
        raise InputError(
            f"{name} must have one entry for each of the {n} centres; got shape {column.shape}"
        )
    return column


def _checked_slots(tree: Tree, slots: Ints, rows: Ints) -> Ints:
    slots[0] = -1
    invalid = np.flatnonzero((slots[1:] < 0) | (slots[1:] >= 2**31 - 1)) + 1
    if len(invalid):
        raise InputError(f"slots count from 0; row {rows[invalid[0]]} has {slots[invalid[0]]}")
    repeated = np.flatnonzero((np.diff(tree.parents) == 0) & (np.diff(slots) == 0))
    if len(repeated):
        first = repeated[0]
        raise InputError(
            f"slots must differ between siblings; rows {rows[first]} and {rows[first + 1]} "
            f"both have slot {slots[first]}"
        )
    return slots.astype(tree.parents.dtype)
