"""Training a field so that points end up close to the centres that they descend to."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from cfgraph._base import memory
from cfgraph._base.geometry import centroid
from cfgraph._base.seeding import seeded
from cfgraph._base.training import train
from cfgraph._base.types import Device, Floats
from cfgraph.clustering import cluster
from cfgraph.errors import InputError
from cfgraph.fields import Field, Provenance, learned
from cfgraph.hierarchy import enclosing_radius
from cfgraph.quantisation._augment import Augmenter, with_scatter
from cfgraph.quantisation._network import PointsNetwork, nearest_code
from cfgraph.quantisation._top import stored_tree, top_depth

_BATCH, _EPOCH_ROWS, _HELD_OUT, _SAMPLE = 512, 1 << 16, 1024, 4096
_LEARNING_RATE, _WEIGHT_DECAY, _PATIENCE = 5e-3, 0.05, 10
#: The levels below the trained ones whose step length is fitted.
_TAIL = 8
#: A squared error, as a share of the variance, that float32 cannot tell from zero.
_NEGLIGIBLE = 1e-14


def learn(
    points: Floats,
    k: int,
    depth: int,
    *,
    smoothing: float,
    width: int | None,
    epochs: int,
    seed: int,
    device: Device,
    show_progress: bool,
) -> tuple[Field, int]:
    """A field trained on ``points``, and the number of epochs that it took."""
    n, dim = points.shape
    top = top_depth(n, dim, k, depth)
    heads = max(depth - top, 1)
    width = width or 16 * min(math.isqrt(n) // 16 + 1, 12)
    memory.require(
        24 * (heads * (width + _BATCH) * k * dim + 4 * width**2 + n * dim),
        f"training {heads:,} levels of {k:,} children on {n:,} points of {dim:,} coordinates",
        "lower k, depth or width, or fit a sample of the points",
    )
    root, unit, standard = _standardised(points)
    radius = unit * enclosing_radius(standard, np.zeros(dim), 2) * (1 + 1e-12)
    standard = with_scatter(standard, k, depth, smoothing, seed)
    table, reach = stored_tree(standard, k, top, seed)

    with seeded(seed, device), torch.no_grad():
        network = PointsNetwork(dim, k, depth, top, heads, heads + _TAIL, width).float()
        network.table.copy_(torch.from_numpy(table))
        network.reach.copy_(torch.from_numpy(reach))
        network.to(device)
        shuffled = torch.from_numpy(standard).float()[torch.randperm(len(standard))].to(device)
        held = min(n // 10, _HELD_OUT)
        _start(network, shuffled[held : held + _SAMPLE], seed)
        done = _train(network, shuffled[held:], shuffled[: held or n], epochs, show_progress)
        scale = _fit_tail(network, shuffled[:_SAMPLE])
        network.to("cpu", torch.float64)
        network.origin.copy_(torch.from_numpy(root))
        network.unit.fill_(unit)
        network.scale.fill_(scale)
        return learned(
            Provenance(predictor="points"), network, root, scale=scale, radius=radius
        ), done


def _standardised(points: Floats) -> tuple[Floats, float, Floats]:
    """The mean, the root mean square about it, and the points in those terms."""
    root = centroid(points)
    standard = points - root
    largest = float(np.abs(standard).max()) or 1.0
    if not 1e-140 < largest < 1e140:
        raise InputError(
            f"X spreads over about {largest:.0e}, so squared distances do not fit in a float; "
            "rescale it"
        )
    unit = math.sqrt(np.square(standard).mean()) or 1.0
    standard /= unit
    return root, unit, standard


def _start(network: PointsNetwork, points: Tensor, seed: int) -> None:
    """Start from a residual quantiser, in units of each leaf's reach.

    Its codes are shortened. At full length, those that point away from a cell's own points would
    win none of them, and so never learn to turn.
    """
    leaves, offsets = network.locate(points, network.top)
    reach = network.reach[leaves, None]
    left = (offsets / reach.clamp(min=_NEGLIGIBLE**0.5)).cpu()
    for head, codebook in enumerate(network.codebooks):
        gain = float(left.square().mean().sqrt())
        if gain**2 < _NEGLIGIBLE:
            break
        split = cluster((left / gain).numpy(), network.k, 1, seed=seed, min_size=2, scale=1.0)
        centres = torch.tensor(split.centres_at(split.depth), dtype=left.dtype)
        codebook[: len(centres)] = centres / 3
        network.gains[head] = gain
        left = left - gain * centres[nearest_code(left / gain, centres)]


def _train(
    network: PointsNetwork, points: Tensor, held_out: Tensor, epochs: int, show_progress: bool
) -> int:
    leaves = torch.cat([network.locate(part, network.top)[0] for part in points.split(_BATCH)])
    augment = Augmenter(points, leaves.argsort(stable=True))

    def batches() -> Iterator[Tensor]:
        rows = torch.randperm(len(points), device=points.device)[:_EPOCH_ROWS]
        # Small data gets smaller batches, or an epoch would be only a step or two.
        count = max(math.ceil(len(rows) / _BATCH), min(len(rows) // 64, 8))
        return map(augment, rows.tensor_split(count))

    def loss(batch: Tensor) -> Tensor:
        # The logarithm makes a relative gain count the same on every level.
        return (_errors(network, batch) + _NEGLIGIBLE).log().sum()

    return train(
        network,
        loss,
        batches,
        epochs=epochs,
        learning_rate=_LEARNING_RATE,
        final_rate=0.0,
        clip=1.0,
        weight_decay=_WEIGHT_DECAY,
        validate=lambda: float(loss(held_out)),
        patience=_PATIENCE,
        show_progress=show_progress,
    )


def _errors(network: PointsNetwork, points: Tensor) -> Tensor:
    """The mean squared error on each trained level. Each takes its parents as given."""
    left, errors = network.locate(points, network.top)[1], []
    for head in range(network.heads):
        features, reach = network.features(points - left, head)
        size = reach * network.gains[head]
        with torch.no_grad():
            slots = nearest_code(left / size.clamp(min=1e-20), network.codes(features, head))
        left = left - size * network.chosen_codes(features, head, slots)
        errors.append(left.square().mean())
        left = left.detach()
    return torch.stack(errors)


def _fit_tail(network: PointsNetwork, points: Tensor) -> float:
    """Set the gains below the trained levels by least squares, and return the field's scale.

    The scale is the median factor by which the median step shrinks from one level to the next.
    """
    offsets = [network.locate(points, level)[1] for level in range(network.top + 1)]
    lengths = list(torch.stack(offsets).diff(dim=0).norm(dim=2).median(dim=1).values)
    left, rows = offsets[-1], torch.arange(len(points), device=points.device)
    for stage in range(len(network.gains)):
        features, reach = network.features(points - left, network.head(stage))
        codes = network.codes(features, network.head(stage)) * reach[..., None]
        gain = network.gains[stage if stage < network.heads else stage - 1].clone()
        for _ in range(0 if stage < network.heads else 6):
            chosen = codes[rows, nearest_code(left, gain * codes)]
            gain = ((left * chosen).sum() / chosen.square().sum().clamp(min=1e-30)).clamp(min=0)
        network.gains[stage] = gain
        steps = gain * codes[rows, nearest_code(left, gain * codes)]
        lengths.append(steps.norm(dim=1).median())
        left = left - steps
    ratios = torch.stack(lengths).log().diff()
    ratios = ratios[ratios.isfinite()]
    scale = float(ratios.median().exp()) if len(ratios) else network.k ** (-1 / network.dim)
    # The rule divides by a power of the scale, which must stay well inside the range of a float.
    return min(max(scale, 1e-100 ** (1 / len(lengths))), 0.99)
