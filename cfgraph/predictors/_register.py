"""Laying the top of a tree on each child's subtree, with no help from the order of siblings.

A linear map is fixed by where it sends a basis of nodes. So images are tried for a few bases, and
each trial is judged by how near it brings other nodes to some node of their level.
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from cfgraph._base.geometry import norms
from cfgraph._base.types import Floats, Ints
from cfgraph.hierarchy import Arrays

#: The top is the levels that have this many nodes, and trials are judged on this many of them.
_TOP_NODES, _PROBES = 100, 40
#: In a ragged tree a basis node may have no image, so several bases are tried, each this often.
_BASES, _MOST_TRIALS = 4, 250


class _Top(NamedTuple):
    """Some levels under a node: the offsets from it, and how far down each one is."""

    points: Floats
    levels: Ints

    @property
    def leverages(self) -> Floats:
        """Each point's squared length once all are whitened, which no linear map changes."""
        return np.sum(self.points * np.linalg.pinv(self.points, rtol=1e-9).T, axis=1)


def registered(arrays: Arrays) -> Floats:
    """For each slot of the root, the matrix ``(d, d)`` that best lays the tree on its subtree."""
    tree, centres = arrays.tree, arrays.centres
    depth = int(np.searchsorted(tree.offsets, _TOP_NODES, side="right")) - 2
    depth = min(max(depth, 2), tree.depth - 1)
    nodes = slice(1, tree.offsets[depth + 1])
    whole = _Top(centres[nodes] - centres[0], tree.node_levels[nodes])
    bases = _bases(whole)
    owners = tree.propagate(np.where(tree.node_levels == 1, np.arange(len(tree)), 0))
    matrices = np.zeros((arrays.k, arrays.dim, arrays.dim))
    for child in range(*tree.offsets[1:3]):
        under = np.flatnonzero((owners == child) & (tree.node_levels <= depth + 1))[1:]
        part = _Top(centres[under] - centres[child], tree.node_levels[under] - 1)
        if part.points.any() and whole.points.any():
            trials = np.concatenate([_trials(whole, part, basis) for basis in bases])
            matrices[arrays.slots[child]] = _best(trials, whole, part) if len(trials) else 0
    return matrices


def _bases(top: _Top) -> list[Ints]:
    """Sets of rows that span the points well, from high levels and new rows where those will do."""
    bases, costs = [], 3.0**top.levels  # Each level has more images to try than the one above.
    for _ in range(_BASES):
        rest, basis = top.points.copy(), []
        while (lengths := norms(rest)).max() > 1e-9 * norms(top.points).max():
            merits = lengths / costs
            basis.append(row := int(np.argmax(merits >= (1 - 1e-9) * merits.max())))
            rest -= np.outer(rest @ rest[row], rest[row]) / lengths[row] ** 2
        costs[basis] *= 10
        bases.append(np.array(basis, dtype=np.int64))
    return bases


def _trials(whole: _Top, part: _Top, basis: Ints) -> Floats:
    """The matrices that send a basis to nodes of its levels, the likeliest if there are many."""
    width = int(_MOST_TRIALS ** (1 / len(basis)))
    unlike = np.abs(whole.leverages[basis, None] - part.leverages).round(9)
    choices = [
        rows[np.argsort(gaps[rows], kind="stable")[:width]]
        for level, gaps in zip(whole.levels[basis], unlike, strict=True)
        for rows in [np.flatnonzero(part.levels == level)]
    ]
    images = [rows for rows in itertools.product(*choices) if len(set(rows)) == len(rows)]
    table = np.array(images, dtype=np.int64).reshape(-1, len(basis))
    return (np.linalg.pinv(whole.points[basis]) @ part.points[table]).mT


def _best(trials: Floats, whole: _Top, part: _Top) -> Floats:
    """The trial with the least mean log distance, which a few missing nodes cannot spoil."""
    size, probes = norms(part.points).max(), slice(None, None, len(whole.points) // _PROBES + 1)
    moved = whole.points[probes] @ trials.mT / size
    apart = np.broadcast_to(10.0 * whole.levels[probes, None], (*moved.shape[:2], 1))
    nearest = KDTree(np.column_stack([part.points / size, 10.0 * part.levels]))
    gaps = np.log(np.maximum(nearest.query(np.dstack([moved, apart]))[0], 1e-9)).mean(axis=1)
    # A symmetric top fits in several ways. Take the most even stretch, and then no mirror image.
    tied = trials[gaps <= gaps.min() + 1e-6]
    stretches = np.sum(tied**2, axis=(1, 2))
    tied = tied[stretches <= (1 + 1e-6) * stretches.min()]
    return tied[np.argmax(np.linalg.det(tied) > 1e-12)]
