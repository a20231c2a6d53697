"""Which of many siblings can share a wall, so that a cell need not be cut by all of them."""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.spatial import ConvexHull, KDTree, QhullError

from cfgraph._base.geometry import centroid
from cfgraph._base.types import Bools, Floats, Ints

#: Beyond three dimensions and the lift, a hull has too many facets to be worth finding.
_MOST_AXES = 4
#: A hull is too coarse to judge centres this close, as a share of their extent.
_CLOSE = 1e-4
#: A centre this many times farther out than nearly all the others is left out of the hull.
_REMOTE = 100
#: More pairs than this for each centre are not worth listing.
_MOST_PAIRS = 64


def neighbours(centres: Floats) -> csr_array | None:
    """A row for each centre, listing others whose Euclidean bisectors suffice to cut out its cell.

    Of centres that coincide, only one is listed. ``None`` means that no short list was found.
    """
    sites, firsts, site_of = np.unique(centres, axis=0, return_index=True, return_inverse=True)
    pairs = _pairs(sites)
    if pairs is None:
        return None
    pairs = np.vstack([pairs, pairs[:, ::-1]])
    ends = pairs[:, 0], firsts[pairs[:, 1]]
    graph = coo_array((np.ones(len(pairs), bool), ends), shape=(len(sites), len(centres)))
    return graph.tocsr()[site_of.ravel()]


def _pairs(sites: Floats) -> Ints | None:
    """Pairs of distinct points that include the edges of their Delaunay triangulation.

    Those are edges of the convex hull of the points lifted to ``(x, |x|**2)``. The hull is taken
    within the span of the lifted points, so points on a line, plane, circle or sphere are no harder
    than others.
    """
    n = len(sites)
    if n <= 2 * _MOST_PAIRS:
        return np.column_stack(np.triu_indices(n, 1))
    distances = np.abs(sites - np.median(sites, axis=0)).max(axis=1)
    remote = distances > _REMOTE * np.partition(distances, -_MOST_PAIRS)[-_MOST_PAIRS]
    if remote.any():  # They would crush the others together, so they are paired with all instead.
        near, pairs = np.flatnonzero(~remote), _pairs(sites[~remote])
        return None if pairs is None else np.vstack([near[pairs], _with_all(remote)])
    sites = sites - centroid(sites)
    sites /= np.abs(sites).max()
    lifted = np.column_stack([sites, (sites**2).sum(axis=1)])
    lifted -= lifted.mean(axis=0)
    _, spread, axes = np.linalg.svd(lifted, full_matrices=False)
    spanned = spread > 1e-14 * spread[0]
    if not 2 <= spanned.sum() <= _MOST_AXES:
        return None
    search = KDTree(sites)
    if search.count_neighbors(search, _CLOSE) > _MOST_PAIRS * n:
        return None
    try:
        facets = ConvexHull(lifted @ axes[spanned].T / spread[spanned]).simplices
    except QhullError:  # It could not settle ties to within rounding.
        return None
    # Each point is a corner of the true hull. One that rounding has hidden may border any other.
    hidden = np.bincount(facets.ravel(), minlength=n) == 0
    if hidden.sum() > _MOST_PAIRS:
        return None
    edges = facets[:, np.column_stack(np.triu_indices(facets.shape[1], 1))].reshape(-1, 2)
    return np.vstack([edges, _with_all(hidden), search.query_pairs(_CLOSE, output_type="ndarray")])


def _with_all(chosen: Bools) -> Ints:
    """Pair each chosen point with every point."""
    rows, n = np.flatnonzero(chosen), len(chosen)
    return np.column_stack([np.repeat(rows, n), np.tile(np.arange(n), len(rows))])
