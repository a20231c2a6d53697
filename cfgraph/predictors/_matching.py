"""Pairing the children of one family with those of another, whatever their order."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from cfgraph._base import memory
from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.hierarchy import Hierarchy, arrays_of


def best_matching(seen: Floats, present: Bools, predicted: Floats) -> Ints:
    """For each family ``(K, d)`` that was seen, the permutation that pairs it with a predicted one.

    Entry ``[i, j]`` is the predicted child that goes with child ``j``. The sum of the squared
    distances of the children that are ``present`` is least. Ties favour the given order. If fewer
    than ``K`` were predicted, the entries beyond them go to the children that are left over.
    """
    n, k, _ = seen.shape
    orders = np.empty((n, k), dtype=np.int64)
    for rows in memory.chunks(n, 24 * k * k):
        middle = predicted[rows].mean(axis=1, keepdims=True)  # Far from 0, squares lose digits.
        ours, theirs = predicted[rows] - middle, seen[rows] - middle
        costs = np.sum(ours**2, axis=2)[:, None] - 2 * theirs @ ours.mT
        costs *= present[rows, :, None]
        if lacking := k - predicted.shape[1]:
            # To be left over costs every child alike, and more than any whole squared distance.
            costs += np.sum(theirs**2, axis=2, keepdims=True) * present[rows, :, None]
            left_over = 2 * costs.max(axis=(1, 2), keepdims=True) * present[rows, :, None]
            costs = np.dstack([costs, left_over.repeat(lacking, axis=2)])
        costs -= 1e-12 * np.ptp(costs, axis=(1, 2), keepdims=True) * np.eye(k)
        costs[:, np.arange(k), np.arange(k)] -= np.finfo(float).tiny
        # Usually each child's nearest is a different one, and then that pairing is the best.
        nearest = costs.argmin(axis=2)
        for row in np.flatnonzero((np.sort(nearest, axis=1) != np.arange(k)).any(axis=1)):
            nearest[row] = linear_sum_assignment(costs[row])[1]
        orders[rows] = nearest
    return orders


def paired(grown: Hierarchy, true: Hierarchy, visible: int) -> Hierarchy:
    """A rollout in which each grown child has the slot of the true one that it fits best.

    The trees are the same down to level ``visible``, and are paired from there down.
    """
    ours, theirs = (
        arrays_of(h).child_table(arrays_of(h).tree.offsets[-2], true.k) for h in (grown, true)
    )
    nodes = partners = np.flatnonzero(true.node_levels == visible)
    slots = grown.slots.copy()
    for _ in range(visible, true.depth):
        seen, made = theirs[nodes], ours[partners]
        orders = best_matching(true.centres[seen], seen >= 0, grown.centres[made[:, : grown.k]])
        made = np.take_along_axis(made, orders, axis=1)
        slots[made[made >= 0]] = np.nonzero(made >= 0)[1]
        both = (seen >= 0) & (made >= 0)
        nodes, partners = seen[both], made[both]
    return Hierarchy.from_parents(
        grown.parents, grown.centres, slots=slots, scale=grown.scale, p=grown.p
    )


def matched_errors(seen: Floats, present: Bools, predicted: Floats) -> Floats:
    """Each family's summed squared error under its best matching."""
    paired = np.take_along_axis(predicted, best_matching(seen, present, predicted)[..., None], 1)
    return np.sum((seen - paired) ** 2 * present[..., None], axis=(1, 2))
