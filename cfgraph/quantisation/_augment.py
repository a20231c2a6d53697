"""New points that resemble the given ones, so that a field learns more than its sample."""

from typing import Any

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
#: Single precision finds neighbours twice as fast. It keeps four digits of their squared distances
#: while a block's squared radius is within this multiple of its tightest cell's.
_SINGLE = 1e3
#: The single-precision numbers that one AVX instruction takes.
_LANES = 8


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


def widened(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Long vectors with zeros appended, so that compiled loops have no odd entries left over."""
    dim = vectors.shape[-1]
    extra = -dim % _LANES if dim > _LANES else 0
    return np.pad(vectors, [*[(0, 0)] * (vectors.ndim - 1), (0, extra)])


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
        self._points, self._rng = widened(points[order].astype(np.float32)), rng
        self._dim = dim
        self._neighbours = np.empty((n, count), dtype=np.int64)
        for rows in np.array_split(np.arange(n), -(-n // _BLOCK)):
            block = points[order[rows]]
            block -= block.mean(axis=0)
            squares, spreads = norms(block) ** 2, dim * reach[cells[order[rows]], None] ** 2
            kind: Any = np.float32 if squares.max() < _SINGLE * spreads.min() else np.float64
            left = np.column_stack([-2 * block, np.ones(len(block))]).astype(kind)
            scores = left @ np.column_stack([block, squares]).astype(kind).T
            near = _lowest(scores, count)
            gaps = np.take_along_axis(scores, near, axis=1) + squares[:, None]
            far = gaps > _FAR**2 * spreads
            self._neighbours[rows] = np.where(far, rows[:, None], rows[near])

    def __len__(self) -> int:
        return len(self._points)

    def __call__(self, rows: Ints) -> NDArray[np.float32]:
        """One new point for each of ``rows``."""
        return np.ascontiguousarray(self.wide(rows)[:, : self._dim])

    def wide(self, rows: Ints) -> NDArray[np.float32]:
        """One new point for each of ``rows``, :func:`widened`."""
        noise = self._rng.random((len(rows), self._neighbours.shape[1]), dtype=np.float32)
        mixed = np.empty((len(rows), self._points.shape[1]), dtype=np.float32)
        _mix(self._points, self._neighbours, rows, noise, mixed)
        return mixed


def _lowest(scores: Floats, count: int) -> Ints:
    """The columns of each row's ``count`` lowest scores, sooner than by ``argpartition``."""
    columns = np.empty((len(scores), count), dtype=np.int64)
    limits = np.partition(scores, count - 1)[:, count - 1].copy()
    _up_to(scores, limits, columns)
    return np.sort(columns)


@compiled(allocates=False)
def _up_to(scores: Floats, limits: Floats, columns: Ints) -> None:
    """List the columns whose scores are below each row's limit, and fill up with those at it."""
    for row in range(len(scores)):
        below, tied, limit = 0, columns.shape[1], limits[row]
        for column in range(scores.shape[1]):
            score = scores[row, column]
            if score < limit:
                columns[row, below], below = column, below + 1
            elif score == limit and tied > below:
                columns[row, tied - 1], tied = column, tied - 1


@compiled(allocates=False, fastmath={"reassoc", "contract"}, error_model="numpy")
def _mix(
    points: NDArray[np.float32],
    neighbours: Ints,
    rows: Ints,
    noise: NDArray[np.float32],
    mixed: NDArray[np.float32],
) -> None:
    """Move each row towards each neighbour by a random weight. ``noise`` is uniform in [0, 1)."""
    count, dim = neighbours.shape[1], points.shape[1]
    pull, jitter = np.float32(_PULL / count), np.float32(_JITTER * (12 / count) ** 0.5)
    for i in range(len(rows)):
        point, near, weights, new = points[rows[i]], neighbours[rows[i]], noise[i], mixed[i]
        total = np.float32(0)
        for j in range(count):
            total += weights[j]
        for j in range(count):
            weights[j] = pull + jitter * (weights[j] - total / np.float32(count))
        for axis in range(dim):
            new[axis] = 0
        for j in range(0, count - 3, 4):  # Four at once spare three of the loads and stores.
            a, b, c, d = (
                points[near[j]],
                points[near[j + 1]],
                points[near[j + 2]],
                points[near[j + 3]],
            )
            u, v, w, x = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
            for axis in range(dim):
                own = point[axis]
                new[axis] += (
                    u * (a[axis] - own)
                    + v * (b[axis] - own)
                    + w * (c[axis] - own)
                    + x * (d[axis] - own)
                )
        for j in range(count - count % 4, count):
            for axis in range(dim):
                new[axis] += weights[j] * (points[near[j], axis] - point[axis])
        for axis in range(dim):
            new[axis] += point[axis]
