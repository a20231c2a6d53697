"""A lower bound on the distortion between a completion and a truncation too deep to roll out.

Follow the path to the completion's tallest tail. Under a correspondence of distortion ``t``, each
long edge on it has a partner edge in the truncation, whose weight is within ``t`` of its own (see
``gromov_hausdorff/lower/_long_edges.py``). The far sides of these edges are nested, so the far
sides of their partners are too, and the partners form a *chain* with gaps of at most ``3 t``.

Once a chain points away from the root, each further partner is at least one level deeper. So the
subtree at the end of a long path is paired with one of a few subtrees near the bottom of the
truncation. Then ``t`` is at least the difference of their diameters, or of their heights with
their edges, or what landmarks show of two such small trees. Only lengths of about the tail's own
size are subtracted, so the bound keeps its digits at any depth.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cfgraph._base.types import Floats, Ints
from cfgraph.fields.limits import ROUNDING, Batch, Longest, Paths
from cfgraph.metrics.depths._spans import cut_heights, span
from cfgraph.metrics.gromov_hausdorff.lower import LONG, Landmarks
from cfgraph.metrics.spaces import TreeSpace
from cfgraph.tree import Tree, depth_of_width

#: The most chains that are followed one by one, and the most nodes under which one may yet start.
_MOST_CHAINS, _MOST_STARTS = 100, 5000
#: The nodes that are looked at for the heights of the root's branches.
_TOP_NODES = 300
#: Landmarks are tried against at most this many subtrees, each with at most so many nodes.
_MOST_RIVALS, _MOST_NODES = 12, 8000
#: How many landmarks there are, from how many generations, and the steps of one search for them.
_LANDMARKS, _STEPS = (48, 3), 500_000
#: Under the cut, this many nodes are followed on each level.
_WIDTH = 128
#: Heights are compared unless the bound is already this share of the most that they could give.
_WORTH_A_TRY = 0.9


class _Partners(NamedTuple):
    """Where the partner of one edge can be: among some edges, or on this level or a deeper one."""

    #: The nodes that they lead to, and their weights, from the shallowest.
    edges: list[tuple[Batch, Floats]]
    level: int


class _Path:
    """The node on each level of a path, which is walked only as far as it is asked for."""

    def __init__(self, paths: Paths, slots: Ints) -> None:
        self._paths, self._slots, self._nodes = paths, slots, [paths.refiner.root]

    def __getitem__(self, level: int) -> Batch:
        for slot in self._slots[len(self._nodes) - 1 : level]:
            children = self._paths.children(self._nodes[-1])
            self._nodes.append(children.batch[children.slots == slot])
        return self._nodes[level]


def by_chains(paths: Paths, tail: Longest, depth: int, least: float, goal: float) -> float:
    """Raise ``least``, a bound on the distortion, until it is ``goal`` or can go no higher."""
    # Below this distortion, all the edges down to each level are long.
    limits = np.r_[np.inf, np.minimum.accumulate(tail.steps[: depth + 1]) / LONG * (1 - ROUNDING)]
    limits, own = np.minimum(limits, 2 * tail.upper), _Path(paths, tail.slots)
    # The far side of an edge that points to the root holds one of its two tallest branches.
    rooms, usable = _second_branch(paths, depth) - 2 * limits, np.flatnonzero(limits > least)[1:]
    if (first := next((i for i in usable.tolist() if paths.reach(own[i])[0] < rooms[i]), 0)) == 0:
        return least
    # No level gives more than its limit, so only distortions up to this need be thought of.
    most = float(limits[first])
    surely_long = min(int(np.sum(limits >= most)) - 1, depth)
    levels = sorted(
        {surely_long, surely_long + 1, depth, depth + 1} & {*usable[first - 1 :].tolist()}
    )
    fine = tail.lower / 100
    for level, partners in _follow(paths, tail.steps, depth, most, first, levels).items():
        if least >= goal or limits[level] <= least:
            break
        limit, below = limits[level], tail.steps[level:].sum()
        ours = max(span(paths, own[level], level, fine).uncut, below)
        least = max(least, min(limit, _by_diameters(paths, partners, depth, ours, least)))
        # The path itself may be its own partner, and is short by no more than the tail.
        if least < _WORTH_A_TRY * (high := min(limit, tail.lower)):
            heights = below, paths.reach(own[level])[0]
            gap = _by_heights(paths, partners, depth, tail.steps[level - 1], heights, high)
            least = max(least, gap)
        if least < min(goal, limit) and partners.level > depth >= level:
            rivals = [x[row : row + 1] for x, _ in partners.edges for row in range(len(x))]
            least = _by_landmarks(paths, own[level], rivals, depth, fine, least, limit)
    return float(least)


def _by_diameters(
    paths: Paths, partners: _Partners, depth: int, ours: float, least: float
) -> float:
    """How much wider a subtree is than any partner's, or 0 if that is no more than ``least``."""
    ours, theirs = (
        ours * (1 - ROUNDING),
        np.append(paths.ceilings(depth)[1], -np.inf)[partners.level],
    )
    for batch, _ in partners.edges:
        if ours - theirs <= least:
            return 0.0
        if (wide := 2 * paths.reach(batch) > theirs).any():
            theirs = max(theirs, span(paths, batch[wide], depth).upper)
    return float(ours - theirs * (1 + ROUNDING))


