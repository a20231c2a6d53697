"""Reading an ordinary NetworkX tree into arrays, keeping all that it carries."""

import math
import numbers
import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import count, takewhile
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from cfgraph._base import checks
from cfgraph._base.types import Floats
from cfgraph.cells import Cell
from cfgraph.errors import InputError
from cfgraph.hierarchy._arrays import SETTINGS, Arrays, overridden
from cfgraph.hierarchy._views import EDGE_READERS, NODE_READERS, Extras, Readers, free_name

#: The attributes of one node or edge, whose values are whatever the user put there.
_Data: TypeAlias = dict[Hashable, Any]

_AXIS = re.compile(r"(?:pos(?:ition)?|coord(?:inate)?)?[ _.]?([xyz])", re.IGNORECASE)


def read_graph(
    graph: nx.Graph,
    centre: str | Sequence[str] | None = None,
    root: Hashable | None = None,
    **settings: float | None,
) -> tuple[Arrays, Extras]:
    """Convert a graph. Settings that are ``None`` are taken from ``graph.graph``."""
    if not isinstance(graph, nx.Graph):
        raise InputError(
            f"expected a Hierarchy or a rooted nx.DiGraph; got {type(graph).__name__}. "
            "Points become one through cluster(), and a Field through its rollout()"
        )
    keys = list(graph)
    row_of = {key: row for row, key in enumerate(keys)}
    incoming = _incoming_edges(graph, root)
    nodes = [graph.nodes[key] for key in keys]
    edges = [incoming[key][1] if key in incoming else {} for key in keys]
    parents = [row_of[incoming[key][0]] if key in incoming else -1 for key in keys]

    sizes = [node.get("size") for node in nodes]
    has_sizes = all(map(_is_count, sizes))
    stored = {name: graph.graph[name] for name in SETTINGS if graph.graph.get(name) is not None}
    arrays, rows = Arrays.build(
        parents,
        _centres(keys, nodes, centre),
        _slots(parents, nodes, edges),
        sizes if has_sizes else None,
        **overridden(stored, **settings),
    )

    extras = Extras(graph={0: {k: v for k, v in graph.graph.items() if k not in SETTINGS}})
    for node, row in enumerate(rows.tolist()):
        own = _own(nodes[row], NODE_READERS, arrays, node)
        if has_sizes:
            del own["size"]
        if "label" in own:
            _set_aside(own, "label", own.pop("label"))
        extras.nodes[node] = {"label": keys[row], **own}
        if own_edge := _own(edges[row], EDGE_READERS, arrays, node):
            extras.edges[node] = own_edge
    return arrays, extras


def _incoming_edges(
    graph: nx.Graph, root: Hashable | None
) -> dict[Hashable, tuple[Hashable, _Data]]:
    """The parent of each node but the root, with the edge's attributes. Refuses all but trees."""
    if len(graph) == 0:
        raise InputError("the graph has no nodes; a hierarchy has at least a root")
    edges = list(graph.edges(data=True))
    if root is not None:
        if root not in graph:
            raise InputError(f"root must be a node of the graph; got {root!r}")
        hops = nx.single_source_shortest_path_length(graph.to_undirected(as_view=True), root)
        edges = [(v, u, d) if hops.get(v, 0) < hops.get(u, 0) else (u, v, d) for u, v, d in edges]
    elif not graph.is_directed():
        raise InputError("the graph is undirected; use Hierarchy.from_networkx(G, root=...)")

    incoming: dict[Hashable, tuple[Hashable, _Data]] = {}
    for parent, child, data in edges:
        if child in incoming:
            raise InputError(
                f"the graph is not a tree: node {child!r} has more than one parent "
                f"({incoming[child][0]!r} and {parent!r}), so its edges form a cycle or a merge"
            )
        incoming[child] = parent, data
    roots = [key for key in graph if key not in incoming]
    if len(roots) > 1:
        raise InputError(
            f"the graph is not a tree: it is disconnected, with {len(roots)} roots "
            f"({roots[0]!r} and {roots[1]!r} have no parent)"
        )
    if not roots or not nx.is_connected(graph.to_undirected(as_view=True)):
        raise InputError(f"the graph is not a tree: it has a cycle, {nx.find_cycle(graph)[:5]}")
    return incoming


def _centres(
    keys: list[Hashable], nodes: list[_Data], centre: str | Sequence[str] | None
) -> Floats:
    if centre is None:
        names = _coordinate_names(dict.fromkeys(name for node in nodes for name in node))
    else:
        names = [centre] if isinstance(centre, str) else list(centre)
    rows = []
    for key, node in zip(keys, nodes, strict=True):
        if missing := [name for name in names if name not in node]:
            raise InputError(f"node {key!r} has no {missing[0]!r}; every node needs a centre")
        rows.append(node[names[0]] if len(names) == 1 else [node[name] for name in names])
    try:
        return checks.points("centres", rows)
    except InputError:  # Go node by node, which takes scalars too and can name the one at fault.
        named = (f"the centre of node {key!r}" for key in keys)
        return checks.points("centres", [np.atleast_1d(x) for x in map(checks.floats, named, rows)])


def _coordinate_names(names: Mapping[Hashable, None]) -> list[str]:
    for vector in ("centre", "center", "pos"):
        if vector in names:
            return [vector]
    # Our own GraphML, read by another tool. Its x and y may since have become a layout.
    if parts := list(takewhile(names.__contains__, (f"centre_{i}" for i in count()))):
        return parts
    axes = sorted((m[1].lower(), m[0]) for name in names if (m := _AXIS.fullmatch(str(name))))
    if "".join(axis for axis, _ in axes) not in ("x", "xy", "xyz"):
        raise InputError(
            f"the nodes have no 'centre', nor one each of x, y, z; their attributes are "
            f"{list(names)[:12]}. Name the coordinates in Hierarchy.from_networkx(G, centre=[...])"
        )
    return [name for _, name in axes]


def _slots(parents: list[int], nodes: list[_Data], edges: list[_Data]) -> list[Any] | None:
    """Slots from the edges or else the addresses, if every child has one."""
    from_edges = [edge.get("slot") for edge in edges]
    addresses = (node.get("address") for node in nodes)
    from_addresses = [a[-1] if isinstance(a, tuple) and a else None for a in addresses]
    for slots in (from_edges, from_addresses):
        slots[parents.index(-1)] = 0
        if all(map(_is_count, slots)):
            return slots
    return None


def _own(data: _Data, built_in: Readers, arrays: Arrays, node: int) -> _Data:
    """The attributes to carry over. One that a built-in would hide gets a new name."""
    own = {name: value for name, value in data.items() if name not in built_in}
    for name, read in built_in.items():
        if name in data and not _same(data[name], read(arrays, node)):
            _set_aside(own, name, data[name])
    return own


def _same(value: Any, built_in: Any) -> bool:
    if isinstance(built_in, Cell):
        return isinstance(value, Cell)
    if isinstance(built_in, float):
        return isinstance(value, numbers.Real) and math.isclose(value, built_in, rel_tol=1e-12)
    if type(value) is type(built_in):  # As in a copy of a hierarchy, where speed matters most.
        if isinstance(value, np.ndarray):
            return value.tolist() == built_in.tolist()
        with suppress(ValueError):  # A tuple that holds arrays has no plain answer.
            return bool(value == built_in)
    return np.array_equal(np.ravel(np.asarray(value, dtype=object)), np.ravel(built_in))


def _set_aside(own: _Data, name: str, value: object) -> None:
    own[free_name(f"original_{name}", "original_", own)] = value


def _is_count(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool) and int(value) >= 0
