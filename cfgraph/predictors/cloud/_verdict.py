"""Whether fitted maps know more about a cloud than smoothing does."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy.spatial import ConvexHull

from cfgraph._base.types import Floats
from cfgraph.fields import Verdict
from cfgraph.predictors.cloud._cloud import neighbours
from cfgraph.predictors.cloud._polish import Model

#: Each rival is a sample this many times the size of the fitted cloud.
_DRAWS, _NEIGHBOURS = 16, 10
#: A rule must be this many times nearer, and by this many standard errors.
_NEARER, _SURE = 1.03, 3.0


def judge(model: Model, seen: Floats, unseen: Floats, rng: np.random.Generator) -> Verdict:
    """Compare how near unseen points lie to the model, and to the seen ones, smoothed."""
    size = _DRAWS * len(seen)

    def remoteness(sample: Floats) -> Floats:
        return np.log(neighbours(unseen, _NEIGHBOURS, sample)).mean(axis=1)

    hull = _hull(np.vstack([seen, unseen]))
    rivals = (remoteness(_inside(hull, draw, size)) for draw in _smoothings(seen, rng))
    leads = min(rivals, key=np.mean) - remoteness(model.sample(size, rng))
    nearer = math.exp(leads.mean())
    sure = leads.mean() > _SURE * leads.std(ddof=1) / math.sqrt(len(leads))
    measured = (
        f"{len(unseen):,} held-out points lie {nearer:.2f} times as near to the attractor of "
        f"{model.system.k} maps as to a smoothed copy of the other points"
    )
    if nearer < _NEARER:
        return Verdict(False, nearer, f"{measured}, and a rule needs {_NEARER}.")
    if not sure:
        return Verdict(None, nearer, f"{measured}, but with so few that could be chance.")
    return Verdict(True, nearer, f"{measured}.")


def _smoothings(seen: Floats, rng: np.random.Generator) -> Iterator[Callable[[], Floats]]:
    """Ways to draw points like the seen ones: one Gaussian, and bootstraps of rising blur."""
    shape = (8, *seen.shape)
    yield lambda: rng.normal(size=shape)
    gaps = neighbours(seen, 8)[:, -1:]
    widths = np.sqrt(gaps * np.median(gaps))
    for blur in (0.2, 0.45, 1, 2.5, 8):
        yield lambda blur=blur: seen + np.minimum(blur * widths, 1.5) * rng.normal(size=shape)


def _hull(points: Floats) -> Floats:
    """Rows ``[normal | offset]`` that are not positive on the convex hull."""
    if points.shape[1] == 1:
        return np.array([[1, -points.max()], [-1, points.min()]])
    return ConvexHull(points, qhull_options="QJ").equations


def _inside(hull: Floats, draw: Callable[[], Floats], size: int) -> Floats:
    """Draw points within the hull. Else any maps that tile a box would win by its sharp edges."""
    kept: list[Floats] = []
    while sum(map(len, kept)) < size:
        kept += [some[(hull[:, :-1] @ some.T <= -hull[:, -1:]).all(axis=0)] for some in draw()]
    return np.concatenate(kept)[:size]
