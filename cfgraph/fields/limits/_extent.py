"""One radius for a field that was given none, so that its cells do not depend on the depth."""

import numpy as np

from cfgraph._base.geometry import norms
from cfgraph.fields._refine import Refiner

_LEVELS, _WIDTH = 40, 256
#: The search may miss the farthest branch, so the ball is a little wider than what it finds.
_MARGIN = 1.1


def extent(refiner: Refiner, p: float) -> float | None:
    """A radius about the root, from following the farthest nodes. ``None`` if they run away."""
    batch, root = refiner.root, refiner.root.nodes.centres
    farthest = np.zeros(_LEVELS)
    for level in range(_LEVELS):
        try:
            with np.errstate(all="ignore"):
                children = refiner.refine(batch).children
        except (ArithmeticError, LookupError, ValueError):
            # The rule has diverged, or is not defined on levels that nobody has asked for.
            return None
        distances = norms(children.nodes.centres - root, p)
        farthest[level:] = distances.max(initial=farthest[level])
        if not len(batch := children[np.argsort(distances, kind="stable")[-_WIDTH:]]):
            break
    if refiner.root.nodes.scale == 1 and not farthest[-1] <= _MARGIN * farthest[_LEVELS // 2]:
        return None
    return float(_MARGIN * farthest[-1]) or 1.0
