"""Multilayer perceptrons."""

import math
from itertools import pairwise

from torch import Tensor, nn
from torch.linalg import matrix_norm

from cfgraph.rules import Network

_ACTIVATIONS = {"relu": nn.ReLU, "gelu": nn.GELU}
_SLOPES = {"relu": 1.0, "gelu": 1.13}


def layers(sizes: list[int], activation: str) -> nn.Sequential:
    """Linear layers of the given sizes, with the activation between each two."""
    stack: list[nn.Module] = []
    for n_in, n_out in pairwise(sizes):
        stack += [nn.Linear(n_in, n_out), _ACTIVATIONS[activation]()]
    return nn.Sequential(*stack[:-1])


class Perceptron(Network):
    """A multilayer perceptron from centres to residuals; affine if it has no hidden layers."""

    kind = "perceptron"

    def __init__(self, k: int, dim: int, hidden: list[int], activation: str) -> None:
        super().__init__()
        self.config = {"k": k, "dim": dim, "hidden": hidden, "activation": activation}
        self.row_bytes = 24 * max(hidden, default=dim)
        self.head = layers([dim, *hidden, k * dim], activation)

    def forward(self, centres: Tensor) -> Tensor:
        return self.head(centres).unflatten(1, (self.config["k"], self.config["dim"]))

    def lipschitz(self) -> float:
        """The product of the layers' spectral norms, and of the activations' greatest slopes."""
        *hidden, last = (layer.weight for layer in self.head if isinstance(layer, nn.Linear))
        slope = _SLOPES[self.config["activation"]]
        by_slot = matrix_norm(last.unflatten(0, (self.config["k"], -1)), 2)
        return float(by_slot.max()) * math.prod(slope * float(matrix_norm(w, 2)) for w in hidden)
