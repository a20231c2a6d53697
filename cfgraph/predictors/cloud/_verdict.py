"""Whether fitted maps know more about a cloud than smoothing does."""

import math

import numpy as np
from scipy.spatial import ConvexHull

from cfgraph._base.geometry import covariance_root
from cfgraph._base.types import Floats
from cfgraph.fields import Verdict
from cfgraph.predictors.cloud._cloud import neighbours
from cfgraph.predictors.cloud._polish import Model

#: A rule must be this many times nearer, and by this many standard errors.
_NEARER, _SURE = 1.02, 2.75
#: With fewer held-out points than this, a lead that may be chance leaves the question open.
_ENOUGH = 200
#: The blurs that are tried, in units of the distance to a point's eighth neighbour.
_BLURS = (0.1, 0.2, 0.35, 0.6, 1, 2, 8)
#: The sizes of samples, as multiples of the cloud's: to choose the blur, and to compare.
_FEW, _MANY = 6, 32


def judge(model: Model, seen: Floats, unseen: Floats, rng: np.random.Generator) -> Verdict:
    """Compare how near unseen points lie to the model, and to the seen ones, smoothed."""

    def remoteness(sample: Floats) -> Floats:
        return np.log(neighbours(unseen, 2 * len(sample) // (3 * len(seen)), sample)).mean(axis=1)

    smoother = _Smoother(seen, np.vstack([seen, unseen]), rng)
    blur = min(_BLURS, key=lambda blur: remoteness(smoother.draw(blur, _FEW)).mean())
    size = _MANY * len(seen)
    rivals = smoother.draw(blur, _MANY), _blobs(model, size, rng)
    leads = min(map(remoteness, rivals), key=np.mean) - remoteness(model.sample(size, rng))
    nearer = math.exp(leads.mean())
    measured = (
        f"The {len(unseen):,} held-out points lie {nearer:.2f} times as near to the attractor of "
        f"{model.system.k} maps as to a smoothed copy of the other points"
    )
    if nearer < _NEARER:
        return Verdict(False, nearer, f"{measured}, and a rule needs {_NEARER}.")
    if leads.mean() < _SURE * leads.std(ddof=1) / math.sqrt(len(leads)):
        found = None if len(unseen) < _ENOUGH else False
        return Verdict(found, nearer, f"{measured}, which could be chance.")
    return Verdict(True, nearer, f"{measured}.")


def _blobs(model: Model, size: int, rng: np.random.Generator) -> Floats:
    """A sample of the model with its first few copies smoothed into Gaussians.

    Maps can put that many clusters anywhere, so it shows no rule that they do.
    """
    system, points = model.system, model.system.sample(size, rng)
    mean = points.mean(axis=0)
    points = mean + rng.normal(size=points.shape) @ covariance_root(points - mean)
    for slots in rng.choice(system.k, (2 if system.k == 2 else 1, size), p=system.weights):
        points = np.einsum("nab,nb->na", system.matrices[slots], points) + system.shifts[slots]
    return points + rng.normal(size=points.shape) @ model.noise.T


class _Smoother:
    """A bootstrap that blurs sparse places more, and stays within a convex hull.

    Without the hull, any maps that tile a box would beat it on uniform noise, by their sharp edges.
    """

    def __init__(self, points: Floats, corners: Floats, rng: np.random.Generator) -> None:
        gaps = neighbours(points, 8)[:, -1:]
        self._points, self._widths, self._rng = points, np.sqrt(gaps * np.median(gaps)), rng
        if points.shape[1] == 1:
            self._faces = np.array([[1, -corners.max()], [-1, corners.min()]])
        else:
            self._faces = ConvexHull(corners, qhull_options="QJ").equations

    def draw(self, blur: float, times: int) -> Floats:
        """Draw so many times as many points as there are."""
        size, kept = times * len(self._points), np.empty((0, self._points.shape[1]))
        widths = np.minimum(blur * self._widths, 1.5)
        while len(kept) < size:
            some = self._points + widths * self._rng.normal(size=self._points.shape)
            inside = (self._faces[:, :-1] @ some.T <= -self._faces[:, -1:]).all(axis=0)
            kept = np.vstack([kept, some[inside]])
        return kept[:size]
