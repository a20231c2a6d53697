"""Finite pieces that stand for a field's completion, and what to say when none is close enough."""

import dataclasses
import math
from contextlib import suppress

from cfgraph._base import memory
from cfgraph._base.estimates import Estimate
from cfgraph._base.notices import warn
from cfgraph.errors import TooLargeError
from cfgraph.fields import NESTED_FORM, Field, refiner_of
from cfgraph.fields.limits import Paths
from cfgraph.hierarchy import METRICS, Hierarchy, arrays_of
from cfgraph.metrics.gromov_hausdorff import _wide_cells
from cfgraph.metrics.spaces import Measured, measure
from cfgraph.tree import depth_of_width

#: With no tolerance, a tail of this share of the field's height is small enough.
_SHARE = 0.001
#: Between two things, it must also be this share of their distance, if a rollout could get so far:
#: a millionth of the height takes some twenty levels.
_SHARE_OF_DISTANCE, _HOPELESS = 0.05, 1e-6
#: The most nodes of a piece, and how many times more are allowed for the sake of a tolerance.
_MOST_NODES, _FOR_A_TOLERANCE = 300_000, 3
#: What a node costs, against one without a cell, if cells are exact and if they are searched for.
_EXACT_CELL, _SEARCHED_CELL = 10, 1000
_WORKING_BYTES = 400
#: Branches that seldom fork stay few to any depth.
_DEEPEST = 200
#: Stopping each branch by itself is slower for each node, so it is tried at about this size first,
#: and must save this factor.
_TRIAL_NODES, _WORTH_SAVING = 1000, 4


@dataclasses.dataclass(frozen=True)
class Piece:
    """A finite space, and how far what it stands for can go on past its nodes."""

    measured: Measured
    metric: str
    rollout: Hierarchy | None = None
    tail: float = 0.0
    certified: bool = True
    #: Whether it is known to go on infinitely far.
    unbounded: bool = False


def allowance(tol: float | None, effort: float) -> float:
    """How many nodes a piece may have, if they have no cells and fit in memory."""
    return _MOST_NODES * max(effort, 1) * (1 if tol is None else _FOR_A_TOLERANCE)


def usual_tail(height: float) -> float:
    """The tail that is small enough beside a field's height, when no tolerance is given."""
    return _SHARE * height


def can_resolve(distance: float, height: float) -> bool:
    """Whether tails could be brought well under some distance."""
    return _SHARE_OF_DISTANCE * distance > _HOPELESS * height


def paths_of(field: Field, metric: str) -> Paths | None:
    """A field's paths, if they can be weighed one at a time, with no rollout."""
    entry = METRICS[metric]
    if not (entry.length_power or entry.is_geometric):
        return None
    return Paths(refiner_of(field, True, checked=True), field.p, entry)


def sketch_depth(field: Field, metric: str) -> int:
    """The depth of a small rollout, which shows roughly how far a field is from something else."""
    return depth_of_width(_TRIAL_NODES / (1 + _EXACT_CELL * METRICS[metric].uses_cells), field.k)


def sketch(field: Field, metric: str) -> Measured:
    """That rollout."""
    return measure(field.rollout(sketch_depth(field, metric)), metric)


def grow(
    field: Field, metric: str, eps: float | None, most: float, distance: float = math.inf
) -> Piece:
    """A rollout whose tail is within ``eps``, or else the deepest within about ``most`` nodes.

    With no ``eps``, the tail is made small beside the height, and beside a rough ``distance``.
    """
    height, root = field.tail(0, metric), field.rollout(0)
    if eps is None:
        eps, finer = usual_tail(height.upper), _SHARE_OF_DISTANCE * distance
        if can_resolve(distance, height.upper) and finer < eps:
            eps, most = finer, most * _FOR_A_TOLERANCE
    if height.lower == math.inf:
        return Piece(measure(root, metric), metric, root, math.inf, height.certified, True)
    if METRICS[metric].uses_cells:
        most /= _EXACT_CELL if arrays_of(root).cells.exact else _SEARCHED_CELL
    most = min(most, memory.available() / (_WORKING_BYTES + 32 * field.dim))
    if METRICS[metric].uses_cells and _wide_cells.can_grow(field):
        h, reached = _wide_cells.grow(field, eps, most)
        return Piece(measure(h, metric), metric, h, reached)
    h, tail = _by_level(field, metric, root, height, eps, min(most, _TRIAL_NODES))
    paths = paths_of(field, metric) if METRICS[metric].length_power else None
    if paths and paths.bounded and eps < tail.upper < math.inf:
        trial = field.rollout_within(tail.upper * (1 + 1e-6), metric=metric)
        if _WORTH_SAVING * len(trial) <= len(h):
            h, reached = _by_branch(field, metric, trial, tail.upper * (1 + 1e-6), eps, most)
            return Piece(measure(h, metric), metric, h, reached, tail.certified)
    h, tail = _by_level(field, metric, h, tail, eps, most)
    return Piece(measure(h, metric), metric, h, tail.upper, tail.certified)


def _by_level(
    field: Field, metric: str, h: Hierarchy, tail: Estimate, eps: float, most: float
) -> tuple[Hierarchy, Estimate]:
    """Deepen a rollout, and measure its tail wherever that could have come within ``eps``."""
    growth = float(field.k)
    while tail.upper > eps and h.depth < _DEEPEST:
        start = h.depth
        # Cell weights shrink about as fast as the square of the scale, and the others more slowly.
        shrinks = field.scale < 1 and eps / tail.upper > 0
        levels = max(int(math.log(eps / tail.upper, field.scale) / 2), 1) if shrinks else 1
        with suppress(TooLargeError):
            for depth in range(start + 1, min(start + levels, _DEEPEST) + 1):
                if len(h) * growth > most:
                    break
                size, h = len(h), field.rollout(depth)
                growth = len(h) / size
        if h.depth == start:  # It is too large, or every branch has ended.
            break
        tail = field.tail(h.depth, metric)
    return h, tail


def _by_branch(
    field: Field, metric: str, h: Hierarchy, tail: float, eps: float, most: float
) -> tuple[Hierarchy, float]:
    """Lower the tail in steps that each make the rollout a few times larger."""
    factor, growth = min(field.scale, 0.9), 1.0
    with suppress(TooLargeError):
        while tail > eps and len(h) * max(growth, 3) <= most and h.depth < _DEEPEST:
            size, wanted = len(h), max(tail * factor, eps)
            h, tail = field.rollout_within(wanted, metric=metric), wanted
            if (growth := len(h) / size) < 1.7:
                factor *= max(factor, 0.5)
    return h, tail


def warn_if_wide(width: float, tol: float | None, tail: float = 0.0) -> None:
    """Say why an interval is wider than was asked for."""
    if tol is None or width <= tol:
        return
    # The tail is added to each end, and is to blame only if it is most of the width.
    cause = "the searches found no closer bounds"
    if 2 * tail >= width / 2:
        cause = f"the largest rollout that memory and effort allow leaves a tail of {tail:.3g}"
    warn(
        f"the interval is {width:.3g} wide, and tol is {tol:g}: {cause}. It still holds the "
        "distance, and a higher effort= may narrow it"
    )


def no_limit(*metrics: str) -> str:
    """What to say of a field whose tail has no finite bound."""
    return (
        f"this field's edges do not shrink, as far as is known, so there is no limit at a finite "
        f"distance under {' or '.join(map(repr, metrics))}; {NESTED_FORM}"
    )
