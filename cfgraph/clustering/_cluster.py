"""Recursive clustering."""

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks, devices
from cfgraph._base.geometry import centroid
from cfgraph._base.types import DeviceLike, Floats
from cfgraph.clustering import _splitters
from cfgraph.hierarchy import Arrays, Hierarchy, assemble, enclosing_radius, reorder_slots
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
) -> Hierarchy:
    """Split points into ``k`` clusters, then each of those, down to ``depth``.

    A node's centre is the mean of its points, and its ``size`` their number. Nodes whose points are
    too few or all equal become early leaves. Siblings are in the canonical order of
    :func:`reorder_slots`. A deeper tree from the same seed refines a shallower one.

    Parameters
    ----------
    points : array_like of shape (n, d) or (2, n, d)
        The points, one a row. The second shape holds two views of each point, such as embeddings of
        two crops of an image, for "scp". Centres are then in the first view.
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
    first, second = _views(points)
    k, depth = checks.integer("k", k, 2), checks.integer("depth", depth)
    min_size = k if min_size is None else checks.integer("min_size", min_size, 2)
    scale = None if scale is None else checks.scale(scale)
    rng = np.random.default_rng(checks.integer("seed", seed))
    split = _splitters.choose(splitter, first, second, devices.resolve(device))

    root = centroid(first)
    parents, centres, sizes = [np.array([-1])], [root[None]], [np.array([len(first)])]
    # The points of the deepest level, node by node, and the number of its first node.
    rows, offset = np.arange(len(first)), 0
    for _ in range(depth):
        nodes = np.flatnonzero(sizes[-1] >= min_size)
        if not len(nodes):
            break
        counts = sizes[-1][nodes]
        rows = rows[ranges(np.cumsum(sizes[-1])[nodes] - counts, counts)]
        labels, means = split(np.append(0, np.cumsum(counts)), rows, k, rng)

        width = means.shape[1]
        places = (np.repeat(np.arange(len(nodes)), counts) * width + labels)[labels >= 0]
        tally = np.bincount(places, minlength=len(nodes) * width).reshape(-1, width)
        tally[np.count_nonzero(tally, axis=1) < 2] = 0  # One child would only repeat its parent.
        kept = tally.ravel()[places] > 0
        rows = rows[labels >= 0][kept][np.argsort(places[kept], kind="stable")]
        parents.append(offset + nodes[np.nonzero(tally)[0]])
        offset += len(sizes[-1])
        centres.append(means[tally > 0])
        sizes.append(tally[tally > 0])

    arrays, _ = Arrays.build(
        np.concatenate(parents),
        np.concatenate(centres),
        sizes=np.concatenate(sizes),
        scale=scale,
        radius=enclosing_radius(first, root, 2),
    )
    return reorder_slots(assemble(arrays))


def _views(points: ArrayLike) -> tuple[Floats, Floats | None]:
    values = checks.floats("points", points)
    first, second = values if values.ndim == 3 and len(values) == 2 else (values, None)
    return np.ascontiguousarray(checks.points("points", first)), second
