"""The collage: a cloud explained as a mixture of affine copies of itself.

This is the idea of the collage theorem (Barnsley and others, "Solution of an inverse problem for
fractals and other sets"), as a likelihood that expectation-maximisation (EM) can climb. With ``p``
a mixture fitted to the cloud, the density is ``sum_k w_k p(f_k^-1(x)) / |det A_k|``.
It looks only one level down, so it is smooth enough to search and takes microseconds to improve.
The kernels work in three dimensions, and pad clouds that have fewer.
"""

from __future__ import annotations

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.types import Floats, Ints
from cfgraph.predictors.cloud import _settings as settings
from cfgraph.predictors.cloud._system import System, invert

Singles = NDArray[np.float32]
_compiled = compiled(allocates=False, fastmath=True, error_model="numpy")
_subroutine = subroutine(fastmath=True, error_model="numpy")

#: A component is Student's t, ``(1 + r² / width²) ** -_POWER``. Its tails pull from far away.
_POWER = 4
#: No copy is thinner than this, in standard deviations of the cloud.
_THINNEST = 0.002


@dataclasses.dataclass(frozen=True)
class Collage:
    """Some points of a whitened cloud, and a mixture for its density to explain them with."""

    points: Floats
    #: A row for each component of the mixture: its centre, ``1 / width²`` and its height.
    components: Singles
    #: The density that each point has already, from maps that are held still.
    rest: Floats
    #: The number of points that a weight of 1 stands for.
    total: float
    #: The largest ``|det A|``.
    largest: float = settings.LARGEST_VOLUME

    @classmethod
    def of(cls, cloud: Floats, resolution: settings.Resolution) -> Collage:
        """Take the first points of a shuffled cloud, and fit the mixture to all of it."""
        points, components, blur = resolution
        some = cloud[:points]
        return cls(
            some,
            _student_mixture(cloud, components, blur),
            np.full(len(some), settings.BACKGROUND),
            len(some),
        )

    def on(self, points: Floats) -> Collage:
        """The problem of explaining other points with the same mixture."""
        return Collage(
            points, self.components, np.full(len(points), settings.BACKGROUND), len(points)
        )

    def beside(self, held: System, rows: Ints, share: float) -> Collage:
        """The problem of adding maps to ``held``, on a ``share`` of the points that they affect."""
        points = self.points[rows]
        rest = self.rest[rows] + self.on(points).densities(held).sum(axis=0)
        return dataclasses.replace(self, points=points, rest=rest, total=self.total * share)

    def densities(self, system: System) -> Floats:
        """What each map gives each point, as ``(K, n)``."""
        return self._run(system.maps[None], system.weights[None], 0)[3].astype(float)

    def score(self, system: System) -> float:
        """The mean log likelihood of the points."""
        return float(self._run(system.maps[None], system.weights[None], 0)[2][0])

    def shortfall(self, system: System) -> Floats:
        """For each point, from 0 to 1, how far the copies fall short of the mixture itself."""
        dim = self.points.shape[1]
        whole = self.densities(System.identity(dim))[0] + settings.BACKGROUND
        return whole / (whole + self.densities(system).sum(axis=0))

    def improve(self, maps: Floats, weights: Floats, steps: int) -> tuple[Floats, Floats, Floats]:
        """Run EM on a stack of systems. Returns their maps, weights and log likelihoods."""
        return self._run(maps, weights, steps)[:3]

    def _run(
        self, maps: Floats, weights: Floats, steps: int
    ) -> tuple[Floats, Floats, Floats, Singles]:
        n, dim = self.points.shape
        columns = np.zeros((3, n), np.float32)
        columns[:dim] = self.points.T
        maps, weights, scores = maps.copy(), weights.copy(), np.empty(len(maps))
        sums = np.empty((maps.shape[1], 5, n), np.float32)
        rest, total = self.rest.astype(np.float32), float(self.total)
        _em(columns, self.components, rest, total, self.largest, maps, weights, steps, sums, scores)
        return maps, weights, scores, sums[:, 0]


