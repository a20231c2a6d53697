"""Which of many siblings can share a wall, so that a cell need not be cut by all of them."""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.spatial import ConvexHull, KDTree, QhullError

from cfgraph._base.geometry import centroid
from cfgraph._base.types import Floats, Ints

#: Beyond three dimensions and the lift, a hull has too many facets to be worth finding.
_MOST_AXES = 4
#: A hull is too coarse to judge centres this close, as a share of their extent.
_CLOSE = 1e-4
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
    if n <= _MOST_PAIRS:
        return np.column_stack(np.triu_indices(n, 1))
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
    hidden = np.flatnonzero(np.bincount(facets.ravel(), minlength=n) == 0)
    if len(hidden) > _MOST_PAIRS:
        return None
    edges = facets[:, np.column_stack(np.triu_indices(facets.shape[1], 1))].reshape(-1, 2)
    with_all = np.column_stack([np.repeat(hidden, n), np.tile(np.arange(n), len(hidden))])
    return np.vstack([edges, with_all, search.query_pairs(_CLOSE, output_type="ndarray")])
