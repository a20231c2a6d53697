"""How deep a field must be grown, and how large a network can reproduce it."""

import math
from typing import NamedTuple

import numpy as np

from cfgraph._base import checks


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
