"""What a learned rule reads from a parent, as a row of numbers that has no units."""

from __future__ import annotations

import numpy as np
from array_api_compat import array_namespace, device

from cfgraph._base.geometry import centroid
from cfgraph._base.types import Array, Floats
from cfgraph.rules import _family
from cfgraph.rules._nodes import Nodes, State

#: The blocks of numbers in each choice of inputs.
INPUTS = {
    "nothing": (),
    "position": ("position",),
    "edge": ("edge", "root"),
    "position+edge": ("position", "edge", "root"),
    "family": ("position", "edge", "siblings", "slot", "root"),
}
#: The root has no edge or siblings to explain its children. A flag this strong frees it to differ.
_ROOT_FLAG = 30.0


def root_state(inputs: str, k: int, dim: int) -> State:
    """The root's state, for a rule with these inputs."""
    return _family.at_root(k, dim) if "edge" in INPUTS[inputs] else {}


def read_features(inputs: str, nodes: Nodes) -> Array:
    """The raw features ``(n, f)``."""
    blocks = [_block(name, nodes) for name in INPUTS[inputs]] or [nodes.centres[:, :0]]
    return blocks[0] if len(blocks) == 1 else array_namespace(*blocks).concat(blocks, axis=1)


def standardiser(inputs: str, nodes: Nodes) -> tuple[Floats, Floats]:
    """A shift and a spread that centre each block and give its rows a mean square norm of 1.

    A block has one spread for all its columns, which keeps its geometry.
    """
    shifts, spreads = [np.empty(0)], [np.empty(0)]
    for name in INPUTS[inputs]:
        block = _block(name, nodes)
        shift = centroid(block)
        spread = np.sqrt(np.sum((block - shift) ** 2) / len(block)) or np.inf
        if name == "root":
            shift, spread = np.zeros(1), 1 / _ROOT_FLAG
        shifts.append(shift)
        spreads.append(np.full(len(shift), spread))
    return np.concatenate(shifts), np.concatenate(spreads)


def block_columns(inputs: str, k: int, dim: int) -> dict[str, slice]:
    """Where each block lies among the features."""
    widths = {"position": dim, "edge": dim, "siblings": k * dim, "slot": k, "root": 1}
    ends = np.cumsum([widths[name] for name in INPUTS[inputs]]).tolist()
    return {n: slice(end - widths[n], end) for n, end in zip(INPUTS[inputs], ends, strict=True)}


def _block(name: str, nodes: Nodes) -> Array:
    if name == "position":
        return nodes.centres
    x, slots, family = nodes.centres, nodes.state["slot"], nodes.state["family"]
    xp, (n, k, dim) = array_namespace(x), family.shape
    if name == "edge":
        return family[xp.arange(n, device=device(x)), slots]
    if name == "slot":
        return xp.astype(slots[:, None] == xp.arange(k, device=device(x)), x.dtype)
    siblings = family.reshape(n, k * dim)
    if name == "root":
        return xp.astype(xp.all(siblings == 0, axis=1, keepdims=True), x.dtype)
    return siblings
