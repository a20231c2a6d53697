"""The network that our recipe trains: any body, made independent of the data's units."""

from typing import Any

import torch
from torch import Tensor, nn

from cfgraph.errors import InputError
from cfgraph.predictors._networks import Perceptron
from cfgraph.rules import Network, Nodes, State, read_features, root_state


class Standardised(Network):
    """``linear rule + gain * body``, where the body sees and gives numbers of about unit size.

    That makes training the same in any units. ``architecture`` describes a built-in body; a user's
    module has none, and is assigned to ``body``.
    """

    kind = "standardised"
    body: nn.Module
    shift: Tensor
    spread: Tensor
    weights: Tensor
    bias: Tensor
    gain: Tensor
    reach: Tensor

    def __init__(
        self, k: int, dim: int, inputs: str, features: int, architecture: dict[str, Any] | None
    ) -> None:
        super().__init__()
        self.config = {
            "k": k,
            "dim": dim,
            "inputs": inputs,
            "features": features,
            "architecture": architecture,
        }
        # As in LinearRule; then the size of what is left for the body, and of a whole residual.
        shapes = {"shift": (features,), "spread": (features,), "weights": (features, k * dim)}
        for name, shape in {**shapes, "bias": (k, dim), "gain": (), "reach": ()}.items():
            self.register_buffer(name, torch.zeros(shape, dtype=torch.float64))
        if architecture is not None:
            self.body = body = self._built_in_body(architecture)
            self.row_bytes = body.row_bytes

    def _built_in_body(self, architecture: dict[str, Any]) -> Network:
        if not self.start():
            return Perceptron(self.config["k"], self.config["dim"], **architecture)
        from cfgraph.predictors._gnn import FamilyNetwork  # PyTorch Geometric is slow to import.

        return FamilyNetwork(self.config["k"], self.config["dim"], **architecture)

    def start(self) -> State:
        return root_state(*(self.config[name] for name in ("inputs", "k", "dim")))

    def arguments(self, nodes: Nodes) -> tuple[Any, ...]:
        return nodes.centres, *(nodes.state[name] for name in self.start())

    def lipschitz(self) -> float | None:
        if not isinstance(self.body, Perceptron):
            return None
        slopes = torch.linalg.matrix_norm(self.weights.T.unflatten(0, self.bias.shape), 2)
        return float((slopes.max() + self.gain * self.body.lipschitz()) / self.spread.min())

    def standardise(
        self, centres: Tensor, slots: Tensor | None = None, family: Tensor | None = None
    ) -> tuple[Tensor, tuple[Any, ...]]:
        """The linear rule's features, and the body's arguments."""
        nodes = Nodes(centres, state={"slot": slots, "family": family})
        features = (read_features(self.config["inputs"], nodes) - self.shift) / self.spread
        position = features[:, : self.config["dim"]]
        return features, (position,) if family is None else (position, slots, family / self.reach)

    def run_body(self, *arguments: Tensor) -> Tensor:
        """The body's output as ``(n, K, d)``."""
        output, n, (k, dim) = self.body(*arguments), len(arguments[0]), self.bias.shape
        if not isinstance(output, Tensor) or output.shape not in ((n, k, dim), (n, k * dim)):
            got = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
            raise InputError(
                f"the module must return shape (n, K, d) = ({n}, {k}, {dim}), or ({n}, {k * dim}); "
                f"it returned {got}"
            )
        return output.reshape(n, k, dim)

    def forward(
        self, centres: Tensor, slots: Tensor | None = None, family: Tensor | None = None
    ) -> Tensor:
        features, arguments = self.standardise(centres, slots, family)
        linear = (features @ self.weights).unflatten(1, self.bias.shape) + self.bias
        return linear + self.gain * self.run_body(*arguments)
