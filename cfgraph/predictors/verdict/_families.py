"""The verdict on held-out families: enough lift, in every slot, and not from headings alone."""

import math
from collections.abc import Iterable

import numpy as np

from cfgraph._base.types import Ints
from cfgraph.fields import Verdict
from cfgraph.predictors.verdict._lift import ENOUGH_LIFT, Lift, thinned
from cfgraph.predictors.verdict._rivals import Predictions, usual_fork_errors

#: With fewer held-out families than this, a test is mostly noise.
FEWEST_FAMILIES = 8
#: The most error that a rule may have, as a multiple of the usual fork's, if it reads the parent's
#: edge and if it does not. In trees that wander, the first kind had 0.7 to 0.9 and the second over
#: 4. In clustered fractals, and trees that were only measured with noise, the second had 0.5 to 1.
_IF_TOLD, _IF_NOT_TOLD = 0.5, 1.5
#: An error that is this small a share of the best rival's is excused, so that a rule which is
#: nearly exact is found. It lets headings stray by about a sixth of their angle to the parent's.
_NEGLIGIBLE = 0.02


def judge(
    families: Predictions, slots: Iterable[Ints], *, reads_edge: bool
) -> tuple[Lift, Verdict]:
    """The lift of some predictions, and whether they show a rule.

    ``slots`` has one entry for each set of slots that the same parents fill. A field gives every
    node a child in every slot, so a slot that is seldom filled must have the lift on its own.
    """
    lift = Lift.of(families)
    if not (verdict := lift.verdict()):
        return lift, verdict
    if (objection := _only_headings(thinned(families), lift, reads_edge)) is not None:
        return lift, objection
    for slot, *_ in slots:
        filled = families.present[:, slot]
        if filled.all():
            continue
        if filled.sum() < FEWEST_FAMILIES:
            return lift, unproved_slot(f"only {filled.sum()} held-out families")
        if (own := float(np.median(Lift.of(families.take(filled)).each))) < ENOUGH_LIFT:
            reason = (
                f"One slot is filled in {filled.sum():,} of {len(filled):,} held-out families. "
                f"Their median lift is {own:z.2f}, and a rule needs {ENOUGH_LIFT} in every slot."
            )
            return lift, Verdict(False, own, reason)
    return lift, verdict


def unproved_slot(filled_in: str) -> Verdict:
    """The verdict on a rule that fits, but has a slot that was seen too seldom to test."""
    reason = f"A rule gives every node a child in every slot, and one slot is filled in {filled_in}"
    return Verdict(None, math.nan, f"{reason}, which is too little to test it.")


def _only_headings(families: Predictions, lift: Lift, reads_edge: bool) -> Verdict | None:
    """A "no" if the parent's heading and the usual shape of a fork explain the lift.

    In a tree that wanders, each branch inherits its parent's chance turn. The next level can then
    be guessed from the last, but the errors add up, and no rule fixes where deeper nodes lie. A
    rule that is told the heading must beat that guess. One that is not need only keep up with it.
    Branches may also bend toward the light, so the first is held against its own aim too.
    """
    aims = [families.edges, families.middles] if reads_edge else [families.edges]
    usual = min(float(np.median(usual_fork_errors(families, aim))) for aim in aims)
    error = float(np.median(lift.errors))
    allowed = (_IF_TOLD if reads_edge else _IF_NOT_TOLD) * usual
    if error <= max(allowed, _NEGLIGIBLE * float(np.median(lift.baselines))):
        return None
    over_usual = 1 - error / usual if usual else 0.0
    reason = (
        f"On {len(lift.errors):,} held-out families, the lift over the usual fork, turned to "
        f"follow each parent's edge, is {over_usual:z.2f}. Branches carry on from their parents, "
        "with chance turns that add up from level to level."
    )
    return Verdict(False, over_usual, reason)
