"""An interval that holds the Gromov-Hausdorff distance."""

import dataclasses
import math
from collections.abc import Hashable
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from cfgraph._base import checks
from cfgraph._base.estimates import Caveat
from cfgraph._base.notices import warn
from cfgraph._base.types import Ints
from cfgraph.errors import InputError
from cfgraph.fields import Field
from cfgraph.hierarchy import METRICS, Hierarchy
from cfgraph.metrics.gromov_hausdorff import _endless, completions, regular
from cfgraph.metrics.gromov_hausdorff._finite import DistortionBounds, bracket
from cfgraph.metrics.gromov_hausdorff.completions import Piece
from cfgraph.metrics.gromov_hausdorff.upper import correspondences
from cfgraph.metrics.spaces import Measured, Space, is_quotient, measure, warn_of_empty_cells

#: One of the two things to compare, and its metric.
_Side: TypeAlias = tuple["nx.DiGraph | Field", str]


@dataclasses.dataclass(frozen=True)
class GromovHausdorff:
    """What :func:`gromov_hausdorff` found: the distance is in ``[lower, upper]``.

    Attributes
    ----------
    lower, upper : float
        The ends of the interval.
    certified : bool
        False if the interval rests on estimates: cell weights that were searched for, or the tail
        of a field whose rule has no known bound. It is also false for a fitted field whose rule was
        tested and not found.
    lower_method : str
        "diameter", "eccentricity", "persistence H0", "persistence H1", "long edges", "branches",
        "landmarks" or "levels".
    upper_method : str
        "identity", "ancestors", "members", "addresses", "all addresses", "subtree matching",
        "local search", "diameter" or "levels".
    correspondence : ndarray of shape (m, 2)
        The pairs behind ``upper``: a node of ``a`` and a node of ``b`` in each row. Every node is
        in some pair, and no distance changes by more than twice ``upper``.
    rollouts : tuple
        For each side that is a field, the hierarchy whose nodes ``correspondence`` names, and for
        any other side ``None``. Deeper points follow their ancestors, except that "identity",
        "all addresses" and "levels" go on pairing equal addresses.
    note : str or None
        If a side is a fitted field, it says that the interval is about the model and not the data.
    """

    lower: float
    upper: float
    certified: bool
    lower_method: str
    upper_method: str
    correspondence: NDArray[Any] = dataclasses.field(
        default_factory=lambda: np.empty((0, 2), dtype=np.int64), repr=False, compare=False
    )
    rollouts: tuple[Hierarchy | None, ...] = dataclasses.field(
        default=(None, None), repr=False, compare=False
    )
    note: str | None = dataclasses.field(default=None, repr=False)

    def __repr__(self) -> str:
        shown = (field.name for field in dataclasses.fields(self) if field.repr)
        figures = ", ".join(f"{name}={getattr(self, name)!r}" for name in shown)
        return f"GromovHausdorff({figures}{f'; {self.note}' if self.note else ''})"


