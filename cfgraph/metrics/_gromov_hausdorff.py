"""An interval that holds the Gromov-Hausdorff distance."""

import dataclasses
import math
from collections.abc import Hashable, Iterator
from operator import itemgetter

import networkx as nx
import numpy as np

from cfgraph._base.types import Floats, Ints
from cfgraph.errors import InputError
from cfgraph.metrics._correspondences import distortions
from cfgraph.metrics._measured import Measured, is_quotient, measure, warn_of_empty_cells
from cfgraph.metrics._persistence import component_shift, loop_shift
from cfgraph.metrics._spaces import Space, TreeSpace

#: A graph with cycles needs a search from every point for its eccentricities.
_LARGEST_FOR_ECCENTRICITIES = 4000


@dataclasses.dataclass(frozen=True)
class GromovHausdorff:
    """What :func:`gromov_hausdorff` found: the distance is in ``[lower, upper]``.

    Attributes
    ----------
    lower, upper : float
        The ends of the interval.
    certified : bool
        False if cell weights were searched for. The interval then holds for the weights that were
        found, which are estimates.
    lower_method : str
        "diameter", "eccentricity", "persistence H0" or "persistence H1".
    upper_method : str
        "identity", "ancestors", "members", "addresses", "subtree matching" or "diameter".
    """

    lower: float
    upper: float
    certified: bool
    lower_method: str
    upper_method: str


def gromov_hausdorff(
    a: nx.DiGraph, b: nx.DiGraph, metric: str | tuple[str, str] = "pt"
) -> GromovHausdorff:
    """Bound the Gromov-Hausdorff distance between the nodes of two hierarchies or quotients.

    A correspondence pairs every node of each side with some node of the other, and its distortion
    is the most that it changes a distance. The Gromov-Hausdorff distance is half the least
    distortion of any correspondence, and is NP-hard to compute even for trees.

    The lower bound is the best from diameters, eccentricities and persistence diagrams. The upper
    bound is the best of a few explicit correspondences. Both allow for rounding, and neither
    depends on the order of the arguments. Trees need no matrix.

    Parameters
    ----------
    a, b : Hierarchy or networkx.DiGraph
        Each is a hierarchy, an ordinary rooted tree whose nodes have a ``centre``, or a
        :func:`quotient`.
    metric : {"pt", "tree", "cell"} or pair of them, default "pt"
        How edges are weighed; see :func:`distance`. A pair gives each side its own. Under ``cell``,
        nodes with empty cells are left out, with a warning.

    Returns
    -------
    GromovHausdorff
        The distance lies from its ``lower`` to its ``upper``, and ``lower_method`` and
        ``upper_method`` name where those came from. ``certified`` is false if cell weights were
        searched for, and so are estimates.

    Examples
    --------
    >>> import cfgraph as cg
    >>> deep = cg.fields.matched_cfg(0).rollout(5)
    >>> found = cg.gromov_hausdorff(deep.truncate(3), deep, "tree")
    >>> found.lower, found.upper, found.upper_method
    (0.09375, 0.09375, 'ancestors')
    """
    metrics = metric if isinstance(metric, tuple | list) else (metric, metric)
    if len(metrics) != 2:
        raise InputError(f"metric must be one name, or a pair with one for each side; got {metric}")
    sides = [measure(a, metrics[0]), measure(b, metrics[1])]
    warn_of_empty_cells(*sides)
    first, second = sorted(sides, key=lambda side: _sort_key(side.space))
    members = _shared_members(first, second) if is_quotient(a) or is_quotient(b) else None
    return bracket(first.space, second.space, first.exact and second.exact, members)


def bracket(
    a: Space, b: Space, certified: bool, members: tuple[Ints, Ints] | None = None
) -> GromovHausdorff:
    """The interval for two spaces, of which ``a`` is no larger."""
    if math.isinf(a.diameter + b.diameter):
        raise InputError("the distances overflow a float; scale the centres down")
    slack = _rounding(a, b)
    least, lower_method = max(_lower_bounds(a, b), key=itemgetter(0))
    most, upper_method = math.inf, ""
    for distortion, name in distortions(a, b, members):
        if distortion < most:
            most, upper_method = distortion, name
        if most <= least + slack and (most == 0 or least > slack):
            break  # The bounds have met, and not so near 0 that an isometry may yet be found.
    lower = max(least / 2 - slack, 0.0)
    upper = most / 2 + slack if most else 0.0
    return GromovHausdorff(lower, upper, certified, lower_method, upper_method)


def _lower_bounds(a: Space, b: Space) -> Iterator[tuple[float, str]]:
    """Values that the distortion of every correspondence reaches."""
    yield abs(a.diameter - b.diameter), "diameter"
    if all(isinstance(x, TreeSpace) or len(x) <= _LARGEST_FOR_ECCENTRICITIES for x in (a, b)):
        xs, ys = np.sort(a.eccentricities), np.sort(b.eccentricities)
        yield max(_farthest(xs, ys), _farthest(ys, xs)), "eccentricity"
    yield component_shift(a, b), "persistence H0"
    yield loop_shift(a, b), "persistence H1"


def _farthest(xs: Floats, ys: Floats) -> float:
    """The most that a number in ``xs`` is from the nearest in ``ys``. Both are sorted."""
    # The worst is at an end of xs, or next to the middle of a gap in ys.
    beside = np.searchsorted(xs, (ys[1:] + ys[:-1]) / 2)
    suspects = xs.take(np.concatenate([(0, len(xs)), beside - 1, beside]), mode="clip")
    above = np.searchsorted(ys, suspects)
    gaps = (np.abs(suspects - ys.take(near, mode="clip")) for near in (above - 1, above))
    return float(np.minimum(*gaps).max())


def _rounding(a: Space, b: Space) -> float:
    """A bound on the rounding error of any value here, each being a few sums along paths."""
    largest = max(a.diameter, b.diameter)
    # Multiples of this add up exactly, as the weights of the tree metric do at scale 1 or 1/2.
    grain = 8 * math.ulp(largest)
    weights = np.minimum(np.concatenate([a.edges[2], b.edges[2]]), largest)
    if (np.rint(weights / grain) * grain == weights).all():
        return 0.0
    hops = max(2 * x.tree.depth if isinstance(x, TreeSpace) else len(x) for x in (a, b))
    return 4 * (hops + 2) * math.ulp(1.0) * largest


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
