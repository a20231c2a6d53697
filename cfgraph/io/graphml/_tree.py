"""The keys that a hierarchy's arrays give its nodes and edges, and the way back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cfgraph._base import memory
from cfgraph._base.geometry import norms
from cfgraph._base.types import Floats, Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy import SETTINGS, Arrays
from cfgraph.io._columns import Column
from cfgraph.io.graphml._attributes import is_numeric
from cfgraph.io.graphml._xml_document import Document
from cfgraph.io.graphml._xml_write import DOMAINS, Types

_ArrayColumns: TypeAlias = dict[str, NDArray[Any]]

#: Written addresses grow with the square of the depth, and the slots say the same.
_DEEPEST_ADDRESS = 256
#: A value in a block of rows takes about this much memory on its way to text.
VALUE_BYTES = 600

EDGE_TYPES: Types = {
    "slot": "int",
    "weight": "double",
    "pt_weight": "double",
    "tree_weight": "double",
}


def node_types(arrays: Arrays, *, positions: bool) -> Types:
    """The keys of the nodes. ``positions`` repeats the centre as the x, y, z that Gephi draws."""
    dim = arrays.centres.shape[1]
    types = {"address": "string"} if arrays.tree.depth <= _DEEPEST_ADDRESS else {}
    types |= {"level": "int"} | ({} if arrays.sizes is None else {"size": "long"})
    types |= {f"centre_{i}": "double" for i in range(dim)}
    return types | dict.fromkeys("xyz"[:dim] if positions and dim <= 3 else "", "double")


def node_columns(arrays: Arrays, nodes: slice, names: Types | list[str]) -> _ArrayColumns:
    """The values of the named keys on a range of nodes."""
    axes = list(arrays.centres[nodes].T)
    columns = {f"centre_{i}": axis for i, axis in enumerate(axes)}
    columns |= zip("xyz", axes, strict=False)
    columns["level"] = _levels(arrays, nodes)
    if arrays.sizes is not None:
        columns["size"] = arrays.sizes[nodes]
    if "address" in names:
        columns["address"] = np.array(list(_addresses(arrays, nodes)), dtype=object)
    return {name: columns[name] for name in names}


def edge_columns(arrays: Arrays, nodes: slice, names: Types | list[str]) -> _ArrayColumns:
    """The values of the named keys on the edges into a range of nodes."""
    steps = arrays.centres[nodes] - arrays.centres[arrays.tree.parents[nodes]]
    lengths = norms(steps, arrays.p)
    columns = {
        "slot": arrays.slots[nodes],
        "weight": lengths,
        "pt_weight": lengths,
        "tree_weight": arrays.scale ** _levels(arrays, nodes),
    }
    return {name: columns[name] for name in names}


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


def read_arrays(document: Document, header: dict[str, Any]) -> tuple[Arrays, Ints, Ints]:
    """The tree that a file's edges, centres, slots and settings define.

    Also returns the file's row of each node, and of the edge into it (-1 at the root).
    """
    n = len(document.nodes)
    graph, nodes, edges = (document.tables[domain] for domain in DOMAINS)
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
    keys = header["built_in"]["node"]
    axes = [_numbers(nodes, key, n, "node") for key in keys if key.startswith("centre_")]
    if missing := [name for name in ("scale", "radius", "p") if name not in graph]:
        raise InputError(f"the graph has no {missing[0]!r}")
    arrays, rows = Arrays.build(
        np.append(sources, -1)[into],
        np.transpose(axes),
        np.append(_numbers(edges, "slot", n - 1, "edge"), -1)[into],
        _numbers(nodes, "size", n, "node") if "size" in keys else None,
        **{name: graph[name][0] for name in SETTINGS if name in graph},
    )
    return arrays, rows, into[rows]


def _numbers(table: dict[str, Column], key: str, count: int, domain: str) -> Floats | Ints:
    column = table.get(key, {})
    if len(column) != count or not is_numeric(column):
        raise InputError(f"not every {domain} has a number for {key!r}")
    return np.array(list(map(column.__getitem__, range(count))))


def disagreements(arrays: Arrays, domain: str, found: dict[str, Column], rows: Ints) -> list[str]:
    """The built-in keys whose values in a file are not those that the arrays give."""
    columns, first = (node_columns, 0) if domain == "node" else (edge_columns, 1)
    differing: set[str] = set()
    for part in memory.chunks(len(arrays) - first, VALUE_BYTES * len(found)):
        nodes = slice(part.start + first, part.stop + first)
        where = rows[nodes].tolist()
        for name, expected in columns(arrays, nodes, list(found)).items():
            values = list(map(found[name].get, where))
            if values != expected.tolist() and not _close(values, expected):
                differing.add(name)
    return [name for name in found if name in differing]


def _close(values: list[Any], expected: NDArray[Any]) -> bool:
    """Lengths and powers may differ in their last digits from one machine to another."""
    if expected.dtype.kind != "f" or set(map(type, values)) != {float}:
        return False
    return np.allclose(values, expected, rtol=1e-13, atol=0)
