"""Placing new points in a tree by the rows that it was built from."""

from __future__ import annotations

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import memory
from cfgraph._base.geometry import norms
from cfgraph._base.notices import warn
from cfgraph._base.types import Floats, Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy._arrays import Arrays

#: On embeddings of CIFAR, 10 to 30 did alike, and placed up to 3% more rows well than 1 did.
_VOTERS = 15


def locate_among(arrays: Arrays, points: ArrayLike, among: ArrayLike, depth: int) -> Ints:
    """The node that each point's nearest rows vote for, or its ancestor on level ``depth``."""
    from cfgraph._base.nearest import distinct_rows, nearest_rows  # It loads SciPy.

    tree, nodes = arrays.tree, arrays.node_of_row
    if nodes is None:
        raise InputError("among needs a tree that kept its rows, and this has no node_of_row")
    try:
        rows = arrays.axes.read(among, arrays.dim or None)
    except InputError as error:
        raise InputError(
            f"among must be the points that the tree was built from: {error}"
        ) from error
    if len(rows) != len(nodes) or not len(rows):
        raise InputError(
            f"among must be the {len(nodes):,} points that the tree was built from, in the same "
            f"order; got {len(rows):,}"
        )
    if arrays.dim:
        _check_order(rows, arrays.centres[nodes], arrays.centres[0])
    table, first = arrays.axes.read(points, rows.shape[1]), np.sort(distinct_rows(rows)[0])
    voters = first[nearest_rows(rows[first], table, min(_VOTERS, len(first)), arrays.p)]
    found = np.empty(len(table), dtype=np.int64)
    for part in memory.chunks(len(table), 16 * _VOTERS * (_VOTERS + rows.shape[1])):
        distances = norms(rows[voters[part]] - table[part, None], arrays.p)
        found[part] = _winners(nodes[voters[part]], distances)
    if depth >= tree.depth:
        return found
    shallow = np.where(tree.node_levels <= depth, np.arange(len(tree)), 0)
    return tree.propagate(shallow, np.maximum)[found]


def _check_order(rows: Floats, own: Floats, root: Floats) -> None:
    """Warn of shuffled rows. In their right order, they scatter least about their own means."""
    within, overall = (norms(norms(rows - centres)) for centres in (own, root))
    if within > overall * (1 + 1e-9):
        warn(
            "the rows of among are farther from their own clusters than from the root, so they "
            "seem not to be the points that the tree was built from, in the same order"
        )


def _winners(choices: Ints, distances: Floats) -> Ints:
    """The choice with most votes in each row. A vote weighs 1 / distance, so 0 decides alone."""
    least = distances.min(axis=1, keepdims=True)
    weights = np.divide(least, distances, out=np.ones_like(distances), where=distances > 0)
    totals = np.einsum("ijk,ik->ij", choices[:, :, None] == choices[:, None, :], weights)
    return choices[np.arange(len(choices)), totals.argmax(axis=1)]


def with_stray_level(arrays: Arrays, points: Floats) -> Arrays:
    """The tree of these points, having tried whether descent takes each to its own node."""
    tree = arrays.tree
    own = arrays.require_rows()
    for level, (rows, nodes) in enumerate(arrays.steps(points), 1):
        below = tree.preorder[own[rows]] - tree.preorder[nodes]
        outside = (below < 0) | (below >= tree.subtree_sizes[nodes])
        if (outside & (tree.node_levels[own[rows]] >= level)).any():
            return dataclasses.replace(arrays, stray_level=level)
    return arrays
