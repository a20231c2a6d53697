"""Bounds on the length of the paths under a node, for rules that are smooth or bounded.

Throughout, ``s`` is the scale, and the *size* of a node is the length of its longest residual.
"""

import math

import numpy as np

from cfgraph._base.types import Floats
from cfgraph.rules._nodes import Nodes

#: This many factors of an endless product are multiplied out, and the rest bounded together.
_TERMS = 64


def steps_below(nodes: Nodes, below: int = 0) -> float:
    """The sum of ``s**l`` over the edges of a path that starts ``below`` levels under the nodes."""
    return nodes.scale ** (nodes.level + below + 1) / (1 - nodes.scale)


def lipschitz_reach(nodes: Nodes, below: int, sizes: Floats, lipschitz: float) -> Floats | None:
    """The bound for a rule of position, each of whose residuals has this Lipschitz constant ``Λ``.

    After a path of length ``x``, a residual is at most ``g = size + Λ x`` long. So the step onto
    level ``l`` multiplies ``g`` by at most ``1 + Λ s**l``, and lengthens the path by the gain in
    ``g`` over ``Λ``.
    """
    if nodes.scale == 1:
        return None if sizes.any() else sizes  # Nodes whose children sit on them never move.
    if lipschitz == 0:
        return sizes * steps_below(nodes, below)
    gains = np.log1p(lipschitz * nodes.scale ** (nodes.level + 1.0 + np.arange(below + _TERMS)))
    later = gains[below:].sum() + lipschitz * steps_below(nodes, below + _TERMS)
    if gains[:below].sum() + later > 600:
        return np.where(sizes > 0, np.inf, 0)
    return sizes * (math.exp(gains[:below].sum()) * math.expm1(later) / lipschitz)


def recurrent_reach(
    nodes: Nodes, below: int, sizes: Floats, floors: Floats, feedback: float, lipschitz: float
) -> Floats | None:
    """The bound for a rule that also reads the residuals that made a node.

    After a path of length ``x``, a node's size must be at most ``floor + Λ x``, plus ``feedback``
    times its parent's. Summing that over the steps of a path bounds its length ``T`` by
    ``first step + feedback * s * T + (floor + Λ T) * (the later s**l)``.
    """
    s = nodes.scale
    if s == 1 or feedback * s >= 1:
        return None
    slack = 1 - feedback * s - lipschitz * steps_below(nodes, 1)
    if slack <= 0:
        return np.full(len(nodes), np.inf)
    steps = sizes * s ** (nodes.level + 1)
    floors = floors + lipschitz * (steps + floors * steps_below(nodes, 1)) / slack
    for j in range(below):
        steps = feedback * s * steps + floors * s ** (nodes.level + j + 2)
    return (steps + floors * steps_below(nodes, below + 1)) / (1 - feedback * s)


def least_size(slopes: Floats, intercepts: Floats) -> float:
    """A size that no node falls below, if its residuals are ``slopes @ x + intercepts``.

    The shapes are ``(K, d, d)`` and ``(K, d)``. The longest residual is at least their root mean
    square, whose minimum is a least-squares problem. Rounding errors give 0.
    """
    matrix, wanted = slopes.reshape(-1, slopes.shape[-1]), -intercepts.ravel()
    miss = float(np.linalg.norm(matrix @ np.linalg.lstsq(matrix, wanted)[0] - wanted))
    return miss / math.sqrt(len(slopes)) if miss > 1e-9 * np.linalg.norm(wanted) else 0.0
