"""A hierarchy from a PyTorch Geometric graph."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import torch
from scipy.sparse import coo_array, csgraph

from cfgraph._base import checks
from cfgraph._base.notices import quiet_import, warn
from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy import (
    MASS,
    SETTINGS,
    Arrays,
    Axes,
    Extras,
    Hierarchy,
    assemble,
    free_name,
    overridden,
)
from cfgraph.io import _built_in as built_in
from cfgraph.io._columns import Table, store_of
from cfgraph.io.interchange._pyg_data import COORDINATES, NOTES, ROWS, STRUCTURE, fingerprint

with quiet_import():
    from torch_geometric.data import Data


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
    each node's old row is its ``row``. ``node_of_row`` says where each row of ``data`` went, unless
    ``data`` is as :func:`to_pyg` made it; then it is that of the original tree.

    Parameters
    ----------
    data : torch_geometric.data.Data
        One graph, with its rows in any order.
    centre : str, optional
        The attribute with the coordinates: by default the first of ``centre``, ``pos`` and ``x``.
        Without any, the tree has no centres, and ``edge_weight`` gives its edges' ``length``.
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
        If ``data`` is a batch or is not a tree.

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
    notes = json.loads(items[NOTES]) if isinstance(items.get(NOTES), str) else {}
    if centre is None and "edge_index" in items and items.keys().isdisjoint(COORDINATES):
        centres = np.empty((data.num_nodes, 0))
    else:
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
    sizes = checks.integers("data.num_points", items.get("num_points", -1))
    masses = checks.array(f"data.{MASS}", items.get(MASS, np.nan))
    names = notes.get("point_columns")
    axes = Axes(names and tuple(names), "lonlat" in notes)
    arrays, rows = Arrays.build(
        parents,
        centres,
        slots,
        sizes if (sizes >= 0).any() else None,
        given_lengths=_take_lengths(items, notes, into, centres.shape[1]),
        observed=_take_marks(items, notes),
        axes=axes if centre is None and axes.fits(centres.shape[1]) else None,
        masses=None if np.isnan(masses).all() else masses,
        **_named_nodes(items, notes, parents, slots),
        **settings,
    )

    weights = arrays.lengths if arrays.dim else arrays.given_lengths
    if weights is not None and _are_lengths(items.get("edge_weight"), into[rows[1:]], weights[1:]):
        del items["edge_weight"]
    nodes, on_edges = _own_tables(items, notes.get("renamed", {}), arrays, edges.shape[1])
    if (rows[1:] < rows[:-1]).any():
        nodes[free_name("row", "original_", nodes)] = dict(enumerate(range(n)))
    extras = Extras(store_of(nodes, rows), store_of(on_edges, into[rows]))
    return assemble(arrays, extras)


def _take_centres(items: dict[str, Any], name: str | None) -> Floats:
    """Remove the coordinates from ``items``, with the copies that ``to_pyg`` makes of them."""
    present = [key for key in (COORDINATES if name is None else [name]) if key in items]
    if not present:
        raise InputError(
            f"data has no {name or 'centre, pos or x'}, only {sorted(items)}; "
            "name the attribute with the coordinates in centre="
        )
    source = items.pop(present[0])
    centres = checks.points(f"data.{present[0]}", source)
    for key in COORDINATES:
        other = items.get(key)
        if not isinstance(other, torch.Tensor) or other.shape != centres.shape:
            continue
        if torch.equal(other.cpu(), torch.tensor(centres).to(other.dtype)):
            del items[key]
        elif name is None and present[0] == "centre":
            warn(f"data.{key} differs from data.centre, which was used; see centre={key!r}")
    return centres


def _take_lengths(
    items: dict[str, Any], notes: dict[str, Any], into: Ints, dim: int
) -> Floats | None:
    """Each row's own length: as ``to_pyg`` gave it or, without centres, the weight of its edge."""
    if "length" in notes and "edge_length" in items:
        lengths = checks.array("data.edge_length", items.pop("edge_length"))
    elif not dim and "edge_weight" in items:
        lengths = checks.array("data.edge_weight", items["edge_weight"])
    else:
        return None
    if lengths.shape != (items["edge_index"].shape[1],):
        raise InputError(f"data must have one length for each edge; got shape {lengths.shape}")
    return np.append(lengths, 0.0)[into]


def _take_marks(items: dict[str, Any], notes: dict[str, Any]) -> Bools | None:
    """``observed``, if it is the one that ``to_pyg`` gave and it says something."""
    if "observed" not in notes or "observed" not in items:
        return None
    marks = checks.array("data.observed", items.pop("observed"))
    return None if notes["observed"] == "all" and marks.all() else marks


def _named_nodes(
    items: dict[str, Any], notes: dict[str, Any], parents: Ints, slots: Ints | None
) -> dict[str, Any]:
    """The original tree's rows and focus while its nodes keep their numbers; else these rows."""
    rows = checks.integers(f"data.{ROWS}", items.get(ROWS, ()))
    if slots is not None and notes.get("fingerprint") == fingerprint(parents, slots, rows):
        return {"node_of_row": rows if len(rows) else None, "focus": notes.get("focus")}
    return {"node_of_row": np.arange(len(parents))}


def _parents(edges: Ints, n: int, root: int | None) -> tuple[Ints, Ints]:
    """Each row's parent, and the edge that joins the two."""
    sources, targets = edges
    parents, into = np.full((2, n), -1)
    if root is None:
        several = np.flatnonzero(np.bincount(targets, minlength=n) > 1)
        if len(several) or len(targets) >= n:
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
    expected = torch.tensor(lengths).to(weights.dtype)
    return torch.allclose(weights.cpu()[edges], expected, rtol=0, atol=0, equal_nan=True)


def _own_tables(
    items: dict[str, Any], renamed: dict[str, str], arrays: Arrays, n_edges: int
) -> tuple[Table, Table]:
    n_nodes = len(arrays)
    on_nodes, on_edges = (built_in.fixed_names(arrays, domain) for domain in ("node", "edge"))
    nodes: Table = {}
    edges: Table = {}
    for key, value in items.items():
        if isinstance(value, torch.Tensor | np.ndarray) and value.ndim:
            array = checks.array(key, value)
            value = array.tolist() if array.ndim == 1 else list(array.copy())
        if key in STRUCTURE or not isinstance(value, list):
            continue
        column = {row: item for row, item in enumerate(value) if item is not None}
        name = renamed.get(key, key)
        if len(value) == n_nodes and not (n_nodes == n_edges and name.startswith("edge_")):
            taken = () if key in renamed else ["size"]  # Only a tree that left it free wrote one.
            nodes[free_name(name, "original_", nodes, on_nodes, taken)] = column
        elif len(value) == n_edges:
            edges[free_name(name.removeprefix("edge_"), "original_", edges, on_edges)] = column
    return nodes, edges
