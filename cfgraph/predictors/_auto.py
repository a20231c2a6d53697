"""Choosing a predictor from the observed levels alone."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cfgraph._base.types import Floats
from cfgraph.predictors import _linear
from cfgraph.predictors._gp import gp
from cfgraph.predictors._samples import Samples
from cfgraph.rules import Rule

#: Linear rules that may be the whole truth, simplest first.
_EXACT = {
    "nothing": "constant",
    "position": "affine",
    "edge": "affine (edge)",
    "position+edge": "affine (position+edge)",
    "family": "affine (family)",
}
#: Exact means within this share of a residual, once the rounding of the centres is allowed for.
_TOLERANCE = 1e-9
_FOLDS = 3
#: With fewer deepest parents than this a test is mostly noise; with more than that, one is enough.
_TOO_FEW, _PLENTY = 8, 200
#: A skill below this is within what a different seed would change.
NEGLIGIBLE_SKILL = 0.02


class Choice(NamedTuple):
    """A fitted rule, its name, and why it was chosen."""

    rule: Rule
    name: str
    reason: str


def auto(samples: Samples, *, seed: int) -> Choice:
    """Take a linear rule if one is exact, or else the best under cross-validation."""
    return _exact(samples) or _cross_validated(samples, seed)


def _exact(samples: Samples) -> Choice | None:
    rounding = 4 * np.finfo(float).eps * np.abs(samples.parents.centres).max() / samples.steps
    allowed = _TOLERANCE * np.abs(samples.targets).max() + rounding
    widest = samples.k * (samples.dim + 1)
    for inputs, name in _EXACT.items():
        if inputs == "family" and widest > len(samples):
            break  # Too many coefficients to be tested, and costly to fit.
        rule, spare = _linear.least_squares(
            samples, inputs, 1 / (allowed + np.finfo(float).tiny ** 0.25)
        )
        if spare > 0 and (np.abs(samples.misses(rule)).max(axis=(1, 2)) <= allowed).all():
            reason = (
                f"{name} reproduces the children of all {len(samples):,} observed parents to "
                f"rounding error, with {spare:,} more than it needs to be determined"
            )
            return Choice(rule, name, reason)
    return None


def _cross_validated(samples: Samples, seed: int) -> Choice:
    candidates: dict[str, Callable[[Samples], Rule]] = {
        "gp": partial(gp, seed=seed),
        "gp (position+edge)": partial(gp, seed=seed, inputs="position+edge"),
        "gp (edge)": partial(gp, seed=seed, inputs="edge"),
        "average": _linear.average,
        "stay": _linear.stay,
    }
    n_deepest = int(np.sum(samples.levels == samples.levels.max()))
    if n_deepest < _TOO_FEW:
        reason = (
            f"the deepest parents are too few to hold any out ({n_deepest}), so this is untested: "
            "gp averages smooth rules by how well they explain what was seen"
        )
        return Choice(candidates["gp"](samples), "gp", reason)

    folds = samples.folds(_FOLDS, np.random.default_rng(seed))[: 1 if n_deepest > _PLENTY else None]
    errors = {
        name: np.concatenate(
            [np.sum(samples[f].misses(fit(samples[~f])) ** 2, axis=(1, 2)) for f in folds]
        )
        for name, fit in candidates.items()
    }
    stay = errors.pop("stay").mean()
    skills = {name: 1 - error.mean() / stay if stay else 0.0 for name, error in errors.items()}
    best, verdict = max(skills, key=skills.__getitem__), "no other rule did clearly better"
    if not _clearly_below(errors[best], errors["gp"]):
        best = "gp"
    if skills[best] < NEGLIGIBLE_SKILL:
        best, verdict = "stay", "no rule showed clear skill"
    listed = ", ".join(f"{name} {skill:.3f}" for name, skill in skills.items())
    reason = f"{verdict}; estimated skill on {len(errors['gp']):,} held-out parents: {listed}"
    return Choice(candidates[best](samples), best, reason)


def _clearly_below(errors: Floats, others: Floats) -> bool:
    """Whether the mean paired gain exceeds two standard errors, and so is more than luck."""
    gains = others - errors
    return bool(gains.mean() > 2 * gains.std() / np.sqrt(max(len(gains) - 1, 1)))