def gromov_hausdorff(
    a: nx.DiGraph | Field,
    b: nx.DiGraph | Field,
    metric: str | tuple[str, str] = "pt",
    *,
    tol: float | None = None,
    effort: float = 1.0,
) -> GromovHausdorff:
    """Bound the Gromov-Hausdorff distance between two trees, quotients or completions.

    A correspondence pairs every node of each side with some node of the other, and its distortion
    is the most that it changes a distance. The Gromov-Hausdorff distance is half the least
    distortion of any correspondence, and is NP-hard to compute even for trees.

    The lower bound comes from diameters, eccentricities, persistence diagrams, the subtrees under
    long edges, the ways to pair branches, and a search for partners of some landmarks. The upper
    bound is that of the best correspondence that was found. Both allow for rounding, and neither
    depends on the order of the arguments. Trees need no matrix.

    Parameters
    ----------
    a, b : Hierarchy, networkx.DiGraph or Field
        Each is a hierarchy, an ordinary rooted tree, a :func:`quotient`, or a field. A field stands
        for its completion: the whole infinite tree, with its limit points.
    metric : {"pt", "tree", "cell", "length"} or pair of them, default "pt"
        How edges are weighed; see :func:`distance`. A pair gives each side its own. Under ``cell``,
        nodes with empty cells are left out, with a warning.
    tol : float, optional
        The width of interval that is wanted. Fields are grown, and searches run, only as far as
        that needs, and a warning says if it was not reached. By default a field is grown until its
        tail is 0.1% of its height and 5% of the distance, and the searches stop when the ends are
        within 2%, or within 10% for large trees. Two fields are first compared along their paths,
        and are not grown if that brings the ends within 20%.
    effort : float, default 1
        Multiplies the budgets of the searches. 0 leaves the searches out, and above 1 it also
        allows larger rollouts, and aims for 2% in every case.

    Returns
    -------
    GromovHausdorff
        The distance lies from its ``lower`` to its ``upper``, and its ``correspondence`` has the
        pairs of nodes behind ``upper``. ``certified`` is false if the interval rests on estimates.

    Examples
    --------
    >>> import cfgraph as cg
    >>> field = cg.fields.matched_cfg(0)
    >>> found = cg.gromov_hausdorff(field.rollout(3), field.rollout(5), "tree")
    >>> found.lower, found.upper, found.upper_method
    (0.09375, 0.09375, 'ancestors')
    >>> round(cg.gromov_hausdorff(field.rollout(3), field, "tree").upper, 6)
    0.125
    """
    metrics = metric if isinstance(metric, tuple | list) else (metric, metric)
    if len(metrics) != 2:
        raise InputError(f"metric must be one name, or a pair with one for each side; got {metric}")
    first, second = (checks.choice("metric", name, METRICS) for name in metrics)
    tol = None if tol is None else checks.positive("tol", tol)
    effort = checks.non_negative("effort", effort)
    if fields := [side for side in (a, b) if isinstance(side, Field)]:
        found, tail = between_completions([(a, first), (b, second)], tol, effort)
        if tail < math.inf:
            completions.warn_if_wide(found.upper - found.lower, tol, tail)
        note, may_certify = Caveat.of(*fields)
        return dataclasses.replace(found, certified=found.certified and may_certify, note=note)
    found = _between_graphs([measure(a, first), measure(b, second)], tol, effort)
    completions.warn_if_wide(found.upper - found.lower, tol)
    return found


def bracket_graphs(a: Measured, b: Measured, tol: float | None, effort: float) -> DistortionBounds:
    """The interval for two graphs, of which ``a`` is no larger."""
    members = _shared_members(a, b) if is_quotient(a.graph) or is_quotient(b.graph) else None
    return bracket(a.space, b.space, members, tol=tol, effort=effort)


def bracket_spaces(a: Space, b: Space, tol: float | None, effort: float) -> DistortionBounds:
    """The interval for two spaces in either order, with nothing known of their nodes."""
    first, second = sorted((a, b), key=_sort_key)
    return bracket(first, second, tol=tol, effort=effort)


def _between_graphs(sides: list[Measured], tol: float | None, effort: float) -> GromovHausdorff:
    warn_of_empty_cells(*sides)
    first, second = sorted(sides, key=lambda side: _sort_key(side.space))
    found = bracket_graphs(first, second, tol, effort)
    xs, ys = found.best.pairs
    columns = first.nodes(xs), second.nodes(ys)
    return GromovHausdorff(
        found.lower,
        found.upper,
        first.exact and second.exact,
        found.lower_method,
        found.best.method,
        np.column_stack(columns if first is sides[0] else columns[::-1]),
    )


def between_completions(
    sides: list[_Side], tol: float | None, effort: float
) -> tuple[GromovHausdorff, float]:
    """The better of a closed form and what finite pieces show, and the tail that was left out."""
    if sides[0][0] is sides[1][0] and sides[0][1] == sides[1][1]:
        return _by_address(sides, 0.0, 0.0, "diameter", "identity"), 0.0
    known = regular.interval(*(regular.describe(*side) for side in sides))
    if known and (known.meets or known.upper - known.lower <= (tol or 0)):
        return _by_address(sides, known.lower, known.upper), 0.0
    found, tail = _searched(sides, tol, effort)
    if known:
        found = _narrower(found, _by_address(sides, known.lower, known.upper))
    return found, tail


def _searched(
    sides: list[_Side], tol: float | None, effort: float
) -> tuple[GromovHausdorff, float]:
    """Compare two fields along their paths, and if that is not enough, compare finite pieces."""
    paths = [
        completions.paths_of(x, metric) if isinstance(x, Field) else None for x, metric in sides
    ]
    first, second = paths
    bounds = _endless.bracket(first, second, tol, effort) if first and second and effort else None
    if bounds is None:
        return _between_pieces(_pieces(sides, tol, effort), tol, effort)
    along = _of_all_addresses(sides, bounds.lower, bounds.upper)
    if bounds.suffice:
        return along, bounds.tail
    found, tail = _between_pieces(_pieces(sides, tol, effort), tol, effort)
    return _narrower(found, along), bounds.tail if along.upper < found.upper else tail


