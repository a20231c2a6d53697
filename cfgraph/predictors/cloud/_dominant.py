"""Systems in which one map carries most of the cloud into itself, as in a fern or a spiral.

A collage cannot rank these: the identity explains any cloud, and the other maps have few points.
So the dominant map is sought alone. Undoing it again and again then folds the whole cloud onto
the other maps' copies, where the usual moves find them.
"""

import dataclasses

import numpy as np

from cfgraph._base.types import Floats
from cfgraph.predictors.cloud import _settings as settings
from cfgraph.predictors.cloud._cloud import neighbours
from cfgraph.predictors.cloud._collage import Collage
from cfgraph.predictors.cloud._moves import Moves, orientations
from cfgraph.predictors.cloud._system import System, affine


def find_dominant(cloud: Floats, rng: np.random.Generator) -> System:
    """The likeliest dominant map. Each start is fixed where the points are densest."""
    dim, sharp = cloud.shape[1], Collage.of(rng.permutation(cloud), settings.SHARP)
    starts, (fastest, slowest) = settings.DOMINANT_STARTS, settings.DOMINANT_RATIOS
    gaps = neighbours(cloud, settings.NEIGHBOUR)[:, -1]
    densest = np.argsort(gaps, kind="stable")[: len(cloud) // settings.DENSEST_ONE_IN + 1]
    fixed = cloud[rng.choice(densest, (starts, 1))]
    matrices = orientations(dim, starts, 1, rng)
    matrices[::2] = np.eye(dim) + settings.DOMINANT_JITTER * rng.normal(size=matrices[::2].shape)
    matrices *= rng.uniform(fastest, slowest, (starts, 1, 1, 1))
    maps = affine(matrices, fixed - np.einsum("skab,skb->ska", matrices, fixed))
    weights = np.full((starts, 1), settings.DOMINANT_WEIGHT)
    beside = sharp.beside(
        System.identity(dim, settings.STAND_IN_WEIGHT), np.arange(len(sharp.points)), 1
    )
    beside = dataclasses.replace(beside, largest=1.0)
    for steps in settings.DOMINANT_STEPS:
        maps, weights, scores = beside.improve(maps, weights, steps)
        rates = np.abs(np.linalg.eigvals(maps[:, 0, :, :-1]))
        still = (rates.prod(axis=1) > slowest**dim) | (rates.max(axis=1) > settings.SLOWEST)
        scores[still] = -np.inf
        leaders = np.argsort(-scores, kind="stable")[: settings.DOMINANT_LEADERS]
        maps, weights = maps[leaders], weights[leaders]
    return System(maps[0], np.array([settings.DOMINANT_GUESS]))


def search_folded(
    system: System, k: int, cloud: Floats, coarse: Collage, fine: Collage, rng: np.random.Generator
) -> System:
    """Keep a system's heaviest map, and seek the ``k - 1`` others on the folded cloud."""
    heavy, others = system.heaviest(), system.without(int(system.weights.argmax()))
    folded, left = _fold(cloud, heavy, others, coarse), 1 - heavy.weights[0]
    sliver = k > 2 and rng.random() < 0.5
    others = Moves(coarse.on(folded), rng).local_search(
        k - 1 - sliver, others, settings.PATIENCE_FOLDED
    )
    moves = Moves(fine.on(folded), rng)
    others = moves.reorient_all(moves.em(others))
    if sliver:
        others = moves.add_sliver(others)
    return heavy.joined(System(others.maps, others.weights * left))


def _fold(cloud: Floats, heavy: System, others: System, collage: Collage) -> Floats:
    """Undo the heavy map on each point as often as is likeliest, for it to lie under the others."""
    back, pasts = np.linalg.pinv(heavy.matrices[0]), [cloud]
    for _ in range(settings.MOST_FOLDS):
        pasts.append(
            np.clip((pasts[-1] - heavy.shifts[0]) @ back.T, -settings.FAR_OFF, settings.FAR_OFF)
        )
    odds = collage.on(np.vstack(pasts)).densities(others).sum(axis=0).reshape(len(pasts), -1)
    odds *= (heavy.weights[0] * abs(np.linalg.det(back))) ** np.arange(len(pasts))[:, None]
    folds = odds.argmax(axis=0)
    kept = folds <= max(settings.TRUSTED_FOLDS, np.quantile(folds, settings.FOLDED_SHARE))
    return np.array(pasts)[folds, np.arange(len(cloud))][kept]
