"""Merging the nodes that coincide."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import pairwise

import networkx as nx
import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from cfgraph._base import checks, memory
from cfgraph._base.notices import progress
from cfgraph._base.types import Floats, Ints
from cfgraph.hierarchy import Arrays, arrays_of
from cfgraph.metrics._graph_space import lightest_edges
from cfgraph.metrics._hashing import Hashes, scramble
from cfgraph.metrics._measured import checked_tree
from cfgraph.metrics._weights import METRICS

_GRAPH_BYTES_PER_NODE = 1500


def quotient(
    h: nx.DiGraph, by: str = "both", *, tol: float | None = None, cell_weights: bool = True
) -> nx.DiGraph:
    """Merge the nodes that coincide, as in section 3.2 of the paper.

    Parallel edges keep the smallest weight, and self-loops go. The metric functions take the
    result, or any copy of it, for ``pt`` and ``cell``.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        A hierarchy, or an ordinary rooted tree whose nodes have a ``centre``.
    by : {"both", "centre"}, default "both"
        "both" merges nodes with the same centre and the same cell, which is the region of space
        that belongs to a node; empty cells are never the same. "centre" ignores cells, so it merges
        more and can make cycles.
    tol : float, optional
        Centres, or cells, this close count as the same, and so do chains of them. The default
        allows only for rounding: about 1e-12 of the centres' extent.
    cell_weights : bool, default True
        False leaves out what the ``cell`` metric needs, which is slow above two dimensions.

    Returns
    -------
    nx.DiGraph
        Nodes are ``0..m-1``, the root first. Each has ``members``, a tuple of nodes of ``h``, and
        the ``centre`` and ``level`` of the first. Edges have ``weight``, for ``pt``. With
        ``cell_weights``, nodes have ``cell_empty`` (true if every member's cell is), and edges that
        lead into a non-empty cell have ``cell_weight``.

    Raises
    ------
    TooLargeError
        If the graph, or the pairs of centres within ``tol``, would not fit in memory.

    Examples
    --------
    >>> import cfgraph as cg
    >>> h = cg.Hierarchy.from_levels([[[0.0]], [[-2.0], [2.0]], [[-3.0], [0.0], [1.0], [1.0]]])
    >>> [members for _, members in cg.quotient(h).nodes(data="members")]
    [(0,), (1,), (2,), (3,), (4,), (5, 6)]
    >>> [members for _, members in cg.quotient(h, by="centre").nodes(data="members")]
    [(0, 4), (1,), (2,), (3,), (5, 6)]
    """
    by = checks.choice("by", by, ("both", "centre"))
    tree, keys = checked_tree(h)
    arrays, n = arrays_of(tree), len(tree)
    tol = _rounding(arrays.centres) if tol is None else checks.non_negative("tol", tol)
    memory.require(
        n * (_GRAPH_BYTES_PER_NODE + 32 * tree.dim), f"a quotient of {n:,} nodes", "truncate first"
    )
    classes = _same_centre(arrays, tol)
    if by == "both" and classes.max() + 1 < n:
        classes = _same_cell(arrays, classes, tol)
    graph = _merged(arrays, keys, _in_order_of_appearance(classes), cell_weights)
    graph.graph.update(quotient=by, tol=tol, scale=tree.scale, radius=tree.radius, p=tree.p)
    return graph


def _rounding(centres: Floats) -> float:
    return float(1e-12 * np.ptp(centres, axis=0).max() + 8 * np.spacing(np.abs(centres).max()))


def _same_centre(arrays: Arrays, tol: float) -> Ints:
    """A label for each node, shared by those whose centres are linked by steps of ``tol``."""
    distinct, labels = np.unique(arrays.centres + 0.0, axis=0, return_inverse=True)
    search = KDTree(distinct)
    if tol > _rounding(distinct):
        n_pairs = (search.count_neighbors(search, tol, arrays.p) - len(distinct)) // 2
        memory.require(64 * n_pairs, f"merging {n_pairs:,} pairs of centres", "lower tol")
    pairs = search.query_pairs(tol, arrays.p, output_type="ndarray")
    links = coo_array((np.ones(len(pairs), dtype=bool), tuple(pairs.T)), shape=(len(distinct),) * 2)
    return csgraph.connected_components(links, directed=False)[1][labels.ravel()]


def _same_cell(arrays: Arrays, places: Ints, tol: float) -> Ints:
    """Split the nodes that share a place by their cells. Each gets the first node of its class."""
    cells, classes = arrays.cells, np.arange(len(arrays))
    recipes = _recipes(arrays, places, tol)
    nodes = np.flatnonzero(~cells.empty)
    nodes = nodes[np.lexsort((recipes[nodes], places[nodes]))]
    starts = np.r_[True, (np.diff(places[nodes]) != 0) | (np.diff(recipes[nodes]) != 0)]
    firsts = nodes[starts]

    # Different cuts can still leave the same cell, and only geometry can tell.
    unsure = np.sort(firsts[np.bincount(places[firsts])[places[firsts]] > 1])
    distinct: dict[int, list[int]] = {}
    equal = _cell_test(arrays, tol)
    for node in progress(unsure.tolist(), "Comparing cells"):
        rivals = distinct.setdefault(places.item(node), [])
        classes[node] = next((other for other in rivals if equal(other, node)), node)
        if classes[node] == node:
            rivals.append(node)
    classes[nodes] = classes[firsts][np.cumsum(starts) - 1]
    return classes


def _recipes(arrays: Arrays, places: Ints, tol: float) -> Hashes:
    """A hash of the cuts that make each cell. A cut is a centre and the set of its rivals."""
    parents, n = arrays.tree.parents, len(arrays)
    family, place = np.divmod(np.unique(parents[1:].astype(np.int64) * n + places[1:]), n)
    rivals = np.zeros(n, dtype=np.uint64)
    np.add.at(rivals, family, scramble(place))
    cuts = scramble(rivals[parents] + places.astype(np.uint64))
    cuts[arrays.cells.gaps <= tol] = 0  # These took nothing from the parent's cell.
    return arrays.tree.propagate(cuts)


def _cell_test(arrays: Arrays, tol: float) -> Callable[[int, int], bool]:
    """A test of whether a node's cell equals a later one's, given that their recipes differ."""
    cells, margin = arrays.cells, tol + 1e-9 * arrays.radius

    @cache
    def from_root(node: int) -> float:
        return cells[node].hausdorff(cells[0])

    def equal(early: int, late: int) -> bool:
        ancestor = late
        while ancestor > early:
            ancestor = arrays.tree.parents.item(ancestor)
        if ancestor == early:  # A different recipe then means that something was cut away.
            return False
        if cells.exact and abs(from_root(early) - from_root(late)) > margin:
            return False
        return cells[early].hausdorff(cells[late]) <= tol

    return equal


def _in_order_of_appearance(labels: Ints) -> Ints:
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def _merged(arrays: Arrays, keys: Sequence[Hashable], classes: Ints, cells: bool) -> nx.DiGraph:
    order = np.argsort(classes, kind="stable")
    bounds = np.r_[0, np.cumsum(np.bincount(classes))]
    firsts, members = order[bounds[:-1]], [keys[node] for node in order.tolist()]
    ends = classes[arrays.tree.parents[1:]], classes[1:]
    columns = {}
    for metric in METRICS.values():
        if metric.on_quotient and (cells or not metric.uses_cells):
            us, vs, columns[metric.on_quotient] = lightest_edges(*ends, metric.weigh(arrays)[1:])
    edges: list[dict[str, float]] = [{} for _ in range(len(us))]
    for name, weights in columns.items():
        for edge, weight in zip(edges, weights.tolist(), strict=True):
            if not math.isnan(weight):
                edge[name] = weight
    nodes = {
        "members": [tuple(members[i:j]) for i, j in pairwise(bounds.tolist())],
        "centre": list(arrays.centres[firsts]),
        "level": arrays.tree.node_levels[firsts].tolist(),
    }
    graph = nx.DiGraph()
    if cells:
        nodes["cell_empty"] = np.logical_and.reduceat(
            arrays.cells.empty[order], bounds[:-1]
        ).tolist()
        graph.graph["cell_exact"] = arrays.cells.exact
    rows = zip(*nodes.values(), strict=True)
    graph.add_nodes_from(enumerate(dict(zip(nodes, row, strict=True)) for row in rows))
    graph.add_edges_from(zip(us.tolist(), vs.tolist(), edges, strict=True))
    return graph