def _narrower(found: GromovHausdorff, other: GromovHausdorff) -> GromovHausdorff:
    """The better of each end. It is certified if the intervals that they came from are."""
    low = other if other.lower > found.lower else found
    high = other if other.upper < found.upper else found
    certified = low.certified and high.certified
    return dataclasses.replace(
        high, lower=low.lower, lower_method=low.lower_method, certified=certified
    )


def _between_pieces(
    pieces: list[Piece], tol: float | None, effort: float
) -> tuple[GromovHausdorff, float]:
    """The interval for two pieces, widened by the longer of their tails, and that tail.

    The tails do not add up. Sending points to their ancestors only shortens distances, and the two
    sides enter a distortion with opposite signs.
    """
    shorter, longer = sorted(pieces, key=lambda piece: piece.tail)
    width = tol and max(tol, longer.tail) / 2
    found = _between_graphs([piece.measured for piece in pieces], width, effort)
    found = dataclasses.replace(
        found,
        lower=max(found.lower - longer.tail, 0.0),
        upper=found.upper + longer.tail,
        certified=found.certified and shorter.certified and longer.certified,
        rollouts=tuple(piece.rollout for piece in pieces),
    )
    if longer.tail == math.inf:
        warn(completions.no_limit(longer.metric))
    if longer.unbounded and shorter.tail < math.inf:
        found = dataclasses.replace(found, lower=math.inf, lower_method="diameter")
    return found, longer.tail


def _pieces(sides: list[_Side], tol: float | None, effort: float) -> list[Piece]:
    """Each side as a finite space, with a field grown as far as the interval needs."""
    distance, most = math.inf, completions.allowance(tol, effort)
    if tol is None and effort >= 1 and all(isinstance(side, Field) for side, _ in sides):
        first, second = (completions.sketch(*side).space for side in sides)
        distance = bracket_spaces(first, second, None, 0).upper
    return [
        completions.grow(side, metric, tol and tol / 4, most, distance)
        if isinstance(side, Field)
        else Piece(measure(side, metric), metric)
        for side, metric in sides
    ]


def _of_all_addresses(sides: list[_Side], lower: float, upper: float) -> GromovHausdorff:
    """A result for two fields of any shapes, whose first levels show the correspondence."""
    fields = [(side, metric) for side, metric in sides if isinstance(side, Field)]
    depth = min(completions.sketch_depth(*side) for side in fields)
    rollouts = tuple(field.rollout(depth) for field, _ in fields)
    a, b = (measure(h, side[1]).space.skeleton for h, side in zip(rollouts, fields, strict=True))
    pairs = np.column_stack(correspondences.of_addresses(a, b).pairs)
    return GromovHausdorff(lower, upper, True, "branches", "all addresses", pairs, rollouts)


def _by_address(
    sides: list[_Side],
    lower: float,
    upper: float,
    lower_method: str = "levels",
    upper_method: str = "levels",
) -> GromovHausdorff:
    """A result for two trees of one shape, whose first levels show the correspondence."""
    depth = next((side.depth for side, _ in sides if isinstance(side, Hierarchy)), 1)
    rollouts = tuple(side.rollout(depth) if isinstance(side, Field) else None for side, _ in sides)
    nodes = np.arange(max(len(h) for h in rollouts if h is not None))
    pairs = np.column_stack([nodes, nodes])
    return GromovHausdorff(lower, upper, True, lower_method, upper_method, pairs, rollouts)


def _sort_key(space: Space) -> tuple[object, ...]:
    """Any fixed order of spaces, smallest first, so that swapping the arguments changes nothing."""
    return len(space), *(part.tobytes() for part in (*space.edges, space.skeleton.slots))


def _shared_members(a: Measured, b: Measured) -> tuple[Ints, Ints]:
    """The points of ``a`` and ``b`` that stand for the same nodes of the trees they came from."""
    in_a, in_b = _points_by_member(a), _points_by_member(b)
    pairs = [(point, in_b[member]) for member, point in in_a.items() if member in in_b]
    xs, ys = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return xs, ys


def _points_by_member(side: Measured) -> dict[Hashable, int]:
    if not is_quotient(side.graph):
        return {key: point for point, key in enumerate(side.keys)}
    members = side.graph.nodes(data="members", default=())
    return {member: point for point, key in enumerate(side.keys) for member in members[key]}
