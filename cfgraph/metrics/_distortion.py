"""The paper's path distortion (section F.2), exactly, for every truncation, with no n x n matrix.

Let ``e`` be a node's error in distance from the root. A pair whose lowest common ancestor is ``a``
then has error ``|e(u) + e(v) - 2 e(a)|``. Summing that over all pairs in the subtree of ``a``, and
taking away the pairs within each child's subtree, leaves the pairs that meet at ``a``. With the
values ranked, each sum takes ``m log m`` for a subtree of ``m`` nodes.
"""

import numpy as np

from cfgraph._base.compiling import compiled
from cfgraph._base.types import Floats, Ints
from cfgraph.tree import Tree


def distortions(tree: Tree, true_lengths: Floats, predicted_lengths: Floats) -> Floats:
    """For each depth, the mean error in path length over all pairs, over the true diameter."""
    errors = tree.propagate(predicted_lengths - true_lengths)
    totals, longest = np.zeros((2, tree.depth + 1))
    parents, first_child, levels = (
        array.astype(np.int64) for array in (tree.parents, tree.first_child, tree.node_levels)
    )
    heights = tree.propagate(true_lengths)
    _visit_subtrees(parents, first_child, levels, errors, heights, totals, longest)
    n = np.array(tree.offsets[1:], dtype=float)
    means = np.maximum(np.cumsum(totals), 0) / np.maximum(n * (n - 1) / 2, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(means > 0, means / np.maximum.accumulate(longest), 0.0)


@compiled()
def _visit_subtrees(
    parents: Ints,
    first_child: Ints,
    levels: Ints,
    errors: Floats,
    heights: Floats,
    totals: Floats,
    longest: Floats,
) -> None:
    """Credit each pair's error, and its true length, to the level of its deeper node."""
    members, branch = np.empty_like(parents), np.empty_like(parents)
    for top in range(len(parents)):
        m, start, stop = 0, top, top + 1
        # The two longest ways down from ``top`` that leave it by different children.
        farthest, runner_up, farthest_branch = 0.0, 0.0, -1
        while start < stop:
            for node in range(start, stop):
                members[m] = node
                m += 1
                branch[node] = node if parents[node] <= top else branch[parents[node]]
                height = heights[node] - heights[top]
                if branch[node] == farthest_branch:
                    farthest = max(farthest, height)
                elif height > farthest:
                    farthest, runner_up, farthest_branch = height, farthest, branch[node]
                else:
                    runner_up = max(runner_up, height)
            longest[levels[start]] = max(longest[levels[start]], farthest + runner_up)
            start, stop = first_child[start], first_child[stop]
        if m > 1:
            _add_pairs(members[:m], parents[top], levels, errors, totals)


@compiled()
def _add_pairs(members: Ints, parent: int, levels: Ints, errors: Floats, totals: Floats) -> None:
    """Add a subtree's pairs as if they met at its top, less the same as if they met at ``parent``.

    ``members`` are in level order. Each is paired with those before it, which a Fenwick tree over
    the ranks of their values counts and sums.
    """
    m = len(members)
    values = np.empty(m)
    for i in range(m):
        values[i] = errors[members[i]] - errors[members[0]]
    order = np.argsort(values)
    targets = (0.0, 2 * (errors[parent] - errors[members[0]]))
    # Each member's rank; and for each target, how many values lie below ``target - value``.
    ranks, below = np.empty(m, dtype=np.int64), np.empty((2, m), dtype=np.int64)
    for side in range(2):
        count = m
        for rank in range(m):
            while count and values[order[count - 1]] >= targets[side] - values[order[rank]]:
                count -= 1
            ranks[order[rank]], below[side, order[rank]] = rank, count

    counts, sums, whole = np.zeros(m + 1), np.zeros(m + 1), 0.0
    for i in range(m):
        for side in range(2 if parent >= 0 else 1):
            position, n_below, sum_below = below[side, i], 0.0, 0.0
            while position:
                n_below, sum_below = n_below + counts[position], sum_below + sums[position]
                position &= position - 1
            error = (targets[side] - values[i]) * (2 * n_below - i) + whole - 2 * sum_below
            totals[levels[members[i]]] += -error if side else error
        position = ranks[i] + 1
        while position <= m:
            counts[position] += 1
            sums[position] += values[i]
            position += position & -position
        whole += values[i]
