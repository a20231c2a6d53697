"""Weighted affine maps, as the search holds them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.types import Floats, Ints
from cfgraph.predictors.cloud import _settings as settings


class System(NamedTuple):
    """``K`` maps ``[A | b]`` as ``(K, d, d + 1)``, and the share of the mass under each."""

    maps: Floats
    weights: Floats

    @classmethod
    def identity(cls, dim: int, weight: float = 1.0) -> System:
        """The one map that leaves everything in place."""
        return cls(np.eye(dim, dim + 1)[None], np.array([weight]))

    @property
    def k(self) -> int:
        """The number of maps."""
        return len(self.weights)

    @property
    def matrices(self) -> Floats:
        """The ``A`` of each map."""
        return self.maps[..., :-1]

    @property
    def shifts(self) -> Floats:
        """The ``b`` of each map."""
        return self.maps[..., -1]

    @property
    def has_dominant(self) -> bool:
        """Whether one map has most of the mass."""
        return bool(self.weights.max() > settings.DOMINANT)

    @property
    def has_sliver(self) -> bool:
        """Whether a minor map is flat, or so light beside a dominant one that it may become so."""
        flat = np.linalg.svd(self.matrices, compute_uv=False)[:, -1] < settings.FLAT_MAP
        light = self.has_dominant and self.weights.min() < settings.LIGHT
        return bool(light or (self.weights[flat] < settings.MINOR).any())

    def heaviest(self) -> System:
        """The heaviest map alone, with the weight that it has."""
        slot = [self.weights.argmax()]
        return System(self.maps[slot], self.weights[slot])

    def without(self, *slots: int) -> System:
        """The other maps, with their weights as they are."""
        kept = [slot for slot in range(self.k) if slot not in slots]
        return System(self.maps[kept], self.weights[kept])

    def joined(self, other: System) -> System:
        """The maps of both."""
        return System(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))

    def tamed(self) -> System:
        """With weights that sum to 1, and maps that shrink: each when repeated, and on average."""
        weights, dim = self.weights / self.weights.sum(), self.maps.shape[1]
        rates = np.abs(np.linalg.eigvals(self.matrices)).max(axis=1)
        matrices = (
            self.matrices * (settings.SLOWEST / np.maximum(rates, settings.SLOWEST))[:, None, None]
        )
        squares = np.einsum("k,kab,kcd->acbd", weights, matrices, matrices).reshape(dim**2, -1)
        rate = np.sqrt(np.abs(np.linalg.eigvals(squares)).max())
        return System(
            affine(matrices * settings.SLOWEST / max(rate, settings.SLOWEST), self.shifts), weights
        )

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        """Points of the attractor, by the chaos game."""
        slots = rng.choice(self.k, settings.BURN_IN + n, p=self.weights)
        return _orbit(np.ascontiguousarray(self.maps), slots)[settings.BURN_IN :]


def affine(matrices: Floats, shifts: Floats) -> Floats:
    """Put matrices and shifts side by side."""
    shifts = np.broadcast_to(shifts, matrices.shape[:-1])
    return np.concatenate([matrices, shifts[..., None]], axis=-1)


def _orbit(maps: Floats, slots: Ints) -> Floats:
    points = np.zeros((len(slots), maps.shape[1]))
    _follow(maps, slots, points)
    return points


@compiled(allocates=False)
def _follow(maps: Floats, slots: Ints, points: Floats) -> None:
    dim = maps.shape[1]
    for i in range(1, len(slots)):
        for a in range(dim):
            points[i, a] = maps[slots[i], a, dim]
            for b in range(dim):
                points[i, a] += maps[slots[i], a, b] * points[i - 1, b]


@subroutine(fastmath=True, error_model="numpy")
def invert(f: Floats, out: Floats) -> float:
    """Write the inverse of a map, padded to ``(3, 4)``, and return the map's determinant."""
    dim = len(f)
    a, b, c, d, e, g, h, i, j = f[0, 0], 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0
    if dim > 1:
        b, d, e = f[0, 1], f[1, 0], f[1, 1]
    if dim > 2:
        c, g, h, i, j = f[0, 2], f[1, 2], f[2, 0], f[2, 1], f[2, 2]
    det = a * (e * j - g * i) + b * (g * h - d * j) + c * (d * i - e * h)
    r = 1 / det
    out[0, 0], out[0, 1], out[0, 2] = r * (e * j - g * i), r * (c * i - b * j), r * (b * g - c * e)
    out[1, 0], out[1, 1], out[1, 2] = r * (g * h - d * j), r * (a * j - c * h), r * (c * d - a * g)
    out[2, 0], out[2, 1], out[2, 2] = r * (d * i - e * h), r * (b * h - a * i), r * (a * e - b * d)
    for row in range(3):
        out[row, 3] = 0
        for column in range(dim):
            out[row, 3] -= out[row, column] * f[column, dim]
    return det
