"""Mending a model that is nearly right, where a blurred collage cannot see the fault.

A light or flat map may be missing, such as the stem of a fern or the trunk of a tree. Once the
other maps are precise, the points show it: its copy is the part that theirs do not reach. Or a
map may be one step out along a dominant map, as a fern's leaf that has a leaflet too many. Or a
flat map may be turned the wrong way. Each function gives starts for the polish, if it has any.
"""

import heapq
import itertools
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, single
from scipy.spatial.distance import pdist

from cfgraph._base.types import Floats, Ints
from cfgraph.predictors.cloud import _settings as settings
from cfgraph.predictors.cloud._cloud import neighbours
from cfgraph.predictors.cloud._moves import orientations
from cfgraph.predictors.cloud._polish import Model, log_likelihood
from cfgraph.predictors.cloud._system import System, affine


def repaired(model: Model, cloud: Floats, scored: int, rng: np.random.Generator) -> list[Model]:
    """The model with a map on a patch of the cloud that it misses, if there is one.

    A light map has few points, so all are searched for it, but only the first are ``scored``.
    """
    noise = model.noise + settings.SLIVER_NOISE * np.eye(cloud.shape[1])
    models = (
        Model(system, noise, max(model.outliers / 2, settings.FIRST_OUTLIERS))
        for patch in _patches(_uncovered(model.system, cloud, rng))
        for system in _covering(model.system, patch, cloud, rng)
    )
    return _likeliest(models, cloud[:scored], 1)


def slid(model: Model, cloud: Floats) -> list[Model]:
    """The likeliest models in which one map first takes a step along a dominant map, or back."""
    system, heavy = model.system, int(model.system.weights.argmax())
    if not system.has_dominant:
        return []
    dim, models = cloud.shape[1], []
    noise = model.noise + settings.SLIDE_NOISE * np.eye(dim)
    for slot, step in itertools.product(_major(system, heavy), _steps(system, heavy)):
        maps = system.maps.copy()
        maps[slot] = maps[slot] @ step
        models.append(Model(System(maps, system.weights).tamed(), noise, settings.FIRST_OUTLIERS))
    return _likeliest(models, cloud, settings.SLIDE_STARTS)


def _major(system: System, heavy: int) -> Ints:
    """The maps besides the dominant one, less any that are minor even among those."""
    others = np.delete(np.arange(system.k), heavy)
    weights = system.weights[others]
    return others[weights >= min(settings.MINOR * weights.sum(), weights.max())]


def _steps(system: System, heavy: int) -> Iterator[Floats]:
    """Square matrices that move the copies one step along the dominant map, or back.

    They move all the copies, or only one and leave the others as still as an affine map can. So one
    side of a fern may slide past the other. The dominant map's fixed point stays where it is.
    """
    dim, matrix, slots = len(system.maps[0]), system.matrices[heavy], _major(system, heavy)
    tip = np.linalg.solve(np.eye(dim) - matrix, system.shifts[heavy])
    copies = affine(system.matrices[slots], system.shifts[slots] - tip)
    moments = copies @ copies.mT  # About the tip, since the cloud has mean 0 and covariance 1.
    shares = [
        np.eye(dim),
        *(moments @ np.linalg.pinv(moments.sum(axis=0)) if len(slots) > 1 else ()),
    ]
    for power, share in itertools.product((matrix, np.linalg.pinv(matrix)), shares):
        strain = (power - np.eye(dim)) @ share
        yield np.eye(dim + 1) + np.vstack([affine(strain, -strain @ tip), np.zeros(dim + 1)])


def turned(model: Model, cloud: Floats, rng: np.random.Generator) -> list[Model]:
    """The likeliest model in which the flattest map has another orientation.

    A flat copy is a shadow of the whole. Only the spacing along it tells from where it was cast.
    """
    system, dim = model.system, cloud.shape[1]
    if not system.has_sliver:
        return []
    slot = np.linalg.svd(system.matrices, compute_uv=False)[:, -1].argmin()
    turns = orientations(dim, settings.SLIVER_ORIENTATIONS, 1, rng)[:, 0]
    maps = np.repeat(system.maps[None], len(turns), axis=0)
    maps[:, slot, :, :-1] @= turns
    models = (model._replace(system=System(each, system.weights).tamed()) for each in maps)
    return _likeliest(models, cloud, 1)


def lightened(model: Model) -> list[Model]:
    """The model without each light map in turn. One may only be hiding a fault in another."""
    light = np.flatnonzero(model.system.weights < settings.LIGHT)
    return [Model.of(model.system.without(slot)) for slot in light.tolist()]


def _likeliest(models: Iterable[Model], cloud: Floats, count: int) -> list[Model]:
    key = partial(log_likelihood, cloud=cloud, copies=settings.CANDIDATE_COPIES)
    return heapq.nlargest(count, models, key)


def _uncovered(system: System, cloud: Floats, rng: np.random.Generator) -> Floats:
    """The points that are further from every copy of the cloud than from their neighbours."""
    dense = system.tamed().sample(settings.FEW_SAMPLES * len(cloud), rng)
    copies = np.concatenate([dense, *(cloud @ system.matrices.mT + system.shifts[:, None])])
    own = neighbours(cloud, settings.COMPANY)[:, -1]
    return cloud[neighbours(cloud, 1, copies)[:, 0] > np.maximum(own, np.median(own))]


def _patches(points: Floats) -> list[Floats]:
    """The largest group under single linkage, at a few reaches. Scattered points stay out."""
    if len(points) < settings.SMALLEST_PATCH:
        return []
    points = points[: settings.MOST_SEARCHED]  # Linkage takes quadratic memory.
    tree, gap = single(pdist(points)), np.median(neighbours(points, 1))
    cuts = (fcluster(tree, reach * gap, "distance") for reach in settings.PATCH_REACHES)
    groups = (points[labels == np.bincount(labels).argmax()] for labels in cuts)
    return list({len(x): x for x in groups if len(x) >= settings.SMALLEST_PATCH}.values())


def _covering(
    system: System, patch: Floats, cloud: Floats, rng: np.random.Generator
) -> Iterator[System]:
    """The system with one more map, in each of the orientations that best draw the patch."""
    dim, mean, share = cloud.shape[1], patch.mean(axis=0), len(patch) / len(cloud)
    spread = (patch - mean).T @ (patch - mean) / len(patch)
    root = np.linalg.cholesky(spread + settings.SLIVER_NOISE**2 * np.eye(dim))
    matrices = root @ orientations(dim, settings.ORIENTATIONS[dim], 1, rng)
    some = cloud[: settings.POINTS_ADDED]
    gaps = [_distance(patch, some @ matrix[0].T + mean) for matrix in matrices]
    held = System(system.maps, system.weights * (1 - share))
    for maps in affine(matrices[np.argsort(gaps)[: settings.REPAIR_STARTS]], mean):
        yield held.joined(System(maps, np.array([share]))).tamed()


def _distance(a: Floats, b: Floats) -> float:
    return float(neighbours(a, 1, b).mean() + neighbours(b, 1, a).mean())
