"""``write_graphml``."""

from __future__ import annotations

import gzip
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import islice

import networkx as nx

from cfgraph._base import files, memory
from cfgraph._base.types import FilePath
from cfgraph.errors import InputError
from cfgraph.hierarchy import Hierarchy, arrays_of, extras_of
from cfgraph.io._formats import Format, dumps
from cfgraph.io._values import Encoder
from cfgraph.io.graphml import _tree as tree_keys
from cfgraph.io.graphml._attributes import Row, Schema
from cfgraph.io.graphml._cells import CellKeys, cell_keys
from cfgraph.io.graphml._xml_write import ILLEGAL, Block, Columns, Types, document, quoted

FORMAT = Format("cfgraph-graphml", 1)
#: The graph's keys for the header, and for the trees that define any cells among the attributes.
HEADER, CELL_TREES = "cfgraph", "cfgraph_cells"
#: The key that tells apart the parallel edges of a multigraph.
EDGE_KEY = "multigraph_key"
GRAPH_TYPES = {
    kind.__name__: kind for kind in (nx.MultiDiGraph, nx.MultiGraph, nx.DiGraph, nx.Graph)
}


def write_graphml(g: nx.Graph, path: FilePath, *, cells: bool = False) -> None:
    """Write a hierarchy, a quotient or any other NetworkX graph as GraphML.

    Coordinates (``centre_0``, ``centre_1``, ..., and up to three dimensions also ``x``, ``y``,
    ``z``) and edge weights (``tree_weight``, ``pt_weight``) are plain numeric keys, which Gephi,
    Cytoscape, igraph and NetworkX can use. Your own attributes are written too, as JSON text if
    GraphML has no type for them. :func:`read_graphml` gives it all back.

    An ordinary graph is written with just the attributes that it has. To give a tree the keys
    above, pass ``Hierarchy.from_networkx(g)``.

    Parameters
    ----------
    g : networkx.Graph
        A hierarchy, or a graph of any of NetworkX's four types.
    path : str or path-like
        A name that ends in ``.gz`` is compressed. An existing file is replaced only once the new
        one is complete.
    cells : bool, default False
        Add ``cell_empty`` to the nodes, ``cell_wkt`` (the outline) in the plane, and
        ``cell_weight`` to each edge between non-empty cells. The graph's ``cell_exact`` is false
        if those weights were searched for. Cells are rebuilt on reading with or without this.
        A quotient has the same keys as attributes of its own, but no outlines.

    Raises
    ------
    InputError
        If an attribute holds an object that is not data, such as a function.

    Examples
    --------
    >>> import cfgraph as cg, networkx as nx
    >>> h = cg.Hierarchy.from_levels([[[0.0]], [[-2.0], [2.0]]], scale=0.5)
    >>> cg.write_graphml(h, "tree.graphml")
    >>> nx.read_graphml("tree.graphml").nodes["2"]
    {'address': '(1,)', 'level': 1, 'centre_0': 2.0, 'x': 2.0}
    """
    if not isinstance(g, nx.Graph):
        raise InputError(
            f"g must be a Hierarchy or another NetworkX graph; got {type(g).__name__}. "
            "Write a Field's rollout(depth), or keep the Field itself with cg.save"
        )
    packed = files.as_path(path).suffix.lower() in (".gz", ".graphmlz")
    with files.writing(path) as file:
        writer = (_TreeWriter if isinstance(g, Hierarchy) else _GraphWriter)(g, cells)
        with gzip.GzipFile("", "wb", 6, file, mtime=0) if packed else nullcontext(file) as stream:
            for piece in writer.pieces():
                stream.write(piece.encode())


