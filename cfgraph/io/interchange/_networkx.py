"""Any graph as one that NetworkX's writers accept."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from typing import Any

import networkx as nx
import numpy as np

from cfgraph._base import memory
from cfgraph.cells import Cell
from cfgraph.errors import InputError
from cfgraph.hierarchy import Hierarchy, arrays_of, free_name, with_current_weights
from cfgraph.io import _built_in as built_in
from cfgraph.io._formats import dumps
from cfgraph.io._scalars import Columns, Row, Schema, legal, listed
from cfgraph.io._values import Encoder

#: The names that one writer or another would misread, overwrite or fail on.
_ON_BOTH = {"id", "key", "viz", "start", "end", "spells", "slices"}
_RESERVED = {
    "graph": {"id", "directed", "multigraph", "node", "edge", "node_default", "edge_default"},
    "node": {*_ON_BOTH, "pid", "parents", "children"},
    "edge": {*_ON_BOTH, "source", "target", "type"},
}


def to_networkx(g: nx.Graph) -> nx.Graph:
    """An ordinary graph with only booleans, numbers and text, for any of NetworkX's writers.

    Attributes become what :func:`write_graphml` would write: a centre is ``centre_0``,
    ``centre_1``, ..., an address is text, and other structured values are JSON text. Cells, and
    values that are ``None``, are left out. A name is respelled if GML would refuse it, and gets the
    prefix ``own_`` if it means something else to a writer, as ``id`` does.

    To keep arrays, tuples and cells as they are, use ``g.copy()`` instead.

    Parameters
    ----------
    g : networkx.Graph
        A hierarchy, a quotient or any other graph.

    Returns
    -------
    networkx.Graph
        A new graph that is directed, or a multigraph, if ``g`` is. Its nodes are those of ``g``,
        as text unless they are all integers or all text.

    Raises
    ------
    InputError
        If an attribute holds an object that is not data, such as a function.

    Examples
    --------
    >>> import cfgraph as cg, networkx as nx
    >>> G = cg.to_networkx(cg.Hierarchy.from_levels([[[0.0]], [[-2.0], [2.0]]]))
    >>> G.nodes[2]
    {'address': '(1,)', 'level': 1, 'centre_0': 2.0, 'x': 2.0}
    >>> nx.write_gexf(G, "tree.gexf")
    """
    if not isinstance(g, nx.Graph):
        raise InputError(
            f"g must be a Hierarchy or another NetworkX graph; got {type(g).__name__}. "
            "A Field gives one through its rollout(depth)"
        )
    return _of_hierarchy(with_current_weights(g)) if isinstance(g, Hierarchy) else _of_graph(g)


def _of_hierarchy(h: Hierarchy) -> nx.DiGraph:
    arrays, n = arrays_of(h), len(h)
    memory.require(n * (1500 + 100 * h.dim), f"a graph of {n:,} nodes", "truncate the tree")
    rows = {}
    for domain, first in (("node", 0), ("edge", 1)):
        store, own = built_in.own_attributes(h, domain)
        names = built_in.types(arrays, domain, own)
        given = built_in.columns(arrays, domain, slice(first, n), names)
        rows[domain] = _scalars(domain, [store.get(v, {}) for v in range(first, n)], given)
    attributes = dict(h.graph)
    for name in ("focus", "node_of_row"):
        part = np.asarray(getattr(arrays, name)).tolist()
        attributes[free_name(name, "built_in_", attributes)] = part
    graph = nx.DiGraph()
    graph.graph.update(*_scalars("graph", [attributes], {}))
    graph.add_nodes_from(enumerate(rows["node"]))
    graph.add_edges_from(zip(h.parents[1:].tolist(), range(1, n), rows["edge"], strict=True))
    return graph


def _of_graph(g: nx.Graph) -> nx.Graph:
    kinds = (nx.MultiGraph, nx.MultiDiGraph) if g.is_multigraph() else (nx.Graph, nx.DiGraph)
    graph, keys = kinds[g.is_directed()](), _scalar_keys(g)
    graph.graph.update(*_scalars("graph", [g.graph], {}))
    graph.add_nodes_from(zip(keys.values(), _scalars("node", g.nodes.values(), {}), strict=True))
    edges = list(g.edges)
    parallel = _scalar_keys(key for edge in edges for key in edge[2:])
    for (u, v, *key), data in zip(
        edges, _scalars("edge", map(g.edges.get, edges), {}), strict=True
    ):
        graph.add_edges_from([(keys[u], keys[v], *map(parallel.get, key), data)])
    return graph


def _scalar_keys(keys: Iterable[Hashable]) -> dict[Hashable, int | str]:
    """Keys that stay distinct as the text of a file."""
    distinct: list[Any] = list(dict.fromkeys(keys))
    if all(isinstance(key, int | np.integer) for key in distinct):
        return {key: int(key) for key in distinct}
    texts = list(map(legal, distinct))
    if len(set(texts)) < len(texts):
        texts = [dumps(Encoder().attribute("key", key)) for key in distinct]
    return dict(zip(distinct, texts, strict=True))


def _scalars(domain: str, rows: Iterable[Row], given: Columns) -> list[dict[str, object]]:
    """Rows of scalars: the ``given`` columns, and then what was in ``rows``."""
    own = [
        {k: _vector_or_same(v) for k, v in row.items() if not (v is None or isinstance(v, Cell))}
        for row in rows
    ]
    schema = Schema(own, {*given, *_RESERVED[domain]}.__contains__, Encoder(), _identifier)
    scalars: list[dict[str, object]] = [{} for _ in own]
    for key, column in (given | schema.columns(own)).items():
        for row, value in zip(scalars, listed(column), strict=True):
            if value is not None:
                row[key] = value
    return scalars


def _vector_or_same(value: object) -> object:
    """Coordinates become numbers under several keys, whatever held them."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return value.astype(np.float64)
    if isinstance(value, tuple | list) and value and all(isinstance(x, float) for x in value):
        return np.array(value)
    return value


def _identifier(name: object) -> str:
    """A name in ASCII letters, digits and underscores that starts with a letter, as GML asks."""
    text = re.sub(r"\W", "_", str(name).encode("ascii", "backslashreplace").decode())
    return text if text[:1].isalpha() else f"own_{text}"
