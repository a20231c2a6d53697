"""k-means on every node of a level at once.

A level can have many thousands of small nodes, so the loop over them is compiled. Each runs greedy
k-means++ and then Lloyd's iteration, skipping points whose bounds show that they cannot move
(Hamerly, "Making k-means even faster", 2010).

``mass`` is a weight for each point. numba compiles the case of ``None`` apart, so it costs nothing.
Compiled code does not hear Ctrl-C, so it runs in threads, and gives up once ``stop[0]`` is set.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from cfgraph._base import memory
from cfgraph._base.compiling import compiled, subroutine, thread_count
from cfgraph._base.types import Bools, Floats, Ints

_MAX_ITERATIONS = 300
#: A large node first converges on this many of its points for each centre.
_SAMPLE = 256
_GOLDEN = (math.sqrt(5) - 1) / 2
#: Distances that agree this closely count as a tie, whichever way they were rounded.
_TIE = 1 + 1e-10

_FASTMATH = {"reassoc", "contract"}
_subroutine = subroutine(fastmath=_FASTMATH, error_model="numpy")


class _Room(NamedTuple):
    """One thread's working space, which serves each group in turn."""

    #: Rows of numbers, one for each point of the largest group.
    per_point: Floats
    #: Three rows of a number for each centre, and two tables of a vector for each.
    per_centre: Floats
    vectors: Floats
    #: The points on trial as the next centre, and the error that each would leave.
    candidates: Ints
    costs: Floats


def split_level(
    points: Floats,
    weights: Floats | None,
    groups: Ints,
    rows: Ints,
    k: int,
    rng: np.random.Generator,
) -> tuple[Ints, Floats]:
    """Split each group of rows, ``rows[groups[i]:groups[i + 1]]``, at most ``k`` ways.

    Returns a label for each of ``rows``, and centres ``(groups, k, d)``. A group with few distinct
    points leaves some labels unused. Every point ends strictly nearest to its own centre, so that
    descending the tree finds it again whatever order the siblings are then put in.
    """
    n, trials = len(groups) - 1, 2 + int(math.log(k))
    memory.require(
        8 * n * k * (trials + 2 * points.shape[1]), f"k-means with k={k:,}", "choose a smaller k"
    )
    mass = None if weights is None else weights / weights.max()
    draws = rng.random((n, k, trials))
    centres, started = np.zeros((n, k, points.shape[1])), np.zeros(n, dtype=bool)
    size = _SAMPLE * k
    if len(large := np.flatnonzero(np.diff(groups) > 2 * size)):
        # Steps of the golden ratio spread evenly, and fall in with no period of the rows.
        shares = np.arange(size, dtype=np.float64) * _GOLDEN % 1
        samples = [_draw(rows[groups[i] : groups[i + 1]], mass, shares) for i in large]
        bounds, rough, full = size * np.arange(len(large) + 1), centres[large], started[large]
        _in_threads(points, None, bounds, np.concatenate(samples), draws[large], rough, full)
        centres[large], started[large] = rough, full
    return _in_threads(points, mass, groups, rows, draws, centres, started), centres


def _draw(members: Ints, mass: Floats | None, shares: Floats) -> Ints:
    """The members that lie at these shares of the way through the total mass."""
    if mass is None:
        return members[(shares * len(members)).astype(np.int64)]
    running = np.cumsum(mass[members])
    return members[np.searchsorted(running[:-1], shares * running[-1], side="right")]


