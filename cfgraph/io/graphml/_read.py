"""``read_graphml``."""

from __future__ import annotations

import json
from collections.abc import Hashable, Sequence
from typing import Any

import networkx as nx
import numpy as np

from cfgraph._base import files
from cfgraph._base.notices import warn
from cfgraph._base.types import FilePath, Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy import SETTINGS, Arrays, Extras, assemble, free_name
from cfgraph.io._built_in import fixed_names
from cfgraph.io._columns import Column, Table, store_of, transposed
from cfgraph.io._formats import MALFORMED, decoding
from cfgraph.io._values import Decoder
from cfgraph.io.graphml import _tree as tree_keys
from cfgraph.io.graphml._attributes import restore
from cfgraph.io.graphml._derived import checksum
from cfgraph.io.graphml._write import CELL_TREES, EDGE_KEY, FORMAT, GRAPH_TYPES, HEADER
from cfgraph.io.graphml._xml_document import Document
from cfgraph.io.graphml._xml_read import parse
from cfgraph.io.graphml._xml_write import DOMAINS


def read_graphml(path: FilePath) -> nx.Graph:
    """Read a GraphML file, which may be gzipped.

    What :func:`write_graphml` wrote comes back as the same type with the same bits, and with its
    cells. If it was edited since, a warning says what no longer agrees and where that was kept.

    Another tool's file gives a plain graph with text for node keys, and all its attributes. If it
    is a tree, :meth:`Hierarchy.from_networkx` converts it.

    Parameters
    ----------
    path : str or path-like
        The file to read.

    Returns
    -------
    Hierarchy or networkx.Graph
        A hierarchy if one was written, and otherwise an ordinary graph. That is directed if the
        file's edges are, and a multigraph if it was one or if some edges repeat.

    Raises
    ------
    InputError
        If the file is truncated, not GraphML, from a newer cfgraph, or uses XML entities.

    Examples
    --------
    >>> import cfgraph as cg
    >>> cg.write_graphml(cg.fields.ifs("koch").rollout(3), "koch.graphml")
    >>> cg.read_graphml("koch.graphml")
    <Hierarchy: 85 nodes, depth 3, k=4, dim=2, scale=1>
    """
    with files.reading(path) as stream, decoding(path):
        document = parse(stream)
        graph = _ours(document) if HEADER in document.tables["graph"] else _foreign(document)
    if document.notes:
        warn(f"in {path}, " + "; ".join(document.notes))
    return graph


def _foreign(document: Document) -> nx.Graph:
    edges = document.tables["edge"]
    if "tree_weight" in edges and ("slot" in edges or "centre_0" in document.tables["node"]):
        document.notes.append(
            "cfgraph's header and the scale, radius and p are gone, as after saving in Gephi, so "
            "this is a plain graph; pass them to Hierarchy.from_networkx"
        )
    ids = {row: name for row, name in enumerate(document.edge_ids) if name is not None}
    edges["id"] = ids | edges.get("id", {})
    return _plain(document, list(document.nodes))


def _ours(document: Document) -> nx.Graph:
    tables = document.tables
    header = FORMAT.read_header(tables["graph"].pop(HEADER)[0])
    decoder = Decoder(json.loads(tables["graph"].pop(CELL_TREES, {0: "[]"})[0]))
    counts = document.count("node"), document.count("edge")
    if counts != (header["nodes"], header["edges"]):
        document.notes.append(
            f"there are {counts[0]:,} nodes and {counts[1]:,} edges, where cfgraph wrote "
            f"{header['nodes']:,} and {header['edges']:,}"
        )
    _drop_derived(document, header["checksums"])
    own = {d: restore(document, d, header["attributes"][d], decoder) for d in DOMAINS}
    if header["type"] == "Hierarchy":
        return _hierarchy(document, header, own)
    kind = GRAPH_TYPES[header["type"]]
    keys: Sequence[Hashable] = list(document.nodes)
    if header["ids"] == "json":
        keys = _decoded_ids(document, decoder)
    edge_keys = None
    if issubclass(kind, nx.MultiGraph):
        texts = tables["edge"].pop(EDGE_KEY, {})
        edge_keys = document.convert(EDGE_KEY, "json", texts, decoder.loads)
    _merge(document, own)
    return _plain(document, keys, edge_keys)


