"""New points that resemble the given ones, so that a field learns more than its sample."""

import numpy as np
from numpy.typing import NDArray

from cfgraph._base.compiling import compiled
from cfgraph._base.geometry import covariance_root, norms
from cfgraph._base.types import Floats, Ints
from cfgraph.clustering import cluster

#: The cells along one axis above which a tree can spare some.
_SPARE_FROM = 16
_BLOCK = 1024
#: A neighbour this many times further away than a cell's points are from its centre is too far.
_FAR = 4.0
#: A point moves this share of the way to its neighbours' mean, and then by noise with this
#: multiple of their standard deviation. Together they leave the local spread about as it was.
_PULL, _JITTER = 0.4, 0.8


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
    """Draws points near the given ones, following the shape of their neighbourhoods.

    A deep level has more cells than there are points, which would otherwise be learned by heart.
    The points are kept in the order of their ``cells``, and neighbours are sought within blocks of
    that order. Each has a neighbour for every dimension, but from 16 to 32. One that is far beyond
    the ``reach`` of a point's cell belongs to another cluster, and is left out.
    """

    def __init__(
        self, points: Floats, cells: Ints, reach: Floats, rng: np.random.Generator
    ) -> None:
        (n, dim), order = points.shape, np.argsort(cells, kind="stable")
        count = min(max(dim, 16), 32, n)
        self._points, self._rng = points[order].astype(np.float32), rng
        self._neighbours = np.empty((n, count), dtype=np.int64)
        for rows in np.array_split(np.arange(n), -(-n // _BLOCK)):
            block = points[order[rows]]
            block -= block.mean(axis=0)
            squares, scores = norms(block) ** 2, -2 * block @ block.T
            scores += squares
            near = np.sort(scores.argpartition(count - 1)[:, :count])
            gaps = np.take_along_axis(scores, near, axis=1) + squares[:, None]
            far = gaps > dim * (_FAR * reach[cells[order[rows]], None]) ** 2
            self._neighbours[rows] = np.where(far, rows[:, None], rows[near])

    def __len__(self) -> int:
        return len(self._points)

    def __call__(self, rows: Ints) -> NDArray[np.float32]:
        """One new point for each of ``rows``."""
        noise = self._rng.random((len(rows), self._neighbours.shape[1]), dtype=np.float32)
        return _mixed(self._points, self._neighbours, rows, noise, _PULL, _JITTER)


@compiled(fastmath={"reassoc", "contract"})
def _mixed(
    points: NDArray[np.float32],
    neighbours: Ints,
    rows: Ints,
    noise: NDArray[np.float32],
    pull: float,
    jitter: float,
) -> NDArray[np.float32]:
    """Move each row towards each neighbour by a random weight. ``noise`` is uniform in [0, 1)."""
    count, dim = neighbours.shape[1], points.shape[1]
    mixed = np.zeros((len(rows), dim), dtype=np.float32)
    for i, row in enumerate(rows):
        mean = noise[i].mean()
        for j in range(count):
            weight = np.float32(pull / count + jitter * (12 / count) ** 0.5 * (noise[i, j] - mean))
            neighbour = neighbours[row, j]
            for axis in range(dim):
                mixed[i, axis] += weight * (points[neighbour, axis] - points[row, axis])
        for axis in range(dim):
            mixed[i, axis] += points[row, axis]
    return mixed
