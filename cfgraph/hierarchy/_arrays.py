"""The arrays behind a hierarchy, and what can be read from them."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks, memory
from cfgraph._base.axes import Axes
from cfgraph._base.geometry import nearest, norms
from cfgraph._base.notices import warn
from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.cells import Cells
from cfgraph.errors import InputError
from cfgraph.tree import Tree, index_type, read_only

#: The fields of :class:`Arrays` that describe the whole tree, and travel in ``G.graph``.
SETTINGS = (
    *("scale", "radius", "p", "residual_bound"),
    *("scale_estimated", "canonical_slots", "stray_level"),
)
#: The attribute of nodes that shows :attr:`Arrays.masses`.
MASS = "weight_share"
#: The fields that have an entry for each node.
_COLUMNS = ("centres", "slots", "sizes", "given_lengths", "observed", "masses")

_Rows: TypeAlias = "Ints | partial[Ints] | None"


class _RowsField:
    """A field that may be given a function, to call when it is first read.

    A small piece of a tree still has all the rows, and should not wait for them unless asked.
    """

    def __get__(self, arrays: Arrays | None, owner: type | None = None) -> Ints | None:
        if arrays is None:
            return None  # The field's default.
        if callable(pending := vars(arrays)["node_of_row"]):
            self.__set__(arrays, pending())
        return vars(arrays)["node_of_row"]

    def __set__(self, arrays: Arrays, rows: _Rows) -> None:
        vars(arrays)["node_of_row"] = read_only(rows) if isinstance(rows, np.ndarray) else rows


@dataclasses.dataclass(frozen=True, eq=False)
class Arrays:
    """An immutable tree of centres: one row a node, in level order, siblings by slot.

    A tree without coordinates has centres of shape ``(n, 0)``.
    """

    tree: Tree
    centres: Floats
    slots: Ints
    scale: float
    radius: float
    p: float = 2.0
    residual_bound: float | None = None
    #: How many points each node stands for, or -1 where that is not known.
    sizes: Ints | None = None
    # Both of these were derived from every level, so a backtest must derive them again.
    scale_estimated: bool = False
    canonical_slots: bool = False
    #: The ``length`` of the edge into each node: 0 at the root, and NaN where there is none.
    given_lengths: Floats | None = None
    #: The node of each row of the input.
    node_of_row: _RowsField = _RowsField()
    #: In the rollout of a fitted field, whether each node was seen, or grown.
    observed: Bools | None = None
    #: The node that was zoomed to.
    focus: int | None = None
    axes: Axes = dataclasses.field(default_factory=Axes)
    #: The first level on which descent is known to take some of the input rows to a wrong node.
    stray_level: int | None = None
    #: Each node's share of the points' total weight, if they had weights. NaN where not known.
    masses: Floats | None = None

    def __post_init__(self) -> None:
        for name in _COLUMNS:
            if (column := getattr(self, name)) is not None:
                read_only(column)

    def __reduce__(self) -> tuple[object, ...]:
        return Arrays, tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    @classmethod
    def build(
        cls,
        parents: ArrayLike,
        centres: ArrayLike | None = None,
        slots: ArrayLike | None = None,
        sizes: ArrayLike | None = None,
        *,
        scale: float | None = None,
        radius: float | None = None,
        p: float = 2,
        residual_bound: float | None = None,
        scale_estimated: bool = False,
        canonical_slots: bool = False,
        given_lengths: ArrayLike | None = None,
        node_of_row: ArrayLike | None = None,
        observed: ArrayLike | None = None,
        focus: int | None = None,
        axes: Axes | None = None,
        stray_level: int | None = None,
        masses: ArrayLike | None = None,
        quiet: bool = False,
    ) -> tuple[Arrays, Ints]:
        """Check and copy rows in any order. Also returns the row that each node came from.

        ``node_of_row`` and ``focus`` name nodes by their rows here, as ``parents`` does. With
        ``quiet``, a scale that had to be capped is not reported until :attr:`scale_in_use` is read.
        """
        if centres is None or getattr(centres, "shape", ())[1:] == (0,):
            centres = np.empty((checks.integers("parents", parents).size, 0))
        else:
            centres = checks.points("centres", centres)
        n, dim = centres.shape
        parents = _column("parents", parents, n)
        slots = None if slots is None else _column("slots", slots, n)
        tree, rows = Tree.ordered(parents, slots)
        centres, p, axes = centres[rows], checks.norm_order(p), axes or Axes()
        if not axes.fits(dim):
            raise InputError(f"centres in {dim} dimensions cannot have {axes}")
        if residual_bound is not None:
            residual_bound = checks.non_negative("residual_bound", residual_bound)
        if radius is None:
            radius = enclosing_radius(centres, centres[0], p)
        if scale is None:
            scale = estimate_scale(tree, centres, p, quiet=quiet) if dim else 1
            scale_estimated = dim > 0
        if focus is not None:
            focus = int(np.argmax(rows == checks.integer("focus", focus, 0, n - 1)))
        arrays = cls(
            tree,
            centres,
            tree.ranks if slots is None else _checked_slots(tree, slots[rows], rows),
            checks.scale(scale),
            checks.positive("radius", radius),
            p,
            residual_bound,
            None if sizes is None else _column("sizes", sizes, n)[rows],
            bool(scale_estimated),
            bool(canonical_slots),
            None if given_lengths is None else _checked_lengths(given_lengths, rows),
            None if node_of_row is None else _checked_nodes(node_of_row, rows),
            None
            if observed is None
            else _column("observed", np.asarray(observed, int), n)[rows] > 0,
            focus,
            axes,
            None if stray_level is None else _checked_level(stray_level),
            None if masses is None else _checked_masses(masses, rows),
        )
        return arrays, rows

    def __len__(self) -> int:
        return len(self.tree)

    @property
    def dim(self) -> int:
        """The dimension of the centres, 0 if there are none."""
        return self.centres.shape[1]

    def require_centres(self, what: str) -> None:
        """Refuse a tree without coordinates, on behalf of ``what`` needs them."""
        if not self.dim:
            raise InputError(
                f'{what} needs centres, and this tree has no coordinates. The metrics "length" and '
                '"tree" work without them; Hierarchy.from_networkx(G, centre=[...]) names the '
                "attributes that hold them"
            )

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
    def scale_in_use(self) -> float:
        """``scale``, for work that rests on it. A tree of clusters warns now if it was capped."""
        if self.scale_estimated and self.scale == 1 and self.sizes is not None and self.dim:
            estimate_scale(self.tree, self.centres, self.p)
        return self.scale

    @cached_property
    def amounts(self) -> Floats | None:
        """How much of the data each node stands for: its mass, or else its size. 0 if not known."""
        amounts = self.sizes if self.masses is None else self.masses
        return None if amounts is None else read_only(np.fmax(amounts, 0.0))

    def strays_by(self, depth: int) -> bool:
        """Whether descent to ``depth`` is known to take some of the input rows to a wrong node."""
        return self.stray_level is not None and self.stray_level <= min(depth, self.tree.depth)

    @cached_property
    def cells(self) -> Cells:
        """The nested Voronoi cells."""
        self.require_centres("a Voronoi cell")
        caveat = None
        if self.strays_by(self.tree.depth):
            caveat = (
                "the Voronoi cells of this tree's centres do not hold its clusters: from level "
                f"{self.stray_level}, some rows lie in another node's cell. Only "
                'cluster(splitter="kmeans") gives cells that hold their rows'
            )
        return Cells(self.tree, self.centres, self.radius, self.p, self.axes, caveat)

    @cached_property
    def lengths(self) -> Floats:
        """The distance from each centre to its parent's, 0 at the root."""
        self.require_centres("the distance between two centres")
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

    def rows(self, node: int) -> Ints:
        """The input rows at or under one node, in order."""
        rows, places = self._rows_depth_first
        first = self.tree.preorder[node]
        start, stop = places.searchsorted([first, first + self.tree.subtree_sizes[node]])
        return np.sort(rows[start:stop])

    def require_rows(self) -> Ints:
        """``node_of_row``, or an error if the tree has none."""
        if self.node_of_row is None:
            raise InputError(
                "this tree was not built from rows, or did not keep them (a rollout has none); "
                "h.locate(points) finds the nodes of points, and aggregate and purity take points="
            )
        return self.node_of_row

    @cached_property
    def _rows_depth_first(self) -> tuple[Ints, Ints]:
        places = self.tree.preorder[self.require_rows()]
        rows = np.argsort(places)
        return rows, places[rows]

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
        steps = self.steps(points)
        for _ in range(min(depth, self.tree.depth)):
            nodes = nodes.copy()
            for rows, children in islice(steps, 1):
                nodes[rows] = children
            yield nodes

    def locate(self, points: Floats, depth: int) -> Ints:
        """The node at which each point's descent ends."""
        nodes = np.zeros(len(points), dtype=np.int64)
        for rows, children in islice(self.steps(points), min(depth, self.tree.depth)):
            nodes[rows] = children
        return nodes

    def steps(self, points: Floats) -> Iterator[tuple[Ints, Ints]]:
        """For each level from 1, the points that reach it and their nodes, until there are none."""
        rows, nodes = np.arange(len(points)), np.zeros(len(points), dtype=np.int64)
        first = self.tree.first_child
        while (counts := first[nodes + 1] - first[nodes]).any():
            rows, nodes, width = rows[counts > 0], nodes[counts > 0], int(counts.max())
            for part in memory.chunks(len(rows), 32 * width * self.dim):
                table, present = self.tree.children(nodes[part], width)
                choice = nearest(points[rows[part]], self.centres[table], self.p, present)
                nodes[part] = table[np.arange(len(table)), choice]
            yield rows, nodes

    def take(self, tree: Tree, rows: Ints | slice, **changes: Any) -> Arrays:
        """The given rows, which include the root, as the nodes of ``tree``.

        Input rows and the focus pass from a node that is left out to its nearest ancestor.
        """
        taken: dict[str, Any] = {
            name: column[rows] for name in _COLUMNS if (column := getattr(self, name)) is not None
        }
        if (node_of_row := vars(self)["node_of_row"]) is not None:
            taken["node_of_row"] = partial(_inherited, self.tree, rows, node_of_row)
        if self.focus is not None and "focus" not in changes:
            taken["focus"] = int(_heirs(self.tree, rows)[self.focus])
        return dataclasses.replace(self, tree=tree, **(taken | changes))


