"""Small geometric kernels on plain arrays."""

import numpy as np
from array_api_compat import array_namespace

from cfgraph._base.types import Array, Floats

#: Numbers that differ by less than this share of their size may differ only by rounding.
_TIE = 1e-8


def norms(vectors: Array, p: float = 2) -> Array:
    """The ``p``-norms along the last axis, for arrays and tensors."""
    if p == 2 and isinstance(vectors, np.ndarray):
        return np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    xp = array_namespace(vectors)
    if p in (1, 2, np.inf):
        return xp.linalg.vector_norm(vectors, ord=p, axis=-1)
    # Powers of very large or small coordinates overflow, so take them relative to the largest.
    largest = xp.max(xp.abs(vectors), axis=-1)
    unit = xp.where(largest > 0, largest, xp.ones_like(largest))
    return unit * xp.linalg.vector_norm(vectors / unit[..., None], ord=p, axis=-1)


def euclidean_to_p(dim: int, p: float) -> float:
    """The most that a ``p``-norm exceeds the Euclidean length, as a factor."""
    return float(dim ** max(1 / p - 1 / 2, 0))


def spectral_norms(matrices: Floats) -> Floats:
    """The most that each of some matrices ``(n, a, b)`` stretches a vector."""
    if matrices.shape[1:] != (2, 2):
        return np.linalg.norm(matrices, 2, axis=(-2, -1))
    a, b, c, d = matrices.reshape(-1, 4).T  # A closed form, fifty times quicker than LAPACK.
    return (np.hypot(a + d, b - c) + np.hypot(a - d, b + c)) / 2


def nearest(points: Array, candidates: Array, p: float = 2, present: Array | None = None) -> Array:
    """For each point ``(n, d)``, the index of the nearest of its own candidates ``(n, K, d)``.

    Ties go to the lowest index. ``present``, ``(n, K)``, masks candidates that do not exist.
    """
    distances = norms(candidates - points[:, None, :], p)
    if present is not None:
        distances[~present] = np.inf
    return distances.argmin(-1)


def centroid(points: Floats) -> Floats:
    """The mean of the rows. It is exact if they are equal, and accurate far from the origin."""
    return points[0] + (points - points[0]).mean(axis=0)


def principal_axes(points: Floats, count: int) -> Floats:
    """The first principal directions ``(count, d)``. Those that the points do not span are zero.

    LAPACK leaves open each direction's sign, and the basis wherever variances tie, as they do for
    any symmetric shape. So each direction is the one among its ties that lies nearest to a
    coordinate axis, taking the first such axis and pointing along it.
    """
    centred = points - centroid(points)
    if len(points) < points.shape[1]:
        _, spread, directions = np.linalg.svd(centred, full_matrices=False)
        variance = spread**2
    else:
        variance, columns = np.linalg.eigh(centred.T @ centred)
        variance, directions = variance[::-1], columns.T[::-1]
    spanned = variance > 1e-14 * variance[0]
    variance, directions = variance[spanned], directions[spanned]
    axes = np.zeros((count, points.shape[1]))
    for i in range(min(count, len(variance))):
        tied = directions[np.abs(variance - variance[i]) <= _TIE * variance[i]]
        free = tied - (tied @ axes.T) @ axes
        shadows = norms(free.T)
        nearest_axis = free.T @ free[:, np.argmax(shadows >= (1 - _TIE) * shadows.max())]
        axes[i] = nearest_axis / norms(nearest_axis)
    return axes


def covariance_root(offsets: Floats) -> Floats:
    """A triangular ``R`` whose ``R.T @ R`` is the mean outer product of the rows.

    Its diagonal is not negative, which settles the signs that LAPACK leaves open.
    """
    root = np.linalg.qr(offsets / np.sqrt(len(offsets)), mode="r")
    return root * np.copysign(1, np.diagonal(root))[:, None]
