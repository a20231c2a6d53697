"""A hierarchy as a table."""

from __future__ import annotations

from collections.abc import Hashable

import networkx as nx
import pandas as pd

from cfgraph._base import memory
from cfgraph.hierarchy import Arrays, arrays_of, as_hierarchy, extras_of, free_name
from cfgraph.io._columns import transposed


def to_frame(h: nx.DiGraph) -> pd.DataFrame:
    """A hierarchy as a DataFrame, with a row for each node and the edge into it.

    The index is ``node``. The columns are ``parent`` and ``slot`` (both -1 at the root), ``level``,
    ``address``, ``weight`` (0 at the root), ``size`` if the tree has sizes, ``centre_0``,
    ``centre_1``, ..., and then your own attributes. If a name of yours is taken it is prefixed with
    ``own_`` for a node's attribute and ``edge_`` for an edge's. ``attrs`` holds the settings.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        A hierarchy, or an ordinary rooted tree.

    Returns
    -------
    pandas.DataFrame
        A table that shares no memory with ``h``.

    Examples
    --------
    >>> import cfgraph as cg
    >>> cg.to_frame(cg.Hierarchy.from_levels([[[0.0]], [[-2.0], [3.0]]]))
          parent  slot  level address  weight  centre_0
    node
    0         -1    -1      0      ()     0.0       0.0
    1          0     0      1    (0,)     2.0      -2.0
    2          0     1      1    (1,)     3.0       3.0
    """
    h = as_hierarchy(h)
    arrays, index = arrays_of(h), pd.RangeIndex(len(h), name="node")
    memory.require(
        len(h) * (128 + 16 * h.dim) + 8 * int(h.node_levels.sum()),
        f"a table of {len(h):,} nodes and their addresses",
        "truncate the tree, or read h.centres and h.parents",
    )
    columns: dict[Hashable, object] = {
        "parent": h.parents,
        "slot": h.slots,
        "level": h.node_levels,
        "address": _addresses(arrays),
        "weight": arrays.lengths,
        **({} if arrays.sizes is None else {"size": arrays.sizes}),
        **{f"centre_{i}": axis for i, axis in enumerate(h.centres.T)},
    }
    for prefix, store in (("own_", extras_of(h).nodes), ("edge_", extras_of(h).edges)):
        table = transposed(store)
        for name, column in table.items():
            values = pd.Series(list(column.values()), list(column))
            if len(column) < len(h) and values.dtype.kind in "iub":
                values = values.convert_dtypes()  # Or the gaps would turn it into floats.
            key = free_name(name, prefix, columns, table.keys() - {name})
            columns[key] = values.reindex(index)
    frame = pd.DataFrame(columns, index)
    frame.attrs.update(arrays.settings)
    return frame


def _addresses(arrays: Arrays) -> list[tuple[int, ...]]:
    addresses: list[tuple[int, ...]] = [()]
    for nodes in arrays.tree.below_root():
        steps = zip(arrays.tree.parents[nodes].tolist(), arrays.slots[nodes].tolist(), strict=True)
        addresses += [(*addresses[parent], slot) for parent, slot in steps]
    return addresses
