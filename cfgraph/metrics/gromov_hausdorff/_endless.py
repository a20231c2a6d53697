"""The interval between two completions, from searches along their paths and with no large rollout.

The upper end is the distortion of pairing equal addresses at every depth. It depends only on the
differences between the two sides' weights, which are followed down where they could matter. The
lower end pairs the branches of the two tops, with bounds on the heights under them.
"""

import math
from typing import NamedTuple

import numpy as np

from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.fields.limits import ROUNDING, Batch, Paths
from cfgraph.metrics.gromov_hausdorff import completions
from cfgraph.metrics.gromov_hausdorff._finite import PRECISION, precision_for
from cfgraph.metrics.gromov_hausdorff.lower import Outline, by_branches
from cfgraph.metrics.spaces import TreeSpace, path_sums
from cfgraph.tree import Tree

#: No search goes deeper than this.
_DEEPEST = 400
#: However little of its budget is left, a search may follow this many nodes on a level.
_LEAST_WIDTH = 64
#: The most nodes of a level that are given children for an outline, and the share of the distortion
#: to which its heights are wanted. On generators 100 to 111 and their fits, all come within 2%.
_WIDTH, _HEIGHTS = 2500, 0.005
#: With no tolerance, ends within this factor are not worth rollouts, which take ten times as long.
_NEAR_ENOUGH = 1.2


class Bounds(NamedTuple):
    """Bounds on the distance, and how much of the upper is owed to paths that were not followed."""

    lower: float
    upper: float
    tail: float
    #: Whether they are as close as is wanted.
    suffice: bool


class Distortion(NamedTuple):
    """The most that a correspondence was seen to change a distance, and the most that it can."""

    seen: float
    most: float
    #: The sum of the longest step that was seen on each level.
    height: float


class _Front(NamedTuple):
    """The nodes of one field that are to be given children, and their numbers in a shared tree."""

    batch: Batch
    nodes: Ints

    def only(self, kept: Bools) -> "_Front":
        return _Front(self.batch[kept[self.nodes]], self.nodes[kept[self.nodes]])


def bracket(a: Paths, b: Paths, tol: float | None, effort: float) -> Bounds | None:
    """Bound the distance between two completions, if their paths have bounds."""
    if not (a.bounded and b.bounded):
        return None
    # A node costs about twice as much here as in a rollout, since its reach is needed too.
    budget = completions.allowance(tol, effort) * min(effort, 1) / 2
    seen, most, height = of_addresses(a, b, tol, budget)
    if most == math.inf:
        return None
    least, is_visible = 0.0, completions.can_resolve(seen / 2, height)
    if is_visible and most / 2 > (tol or 0):
        first, second = (outline(paths, seen) for paths in (a, b))
        if first and second:
            # The order of the sides must not matter, and may sway a search.
            pair = sorted((first, second), key=lambda x: (x.weights.tobytes(), x.most.tobytes()))
            least = by_branches(pair[0], pair[1], 0.0, seen, precision_for(tol, seen))
    lower, upper, tail = max(least - ROUNDING * height, 0.0) / 2, most / 2, (most - seen) / 2
    if tol is not None:
        return Bounds(lower, upper, tail, upper - lower <= tol)
    wanted = lower * (_NEAR_ENOUGH if effort <= 1 else 1 + PRECISION) if is_visible else seen / 2
    return Bounds(lower, upper, tail, upper - min(tail, completions.usual_tail(height)) <= wanted)


def of_addresses(a: Paths, b: Paths, tol: float | None, budget: float) -> Distortion:
    """Bound the distortion of pairing equal addresses, at every depth.

    Glue the trees by address, and weigh each edge by its weight in one less its weight in the
    other. The change in a distance is then the sum along a path. Under a node that sum gains at
    most the first field's reach, and loses at most the second's. Only the nodes on paths that could
    so beat the worst change are given children, and about ``budget`` of them in all.
    """
    fronts = [_Front(paths.refiner.root, np.zeros(1, dtype=np.int64)) for paths in (a, b)]
    # Each side has a row: its weights less the other's, and its reach under the nodes left as ends.
    parents, changes, ends = np.array([-1]), np.zeros((2, 1)), np.zeros((2, 1))
    seen = height = 0.0
    while any(len(front.batch) for front in fronts):
        level = fronts[0].batch.nodes.level + 1
        above, weights, reaches, fronts = _next_level((a, b), fronts, len(parents))
        live, parents = len(parents) + np.arange(len(above)), np.r_[parents, above]
        changes, ends = np.c_[changes, weights - weights[::-1]], np.c_[ends, 0 * reaches]
        seen, height = _heaviest(parents, changes), height + float(weights.max(initial=0))
        # No work can bring the bound under what the ends that were left already allow.
        goal = max(_goal(seen, height, tol), _heaviest(parents, changes + ends))
        rows = zip(changes + ends, reaches, strict=True)
        bounds = np.maximum(*(path_sums.through(parents, x, live, reach) for x, reach in rows))
        kept = np.zeros(len(parents), dtype=bool)
        if level < _DEEPEST and a.can_refine(level + 1) and b.can_refine(level + 1):
            highest = np.argsort(-bounds, kind="stable")[: int(max(budget / 2, _LEAST_WIDTH))]
            kept[live[highest]] = bounds[highest] > goal
        ends[:, live], budget = np.where(kept[live], 0, reaches), budget - kept.sum()
        if ends.max() >= path_sums.ENDLESS:
            return Distortion(seen, math.inf, height)
        fronts = [front.only(kept) for front in fronts]
    most = max(_heaviest(parents, changes + ends), 2 * ends.max()) + ROUNDING * height
    return Distortion(seen, float(most), height)


