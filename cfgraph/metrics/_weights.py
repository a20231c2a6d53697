"""The table of metrics. All that differs from one metric to another is stated here."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from cfgraph import theory
from cfgraph._base import checks
from cfgraph._base.types import Floats
from cfgraph.hierarchy import Arrays, Hierarchy, arrays_of, own_lengths


@dataclasses.dataclass(frozen=True, kw_only=True)
class Metric:
    """One way to weigh the edges of a hierarchy."""

    #: The weight of the edge into each node: 0 at the root, and NaN into a node not covered.
    weigh: Callable[[Arrays], Floats]
    #: How far the completion can be from a tree whose leaves are on this level or deeper, or NaN if
    #: that is not known.
    tail_bound: Callable[[Arrays, int], float]
    #: If so, the weights change in a subgraph that has lost the root.
    uses_levels: bool
    #: If so, the metric covers only nodes whose cells are not empty, is exact only where the cells
    #: are, and changes in a subgraph that has lost siblings. If not, it covers all and is exact.
    uses_cells: bool
    #: The edge attribute that holds the weight on a quotient, or else why a quotient has none.
    on_quotient: str | None = None
    why_not: str = "which does not keep its weights"
    #: The arrays to weigh. A metric that reads a user's attributes gathers them here.
    read: Callable[[Hierarchy], Arrays] = arrays_of


def _tree_weights(arrays: Arrays) -> Floats:
    powers = arrays.scale ** np.arange(arrays.tree.depth + 1)
    return np.repeat(np.r_[0, powers[1:]], np.diff(arrays.tree.offsets))


def _given_lengths(arrays: Arrays) -> Floats:
    return arrays.lengths if arrays.given_lengths is None else arrays.given_lengths


def _pt_tail(arrays: Arrays, depth: int) -> float:
    scale, bound, dim = arrays.scale, arrays.residual_bound, arrays.centres.shape[1]
    if bound is None:
        return math.inf if scale == 1 else math.nan
    return theory.tail_bound("pt", depth, scale=scale, residual_bound=bound, dim=dim, p=arrays.p)


#: The first three are equations (11), (12) and (7) of the paper.
METRICS = {
    "tree": Metric(
        weigh=_tree_weights,
        tail_bound=lambda a, depth: theory.tail_bound("tree", depth, scale=a.scale),
        uses_levels=True,
        uses_cells=False,
        why_not="whose nodes can span levels",
    ),
    "pt": Metric(
        weigh=lambda a: a.lengths,
        tail_bound=_pt_tail,
        uses_levels=False,
        uses_cells=False,
        on_quotient="weight",
    ),
    "cell": Metric(
        weigh=lambda a: a.cells.weights(a.scale),
        tail_bound=lambda a, depth: theory.tail_bound(
            "cell", depth, scale=a.scale, radius=a.radius
        ),
        uses_levels=True,
        uses_cells=True,
        on_quotient="cell_weight",
    ),
    "length": Metric(
        weigh=_given_lengths,
        tail_bound=lambda a, depth: math.nan,
        uses_levels=False,
        uses_cells=False,
        read=lambda h: dataclasses.replace(arrays_of(h), given_lengths=own_lengths(h)),
    ),
}


def edge_weights(arrays: Arrays, metric: str) -> Floats:
    """The weight of the edge into each node: 0 at the root, and NaN into an empty cell."""
    return METRICS[checks.choice("metric", metric, METRICS)].weigh(arrays)
