"""The rule of nested affine maps, under which each subtree is a small copy of the whole."""

from __future__ import annotations

import dataclasses
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from array_api_compat import array_namespace

from cfgraph._base.geometry import norms, spectral_norms
from cfgraph._base.types import Array, Floats
from cfgraph.rules._nodes import Nodes, State
from cfgraph.rules._rule import Rule

#: Bounds are worked out from all the products of maps of one length, up to this many numbers.
_MOST_ENTRIES = 1 << 15


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class NestedRule(Rule):
    """The node at ``(k1, ..., kl)`` is ``f_k1(...f_kl(origin))``, with ``f_k(x) = A_k x + b_k``.

    The step from the node ``w`` to its child ``k`` is then ``A_w v_k``, where ``A_w`` is the
    product of the matrices on its path and ``v_k = f_k(origin) - origin``. A node's state is its
    ``frame``: ``A_w`` over ``scale**level``, which neither underflows nor overflows.
    """

    kind = "nested"
    #: ``A_k`` as ``(K, d, d)``, and ``v_k`` as ``(K, d)``.
    matrices: Array
    offsets: Array
    origin: Array
    #: ``(K,)``: the share of the limit's mass under each child.
    weights: Array

    @property
    def maps(self) -> list[tuple[Floats, Floats]]:
        """The pairs ``(A_k, b_k)``."""
        shifts = self.origin + self.offsets - self.matrices @ self.origin
        return list(zip(self.matrices, shifts, strict=True))

    def start(self, root: Floats) -> State:
        return {"frame": np.eye(len(root))}

    def residuals(self, nodes: Nodes) -> Array:
        n, dim = nodes.centres.shape
        steps = nodes.state["frame"].reshape(n * dim, dim) @ (self.offsets.T / nodes.scale)
        return steps.reshape(n, dim, len(self.offsets)).mT

    def inherit(self, nodes: Nodes, residuals: Array) -> State:
        xp, (n, k, dim) = array_namespace(residuals), residuals.shape
        beside = xp.moveaxis(self.matrices, 0, 1).reshape(dim, k * dim) / nodes.scale
        frames = nodes.state["frame"].reshape(n * dim, dim) @ beside  # One product serves all.
        return {"frame": xp.moveaxis(frames.reshape(n, dim, k, dim), 2, 1)}

    def shares(self, nodes: Nodes) -> Array:
        return self.weights[None]

    def reach(self, nodes: Nodes, below: int = 0) -> Floats | None:
        bounds = [
            spectral_norms(nodes.state["frame"] @ gauge.ball) * gauge.height * gauge.shrink(below)
            for gauge in self._gauges
        ]
        return nodes.scale**nodes.level * np.min(bounds, axis=0) if bounds else None

    @property
    def contraction(self) -> float:
        """A rate at which long products of the matrices shrink, or 1 if none can be shown."""
        return min((gauge.rate for gauge in self._gauges), default=1.0)

    @cached_property
    def _gauges(self) -> list[_Gauge]:
        """The Euclidean ball, and one shaped like the limit, which does not depend on the units."""
        spread = self.offsets.T @ self.offsets
        for _ in range(2 * len(spread)):
            spread = spread + (self.matrices @ spread @ self.matrices.mT).mean(axis=0)
        balls = [np.eye(len(spread))]
        if np.isfinite(spread).all() and spread.diagonal().all():
            balls.append(np.linalg.cholesky(spread + 1e-6 * np.diag(spread.diagonal())))
        gauges = (_Gauge.of(self.matrices, self.offsets, ball) for ball in balls)
        return [gauge for gauge in gauges if math.isfinite(gauge.height)]


class _Gauge(NamedTuple):
    """Bounds in the norm whose unit ball is ``ball`` times the Euclidean one."""

    ball: Floats
    #: The largest norm of a product of 0, 1, 2, ... matrices.
    largest: list[float]
    #: No path from the root is longer.
    height: float

    @classmethod
    def of(cls, matrices: Floats, offsets: Floats, ball: Floats) -> _Gauge:
        """Work out the bounds.

        Every path starts with some word ``u`` of a given length, and goes on in a copy of the
        whole. So the height ``H`` is at most ``length(u) + |A_u| H`` for one of them.
        """
        inverse = np.linalg.inv(ball).astype(np.float64)
        matrices, offsets = inverse @ matrices @ ball, inverse @ offsets.T
        lengths: Floats = np.zeros(1)
        products, largest, height = np.eye(len(ball))[None], [1.0], math.inf
        while len(largest) == 1 or len(products) * matrices.size <= _MOST_ENTRIES:
            lengths = (lengths[:, None] + norms((products @ offsets).mT)).ravel()
            products = (products[:, None] @ matrices).reshape(-1, *ball.shape)
            sizes = spectral_norms(products)
            largest.append(float(sizes.max()))
            if largest[-1] < 1:
                height = min(height, float((lengths / (1 - sizes)).max()))
        return cls(ball, largest, height)

    @property
    def rate(self) -> float:
        """The factor by which each further matrix shrinks a long product, at worst."""
        return min(size ** (1 / count) for count, size in enumerate(self.largest) if count)

    def shrink(self, count: int) -> float:
        """A bound on the norm of any product of ``count`` matrices."""
        runs, rest = divmod(count, len(self.largest) - 1)
        return self.largest[-1] ** runs * self.largest[rest]
