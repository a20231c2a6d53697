"""Slow, plain twins of the metric algorithms, and small spaces to run them on."""

import itertools

import networkx as nx
import numpy as np

import cfgraph as cg


def dijkstra(graph, nodes):
    lengths = dict(nx.all_pairs_dijkstra_path_length(graph))
    return np.array([[lengths[u][v] for v in nodes] for u in nodes])


def matrix(g, metric):
    """The distances among the nodes that have any."""
    distances = cg.distance_matrix(g, metric)
    present = np.flatnonzero(~np.isnan(distances[0]))
    return distances[np.ix_(present, present)]


def gromov_hausdorff(x, y):
    """The exact distance: the least distortion at which compatible pairs cover both spaces."""
    n, m = len(x), len(y)
    changes = np.abs(x[:, None, :, None] - y[None, :, None, :]).reshape(n * m, n * m)
    groups = [*np.arange(n * m).reshape(n, m), *np.arange(n * m).reshape(n, m).T]

    def covers(compatible, allowed, left):
        if not left:
            return True
        group = min(left, key=lambda group: allowed[group].sum())
        return any(
            covers(compatible, allowed & compatible[pair], [g for g in left if pair not in g])
            for pair in group[allowed[group]]
        )

    values = np.unique(changes)
    low, high = 0, len(values) - 1
    while low < high:
        middle = (low + high) // 2
        if covers(changes <= values[middle], np.ones(n * m, dtype=bool), groups):
            high = middle
        else:
            low = middle + 1
    return values[low] / 2


def distortion(a, b, metrics, pairs):
    """The most that a correspondence changes a distance. It must cover both spaces."""
    matrices = []
    for g, metric, nodes in zip((a, b), metrics, pairs.T, strict=True):
        assert len(set(nodes)) == len(matrix(g, metric))
        matrices.append(cg.distance_matrix(g, metric, nodes=nodes))
    return np.abs(matrices[0] - matrices[1]).max()


def classes(h, by, tol=1e-9):
    """The quotient's members, by comparing every two nodes."""
    same = nx.empty_graph(len(h))
    for u, v in itertools.combinations(h, 2):
        close = np.linalg.norm(h.centres[u] - h.centres[v], h.p) <= tol
        if close and (by == "centre" or h.nodes[u]["cell"].hausdorff(h.nodes[v]["cell"]) <= tol):
            same.add_edge(u, v)
    return sorted(tuple(sorted(part)) for part in nx.connected_components(same))


def lattice_tree(seed, n, dim=2, side=3):
    """A ragged tree on a few grid points, so that centres, cells and distances coincide."""
    rng = np.random.default_rng(seed)
    parents = [-1, *(rng.integers(max(0, node // 2 - 2), node) for node in range(1, n))]
    centres = 0.3 * rng.integers(side, size=(n, dim))
    return cg.Hierarchy.from_parents(parents, centres, scale=0.7, radius=0.5 * side)


def ring(n):
    """A path round a regular polygon with sides of length 1, back to where it began."""
    angles = 2 * np.pi * (np.arange(n + 1) % n) / n
    centres = np.c_[np.cos(angles), np.sin(angles)] / (2 * np.sin(np.pi / n))
    return cg.Hierarchy.from_parents(np.arange(n + 1) - 1, centres, scale=1)


def shuffled(h, seed=0):
    return cg.reorder_slots(h, np.random.default_rng(seed).random(len(h)))


class Listed(cg.Rule):
    """The finite tree whose edges are listed, with the best bound that there is on its paths."""

    def __init__(self, h):
        self.children = np.full((len(h), max(h.k, 2)), -1)
        self.children[h.parents[1:], h.slots[1:]] = np.arange(1, len(h))
        self.lengths = np.array(
            [0, *(h.edges[h.parents[v], v]["length"] for v in range(1, len(h)))]
        )
        self.heights = np.zeros(len(h))
        for v in range(len(h) - 1, 0, -1):
            self.heights[h.parents[v]] = max(
                self.heights[h.parents[v]], self.heights[v] + self.lengths[v]
            )

    def start(self, root):
        return {"node": 0}

    def residuals(self, nodes):
        return self.lengths[self.children[nodes.state["node"]]][..., None]

    def present(self, nodes):
        return self.children[nodes.state["node"]] >= 0

    def inherit(self, nodes, residuals):
        return {"node": self.children[nodes.state["node"]]}

    def reach(self, nodes, below=0):
        return self.heights[nodes.state["node"]]
