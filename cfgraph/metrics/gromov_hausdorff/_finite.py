"""Narrowing the interval that holds the Gromov-Hausdorff distance between two finite spaces."""

import dataclasses
import math
from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from cfgraph._base.types import Ints
from cfgraph.errors import InputError
from cfgraph.metrics.gromov_hausdorff.lower import (
    Landmarks,
    Outline,
    by_branches,
    by_long_edges,
    lower_bounds,
)
from cfgraph.metrics.gromov_hausdorff.upper import LocalSearch, correspondences
from cfgraph.metrics.gromov_hausdorff.upper.correspondences import Correspondence
from cfgraph.metrics.spaces import Space, TreeSpace

#: With no tolerance, ends that are within this share of each other are not worth a search.
PRECISION = 0.02
_FINEST_PRECISION = 1e-6
#: The most steps of one search for the landmarks' partners.
_STEPS_FOR_TRUNCATIONS = 10_000_000
#: Between unrelated trees it is so many for each point, within a range, and less for small trees.
_STEPS_FOR_EACH_POINT, _STEPS_FOR_UNRELATED = 2000, (30_000_000, 150_000_000)
_STEPS_FOR_EACH_PAIR = 40
#: The most points of each tree that a local search moves. Its time grows with their square.
_CORE_FOR_TRUNCATIONS, _CORE_FOR_UNRELATED = 800, 1200
#: A truncation's ancestors are usually the best partners, and a few landmarks prove it. Only a gap
#: of this share is worth a local search, and more landmarks.
_DOUBTFUL = 0.1
#: How many landmarks those are, and from how many generations above each cut they are drawn.
_FEW, _MANY = (128, 3), (512, 2)
#: In trees of fewer points than this, landmarks are quicker than pairing branches, and as good.
_FEWEST_FOR_BRANCHES = 1000


@dataclasses.dataclass
class DistortionBounds:
    """What is known so far of the least distortion, which is twice the distance."""

    least: float
    lower_method: str
    best: Correspondence
    #: The allowance for rounding.
    slack: float

    @property
    def lower(self) -> float:
        """A bound on the distance."""
        return max(self.least / 2 - self.slack, 0.0)

    @property
    def upper(self) -> float:
        """A bound on the distance."""
        return self.best.distortion / 2 + self.slack if self.best.distortion else 0.0

    def consider(self, candidates: Iterable[Correspondence]) -> None:
        """Keep the best of some correspondences, and make no more once none can be better."""
        remaining = iter(candidates)
        while not self._has_met() and (candidate := next(remaining, None)):
            if candidate.distortion < self.best.distortion:
                self.best = candidate

    def _has_met(self) -> bool:
        """Whether the ends meet, and not so near 0 that an isometry may yet be found."""
        most = self.best.distortion
        return most == 0 or (self.slack < self.least and most <= self.least + self.slack)

    def goal(self, tol: float | None) -> float:
        """The distortion that would make the interval narrow enough."""
        if tol is None:
            return self.least * (1 + PRECISION) + 4 * self.slack
        return self.least + max(2 * tol - 4 * self.slack, 4 * self.slack)

    def is_open(self, tol: float | None) -> bool:
        """Whether the interval is wider than is wanted."""
        return self.best.distortion > self.goal(tol)

    def search(self, landmarks: Landmarks, tol: float | None, budget: float) -> None:
        """Raise the lower end as far as some landmarks can."""
        most = self.best.distortion
        found = landmarks.bound(self.least, most, precision_for(tol, most), int(min(budget, 1e18)))
        self.raise_to(found, "landmarks")

    def raise_to(self, least: float, method: str) -> None:
        """Keep the better of two lower bounds."""
        if least > self.least:
            self.least, self.lower_method = least, method


def bracket(
    a: Space,
    b: Space,
    members: tuple[Ints, Ints] | None = None,
    *,
    tol: float | None = None,
    effort: float = 1.0,
) -> DistortionBounds:
    """The interval for two spaces, of which ``a`` is no larger.

    ``members`` are pairs of points that stand for the same node. Trees are searched until the
    interval is ``tol`` wide, or the budgets, which are multiplied by ``effort``, are spent.
    """
    if not (isinstance(a, TreeSpace) and isinstance(b, TreeSpace)):
        return _unsearched(a, b, members)
    if correspondences.is_top_of(a, b):
        return bracket_truncation(a, b, tol=tol, effort=effort)
    found = _unsearched(a, b, members)
    if effort and found.is_open(tol):
        _search(found, a, b, tol, effort)
    return found


