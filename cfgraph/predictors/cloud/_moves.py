"""Ways out of a local optimum of the collage.

EM finds a map's place and shape from afar, but its orientation only from nearby. So each move
holds most maps still, tries many starts for one or two on the points that concern them, and lets
all of them settle. One map's search costs a sum of orientations, where a restart costs a product.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from cfgraph._base.types import Floats
from cfgraph.predictors.cloud._collage import Collage
from cfgraph.predictors.cloud._system import System, affine

#: The orientations tried for a map, by dimension.
_TURNS = {1: 4, 2: 20, 3: 96}


@dataclasses.dataclass(frozen=True)
class Moves:
    """The moves in one collage. None changes the system that it is given."""

    collage: Collage
    rng: np.random.Generator

    @property
    def _dim(self) -> int:
        return self.collage.points.shape[1]

    @property
    def _turns(self) -> int:
        return _TURNS[self._dim]

    def wander(self, k: int, start: System | None, patience: int) -> System:
        """Bring a system to ``k`` maps, and move on until so many moves in a row gain little."""
        score = self.collage.score
        system = self.fresh(k) if start is None else self.settle(start)
        while system.k < k:
            system = max(self.add(system), self.recut(system, 1, 2), key=score)
        while system.k > k:
            system = max(self.drop(system), self.recut(system, 2, 1), key=score)
        if k == 1:
            return self.turn_all(system)
        moves: list[Callable[[System], System]] = [
            self.turn_all,
            self.turn_all,
            lambda s: self.recut(s, 2, 2),
            lambda s: self.recut(s, min(k, 3), min(k, 3)),
            lambda s: self.add(self.drop(s)),
            lambda s: self.drop(self.add(s)),
            lambda s: self.drop(self.recut(s, 1, 2)),
            lambda s: self.drop(self.divide(s)),
        ]
        best, idle = score(system), 0
        while idle < patience:
            trial = moves[self.rng.integers(len(moves))](system)
            gain = score(trial) - best
            idle = 0 if gain > 0.02 else idle + 1
            if gain > 0:
                system, best = trial, best + gain
        return system

    def fresh(self, k: int) -> System:
        """Start from the best of a few random partitions."""
        points = self.collage.points
        maps, weights = self._partitions(np.ones(len(points)), k, 12)
        return self.turn_all(_race(self.collage, maps, weights))

    def settle(self, system: System, steps: int = 12) -> System:
        """Improve all the maps together."""
        maps, weights, _ = self.collage.improve(system.maps[None], system.weights[None], steps)
        return System(maps[0], weights[0])

    def turn_all(self, system: System) -> System:
        """Seek a better orientation for each map in turn."""
        for slot in self.rng.permutation(system.k):
            system = self.turn(system, slot)
        return self.settle(system)

    def turn(self, system: System, slot: int) -> System:
        """Seek a better orientation for one map, which keeps its slot."""
        claim = self._claims(system)[slot]
        turns = orientations(self._dim, self._turns, 1, self.rng)
        turns[0] = np.eye(self._dim)
        maps = affine(system.matrices[slot] @ turns, system.shifts[slot])
        weights = np.full((self._turns, 1), system.weights[slot])
        best = self._best_beside(system.without(slot), claim, maps, weights)
        turned = System(system.maps.copy(), system.weights.copy())
        turned.maps[slot], turned.weights[slot] = best.maps[0], best.weights[0]
        return self.settle(turned, 2)

    def recut(self, system: System, old: int, new: int) -> System:
        """Share the points of ``old`` neighbouring maps among ``new`` ones."""
        claims = self._claims(system)
        first = self.rng.choice(system.k, p=system.weights / system.weights.sum())
        closeness = (claims @ claims[first] + 1e-9) / self.rng.exponential(size=system.k)
        closeness[first] = np.inf
        slots = np.argsort(-closeness)[:old]
        claim, held = claims[slots].sum(axis=0), system.without(*slots)
        maps, weights = self._partitions(claim, new, self._turns // 2 if new > 1 else self._turns)
        system = held.joined(self._best_beside(held, claim, maps, weights))
        for slot in range(held.k, system.k):
            system = self.turn(system, slot)
        return self.settle(system)

    def add(self, system: System) -> System:
        """Add the best of many maps laid on patches that the others explain badly."""
        points, count = self.collage.points, 2 * self._turns
        need = self.collage.shortfall(system)
        seeds = points[self.rng.choice(len(points), count, p=need / need.sum())]
        squares = cdist(seeds, points, "sqeuclidean")
        patches = need * np.exp(-squares / self.rng.uniform(0.4, 1.5, (count, 1)) ** 2)
        maps, weights = self._laid_on(patches[:, None], points)
        held = System(system.maps, system.weights * (1 - 1 / (system.k + 1)))
        system = held.joined(self._best_beside(held, np.ones(len(points)), maps, weights, 320))
        return self.settle(self.turn(self.settle(system, 4), held.k))

    def fill(self, held: System, new: int) -> System:
        """Add some maps on the points that the others miss altogether."""
        need = self.collage.shortfall(held)
        claim = (need >= min(0.85, np.sort(need)[-8])).astype(float)
        maps, weights = self._partitions(claim, new, 2 * self._turns)
        return held.joined(self._best_beside(held, claim, maps, weights))

    def add_sliver(self, system: System) -> System:
        """Add a nearly flat map, like that of a fern's stem. EM seldom gets so thin by itself."""
        points, count = self.collage.points, 192
        need = self.collage.shortfall(system) ** 2
        seeds = points[self.rng.choice(len(points), (count, 1), p=need / need.sum())]
        left, right = orientations(self._dim, count, 2, self.rng).swapaxes(0, 1)
        sizes = np.append(0.02, np.full(self._dim - 1, 0.2))
        maps, weights = affine((left * sizes @ right)[:, None], seeds), np.full((count, 1), 0.05)
        sliver = self._best_beside(system, np.ones(len(points)), maps, weights, 640)
        return self.settle(system.joined(sliver))

    def divide(self, system: System) -> System:
        """Add the best quotient of two maps. A copy of a copy, ``f g``, gives ``f`` away."""
        k, dim = system.shifts.shape
        square = np.concatenate([system.maps, np.tile(np.eye(dim + 1)[-1], (k, 1, 1))], axis=1)
        quotients = (square[:, None] @ np.linalg.inv(square))[~np.eye(k, dtype=bool), None, :-1]
        sizes = np.abs(np.linalg.det(quotients[:, 0, :, :-1]))
        quotients = quotients[np.argsort(sizes)[: len(sizes) // 2]]  # The others are the inverses.
        held = System(system.maps, system.weights / 2)
        weights = np.full((len(quotients), 1), 0.5)
        everywhere = np.ones(len(self.collage.points))
        best = self._best_beside(held, everywhere, quotients, weights, 320)
        return self.settle(held.joined(best))

    def drop(self, system: System) -> System:
        """Do without the map that is missed least."""
        kept = np.array(list(itertools.combinations(range(system.k), system.k - 1)))
        return _race(self.collage, system.maps[kept], system.weights[kept])

    def _claims(self, system: System) -> Floats:
        """Each map's share ``(K, n)`` of each point."""
        densities = self.collage.densities(system) + 1e-30
        return densities / densities.sum(axis=0)

    def _best_beside(
        self, held: System, claim: Floats, maps: Floats, weights: Floats, most: int = 0
    ) -> System:
        """Race some starts on the points that they have a claim to, beside maps held still."""
        rows = np.flatnonzero(claim >= min(0.03, claim.max()))
        most = most or len(claim) // 4 * maps.shape[1]
        some = self.rng.permutation(rows)[: min(most, max(len(rows) // 32 * 32, 32))]
        return _race(self.collage.beside(held, some, len(some) / len(rows)), maps, weights)

    def _partitions(self, claim: Floats, k: int, count: int) -> tuple[Floats, Floats]:
        """Starts for ``k`` maps: the claimed points, cut by a little k-means in random metrics."""
        points, dim = self.collage.points, self._dim
        rows = self.rng.choice(len(points), 48 * k, p=claim / claim.sum())
        seen = points[rows] @ (np.eye(dim) + 0.4 * self.rng.normal(size=(count, dim, dim)))
        centres = seen[np.arange(count)[:, None], self.rng.integers(len(rows), size=(count, k))]
        for _ in range(3):
            labels = (np.square(centres).sum(-1)[:, None] - 2 * seen @ centres.mT).argmin(-1)
            parts = (labels[:, None] == np.arange(k)[:, None]) + 1e-3
            centres = parts @ seen / parts.sum(-1, keepdims=True)
        maps, weights = self._laid_on(parts, points[rows])
        return maps, weights * claim.mean()

    def _laid_on(self, parts: Floats, points: Floats) -> tuple[Floats, Floats]:
        """Maps in random orientations, whose copies have the moments of weighted parts."""
        (count, k, n), dim = parts.shape, points.shape[1]
        masses = parts.sum(axis=-1, keepdims=True)
        means = parts @ points / masses
        products = parts @ (points[:, :, None] * points[:, None]).reshape(n, -1) / masses
        spread = products.reshape(count, k, dim, dim) - means[..., None] * means[..., None, :]
        roots = np.linalg.cholesky(spread + 1e-3 * np.eye(dim))
        return affine(roots @ orientations(dim, count, k, self.rng), means), masses[..., 0] / n


def orientations(dim: int, count: int, k: int, rng: np.random.Generator) -> Floats:
    """Orthogonal matrices ``(count, k, d, d)``, each column random but evenly spread."""
    spread = _spread_orientations(dim)
    rows = rng.permuted(np.tile(np.arange(count)[:, None], k), axis=0)
    return spread[rng.integers(len(spread), size=k)] @ spread[rows]


@functools.cache
def _spread_orientations(dim: int) -> Floats:
    """Rotations and reflections, each as far as it can be from those before it."""
    if dim == 1:
        return np.resize([1.0, -1.0], (256, 1, 1))
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=(2048, dim, dim)))
    pool = (left @ right).reshape(2048, -1)
    chosen, likeness = [0], pool @ pool[0]
    while len(chosen) < 256:
        chosen.append(int(likeness.argmin()))
        likeness = np.maximum(likeness, pool @ pool[chosen[-1]])
    return pool[chosen].reshape(-1, dim, dim)


def _race(collage: Collage, maps: Floats, weights: Floats) -> System:
    """The best of some starts. The slower ones are dropped as EM goes on."""
    for steps in (5, 8, 12):
        maps, weights, scores = collage.improve(maps, weights, steps)
        leaders = np.argsort(-scores, kind="stable")[: len(scores) // 4 + 1]
        maps, weights = maps[leaders], weights[leaders]
    return System(maps[0], weights[0])
