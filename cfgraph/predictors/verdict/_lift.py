"""The test that tells a rule from noise.

Predicted families are held against rivals that know no rule. The *lift* is the share of the best
rival's error that the prediction removes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc

from cfgraph._base.types import Floats
from cfgraph.fields import Verdict
from cfgraph.predictors.verdict._rivals import Predictions, rival_errors

#: A rule needs this lift, both over all families together and in a clear majority of them.
#: A few wild misses can spoil the first, so it is also enough if that majority is sharp.
ENOUGH_LIFT, _SHARP = 0.5, 0.9
#: By luck, a family of noise has that lift with about these odds. A majority must be this unlikely.
_LUCK, _SIGNIFICANCE = 0.4, 0.01
#: Among fewer families than this, "no" needs evidence too: so few must reach the lift that it is as
#: unlikely under a rule, whose families reach it with these odds. Of nine families,
#: 7 to 9 reached it in each of eight generators; of eight, at most 2 did in six trees of noise.
_FEW, _UNDER_A_RULE = 20, 0.75
_MOST_FAMILIES = 1000


def thinned(families: Predictions) -> Predictions:
    """Evenly spaced families, as many as a test needs."""
    return families.take(slice(None, None, len(families.seen) // _MOST_FAMILIES + 1))


class Lift(NamedTuple):
    """The squared errors of some predicted families, and those of the best rival."""

    errors: Floats
    baselines: Floats
    rival: str = "guessed with no rule"

    @classmethod
    def of(cls, families: Predictions) -> Lift:
        """Score predicted families against those that were seen."""
        families = thinned(families)
        rival, baselines = min(rival_errors(families).items(), key=lambda item: item[1].sum())
        return cls(families.errors(), baselines, rival)

    @property
    def value(self) -> float:
        """1 for a perfect prediction, and about 0 or less for one that knows no rule."""
        total = self.baselines.sum()
        is_even = total == 0 or np.isclose(self.errors.sum(), total, rtol=1e-12, atol=0)
        return 0.0 if is_even else float(1 - self.errors.sum() / total)

    @property
    def each(self) -> Floats:
        """The lift of each family on its own."""
        ones = np.ones(len(self.errors))
        return 1 - np.divide(self.errors, self.baselines, ones, where=self.baselines > 0)

    def verdict(self) -> Verdict:
        """Whether this shows a rule."""
        n, lifts = len(self.errors), self.each
        measured = f"The lift on {n:,} held-out families is {self.value:z.2f}"
        needed = f"{measured}, and a rule needs {ENOUGH_LIFT}."
        wins = int(np.sum(lifts >= ENOUGH_LIFT))
        if self.value >= ENOUGH_LIFT and _is_clear(wins, n):
            return Verdict(True, self.value, needed)
        if _is_clear(sharp := int(np.sum(lifts >= _SHARP)), n):
            reason = f"The lift is over {_SHARP} in {sharp:,} of {n:,} held-out families"
            return Verdict(True, float(np.median(lifts)), f"{reason}, though some are far off.")
        if n < _FEW and bdtr(wins, n, _UNDER_A_RULE) > _SIGNIFICANCE:
            reason = (
                f"{measured}, and {wins} of them reach {ENOUGH_LIFT}: too few families to tell."
            )
            return Verdict(None, self.value, reason)
        if self.value >= ENOUGH_LIFT:
            reason = f"but only {wins:,} of them reach {ENOUGH_LIFT}, which may be luck"
            return Verdict(False, self.value, f"{measured}, {reason}.")
        reason = (
            f"The families that were predicted fit little better than if they were {self.rival}"
        )
        return Verdict(False, self.value, f"{needed} {reason}.")


def _is_clear(wins: int, n: int) -> bool:
    """Whether so many families out of ``n`` are a majority, and more than luck."""
    return wins > n / 2 and bool(bdtrc(wins - 1, n, _LUCK) <= _SIGNIFICANCE)