def bracket_truncation(
    top: TreeSpace,
    whole: TreeSpace,
    beyond: float = 0.0,
    *,
    tol: float | None = None,
    effort: float = 1.0,
) -> DistortionBounds:
    """The interval for a tree and its first points.

    If ``whole`` may go on for up to ``beyond`` past its nodes, the lower end holds for any tree
    that it could be part of. Landmarks lose nothing by that, since they are points of that tree
    too.
    """
    found = _unsearched(top, whole)
    if beyond:
        found.least = max(found.least - 2 * beyond, whole.diameter - top.diameter)
    if not (effort and found.is_open(tol)):
        return found
    budget = effort * min(3000 * (len(top) + len(whole)), _STEPS_FOR_TRUNCATIONS)
    found.search(Landmarks.of_truncation(top, whole, beyond, *_FEW), tol, budget)
    wanted = tol or _DOUBTFUL * found.least / 2
    if found.is_open(wanted):
        _improve(found, LocalSearch.around(found.best, _CORE_FOR_TRUNCATIONS), tol, effort / 2)
    if found.is_open(wanted):
        found.search(Landmarks.of_truncation(top, whole, beyond, *_MANY), tol, budget)
    return found


def _unsearched(a: Space, b: Space, members: tuple[Ints, Ints] | None = None) -> DistortionBounds:
    slack = rounding(a, b)
    least, lower_method = max(lower_bounds(a, b), key=itemgetter(0))
    candidates = correspondences.from_roots(a, b, members)
    found = DistortionBounds(least, lower_method, next(candidates), slack)
    found.consider(candidates)
    return found


def _search(
    found: DistortionBounds, a: TreeSpace, b: TreeSpace, tol: float | None, effort: float
) -> None:
    """Work on each end in turn, the cheapest steps first."""
    near = found.least <= PRECISION * found.best.distortion
    found.consider(correspondences.from_middles(a, b, near))
    if not found.is_open(tol):
        return
    start, search = found.best, LocalSearch.around(found.best, _CORE_FOR_UNRELATED)
    _improve(found, search, tol, 0)
    if found.is_open(tol):
        found.raise_to(by_long_edges(a, b, found.least, found.best.distortion), "long edges")
    if found.is_open(tol) and len(b) >= _FEWEST_FOR_BRANCHES:
        most = found.best.distortion
        outlines = Outline.of(a, most), Outline.of(b, most)
        found.raise_to(
            by_branches(*outlines, found.least, most, precision_for(tol, most)), "branches"
        )
        if tol is None and effort <= 1:  # The slow searches seldom narrow what this leaves.
            tol = _DOUBTFUL * found.least / 2
    _improve(found, search, tol, effort)
    if found.is_open(tol) and (not search or search.loss > _DOUBTFUL * found.best.distortion):
        _improve(found, LocalSearch.polishing(found.best), tol, effort / 2)
    if found.is_open(tol):
        size = len(a) + len(b)
        steps = np.clip(_STEPS_FOR_EACH_POINT * size, *_STEPS_FOR_UNRELATED)
        budget = effort * min(_STEPS_FOR_EACH_PAIR * size * (size + 30), steps)
        found.search(Landmarks.of_unrelated(found.best, start), tol, budget)


def _improve(
    found: DistortionBounds, search: LocalSearch | None, tol: float | None, effort: float
) -> None:
    if search and found.is_open(tol):
        search.improve(found.goal(tol), effort)
        found.consider([search.correspondence()])


def precision_for(tol: float | None, distortion: float) -> float:
    """The share of a distortion to which a lower bound is worth finding."""
    return PRECISION if tol is None else min(max(tol / distortion, _FINEST_PRECISION), PRECISION)


def rounding(a: Space, b: Space) -> float:
    """A bound on the rounding error of any value here, each being a few sums along paths."""
    if math.isinf(a.diameter + b.diameter):
        raise InputError("the distances overflow a float; scale the centres down")
    largest = max(a.diameter, b.diameter)
    # Multiples of this add up exactly, as the weights of the tree metric do at scale 1 or 1/2.
    grain = 8 * math.ulp(largest)
    weights = np.minimum(np.concatenate([a.edges[2], b.edges[2]]), largest)
    if (np.rint(weights / grain) * grain == weights).all():
        return 0.0
    hops = max(2 * x.tree.depth if isinstance(x, TreeSpace) else len(x) for x in (a, b))
    return 4 * (hops + 2) * math.ulp(1.0) * largest