def _in_threads(
    points: Floats,
    mass: Floats | None,
    groups: Ints,
    rows: Ints,
    draws: Floats,
    centres: Floats,
    started: Bools,
) -> Ints:
    """Fill in the centres of each group, and return the labels of ``rows``.

    ``started`` marks the groups that have ``k`` distinct centres to start from, and is updated.
    """
    (_, k, trials), threads = draws.shape, thread_count()
    labels, sizes, stop = np.empty(len(rows), dtype=np.int64), np.diff(groups), np.zeros(1, bool)
    cuts = np.unique(np.searchsorted(groups, np.linspace(0, len(rows), 8 * threads + 1)))

    def work(first: int, last: int) -> None:
        room = _Room(
            np.empty((trials + 1, sizes[first:last].max(initial=0))),
            np.empty((3, k)),
            np.empty((2, k, points.shape[1])),
            np.empty(trials, dtype=np.int64),
            np.empty(trials),
        )
        _split_groups(
            points, mass, groups, rows, draws, centres, started, labels, first, last, room, stop
        )

    work(0, 0)  # Any compiling happens in this thread, which can be interrupted.
    with ThreadPoolExecutor(threads) as pool:
        try:
            list(pool.map(work, cuts[:-1], cuts[1:]))
        finally:
            stop[0] = True
    return labels


@compiled(allocates=False, fastmath=_FASTMATH, error_model="numpy")
def _split_groups(
    points: Floats,
    mass: Floats | None,
    groups: Ints,
    rows: Ints,
    draws: Floats,
    centres: Floats,
    started: Bools,
    labels: Ints,
    first: int,
    last: int,
    room: _Room,
    stop: Bools,
) -> None:
    for group in range(first, last):
        if stop[0]:
            return
        span = slice(groups[group], groups[group + 1])
        members, own, seeds = rows[span], labels[span], centres[group]
        if not started[group]:
            count = _seed(points, members, mass, draws[group], seeds, room, stop)
            started[group], seeds = count == len(seeds), seeds[:count]
        if _lloyd(points, members, mass, seeds, own, room, stop):
            _recentre(points, members, mass, seeds, own, room)


@_subroutine
def _squared(a: Floats, i: int, b: Floats, j: int) -> float:
    total = 0.0
    for axis in range(a.shape[1]):
        total += (a[i, axis] - b[j, axis]) ** 2
    return total


@_subroutine
def _place_at(members: Ints, mass: Floats | None, share: float) -> int:
    """The place among the members of the one that :func:`_draw` gives for one share."""
    if mass is None:
        return math.floor(share * len(members))
    remaining, place = 0.0, 0
    for i in range(len(members)):
        remaining += mass[members[i]]
    remaining *= share
    while place < len(members) - 1 and remaining >= mass[members[place]]:
        remaining, place = remaining - mass[members[place]], place + 1
    return place


@_subroutine
def _seed(
    points: Floats,
    members: Ints,
    mass: Floats | None,
    draws: Floats,
    centres: Floats,
    room: _Room,
    stop: Bools,
) -> int:
    """Choose distinct starting centres, and return how many there are."""
    m, (k, trials) = len(members), draws.shape
    tried, gaps = room.per_point, room.per_point[trials]
    candidates, costs = room.candidates, room.costs
    candidates[0] = members[_place_at(members, mass, draws[0, 0])]
    for count in range(k):
        running = trials if count else 1
        for t in range(running):
            costs[t] = 0
        for i in range(m):
            weight, gap = 1.0 if mass is None else mass[members[i]], gaps[i] if count else np.inf
            for t in range(running):
                cost = weight * _squared(points, members[i], points, candidates[t])
                tried[t, i] = cost = cost if cost < gap else gap
                costs[t] += cost
        best = 0
        for t in range(running):
            best = t if costs[t] < costs[best] else best
        for axis in range(points.shape[1]):
            centres[count, axis] = points[candidates[best], axis]
        if costs[best] == 0 or count + 1 == k or stop[0]:
            return count + 1
        for i in range(m):
            gaps[i] = tried[best, i]
        for t in range(trials):  # Draw in proportion to the squared gap, times the mass.
            remaining = draws[count + 1, t] * costs[best]
            for i in range(m):
                if remaining < 0:
                    break
                if gaps[i] > 0:
                    candidates[t] = members[i]
                    remaining -= gaps[i]
    return k


