"""How fast a hierarchy's truncations approach the whole."""

from collections.abc import Iterable, Iterator

import networkx as nx
import pandas as pd

from cfgraph._base import checks
from cfgraph.errors import InputError
from cfgraph.hierarchy import Hierarchy, arrays_of
from cfgraph.metrics import _paths
from cfgraph.metrics._gromov_hausdorff import bracket
from cfgraph.metrics._measured import Measured, checked_tree, measure_tree, warn_of_empty_cells
from cfgraph.metrics._weights import METRICS


def compare_depths(
    h: nx.DiGraph,
    depths: Iterable[int] | None = None,
    metrics: Iterable[str] = ("tree", "pt", "cell"),
) -> pd.DataFrame:
    """Compare truncations of a hierarchy with all of it, and with its metric completion.

    A truncation is the levels from the root down to some depth. The completion is the infinite tree
    that the hierarchy is the top of, with its limit points.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        A hierarchy, or an ordinary rooted tree whose nodes have a ``centre``.
    depths : iterable of int, optional
        The depths at which to truncate, from 0 to ``h.depth``. By default all of those are used.
    metrics : iterable of str, default ("tree", "pt", "cell")
        The ways to weigh edges; see :func:`distance`. Under ``cell``, nodes with empty cells are
        left out, with a warning.

    Returns
    -------
    DataFrame
        A row for each ``metric`` and ``depth``:

        - ``nodes``, ``diameter``: of the truncation.
        - ``hausdorff``: the farthest that a node of ``h`` is from the truncation.
        - ``gh_lower``, ``gh_upper``: its :func:`gromov_hausdorff` interval against ``h``.
        - ``tail_bound``: :func:`cfgraph.theory.tail_bound`, for any field that has these levels
          and no others down to ``depth``. Infinite at scale 1; otherwise NaN for ``pt`` if ``h``
          has no ``residual_bound``.

        ``attrs["certified"]`` is false if the cell weights were searched for, and so are estimates.

    Examples
    --------
    >>> import cfgraph as cg
    >>> cg.compare_depths(cg.fields.matched_cfg(0).rollout(4), [1, 2], ["tree"])
      metric  depth  nodes  diameter  hausdorff  gh_lower  gh_upper  tail_bound
    0   tree      1      4       1.0     0.4375    0.4375    0.4375        0.50
    1   tree      2     13       1.5     0.1875    0.1875    0.1875        0.25
    """
    names = [checks.choice("metrics", name, METRICS) for name in _several("metrics", metrics)]
    tree, keys = checked_tree(h)
    wanted = range(tree.depth + 1) if depths is None else _several("depths", depths)
    levels = [checks.integer("each of depths", depth, 0, tree.depth) for depth in wanted]
    sides = {name: measure_tree(h, tree, keys, name) for name in names}
    warn_of_empty_cells(*sides.values())
    table = pd.DataFrame(
        [row for name, side in sides.items() for row in _rows(tree, name, side, levels)]
    )
    table.attrs["certified"] = all(side.exact for side in sides.values())
    return table


def _rows(
    h: Hierarchy, metric: str, side: Measured, depths: list[int]
) -> Iterator[dict[str, object]]:
    whole = side.space.skeleton
    heights = _paths.heaviest_path(whole.tree.parents, whole.weights)[1]
    for depth in depths:
        top = whole.truncate(depth)
        found = bracket(top, whole, side.exact)
        yield {
            "metric": metric,
            "depth": depth,
            "nodes": len(top),
            "diameter": top.diameter,
            "hausdorff": heights[top.tree.level(top.tree.depth)].max(),
            "gh_lower": found.lower,
            "gh_upper": found.upper,
            "tail_bound": METRICS[metric].tail_bound(arrays_of(h), depth),
        }


def _several(name: str, values: object) -> list[object]:
    """One value or many, as a list."""
    items = (
        [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)
    )
    if not items:
        raise InputError(f"{name} is empty; give at least one, or leave it out for all")
    return items
