"""A hierarchy's arrays, from the keys and the header of its file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from cfgraph._base import memory
from cfgraph._base.types import Floats, Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy import MASS, SETTINGS, Arrays, Axes
from cfgraph.io import _built_in as built_in
from cfgraph.io._columns import Table
from cfgraph.io._scalars import listed
from cfgraph.io.graphml._attributes import is_numeric
from cfgraph.io.graphml._xml_document import Document

#: A value in a block of rows takes about this much memory on its way to text.
VALUE_BYTES = 600


def read_arrays(
    document: Document, header: dict[str, Any], found: dict[str, Table]
) -> tuple[Arrays, Ints, Ints]:
    """The tree that a file's edges, settings and built-in keys define. Those are in ``found``.

    Also returns the file's row of each node, and of the edge into it (-1 at the root).
    """
    n, graph = len(document.nodes), document.tables["graph"]
    sources, targets = (
        np.fromiter(map(document.nodes.__getitem__, ends), np.int64, len(ends))
        for ends in (document.sources, document.targets)
    )
    if not document.directed:
        raise InputError("its edges are undirected")
    into = np.full(n, -1)
    into[targets] = np.arange(len(targets))
    if len(targets) != n - 1 or (into < 0).sum() != 1:
        raise InputError(f"its {n:,} nodes and {len(targets):,} edges do not form a tree")

    def numbers(domain: str, name: str, gap: float | None = None) -> Floats | Ints | None:
        if (column := found[domain].get(name)) is None:
            return None
        count = document.count(domain)
        if (gap is None and len(column) != count) or not is_numeric(column):
            raise InputError(f"not every {domain} has a number for {name!r}")
        values = [column.get(row, gap) for row in range(count)]
        return np.array(values) if domain == "node" else np.array([*values, -1])[into]

    axes = [numbers("node", name) for name in found["node"] if name.startswith("centre_")]
    if missing := [name for name in ("scale", "radius", "p") if name not in graph]:
        raise InputError(f"the graph has no {missing[0]!r}")
    names = header.get("point_columns")
    arrays, rows = Arrays.build(
        np.append(sources, -1)[into],
        np.array(axes).T if axes else None,
        numbers("edge", "slot"),
        numbers("node", "size", gap=-1 if header["version"] > 1 else None),
        given_lengths=numbers("edge", "length", gap=np.nan),
        observed=_marks(found["node"], n),
        masses=numbers("node", MASS, gap=np.nan),
        axes=Axes(names and tuple(map(str, names)), header.get("lonlat") is True),
        **_named_nodes(document, header),
        **{name: graph[name][0] for name in SETTINGS if name in graph},
    )
    return arrays, rows, into[rows]


def _marks(found: Table, n: int) -> list[bool] | None:
    if "observed" not in found:
        return None
    marks = list(map(found["observed"].get, range(n)))
    if not all(mark in (False, True) for mark in marks):
        raise InputError("not every node has true or false for 'observed'")
    return list(map(bool, marks))


def _named_nodes(document: Document, header: dict[str, Any]) -> dict[str, Any]:
    """The parts of the header that name nodes, as rows of the file."""
    named = {name: header[name] for name in ("node_of_row", "focus") if name in header}
    if not named:
        return {}
    rows = np.array([document.nodes.get(str(v), -1) for v in range(len(document.nodes))])
    if len(rows) == header["nodes"] and rows.min() >= 0:
        return {name: rows[nodes] for name, nodes in named.items()}
    document.notes.append(f"the nodes' ids have changed, so the tree has no {' or '.join(named)}")
    return {}


def disagreements(arrays: Arrays, domain: str, found: Table, rows: Ints) -> list[str]:
    """The built-in keys whose values in a file are not those that the arrays give."""
    first, names = int(domain == "edge"), list(found)
    differing: set[str] = set()
    for part in memory.chunks(len(arrays) - first, VALUE_BYTES * len(names)):
        nodes = slice(part.start + first, part.stop + first)
        where = rows[nodes].tolist()
        for name, column in built_in.columns(arrays, domain, nodes, names).items():
            values, expected = list(map(found[name].get, where)), listed(column)
            if values != expected and not _close(values, expected):
                differing.add(name)
    return [name for name in names if name in differing]


def _close(values: Sequence[Any], expected: Sequence[Any]) -> bool:
    """Lengths and powers may differ in their last digits from one machine to another."""
    if {*map(type, values), *map(type, expected)} != {float}:
        return False
    return np.allclose(values, expected, rtol=1e-13, atol=0)
