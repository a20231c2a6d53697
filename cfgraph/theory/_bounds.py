"""Bounds between the metrics, and between depths."""

import math

from cfgraph._base import checks


def domination(
    metric: str,
    *,
    scale: float,
    radius: float | None = None,
    residual_bound: float | None = None,
    dim: int | None = None,
    p: float = 2,
) -> float:
    """Bound the ratio of a distance in ``metric`` to the same distance in ``tree``.

    This is the ``c`` of (21). It is ``2 * radius**2 / s`` for ``cell``, and ``κ * residual_bound``
    for ``pt``, where ``κ = dim**max(1/p - 1/2, 0)`` is the most that the ``p``-norm exceeds the
    Euclidean (20).

    Parameters
    ----------
    metric : {"tree", "pt", "cell"}
        How edges are weighed; see :func:`cfgraph.distance`.
    scale : float
        The factor ``s`` by which steps shrink from one level to the next, in (0, 1].
    radius : float, optional
        The radius of the root's cell. Only ``cell`` needs it.
    residual_bound : float, optional
        The greatest Euclidean length of a residual, which is a node's step from its parent divided
        by ``s**level``. Only ``pt`` needs it.
    dim : int, optional
        The dimension of the centres. Only ``pt`` needs it, and only if ``p < 2``.
    p : float, default 2
        The order of the norm that measures edges, from 1 to infinity.

    Returns
    -------
    float
        The factor ``c``, which is 1 for ``tree`` itself.

    Raises
    ------
    InputError
        If the metric is none of the three, or a number that it needs is missing or out of range.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.domination("pt", scale=0.5, residual_bound=1.0, dim=4, p=1)
    2.0
    """
    scale, p = checks.scale(scale), checks.norm_order(p)
    if checks.choice("metric", metric, ("tree", "pt", "cell")) == "tree":
        return 1.0
    if metric == "cell":
        radius = checks.positive("radius", radius)
        return 2 * radius * radius / scale
    kappa = checks.integer("dim", dim, 1) ** (1 / p - 1 / 2) if p < 2 else 1.0
    return kappa * checks.non_negative("residual_bound", residual_bound)


def tail_bound(
    metric: str,
    depth: int,
    *,
    scale: float,
    radius: float | None = None,
    residual_bound: float | None = None,
    dim: int | None = None,
    p: float = 2,
) -> float:
    """Bound how far a field's completion can be from its levels down to ``depth``.

    The completion is the infinite tree with its limit points. The bound is
    ``c * s**(depth + 1) / (1 - s)``, with the ``c`` of :func:`domination`. It holds for both the
    Hausdorff and the Gromov-Hausdorff distance: (25) for ``tree``, (34) for ``pt``, and (23) and
    (35) for ``cell``.

    Parameters
    ----------
    metric : {"tree", "pt", "cell"}
        How edges are weighed; see :func:`cfgraph.distance`.
    depth : int
        The deepest level that is kept. The root is level 0.
    scale : float
        The factor ``s`` by which steps shrink from one level to the next, in (0, 1].
    radius : float, optional
        The radius of the root's cell. Only ``cell`` needs it.
    residual_bound : float, optional
        The greatest Euclidean length of a residual, which is a node's step from its parent divided
        by ``s**level``. Only ``pt`` needs it.
    dim : int, optional
        The dimension of the centres. Only ``pt`` needs it, and only if ``p < 2``.
    p : float, default 2
        The order of the norm that measures edges, from 1 to infinity.

    Returns
    -------
    float
        The bound, which is infinite at scale 1.

    Raises
    ------
    InputError
        If the metric is none of the three, or a number that it needs is missing or out of range.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.tail_bound("tree", 3, scale=0.5), theory.tail_bound("cell", 3, scale=0.5, radius=1.0)
    (0.125, 0.5)
    """
    c = domination(metric, scale=scale, radius=radius, residual_bound=residual_bound, dim=dim, p=p)
    depth = checks.integer("depth", depth)
    return math.inf if scale == 1 else float(c * scale ** (depth + 1) / (1 - scale))


def tree_gap(
    metric: str,
    depth: int,
    *,
    scale: float,
    radius: float | None = None,
    residual_bound: float | None = None,
    dim: int | None = None,
    p: float = 2,
    completion: bool = False,
) -> tuple[float, float]:
    """Bounds on the Gromov-Hausdorff distance from the ``tree`` metric to another, on one field.

    One side is the complete tree of ``depth`` under ``tree``. The other is the same tree under
    ``metric``, bounded below by (29) or (30) and above by (26); or with ``completion`` the whole
    field, bounded by (27) or (28) and by (24). The paper proves the upper bounds for ``cell``, and
    its argument holds for ``pt`` too. Under ``cell`` they assume that no cell is empty.

    Parameters
    ----------
    metric : {"tree", "pt", "cell"}
        How edges are weighed; see :func:`cfgraph.distance`.
    depth : int
        The deepest level that is kept. The root is level 0.
    scale : float
        The factor ``s`` by which steps shrink from one level to the next, in (0, 1].
    radius : float, optional
        The radius of the root's cell. Only ``cell`` needs it.
    residual_bound : float, optional
        The greatest Euclidean length of a residual, which is a node's step from its parent divided
        by ``s**level``. Only ``pt`` needs it.
    dim : int, optional
        The dimension of the centres. Only ``pt`` needs it, and only if ``p < 2``.
    p : float, default 2
        The order of the norm that measures edges, from 1 to infinity.
    completion : bool, default False
        If true, the side under ``metric`` is the infinite tree with its limit points.

    Returns
    -------
    lower, upper : float
        The ends of an interval that holds the distance.

    Raises
    ------
    InputError
        If the metric is none of the three, or a number that it needs is missing or out of range.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.tree_gap("pt", 2, scale=0.5, residual_bound=0.5)
    (0.375, 0.75)
    """
    c = domination(metric, scale=scale, radius=radius, residual_bound=residual_bound, dim=dim, p=p)
    depth = checks.integer("depth", depth)
    height = depth if scale == 1 else scale * (1 - scale**depth) / (1 - scale)
    tail = c * tail_bound("tree", depth, scale=scale) if completion and c else 0.0
    return float(max(0, (1 - c) * height - tail)), float(max(1, c - 1) * height + tail)
