"""Training the network that adapts codebooks."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cfgraph._base import devices
from cfgraph._base.seeding import seeded
from cfgraph._base.training import train
from cfgraph._base.types import Device, Floats
from cfgraph.quantisation._augment import Augmenter
from cfgraph.quantisation._books import Books, in_eight_bits
from cfgraph.quantisation._local import LocalRule
from cfgraph.quantisation._network import CodebookNetwork, chosen, locate_on_host, nearest_code

_BATCH, _EPOCH_ROWS = 512, 1 << 14
_LEARNING_RATE, _WEIGHT_DECAY, _PATIENCE = 1e-2, 0.05, 10
#: A squared error, as a share of the variance, that float32 cannot tell from zero.
_NEGLIGIBLE = 1e-14


class _Batch(NamedTuple):
    """Points that have descended the stored levels, which training does not change."""

    points: Tensor
    cells: Tensor
    #: From the centre of each one's cell, and from the centre that it has reached.
    offsets: Tensor
    left: Tensor


def trained_network(
    rule: LocalRule,
    own: NDArray[np.float32],
    root: Floats,
    augment: Augmenter,
    held_out: Floats,
    *,
    width: int,
    epochs: int,
    seed: int,
    device: Device,
    show_progress: bool,
) -> tuple[CodebookNetwork, int]:
    """A network that starts from ``rule`` and any nodes' ``own`` codebooks, and its epochs."""
    (stages, _, k, dim), rng = rule.codes.shape, np.random.default_rng(seed)
    own_codes, own_sizes = in_eight_bits(own)
    stored = rule.books[: rule.top + 1] + [Books(own_codes, own_sizes)] * (len(own) > 0)
    exact = {"table": rule.table, "sizes": rule.sizes, "gains": rule.gains, "own_sizes": own_sizes}

    def descended(points: Floats) -> _Batch:
        cells, offsets = locate_on_host(stored[: rule.top], points)
        left = locate_on_host(stored[rule.top :], offsets, cells)[1]
        arrays = points.astype("f"), cells, offsets.astype("f"), left.astype("f")
        return _Batch(*(devices.put(array, device or "cpu") for array in arrays))

    def batches() -> Iterator[_Batch]:
        rows = rng.permutation(len(augment))[:_EPOCH_ROWS]
        # Small data gets smaller batches, or an epoch would be only a step or two.
        count = max(math.ceil(len(rows) / _BATCH), min(len(rows) // 64, 8))
        epoch = descended(augment(rows).astype(np.float64))
        return map(_Batch, *(column.tensor_split(count) for column in epoch))

    def loss(batch: _Batch) -> Tensor:
        # The logarithm makes a relative gain count the same on every level.
        return (torch.stack(list(_errors(network, books, batch))) + _NEGLIGIBLE).log().sum()

    with seeded(seed, device):
        network = CodebookNetwork(dim, k, rule.depth, rule.top, stages, len(own) > 0, width)
        _fill(network, codes=rule.codes, own_codes=own_codes, **exact)
        books, held = network.to(device).books(), descended(held_out)
        done = train(
            network,
            loss,
            batches,
            epochs=epochs,
            learning_rate=_LEARNING_RATE,
            final_rate=0.0,
            weight_decay=_WEIGHT_DECAY,
            validate=lambda: float(loss(held)),
            patience=_PATIENCE,
            show_progress=show_progress,
        )
        network.to("cpu", torch.float64)
        _fill(network, origin=root, unit=rule.unit, scale=rule.scale, **exact)
    return network, done


def _fill(network: CodebookNetwork, **buffers: NDArray[np.generic] | float) -> None:
    for name, values in buffers.items():
        network.get_buffer(name).copy_(torch.from_numpy(np.asarray(values)))


def _errors(network: CodebookNetwork, books: list[Books], batch: _Batch) -> Iterator[Tensor]:
    """The mean squared error on each adapted level. Each takes its parents as given.

    A point's own cell stands for that of its parents, which seldom differs.
    """
    points, cells, offsets, left = batch
    for level in network.adapted:
        gains, stretch, shift = network.changes(points - left, offsets - left, cells, level)
        codes, targets = books[level].steps(cells), left - shift
        with torch.no_grad():  # Only the chosen code needs a gradient, which costs K times less.
            slots = nearest_code(targets, (codes * gains[..., None]).mul_(stretch[:, None]))
        left = targets - chosen(gains, slots)[:, None] * stretch * chosen(codes, slots)
        yield left.square().mean()
        left = left.detach()
