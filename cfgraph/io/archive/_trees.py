"""Hierarchies in an archive."""

from __future__ import annotations

from typing import Any

from cfgraph._base import checks
from cfgraph.errors import InputError
from cfgraph.hierarchy import (
    Arrays,
    Extras,
    Hierarchy,
    Store,
    arrays_of,
    assemble,
    extras_of,
)
from cfgraph.io.archive._container import Packer, Unpacker

_STORES = ("nodes", "edges", "graph")


def pack_tree(packer: Packer, prefix: str, h: Hierarchy) -> dict[str, Any]:
    """Describe a hierarchy, whose arrays get names that start with ``prefix``."""
    arrays = arrays_of(h)
    columns = {"parents": h.parents, "centres": h.centres, "slots": h.slots, "sizes": arrays.sizes}

    def rows(store: Store) -> list[Any]:
        return [
            [row, [packer.attribute(name, [name, value]) for name, value in own.items()]]
            for row, own in store.items()
            if own
        ]

    return {
        "arrays": {k: packer.array(prefix + k, v) for k, v in columns.items() if v is not None},
        "settings": {name: packer.encode(value) for name, value in arrays.settings.items()},
        "attributes": {name: rows(getattr(extras_of(h), name)) for name in _STORES},
    }


def unpack_tree(unpacker: Unpacker, content: dict[str, Any]) -> Hierarchy:
    """Check and build the hierarchy that :func:`pack_tree` described."""
    columns: dict[str, Any] = {k: unpacker.array(v) for k, v in content["arrays"].items()}
    settings = {name: unpacker.decode(value) for name, value in content["settings"].items()}
    arrays, rows = Arrays.build(**columns, **settings)
    if (rows[1:] < rows[:-1]).any():
        raise InputError("it is damaged: its nodes are not in level order")

    def store(entries: list[Any]) -> Store:
        last = len(arrays) - 1
        return {checks.integer("a node", v, 0, last): dict(own) for v, own in entries}

    stores = (store(unpacker.decode(content["attributes"][name])) for name in _STORES)
    return assemble(arrays, Extras(*stores))
