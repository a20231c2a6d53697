"""Trees of centres, and slow references for their cells."""

import numpy as np

from cfgraph.cells import Cells
from cfgraph.tree import Tree


def complete(dim, depth, k=3, seed=0, scale=0.5):
    """A complete tree whose children surround their parents, as ``(tree, centres)``."""
    rng = np.random.default_rng(seed)
    levels = [np.zeros((1, dim))]
    for level in range(depth):
        steps = rng.normal(size=(len(levels[-1]), k, dim))
        steps -= 0.8 * steps.mean(axis=1, keepdims=True)
        steps *= scale ** (level + 1) / np.linalg.norm(steps, axis=-1).max(axis=1)[:, None, None]
        levels.append((levels[-1][:, None] + steps).reshape(-1, dim))
    centres = np.concatenate(levels)
    return Tree((np.arange(len(centres)) - 1) // k), centres


def ragged(dim, n, seed):
    """A random tree with early leaves, only children and empty cells."""
    rng = np.random.default_rng(seed)
    tree, _ = Tree.ordered(np.array([-1, *(rng.integers(node) for node in range(1, n))]))
    steps = rng.normal(size=(n, dim)) * 0.45 ** tree.node_levels[:, None]
    return tree, tree.propagate(steps)


def small(parents, centres, radius=1, p=2, dim=None):
    """Cells from lists, with zero coordinates added up to ``dim``."""
    centres = np.array(centres, dtype=float)
    centres = np.pad(centres, [(0, 0), (0, (dim or centres.shape[1]) - centres.shape[1])])
    return Cells(Tree(np.array(parents)), centres, radius, p)


def members(tree, centres, radius, p, points):
    """Which points each cell holds, straight from the definition."""
    distances = np.array([np.linalg.norm(points - centre, p, axis=1) for centre in centres])
    inside = [distances[0] <= radius]
    for node, parent in enumerate(tree.parents[1:], 1):
        least = distances[tree.parents == parent].min(axis=0)
        inside.append(inside[parent] & (distances[node] <= least))
    return np.array(inside)


def sampled_hausdorff(a, b, p=2):
    """The Hausdorff distance between two sets of points."""
    return max(sampled_reach(a, b, p), sampled_reach(b, a, p))


def sampled_reach(a, b, p=2):
    """The farthest that a point of ``a`` is from all of ``b``, by tightening upper bounds."""
    bounds = np.full(len(a), np.inf)
    while True:
        distances = np.linalg.norm(b - a[bounds.argmax()], p, axis=1)
        if distances.min() >= bounds.max():
            return distances.min()
        bounds = np.minimum(bounds, np.linalg.norm(a - b[distances.argmin()], p, axis=1))