def _by_heights(
    paths: Paths,
    partners: _Partners,
    depth: int,
    weight: float,
    heights: tuple[float, float],
    gap: float,
) -> float:
    """The least, up to ``gap``, by which an edge with its height differs from any partner's."""
    shortest, tallest = (
        (weight + heights[0]) * (1 - ROUNDING),
        (weight + heights[1]) * (1 + ROUNDING),
    )
    if partners.level <= depth:  # These were not found, and their weights may make up half.
        ceiling = paths.ceilings(depth)[0][partners.level]
        gap = min(gap, (heights[0] * (1 - ROUNDING) - ceiling * (1 + ROUNDING)) / 2)
    for batch, weights in partners.edges:
        if gap > 0 and (near := shortest - weights - paths.reach(batch) < gap).any():
            low, high = (weights[near] + x for x in cut_heights(paths, batch[near], depth))
            gap = min(gap, np.maximum(shortest - high, low - tallest).min())
    return float(gap)


def _by_landmarks(
    paths: Paths, own: Batch, rivals: list[Batch], depth: int, fine: float, low: float, high: float
) -> float:
    """A distortion from ``low`` to ``high`` at which no rival can partner ``own``."""
    levels, tallest = depth - own.nodes.level, depth - min(x.nodes.level for x in [own, *rivals])
    if len(rivals) > _MOST_RIVALS or tallest > depth_of_width(_MOST_NODES, paths.refiner.k):
        return low
    whole, beyond = _subtree(paths, own, depth, 3 * fine)
    if whole.tree.depth <= levels or beyond == np.inf:
        return low
    cuts = np.flatnonzero(whole.tree.node_levels == levels)
    for rival in rivals:
        top = _subtree(paths, rival, depth, np.inf)[0]
        marks = Landmarks.under(cuts, top, whole, beyond, *_LANDMARKS)
        if (
            not marks.rules_out(high, _STEPS)
            and (high := marks.bound(low, high, 0.05, _STEPS)) <= low
        ):
            return low
    return max(low, high - ROUNDING * whole.diameter)


def _subtree(paths: Paths, batch: Batch, depth: int, fine: float) -> tuple[TreeSpace, float]:
    """All under one node down to ``depth``, then its tallest tails, and how far the rest go on."""
    parents, weights, nodes, beyond = [np.array([-1])], [np.zeros(1)], np.zeros(1, np.int64), 0.0
    count = 1
    while len(batch):
        if batch.nodes.level >= depth:
            reach = paths.reach(batch)
            kept = paths.best(batch, reach, reach, _WIDTH) & (reach > fine)
            kept &= count < 2 * _MOST_NODES and paths.can_refine(batch.nodes.level + 1)
            beyond = max(beyond, float(reach[~kept].max(initial=0)))
            if not kept.any():
                break
            batch, nodes = batch[kept], nodes[kept]
        batch, steps, rows, _ = paths.children(batch)
        parents.append(nodes[rows])
        weights.append(steps)
        nodes, count = np.arange(count, count + len(batch)), count + len(batch)
    tree = Tree(np.concatenate(parents))
    return TreeSpace(tree, np.concatenate(weights), tree.ranks), beyond


def _second_branch(paths: Paths, depth: int) -> float:
    """A height that two of the root's branches reach in the truncation."""
    batch, runs, _, _ = paths.children(paths.refiner.root)
    branches, heights = np.arange(len(batch)), np.r_[runs, 0.0, 0.0]
    while batch.nodes.level < depth and 0 < len(batch) * paths.refiner.k <= _TOP_NODES:
        batch, steps, rows, _ = paths.children(batch)
        runs, branches = runs[rows] + steps, branches[rows]
        np.maximum.at(heights, branches, runs)
    return float(np.sort(heights)[-2]) * (1 - ROUNDING)


def _follow(
    paths: Paths, steps: Floats, depth: int, most: float, first: int, levels: list[int]
) -> dict[int, _Partners]:
    """The possible partners of the path's edges into some ``levels``, going down the truncation.

    A chain may start anywhere, with a partner for the edge into level ``first``. Each row of a
    batch is a node on some chain, and ``matched`` is the level of the last edge with a partner.
    """
    rests, slack = np.cumsum(steps[::-1])[::-1] * (1 - ROUNDING), most + ROUNDING * steps
    batch, matched, found = paths.refiner.root, np.array([first - 1]), defaultdict(list)
    while levels and len(batch) and batch.nodes.level < depth:
        if len(batch) > _MOST_STARTS or np.sum(matched >= first) > _MOST_CHAINS:
            break
        children, weights, rows, _ = paths.children(batch)
        matched = matched[rows]
        goes_on = np.abs(weights - steps[matched]) <= slack[matched]
        waits = (matched < first) | (weights <= 3 * most)
        for level in levels:
            if (arrived := goes_on & (matched == level - 1)).any():
                found[level].append((children[arrived], weights[arrived]))
        rows = np.concatenate([np.flatnonzero(goes_on), np.flatnonzero(waits)])
        matched = np.concatenate([matched[goes_on] + 1, matched[waits]])
        batch, matched = children[rows[matched < levels[-1]]], matched[matched < levels[-1]]
        if len(batch):  # The rest of the path needs partners under the node.
            tall = paths.reach(batch) >= rests[matched] - most
            batch, matched = batch[tall], matched[tall]

    def shallowest(level: int) -> int:
        """Each edge that a chain still lacks takes it at least one level down."""
        lacking = level - matched[matched < level]
        return int((batch.nodes.level + lacking).min(initial=depth + 1))

    return {level: _Partners(found[level], shallowest(level)) for level in levels}
