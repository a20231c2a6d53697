"""A complete search for partners of some landmarks that keep all their distances within a limit.

The two trees are held as one forest. A landmark is a point of either, and its candidates are points
of the other. The search is backtracking with forward checking. It takes first the landmark with
the fewest candidates for each dead end that it has caused, and restarts so as to use what those
counts have taught it (Boussemart and others, "Boosting systematic search by weighting
constraints"), which is known as the dom/wdeg heuristic.
"""

from typing import NamedTuple

import numpy as np

from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.types import Floats, Ints

FOUND, EXHAUSTED, GAVE_UP = range(3)
_FIRST_RESTART = 16


class Forest(NamedTuple):
    """Trees side by side: each node's parent (-1 at a root), and the weight of the edge into it."""

    parents: Ints
    weights: Floats


class _Distances(NamedTuple):
    """The distances from the two ends of one pair, filled in only as far as they are asked for."""

    values: Floats
    #: A value holds if its stamp is the current one.
    stamps: Ints
    path: Ints


def search(
    forest: Forest,
    landmarks: Ints,
    candidates: Ints,
    starts: Ints,
    failures: Floats,
    limit: float,
    budget: int,
) -> int:
    """Say whether the landmarks have partners, if ``budget`` steps are enough to find out.

    Landmark ``i`` has ``candidates[starts[i] : starts[i + 1]]``, which are shuffled in place so
    that the live ones come first. ``failures`` counts each landmark's dead ends, and is added to.
    """
    n, k = len(forest.parents), len(landmarks)
    known = _Distances(np.zeros(n), np.zeros(n, dtype=np.int64), np.zeros(n, dtype=np.int64))
    # For each depth of the search, the live candidates of each landmark: -1 once it has a partner.
    live = np.empty((k + 1, k), dtype=np.int64)
    live[0] = starts[1:] - starts[:-1]
    room = known, live, np.empty(k + 1, dtype=np.int64), np.arange(k)
    return _backtrack(forest, landmarks, candidates, starts, failures, limit, budget, *room)


@compiled(allocates=False)
def _backtrack(
    forest: Forest,
    landmarks: Ints,
    candidates: Ints,
    starts: Ints,
    failures: Floats,
    limit: float,
    budget: int,
    known: _Distances,
    live: Ints,
    chosen: Ints,
    order: Ints,
) -> int:
    k = len(landmarks)
    chosen[0] = _most_constrained(live[0], failures)
    depth, work, stamp, dead_ends, patience = 0, 0, 0, 0, _FIRST_RESTART
    while depth < k:
        if work > budget:
            return GAVE_UP
        mark = chosen[depth]
        if live[depth, mark] == 0:
            if depth == 0:
                return EXHAUSTED
            depth -= 1
            live[depth, chosen[depth]] -= 1
            continue
        if dead_ends > patience:  # Candidates that were refuted at depth 0 stay so.
            depth, dead_ends, patience = 0, 0, patience + patience // 2
            chosen[0] = _most_constrained(live[0], failures)
            continue
        stamp += 1
        for end in (landmarks[mark], candidates[starts[mark] + live[depth, mark] - 1]):
            work += _start_from(end, forest, known, stamp)
        left = live[depth + 1]
        for i in range(k):
            left[i] = -1 if i == mark else live[depth, i]
        emptied, steps = _prune(
            forest, known, stamp, landmarks, candidates, starts, left, order, limit
        )
        work += steps
        if emptied < 0:
            depth += 1
            chosen[depth] = _most_constrained(left, failures)
        else:
            failures[emptied] += 1
            failures[mark] += 1
            dead_ends += 1
            live[depth, mark] -= 1
    return FOUND


@subroutine()
def _most_constrained(live: Ints, failures: Floats) -> int:
    best, least = -1, np.inf
    for i in range(len(live)):
        if 0 <= live[i] < least * failures[i]:
            best, least = i, live[i] / failures[i]
    return best


@subroutine()
def _start_from(node: int, forest: Forest, known: _Distances, stamp: int) -> int:
    """Record the distances from a node to its ancestors, and count them."""
    distance, steps = 0.0, 0
    while node >= 0:
        known.values[node], known.stamps[node] = distance, stamp
        distance, node, steps = distance + forest.weights[node], forest.parents[node], steps + 1
    return steps


@subroutine(forceinline=True)
def _distance(start: int, forest: Forest, known: _Distances, stamp: int) -> tuple[float, int]:
    """The distance to a node, by a climb to the nearest that is known, and the steps it took."""
    (parents, weights), (values, stamps, path) = forest, known
    node, climbed = start, 0
    while stamps[node] != stamp:
        path[climbed], node, climbed = node, parents[node], climbed + 1
    total = values[node]
    for i in range(climbed - 1, -1, -1):
        node = path[i]
        total += weights[node]
        values[node], stamps[node] = total, stamp
    return total, climbed + 1


@subroutine()
def _prune(
    forest: Forest,
    known: _Distances,
    stamp: int,
    landmarks: Ints,
    candidates: Ints,
    starts: Ints,
    live: Ints,
    order: Ints,
    limit: float,
) -> tuple[int, int]:
    """Drop the candidates that the newest pair rules out.

    Returns a landmark that has none left, or -1, and the number of steps taken. That landmark
    moves to the front of ``order``, since it is the likeliest to end the next try early too.
    """
    steps = len(live)
    for place, mark in enumerate(order):
        if live[mark] < 0:
            continue
        wanted, cost = _distance(landmarks[mark], forest, known, stamp)
        kept = starts[mark]
        for i in range(starts[mark], starts[mark] + live[mark]):
            node = candidates[i]
            found, more = _distance(node, forest, known, stamp)
            cost += more
            if abs(found - wanted) <= limit:
                candidates[i], candidates[kept] = candidates[kept], node
                kept += 1
        live[mark], steps = kept - starts[mark], steps + cost
        if live[mark] == 0:
            for i in range(place, 0, -1):
                order[i] = order[i - 1]
            order[0] = mark
            return mark, steps
    return -1, steps
