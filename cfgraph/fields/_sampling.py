"""Points of a field's limit, by random descent."""

import math

import numpy as np

from cfgraph._base import memory
from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.fields import _outputs
from cfgraph.fields._descent import chunks
from cfgraph.fields._refine import Families, Refiner

#: A path stops once what is left of it is this share of the whole.
_NEGLIGIBLE = 1e-12
#: At scale 1 steps need not shrink. Contractions then forget their start within this many levels.
_FORGETTING = 256
_MOST_LEVELS, _CHECK_EVERY = 10_000, 8


def sample(refiner: Refiner, n: int, rng: np.random.Generator) -> Floats:
    """Follow ``n`` random paths until they end, or their steps no longer count."""
    memory.require(8 * n * refiner.dim, f"a sample of {n:,} points", "ask for fewer at a time")
    root, seen = refiner.root, 0 if refiner.anchor is None else refiner.anchor.arrays.tree.depth
    scale = root.nodes.scale
    depth = (
        _FORGETTING if scale == 1 else min(math.ceil(math.log(_NEGLIGIBLE, scale)), _MOST_LEVELS)
    )
    # Nested maps shrink at rates of their own, whatever the scale, so each path is watched.
    whole = None if refiner.nested_maps is None else refiner.reach(root.nodes)
    if whole is not None:
        depth = _MOST_LEVELS

    points = np.empty((n, refiner.dim))
    for chunk in chunks(refiner, n):
        rows = np.arange(chunk.start, chunk.stop)
        batch = root[np.zeros_like(rows)]
        for level in range(seen + depth):
            families = refiner.refine(batch)
            ladder = np.cumsum(_shares(refiner, families), axis=1)
            going = ladder[:, -1] > 0
            if whole is not None and level >= seen and level % _CHECK_EVERY == 0:
                going &= np.asarray(refiner.reach(batch.nodes)) > _NEGLIGIBLE * whole
            slots = np.sum(ladder <= rng.random((len(rows), 1)) * ladder[:, -1:], axis=1)
            points[rows[~going]] = batch.nodes.centres[~going]
            batch, rows = (
                families.pick((refiner.k * np.arange(len(rows)) + slots)[going]),
                rows[going],
            )
            if not len(rows):
                break
        points[rows] = batch.nodes.centres
    if not np.isfinite(points).all():
        raise InputError("the rule diverges: its centres overflow to non-finite values")
    return points


def _shares(refiner: Refiner, families: Families) -> Floats:
    """The odds ``(n, K)`` of each child. An observed child's are its mass or its size."""
    given = _outputs.shares(refiner.rule, families.parents, refiner.rule_k)
    shares = np.ones(families.centres.shape[:2])
    if given is not None:
        shares[:, : refiner.rule_k] = given
    if families.roles is not None:
        shares = np.take_along_axis(shares, families.roles, axis=1)
    if families.origin is not None and refiner.anchor is not None:
        amounts = refiner.anchor.arrays.amounts
        if amounts is not None:
            own = np.where(families.origin >= 0, amounts[families.origin], 0)
            shares = np.where((own > 0).any(axis=1, keepdims=True), own, shares)
    return shares if families.present is None else shares * families.present
