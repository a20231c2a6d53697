"""New points that resemble the given ones, so that a field learns more than its sample."""

import numpy as np
import torch
from torch import Tensor

from cfgraph._base.geometry import covariance_root, norms
from cfgraph._base.types import Floats
from cfgraph.clustering import cluster

#: The cells along one axis above which a tree can spare some.
_SPARE_FROM = 16
_BLOCK, _NEIGHBOURS = 4096, 16
#: A point moves this share of the way to its neighbours' mean, and then by noise with this
#: multiple of their standard deviation. Together they leave the local spread about as it was.
_PULL, _JITTER = 0.25, 0.65


def with_scatter(points: Floats, k: int, depth: int, smoothing: float, seed: int) -> Floats:
    """``points``, and up to ``smoothing`` times as many more in the gaps between and around them.

    A tree puts no centres where it saw no points, so a new point there stays far from any centre
    however deep the tree. Each extra point is a given one, most often an outlying one, plus noise
    shaped like its cluster on level 1. Only a tree with many cells along each axis has any to spare
    for gaps, so there are none of these in high dimensions.
    """
    n, dim = points.shape
    count = int(n * smoothing * max(1 - _SPARE_FROM * k ** (-depth / dim), 0))
    if not count:
        return points
    split, rng = cluster(points, k, 1, seed=seed, scale=1.0), np.random.default_rng(seed)
    nodes = split.locate(points)
    offsets = points - split.centres[nodes]
    weights = norms(offsets) ** 2
    if split.depth == 0 or not weights.any():
        return points
    rows = rng.choice(n, count, p=weights / weights.sum())
    extra = points[rows]
    for node in np.unique(nodes[rows]):
        own, chosen = offsets[nodes == node], nodes[rows] == node
        factor = covariance_root(own)
        extra[chosen] += rng.standard_normal((chosen.sum(), len(factor))) @ factor
    return np.concatenate([points, extra])


class Augmenter:
    """Draws points near the rows of ``points``, following the shape of their neighbourhoods.

    A deep level has more cells than there are points, which a network would otherwise learn by
    heart. Neighbours are sought within blocks of ``order``, which should keep near rows together.
    """

    def __init__(self, points: Tensor, order: Tensor) -> None:
        self.points = points
        count = min(_NEIGHBOURS, len(points))
        self.neighbours = order.new_empty(len(points), count)
        for rows in order.tensor_split(-(-len(points) // _BLOCK)):
            block = points[rows] - points[rows].mean(dim=0)
            scores = torch.addmm(block.square().sum(dim=1), block, block.T, alpha=-2)
            self.neighbours[rows] = rows[scores.topk(count, largest=False).indices]

    def __call__(self, rows: Tensor) -> Tensor:
        """One new point for each of ``rows``."""
        neighbours = self.neighbours[rows]
        near = self.points.index_select(0, neighbours.flatten()).view(*neighbours.shape, -1)
        count, noise = near.shape[1], torch.randn_like(near[:, :, 0])
        weights = _PULL / count + _JITTER / count**0.5 * (noise - noise.mean(dim=1, keepdim=True))
        return (1 - _PULL) * self.points[rows] + (weights[:, None] @ near)[:, 0]