def _next_level(
    sides: tuple[Paths, Paths], fronts: list[_Front], first: int
) -> tuple[Ints, Floats, Floats, list[_Front]]:
    """The parents, weights, reaches and fronts of the children, numbered from ``first``."""
    k = max(paths.refiner.k for paths in sides)
    grown = [paths.children(front.batch) for paths, front in zip(sides, fronts, strict=True)]
    keys = [old.nodes[new.parents] * k + new.slots for old, new in zip(fronts, grown, strict=True)]
    shared, later = np.union1d(*keys), []
    weights, reaches = np.zeros((2, 2, len(shared)))
    for side, children in enumerate(grown):
        rows = shared.searchsorted(keys[side])
        # A parent's bound is nearly as tight as its children's own, and serves them all.
        reaches[side, rows] = sides[side].reach(fronts[side].batch, 1)[children.parents]
        weights[side, rows] = children.steps
        later.append(_Front(children.batch, first + rows))
    return shared // k, weights, np.minimum(reaches, path_sums.ENDLESS), later


def _goal(seen: float, height: float, tol: float | None) -> float:
    """A bound on the distortion that is near enough to what has been seen."""
    if tol is not None:
        return seen + tol / 2
    if completions.can_resolve(seen / 2, height):
        return seen * (1 + PRECISION)
    return seen + completions.usual_tail(height)


def _heaviest(parents: Ints, weights: Floats) -> float:
    return float(max(path_sums.heaviest_path(parents, row)[0] for row in weights))


def outline(paths: Paths, distortion: float) -> Outline | None:
    """As much of a completion as matters at some distortion, if its heights have bounds.

    The nodes that may be tallest are grown. The others are as tall as some path under them, and no
    taller than their reach.
    """
    margin = cut = _HEIGHTS * distortion
    batch, nodes, count = paths.refiner.root, np.zeros(1, dtype=np.int64), 1
    parents, weights, least, most = [np.array([-1])], [np.zeros(1)], [np.zeros(1)], [np.zeros(1)]
    while len(batch):
        batch, steps, rows, _ = paths.children(batch)
        reach, level = paths.reach(batch), batch.nodes.level
        kept = paths.best(batch, reach, steps, _WIDTH) & (reach > cut)
        kept &= level < _DEEPEST and paths.can_refine(level + 1)
        if (cut := reach[~kept].max(initial=cut)) == math.inf:
            return None
        # A family's height is its tallest member's, so one path from each is enough.
        tallest, found = _best_of_each(rows, steps + reach), np.zeros(len(batch))
        tallest = tallest[~kept[tallest]]
        found[tallest] = _descents(paths, batch[tallest], margin)
        parents.append(nodes[rows])
        weights.append(steps)
        least.append(found)
        most.append(np.where(kept, 0, np.maximum(reach, found)))
        batch, nodes, count = batch[kept], count + np.flatnonzero(kept), count + len(batch)
    tree = Tree(np.concatenate(parents))
    space = TreeSpace(tree, np.concatenate(weights), tree.ranks)
    return Outline.of(space, distortion, (np.concatenate(least), np.concatenate(most)))


def _descents(paths: Paths, batch: Batch, margin: float) -> Floats:
    """The length of a path under each node, which takes the longest step until that is short."""
    lengths, starts = np.zeros(len(batch)), np.arange(len(batch))
    while len(batch) and batch.nodes.level < _DEEPEST and paths.can_refine(batch.nodes.level + 1):
        batch, steps, rows, _ = paths.children(batch)
        taken = _best_of_each(rows, steps)
        lengths[starts[rows[taken]]] += steps[taken]
        taken = taken[steps[taken] > margin]
        batch, starts = batch[taken], starts[rows[taken]]
    return lengths


def _best_of_each(families: Ints, scores: Floats) -> Ints:
    """The row that scores highest in each family."""
    order = np.lexsort((-scores, families))
    return order[np.diff(families[order], prepend=-1) > 0]
