"""Putting siblings in a consistent order."""

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks
from cfgraph._base.geometry import norms, principal_axes
from cfgraph._base.types import Floats, Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy._arrays import Arrays
from cfgraph.hierarchy._hierarchy import Hierarchy, arrays_of, as_hierarchy, assemble, extras_of
from cfgraph.tree import Tree

_ROUNDING = 1e-9


def reorder_slots(
    h: nx.DiGraph, keys: ArrayLike | None = None, *, observed: int | None = None
) -> Hierarchy:
    """Reorder every node's children, each taking its subtree and attributes along.

    A node's slot is its place among its siblings. A rule can be learned only if slot 0 means much
    the same under every parent. The canonical order (section F.3.4 of the paper) sorts siblings by
    the angle of their step from the parent, in the plane of the centres' first two principal
    directions, and then by its length.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        A hierarchy, or an ordinary rooted tree whose nodes have a ``centre``.
    keys : array_like of shape (n,), optional
        Sort siblings by these numbers instead, one for each node, smallest first.
    observed : int, optional
        Fit the principal directions on levels 0 to ``observed`` only, so that deeper levels can
        serve as a fair test. By default all levels are used.

    Returns
    -------
    Hierarchy
        A new hierarchy, whose nodes are renumbered and whose slots count from 0 under each parent.

    Raises
    ------
    InputError
        If ``keys`` has the wrong shape, or is given together with ``observed``.

    Examples
    --------
    >>> import cfgraph as cg
    >>> h = cg.Hierarchy.from_levels([[[0.0]], [[-1.0], [2.0]]])
    >>> cg.reorder_slots(h).centres_at(1).ravel()
    array([ 2., -1.])
    """
    h = as_hierarchy(h)
    arrays = arrays_of(h)
    order: Ints | Floats
    if keys is None:
        depth = h.depth if observed is None else checks.integer("observed", observed, 0, h.depth)
        order = _canonical_keys(arrays, depth)
    elif observed is not None:
        raise InputError("observed applies to the canonical order only; give keys or observed")
    elif (order := checks.floats("keys", keys)).shape != (len(h),):
        raise InputError(f"keys must have shape ({len(h)},), one for each node; got {order.shape}")
    tree, rows = Tree.ordered(arrays.tree.parents, order)
    moved = arrays.take(tree, rows, slots=tree.ranks, canonical_slots=keys is None)
    return assemble(moved, extras_of(h).take(rows))


def _canonical_keys(arrays: Arrays, depth: int) -> Ints:
    arrays.require_centres("the canonical order of slots")
    axes = principal_axes(arrays.centres[: arrays.tree.offsets[depth + 1]], 2)
    steps = arrays.centres - arrays.centres[arrays.tree.parents]
    # Rounding differs between CPUs. It must not turn an angle of π into -π, nor part equal angles.
    planar = axes @ steps.T
    across, up = np.where(np.abs(planar) > _ROUNDING * norms(steps), planar, 0.0)
    angles = np.rint(np.arctan2(up, across) / _ROUNDING)
    return np.argsort(np.lexsort((arrays.lengths, angles)))
