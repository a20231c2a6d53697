"""The constructive side of Theorem 4.1: a ReLU network built, not trained, to hit every parent."""

import numpy as np
import torch
from torch import Tensor, nn

from cfgraph._base.geometry import norms
from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.predictors._samples import Samples
from cfgraph.rules import ModuleRule, Network

_DIRECTIONS = 16
#: Parents closer than this, relative to their extent, are one point as far as rounding can tell.
_RESOLUTION = 1e-13


class Diagonal(nn.Module):
    """A linear layer whose weight matrix is diagonal, and stored as that diagonal."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.empty(width)), nn.Parameter(torch.empty(width))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.weight + self.bias


class Staircase(Network):
    """Project on a line, then add up clipped steps, one between each two neighbouring parents.

    Each step is ``relu(1 - relu(.))``, exactly 0 or 1 near every parent. So a rollout's rounding
    errors are not amplified, as they are by the textbook interpolant with one hidden layer.
    """

    kind = "staircase"

    def __init__(self, k: int, dim: int, steps: int) -> None:
        super().__init__()
        self.config = {"k": k, "dim": dim, "steps": steps}
        self.row_bytes = 32 * steps
        self.centre, self.project = Diagonal(dim), nn.Linear(dim, 1, bias=False)
        self.ramps, self.clip = nn.Linear(1, steps), Diagonal(steps)
        self.rises = nn.Linear(steps, k * dim)

    def forward(self, centres: Tensor) -> Tensor:
        along = self.project(self.centre(centres))
        passed = self.clip(self.ramps(along).relu()).relu()
        return self.rises(passed).unflatten(1, (self.config["k"], self.config["dim"]))


def memoriser(samples: Samples, *, seed: int) -> ModuleRule:
    """Build the staircase through every observed parent's residuals."""
    x = samples.parents.centres - samples.parents.centres[0]
    resolution = _RESOLUTION * norms(x).max()
    direction = _best_direction(x, resolution, np.random.default_rng(seed))
    order = np.argsort(x @ direction)
    along, targets = (x @ direction)[order], samples.targets[order].reshape(len(x), -1)
    gaps, rises = np.diff(along), np.diff(targets, axis=0)
    apart = gaps > resolution
    clashes = ~apart & (np.abs(rises).max(axis=1, initial=0) > 1e-9 * np.abs(targets).max())
    if clashes.any():
        centre = samples.parents.centres[order[clashes.argmax()]]
        raise InputError(
            f"memoriser needs distinct parents, but two at {np.array2string(centre, threshold=6)} "
            "have different children; an anchored rollout keeps the observed levels for any rule"
        )
    # A step climbs over the middle half of its gap. A last, empty one keeps the layers non-empty.
    slopes, ends = np.append(2 / gaps[apart], 0), np.append((along[1:] - gaps / 4)[apart], 0)
    state = {
        "centre.weight": np.ones(samples.dim),
        "centre.bias": -samples.parents.centres[0],
        "project.weight": direction[None],
        "ramps.weight": -slopes[:, None],
        "ramps.bias": slopes * ends,
        "clip.weight": -np.ones(len(slopes)),
        "clip.bias": np.ones(len(slopes)),
        "rises.weight": np.vstack([rises[apart], np.zeros_like(targets[:1])]).T,
        "rises.bias": targets[0],
    }
    with torch.device("meta"):  # Nothing is initialised, so no random numbers are drawn.
        network = Staircase(samples.k, samples.dim, len(slopes))
    tensors = {name: torch.from_numpy(np.ascontiguousarray(value)) for name, value in state.items()}
    network.load_state_dict(tensors, assign=True)
    return ModuleRule(network.eval())


def _best_direction(x: Floats, resolution: float, rng: np.random.Generator) -> Floats:
    """Of a few random directions, the one that tells most parents apart, by the widest margin."""

    def merit(direction: Floats) -> tuple[int, float]:
        gaps = np.diff(np.sort(x @ direction))
        return int(np.sum(gaps > resolution)), gaps[gaps > resolution].min(initial=np.inf)

    directions = rng.standard_normal((_DIRECTIONS, x.shape[1]))
    return max(directions / norms(directions)[:, None], key=merit)
