"""Systems in which one map carries most of the cloud into itself, as in a fern or a spiral.

A collage cannot rank these: the identity explains any cloud, and the other maps have few points.
So the dominant map is sought alone. Undoing it again and again then folds the whole cloud onto
the other maps' copies, where the usual moves find them.
"""

import dataclasses

import numpy as np

from cfgraph._base.types import Floats
from cfgraph.predictors.cloud._cloud import neighbours
from cfgraph.predictors.cloud._collage import Collage
from cfgraph.predictors.cloud._moves import Moves, orientations
from cfgraph.predictors.cloud._system import System, affine

#: A map is dominant if it has this weight, and is taken for the identity if it has this ratio.
_HEAVY, _STILL = 0.7, 0.92
#: The collage that tells the two apart, as (points, landmarks, blur).
_SHARP = (1024, 128, 0.04)
_STARTS, _FOLDS = 128, 7


def has_dominant(system: System) -> bool:
    """Whether one map has most of the mass."""
    return bool(system.weights.max() > _HEAVY)


def find_dominant(cloud: Floats, rng: np.random.Generator) -> System:
    """The likeliest dominant map. Each start is fixed where the points are densest."""
    dim, sharp = cloud.shape[1], Collage.of(rng.permutation(cloud), *_SHARP)
    densest = np.argsort(neighbours(cloud, 8)[:, -1], kind="stable")[: len(cloud) // 100 + 1]
    fixed = cloud[rng.choice(densest, (_STARTS, 1))]
    matrices = orientations(dim, _STARTS, 1, rng)
    matrices[::2] = np.eye(dim) + 0.06 * rng.normal(size=matrices[::2].shape)
    matrices *= rng.uniform(0.7, _STILL, (_STARTS, 1, 1, 1))
    maps = affine(matrices, fixed - np.einsum("skab,skb->ska", matrices, fixed))
    weights = np.full((_STARTS, 1), 0.8)
    beside = sharp.beside(System.identity(dim, 0.15), np.arange(len(sharp.points)), 1)
    beside = dataclasses.replace(beside, largest=1.0)
    for steps in (6, 20):
        maps, weights, scores = beside.improve(maps, weights, steps)
        scores[np.abs(np.linalg.det(maps[:, 0, :, :-1])) > _STILL**dim] = -np.inf
        leaders = np.argsort(-scores, kind="stable")[: _STARTS // 8]
        maps, weights = maps[leaders], weights[leaders]
    return System(maps[0], np.array([0.85]))


def wander_folded(
    system: System, k: int, cloud: Floats, coarse: Collage, fine: Collage, rng: np.random.Generator
) -> System:
    """Keep a system's heaviest map, and seek the ``k - 1`` others on the folded cloud."""
    slot = int(system.weights.argmax())
    heavy, others = System(system.maps[[slot]], system.weights[[slot]]), system.without(slot)
    folded, left = _fold(cloud, heavy, others, coarse), 1 - heavy.weights[0]
    sliver = k > 2 and rng.random() < 0.5
    others = Moves(coarse.on(folded), rng).wander(k - 1 - sliver, others, patience=8)
    moves = Moves(fine.on(folded), rng)
    others = moves.turn_all(moves.settle(others))
    if sliver:
        others = moves.add_sliver(others)
    return heavy.joined(System(others.maps, others.weights * left))


def _fold(cloud: Floats, heavy: System, others: System, collage: Collage) -> Floats:
    """Undo the heavy map on each point as often as is likeliest, for it to lie under the others."""
    back, pasts = np.linalg.pinv(heavy.matrices[0]), [cloud]
    for _ in range(_FOLDS + 2):
        pasts.append(np.clip((pasts[-1] - heavy.shifts[0]) @ back.T, -50, 50))
    odds = collage.on(np.vstack(pasts)).densities(others).sum(axis=0).reshape(len(pasts), -1)
    odds *= (heavy.weights[0] * abs(np.linalg.det(back))) ** np.arange(len(pasts))[:, None]
    folds = odds.argmax(axis=0)
    kept = folds <= max(_FOLDS - 1, np.quantile(folds, 0.25))  # Errors grow with each fold.
    return np.array(pasts)[folds, np.arange(len(cloud))][kept]
