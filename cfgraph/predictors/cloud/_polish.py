"""Maximum likelihood under the attractor itself, with noise and outliers.

A cut set of addresses divides the attractor into many small copies, and each is taken for a
Gaussian. Unlike the collage, this tells noise from structure, and no blur limits its precision.
The likelihood is climbed by the BHHH method (Berndt, Hall, Hall and Hausman, 1974).
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.sweeps import bisect
from cfgraph._base.types import Floats, Ints
from cfgraph.predictors.cloud import _settings as settings
from cfgraph.predictors.cloud._system import System, invert

_compiled = compiled(allocates=False, fastmath=True, error_model="numpy")
_subroutine = subroutine(fastmath=True, error_model="numpy")

#: A copy ignores the points that are more than this many standard deviations from it.
_REACH = 4.5
#: Where the product of two of (v0, v1, v2, 1) stands among the moments.
_MOMENT, _MOMENTS = np.array([[0, 1, 2, 6], [1, 3, 4, 7], [2, 4, 5, 8]]), 10
_GOLDEN = (math.sqrt(5) - 1) / 2


class Model(NamedTuple):
    """A system, and what stands between its attractor and the cloud."""

    system: System
    #: A root ``R`` of the noise's covariance ``R R'``.
    noise: Floats
    #: The share of the points that have nothing to do with the attractor.
    outliers: float
    #: About how many copies the attractor was cut into, and the mean log likelihood then.
    copies: int = 0
    score: float = -math.inf

    @classmethod
    def of(cls, system: System) -> Model:
        """A first guess at the rest, for a system from the collage."""
        return cls(
            system.tamed(),
            settings.FIRST_NOISE * np.eye(system.maps.shape[1]),
            settings.FIRST_OUTLIERS,
        )

    def pruned(self, n: int, fewest: int) -> Model:
        """Without the maps that explain next to none of ``n`` points, down to ``fewest`` maps."""
        weights = self.system.weights
        lightest = np.argsort(weights, kind="stable")[: len(weights) - fewest]
        idle = lightest[weights[lightest] * n < settings.FEWEST_EXPLAINED]
        return self._replace(system=self.system.without(*idle).tamed()) if len(idle) else self

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        """Points of the attractor, with noise."""
        return self.system.sample(n, rng) + rng.normal(size=(n, len(self.noise))) @ self.noise.T


def polish(
    model: Model,
    cloud: Floats,
    copies: int,
    *,
    steps: int = settings.POLISH_STEPS,
    thorough: bool = False,
) -> Model:
    """Fit a model to a whitened cloud, on finer and finer cuts up to about this many copies.

    Unless it is ``thorough``, it stops at a cut that is a smear: slow to work on, and no better
    than the last. That is what maps become when they are fitted to noise.
    """
    cloud = cloud[np.argsort(cloud[:, 0])]
    for _ in range(settings.MOST_CUTS):
        more = max(settings.COPIES_GROWTH * model.copies, settings.FIRST_COPIES)
        finer = model._replace(copies=min(more, copies))
        start = _CutSet.of(finer).measure(finer, cloud)
        idle = start.model.score < model.score + settings.SMEARED_GAIN
        if not thorough and start.overlap > settings.SMEARED and idle:
            break
        while start.model.score < model.score and start.overlap < settings.SMEARED:
            # The maps are too rough for copies this small. More noise keeps the points in reach.
            louder = finer._replace(noise=settings.LOUDER * start.model.noise)
            trial = _CutSet.of(louder).measure(louder, cloud)
            if trial.model.score <= start.model.score:
                break
            start = trial
        model = _bhhh(start, cloud, steps)
        # Less noise shows copies that it hid.
        quieter = np.linalg.det(model.noise) < np.linalg.det(start.model.noise) / settings.QUIETER
        gained = model.score >= start.model.score + settings.RECUT_GAIN
        if model.copies == copies and not quieter and not gained:
            break
    return model


def log_likelihood(model: Model, cloud: Floats, copies: int) -> float:
    """The mean log likelihood of a model as it is, on about this many copies."""
    model = model._replace(copies=copies)
    return _CutSet.of(model).measure(model, cloud[np.argsort(cloud[:, 0])]).model.score


class _Measured(NamedTuple):
    """A model with its score, and what was learned on the way."""

    model: Model
    cut: _CutSet
    #: ``(n, parameters)``: the gradient of each point's log density.
    gradients: Floats
    #: The share of the points that seem to be outliers.
    outliers: float
    #: The mean number of copies that reach a point.
    overlap: float


def _bhhh(start: _Measured, cloud: Floats, steps: int) -> Model:
    """Fisher scoring on one cut set, with the outer product of the gradients as information."""
    best, stride, (shortest, longest) = start, 1.0, settings.STRIDES
    for _ in range(steps):
        gradients = _unpinned(best.gradients, best.model)
        slope, information = gradients.sum(axis=0), gradients.T @ gradients
        information += np.diag(settings.DAMPING * information.diagonal() + 1)
        entries = best.model.system.maps.size
        information[:entries, :entries] += len(cloud) * _least_information(best.model)
        step = stride * np.linalg.solve(information, slope)
        trial = start.cut.measure(_moved(best.model, step, best.outliers), cloud)
        gain = (trial.model.score - best.model.score) * len(cloud)
        if gain > 0:
            best = trial
            good = gain > settings.GOOD_STEP * step @ slope
            stride = min(2 * stride, longest) if good else max(stride / 2, 1)
        else:
            stride /= settings.BACKTRACK
        if 0 < gain < settings.CONVERGED or stride < shortest:
            break
    return best.model


def _unpinned(gradients: Floats, model: Model) -> Floats:
    """The gradients, less the directions in which the noise would fall through a sliver's floor."""
    if not model.system.has_sliver:
        return gradients
    noise = model.noise
    others, swell = np.split(gradients, [-noise.size], axis=1)
    axes, sizes, _ = np.linalg.svd(noise)
    falling = np.einsum("ai,ab,bi->i", axes, swell.sum(axis=0).reshape(noise.shape), axes) < 0
    pinned = axes[:, falling & np.isclose(sizes, settings.SLIVER_NOISE, settings.AT_FLOOR)]
    across = pinned @ pinned.T
    return np.hstack([others, swell - swell @ np.kron(across, across)])


