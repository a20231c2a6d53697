"""``fit_points``: from a cloud to a field with a verdict."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks
from cfgraph._base.geometry import norms
from cfgraph.errors import InputError
from cfgraph.fields import Field, Provenance, Verdict, learned, nested_ifs, rule_of
from cfgraph.predictors.cloud._cloud import Frame, distinct, inliers, unrounded
from cfgraph.predictors.cloud._polish import polish
from cfgraph.predictors.cloud._search import search
from cfgraph.predictors.cloud._system import System, affine
from cfgraph.predictors.cloud._verdict import judge

#: The most coordinates, and the fewest distinct points, that :func:`fit_points` takes.
MOST_DIMENSIONS, FEWEST_POINTS = 3, 50
_MOST_MAPS, _MOST_CHOSEN, _POINTS_A_MAP = 20, 8, 10
#: With fewer points than this, none are held out.
_FEWEST_TESTED = 100
#: The most points that are read, searched, and held out for the verdict.
_MOST_READ, _MOST_SEARCHED, _MOST_HELD = 8000, 2000, 1500


def fit_points(points: ArrayLike, k: int | None = None, *, seed: int = 0) -> Field:
    """Find the nested affine maps whose attractor is a cloud of points.

    The field's limit is the cloud, so it has detail far finer than the points show. That detail
    is a prediction only if ``field.verdict.found``: maps can be fitted to any cloud.

    Parameters
    ----------
    points : (n, d) numbers
        At least 50 distinct points with up to 3 coordinates, in any units and any order. They may
        be noisy, rounded or repeated, and a few may be stray. Of more than 8,000, a random 8,000
        are used.
    k : int, optional
        The number of maps, from 2 to 20. By default it is chosen, from 2 to 8.
    seed : int
        Seeds the search. The result does not depend on the number of threads.

    Returns
    -------
    Field
        As from :func:`~cfgraph.fields.nested_ifs`, with the heaviest map first. Its ``verdict`` is
        measured on points that the search did not see.

    Raises
    ------
    InputError
        If there are too many coordinates, or too few points.

    Examples
    --------
    >>> import cfgraph as cg
    >>> points = cg.fields.ifs("sierpinski", nested=True).sample(1000)
    >>> field = cg.fit_points(points)
    >>> field.k, round(field.scale, 1), field.verdict.found
    (3, 0.5, True)
    """
    table = checks.points("points", points)
    k = None if k is None else checks.integer("k", k, 2, _MOST_MAPS)
    rng = np.random.default_rng(checks.integer("seed", seed))
    if table.shape[1] > MOST_DIMENSIONS:
        raise InputError(
            f"points must have at most {MOST_DIMENSIONS} coordinates for maps to be found; got "
            f"{table.shape[1]}. Use cluster and then fit, which work in any dimension"
        )
    some = table[rng.choice(len(table), min(len(table), _MOST_READ), replace=False)]
    if (count := len(distinct(some))) < (needed := max(FEWEST_POINTS, _POINTS_A_MAP * (k or 0))):
        raise InputError(
            f"points must have at least {needed} distinct rows for {f'{k} ' if k else ''}maps to "
            f"be found; got {count}"
            + (f" in {len(some):,} drawn" if len(some) < len(table) else "")
        )
    some = unrounded(some, rng)
    held = min(len(some) // 3, _MOST_HELD) if len(some) >= _FEWEST_TESTED else 0
    some = some[inliers(some)]
    frame = Frame.of(some)
    cloud = frame.read(some)
    unseen, seen = cloud[:held], cloud[held:][:_MOST_SEARCHED]

    counts = range(k, k + 1) if k else range(2, min(_MOST_CHOSEN, count // _POINTS_A_MAP) + 1)
    model = polish(search(seen, counts, rng), seen, 4 * len(seen))
    model = model._replace(system=_contracting(model.system, frame))
    if held:
        verdict = judge(model, seen, unseen, rng)
    else:
        reason = f"{len(cloud)} points are too few to hold some out; a test needs {_FEWEST_TESTED}."
        verdict = Verdict(None, math.nan, reason)
    if verdict.found is not False:
        model = polish(model, cloud, 4 * len(cloud), thorough=True)

    plain = _nested(_contracting(model.system, frame), frame)
    radius = max(plain.radius or 0, norms(table - plain.root).max())
    provenance = Provenance(predictor="nested", verdict=verdict)
    return learned(provenance, rule_of(plain), plain.root, scale=plain.scale, radius=radius)


def _nested(system: System, frame: Frame) -> Field:
    system, order = frame.restore(system), np.argsort(-system.weights, kind="stable")
    maps = list(zip(system.matrices[order], system.shifts[order], strict=True))
    return nested_ifs(maps, weights=system.weights[order])


def _contracting(system: System, frame: Frame) -> System:
    """The system, shrunk until it has a limit. Maps that were fitted to noise may have none."""
    while True:
        try:
            _nested(system, frame)
        except InputError:
            left, sizes, right = np.linalg.svd(system.matrices)
            matrices = left * np.minimum(sizes, 0.9 * sizes.max())[:, None] @ right
            system = System(affine(matrices, system.shifts), system.weights)
        else:
            return system
