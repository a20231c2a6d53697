"""GraphML's syntax, read from any tool's file into typed columns."""

from __future__ import annotations

import dataclasses
import gzip
import zlib
from collections import defaultdict
from typing import BinaryIO, NoReturn
from xml.parsers import expat

from cfgraph._base import memory
from cfgraph.errors import InputError
from cfgraph.io._columns import Column, Table
from cfgraph.io.graphml._xml_document import Document
from cfgraph.io.graphml._xml_types import READERS

_BLOCK_BYTES = 1 << 18
#: What is kept of yEd's markup: element, XML attribute (None for the text), our name, type.
_YED: dict[str, list[tuple[str | None, str, str]]] = {
    "Geometry": [(name, name, "double") for name in ("x", "y", "width", "height")],
    "Shape": [("type", "shape_type", "string")],
    "GenericNode": [("configuration", "shape_type", "string")],
    "Fill": [("color", "fill", "string")],
    "NodeLabel": [(None, "label", "string")],
    "EdgeLabel": [(None, "label", "string")],
}


@dataclasses.dataclass
class _Key:
    name: str
    kind: str = "string"
    default: str | None = None
    #: Whether it holds yEd's markup, whose useful parts become attributes of their own.
    drawing: bool = False


def parse(stream: BinaryIO) -> Document:
    """Read GraphML, gzipped or not."""
    packed = stream.peek(2)[:2] == b"\x1f\x8b"  # type: ignore[attr-defined]
    source = gzip.GzipFile(fileobj=stream) if packed else stream
    reader, size = _Reader(), 0
    try:
        if not packed and stream.seekable():
            _require_room(stream.seek(0, 2))
            stream.seek(0)
        while block := source.read(_BLOCK_BYTES):
            size += len(block)
            reader.parser.Parse(block)
            if packed:
                _require_room(size)
        reader.parser.Parse(b"", True)
    except expat.ExpatError as error:
        if not size:
            raise InputError("it is empty") from error
        if not reader.started:
            raise InputError(
                "it is not GraphML, nor XML at all; cg.load opens what cg.save wrote, "
                "and cg.read_points opens tables"
            ) from error
        raise InputError(f"it is truncated or damaged: {error}") from error
    except (LookupError, ValueError) as error:
        if reader.started or isinstance(error, InputError):
            raise
        raise InputError(f"its encoding cannot be read ({error}); save it as UTF-8") from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"it is truncated or damaged: {error}") from error
    return reader.finish()


def _require_room(size: int) -> None:
    what = f"{memory.format_bytes(size)} of GraphML"
    memory.require(6 * size, what, "cg.save and cg.load are far more compact")


