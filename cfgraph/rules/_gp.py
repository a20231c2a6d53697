"""The posterior of a Gaussian process, as a rule."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import numpy as np
from array_api_compat import array_namespace

from cfgraph._base.types import Array, Floats
from cfgraph.rules._linear import LinearRule
from cfgraph.rules._nodes import Nodes, State
from cfgraph.rules._rule import Rule


class Kernel(NamedTuple):
    """``1 + slope * <x, y> + bend * curve(|x - y| / length)``."""

    curve: str
    length: float
    slope: float
    bend: float

    def __call__(self, x: Floats, y: Floats) -> Floats:
        bent = self.bend * _curve(self.curve, self.length, _squared_distances(x, y))
        return 1 + self.slope * (x @ y.T) + bent


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class GaussianProcessRule(Rule):
    """A linear rule, plus a sum of bumps about landmark parents."""

    kind = "gp"
    linear: LinearRule
    landmarks: Array
    #: The name and length of each curve, and its weights ``(curves, landmarks, K * d)``.
    curves: list[list]
    weights: Array
    #: For the variance: the likeliest kernel, its noise and size, and a root of its precision.
    kernel: list
    noise: float
    size: float
    whitener: Array

    def start(self, root: Floats) -> State:
        return self.linear.start(root)

    def inherit(self, nodes: Nodes, residuals: Array) -> State:
        return self.linear.inherit(nodes, residuals)

    @property
    def row_bytes(self) -> int:
        return self.linear.row_bytes + 40 * len(self.landmarks)

    def residuals(self, nodes: Nodes) -> Array:
        x = self.linear.features(nodes)
        result, squared = self.linear.apply(x), _squared_distances(x, self.landmarks)
        for (name, length), weights in zip(self.curves, self.weights, strict=True):
            result += (_curve(name, length, squared) @ weights).reshape(result.shape)
        return result

    def variance(self, nodes: Nodes) -> Floats:
        """``(n, K)``: the expected squared Euclidean error of each residual."""
        x, kernel = self.linear.features(nodes), Kernel(*self.kernel)
        prior = 1 + kernel.slope * np.sum(x**2, axis=1) + kernel.bend
        explained = np.sum((kernel(x, self.landmarks) @ self.whitener) ** 2, axis=1)
        k, dim = self.linear.bias.shape
        variance = dim * self.size * (np.maximum(prior - explained, 0) + self.noise)
        return np.repeat(variance[:, None], k, axis=1)


def _squared_distances(x: Array, y: Array) -> Array:
    return abs((x * x).sum(1)[:, None] + (y * y).sum(1) - 2 * (x @ y.T))


def _curve(name: str, length: float, squared: Array) -> Array:
    xp = array_namespace(squared)
    if name == "rbf":
        return xp.exp(squared * (-0.5 / length**2))
    r = xp.sqrt(squared * (5 / length**2))  # Matérn 5/2.
    return (1 + r + r * r / 3) * xp.exp(-r)
