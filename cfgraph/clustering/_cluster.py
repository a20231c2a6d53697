"""``cluster``: its arguments, and the tree that is made of any method's clusters."""

import dataclasses
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks, devices
from cfgraph._base.types import DeviceLike, Floats
from cfgraph._base.weights import checked_weights
from cfgraph.clustering import _splitters
from cfgraph.clustering._clusters import Clusters
from cfgraph.clustering._recursive import split_recursively
from cfgraph.errors import InputError
from cfgraph.hierarchy import (
    Arrays,
    Axes,
    Extras,
    Hierarchy,
    arrays_of,
    assemble,
    enclosing_radius,
    extras_of,
    reorder_slots,
    with_stray_level,
)


def cluster(
    points: ArrayLike,
    k: int | Literal["auto"] = 3,
    depth: int | None = 5,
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
    k : int or "auto", default 3
        The number of clusters to split a node into, at least 2. "auto" keeps only the splits at
        which held-out rows show a gap, always from the graph of neighbours. Each node then has a
        ``support``: -log10 of the p-value of the weakest gap around it. Noise gives a single node,
        and so do useful groups that overlap.
    depth : int or None, default 5
        The most times to split on the way down from the root. ``None`` sets no limit.
    splitter : {"kmeans", "neighbours", "scp"} or scikit-learn clusterer, default "kmeans"
        How to split. "neighbours" is average linkage on the graph of nearest neighbours, and
        usually agrees best with real classes. "scp" is the paper's deep clustering. A clusterer is
        cloned for each node, with its number of clusters (if it takes one) set to ``k``; points
        that it calls noise stay in the parent. Only "kmeans" gives Voronoi cells that hold their
        rows. With the others, place new points by ``h.locate(new, among=points)``.
    seed : int, default 0
        Fixes the splitter's random choices.
    min_size : int, optional
        The fewest points that a node needs to be split; ``k`` by default, or 2 for "auto".
    scale : float, optional
        The factor by which steps from parent to child shrink with each level, in (0, 1]. It moves
        no centre, and is estimated from the tree by default.
    device : str or torch.device, optional
        Where "scp" trains: ``"cuda"`` or ``"cuda:N"``, and the CPU by default.
    sample_weight : array_like of shape (n,), optional
        How much each point counts, in the centres and in the splits. A splitter that takes no
        weights gives a warning. Points of weight 0 shape nothing, and then go to the nearest child
        at each step, or in a tree of neighbours with their nearest row. ``size`` and ``support``
        still count rows. A node's ``weight_share`` is its share of the total weight, which the
        samples of a fitted field follow, and ``h.aggregate(sample_weight)`` adds up weights.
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

    Three groups with gaps between them:

    >>> import numpy as np
    >>> points = np.random.default_rng(0).normal(size=(300, 3)) + 20 * np.eye(3).repeat(100, axis=0)
    >>> [size for _, size in cg.cluster(points, k="auto").nodes(data="size")]
    [300, 100, 100, 100]
    """
    axes = Axes.of(points, lonlat)
    first, second = _views(points, axes)
    weights = None if sample_weight is None else checked_weights(sample_weight, len(first))
    count = _checked_k(k, splitter)
    depth = len(first) if depth is None else checks.integer("depth", depth)
    min_size = (count or 2) if min_size is None else checks.integer("min_size", min_size, 2)
    scale = None if scale is None else checks.scale(scale)
    rng, device = np.random.default_rng(checks.integer("seed", seed)), devices.resolve(device)

    if count is None or splitter == "neighbours":
        from cfgraph.clustering.neighbours import merge_neighbours  # It loads SciPy and numba.

        found = merge_neighbours(first, weights, count, depth, min_size, rng)
    else:
        split = _splitters.choose(splitter, first, second, weights, device)
        found = split_recursively(split, first, weights, count, depth, min_size, rng)
    h = _hierarchy(found, first, weights, scale, axes)
    if count is None or splitter != "kmeans":
        return assemble(with_stray_level(arrays_of(h), first), extras_of(h))
    return h


def _hierarchy(
    found: Clusters, points: Floats, weights: Floats | None, scale: float | None, axes: Axes
) -> Hierarchy:
    """Put siblings in order, let the rows that have no node yet descend, and add up the rows."""
    waiting = found.node_of_row < 0
    arrays, _ = Arrays.build(
        found.parents,
        found.centres,
        scale=scale,
        radius=enclosing_radius(points, found.centres[0], 2),
        node_of_row=np.where(waiting, 0, found.node_of_row),
        axes=axes,
        quiet=True,
    )
    extras = Extras(columns={} if found.support is None else {"support": found.support})
    h = reorder_slots(assemble(arrays, extras))
    arrays = arrays_of(h)
    node_of_row = arrays.require_rows().copy()
    node_of_row[waiting] = arrays.locate(points[waiting], h.depth)
    sizes = arrays.tree.accumulate(np.bincount(node_of_row, minlength=len(arrays)))
    masses = None
    if weights is not None:
        own = np.bincount(node_of_row, weights / weights.max(), len(arrays))
        totals = arrays.tree.accumulate(own)
        masses = totals / totals[0]
    arrays = dataclasses.replace(arrays, sizes=sizes, masses=masses, node_of_row=node_of_row)
    return assemble(arrays, extras_of(h))


def _checked_k(k: object, splitter: object) -> int | None:
    """The number of children, or ``None`` for "auto"."""
    if not isinstance(k, str):
        return checks.integer("k", k, 2)
    if k != "auto":
        raise InputError(f'k must be an integer of at least 2, or "auto"; got {k!r}')
    if splitter not in ("kmeans", "neighbours"):  # The first is the default, so it says nothing.
        raise InputError(f'k="auto" tests the tree of neighbours, so it cannot use {splitter=}')
    return None


def _views(points: ArrayLike, axes: Axes) -> tuple[Floats, Floats | None]:
    values = checks.floats("points", axes.select(points))
    first, second = values if values.ndim == 3 and len(values) == 2 else (values, None)
    if axes.lonlat:
        first, second = axes.read(first), None if second is None else axes.read(second)
    return np.ascontiguousarray(checks.points("points", first)), second
