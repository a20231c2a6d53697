"""``write_graphml``."""

from __future__ import annotations

import dataclasses
import gzip
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from xml.sax.saxutils import quoteattr

import networkx as nx

from cfgraph._base import files, memory
from cfgraph._base.notices import warn
from cfgraph._base.types import FilePath
from cfgraph.errors import InputError
from cfgraph.hierarchy import (
    MASS,
    Hierarchy,
    NodeValues,
    Store,
    arrays_of,
    extras_of,
    free_name,
    with_current_weights,
)
from cfgraph.io import _built_in as built_in
from cfgraph.io._formats import Format, dumps
from cfgraph.io._scalars import ILLEGAL, Columns, Row, Schema, Types
from cfgraph.io._values import Encoder
from cfgraph.io.graphml import _gephi, _tree
from cfgraph.io.graphml._cells import cell_keys
from cfgraph.io.graphml._centres import without_centres
from cfgraph.io.graphml._derived import Derived, checksum
from cfgraph.io.graphml._xml_write import DOMAINS, Block, document, quoted

FORMAT = Format("cfgraph-graphml", 3)
#: The graph's keys for the header, and for the trees that define any cells among the attributes.
HEADER, CELL_TREES = "cfgraph", "cfgraph_cells"
#: The key that tells apart the parallel edges of a multigraph.
EDGE_KEY = "multigraph_key"
#: The keys of the arrays whose own names a drawing, or a user's attribute, can take.
_MOVED = {
    "size": "num_points",
    "observed": "built_in_observed",
    "length": "built_in_length",
    MASS: f"built_in_{MASS}",
}
GRAPH_TYPES = {
    kind.__name__: kind for kind in (nx.MultiDiGraph, nx.MultiGraph, nx.DiGraph, nx.Graph)
}


