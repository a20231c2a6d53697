"""How many nodes a field's truncations have, and which are small enough to roll out."""

import math
import sys

import numpy as np

from cfgraph.fields import Field, refiner_of
from cfgraph.hierarchy import METRICS, arrays_of

#: The most nodes of a truncation that is rolled out. It is compared with a piece several levels
#: deeper, so this is about a thirtieth of what a piece may have.
_MOST_NODES = 10_000
#: The same under a metric of cells, which has no other way to a lower bound: where the cells are
#: exact, and where they are searched for.
_MOST_CELLS, _MOST_SEARCHED_CELLS = 30_000, 1500


def deepest_rollout(field: Field, metric: str, wanted: int, effort: float) -> int:
    """The greatest depth, up to ``wanted``, whose truncation is small enough to roll out."""
    most, refiner = _MOST_NODES * max(effort, 1), refiner_of(field, True)
    if METRICS[metric].uses_cells:
        exact = arrays_of(field.rollout(0)).cells.exact
        most = (_MOST_CELLS if exact else _MOST_SEARCHED_CELLS) * max(effort, 1)
    batch, size = refiner.root, 1.0
    for depth in range(1, wanted + 1):
        if refiner.prunes and not len(batch := refiner.refine(batch).children):
            break
        size = size + len(batch) if refiner.prunes else count_nodes(field, depth)
        if size > most and depth > 1:
            return depth - 1
    return wanted


def count_nodes(field: Field, depth: int) -> float:
    """The size of a truncation, or NaN if the rule decides for itself which children exist."""
    if refiner_of(field, True).prunes:
        return math.nan
    seen, leaves, k = 1, [1], field.k
    if field.observed is not None:
        tree = arrays_of(field.observed).tree
        seen = tree.offsets[min(depth, tree.depth) + 1]
        leaves = np.bincount(tree.node_levels[tree.n_children == 0]).tolist()
    if depth - len(leaves) > sys.float_info.max_exp:
        return math.inf
    # Python's integers are exact at any size.
    count = seen + sum(
        n * (k ** (depth - level + 1) - k) // (k - 1) for level, n in enumerate(leaves[:depth])
    )
    return count if count < 2**63 else float(count) if count < sys.float_info.max else math.inf
