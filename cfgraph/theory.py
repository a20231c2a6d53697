"""The paper's closed forms, as small functions.

A field is an infinite tree of centres. Its truncation at a depth is its levels down to that one,
and its completion is the whole tree with the limit of every endless branch added. At scale 1 the
steps do not shrink, so bounds on a completion are infinite.

Numbers in brackets are the paper's equations. Its ``λ_max`` is ``radius`` here wherever cells are
concerned, and ``residual_bound`` wherever centres are.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks, memory
from cfgraph.errors import InputError

__all__ = [
    "NetworkOrders",
    "NetworkSize",
    "aspect_ratio",
    "cell_separation",
    "depth_within",
    "domination",
    "growth_exponent",
    "level_separation",
    "lipschitz_constant",
    "memorising_size",
    "network_orders",
    "packing_capacity",
    "packing_probability",
    "stays_separated",
    "tail_bound",
    "tree_gap",
    "window_size",
]


class NetworkOrders(NamedTuple):
    """The size of a network, as :func:`network_orders` gives it.

    These are orders of growth, with unknown constants left out: compare them, do not build to them.

    Parameters
    ----------
    width : float
        The order of the number of units in a layer.
    depth : float
        The order of the number of layers.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.network_orders(0.25, k=4, scale=0.5).width
    16.0
    """

    width: float
    depth: float


class NetworkSize(NamedTuple):
    """The size of a memorising network, as :func:`memorising_size` gives it.

    Parameters
    ----------
    width : float
        The number of units in its widest layer.
    depth, parameters : float
        The orders of its numbers of layers and of parameters, with unknown constants left out.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.memorising_size(10, inputs=2, outputs=6, aspect=50).width
    30.0
    """

    width: float
    depth: float
    parameters: float


def depth_within(eps: float, *, scale: float, radius: float) -> int:
    """Find a depth at which a field is within ``eps`` of its completion, in the cell metric.

    The completion is the infinite tree with its limit points. The depth is ``L_ε`` of Theorem 4.1.

    Parameters
    ----------
    eps : float
        The Gromov-Hausdorff distance to allow, above 0.
    scale : float
        The factor ``s`` by which steps shrink from one level to the next, in (0, 1).
    radius : float
        The radius of the root's cell.

    Returns
    -------
    int
        A depth of at least 2 that is enough for any such field. A given field may need less.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.depth_within(0.01, scale=0.5, radius=1.0)
    9
    """
    eps, radius = checks.positive("eps", eps), checks.positive("radius", radius)
    scale = checks.real("scale", scale, 0, 1)
    log_ratio = math.log(2 / (1 - scale)) + 2 * math.log(radius) - math.log(eps)
    return max(2, math.ceil(log_ratio / -math.log(scale)))


def growth_exponent(*, k: int, scale: float) -> float:
    """Give the rate at which a tree must grow as the accuracy asked of it tightens.

    This is ``γ = log K / -log s`` of Theorem 4.1: accuracy ``ε`` takes about ``ε**-γ`` nodes.

    Parameters
    ----------
    k : int
        The number of children of each node, at least 2.
    scale : float
        The factor ``s`` by which steps shrink from one level to the next, in (0, 1).

    Returns
    -------
    float
        The exponent ``γ``.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.growth_exponent(k=4, scale=0.5)
    2.0
    """
    return math.log(checks.integer("k", k, 2)) / -math.log(checks.real("scale", scale, 0, 1))


def network_orders(eps: float, *, k: int, scale: float, aspect: float = 1.0) -> NetworkOrders:
    """Give the size of Theorem 4.1's ReLU network, which is exact down to :func:`depth_within`.

    Its width is ``ε**-γ`` and its depth ``ε**(-3γ/2) * (1 + log(aspect) / log(1/ε))``, up to
    constants and logarithms, where ``γ`` is the :func:`growth_exponent`.

    Parameters
    ----------
    eps : float
        The accuracy ``ε``, in (0, 1).
    k : int
        The number of children of each node, at least 2.
    scale : float
        The factor ``s`` by which steps shrink from one level to the next, in (0, 1).
    aspect : float, default 1.0
        A bound on the :func:`aspect_ratio` of the parents' centres.

    Returns
    -------
    NetworkOrders
        The orders of the ``width`` and the ``depth``. One too large for a float is infinite.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.network_orders(0.25, k=4, scale=0.5)
    NetworkOrders(width=16.0, depth=64.0)
    """
    eps, aspect = checks.real("eps", eps, 0, 1), checks.positive("aspect", aspect)
    with np.errstate(over="ignore"):
        width = np.float64(eps) ** -growth_exponent(k=k, scale=scale)
        depth = width**1.5 * (1 + max(math.log(aspect), 0) / -math.log(eps))
    return NetworkOrders(float(width), float(depth))


def memorising_size(count: int, *, inputs: int, outputs: int, aspect: float) -> NetworkSize:
    """Give the size of a ReLU network that takes any given values at some distinct points.

    These are (36) to (38) of Lemma C.5.

    Parameters
    ----------
    count : int
        The number of points, at least 2.
    inputs, outputs : int
        The dimensions of a point and of a value.
    aspect : float
        A bound on the points' :func:`aspect_ratio`.

    Returns
    -------
    NetworkSize
        The ``width``, and the orders of the ``depth`` and of the ``parameters``.

    Examples
    --------
    >>> from cfgraph import theory
    >>> size = theory.memorising_size(10, inputs=2, outputs=6, aspect=50)
    >>> size.width, round(size.depth)
    (30.0, 293)
    """
    count, aspect = checks.integer("count", count, 2, 10**300), checks.positive("aspect", aspect)
    inputs, outputs = checks.integer("inputs", inputs, 1), checks.integer("outputs", outputs, 1)
    constant = math.log2(50 * math.pi * math.sqrt(inputs**3 / (inputs + 1))) / 2
    bits = max(constant + 2 * math.log2(count) + math.log2(aspect), 0)
    n, wide = float(count), max(outputs, 12)
    stages = math.sqrt(n * math.log(n)) * (1 + bits / math.log2(n))
    parameters = (
        n * (2.75 * max(inputs, outputs) * n * n - 1) * (outputs + stages * wide * (1 + wide))
    )
    return NetworkSize(inputs * (n - 1) + wide, n * (1 + stages), parameters)


def window_size(
    first: int, last: int, *, k: int, dim: int, scale: float, residual_bound: float, gap: float
) -> NetworkSize:
    """Give the size of a ReLU network that is exact on a field, from one level down to another.

    This is Proposition C.6: the :func:`memorising_size` of the parents on levels ``first`` to
    ``last - 1``, with their number bounded by (42) and their aspect ratio by (43).

    For Corollary C.7, take one level ``l``. If the field :func:`stays_separated`, its ``gap`` is
    ``s**l * separation``, and the size is polynomial in the number of parents.

    Parameters
    ----------
    first, last : int
        The level of the first parents, and that of the last children, which is at least 2.
    k, dim : int
        The number of children of each node, and the dimension of the centres.
    scale : float
        The factor ``s`` by which steps shrink from one level to the next, in (0, 1).
    residual_bound : float
        The greatest Euclidean length of a residual, which is a node's step from its parent divided
        by ``s**level``.
    gap : float
        The least distance between two distinct parents on those levels.

    Returns
    -------
    NetworkSize
        The ``width``, and the orders of the ``depth`` and of the ``parameters``.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.window_size(0, 3, k=3, dim=2, scale=0.5, residual_bound=1.0, gap=0.1).width
    36.0
    """
    first, k = checks.integer("first", first), checks.integer("k", k, 2)
    last = checks.integer("last", last, max(first + 1, 2), int(math.log(1e299, k)))
    scale, dim = checks.real("scale", scale, 0, 1), checks.integer("dim", dim, 1)
    reach = checks.positive("residual_bound", residual_bound) * (scale - scale**last) / (1 - scale)
    count, aspect = (k**last - k**first) // (k - 1), 2 * reach / checks.positive("gap", gap)
    return memorising_size(count, inputs=dim, outputs=k * dim, aspect=aspect)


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


def lipschitz_constant(
    a1: float, a2: float, sigma: float, *, sigma_max: float = 1.0, packing_radius: float = 1.0
) -> float:
    """Bound how fast the residuals of :func:`cfgraph.fields.cfg` change with the parent's centre.

    A residual is a node's step from its parent, divided by ``s**level``. That generator makes them
    by turning and stretching a fixed packing of vectors. The bound is ``L_r`` of (16).

    Parameters
    ----------
    a1, a2 : float
        The Lipschitz constants, in the Frobenius norm, of the two functions that turn the packing.
    sigma : float
        The Lipschitz constant of the function that stretches it.
    sigma_max : float, default 1.0
        The largest value of that function.
    packing_radius : float, default 1.0
        The length of the longest vector in the packing.

    Returns
    -------
    float
        The most that a residual changes for each unit that the parent's centre moves.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.lipschitz_constant(1.0, 2.0, 0.25, sigma_max=0.5)
    1.75
    """
    turning = checks.non_negative("a1", a1) + checks.non_negative("a2", a2)
    change = checks.positive("sigma_max", sigma_max) * turning + checks.non_negative("sigma", sigma)
    return checks.positive("packing_radius", packing_radius) * change


def level_separation(
    level: int, *, scale: float, separation: float, residual_bound: float, lipschitz: float
) -> float:
    """Bound from below the Euclidean distance between two centres of one level, by (18).

    Parameters
    ----------
    level : int
        The level, from 1 for the root's children.
    scale : float
        The factor ``s`` by which steps shrink from one level to the next, in (0, 1].
    separation : float
        The least distance between the residuals of two siblings. A residual is a node's step from
        its parent, divided by ``s**level``.
    residual_bound : float
        The greatest Euclidean length of a residual.
    lipschitz : float
        The most that a residual changes for each unit that the parent's centre moves, as from
        :func:`lipschitz_constant`.

    Returns
    -------
    float
        The bound. Once it has fallen to 0, it stays there on every deeper level.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.level_separation(2, scale=0.25, separation=2.0, residual_bound=1.0, lipschitz=0.0)
    0.125
    """
    scale, separation = checks.scale(scale), checks.non_negative("separation", separation)
    reach = 2 * checks.non_negative("residual_bound", residual_bound)
    lipschitz = checks.non_negative("lipschitz", lipschitz)
    bound = scale * separation
    for power in range(2, checks.integer("level", level, 1) + 1):
        step = scale**power
        bound = max(0.0, min(step * separation, (1 - step * lipschitz) * bound - step * reach))
    return bound


def cell_separation(
    level: int, *, scale: float, separation: float, radius: float
) -> tuple[float, float]:
    """Bound the Hausdorff distance between the cells of two siblings, by Proposition A.2.

    It is at least half the distance between their centres, if one of those lies in the parent's
    cell. :func:`cfgraph.admissibility` shows whether they do.

    Parameters
    ----------
    level : int
        The siblings' level, from 1 for the root's children.
    scale : float
        The factor ``s`` by which steps shrink from one level to the next, in (0, 1].
    separation : float
        The least distance between the residuals of two siblings, in the norm of the cells. A
        residual is a node's step from its parent, divided by ``s**level``.
    radius : float
        The radius of the root's cell.

    Returns
    -------
    lower, upper : float
        The ends of an interval that holds the distance.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.cell_separation(2, scale=0.5, separation=1.0, radius=1.0)
    (0.125, 2.0)
    """
    step = checks.scale(scale) ** checks.integer("level", level, 1)
    apart = step * checks.non_negative("separation", separation)
    return apart / 2, 2 * checks.positive("radius", radius)


def stays_separated(
    *, scale: float, separation: float, residual_bound: float, lipschitz: float
) -> bool:
    """Test the condition of Corollary C.7, under which the centres of each level stay apart.

    If it holds, centres on every level ``l`` are at least ``s**l * separation`` apart, so a network
    of size polynomial in the number of nodes can memorise a level.

    Parameters
    ----------
    scale : float
        The factor ``s`` by which steps shrink from one level to the next, in (0, 1].
    separation : float
        The least distance between the residuals of two siblings. A residual is a node's step from
        its parent, divided by ``s**level``.
    residual_bound : float
        The greatest Euclidean length of a residual.
    lipschitz : float
        The most that a residual changes for each unit that the parent's centre moves, as from
        :func:`lipschitz_constant`.

    Returns
    -------
    bool
        Whether the condition holds. Centres may stay apart even if it does not.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.stays_separated(scale=0.25, separation=2.0, residual_bound=1.0, lipschitz=1.0)
    True
    """
    scale, separation = checks.scale(scale), checks.non_negative("separation", separation)
    reach = 2 * checks.non_negative("residual_bound", residual_bound)
    room = 1 - scale - scale**2 * checks.non_negative("lipschitz", lipschitz)
    return room > 0 and reach * scale <= separation * room


def aspect_ratio(points: ArrayLike) -> float:
    """Divide the largest Euclidean distance between distinct points by the smallest.

    The result is exact and takes little memory. The time is quadratic only in the number of points
    that lie near the outside.

    Parameters
    ----------
    points : array_like of shape (n, d)
        The points, one a row. Repeated points count once.

    Returns
    -------
    float
        The ratio, which is at least 1.

    Raises
    ------
    InputError
        If there are fewer than two distinct points.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.aspect_ratio([[0.0], [1.0], [1.0], [4.0]])
    4.0
    """
    from scipy.spatial import KDTree, distance

    table = np.unique(checks.points("points", points), axis=0)
    if len(table) < 2:
        raise InputError("points must hold at least two distinct rows; they are all the same")
    smallest = KDTree(table).query(table, k=[2])[0].min()
    # Two points are no farther apart than the sum of their distances from the middle.
    reach = np.linalg.norm(table - (table.min(axis=0) + table.max(axis=0)) / 2, axis=1)
    order = np.argsort(-reach)
    table, reach, largest = table[order], reach[order], 0.0
    for rows in memory.chunks(len(table), 8 * len(table)):
        far_enough = np.count_nonzero(reach >= largest - reach[rows.start])
        if far_enough <= rows.start:
            break
        largest = max(largest, distance.cdist(table[rows], table[rows.start : far_enough]).max())
    return float(largest / smallest)


def packing_probability(dim: int, k: int, separation: float) -> float:
    """A lower bound on the chance that ``k`` random unit vectors are ``separation`` apart.

    This is the union bound of Proposition E.4 with the exact area of a spherical cap, so it is
    exact for ``k = 2``. The paper's estimate of that area (Lemma E.3) is too small in the plane.

    Parameters
    ----------
    dim : int
        The dimension of the vectors, which are drawn uniformly from the unit sphere.
    k : int
        The number of vectors, at least 2.
    separation : float
        The least Euclidean distance to ask of every pair, above 0.

    Returns
    -------
    float
        The bound, from 0 to 1.

    Examples
    --------
    >>> from cfgraph import theory
    >>> round(theory.packing_probability(2, 2, 1.0), 4)
    0.6667
    """
    pairs = math.comb(checks.integer("k", k, 2), 2)
    return max(0.0, 1 - pairs * _cap(dim, separation))


def packing_capacity(dim: int, separation: float, probability: float = 0.5) -> int:
    """Find how many random unit vectors are likely to be ``separation`` apart, all at one draw.

    It grows as ``separation**(-(dim - 1) / 2)``, which is the threshold of Corollary E.5.

    Parameters
    ----------
    dim : int
        The dimension of the vectors, which are drawn uniformly from the unit sphere.
    separation : float
        The least Euclidean distance to ask of every pair, above 0.
    probability : float, default 0.5
        The chance of success to ask for, in (0, 1).

    Returns
    -------
    int
        The largest ``k`` whose :func:`packing_probability` is that high, or 1 if there is none. In
        very many dimensions, where that chance rounds to 1, it stops at about ``1e153``.

    Examples
    --------
    >>> from cfgraph import theory
    >>> theory.packing_capacity(4, 0.01, probability=0.99)
    307
    """
    risk = 1 - checks.real("probability", probability, 0, 1)
    pairs = int(risk / max(_cap(dim, separation), 1e-306))
    return (1 + math.isqrt(1 + 8 * pairs)) // 2


def _cap(dim: int, separation: float) -> float:
    """The chance that two random unit vectors are closer than ``separation``."""
    from scipy.special import betainc

    dim, separation = checks.integer("dim", dim, 1), checks.positive("separation", separation)
    if separation > 2:
        return 1.0
    # A quarter of the squared distance between two random unit vectors has a beta distribution.
    return 0.5 if dim == 1 else float(betainc((dim - 1) / 2, (dim - 1) / 2, separation**2 / 4))
