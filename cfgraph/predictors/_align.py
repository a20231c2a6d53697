"""Finding which child plays which part, when siblings come in no consistent order.

A smooth rule gives neighbouring parents similar families. So the parents are visited along a
minimum spanning tree, and each family is matched to what a Gaussian process predicts from those
before it. With a Cholesky factor of the kernel in that order, one such pass also gives the
evidence for the order that it found.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from cfgraph._base import memory
from cfgraph._base.types import Floats, Ints
from cfgraph.hierarchy import Arrays
from cfgraph.predictors._matching import best_matching
from cfgraph.predictors._samples import Samples, roles_of
from cfgraph.rules import Kernel, LinearRule

#: Each kernel with its noise: curves of several lengths, one nearly linear, and one nearly flat.
_MODELS = [
    *((Kernel("matern", length, 0.0, 1.0), 1e-4) for length in (0.5, 1.0, 2.0, 4.0)),
    (Kernel("matern", 2.0, 1.0, 0.01), 1e-6),
    (Kernel("matern", 2.0, 0.0, 1.0), 0.1),
    (Kernel("matern", 2.0, 0.0, 0.0), 1.0),
]
#: The first parents are visited one by one, and the rest matched to what those predict.
_VISITED = 200
_FEWEST_PARENTS, _MOST_SLOTS = 4, 64
#: Matching lowers the error even of noise. A new order must shrink its size by this factor more.
_CLEAR_GAIN = 1.5


class _Walk(NamedTuple):
    """One pass over the parents, under one model."""

    evidence: float
    inputs: str
    model: int
    #: The parents in the order of the visit, and the permutation found for each.
    rows: Ints
    orders: Ints
    #: Their families in that order, with missing children filled in.
    families: Floats


def aligned_roles(arrays: Arrays, samples: Samples) -> Ints | None:
    """The part that each node of a tree plays, or ``None`` if its slots are about as good."""
    if len(samples) < _FEWEST_PARENTS or samples.k > _MOST_SLOTS:
        return None
    first = samples[np.arange(min(len(samples), _VISITED))]
    given, found = (
        max(walks, key=lambda walk: walk.evidence)
        for walks in zip(*(_walks(first, inputs) for inputs in ("position", "edge")), strict=True)
    )
    luck = (len(first) - 1) * math.lgamma(samples.k + 1)
    freedom = (first.present.sum() - samples.k) * min(samples.dim, samples.k)
    if found.evidence - given.evidence <= luck + freedom * math.log(_CLEAR_GAIN):
        return None

    orders = np.empty(samples.present.shape, dtype=np.int64)
    orders[found.rows] = found.orders
    features = LinearRule.zero(found.inputs, first.parents, samples.k).features(samples.parents)
    (kernel, noise), known = _MODELS[found.model], features[found.rows]
    factor = np.linalg.cholesky(kernel(known, known) + noise * np.eye(len(known)))
    weights = cho_solve((factor, True), found.families.reshape(len(known), -1))
    for chunk in memory.chunks(len(samples) - len(first), 8 * len(known)):
        rows = slice(chunk.start + len(first), chunk.stop + len(first))
        predicted = (kernel(features[rows], known) @ weights).reshape(samples.targets[rows].shape)
        orders[rows] = best_matching(samples.targets[rows], samples.present[rows], predicted)
    return roles_of(arrays, _nearest_to_given(orders))


def _nearest_to_given(orders: Ints) -> Ints:
    """Name the parts so that as many children as possible keep their slots."""
    k = orders.shape[1]
    votes = np.bincount((orders * k + np.arange(k)).ravel(), minlength=k * k).reshape(k, k)
    return linear_sum_assignment(votes, maximize=True)[1][orders]


def _walks(samples: Samples, inputs: str) -> tuple[_Walk, _Walk]:
    """The likeliest pass that keeps the given order, and the likeliest that matches as it goes."""
    x = LinearRule.zero(inputs, samples.parents, samples.k).features(samples.parents)
    rows, (n, k, dim), m = _spanning_order(x), samples.targets.shape, len(_MODELS)
    grams = [kernel(x[rows], x[rows]) + noise * np.eye(n) for kernel, noise in _MODELS]
    factors = np.linalg.cholesky(np.array(grams * 2))
    # Passes 0 to m - 1 keep the order. A surprise is a family's miss, over its standard deviation.
    surprises, families = np.zeros((2, 2 * m, n, k * dim))
    orders, passes = np.tile(np.arange(k), (2 * m, n, 1)), np.arange(2 * m)[:, None]
    for i, row in enumerate(rows):
        family = (factors[:, i, None, :i] @ surprises[:, :i]).reshape(2 * m, k, dim)
        predicted, present = family.copy(), samples.present[row]
        if i:
            seen = np.broadcast_to(samples.targets[row], (m, k, dim))
            orders[m:, i] = best_matching(seen, np.broadcast_to(present, (m, k)), predicted[m:])
        family[passes, orders[:, i, present]] = samples.targets[row, present]
        families[:, i] = family.reshape(2 * m, -1)
        surprises[:, i] = (family - predicted).reshape(2 * m, -1) / factors[:, i, i, None]

    # The first family only sets the mean. A family of K children spans at most K directions.
    counts = samples.present[rows[1:]].sum(axis=1) * min(dim, k)
    misfit = np.sum(surprises[:, 1:] ** 2, axis=(1, 2)) + 1e-20 * np.sum(samples.targets**2)
    spreads = np.log(factors.diagonal(axis1=1, axis2=2)[:, 1:]) @ counts
    evidence = -spreads - counts.sum() * np.log(misfit + np.finfo(float).tiny) / 2
    kept, matched = (
        _Walk(evidence[i], inputs, i % m, rows, orders[i], families[i])
        for i in (int(evidence[:m].argmax()), m + int(evidence[m:].argmax()))
    )
    return kept, matched


def _spanning_order(x: Floats) -> Ints:
    """The rows in the order that Prim's algorithm takes them, from one of the closest two."""
    distances = cdist(x, x)
    np.fill_diagonal(distances, np.inf)
    order = [int(distances.min(axis=1).argmin())]
    gaps = np.full(len(x), np.inf)
    for _ in range(len(x) - 1):
        gaps = np.minimum(gaps, distances[order[-1]])
        gaps[order] = np.inf
        order.append(int(gaps.argmin()))
    return np.array(order)
