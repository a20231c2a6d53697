"""To and from PyTorch Geometric."""

from __future__ import annotations

import numbers
from typing import Any

import networkx as nx
import numpy as np
import torch
from scipy.sparse import coo_array, csgraph
from torch_geometric.data import Data

from cfgraph._base import checks, memory
from cfgraph._base.notices import warn
from cfgraph._base.types import Floats, Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy import (
    EDGE_READERS,
    NODE_READERS,
    SETTINGS,
    Arrays,
    Extras,
    Hierarchy,
    arrays_of,
    as_hierarchy,
    assemble,
    extras_of,
    free_name,
    overridden,
)
from cfgraph.io._columns import Column, Table, store_of, transposed

_COORDINATES = ("centre", "pos", "x")
_STRUCTURE = ("edge_index", "address", "level", "slot", "num_points", "num_nodes", *SETTINGS)
_RESERVED = {*_COORDINATES, *_STRUCTURE, "edge_weight", *dir(Data)} - {"y", "time", "edge_attr"}


def to_pyg(h: nx.DiGraph, *, dtype: torch.dtype = torch.float32) -> Data:
    """A hierarchy as a ``torch_geometric.data.Data``, in which row ``v`` is node ``v``.

    ``x`` and ``pos`` are the centres in ``dtype``, ready for a model, and ``centre`` keeps them in
    float64. ``edge_index`` runs from parent to child, with lengths in ``edge_weight``. ``address``
    (padded with -1), ``level``, ``slot`` and, for sizes, ``num_points`` are int64.

    Your attributes of nodes and edges come too: as a tensor if all are numbers, else as a list.
    Those of edges are prefixed with ``edge_``, and a name that is taken with ``own_``.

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
    h = as_hierarchy(h)
    if not (isinstance(dtype, torch.dtype) and dtype.is_floating_point):
        raise InputError(f"dtype must be a floating-point type, as torch.float32; got {dtype!r}")
    arrays, n = arrays_of(h), len(h)
    row_bytes = 12 * h.depth + 24 * h.dim + 64
    memory.require(n * row_bytes, f"a PyG graph of {n:,} nodes", "truncate the tree")
    whole = {
        "edge_index": np.stack([h.parents[1:], np.arange(1, n)]),
        "address": h.addresses,
        "level": h.node_levels,
        "slot": h.slots,
        "num_points": arrays.sizes,
    }
    data = Data(
        x=torch.tensor(h.centres, dtype=dtype),
        pos=torch.tensor(h.centres, dtype=dtype),
        centre=torch.tensor(h.centres),
        edge_weight=torch.tensor(arrays.lengths[1:], dtype=dtype),
        **{k: torch.tensor(v, dtype=torch.int64) for k, v in whole.items() if v is not None},
        # Every setting is always there, or a batch of several graphs could not be collated.
        **{name: np.nan if (v := getattr(arrays, name)) is None else v for name in SETTINGS},
    )
    for prefix, store, first in (("", extras_of(h).nodes, 0), ("edge_", extras_of(h).edges, 1)):
        for name, column in transposed(store).items():
            key = free_name(f"{prefix}{name}", "own_", _RESERVED, data)
            data[key] = _tensor_or_list(column, range(first, n), dtype)
    return data


def _tensor_or_list(column: Column, rows: range, dtype: torch.dtype) -> torch.Tensor | list[Any]:
    values = list(map(column.get, rows))
    if all(isinstance(v, numbers.Real | np.bool_ | np.ndarray | torch.Tensor) for v in values):
        arrays = [checks.array("an attribute", value) for value in values]
        if len({a.shape for a in arrays}) == 1 and (table := np.array(arrays)).dtype.kind in "bif":
            return torch.tensor(table, dtype=dtype if table.dtype.kind == "f" else None)
    return values


def from_pyg(
    data: Data,
    *,
    centre: str | None = None,
    root: int | None = None,
    scale: float | None = None,
    radius: float | None = None,
    p: float | None = None,
) -> Hierarchy:
    """The hierarchy of a ``Data`` whose edges form a tree. It inverts :func:`to_pyg`.

    Other attributes with a row for each node or edge are kept. If the rows were not in level order,
    each node's old row is its ``row``.

    Parameters
    ----------
    data : torch_geometric.data.Data
        One graph, with its rows in any order.
    centre : str, optional
        The attribute with the coordinates: by default the first of ``centre``, ``pos`` and ``x``.
    root : int, optional
        Direct every edge away from this row. Edges that run both ways need it, or a ``level``.
    scale, radius, p : float, optional
        Taken from ``data`` if they are there, or else as in :meth:`Hierarchy.from_parents`.

    Returns
    -------
    Hierarchy
        The tree, with its nodes renumbered level by level from the root.

    Raises
    ------
    InputError
        If ``data`` is a batch or is not a tree, or has no coordinates.

    Examples
    --------
    >>> import cfgraph as cg, torch
    >>> from torch_geometric.data import Data
    >>> edges = torch.tensor([[2, 2], [0, 1]])
    >>> h = cg.from_pyg(Data(pos=torch.tensor([[-1.0], [1.0], [0.0]]), edge_index=edges))
    >>> h.nodes[0]["row"], h.centres.ravel()
    (2, array([ 0., -1.,  1.]))
    """
    if not isinstance(data, Data):
        raise InputError(f"data must be a torch_geometric.data.Data; got {type(data).__name__}")
    if getattr(data, "num_graphs", 1) > 1:
        raise InputError("data is a batch of graphs; convert each of data.to_data_list()")
    items = data.to_dict()
    centres = _take_centres(items, centre)
    n = len(centres)
    edges = checks.integers("data.edge_index", items.get("edge_index", np.empty((2, 0))))
    if edges.ndim != 2 or len(edges) != 2 or ((edges < 0) | (edges >= n)).any():
        raise InputError(f"data.edge_index must have shape (2, m), and hold rows below {n}")
    if root is None and "level" in items and edges.shape[1] != n - 1:
        root = int(checks.integers("data.level", items["level"]).argmin())
    parents, into = _parents(edges, n, root)

    stored = {k: checks.array(k, items[k]).item() for k in SETTINGS if k in items}
    stored = {name: value for name, value in stored.items() if value == value}
    settings = overridden(stored, scale=scale, radius=radius, p=p)
    slots = _slots(items, parents, into, edges.shape[1])
    arrays, rows = Arrays.build(parents, centres, slots, items.get("num_points"), **settings)

    if _are_lengths(items.get("edge_weight"), into[rows[1:]], arrays.lengths[1:]):
        del items["edge_weight"]
    nodes, on_edges = _own_tables(items, n, edges.shape[1])
    if (rows[1:] < rows[:-1]).any():
        nodes[free_name("row", "original_", nodes)] = dict(enumerate(range(n)))
    extras = Extras(store_of(nodes, rows), store_of(on_edges, into[rows]))
    return assemble(arrays, extras)


def _take_centres(items: dict[str, Any], name: str | None) -> Floats:
    """Remove the coordinates from ``items``, with the copies that ``to_pyg`` makes of them."""
    present = [key for key in (_COORDINATES if name is None else [name]) if key in items]
    if not present:
        raise InputError(
            f"data has no {name or 'centre, pos or x'}, only {sorted(items)}; "
            "name the attribute with the coordinates in centre="
        )
    source = items.pop(present[0])
    centres = checks.points(f"data.{present[0]}", source)
    for key in _COORDINATES:
        other = items.get(key)
        if not isinstance(other, torch.Tensor) or other.shape != centres.shape:
            continue
        if torch.equal(other.cpu(), torch.tensor(centres).to(other.dtype)):
            del items[key]
        elif name is None and present[0] == "centre":
            warn(f"data.{key} differs from data.centre, which was used; see centre={key!r}")
    return centres


def _parents(edges: Ints, n: int, root: int | None) -> tuple[Ints, Ints]:
    """Each row's parent, and the edge that joins the two."""
    sources, targets = edges
    parents, into = np.full((2, n), -1)
    if root is None:
        if len(several := np.flatnonzero(np.bincount(targets, minlength=n) > 1)) or (
            len(targets) >= n
        ):
            why = f"row {several[0]} has more than one parent" if len(several) else "it has a cycle"
            raise InputError(f"data is not a tree: {why}; if edges run both ways, pass root=")
        parents[targets], into[targets] = sources, np.arange(len(targets))
        return parents, into
    links = coo_array((np.ones(len(sources)), (sources, targets)), shape=(n, n)).tocsr()
    start = checks.integer("root", root, 0, n - 1)
    reached, found = csgraph.breadth_first_order(links, start, directed=False)
    parents[reached[1:]] = found[reached[1:]]
    down, up = parents[targets] == sources, parents[sources] == targets
    if len(reached) < n or not (down | up).all():
        why = "is disconnected" if len(reached) < n else "has a cycle"
        raise InputError(f"data is not a tree: it {why}")
    into[sources[up]] = np.flatnonzero(up)
    into[targets[down]] = np.flatnonzero(down)
    return parents, into