def _drop_derived(document: Document, checksums: dict[str, dict[str, int]]) -> None:
    """Cells and drawings can be made again, so their keys matter only if they were edited."""
    for domain, expected in checksums.items():
        table = document.tables[domain]
        for name, total in expected.items():
            column = table.pop(name, {})
            if column and checksum(column.values()) != total:
                _set_aside(document, domain, name, column, "has changed since it was written")


def _set_aside(document: Document, domain: str, name: str, column: Column, why: str) -> None:
    table = document.tables[domain]
    new = free_name(f"original_{name}", "original_", table)
    table[new] = column
    document.notes.append(f"{name!r} {why}, so the file's values were kept as {new!r}")


def _merge(document: Document, own: dict[str, Table]) -> None:
    for domain, restored in own.items():
        table = document.tables[domain]
        for name in table.keys() & restored.keys():
            _set_aside(document, domain, name, table.pop(name), "names two attributes")
        document.tables[domain] = restored | table


def _decoded_ids(document: Document, decoder: Decoder) -> Sequence[Hashable]:
    try:
        keys = list(dict.fromkeys(map(decoder.loads, document.nodes)))
    except MALFORMED:
        keys = []
    if len(keys) == len(document.nodes):
        return keys
    document.notes.append("the nodes were renamed, so their keys are the file's ids, as text")
    return list(document.nodes)


def _hierarchy(document: Document, header: dict[str, Any], own: dict[str, Table]) -> nx.Graph:
    tables, moved = document.tables, header.get("moved", {})
    keys = {d: {n: moved.get(n, n) for n in header["built_in"][d]} for d in ("node", "edge")}
    found = {d: {n: tables[d].get(key, {}) for n, key in keys[d].items()} for d in keys}
    try:
        arrays, node_rows, edge_rows = tree_keys.read_arrays(document, header, found)
    except InputError as error:
        document.notes.append(f"the Hierarchy has become a plain graph, because {error}")
        _merge(document, own)
        return _plain(document, list(document.nodes))
    tables["graph"] = {name: v for name, v in tables["graph"].items() if name not in SETTINGS}
    _drop_built_in(document, "node", keys["node"], arrays, node_rows)
    _drop_built_in(document, "edge", keys["edge"], arrays, edge_rows)
    _merge(document, own)
    ids = list(document.nodes)
    if [ids[row] for row in node_rows.tolist()] != list(map(str, range(len(ids)))):
        _set_aside(document, "node", "id", dict(enumerate(ids)), "is not the level order")
    rows = {"node": node_rows, "edge": edge_rows, "graph": np.zeros(1, dtype=np.int64)}
    nodes, edges, graph = (store_of(tables[d], rows[d]) for d in rows)
    return assemble(arrays, Extras(nodes, edges, graph))


def _drop_built_in(
    document: Document, domain: str, keys: dict[str, str], arrays: Arrays, rows: Ints
) -> None:
    """Take out the keys that the arrays give, keeping under another name any that disagree."""
    table = document.tables[domain]
    found = {name: table.pop(key) for name, key in keys.items() if key in table}
    for name in tree_keys.disagreements(arrays, domain, found, rows):
        why = "does not agree with the centres, slots and scale"
        _set_aside(document, domain, name, found[name], why)
    for name in table.keys() & fixed_names(arrays, domain):
        _set_aside(document, domain, name, table.pop(name), "is built into a Hierarchy")


def _plain(
    document: Document, keys: Sequence[Hashable], edge_keys: Column | None = None
) -> nx.Graph:
    """A plain graph. It is a multigraph if it has ``edge_keys``, or needs to be."""
    key_of = dict(zip(document.nodes, keys, strict=True))
    ends = [(key_of[u], key_of[v]) for u, v in zip(document.sources, document.targets, strict=True)]
    distinct = set(ends if document.directed else map(frozenset, ends))
    multi = edge_keys is not None or len(distinct) < len(ends)
    kinds = (nx.MultiGraph, nx.MultiDiGraph) if multi else (nx.Graph, nx.DiGraph)
    graph = kinds[document.directed]()
    attributes, nodes, edges = (transposed(document.tables[domain]) for domain in DOMAINS)
    graph.graph.update(attributes[0])
    graph.add_nodes_from((key, nodes[row]) for row, key in enumerate(keys))
    if not multi:
        graph.add_edges_from((u, v, edges[row]) for row, (u, v) in enumerate(ends))
        return graph
    for row, (u, v) in enumerate(ends):
        key = (edge_keys or {}).get(row)
        key = graph.add_edge(u, v, None if graph.has_edge(u, v, key) else key)
        graph.edges[u, v, key].update(edges[row])
    return graph