def overridden(stored: dict[str, Any], **given: float | None) -> dict[str, Any]:
    """Stored settings, with those ``given`` that are not ``None``. A given scale is no estimate."""
    settings = stored | {name: value for name, value in given.items() if value is not None}
    if given.get("scale") is not None:
        settings.pop("scale_estimated", None)
    return settings


def read_number(value: Any) -> Any:
    """The number that text spells, as in files that type nothing. Anything else is unchanged."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def read_length(value: object) -> float:
    """A user's attribute as the length of an edge, or NaN if it cannot be one."""
    number = read_number(value)
    valid = isinstance(number, numbers.Real) and 0 <= float(number) < math.inf
    return float(number) if valid else math.nan


def estimate_scale(tree: Tree, centres: Floats, p: float, *, quiet: bool = False) -> float:
    """The median factor by which the median edge shrinks from one level to the next."""
    medians = _level_medians(tree, _edge_lengths(tree, centres, p))[1:]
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


def _level_medians(tree: Tree, values: Floats) -> Floats:
    """Levels of one width are taken together. Even a very deep tree has few widths."""
    offsets = np.array(tree.offsets)
    widths = np.diff(offsets)
    medians = np.empty(len(widths))
    for width in np.unique(widths):
        alike = widths == width
        table = np.lib.stride_tricks.sliding_window_view(values, width)[offsets[:-1][alike]]
        medians[alike] = np.median(table, axis=1, overwrite_input=True)
    return medians


