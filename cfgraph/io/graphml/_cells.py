"""The keys that ``write_graphml(cells=True)`` adds."""

from __future__ import annotations

import dataclasses
import math
import zlib
from collections.abc import Iterable

import networkx as nx
import numpy as np

from cfgraph.errors import InputError
from cfgraph.hierarchy import arrays_of, with_keys
from cfgraph.io.graphml._xml_write import Columns, Types
from cfgraph.metrics import edge_weights, is_quotient

_TYPES = {
    "cell_exact": "boolean",
    "cell_empty": "boolean",
    "cell_wkt": "string",
    "cell_weight": "double",
}


@dataclasses.dataclass(frozen=True)
class CellKeys:
    """Whole columns by domain, in the order of the graph's nodes and edges."""

    tables: dict[str, Columns] = dataclasses.field(default_factory=dict)

    def types(self, domain: str) -> Types:
        """The keys of one domain."""
        return {name: _TYPES[name] for name in self.tables.get(domain, {})}

    def columns(self, domain: str, part: slice) -> Columns:
        """Their values on some rows."""
        return {name: values[part] for name, values in self.tables.get(domain, {}).items()}

    def checksums(self) -> dict[str, dict[str, int]]:
        """What lets a reader notice an edit to these keys without computing the cells."""
        return {
            domain: {name: checksum(values) for name, values in table.items()}
            for domain, table in self.tables.items()
        }


def checksum(values: Iterable[object]) -> int:
    """A sum over the values that are present, so that it survives reordering."""
    return sum(zlib.crc32(str(value).encode()) for value in values if value is not None) % 2**32


def cell_keys(g: nx.Graph) -> CellKeys:
    """Compute the cells of a hierarchy or an ordinary tree. A quotient brings its own keys."""
    if is_quotient(g):
        if "cell_exact" not in g.graph:
            raise InputError("this quotient has no cells to write; make it with cell_weights=True")
        return CellKeys()
    h, keys = with_keys(g)
    nodes = np.arange(len(h))
    children = nodes[1:]
    if h is not g:
        node_of = {key: node for node, key in enumerate(keys)}
        nodes = np.array([node_of[key] for key in g])
        children = np.array([node_of[key] for _, key in g.edges()], dtype=np.int64)
    cells = arrays_of(h).cells
    weights = edge_weights(arrays_of(h), "cell")[children].tolist()
    on_nodes: Columns = {"cell_empty": cells.empty[nodes].tolist()}
    if h.dim == 2:
        on_nodes["cell_wkt"] = cells.wkt(nodes)
    on_edges: Columns = {"cell_weight": [None if math.isnan(w) else w for w in weights]}
    return CellKeys({"graph": {"cell_exact": [cells.exact]}, "node": on_nodes, "edge": on_edges})