class _Reader:
    """Expat's callbacks. Keys may be declared anywhere, so data stays text until the end."""

    def __init__(self) -> None:
        self.document = Document()
        self.started = False
        self.keys: dict[tuple[str, str], _Key] = {}
        self.texts: dict[str, Table] = {d: defaultdict(dict) for d in ("graph", "node", "edge")}
        #: Attributes that come from the structure or from markup, by (name, type).
        self.implied: dict[str, Table] = {d: defaultdict(dict) for d in self.texts}
        #: The row of the node that each nested node is inside.
        self.groups: dict[int, int] = {}
        self.edgedefaults: list[str] = []
        self.directions: list[str] = []
        self.repeated_nodes: list[str] = []
        self.repeated_data = 0
        self.prefix = ""
        self.key = _Key("")
        #: For each open element, the domain and row that its <data> belongs to.
        self.owners = [("graph", 0)]
        #: The column of the open <data>, and the markup that is open inside it.
        self.column: Column | None = None
        self.markup: list[tuple[str, int]] = []
        self.text: list[str] = []

        parser = self.parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self.start_root, self.end
        parser.CharacterDataHandler = self.text.append
        parser.StartDoctypeDeclHandler = lambda *doctype: doctype[3] and _refuse_entities()
        parser.SkippedEntityHandler = _refuse_entities

    def start_root(self, tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] != "graphml":
            raise InputError(f"it is XML but not GraphML: its root element is <{tag[:40]}>")
        self.started, self.prefix = True, tag.removesuffix("graphml")
        self.owners.append(self.owners[-1])
        self.parser.StartElementHandler = self.start

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self.column is not None:
            self.start_markup(tag.rpartition(":")[2], attributes)
            return
        if self.prefix:
            tag = tag.removeprefix(self.prefix)
        self.text.clear()
        owner = self.owners[-1]
        try:
            if tag == "data":
                self.column = self.texts[owner[0]][attributes["key"]]
            elif tag == "node":
                self.owners.append(("node", self.add_node(attributes["id"])))
            elif tag == "edge":
                self.owners.append(("edge", self.add_edge(attributes)))
            else:
                self.owners.append(self.start_other(tag, attributes))
        except KeyError as error:
            line = self.parser.CurrentLineNumber
            raise InputError(f"the <{tag}> on line {line} has no {error}") from None

    def end(self, tag: str) -> None:
        if self.markup:
            self.end_markup()
        elif (column := self.column) is not None:
            row = self.owners[-1][1]
            if row in column:
                self.repeated_data += 1
            column[row], self.column = "".join(self.text), None
        elif self.owners.pop()[0] == "default":
            self.key.default = "".join(self.text)
        elif tag.removeprefix(self.prefix) == "graph":
            self.edgedefaults.pop()

    def add_node(self, name: str) -> int:
        nodes = self.document.nodes
        if name in nodes:
            self.repeated_nodes.append(name)
        row = nodes.setdefault(name, len(nodes))
        domain, outer = self.owners[-1]
        if domain == "node":
            self.groups[row] = outer
        return row

    def add_edge(self, attributes: dict[str, str]) -> int:
        document, row = self.document, len(self.directions)
        document.sources.append(attributes["source"])
        document.targets.append(attributes["target"])
        document.edge_ids.append(attributes.get("id"))
        default = self.edgedefaults[-1] if self.edgedefaults else "true"
        self.directions.append(attributes.get("directed", default))
        if "sourceport" in attributes or "targetport" in attributes:
            for port in attributes.keys() & {"sourceport", "targetport"}:
                self.implied["edge"][port, "string"][row] = attributes[port]
        return row

    def start_other(self, tag: str, attributes: dict[str, str]) -> tuple[str, int]:
        if tag == "hyperedge":
            raise InputError("it has hyperedges, which a NetworkX graph cannot hold")
        if tag == "graph":
            directed = attributes.get("edgedefault") != "undirected"
            if not self.edgedefaults:
                if "graph" in self.document.tables:
                    raise InputError("it holds several graphs; give each a file of its own")
                self.document.tables["graph"], self.document.directed = {}, directed
            self.edgedefaults.append("true" if directed else "false")
        elif tag == "key":
            name = attributes.get("attr.name", attributes["id"])
            drawing = "yfiles.type" in attributes and "attr.name" not in attributes
            self.key = _Key(name, attributes.get("attr.type", "string"), drawing=drawing)
            self.keys[attributes.get("for", "all"), attributes["id"]] = self.key
        elif tag in ("default", "port"):
            self.texts.setdefault(tag, defaultdict(dict))
            self.implied.setdefault(tag, defaultdict(dict))
            return tag, len(self.document.nodes)
        return self.owners[-1]

    def start_markup(self, tag: str, attributes: dict[str, str]) -> None:
        self.markup.append((tag, len(self.text)))
        for source, name, kind in _YED.get(tag, ()):
            if source in attributes:
                self.imply(name, kind, attributes[source])

    def end_markup(self) -> None:
        tag, start = self.markup.pop()
        for source, name, kind in _YED.get(tag, ()):
            if source is None and (text := "".join(self.text[start:]).strip()):
                self.imply(name, kind, text)

    def imply(self, name: str, kind: str, text: str) -> None:
        domain, row = self.owners[-1]
        self.implied[domain][name, kind].setdefault(row, text)

    def finish(self) -> Document:
        document = self.document
        del self.parser  # It refers back to us, which would keep all the text alive.
        if "graph" not in document.tables:
            raise InputError("it has no <graph> element")
        self.settle_structure()
        for domain in ("graph", "node", "edge"):
            document.tables[domain] = self.table(domain)
        return document

    def settle_structure(self) -> None:
        document, notes = self.document, self.document.notes
        if repeated := self.repeated_nodes:
            notes.append(f"nodes with the same id, such as {repeated[0]!r}, were merged")
        if self.repeated_data:
            notes.append("where an element has two values for one key, the last was taken")
        if undeclared := {*document.sources, *document.targets} - document.nodes.keys():
            notes.append(
                f"edges name undeclared nodes, such as {min(undeclared)!r}; they were added"
            )
            for name in sorted(undeclared):
                document.nodes[name] = len(document.nodes)
        if self.groups:
            names = list(document.nodes)
            self.implied["node"]["group", "string"] = {v: names[g] for v, g in self.groups.items()}
        directions = {text not in ("false", "0") for text in set(self.directions)}
        if len(directions) == 2:
            notes.append("only some edges are directed; their attribute 'directed' says which")
            self.implied["edge"]["directed", "boolean"] = dict(enumerate(self.directions))
        if directions:
            document.directed = True in directions

    def table(self, domain: str) -> Table:
        document, texts = self.document, self.texts[domain]
        # Cytoscape declares every key for nodes, whatever uses it.
        keys = {key_id: key for (_, key_id), key in self.keys.items() if key_id in texts}
        keys |= {i: key for (of, i), key in self.keys.items() if of in (domain, "all")}
        keys |= {key_id: _Key(key_id) for key_id in texts if key_id not in keys}
        table: Table = {}
        defaults = []
        for key_id, key in keys.items():
            if key.drawing:
                continue
            column = self.typed(key.name, key.kind, texts.pop(key_id, {}))
            # NetworkX declares one key for each type that an attribute takes.
            if key.name in table and not table[key.name].keys().isdisjoint(column):
                document.notes.append(f"two keys are named {key.name!r}; one became {key_id!r}")
                table[key_id] = column
            else:
                table[key.name] = table[key.name] | column if key.name in table else column
            if key.default is not None:
                defaults.append((key.name, self.typed(key.name, key.kind, {0: key.default})))
        for name, default in defaults:
            if default:
                count = document.count(domain)
                memory.require(80 * count, f"the default of {name!r}", "delete it from the file")
                table[name] = dict.fromkeys(range(count), default[0]) | table[name]
        for (name, kind), column in self.implied[domain].items():
            table[name] = self.typed(name, kind, column) | table.get(name, {})
        return {name: column for name, column in table.items() if column}

    def typed(self, name: str, kind: str, texts: Column) -> Column:
        if kind not in READERS:
            return texts
        return self.document.convert(name, kind, texts, READERS[kind])


def _refuse_entities(*_: object) -> NoReturn:
    raise InputError(
        "it declares or uses XML entities, which can exhaust memory or disclose other files, "
        "and are refused; remove its DOCTYPE"
    )
