"""Predictors trained by gradient descent on loss (8): our recipe, and the paper's."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cfgraph._base import checks, devices
from cfgraph._base.seeding import seeded
from cfgraph._base.training import train
from cfgraph._base.types import Device, Floats
from cfgraph.errors import InputError
from cfgraph.predictors._gp import ridge
from cfgraph.predictors._networks import Perceptron
from cfgraph.predictors._samples import Samples
from cfgraph.predictors._standardised import Standardised
from cfgraph.rules import LinearRule, ModuleRule, Rule, as_tensors, placed

_STEPS, _BATCH = 2000, 512
#: From this many parents on, a fifth of the deepest are held out to decide when to stop.
_VALIDATE_FROM = 30


@dataclasses.dataclass(frozen=True)
class Options:
    """The training options of :func:`~cfgraph.fit`. ``None`` leaves the choice to the recipe."""

    hidden: Sequence[int] | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    final_rate: float | None = None
    clip: float | None = None
    progress: bool = True

    def schedule(self, epochs: int, learning_rate: float, decay: bool) -> dict[str, Any]:
        """Checked keywords for :func:`train`, given a recipe's defaults."""
        if self.learning_rate is not None:
            learning_rate = checks.positive("learning_rate", self.learning_rate)
        final_rate = learning_rate / 100 if decay else None
        if self.final_rate is not None:
            final_rate = checks.non_negative("final_rate", self.final_rate)
        return {
            "epochs": epochs if self.epochs is None else checks.integer("epochs", self.epochs, 1),
            "learning_rate": learning_rate,
            "final_rate": final_rate,
            "clip": None if self.clip is None else checks.positive("clip", self.clip),
            "show_progress": self.progress,
        }

    def architecture(self, name: str, dim: int) -> dict[str, Any]:
        """The hidden layers and activation of a named network."""
        if self.hidden is None:
            hidden = [*[1024] * 6, dim] if name == "bottleneck" else [64] * 3
        elif isinstance(self.hidden, Sequence) and len(self.hidden):
            hidden = [checks.integer("each of hidden", width, 1) for width in self.hidden]
        else:
            raise InputError(f"hidden must list widths, as in (64, 64); got {self.hidden!r}")
        return {"hidden": hidden, "activation": "relu" if name == "mlp" else "gelu"}


def standardised(
    samples: Samples, body: str | nn.Module, options: Options, seed: int, device: Device
) -> Rule:
    """Our recipe: unit-free inputs, and a network that learns what a ridge fit leaves over.

    A user's module gets the same scaling, and no ridge fit.
    """
    inputs = "position+edge" if body == "gnn" else "position"
    fitted, held = samples, None
    if len(samples) >= _VALIDATE_FROM:
        held = samples.folds(5, np.random.default_rng(seed))[0]
        fitted = samples[~held]
    if isinstance(body, str):
        linear, architecture = ridge(fitted, seed=seed, inputs=inputs), options.architecture
    else:
        linear = LinearRule.zero(inputs, samples.parents, samples.k)
    remainder = samples.misses(linear)
    gain, reach = (_typical_size(values, samples) for values in (remainder, samples.targets))

    with seeded(seed, device):
        shape = samples.k, samples.dim, inputs, len(linear.shift)
        if isinstance(body, str):
            network = Standardised(*shape, architecture(body, samples.dim))
            for parameter in network.body.head[-1].parameters():  # type: ignore[index,union-attr]
                nn.init.zeros_(parameter)  # Start from the ridge fit.
        else:
            network = Standardised(*shape, None)
            network.body = placed(body, "cpu", torch.float32)
        buffers = {name: getattr(linear, name) for name in ("shift", "spread", "weights", "bias")}
        for name, value in {**buffers, "gain": gain, "reach": reach or 1.0}.items():
            network.get_buffer(name).copy_(torch.as_tensor(np.asarray(value), device="cpu"))
        _, arguments = network.standardise(*as_tensors(network.arguments(samples.parents)))
        ModuleRule.snapshot(network).residuals(samples.parents[:2])  # Fail before the training.
        network.body = placed(network.body, device or "cpu", torch.float32)

        relative = samples.steps / np.sqrt(np.mean(samples.steps**2))
        weights = relative[:, None] * samples.present / math.sqrt(len(samples))
        loss = _Loss(network.run_body, arguments, remainder / (gain or 1.0), weights, device)
        rows = torch.arange(len(samples), device=device or "cpu")
        tested = rows[:0] if held is None else rows[devices.put(held, rows.device)]
        rows = rows[~torch.isin(rows, tested)]
        n_batches = math.ceil(len(rows) / _BATCH)
        schedule = options.schedule(
            max(_STEPS // n_batches, 20),
            3e-4 if body == "bottleneck" else 3e-3,
            decay=True,
        )
        train(
            network.body,
            loss,
            lambda: rows[torch.randperm(len(rows))].tensor_split(n_batches),
            validate=(lambda: float(sum(map(loss, tested.split(_BATCH))))) if len(tested) else None,
            patience=max(schedule["epochs"] // 8, 5),
            **schedule,
        )
        return ModuleRule.snapshot(network)


def paper(samples: Samples, name: str, options: Options, seed: int, device: Device) -> Rule:
    """The paper's recipe: raw coordinates, float32, and full-batch Adam on the summed loss."""
    k, dim = samples.k, samples.dim
    with seeded(seed, device):
        # The paper's runs draw these three in turn from one seed, so each depends on those before.
        module: nn.Module = _Template(k, dim)
        if name != "constant":
            module = Perceptron(k, dim, [], "relu")
        if name not in ("constant", "affine"):
            module = Perceptron(k, dim, **options.architecture(name, dim))
        module.to(device or "cpu", torch.float32)
        centres = devices.put(samples.parents.centres, "cpu")
        weights = samples.steps[:, None] * samples.present
        loss = _Loss(module, (centres,), samples.targets, weights, device)
        train(module, loss, lambda: [slice(None)], **options.schedule(3000, 1e-3, decay=False))
    if not isinstance(module, _Template):
        return ModuleRule.snapshot(module)
    bias = devices.fetch(module.residuals).astype(float)
    return dataclasses.replace(LinearRule.zero("nothing", samples.parents, samples.k), bias=bias)


class _Template(nn.Module):
    """The paper's learnable constant."""

    def __init__(self, k: int, dim: int) -> None:
        super().__init__()
        self.residuals = nn.Parameter(0.1 * torch.randn(k, dim))

    def forward(self, centres: Tensor) -> Tensor:
        return self.residuals.expand(len(centres), -1, -1)


class _Loss:
    """Loss (8) on some rows: the sum of ``(weight * (prediction - target))**2``."""

    def __init__(
        self,
        predict: Callable[..., Tensor],
        arguments: tuple[Tensor, ...],
        targets: Floats,
        weights: Floats,
        device: Device,
    ) -> None:
        tensors = (*arguments, devices.put(targets, "cpu"), devices.put(weights[..., None], "cpu"))
        *self._arguments, self._targets, self._weights = (
            tensor.to(device or "cpu", torch.float32 if tensor.is_floating_point() else None)
            for tensor in tensors
        )
        self._predict = predict

    def __call__(self, rows: Tensor | slice) -> Tensor:
        predicted = self._predict(*(argument[rows] for argument in self._arguments))
        return (self._weights[rows] * (predicted - self._targets[rows])).square().sum()


def _typical_size(residuals: Floats, samples: Samples) -> float:
    """The root mean square coordinate, over the children that exist."""
    return float(np.sqrt(np.mean(residuals[samples.present] ** 2)))