def _least_information(model: Model) -> Floats:
    """What one point tells of the maps' entries, if each map's whole copy were one Gaussian.

    The gradients miss this for a flat map. Its thickness has no slope at 0, but a sharp curvature.
    """
    system, columns = model.system, np.eye(len(model.noise) + 1)
    precisions = np.linalg.inv(system.matrices @ system.matrices.mT + model.noise @ model.noise.T)
    return block_diag(*np.kron(system.weights[:, None, None] * precisions, columns))


def _moved(model: Model, step: Floats, outliers: float) -> Model:
    """Take a step. Weights and noise move by their logarithms, so that they stay positive."""
    (maps, weights), dim = model.system, len(model.noise)
    shift, tilt, swell = np.split(step, [maps.size, maps.size + len(weights)])
    weights = np.maximum(weights * np.exp(np.clip(tilt, -1, 1)), settings.LIGHTEST)
    system = System(maps + shift.reshape(maps.shape), weights).tamed()
    floor = settings.SLIVER_NOISE if system.has_sliver else settings.QUIETEST
    rates, axes = np.linalg.eigh(swell.reshape(dim, dim))
    noise = model.noise @ (axes * np.exp(np.clip(rates, -1, 1))) @ axes.T
    axes, sizes, _ = np.linalg.svd(noise)
    noise = axes * np.maximum(sizes, floor) @ axes.T
    return model._replace(
        system=system, noise=noise, outliers=float(np.clip(outliers, *settings.OUTLIER_RANGE))
    )