@_subroutine
def _lloyd(
    points: Floats,
    members: Ints,
    mass: Floats | None,
    centres: Floats,
    labels: Ints,
    room: _Room,
    stop: Bools,
) -> bool:
    """Alternate labels and centres, ending with labels. Returns whether they converged."""
    m, (k, dim), largest_shift = len(members), centres.shape, 0.0
    # Bounds on the distance to a point's own centre, and to any other.
    upper, lower = room.per_point[0], room.per_point[1]
    for i in range(m):
        upper[i], lower[i], labels[i] = np.inf, 0, -1
    # Sums are kept relative to the starting centres, which suits data far from the origin.
    origins, sums = room.vectors[0], room.vectors[1]
    counts, totals, shifts = room.per_centre[0], room.per_centre[1], room.per_centre[2, :k]
    for label in range(k):
        counts[label] = totals[label] = shifts[label] = 0
        for axis in range(dim):
            origins[label, axis], sums[label, axis] = centres[label, axis], 0

    def move(i: int, to: int) -> None:
        for label, sign in ((labels[i], -1.0), (np.int64(to), 1.0)):
            if label >= 0:
                counts[label] += sign
                weight = sign if mass is None else sign * mass[members[i]]
                totals[label] += weight
                for axis in range(dim):
                    sums[label, axis] += weight * (points[members[i], axis] - origins[label, axis])
        labels[i] = to

    for iteration in range(_MAX_ITERATIONS):
        moved, tied, rival = False, -1, -1
        for i in range(m):
            upper[i] += shifts[labels[i]]
            lower[i] -= largest_shift
            if upper[i] * _TIE < lower[i]:
                continue
            if stop[0]:
                return False
            best, second, upper[i], lower[i] = _two_nearest(points, members[i], centres)
            if labels[i] >= 0 and upper[i] * _TIE >= lower[i] and labels[i] in (best, second):
                tied, rival = i, best + second - labels[i]
            elif best != labels[i]:
                move(i, best)
                moved = True
        if not moved and tied < 0:
            return True
        if iteration == _MAX_ITERATIONS - 1:
            break
        if not moved:  # Handing over a tied point lowers the error once the centres follow it.
            move(tied, rival)
        largest_shift = 0.0
        for label in range(k):
            shift = 0.0
            for axis in range(dim if counts[label] and totals[label] > 0 else 0):
                mean = origins[label, axis] + sums[label, axis] / totals[label]
                shift += (mean - centres[label, axis]) ** 2
                centres[label, axis] = mean
            shifts[label] = shift = math.sqrt(shift)
            largest_shift = shift if shift > largest_shift else largest_shift
    return False


@_subroutine
def _two_nearest(points: Floats, row: int, centres: Floats) -> tuple[int, int, float, float]:
    best, second, least, next_least = 0, 0, np.inf, np.inf
    for label in range(len(centres)):
        squared = _squared(points, row, centres, label)
        if squared < least:
            best, second, least, next_least = label, best, squared, least
        elif squared < next_least:
            second, next_least = label, squared
    return best, second, math.sqrt(least), math.sqrt(next_least)


@_subroutine
def _recentre(
    points: Floats, members: Ints, mass: Floats | None, centres: Floats, labels: Ints, room: _Room
) -> None:
    """Remove the rounding of running sums, so that equal points have exactly their own centre."""
    sums, totals = room.vectors[0], room.per_centre[0]
    for label in range(len(centres)):
        totals[label] = 0
    for i in range(len(members)):
        label, weight = labels[i], 1.0 if mass is None else mass[members[i]]
        for axis in range(0 if totals[label] else centres.shape[1]):
            centres[label, axis], sums[label, axis] = points[members[i], axis], 0
        totals[label] += weight
        for axis in range(centres.shape[1]):
            sums[label, axis] += weight * (points[members[i], axis] - centres[label, axis])
    for label in range(len(centres)):
        for axis in range(centres.shape[1] if totals[label] else 0):
            centres[label, axis] += sums[label, axis] / totals[label]