def _heirs(tree: Tree, kept: Ints | slice) -> Ints:
    """For each node, the place in ``kept`` of its nearest ancestor there, which may be itself."""
    nodes = np.arange(len(tree), dtype=tree.parents.dtype)[kept]
    marks, places = np.zeros((2, len(tree)), dtype=nodes.dtype)
    marks[nodes], places[nodes] = nodes, np.arange(len(nodes))
    return places[tree.propagate(marks, np.maximum)]


def _inherited(tree: Tree, kept: Ints | slice, node_of_row: Ints | partial[Ints]) -> Ints:
    """Each row's node in a piece of ``tree``, which may be a piece whose own rows still wait."""
    heirs = _heirs(tree, kept)
    while isinstance(node_of_row, partial):
        tree, kept, node_of_row = node_of_row.args
        heirs = heirs[_heirs(tree, kept)]
    return heirs[node_of_row]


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
            f"{name} must have one entry for each of the {n} nodes; got shape {column.shape}"
        )
    return column


def _checked_level(value: object) -> int:
    """Tools such as igraph save every number as a float."""
    return checks.integer("stray_level", checks.integers("stray_level", value).tolist(), 1)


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


def _checked_lengths(value: ArrayLike, rows: Ints) -> Floats:
    try:
        lengths = checks.array("lengths", value).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"lengths must hold numbers: {error}") from error
    if lengths.shape != rows.shape:
        raise InputError(
            f"lengths must have one entry for each of the {len(rows)} nodes, for the edge into it "
            f"(the root's is ignored); got shape {lengths.shape}"
        )
    lengths[rows[0]] = 0
    if len(invalid := np.flatnonzero((lengths < 0) | np.isinf(lengths))):
        raise InputError(
            f"lengths must be finite and not negative; row {invalid[0]} has {lengths[invalid[0]]:g}"
        )
    return lengths[rows]


def _checked_masses(value: ArrayLike, rows: Ints) -> Floats:
    masses = checks.array(MASS, value).astype(np.float64)
    if masses.shape != rows.shape or ((masses < 0) | (masses > 1)).any():
        raise InputError(f"{MASS} must be from 0 to 1, for each of the {len(rows)} nodes")
    return masses[rows]


def _checked_nodes(value: ArrayLike, rows: Ints) -> Ints:
    """Renumber references to ``rows`` as references to nodes."""
    named = checks.integers("node_of_row", value)
    if named.ndim != 1 or ((named < 0) | (named >= len(rows))).any():
        raise InputError(f"node_of_row must be a sequence of nodes, from 0 to {len(rows) - 1}")
    nodes = np.empty(len(rows), dtype=index_type(len(rows)))
    nodes[rows] = np.arange(len(rows))
    return nodes[named]
