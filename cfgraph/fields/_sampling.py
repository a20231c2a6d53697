"""Points of a field's limit, by random descent."""

import math

import numpy as np

from cfgraph._base import memory
from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.fields._descent import chunks
from cfgraph.fields._refine import Brood, Refiner

#: A path stops once what is left of it is this share of the whole.
_NEGLIGIBLE = 1e-12
#: At scale 1 steps need not shrink. Contractions then forget their start within this many levels.
_FORGETTING = 256
_MOST_LEVELS, _CHECK_EVERY = 10_000, 8


def sample(refiner: Refiner, n: int, rng: np.random.Generator) -> Floats:
    """Follow ``n`` random paths until they end, or their steps no longer count."""
    memory.require(8 * n * refiner.dim, f"a sample of {n:,} points", "ask for fewer at a time")
    root, seen = refiner.root, 0 if refiner.anchor is None else refiner.anchor.arrays.tree.depth
    whole = refiner.rule.reach(root.nodes)
    depth = _MOST_LEVELS if whole is not None and np.isfinite(whole[0]) else _FORGETTING
    if root.nodes.scale < 1 and depth == _FORGETTING:
        depth = min(math.ceil(math.log(_NEGLIGIBLE, root.nodes.scale)), _MOST_LEVELS)

    points = np.empty((n, refiner.dim))
    for chunk in chunks(refiner, n):
        rows = np.arange(chunk.start, chunk.stop)
        batch = root[np.zeros_like(rows)]
        for level in range(seen + depth):
            brood = refiner.refine(batch)
            ladder = np.cumsum(_shares(refiner, brood), axis=1)
            going = ladder[:, -1] > 0
            if level >= seen and level % _CHECK_EVERY == 0 and whole is not None:
                left = refiner.rule.reach(batch.nodes)
                going &= left > _NEGLIGIBLE * (whole[0] if np.isfinite(whole[0]) else 0)
            slots = np.sum(ladder <= rng.random((len(rows), 1)) * ladder[:, -1:], axis=1)
            points[rows[~going]] = batch.nodes.centres[~going]
            batch, rows = brood.pick((refiner.k * np.arange(len(rows)) + slots)[going]), rows[going]
            if not len(rows):
                break
        points[rows] = batch.nodes.centres
    if not np.isfinite(points).all():
        raise InputError("the rule diverges: its centres overflow to non-finite values")
    return points


def _shares(refiner: Refiner, brood: Brood) -> Floats:
    """The odds ``(n, K)`` of each child. An observed child's are its size, if it has one."""
    given = refiner.rule.shares(brood.parents)
    shares = np.broadcast_to(1.0 if given is None else given, brood.centres.shape[:2])
    if brood.roles is not None:
        shares = np.take_along_axis(shares, brood.roles, axis=1)
    if brood.origin is not None and refiner.anchor is not None:
        sizes = refiner.anchor.arrays.sizes
        shares = (
            shares if sizes is None else np.where(brood.origin >= 0, sizes[brood.origin], shares)
        )
    return shares if brood.present is None else shares * brood.present
