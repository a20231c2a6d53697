"""The diameters and heights of subtrees too deep to roll out, by branch and bound."""

import math
from typing import NamedTuple

import numpy as np

from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.fields.limits import Batch, Paths
from cfgraph.metrics.spaces import path_sums

#: The nodes that are kept on each level down to the cut, and below it.
_WIDTH, _WIDTH_BELOW = 64, 8
#: Each level revisits all that was kept, so the search stops after this many nodes.
_MOST_NODES = 100_000


class Span(NamedTuple):
    """What is known of the largest diameter among some subtrees."""

    #: Bounds on it, with the subtrees cut at some depth.
    lower: float
    upper: float
    #: The length of a path that was found with no cut.
    uncut: float


def span(paths: Paths, batch: Batch, depth: int, fine: float = math.inf) -> Span:
    """Measure the subtrees under a batch. Past ``depth``, paths go on to within ``fine``."""
    # The subtrees hang from one root, by edges that no path would take.
    parents, steps = np.r_[-1, np.zeros(len(batch), np.int64)], np.r_[0, [-np.inf] * len(batch)]
    live, ceilings = np.arange(1, len(parents)), paths.ceilings(depth)[0]
    lower = upper = found = 0.0
    while len(batch):
        level = batch.nodes.level
        ends = np.minimum(paths.reach(batch), ceilings[level] if level < depth else np.inf)
        ends = np.minimum(ends, path_sums.ENDLESS)
        found, heights = path_sums.heaviest_path(parents, steps)
        lower = found if level <= depth else lower
        if level >= depth and not fine < ends.max() < path_sums.ENDLESS:
            break
        bounds = path_sums.through(parents, steps, live, ends)
        so_far = path_sums.farthest_outside(parents, steps, heights)[live]
        kept = paths.best(batch, bounds, so_far, _WIDTH if level < depth else _WIDTH_BELOW)
        kept |= _ends_of_one_path(parents, steps, live, so_far, ends)
        kept &= (bounds > found) & (len(parents) < _MOST_NODES and paths.can_refine(level + 1))
        if level < depth:
            upper = max(upper, float(bounds[~kept].max(initial=0)))
        if not kept.any():
            break
        batch, weights, rows, _ = paths.children(batch[kept])
        parents, steps = np.concatenate([parents, live[kept][rows]]), np.append(steps, weights)
        live = np.arange(len(parents) - len(batch), len(parents))
    # Each step, and each sum of steps, may be out in its last few digits.
    error = 4 * math.ulp(1.0) * (batch.nodes.level + 2)
    upper = math.inf if upper >= path_sums.ENDLESS else max(lower, upper) * (1 + error)
    return Span(lower, upper, found * (1 - error))


def cut_heights(paths: Paths, batch: Batch, depth: int) -> tuple[Floats, Floats]:
    """Bounds on the height of the subtree under each node of a batch, cut at ``depth``."""
    ceilings, tops = paths.ceilings(depth)[0], np.arange(len(batch))
    runs, lower, upper = np.zeros((3, len(batch)))
    while len(batch) and batch.nodes.level < depth:
        bounds = runs + np.minimum(paths.reach(batch), ceilings[batch.nodes.level])
        kept = paths.best(batch, bounds, runs, _WIDTH) & (bounds > lower[tops])
        np.maximum.at(upper, tops[~kept], bounds[~kept])
        batch, steps, rows, _ = paths.children(batch[kept])
        tops, runs = tops[kept][rows], runs[kept][rows] + steps
        np.maximum.at(lower, tops, runs)
    return lower, np.maximum(lower, upper)


def _ends_of_one_path(
    parents: Ints, steps: Floats, live: Ints, so_far: Floats, ends: Floats
) -> Bools:
    """Both ends of a promising path. Where many tie, the best nodes may all be at the same end."""
    hopes = np.where(ends < path_sums.ENDLESS, ends, 0)
    one, chosen = int((so_far + hopes).argmax()), np.zeros(len(live), dtype=bool)
    other = (path_sums.from_source(parents, steps, live[one])[live] + hopes).argmax()
    chosen[one] = chosen[other] = True
    return chosen
