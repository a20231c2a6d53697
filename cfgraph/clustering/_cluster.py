"""Recursive clustering."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks, devices
from cfgraph._base.geometry import centroid
from cfgraph._base.types import DeviceLike, Floats, Ints
from cfgraph.clustering import _splitters
from cfgraph.errors import InputError
from cfgraph.hierarchy import (
    Arrays,
    Axes,
    Hierarchy,
    arrays_of,
    assemble,
    enclosing_radius,
    reorder_slots,
)
from cfgraph.tree import ranges


def cluster(
    points: ArrayLike,
    k: int = 3,
    depth: int = 5,
    *,
    splitter: str | _splitters.Clusterer = "kmeans",
    seed: int = 0,
    min_size: int | None = None,
    scale: float | None = None,
    device: DeviceLike = None,
    sample_weight: ArrayLike | None = None,
    lonlat: bool = False,
) -> Hierarchy:
    """Split points into ``k`` clusters, then each of those, down to ``depth``.

    A node's centre is the mean of its points, and its ``size`` their number. Nodes whose points are
    too few or all equal become early leaves. Siblings are in the canonical order of
    :func:`reorder_slots`. A deeper tree from the same seed refines a shallower one.
    :attr:`Hierarchy.node_of_row` keeps the node that each point ended in.

    Parameters
    ----------
    points : array_like of shape (n, d) or (2, n, d)
        The points, one a row. The second shape holds two views of each point, such as embeddings of
        two crops of an image, for "scp". Centres are then in the first view. The tree remembers
        the names of a DataFrame's columns, and matches later points to them.
    k : int, default 3
        The number of clusters to split a node into, at least 2.
    depth : int, default 5
        The most times to split on the way down from the root.
    splitter : {"kmeans", "scp"} or scikit-learn clusterer, default "kmeans"
        How to split one node. "scp" is the paper's deep clustering. A clusterer is cloned for each
        node, with its number of clusters (if it takes one) set to ``k``; points that it calls noise
        stay in the parent. ``size`` follows the splitter's labels, and ``locate`` the nearest
        centre. The two agree for "kmeans", and need not otherwise.
    seed : int, default 0
        Fixes the splitter's random choices.
    min_size : int, optional
        The fewest points that a node needs to be split; ``k`` by default.
    scale : float, optional
        The factor by which steps from parent to child shrink with each level, in (0, 1]. It moves
        no centre, and is estimated from the tree by default.
    device : str or torch.device, optional
        Where "scp" trains: ``"cuda"`` or ``"cuda:N"``, and the CPU by default.
    sample_weight : array_like of shape (n,), optional
        How much each point counts, in the centres and in the splits. A splitter that takes no
        weights gives a warning. Points of weight 0 shape nothing, and then go to the nearest child
        at each step. ``size`` still counts rows; ``h.aggregate(sample_weight)`` adds up weights.
    lonlat : bool, default False
        Whether the points are (longitude, latitude) in degrees. The tree then lives on the globe:
        centres are in three dimensions, in kilometres from the middle of the Earth, and edges are
        straight lines between them. ``locate`` and ``encode`` take degrees too.

    Returns
    -------
    Hierarchy
        The tree of clusters, whose root stands for all the points.

    Raises
    ------
    InputError
        If the points are not a table of finite numbers, or a clusterer fails on a node.

    Examples
    --------
    >>> import cfgraph as cg
    >>> h = cg.cluster([[0.0], [1.0], [10.0], [11.0]], k=2, depth=2)
    >>> h.centres.ravel()
    array([ 5.5, 10.5,  0.5, 11. , 10. ,  1. ,  0. ])
    >>> h.nodes[1]["size"]
    2
    """
    axes = Axes.of(points, lonlat)
    first, second = _views(points, axes)
    weights = None if sample_weight is None else _checked_weights(sample_weight, len(first))
    k, depth = checks.integer("k", k, 2), checks.integer("depth", depth)
    min_size = k if min_size is None else checks.integer("min_size", min_size, 2)
    scale = None if scale is None else checks.scale(scale)
    rng = np.random.default_rng(checks.integer("seed", seed))
    split = _splitters.choose(splitter, first, second, weights, devices.resolve(device))

    rows = np.arange(len(first)) if weights is None else np.flatnonzero(weights)
    root = centroid(first) if weights is None else _weighted_centroid(first[rows], weights[rows])
    parents, centres, node_of_row = _grow(split, rows, len(first), root, k, depth, min_size, rng)
    radius = enclosing_radius(first, root, 2)
    arrays, _ = Arrays.build(
        parents, centres, scale=scale, radius=radius, node_of_row=node_of_row, axes=axes
    )
    arrays = arrays_of(reorder_slots(assemble(arrays)))

    node_of_row = arrays.require_rows().copy()
    if weights is not None:
        node_of_row[weights == 0] = arrays.locate(first[weights == 0], depth)
    sizes = arrays.tree.accumulate(np.bincount(node_of_row, minlength=len(arrays)))
    return assemble(dataclasses.replace(arrays, sizes=sizes, node_of_row=node_of_row))


def _grow(
    split: _splitters.Splitter,
    rows: Ints,
    n_rows: int,
    root: Floats,
    k: int,
    depth: int,
    min_size: int,
    rng: np.random.Generator,
) -> tuple[Ints, Floats, Ints]:
    """Split ``rows`` a level at a time. Gives the parents, the centres and each row's node."""
    parents, centres = [np.array([-1])], [root[None]]
    node_of_row = np.zeros(n_rows, dtype=np.int64)
    # The deepest level: the number of its first node, and how many of ``rows`` each has in turn.
    offset, sizes = 0, np.array([len(rows)])
    for _ in range(depth):
        nodes = np.flatnonzero(sizes >= min_size)
        if not len(nodes):
            break
        counts = sizes[nodes]
        rows = rows[ranges(np.cumsum(sizes)[nodes] - counts, counts)]
        labels, means = split(np.append(0, np.cumsum(counts)), rows, k, rng)

        width = means.shape[1]
        places = (np.repeat(np.arange(len(nodes)), counts) * width + labels)[labels >= 0]
        tally = np.bincount(places, minlength=len(nodes) * width).reshape(-1, width)
        tally[np.count_nonzero(tally, axis=1) < 2] = 0  # One child would only repeat its parent.
        kept = tally.ravel()[places] > 0
        rows = rows[labels >= 0][kept][np.argsort(places[kept], kind="stable")]
        parents.append(offset + nodes[np.nonzero(tally)[0]])
        offset += len(sizes)
        centres.append(means[tally > 0])
        sizes = tally[tally > 0]
        node_of_row[rows] = np.repeat(offset + np.arange(len(sizes)), sizes)
    return np.concatenate(parents), np.concatenate(centres), node_of_row


def _views(points: ArrayLike, axes: Axes) -> tuple[Floats, Floats | None]:
    values = checks.floats("points", axes.select(points))
    first, second = values if values.ndim == 3 and len(values) == 2 else (values, None)
    if axes.lonlat:
        first, second = axes.read(first), None if second is None else axes.read(second)
    return np.ascontiguousarray(checks.points("points", first)), second


def _checked_weights(value: ArrayLike, n: int) -> Floats:
    weights = checks.floats("sample_weight", value)
    if weights.shape != (n,):
        raise InputError(
            f"sample_weight must have one entry for each of the {n:,} points; "
            f"got shape {weights.shape}"
        )
    if (lightest := weights.min()) < 0:
        raise InputError(
            f"sample_weight must not be negative; row {weights.argmin()} has {lightest:g}"
        )
    if not weights.any():
        raise InputError("sample_weight is 0 for every point; at least one must count")
    return weights


def _weighted_centroid(points: Floats, weights: Floats) -> Floats:
    return points[0] + np.average(points - points[0], axis=0, weights=weights / weights.max())
