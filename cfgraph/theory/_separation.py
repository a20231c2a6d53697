"""How smooth a generator is, and how far apart its centres and cells stay."""

import math

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks, memory
from cfgraph.errors import InputError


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