def write_graphml(
    g: nx.Graph,
    path: FilePath,
    *,
    cells: bool = False,
    draw: bool = False,
    color: NodeValues | None = None,
    label: NodeValues | None = None,
    centres: bool = True,
) -> None:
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
    draw : bool, default False
        Make a file that looks right in Gephi. Nodes get a layout in ``x`` and ``y``, a radius in
        ``size``, a ``label``, and a colour in ``r``, ``g`` and ``b``. Every edge gets the
        ``weight`` 1. What had those names is kept under others, and reading restores it.
    color : str, array_like or mapping, optional
        With ``draw``: the name of a node attribute, or a value for each node. Classes get distinct
        colours, and amounts a scale. By default each branch has a colour, and nodes that a fitted
        field grew are pale.
    label : str, array_like or mapping, optional
        With ``draw``: the text on the nodes, given likewise. By default it is their ``label`` if
        they have one, and otherwise their address or key.
    centres : bool, default True
        ``False`` leaves out the coordinates, which for embeddings are nearly all of the file. The
        edges keep their weights, and ``cells`` and ``draw`` still use the centres. A hierarchy
        reads back as a tree without coordinates, whose edges have a ``length``.

    Raises
    ------
    InputError
        If an attribute holds an object that is not data, such as a function.

    Warns
    -----
    CfgraphWarning
        If some edges have the weight 0, because Gephi deletes those.

    Examples
    --------
    >>> import cfgraph as cg, networkx as nx
    >>> h = cg.Hierarchy.from_levels([[[0.0]], [[-2.0], [2.0]]], scale=0.5)
    >>> cg.write_graphml(h, "tree.graphml")
    >>> nx.read_graphml("tree.graphml").nodes["2"]
    {'address': '(1,)', 'level': 1, 'centre_0': 2.0, 'x': 2.0}
    >>> cg.write_graphml(h, "gephi.graphml", draw=True, label=["all", "left", "right"])
    >>> node = nx.read_graphml("gephi.graphml").nodes["2"]
    >>> node["label"], node["x"]
    ('right', 1000.0)
    """
    if not isinstance(g, nx.Graph):
        raise InputError(
            f"g must be a Hierarchy or another NetworkX graph; got {type(g).__name__}. "
            "Write a Field's rollout(depth), or keep the Field itself with cg.save"
        )
    if not draw and (color is not None or label is not None):
        raise InputError("color and label are parts of a drawing; pass draw=True with them")
    packed = files.as_path(path).suffix.lower() in (".gz", ".graphmlz")
    with files.writing(path) as file:
        derived = cell_keys(g) if cells else []
        if draw:
            from cfgraph.io.graphml._drawing import drawing_keys  # It loads pandas and Matplotlib.

            derived += drawing_keys(g, color, label)
        if not centres:
            g, distances = without_centres(g)
            derived += distances
        writer = (_TreeWriter if isinstance(g, Hierarchy) else _GraphWriter)(g, derived, draw)
        with gzip.GzipFile("", "wb", 6, file, mtime=0) if packed else nullcontext(file) as stream:
            for piece in writer.pieces():
                stream.write(piece.encode())
    if writer.lost_edges:
        warn(
            f"Gephi would delete {writer.lost_edges:,} of the {g.number_of_edges():,} edges in "
            f"{path}, because their weight is 0; draw=True (--draw) makes a file for Gephi"
        )


def _repeats(keys: Collection[str]) -> set[str]:
    """Keys that differ from another only by case. One in lower case, or else the first, stays."""
    kept = {key.lower(): key for key in reversed(list(keys))}
    return {
        key for key in keys if key != (key.lower() if key.lower() in keys else kept[key.lower()])
    }


class _Writer:
    """Declares the keys, in one pass over the attributes. A second pass writes them."""

    def __init__(self, g: nx.Graph, derived: list[Derived], drawn: bool) -> None:
        self.g, self.derived, self.drawn, self.encoder = g, derived, drawn, Encoder()
        self.counts = {"nodes": len(g), "edges": g.number_of_edges()}
        self.header: dict[str, object] = {}
        #: The lowest version of the format that can describe the file.
        self.version = 2 if drawn else 1
        self.types: dict[str, Types] = {}
        self.schemas: dict[str, Schema] = {}
        self.graph: Row = g.graph
        self.lost_edges = 0
        self.survey()
        self.declare("graph", {HEADER: "string"}, [self.graph])

    def survey(self) -> None:
        raise NotImplementedError

    def blocks(self) -> Iterator[Block]:
        raise NotImplementedError

    def declare(self, domain: str, given: Types, rows: Collection[Row]) -> None:
        types = given | {key.name: key.kind for key in self.derived if key.domain == domain}

        # Cytoscape ignores case in the names of columns, so no two keys may differ only by that.
        ours, clashing = {key.lower() for key in (*types, CELL_TREES)}, set[str]()

        def is_taken(key: str) -> bool:
            return key.lower() in ours or key in clashing or self.is_drawn(domain, key)

        while repeats := _repeats((schema := Schema(rows, is_taken, self.encoder)).types):
            clashing |= repeats
        self.schemas[domain] = schema
        self.types[domain] = types | self.schemas[domain].types

    def is_drawn(self, domain: str, key: str) -> bool:
        return self.drawn and _gephi.is_drawn(domain, key)

    def parts(self, domain: str) -> Iterator[slice]:
        row_bytes = _tree.VALUE_BYTES * (len(self.types[domain]) + 3)
        return memory.chunks(self.counts[f"{domain}s"], row_bytes)

    def columns(self, domain: str, part: slice, rows: Sequence[Row]) -> Columns:
        derived = {key.name: key.values[part] for key in self.derived if key.domain == domain}
        return {**derived, **self.schemas[domain].columns(rows)}

    def edges(self, part: slice, ends: dict[str, list[str]], columns: Columns) -> Block:
        self.lost_edges += _gephi.lost_edges(columns)
        if "id" in self.types["edge"]:  # Other tools would overwrite that attribute with ours.
            return Block("edge", ends, columns)
        ids = quoted(range(part.start, part.stop))  # igraph would drop a prefix.
        return Block("edge", {"id": ids} | ends, columns)

    def pieces(self) -> Iterator[str]:
        described = {domain: self.schemas[domain].describe() for domain in DOMAINS}
        checksums: dict[str, dict[str, int]] = {}
        for key in self.derived:
            checksums.setdefault(key.domain, {})[key.name] = checksum(key.values)
        header = dataclasses.replace(FORMAT, version=self.version).header(
            **self.header, attributes=described, checksums=checksums
        )
        graph: Columns = {HEADER: [header], **self.columns("graph", slice(1), [self.graph])}
        if trees := self.encoder.cell_trees():
            self.types["graph"][CELL_TREES], graph[CELL_TREES] = "string", [dumps(trees)]
        return document(self.types, graph, self.blocks(), directed=self.g.is_directed())


class _TreeWriter(_Writer):
    """Writes a hierarchy straight from its arrays."""

    def survey(self) -> None:
        self.g = with_current_weights(self.g)
        arrays = self.arrays = arrays_of(self.g)
        self.graph = arrays.settings | extras_of(self.g).graph.get(0, {})
        self.own: dict[str, Store] = {}
        #: The key that each built-in attribute has in the file.
        self.keys: dict[str, dict[str, str]] = {}
        for domain in ("node", "edge"):
            self.survey_domain(domain)
        listed = {domain: list(keys) for domain, keys in self.keys.items()}
        self.header = {"type": "Hierarchy", **self.counts, "built_in": listed}
        parts = built_in.notes(arrays)
        if arrays.node_of_row is not None:
            parts["node_of_row"] = arrays.node_of_row.tolist()
        if moved := {n: key for keys in self.keys.values() for n, key in keys.items() if key != n}:
            parts["moved"] = moved
        self.header |= parts
        unsized = arrays.sizes is not None and arrays.sizes.min() < 0
        marked = arrays.observed is not None or arrays.given_lengths is not None
        if parts or unsized or marked or not arrays.dim:
            self.version = 2
        if arrays.masses is not None:
            self.version = 3

    def survey_domain(self, domain: str) -> None:
        self.own[domain], own = built_in.own_attributes(self.g, domain)
        types = built_in.types(self.arrays, domain)
        shown = built_in.types(self.arrays, domain, own)
        keys = self.keys[domain] = {}
        for name in types:
            if name in shown and not self.is_drawn(domain, name):
                keys[name] = name
            elif name in _MOVED:  # The others follow from these, and can be left out.
                keys[name] = str(free_name(_MOVED[name], "built_in_", own))
        given = {key: types[name] for name, key in keys.items()}
        self.declare(domain, given, self.own[domain].values())

    def blocks(self) -> Iterator[Block]:
        for part in self.parts("node"):
            ids = quoted(range(part.start, part.stop))
            yield Block("node", {"id": ids}, self.values("node", part, part))
        for part in self.parts("edge"):
            children = slice(part.start + 1, part.stop + 1)
            ends = {
                "source": quoted(self.arrays.tree.parents[children].tolist()),
                "target": quoted(range(children.start, children.stop)),
            }
            yield self.edges(part, ends, self.values("edge", part, children))

    def values(self, domain: str, part: slice, nodes: slice) -> Columns:
        keys, own = self.keys[domain], self.own[domain]
        given = built_in.columns(self.arrays, domain, nodes, keys)
        rows = [own.get(node, {}) for node in range(nodes.start, nodes.stop)] if own else []
        return {keys[name]: given[name] for name in keys} | self.columns(domain, part, rows)


class _GraphWriter(_Writer):
    """Writes an ordinary graph."""

    def survey(self) -> None:
        g = self.g
        as_text = all(isinstance(v, str) and v and not ILLEGAL.search(v) for v in g)
        ids = g if as_text else (dumps(self.encoder.attribute("node key", v)) for v in g)
        self.ids = dict(zip(g, map(quoteattr, ids), strict=True))
        self.declare("node", {}, g.nodes.values())
        keyed = {EDGE_KEY: "string"} if g.is_multigraph() else {}
        self.declare("edge", keyed, [data for _, _, data in g.edges(data=True)])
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
            yield self.edges(part, ends, columns)
