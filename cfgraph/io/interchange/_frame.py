"""A hierarchy as a table."""

from __future__ import annotations

from collections.abc import Hashable

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cfgraph._base import memory
from cfgraph.hierarchy import arrays_of, as_hierarchy, assemble, free_name, with_current_weights
from cfgraph.io import _built_in as built_in
from cfgraph.io._columns import transposed
from cfgraph.io.interchange._addresses import address_column


def to_frame(h: nx.DiGraph) -> pd.DataFrame:
    """A hierarchy as a DataFrame, with a row for each node and the edge into it.

    The index is ``node``. The columns are ``parent`` and ``slot`` (both -1 at the root), ``level``,
    ``address``, ``weight`` (0 at the root), ``size`` if the tree has sizes, ``centre_0``,
    ``centre_1``, ..., and then your own attributes. If a name of yours is taken it is prefixed with
    ``own_`` for a node's attribute and ``edge_`` for an edge's. ``attrs`` holds the settings.

    A tree that has them also gets ``weight_share``, ``observed``, ``length``, ``longitude`` and
    ``latitude``. Without centres, ``weight`` is the ``length``. Where nodes lie more than 1,024
    levels deep on average, each address is a sequence that equals its tuple and is worked out only
    when it is read.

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
    h = with_current_weights(as_hierarchy(h))
    arrays, index = arrays_of(h), pd.RangeIndex(len(h), name="node")
    memory.require(
        len(h) * (128 + 16 * h.dim),
        f"a table of {len(h):,} nodes",
        "truncate the tree, or read h.centres and h.parents",
    )
    tables = {}
    optional: dict[Hashable, ArrayLike] = {}
    for domain, prefix in (("node", "own_"), ("edge", "edge_")):
        store, own = built_in.own_attributes(h, domain)
        tables[prefix] = transposed(store)
        found = built_in.optional(arrays, domain, slice(None))
        optional |= {name: _with_gaps(values) for name, values in found.items() if name not in own}
    if h.dim:
        optional["weight"] = arrays.lengths
    columns: dict[Hashable, object] = {
        "parent": h.parents,
        "slot": h.slots,
        "level": h.node_levels,
        "address": address_column(arrays),
        **{name: optional.pop(name) for name in ("weight", "size") if name in optional},
        **{f"centre_{i}": axis for i, axis in enumerate(h.centres.T)},
    }
    for prefix, table in tables.items():
        for name, column in table.items():
            values = pd.Series(list(column.values()), list(column))
            if len(column) < len(h) and values.dtype.kind in "iub":
                values = values.convert_dtypes()  # Or the gaps would turn it into floats.
            key = free_name(name, prefix, columns, table.keys() - {name})
            columns[key] = values.reindex(index)
    for name, values in (*optional.items(), *built_in.degrees(arrays, slice(None))):
        columns[free_name(name, "built_in_", columns)] = values
    frame = pd.DataFrame(columns, index)
    frame.attrs.update(assemble(arrays).graph)
    if arrays.focus is not None:
        frame.attrs["focus"] = arrays.focus
    return frame


def _with_gaps(values: np.ma.MaskedArray) -> ArrayLike:
    if values.dtype.kind == "i" and np.ma.is_masked(values):
        return pd.arrays.IntegerArray(values.data, values.mask, copy=True)
    return values.data  # Missing lengths are NaN already.
