"""Improving a correspondence between two trees, with no regard for their roots or levels.

This is large neighbourhood search (Shaw, 1998). Each round takes back the partners of the points
round the worst pair, and assigns them again, the most isolated first. A large tree is stood in for
by its *core*, a net of its points.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.types import Floats, Ints
from cfgraph.metrics.gromov_hausdorff import _nets
from cfgraph.metrics.gromov_hausdorff.upper._coordinate_descent import Frame, reassign
from cfgraph.metrics.gromov_hausdorff.upper._distortion import Room, room_for, worst_change
from cfgraph.metrics.gromov_hausdorff.upper.correspondences import Correspondence, measured_pairs
from cfgraph.metrics.spaces import distance_between

_ROUNDS = 120
#: Cores say nothing useful unless their radius is below this share of the distortion.
_COARSEST = 0.2
#: A core need be no finer than this share, of which it loses twice as much, unless it is tiny.
_FINE_ENOUGH, _TINY = 0.03, 200
#: A polish moves at most this many pairs in a round, among at most this many points of each tree.
_MOST_FREED, _CORE_FOR_POLISH = 600, 8000
#: How many times smaller than the distortion the unit of the costs is. A soft cost lets many
#: points drift together, and a sharp one attends to the worst.
_SHARP, _SOFT_TO_SHARP = 25, (4, 6, 9, 13, 18, 25)
#: A compiled loop returns, and so can be interrupted, after about this many steps.
_STEPS_AT_ONCE = 20_000_000


class _Maps(NamedTuple):
    """A partner for each point of the first core, then for each of the second."""

    xs: Ints
    ys: Ints
    distortion: float
    #: Two pairs that suffer that distortion.
    worst: tuple[int, int]


class LocalSearch:
    """Correspondences under improvement: a given one, and one grown from the trees' middles."""

    def __init__(self, start: Correspondence, cores: list[_nets.Core], polish: bool) -> None:
        self._whole, self._cores = (start.a.skeleton, start.b.skeleton), cores
        self._a, self._b = a, b = [core.space for core in self._cores]
        self._frames = Frame.of(a), Frame.of(b)
        (in_a, gaps_a), (in_b, gaps_b) = (_nets.farthest_first(x, len(x)) for x in (a, b))
        self._order = np.r_[in_a, len(a) + in_b][np.argsort(-np.r_[gaps_a, gaps_b], kind="stable")]
        self._rng = np.random.default_rng(0)
        self._reach = min(len(self._order), _MOST_FREED) if polish else len(self._order)
        given = self._on_cores(start)
        self._found = [given] if polish else [self._relaxed(given, start), self._grown(start)]

    @classmethod
    def around(cls, start: Correspondence, size: int) -> LocalSearch | None:
        """A search on cores of up to ``size`` points, unless those are too coarse to help."""
        cores = _cores(start, size)
        return None if cores is None else cls(start, cores, polish=False)

    @classmethod
    def polishing(cls, start: Correspondence) -> LocalSearch | None:
        """A search on cores too large to place all their points, which moves only the worst."""
        cores = _cores(start, _CORE_FOR_POLISH)
        return None if cores is None else cls(start, cores, polish=True)

    @property
    def loss(self) -> float:
        """The most by which the points outside the cores may add to the distortion."""
        return 2 * max(core.radius for core in self._cores)

    def improve(self, goal: float, effort: float) -> None:
        """Work on each, then on the best, until the distortion is ``goal`` or the rounds end."""
        rounds = effort * min(_ROUNDS, len(self._order))
        if not rounds:
            return
        for i, maps in enumerate(self._found):
            self._found[i] = self._improved(maps, goal, round(rounds / 4))
        self._found = [self._improved(self._best, goal, round(rounds / 2))]

    def correspondence(self) -> Correspondence:
        """The best so far, between the whole trees."""
        (first, second), best = self._cores, self._best
        xs, ys = first.points[best.xs], second.points[best.ys]
        return measured_pairs(*self._whole, xs, ys, "local search")

    @property
    def _best(self) -> _Maps:
        return min(self._found, key=lambda maps: maps.distortion)

    def _on_cores(self, start: Correspondence) -> _Maps:
        (first, second), (xs, ys) = self._cores, start.pairs
        to_b, to_a = (np.empty(len(space), dtype=np.int64) for space in self._whole)
        to_b[xs], to_a[ys] = second.nearest[ys], first.nearest[xs]
        xs = np.concatenate([np.arange(len(self._a)), to_a[second.points]])
        ys = np.concatenate([to_b[first.points], np.arange(len(self._b))])
        return _placed(*self._frames, xs, ys, self._order[:0], start.distortion)

    def _relaxed(self, maps: _Maps, start: Correspondence) -> _Maps:
        """The given correspondence, after each point has moved a few times."""
        best = maps
        for sharpness in _SOFT_TO_SHARP:
            order, unit = self._rng.permutation(len(self._order)), start.distortion / sharpness
            maps = _placed(*self._frames, maps.xs.copy(), maps.ys.copy(), order, unit)
            best = maps if maps.distortion < best.distortion else best
        return best

    def _grown(self, start: Correspondence) -> _Maps:
        n, m = len(self._a), len(self._b)
        xs, ys = np.full((2, n + m), -1)
        xs[:n], ys[n:] = np.arange(n), np.arange(m)
        middle = self._a.eccentricities.argmin()
        ys[middle] = self._b.eccentricities.argmin()
        order = self._order[self._order != middle]
        return _placed(*self._frames, xs, ys, order, start.distortion / _SHARP)

    def _improved(self, maps: _Maps, goal: float, rounds: int) -> _Maps:
        at_once = max(_STEPS_AT_ONCE // (self._reach * len(self._order)), 1)
        for done in range(0, rounds, at_once):
            if self._best.distortion <= goal or maps.distortion <= goal:
                break
            count = min(at_once, rounds - done)
            ends = self._rng.integers(2, size=count)
            sizes = (self._reach * 2 ** self._rng.uniform(-5, -0.5, count)).astype(np.int64)
            maps = _rounds(*self._frames, maps, self._order, ends, sizes, goal)
        return maps


def _cores(start: Correspondence, size: int) -> list[_nets.Core] | None:
    spaces, coarsest = (start.a.skeleton, start.b.skeleton), _COARSEST * start.distortion
    if any(len(space) > size and _nets.net(space, coarsest).sum() > size for space in spaces):
        return None
    enough = (int(_nets.net(space, _FINE_ENOUGH * start.distortion).sum()) for space in spaces)
    sizes = (min(size, max(count, _TINY)) for count in enough)
    return [_nets.core(space, n, coarsest) for space, n in zip(spaces, sizes, strict=True)]


def _placed(a: Frame, b: Frame, xs: Ints, ys: Ints, order: Ints, unit: float) -> _Maps:
    return _searched(a, b, xs, ys, order, unit, order, order[:0], order[:0], 0.0)


def _rounds(
    a: Frame, b: Frame, maps: _Maps, order: Ints, ends: Ints, sizes: Ints, goal: float
) -> _Maps:
    """In each round, place again about ``size`` pairs that are near one ``end`` of the worst."""
    return _searched(a, b, maps.xs, maps.ys, order[:0], 1.0, order, ends, sizes, float(goal))


def _searched(
    a: Frame,
    b: Frame,
    xs: Ints,
    ys: Ints,
    first: Ints,
    unit: float,
    order: Ints,
    ends: Ints,
    sizes: Ints,
    goal: float,
) -> _Maps:
    """Place the ``first`` pairs, and then make any rounds. One compiled loop serves for both."""
    best, freed = np.array([xs, ys]), np.empty(len(xs), dtype=np.int64)
    freed[: len(first)] = first
    room = best.copy(), np.empty(best.shape), room_for(len(xs))
    distortion, worst = _search(
        a, b, best, freed, len(first), unit, order, ends, sizes, goal, *room
    )
    return _Maps(best[0], best[1], distortion, worst)


@compiled(allocates=False)
def _search(
    a: Frame,
    b: Frame,
    best: Ints,
    freed: Ints,
    count: int,
    unit: float,
    order: Ints,
    ends: Ints,
    sizes: Ints,
    goal: float,
    tried: Ints,
    spare: Floats,
    room: Room,
) -> tuple[float, tuple[int, int]]:
    """Place the first ``count`` pairs in ``freed``, make the rounds, and keep the ``best``."""
    xs, ys, gaps, shuffled = tried[0], tried[1], spare[0], spare[1]
    least, witness = np.inf, (0, 0)
    for turn in range(len(sizes) + 1):
        reassign(a, b, xs, ys, freed[:count], unit)
        distortion, i, j = worst_change(a.paths, a.parents, xs, b.paths, b.parents, ys, room)
        source, target = best, tried
        if distortion <= least * (1 + 1e-12):
            source, target, least, witness = tried, best, distortion, (i, j)
        for pair in range(len(xs)):
            target[0, pair], target[1, pair] = source[0, pair], source[1, pair]
        if turn == len(sizes) or least <= goal:
            break
        worst = witness[ends[turn]]
        for pair in range(len(xs)):
            in_a = distance_between(a.paths, xs[worst], xs[pair])
            in_b = distance_between(b.paths, ys[worst], ys[pair])
            gaps[pair] = shuffled[pair] = in_a if in_a < in_b else in_b
        # Distances that tie may differ by rounding, which must not decide what is freed.
        radius = _select(shuffled, sizes[turn]) + 1e-9 * least
        freed[0], count, unit = worst, 1, least / _SHARP
        for pair in order:
            if gaps[pair] <= radius and pair != worst:
                freed[count], count = pair, count + 1
        for place in range(count):
            pair = freed[place]
            tried[1 if pair < len(a.parents) else 0, pair] = -1
    return least, witness


@subroutine()
def _select(values: Floats, rank: int) -> float:
    """The value that sorting would put in one place, by Hoare's quickselect. It shuffles them."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, i, j = values[rank], low, high
        while i <= j:
            if values[i] < pivot:
                i += 1
            elif pivot < values[j]:
                j -= 1
            else:
                values[i], values[j], i, j = values[j], values[i], i + 1, j - 1
        low, high = i if j < rank else low, j if rank < i else high
    return values[rank]
