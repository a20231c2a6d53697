"""A hierarchy as a PyTorch Geometric graph."""

from __future__ import annotations

import numbers
from collections.abc import Container, Hashable
from typing import Any

import networkx as nx
import numpy as np
import torch

from cfgraph._base import checks, memory
from cfgraph._base.notices import quiet_import
from cfgraph._base.types import Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy import (
    MASS,
    SETTINGS,
    Arrays,
    arrays_of,
    as_hierarchy,
    free_name,
    with_current_weights,
)
from cfgraph.io import _built_in as built_in
from cfgraph.io._columns import Column, transposed
from cfgraph.io._formats import dumps
from cfgraph.io.interchange import _pyg_data as layout

with quiet_import():
    from torch_geometric.data import Data

_RESERVED = {*layout.COORDINATES, *layout.STRUCTURE, "edge_weight", "ptr", "num_graphs", *dir(Data)}
_RESERVED -= {"y", "time", "edge_attr"}


def to_pyg(h: nx.DiGraph, *, dtype: torch.dtype = torch.float32) -> Data:
    """A hierarchy as a ``torch_geometric.data.Data``, in which row ``v`` is node ``v``.

    ``x`` and ``pos`` are the centres in ``dtype``, ready for a model, and ``centre`` keeps them in
    float64. ``edge_index`` runs from parent to child, with lengths in ``edge_weight``. ``address``
    (padded with -1), ``level``, ``slot`` and ``num_points`` (-1 where there is no size) are int64.
    ``observed`` is false at the nodes that a fitted field grew, and ``node_index_of_row`` is
    ``node_of_row``. ``weight_share`` is NaN unless the tree was clustered with weights. A tree
    without coordinates has no ``x``, ``pos`` or ``centre``.

    Your attributes of nodes and edges come too: as a tensor if all are numbers, else as a list.
    Those of edges are prefixed with ``edge_``, and a name that is taken with ``own_``, which
    :func:`from_pyg` takes off again. Batching leaves their values alone, even if a name contains
    ``index``.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        A hierarchy, or an ordinary rooted tree.
    dtype : torch.dtype, default torch.float32
        The type of ``x``, ``pos``, ``edge_weight`` and your own floating-point attributes.

    Returns
    -------
    torch_geometric.data.Data
        A graph on the CPU that shares no memory with ``h``.

    Examples
    --------
    >>> import cfgraph as cg
    >>> data = cg.to_pyg(cg.fields.ifs("sierpinski").rollout(2))
    >>> data.x.shape, data.x.dtype, data.address[5]
    (torch.Size([13, 2]), torch.float32, tensor([0, 1]))
    >>> cg.from_pyg(data)
    <Hierarchy: 13 nodes, depth 2, k=3, dim=2, scale=1>
    """
    h = with_current_weights(as_hierarchy(h))
    if not (isinstance(dtype, torch.dtype) and dtype.is_floating_point):
        raise InputError(f"dtype must be a floating-point type, as torch.float32; got {dtype!r}")
    arrays, n = arrays_of(h), len(h)
    row_bytes = 12 * h.depth + 24 * h.dim + 64
    memory.require(n * row_bytes, f"a PyG graph of {n:,} nodes", "truncate the tree")
    items = _built_in(arrays, dtype)
    own: dict[Hashable, object] = {}
    renamed = {}
    for domain, prefix, first in (("node", "", 0), ("edge", "edge_", 1)):
        for name, column in transposed(built_in.own_attributes(h, domain)[0]).items():
            key = free_name(wanted := f"{prefix}{name}", "own_", _RESERVED, own)
            if key != wanted:
                renamed[key] = wanted
            own[key] = _tensor_or_list(column, range(first, n), dtype)
    items[layout.NOTES] = _notes(arrays, own, renamed)
    if verbatim := frozenset(filter(layout.is_taken_for_index, map(str, own))):
        items[layout.VERBATIM] = verbatim
    data = layout.VerbatimData() if verbatim else Data()
    for key, value in (items | own).items():
        data[key] = value
    return data


def _built_in(arrays: Arrays, dtype: torch.dtype) -> dict[Hashable, object]:
    """Trees of all origins get the same keys where that can be, or they could not share a batch."""
    n = len(arrays)
    whole = {
        "edge_index": np.stack([arrays.tree.parents[1:], np.arange(1, n)]),
        "address": arrays.addresses,
        "level": arrays.tree.node_levels,
        "slot": arrays.slots,
        "num_points": np.full(n, -1) if arrays.sizes is None else arrays.sizes,
        layout.ROWS: _rows(arrays),
    }
    real = {}
    exact = {MASS: np.full(n, np.nan) if arrays.masses is None else arrays.masses}
    if arrays.given_lengths is not None:
        real["edge_weight"] = arrays.given_lengths[1:]
        exact["edge_length"] = arrays.given_lengths[1:]
    if arrays.dim:
        real |= {"x": arrays.centres, "pos": arrays.centres, "edge_weight": arrays.lengths[1:]}
        exact["centre"] = arrays.centres
    return {
        **{key: torch.tensor(values, dtype=dtype) for key, values in real.items()},
        **{key: torch.tensor(values) for key, values in exact.items()},
        **({} if arrays.dim else {"num_nodes": n}),
        **{key: torch.tensor(values, dtype=torch.int64) for key, values in whole.items()},
        "observed": torch.tensor(np.ones(n, bool) if arrays.observed is None else arrays.observed),
        **{name: np.nan if (v := getattr(arrays, name)) is None else v for name in SETTINGS},
    }


def _rows(arrays: Arrays) -> Ints:
    return np.empty(0, np.int64) if arrays.node_of_row is None else arrays.node_of_row


def _notes(arrays: Arrays, own: Container[Hashable], renamed: dict[Hashable, str]) -> str:
    notes: dict[str, object] = {
        "fingerprint": layout.fingerprint(arrays.tree.parents, arrays.slots, _rows(arrays)),
        **built_in.notes(arrays),
        "observed": None if "observed" in own else "all" if arrays.observed is None else "marked",
        "length": (arrays.given_lengths is not None and "edge_length" not in own) or None,
        "renamed": renamed or None,
    }
    return dumps({name: note for name, note in notes.items() if note is not None})


def _tensor_or_list(column: Column, rows: range, dtype: torch.dtype) -> torch.Tensor | list[Any]:
    values = list(map(column.get, rows))
    if all(isinstance(v, numbers.Real | np.bool_ | np.ndarray | torch.Tensor) for v in values):
        arrays = [checks.array("an attribute", value) for value in values]
        if len({a.shape for a in arrays}) == 1 and (table := np.array(arrays)).dtype.kind in "bif":
            return torch.tensor(table, dtype=dtype if table.dtype.kind == "f" else None)
    return values
