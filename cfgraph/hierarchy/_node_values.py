"""A value for each node, as users give one for a colour, a size or a label.

pandas is slow to import, so each function does that when it is called.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cfgraph._base import checks
from cfgraph._base.types import Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy._arrays import MASS
from cfgraph.hierarchy._hierarchy import Hierarchy, arrays_of, extras_of

if TYPE_CHECKING:
    import pandas as pd

#: An attribute's name, a value for each node, or a mapping from some nodes to their values.
NodeValues: TypeAlias = str | ArrayLike | Mapping[Hashable, object]


def node_values(
    argument: str, g: nx.Graph, given: NodeValues, dtype: type | None = None
) -> pd.Series:
    """A value for each node of ``g``, in its order. The series is named as its key should be.

    ``dtype=object`` leaves the values of an attribute or a mapping as they are, despite any gaps.
    """
    import pandas as pd

    if isinstance(given, str):
        if given not in (names := attribute_names(g)):
            raise InputError(
                f"{argument}={given!r} is not an attribute of the nodes, which have "
                f"{', '.join(map(repr, names))}"
            )
        return attribute(g, given, dtype=dtype)
    if isinstance(given, Mapping):
        if strays := [node for node in given if node not in g]:
            raise InputError(f"{argument} has the key {strays[0]!r}, which is not a node")
        return pd.Series([given.get(node) for node in g], dtype=dtype)
    values = as_series(argument, given)
    if len(values) != len(g):
        raise InputError(
            f"{argument} must have a value for each of the {len(g):,} nodes; got {len(values):,}. "
            "h.aggregate turns a value for each row into a value for each node"
        )
    if isinstance(given, pd.Series) and given.index.is_unique:
        rows = given.index.get_indexer(pd.Index(list(g), tupleize_cols=False))
        if (rows >= 0).all():
            return values.iloc[rows]
    return values


def attribute_names(g: nx.Graph) -> list[Hashable]:
    """The name of every attribute that some node has."""
    if isinstance(g, Hierarchy):
        extras = extras_of(g)
        holders = [g.nodes[0], extras.columns, *extras.nodes.values()]
    else:
        holders = list(g.nodes.values())
    return list(dict.fromkeys(name for holder in holders for name in holder))


def attribute(
    g: nx.Graph, name: Hashable, rows: Ints | None = None, dtype: type | None = None
) -> pd.Series:
    """One attribute of every node, or of some rows. It is missing where a node has none."""
    import pandas as pd

    chosen = slice(None) if rows is None else rows
    if dtype is None and isinstance(g, Hierarchy) and (column := _column(g, name)) is not None:
        return pd.Series(column[chosen], name=name)
    nodes = list(g)
    nodes = nodes if rows is None else [nodes[row] for row in rows]
    return pd.Series([g.nodes[node].get(name) for node in nodes], dtype=dtype, name=name)


def _column(h: Hierarchy, name: Hashable) -> NDArray[Any] | None:
    """The array that holds all of an attribute, if there is one."""
    arrays, extras = arrays_of(h), extras_of(h)
    if any(name in own for own in extras.nodes.values()):
        return None
    if name == "size" and arrays.sizes is not None and name not in extras.columns:
        return np.where(arrays.sizes >= 0, arrays.sizes, np.nan)
    columns = {
        "level": h.node_levels,
        "observed": arrays.observed,
        MASS: arrays.masses,
        **extras.columns,
    }
    return columns.get(name)


def as_series(argument: str, given: ArrayLike) -> pd.Series:
    """Check for one column of values."""
    import pandas as pd

    if isinstance(given, pd.Series | pd.Index | pd.Categorical | list | tuple):
        return pd.Series(given)
    array = checks.array(argument, given)
    if array.ndim != 1:
        came = f"shape {array.shape}" if array.ndim else repr(given)
        raise InputError(f"{argument} must be one column of values; got {came}")
    return pd.Series(array)
