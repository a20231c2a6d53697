"""The state of the rules that hear from a node's parent and siblings.

``slot`` is the node's own slot, and ``family``, ``(K, d)``, the residuals that made it and its
siblings. Both are zero at the root.
"""

import numpy as np
from array_api_compat import array_namespace, device

from cfgraph._base.types import Array
from cfgraph.rules._nodes import State


def at_root(k: int, dim: int) -> State:
    """The root's state."""
    return {"slot": 0, "family": np.zeros((k, dim))}


def of_children(residuals: Array) -> State:
    """The state of the children that have these residuals ``(n, K, d)``."""
    slots = array_namespace(residuals).arange(residuals.shape[1], device=device(residuals))
    return {"slot": slots[None], "family": residuals[:, None]}
