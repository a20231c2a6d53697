"""The keys that a hierarchy's arrays give its nodes and edges, beside the user's own."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfgraph._base.geometry import norms
from cfgraph._base.types import Ints
from cfgraph.hierarchy import (
    EDGE_READERS,
    MASS,
    NODE_READERS,
    Arrays,
    Hierarchy,
    Store,
    arrays_of,
    extras_of,
)
from cfgraph.io._scalars import Columns, Types

#: Written addresses grow with the square of the depth, and the slots say the same.
_DEEPEST_ADDRESS = 256
_DEGREES = ("longitude", "latitude")


def fixed_names(arrays: Arrays, domain: str) -> set[Hashable]:
    """The names that a user's attribute cannot have, on the nodes or the edges."""
    names = set(NODE_READERS if domain == "node" else EDGE_READERS)
    return names if arrays.dim else names - {"centre", "cell", "weight"}


def optional(arrays: Arrays, domain: str, nodes: slice) -> dict[str, np.ma.MaskedArray]:
    """The attributes that only some trees have, on some nodes or on the edges into them."""
    found = {}
    if domain == "node" and arrays.sizes is not None:
        found["size"] = np.ma.masked_less(arrays.sizes[nodes], 0)
    if domain == "node" and arrays.masses is not None:
        found[MASS] = np.ma.masked_invalid(arrays.masses[nodes])
    if domain == "node" and arrays.observed is not None:
        found["observed"] = np.ma.array(arrays.observed[nodes])
    if domain == "edge" and arrays.given_lengths is not None:
        names = ["length"] if arrays.dim else ["weight", "length"]
        found = dict.fromkeys(names, np.ma.masked_invalid(arrays.given_lengths[nodes]))
    return found


def own_attributes(h: Hierarchy, domain: str) -> tuple[Store, set[Hashable]]:
    """The user's attributes on the nodes or the edges, and their names.

    One that hides an optional attribute has that attribute's values in its gaps, as ``h`` shows it.
    """
    arrays, extras = arrays_of(h), extras_of(h)
    store = extras.node_store() if domain == "node" else extras.edges
    names = {name for row in store.values() for name in row}
    first = int(domain == "edge")
    for name in filter(names.__contains__, optional(arrays, domain, slice(0))):
        values = enumerate(optional(arrays, domain, slice(first, None))[name].tolist(), first)
        store = store | {v: {name: x} | store.get(v, {}) for v, x in values if x is not None}
    return store, names


def types(arrays: Arrays, domain: str, own: Collection[Hashable] = ()) -> Types:
    """The keys of the nodes or the edges, less those that give way to the user's ``own``."""
    kinds = {"size": "long", "observed": "boolean"} | dict.fromkeys(
        (MASS, "weight", "length"), "double"
    )
    shown = {name: kinds[name] for name in optional(arrays, domain, slice(0)) if name not in own}
    if domain == "edge":
        weights = ["weight", "pt_weight", "tree_weight"] if arrays.dim else ["tree_weight"]
        return {"slot": "int"} | dict.fromkeys(weights, "double") | shown
    numbers = [f"centre_{i}" for i in range(arrays.dim)]
    if arrays.dim <= 3 and not any(axis in own for axis in "xyz"):
        numbers += "xyz"[: arrays.dim]
    if arrays.axes.lonlat:
        numbers += [name for name in _DEGREES if name not in own]
    address = {"address": "string"} if arrays.tree.depth <= _DEEPEST_ADDRESS else {}
    return address | {"level": "int"} | shown | dict.fromkeys(numbers, "double")


def columns(arrays: Arrays, domain: str, nodes: slice, names: Collection[str]) -> Columns:
    """The values of the named keys on a range of nodes, or on the edges into them."""
    found: Columns = {
        name: column.tolist() if np.ma.is_masked(column) else column.data
        for name, column in optional(arrays, domain, nodes).items()
    }
    found.update(_on_nodes(arrays, nodes) if domain == "node" else _on_edges(arrays, nodes))
    if "address" in names:
        found["address"] = np.array(list(_addresses(arrays, nodes)), dtype=object)
    return {name: found[name] for name in names}


def notes(arrays: Arrays) -> dict[str, object]:
    """The axes and the focus, which belong to no one node or edge, if the tree has them."""
    parts = {
        "point_columns": arrays.axes.names,
        "lonlat": arrays.axes.lonlat or None,
        "focus": arrays.focus,
    }
    return {name: part for name, part in parts.items() if part is not None}


def degrees(arrays: Arrays, nodes: slice) -> Iterable[tuple[str, NDArray[Any]]]:
    """The longitudes and latitudes of some nodes, if the tree is on the globe."""
    places = arrays.axes.show(arrays.centres[nodes]).T
    return zip(_DEGREES, places, strict=True) if arrays.axes.lonlat else ()


def _on_nodes(arrays: Arrays, nodes: slice) -> Iterator[tuple[str, NDArray[Any]]]:
    axes = list(arrays.centres[nodes].T)
    yield from ((f"centre_{i}", axis) for i, axis in enumerate(axes))
    yield from zip("xyz", axes, strict=False)
    yield from degrees(arrays, nodes)
    yield "level", _levels(arrays, nodes)


def _on_edges(arrays: Arrays, nodes: slice) -> Iterator[tuple[str, NDArray[Any]]]:
    yield "slot", arrays.slots[nodes]
    yield "tree_weight", arrays.scale ** _levels(arrays, nodes)
    if arrays.dim:
        steps = arrays.centres[nodes] - arrays.centres[arrays.tree.parents[nodes]]
        lengths = norms(steps, arrays.p)
        yield from {"weight": lengths, "pt_weight": lengths}.items()


def _levels(arrays: Arrays, nodes: slice) -> Ints:
    return np.searchsorted(arrays.tree.offsets, np.arange(nodes.start, nodes.stop), "right") - 1


def _addresses(arrays: Arrays, nodes: slice) -> Iterator[str]:
    """Addresses as Python prints them. Only the ancestors of ``nodes`` are visited."""
    levels = _levels(arrays, nodes)
    for level in range(levels[0], levels[-1] + 1):
        generation, steps = nodes.start + np.flatnonzero(levels == level), []
        for _ in range(level):
            parents, which = np.unique(arrays.tree.parents[generation], return_inverse=True)
            steps.append(zip(which.tolist(), arrays.slots[generation].tolist(), strict=True))
            generation = parents
        paths, comma = ["("], ""
        for step in reversed(steps):
            paths, comma = [f"{paths[parent]}{comma}{slot}" for parent, slot in step], ", "
        end = ",)" if level == 1 else ")"
        yield from [path + end for path in paths]
