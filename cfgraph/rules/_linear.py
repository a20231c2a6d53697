"""Rules that are linear in their inputs."""

from __future__ import annotations

import dataclasses

import numpy as np

from cfgraph._base.types import Array, Floats
from cfgraph.rules import _family, _features
from cfgraph.rules._nodes import Nodes, State
from cfgraph.rules._rule import Rule


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class LinearRule(Rule):
    """``bias + features @ weights``, for one of the inputs that ``_features`` names."""

    kind = "linear"
    inputs: str
    shift: Array
    spread: Array
    #: ``(features, K * d)`` and ``(K, d)``.
    weights: Array
    bias: Array

    @classmethod
    def zero(cls, inputs: str, nodes: Nodes, k: int) -> LinearRule:
        """A rule that standardises these nodes, with coefficients for the caller to fill."""
        (shift, spread), dim = _features.standardiser(inputs, nodes), nodes.centres.shape[1]
        return cls(inputs, shift, spread, np.zeros((len(shift), k * dim)), np.zeros((k, dim)))

    def start(self, root: Floats) -> State:
        return _features.root_state(self.inputs, *self.bias.shape)

    def inherit(self, nodes: Nodes, residuals: Array) -> State:
        return _family.of_children(residuals)

    @property
    def row_bytes(self) -> int:
        return 24 * len(self.shift) + 64

    def features(self, nodes: Nodes) -> Array:
        """The standardised inputs ``(n, features)``."""
        return (_features.read_features(self.inputs, nodes) - self.shift) / self.spread

    def apply(self, features: Array) -> Array:
        """The residuals for standardised inputs."""
        return (features @ self.weights).reshape(len(features), *self.bias.shape) + self.bias

    def residuals(self, nodes: Nodes) -> Array:
        return self.apply(self.features(nodes))
