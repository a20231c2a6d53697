"""Networks as lists of sparse affine maps, and wiring local networks into one."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from cfgraph._base import memory
from cfgraph._base.types import Floats
from cfgraph.compositions._composition import Composition


class Layer(NamedTuple):
    """The map ``x -> relu(weight @ x + bias)``."""

    weight: sparse.csr_array
    bias: Floats

    @property
    def size(self) -> int:
        """The number of non-zero parameters."""
        return int(np.count_nonzero(self.weight.data) + np.count_nonzero(self.bias))


def layer(weight: ArrayLike | sparse.sparray, bias: ArrayLike = 0.0) -> Layer:
    """Make a layer from any matrix, storing no zeros."""
    matrix = sparse.csr_array(weight, dtype=np.float64)
    matrix.eliminate_zeros()
    return Layer(matrix, np.full(matrix.shape[0], bias, dtype=np.float64))


#: After the ReLU that ends a local network, these complete the clipping map:
#: ``min(1, u) = relu(1 - relu(1 - u))`` for ``u >= 0``.
CLIP = [layer([[-1.0]], 1.0)] * 2


def evaluate(layers: Sequence[Layer], points: Floats) -> Floats:
    """The clipped output ``(n,)`` of a local network."""
    result = np.empty(len(points))
    for rows in memory.chunks(len(points), 8 * max(len(bias) for _, bias in layers)):
        x = points[rows].T
        for weight, bias in layers:
            x = np.maximum(weight @ x + bias[:, None], 0)
        result[rows] = np.minimum(x[0], 1)
    return result


def assemble(f: Composition, blocks: Mapping[Hashable, list[Layer]]) -> list[Layer]:
    """Wire one local network a node into a single stack of layers.

    Nodes of equal height run side by side. A value that is needed later is carried through on one
    unit a layer, which a ReLU leaves alone because no value is negative.
    """
    height = dict.fromkeys(f._leaves, 0)
    stages = defaultdict(list)
    for node, local in reversed(f._locals.items()):
        height[node] = 1 + max(height[child] for child in local.children)
        stages[height[node]].append(local)

    stack: list[Layer] = []
    position, width = dict(f._leaves), f.dim  # where each live value is in the last layer
    for _, stage in sorted(stages.items()):
        arguments = [position.pop(child) for local in stage for child in local.children]
        carried = sorted(set(position.values()))
        lanes = [blocks[local.name] + CLIP for local in stage]
        length = 2 * math.ceil(max(map(len, lanes)) / 2)  # inference takes layers in pairs
        # Pad at the front, so that the last hidden layers, which are the widest, coincide.
        lanes = [
            [_identity(local.inputs)] * (length - len(lane)) + lane
            for local, lane in zip(stage, lanes, strict=True)
        ]
        lanes.append([_identity(len(carried))] * length)
        first, *rest = map(_side_by_side, zip(*lanes, strict=True))
        routing = sparse.eye_array(width, format="csr")[arguments + carried]
        stack += [layer(first.weight @ routing, first.bias), *rest]

        moved = {old: new for new, old in enumerate(carried, len(stage))}
        position = {node: moved[old] for node, old in position.items()}
        position.update({local.name: new for new, local in enumerate(stage)})
        width = len(stage) + len(carried)
    return stack


def _identity(width: int) -> Layer:
    return layer(sparse.eye_array(width, format="csr"))


def _side_by_side(layers: Sequence[Layer]) -> Layer:
    layers = [one for one in layers if any(one.weight.shape)]
    if len(layers) == 1:
        return layers[0]
    weights, biases = zip(*layers, strict=True)
    return Layer(sparse.block_diag(weights, format="csr"), np.concatenate(biases))