class _Writer:
    """Declares the keys, in one pass over the attributes. A second pass writes them."""

    def __init__(self, g: nx.Graph, cells: bool) -> None:
        self.g, self.encoder = g, Encoder()
        self.cells = cell_keys(g) if cells else CellKeys()
        self.counts = {"nodes": len(g), "edges": g.number_of_edges()}
        self.header: dict[str, object] = {}
        self.types: dict[str, Types] = {}
        self.schemas: dict[str, Schema] = {}
        self.declare("graph", {HEADER: "string"}, [g.graph])
        self.survey()

    def survey(self) -> None:
        raise NotImplementedError

    def blocks(self) -> Iterator[Block]:
        raise NotImplementedError

    def declare(self, domain: str, built_in: Types, rows: Iterable[Row]) -> None:
        types = built_in | self.cells.types(domain)
        self.schemas[domain] = Schema(rows, {*types, CELL_TREES}, self.encoder)
        self.types[domain] = types | self.schemas[domain].types

    def parts(self, domain: str) -> Iterator[slice]:
        row_bytes = tree_keys.VALUE_BYTES * (len(self.types[domain]) + 3)
        return memory.chunks(self.counts[f"{domain}s"], row_bytes)

    def columns(self, domain: str, part: slice, rows: Sequence[Row]) -> Columns:
        return self.cells.columns(domain, part) | self.schemas[domain].columns(rows)

    def edge_ids(self, part: slice) -> dict[str, list[str]]:
        if "id" in self.types["edge"]:  # Other tools would overwrite that attribute with ours.
            return {}
        return {"id": quoted(range(part.start, part.stop))}  # igraph would drop a prefix.

    def pieces(self) -> Iterator[str]:
        described = {domain: schema.describe() for domain, schema in self.schemas.items()}
        header = FORMAT.header(
            **self.header, attributes=described, checksums=self.cells.checksums()
        )
        graph: Columns = {HEADER: [header], **self.columns("graph", slice(1), [self.g.graph])}
        if trees := self.encoder.cell_trees():
            self.types["graph"][CELL_TREES], graph[CELL_TREES] = "string", [dumps(trees)]
        return document(self.types, graph, self.blocks(), directed=self.g.is_directed())


class _TreeWriter(_Writer):
    """Writes a hierarchy straight from its arrays."""

    def survey(self) -> None:
        extras = extras_of(self.g)
        placed = any(axis in row for row in extras.nodes.values() for axis in "xyz")
        self.built_in = {
            "node": tree_keys.node_types(arrays_of(self.g), positions=not placed),
            "edge": tree_keys.EDGE_TYPES,
        }
        self.declare("node", self.built_in["node"], extras.nodes.values())
        self.declare("edge", self.built_in["edge"], extras.edges.values())
        names = {domain: list(types) for domain, types in self.built_in.items()}
        self.header = {"type": "Hierarchy", **self.counts, "built_in": names}

    def blocks(self) -> Iterator[Block]:
        arrays, extras = arrays_of(self.g), extras_of(self.g)
        for part in self.parts("node"):
            nodes = range(part.start, part.stop)
            columns = tree_keys.node_columns(arrays, part, self.built_in["node"])
            own = [extras.nodes.get(node, {}) for node in nodes]
            yield Block("node", {"id": quoted(nodes)}, columns | self.columns("node", part, own))
        for part in self.parts("edge"):
            children = slice(part.start + 1, part.stop + 1)
            nodes = range(children.start, children.stop)
            columns = tree_keys.edge_columns(arrays, children, self.built_in["edge"])
            own = [extras.edges.get(node, {}) for node in nodes]
            ends = {
                "source": quoted(arrays.tree.parents[children].tolist()),
                "target": quoted(nodes),
            }
            yield Block(
                "edge", self.edge_ids(part) | ends, columns | self.columns("edge", part, own)
            )


class _GraphWriter(_Writer):
    """Writes an ordinary graph."""

    def survey(self) -> None:
        g = self.g
        as_text = all(isinstance(v, str) and v and not ILLEGAL.search(v) for v in g)
        ids = g if as_text else (dumps(self.encoder.attribute("node key", v)) for v in g)
        self.ids = dict(zip(g, quoted(ids), strict=True))
        self.declare("node", {}, g.nodes.values())
        keyed = {EDGE_KEY: "string"} if g.is_multigraph() else {}
        self.declare("edge", keyed, (data for _, _, data in g.edges(data=True)))
        kind = next(name for name, kind in GRAPH_TYPES.items() if isinstance(g, kind))
        self.header = {"type": kind, **self.counts, "ids": "text" if as_text else "json"}

    def blocks(self) -> Iterator[Block]:
        g, ids = self.g, self.ids
        nodes = iter(g.nodes(data=True))
        for part in self.parts("node"):
            keys, rows = zip(*islice(nodes, part.stop - part.start), strict=True)
            yield Block("node", {"id": [ids[v] for v in keys]}, self.columns("node", part, rows))
        edges = iter(g.edges(data=True, keys=True) if g.is_multigraph() else g.edges(data=True))
        for part in self.parts("edge"):
            sources, targets, *multi, rows = zip(
                *islice(edges, part.stop - part.start), strict=True
            )
            ends = {"source": [ids[v] for v in sources], "target": [ids[v] for v in targets]}
            columns = self.columns("edge", part, rows)
            for keys in multi:
                columns[EDGE_KEY] = [dumps(self.encoder.attribute("edge key", k)) for k in keys]
            yield Block("edge", self.edge_ids(part) | ends, columns)
