"""Whether a node's state says anything about its family.

Each node's number of children is scored by a forest that has not seen it, and by the frequencies
alone, which make a Galton-Watson process. The evidence is the mean gain in log likelihood.
"""

import math
from collections.abc import Callable

import numpy as np

from cfgraph._base.types import Floats, Ints
from cfgraph.fields import Verdict
from cfgraph.predictors.branching._forest import Forest

_FOLDS = 5
#: Families are told apart as ends, forks in two, and wider forks.
_WIDEST = 3
#: A test needs this many forks and this many ends, so that each fold has a few of both.
_FEWEST = 15
#: A law must gain this many bits, and this many standard errors, which chance gives one time in
#: 160. Under these, none was found in 150 Galton-Watson trees and forests drawn for calibration.
_LEAST_GAIN, _SURE = 0.01, 2.5
#: The forest's odds are mixed with the frequencies, since their noise could hide a weak law. Each
#: fold takes whichever of these shares of the forest did best on the other folds.
_TRUSTS = np.linspace(0.1, 0.98, 12)


def judge(
    features: Floats,
    counts: Ints,
    groups: Ints,
    forest: Callable[[Ints], Forest],
    rng: np.random.Generator,
) -> Verdict:
    """Cross-validate ``forest``, which fits some rows. A group of rows is held out whole."""
    forks, ends = int(np.sum(counts > 0)), int(np.sum(counts == 0))
    if min(forks, ends) < _FEWEST:
        reason = (
            f"A test needs {_FEWEST} branches that fork and {_FEWEST} that are known to end, and "
            f"there are {forks:,} and {ends:,}. More trees, or deeper ones, would give them."
        )
        return Verdict(None, math.nan, reason, "statistical")

    classes, (_, group_of) = counts.clip(max=_WIDEST), np.unique(groups, return_inverse=True)
    folds, ratios = rng.permutation(group_of.max() + 1)[group_of] % _FOLDS, np.empty(len(counts))
    for fold in range(_FOLDS):
        held, seen = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        plain = np.bincount(classes[seen], minlength=_WIDEST + 1) + 0.5
        odds = forest(seen).shares(features[held], classes, _WIDEST + 1) * plain.sum() / plain
        ratios[held] = odds[np.arange(len(held)), classes[held]]

    mixtures = np.log2(1 + _TRUSTS * (ratios[:, None] - 1))
    by_fold = np.array([mixtures[folds == fold].sum(axis=0) for fold in range(_FOLDS)])
    gains = mixtures[np.arange(len(folds)), (by_fold.sum(axis=0) - by_fold).argmax(axis=1)[folds]]

    gain, surplus = float(gains.mean()), np.bincount(group_of, gains - gains.mean())
    error = float(surplus.std(ddof=1)) * math.sqrt(len(surplus)) / len(gains)
    opening = f"On {len(gains):,} held-out branches, a branch's size and place"
    figure = f"The gain over a process with no state is {gain:z.2f} ± {error:.2f} bits a node."
    if gain >= max(_LEAST_GAIN, _SURE * error):
        caution = "The law gives only odds, and each grown branch is one random draw from them."
        reason = f"{opening} help to tell whether it forks. {figure} {caution}"
        return Verdict(True, gain, reason, "statistical")
    caution = "Grown branches are random draws, and no better informed than that process's."
    reason = f"{opening} do not clearly tell whether it forks. {figure} {caution}"
    return Verdict(False, gain, reason, "statistical")