class _CutSet(NamedTuple):
    """A finite tree of addresses, whose leaves are the copies."""

    parents: Ints
    slots: Ints
    leaves: Ints

    @classmethod
    def of(cls, model: Model) -> _CutSet:
        """Split the copies that are heavy, unless the noise hides them."""
        system = model.system
        entropy = -system.weights @ np.log(system.weights)
        blind = np.linalg.inv(model.noise)
        parents, slots, split = [np.array([-1])], [np.array([0])], []
        frames, masses, count = blind[None], np.ones(1), 1
        while len(masses):
            visible = np.square(frames).sum(axis=(1, 2)) > 1
            # Staggered, or equal weights would give only powers of K for the number of copies.
            stagger = np.exp(entropy * (np.arange(len(masses)) * _GOLDEN % 1))
            heavy = masses * model.copies > stagger
            going = (heavy & visible & (count < settings.COPIES_GROWTH * model.copies)) | (
                count == 1
            )
            split.append(going)
            above = count - len(going) + np.flatnonzero(going)
            parents.append(np.repeat(above, system.k))
            slots.append(np.arange(len(above) * system.k) % system.k)
            frames = (frames[going, None] @ system.matrices).reshape(-1, *blind.shape)
            masses = np.outer(masses[going], system.weights).ravel()
            count += len(masses)
        leaves = np.flatnonzero(~np.concatenate(split))
        return cls(np.concatenate(parents), np.concatenate(slots), leaves)

    def measure(self, model: Model, cloud: Floats) -> _Measured:
        """Score a model on a cloud that is sorted by its first axis."""
        (n, dim), (maps, weights) = cloud.shape, model.system
        points, padded, noise = np.zeros((n, 3)), np.zeros((len(maps), 3, 4)), np.eye(3)
        points[:, :dim], noise[:dim, :dim] = cloud, model.noise @ model.noise.T
        padded[:, :dim, :dim], padded[:, :dim, 3] = maps[..., :-1], maps[..., -1]
        frames = np.zeros((len(self.parents), 3, 4))
        frames[0, :, :3] = np.eye(3)
        masses = np.full(len(frames), (1 - model.outliers) / (2 * np.pi) ** (dim / 2))
        _compose(padded, weights, self.parents, self.slots, frames, masses)

        density, slopes = np.zeros(n), np.zeros((n, maps.size + len(maps) + _MOMENTS))
        pairs = _gather(points, dim, padded, noise, *self, frames, masses, density, slopes)
        tails = (
            1 + np.square(cloud).sum(axis=1) / settings.OUTLIER_SPREAD
        ) ** -settings.OUTLIER_POWER
        stray = model.outliers * tails / settings.OUTLIER_VOLUME ** (dim / 2)
        density += stray
        shift, visits, moments = np.split(slopes, [maps.size, -_MOMENTS], axis=1)
        tilt = visits - visits.sum(axis=1, keepdims=True) * weights
        swell = moments[:, _MOMENT[:dim, :dim].ravel()] @ np.kron(model.noise, model.noise)
        gradients = np.hstack([shift, tilt, swell]) / density[:, None]
        scored = model._replace(score=np.log(density).mean())
        return _Measured(scored, self, gradients, np.mean(stray / density), pairs / n)


@_compiled
def _compose(
    maps: Floats, weights: Floats, parents: Ints, slots: Ints, frames: Floats, masses: Floats
) -> None:
    """Fill in the map and the mass of every node, from the root's."""
    for node in range(1, len(parents)):
        parent, slot = parents[node], slots[node]
        masses[node] = masses[parent] * weights[slot]
        for a in range(3):
            frames[node, a, 3] = frames[parent, a, 3]
            for b in range(4):
                for c in range(3):
                    frames[node, a, b] += frames[parent, a, c] * maps[slot, c, b]


def _gather(
    points: Floats,
    dim: int,
    maps: Floats,
    noise: Floats,
    parents: Ints,
    slots: Ints,
    leaves: Ints,
    frames: Floats,
    masses: Floats,
    density: Floats,
    slopes: Floats,
) -> int:
    """Add up each point's density and its derivatives. The points are sorted by their first axis.

    Under a copy with precision ``P``, a point at an offset ``e`` has the pull ``v = P e``. Each
    derivative is linear in the ten moments ``v v' - P``, ``v`` and 1. The columns of ``slopes``
    are for the maps' entries, the log weights, and the moments themselves. Returns the number of
    pairs of a point and a copy that reaches it.
    """
    room = np.zeros((3, 3, 4)), np.empty((_MOMENTS, slopes.shape[1]))
    tree = parents, slots, leaves, frames, masses
    return _add_copies(points, dim, maps, noise, *tree, density, slopes, *room)