def _slots(items: dict[str, Any], parents: Ints, into: Ints, n_edges: int) -> Ints | None:
    """Slots as given or from the addresses, unless the tree has been rooted elsewhere since."""
    if "slot" in items:
        slots = checks.integers("data.slot", items["slot"])
        if slots.shape == (n_edges,) != parents.shape:  # As PyG's from_networkx leaves them.
            slots = np.append(slots, -1)[into]
    elif "address" in items:
        table = checks.integers("data.address", items["address"]).reshape(len(parents), -1)
        table = np.pad(table, ((0, 0), (1, 0)), constant_values=-1)
        slots = table[np.arange(len(table)), (table >= 0).sum(axis=1)]
    else:
        return None
    return None if slots.shape == parents.shape and (slots[parents >= 0] < 0).any() else slots


def _are_lengths(weights: object, edges: Ints, lengths: Floats) -> bool:
    if not isinstance(weights, torch.Tensor) or weights.ndim != 1 or (edges >= len(weights)).any():
        return False
    return torch.equal(weights.cpu()[edges], torch.tensor(lengths).to(weights.dtype))


def _own_tables(items: dict[str, Any], n_nodes: int, n_edges: int) -> tuple[Table, Table]:
    nodes: Table = {}
    edges: Table = {}
    for key, value in items.items():
        if isinstance(value, torch.Tensor | np.ndarray) and value.ndim:
            array = checks.array(key, value)
            value = array.tolist() if array.ndim == 1 else list(array.copy())
        if key in _STRUCTURE or not isinstance(value, list):
            continue
        column = {row: item for row, item in enumerate(value) if item is not None}
        if len(value) == n_nodes and not (n_nodes == n_edges and key.startswith("edge_")):
            nodes[free_name(key, "original_", nodes, NODE_READERS, ["size"])] = column
        elif len(value) == n_edges:
            edges[free_name(key.removeprefix("edge_"), "original_", edges, EDGE_READERS)] = column
    return nodes, edges