def _student_mixture(cloud: Floats, count: int, blur: float) -> Singles:
    """Fit a mixture of round Student's t components by EM, from a farthest-point traversal."""
    n, dim = cloud.shape
    freedom = 2 * _POWER - dim
    centres, gaps = [], np.full(n, np.inf)
    for _ in range(min(count, n // settings.POINTS_PER_COMPONENT)):
        centres.append(cloud[np.argmax(np.minimum(gaps, settings.DENSITY_SPREAD * np.mean(gaps)))])
        gaps = np.minimum(gaps, cdist(centres[-1][None], cloud, "sqeuclidean")[0])
    means = np.array(centres)
    widths = np.full(len(means), freedom * max(gaps.mean() / dim, blur**2))
    masses = np.full(len(means), 1 / len(means))
    for _ in range(settings.DENSITY_STEPS):
        squares = cdist(cloud, means, "sqeuclidean")
        near = widths / (widths + squares)
        shares = np.square(np.square(near)) * (masses / widths ** (dim / 2))
        shares /= shares.sum(axis=1, keepdims=True)
        pulls, masses = shares * near, shares.mean(axis=0)
        means = pulls.T @ cloud / pulls.sum(axis=0)[:, None]
        spread = np.einsum("ij,ij->j", pulls, squares) / pulls.sum(axis=0) / dim
        widths = freedom * np.maximum(
            spread, max(blur**2, masses @ spread / settings.DENSITY_SPREAD)
        )
    unit = math.gamma(_POWER) / math.gamma(freedom / 2) / (np.pi * widths) ** (dim / 2)
    table = np.column_stack([means, np.zeros((len(means), 3 - dim)), 1 / widths, masses * unit])
    return table.astype(np.float32)


def _em(
    x: Singles,
    components: Singles,
    rest: Singles,
    total: float,
    largest: float,
    maps: Floats,
    weights: Floats,
    steps: int,
    sums: Singles,
    scores: Floats,
) -> None:
    """Improve each system in place. The weights are free, and cost what they add up to."""
    back, work = np.empty((maps.shape[1], 3, 4)), np.empty((4, 3, 4))
    room = back, work, np.empty_like(x), np.empty_like(rest)
    _iterate(x, components, rest, total, largest, maps, weights, steps, sums, scores, *room)


@_compiled
def _iterate(
    x: Singles,
    components: Singles,
    rest: Singles,
    total: float,
    largest: float,
    maps: Floats,
    weights: Floats,
    steps: int,
    sums: Singles,
    scores: Floats,
    back: Floats,
    work: Floats,
    pulled: Singles,
    density: Singles,
) -> None:
    count, k, dim, _ = maps.shape
    n, spare = x.shape[1], work[0]
    for s in range(count):
        for m in range(k):
            invert(maps[s, m], back[m])
        for step in range(steps + 1):
            for i in range(n):
                density[i] = rest[i]
            for m in range(k):
                height = weights[s, m] * abs(invert(back[m], spare))
                _expect(x, components, back[m], height, pulled, sums[m])
                for i in range(n):
                    density[i] += sums[m, 0, i]
            if step < steps:
                for m in range(k):
                    mass = _maximise(x, sums[m], density, dim, largest, back[m], work)
                    weights[s, m] = mass / total
        score = 0.0
        for i in range(n):
            score += math.log(density[i])
        scores[s] = score / total + 1
        for m in range(k):
            scores[s] -= weights[s, m]
            invert(back[m], spare)
            for a in range(dim):
                for b in range(dim + 1):
                    maps[s, m, a, b] = spare[a, b if b < dim else 3]


@_subroutine
def _expect(
    x: Singles, components: Singles, back: Floats, height: float, y: Singles, sums: Singles
) -> None:
    """For each point: its density under one map, how hard it is pulled, and where to times that."""
    n, single = x.shape[1], np.float32
    for a in range(3):
        b0, b1, b2 = single(back[a, 0]), single(back[a, 1]), single(back[a, 2])
        shift = single(back[a, 3])
        for i in range(n):
            y[a, i] = b0 * x[0, i] + b1 * x[1, i] + b2 * x[2, i] + shift
    for a in range(5):
        for i in range(n):
            sums[a, i] = 0
    one = single(1)
    for j in range(len(components)):
        c0, c1, c2, sharp = components[j, 0], components[j, 1], components[j, 2], components[j, 3]
        top = single(height * components[j, 4])
        for i in range(n):
            e0, e1, e2 = y[0, i] - c0, y[1, i] - c1, y[2, i] - c2
            near = one / (one + sharp * (e0 * e0 + e1 * e1 + e2 * e2))
            bump = top * (near * near) * (near * near)
            pull = bump * near * sharp
            sums[0, i] += bump
            sums[1, i] += pull
            sums[2, i] += pull * c0
            sums[3, i] += pull * c1
            sums[4, i] += pull * c2


@_subroutine
def _maximise(
    x: Singles,
    sums: Singles,
    density: Singles,
    dim: int,
    largest: float,
    back: Floats,
    work: Floats,
) -> float:
    """Update one inverse map, and return the number of points that it explains.

    It maximises ``mass * log|det B|`` less a weighted sum of squares, which has a closed form for
    each row of ``B`` in turn.
    """
    spread, cross, inverse, cofactors = work[0], work[1], work[2], work[3]
    mass = pull = m0 = m1 = m2 = np.float32(0)
    for i in range(len(density)):
        u = sums[1, i] / density[i]
        mass += sums[0, i] / density[i]
        pull += u
        m0, m1, m2 = m0 + u * x[0, i], m1 + u * x[1, i], m2 + u * x[2, i]
    if mass < dim + 1:
        return float(mass) + 1e-3
    m0, m1, m2 = m0 / pull, m1 / pull, m2 / pull
    for a in range(3):
        s0 = s1 = s2 = h0 = h1 = h2 = h3 = np.float32(0)
        middle = (m0, m1, m2)[a]
        for i in range(len(density)):
            e0, e1, e2 = x[0, i] - m0, x[1, i] - m1, x[2, i] - m2
            u, v = sums[1, i] / density[i] * (x[a, i] - middle), sums[2 + a, i] / density[i]
            s0, s1, s2 = s0 + u * e0, s1 + u * e1, s2 + u * e2
            h0, h1, h2, h3 = h0 + v * e0, h1 + v * e1, h2 + v * e2, h3 + v
        spread[a, 0], spread[a, 1], spread[a, 2] = s0 / pull, s1 / pull, s2 / pull
        spread[a, a] += _THINNEST**2
        cross[a, 0], cross[a, 1], cross[a, 2] = h0 / pull, h1 / pull, h2 / pull
        cross[a, 3] = h3 / pull
    invert(spread, inverse)
    slack = mass / (2 * _POWER * pull)
    for a in range(dim):
        invert(back, cofactors)
        p = q = 0.0
        for b in range(3):
            for c in range(3):
                p += cofactors[b, a] * inverse[b, c] * cofactors[c, a]
                q += cofactors[b, a] * inverse[b, c] * cross[a, c]
        push = (math.copysign(math.sqrt(q * q + 4 * p * slack), q) - q) / (2 * p)
        for b in range(3):
            back[a, b] = 0
            for c in range(3):
                back[a, b] += inverse[b, c] * (cross[a, c] + push * cofactors[c, a])
    excess = largest * abs(invert(back, cofactors))
    squeeze = 1.0 if excess > 1 else excess ** (1 / dim)
    for a in range(dim):
        for b in range(3):
            back[a, b] /= squeeze
        back[a, 3] = cross[a, 3] - back[a, 0] * m0 - back[a, 1] * m1 - back[a, 2] * m2
    return float(mass)