@_compiled
def _add_copies(
    points: Floats,
    dim: int,
    maps: Floats,
    noise: Floats,
    parents: Ints,
    slots: Ints,
    leaves: Ints,
    frames: Floats,
    masses: Floats,
    density: Floats,
    slopes: Floats,
    work: Floats,
    by: Floats,
) -> int:
    pairs, spread, sharp, below = 0, work[0], work[1], work[2]
    xs, n = points[:, 0], len(points)
    for leaf in leaves:
        for a in range(3):
            for b in range(3):
                spread[a, b] = noise[a, b]
                for c in range(3):
                    spread[a, b] += frames[leaf, a, c] * frames[leaf, b, c]
        volume = invert(spread, sharp)
        height = masses[leaf] / math.sqrt(1e-100 if volume < 1e-100 else volume)
        c0, c1, c2 = frames[leaf, 0, 3], frames[leaf, 1, 3], frames[leaf, 2, 3]
        p00, p01, p02 = sharp[0, 0], sharp[0, 1], sharp[0, 2]
        p11, p12, p22 = sharp[1, 1], sharp[1, 2], sharp[2, 2]
        reach, ready = _REACH * math.sqrt(spread[0, 0]), False
        for i in range(bisect(xs, c0 - reach, 0, n), bisect(xs, c0 + reach, 0, n)):
            e0, e1, e2 = points[i, 0] - c0, points[i, 1] - c1, points[i, 2] - c2
            v0 = p00 * e0 + p01 * e1 + p02 * e2
            v1 = p01 * e0 + p11 * e1 + p12 * e2
            v2 = p02 * e0 + p12 * e1 + p22 * e2
            square = e0 * v0 + e1 * v1 + e2 * v2
            if not 0 <= square < _REACH**2:
                continue
            if not ready:
                _differentiate(maps, dim, parents, slots, frames, leaf, below, by)
                ready = True
            g = height * math.exp(-square / 2)
            density[i] += g
            pairs += 1
            g00, g01, g02 = v0 * v0 - p00, v0 * v1 - p01, v0 * v2 - p02
            g11, g12, g22 = v1 * v1 - p11, v1 * v2 - p12, v2 * v2 - p22
            for j in range(slopes.shape[1]):
                shape = g00 * by[0, j] + g01 * by[1, j] + g02 * by[2, j]
                shape += g11 * by[3, j] + g12 * by[4, j] + g22 * by[5, j]
                place = v0 * by[6, j] + v1 * by[7, j] + v2 * by[8, j]
                slopes[i, j] += g * (shape + place + by[9, j])
    return pairs


@_subroutine
def _differentiate(
    maps: Floats,
    dim: int,
    parents: Ints,
    slots: Ints,
    frames: Floats,
    leaf: int,
    below: Floats,
    by: Floats,
) -> None:
    """Write what each moment is multiplied by in each derivative, walking from a leaf to the root.

    ``below`` is the part of the path already walked, applied to the leaf's own ``[A' | 0]``.
    """
    visits = len(maps) * dim * (dim + 1)
    for moment in range(_MOMENTS):
        for j in range(by.shape[1]):
            by[moment, j] = 0
        by[moment, visits + len(maps) + moment] = 1
    for a in range(3):
        below[a, 3] = 0
        for b in range(3):
            below[a, b] = frames[leaf, b, a]
    node = leaf
    while node > 0:
        slot, node = slots[node], parents[node]
        by[_MOMENTS - 1, visits + slot] += 1
        for a in range(dim):
            for b in range(dim):
                first, above = (slot * dim + b) * (dim + 1), frames[node, a, b]
                by[_MOMENT[a, 3], first + dim] += above
                for c in range(dim):
                    for e in range(4):
                        by[_MOMENT[a, e], first + c] += above * below[c, e]
        for e in range(4):
            y0, y1, y2 = below[0, e], below[1, e], below[2, e]
            for a in range(3):
                below[a, e] = maps[slot, a, 0] * y0 + maps[slot, a, 1] * y1 + maps[slot, a, 2] * y2
        for a in range(3):
            below[a, 3] += maps[slot, a, 3]
