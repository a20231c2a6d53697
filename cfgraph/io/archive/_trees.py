"""Hierarchies in an archive."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfgraph._base import checks
from cfgraph.errors import InputError
from cfgraph.hierarchy import Arrays, Axes, Extras, Hierarchy, Store, arrays_of, assemble, extras_of
from cfgraph.io.archive._container import Packer, Unpacker

_ARRAYS = ("centres", "slots", "sizes", "given_lengths", "node_of_row", "observed")
_STORES = ("nodes", "edges", "graph")


def pack_axes(axes: Axes) -> dict[str, Any]:
    """Describe the axes of a tree or a field."""
    return {"names": None if axes.names is None else list(axes.names), "lonlat": axes.lonlat}


def unpack_axes(content: dict[str, Any] | None) -> Axes:
    """Invert :func:`pack_axes`. Files of version 1 have no axes, so give ``None``."""
    if content is None:
        return Axes()
    names = content["names"]
    return Axes(None if names is None else tuple(map(str, names)), bool(content["lonlat"]))


def pack_tree(packer: Packer, prefix: str, h: Hierarchy) -> dict[str, Any]:
    """Describe a hierarchy, whose arrays get names that start with ``prefix``."""
    arrays, extras = arrays_of(h), extras_of(h)
    named = {"parents": h.parents} | {name: getattr(arrays, name) for name in _ARRAYS}
    if not arrays.dim:
        del named["centres"]
    masses = arrays.masses

    def rows(store: Store) -> list[Any]:
        return [
            [row, [packer.attribute(name, [name, value]) for name, value in own.items()]]
            for row, own in store.items()
            if own
        ]

    def column(place: int, name: object, values: NDArray[Any]) -> Any:
        if values.dtype.kind in "biuf":
            return packer.array(f"{prefix}columns.{place}", values)
        return packer.attribute(name, values.tolist())

    return {
        "arrays": {k: packer.array(prefix + k, v) for k, v in named.items() if v is not None},
        # Apart from the other arrays, since earlier readers refuse one that they do not know.
        **({} if masses is None else {"masses": packer.array(f"{prefix}masses", masses)}),
        "settings": {name: packer.encode(value) for name, value in arrays.settings.items()},
        "focus": arrays.focus,
        "axes": pack_axes(arrays.axes),
        "attributes": {name: rows(getattr(extras, name)) for name in _STORES},
        "columns": [
            [packer.attribute(name, name), column(place, name, values)]
            for place, (name, values) in enumerate(extras.columns.items())
        ],
    }


def unpack_tree(unpacker: Unpacker, content: dict[str, Any]) -> Hierarchy:
    """Check and build the hierarchy that :func:`pack_tree` described."""
    named: dict[str, Any] = {k: unpacker.array(v) for k, v in content["arrays"].items()}
    if "masses" in content:
        named["masses"] = unpacker.array(content["masses"])
    settings = {name: unpacker.decode(value) for name, value in content["settings"].items()}
    axes = unpack_axes(content.get("axes"))
    arrays, rows = Arrays.build(**named, **settings, focus=content.get("focus"), axes=axes)
    if (rows[1:] < rows[:-1]).any():
        raise InputError("it is damaged: its nodes are not in level order")

    def store(entries: list[Any]) -> Store:
        last = len(arrays) - 1
        return {checks.integer("a node", v, 0, last): dict(own) for v, own in entries}

    def column(packed: Any) -> NDArray[Any]:
        if isinstance(packed, list):
            values = np.fromiter(unpacker.decode(packed), object)
        else:
            values = unpacker.array(packed).copy()
        if values.shape != (len(arrays),):
            raise InputError("it is damaged: an attribute does not have one value a node")
        return values

    nodes, edges, graph = (store(unpacker.decode(content["attributes"][name])) for name in _STORES)
    columns = {unpacker.decode(name): column(packed) for name, packed in content.get("columns", [])}
    return assemble(arrays, Extras(nodes, edges, graph, columns))
