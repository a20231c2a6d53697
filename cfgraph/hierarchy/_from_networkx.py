"""Reading an ordinary NetworkX tree into arrays, keeping all that it carries."""

import json
import math
import numbers
import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import count, takewhile
from operator import itemgetter
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from cfgraph._base import checks
from cfgraph._base.axes import Axes
from cfgraph._base.types import Floats
from cfgraph.cells import Cell
from cfgraph.errors import InputError
from cfgraph.hierarchy._arrays import MASS, SETTINGS, Arrays, overridden, read_length, read_number
from cfgraph.hierarchy._attributes import (
    AXIS_NAMES,
    ON_GLOBE,
    GraphAttributes,
    Source,
    edge_source,
    node_source,
)
from cfgraph.hierarchy._extras import Extras, free_name

#: The attributes of one node or edge, whose values are whatever the user put there.
_Data: TypeAlias = dict[Hashable, Any]

_VECTORS = ("centre", "center", "pos")
_AXIS = re.compile(r"(?:pos(?:ition)?|coord(?:inate)?)?[ _.]?([xyz])", re.IGNORECASE)
_PIECE = "Hierarchy.from_networkx(G, root=...) takes the piece that holds one node"


def read_graph(
    graph: nx.Graph,
    centre: str | Sequence[str] | None = None,
    root: Hashable | None = None,
    *,
    keep_labels: bool = False,
    **settings: float | None,
) -> tuple[Arrays, Extras]:
    """Convert a graph. Settings that are ``None`` are taken from ``graph.graph``.

    Keys become labels. With ``keep_labels`` they replace none on a whole copy of a hierarchy, where
    they are only the nodes' numbers.
    """
    if not isinstance(graph, nx.Graph):
        raise InputError(
            f"expected a Hierarchy or a rooted nx.DiGraph; got {type(graph).__name__}. "
            "Points become one through cluster(), and a Field through its rollout()"
        )
    if bare := centre is None and _was_written_without_centres(graph):
        centre = []
    if root is None and not graph.is_directed() and len(graph):
        root = _default_root(graph, centre)
    incoming = _incoming_edges(graph, root)
    keys = [key for key in graph if root is None or key in incoming or key == root]
    row_of = {key: row for row, key in enumerate(keys)}
    nodes = [graph.nodes[key] for key in keys]
    edges = [incoming[key][1] if key in incoming else {} for key in keys]
    parents = [row_of[incoming[key][0]] if key in incoming else -1 for key in keys]
    if bare and all(edge.get("weight", 1) == 1 for edge in edges):  # As in any drawing.
        edges = [{k: v for k, v in edge.items() if k != "weight"} for edge in edges]

    is_copy = {"address", "level"} <= nodes[0].keys()
    observed = _marks(nodes) if is_copy else None
    stored = {name: graph.graph[name] for name in SETTINGS if graph.graph.get(name) is not None}
    centres = _centres(keys, nodes, centre)
    axes = axes_of(graph, centres.shape[1]) if centre is None else Axes()
    arrays, rows = Arrays.build(
        parents,
        centres,
        _slots(parents, nodes, edges, rehung=root is not None),
        _sizes(nodes, gaps=observed is not None),
        given_lengths=None if centres.size else _lengths(edges),
        node_of_row=np.arange(len(keys)),
        observed=observed,
        axes=axes,
        masses=_masses(nodes),
        **overridden(stored, **settings),
    )

    taken = {*SETTINGS, *GraphAttributes(arrays, {})}
    extras = Extras(graph={0: {k: v for k, v in graph.graph.items() if k not in taken}})
    on_nodes, on_edges = node_source(arrays, Extras()), edge_source(arrays, Extras())
    labelled = keep_labels and is_copy and any("label" in node for node in nodes)
    keyed = not labelled or [keys[row] for row in rows.tolist()] != list(range(len(keys)))
    for node, row in enumerate(rows.tolist()):
        own = _own(nodes[row], on_nodes, node)
        if keyed and "label" in own:
            _set_aside(own, "label", own.pop("label"))
        extras.nodes[node] = {"label": keys[row], **own} if keyed else own
        if own_edge := _own(edges[row], on_edges, node):
            extras.edges[node] = own_edge
    return arrays, extras


def _was_written_without_centres(graph: nx.Graph) -> bool:
    """Whether this is our own file of a tree without coordinates, where x and y are a layout."""
    *_, edge = next(iter(graph.edges(data=True)), [{}])
    if not {"slot", "tree_weight"} <= edge.keys() or ("pt_weight" in edge and "length" not in edge):
        return False
    return all(node.keys().isdisjoint((*_VECTORS, "centre_0")) for node in graph.nodes.values())


def _marks(nodes: list[_Data]) -> list[Any] | None:
    """Whether each node was observed, if all of them say."""
    marks = [node.get("observed") for node in nodes]
    return marks if all(isinstance(mark, bool) for mark in marks) else None


def _sizes(nodes: list[_Data], *, gaps: bool) -> list[Any] | None:
    """Each node's number of points. With ``gaps``, as in a rollout, it is -1 where unknown."""
    given = [node.get("size") for node in nodes if "size" in node or not gaps]
    return (
        [node.get("size", -1) for node in nodes] if given and all(map(_is_count, given)) else None
    )


def _masses(nodes: list[_Data]) -> list[float] | None:
    """Each node's share of the points' weight, if the nodes that say all give a possible one."""
    given = [node[MASS] for node in nodes if MASS in node]
    if given and all(isinstance(mass, numbers.Real) and 0 <= float(mass) <= 1 for mass in given):
        return [node.get(MASS, math.nan) for node in nodes]
    return None


def _default_root(graph: nx.Graph, centre: str | Sequence[str] | None) -> Hashable:
    """The root of an undirected tree. NetworkX's generators name it, or make it the first node."""
    root = graph.graph.get("root")
    if root not in graph:
        if _coordinate_names(graph.nodes.values(), centre):  # Every cell would hang on a guess.
            raise InputError("the graph is undirected; use Hierarchy.from_networkx(G, root=...)")
        root = next(iter(graph))
    if (pieces := nx.number_connected_components(graph)) > 1:
        raise InputError(
            f"the graph is not a tree: it is disconnected, in {pieces} pieces. {_PIECE}"
        )
    return root


def _incoming_edges(
    graph: nx.Graph, root: Hashable | None
) -> dict[Hashable, tuple[Hashable, _Data]]:
    """The parent of each node but the root, with the edge's attributes. Refuses all but trees.

    With ``root``, only the piece that holds it is read.
    """
    if len(graph) == 0:
        raise InputError("the graph has no nodes; a hierarchy has at least a root")
    edges = list(graph.edges(data=True))
    if root is not None:
        if root not in graph:
            raise InputError(f"root must be a node of the graph; got {root!r}")
        hops = nx.single_source_shortest_path_length(graph.to_undirected(as_view=True), root)
        edges = [(v, u, d) if hops[v] < hops[u] else (u, v, d) for u, v, d in edges if u in hops]

    incoming: dict[Hashable, tuple[Hashable, _Data]] = {}
    for parent, child, data in edges:
        if child in incoming:
            raise InputError(
                f"the graph is not a tree: node {child!r} has more than one parent "
                f"({incoming[child][0]!r} and {parent!r}), so its edges form a cycle or a merge"
                + (_direction_hint(graph) if root is None else "")
            )
        incoming[child] = parent, data
    roots = [key for key in (graph if root is None else hops) if key not in incoming]
    if len(roots) > 1:
        raise InputError(
            f"the graph is not a tree: it is disconnected, with {len(roots)} roots "
            f"({roots[0]!r} and {roots[1]!r} have no parent). {_PIECE}"
        )
    if not roots or (root is None and not nx.is_weakly_connected(graph)):
        raise InputError(f"the graph is not a tree: it has a cycle, {nx.find_cycle(graph)[:5]}")
    return incoming


def _direction_hint(graph: nx.DiGraph) -> str:
    """What to do about a graph that would be a tree if its edges ran another way."""
    if not nx.is_forest(graph):
        return ""
    ends = [key for key, degree in graph.out_degree if degree == 0]
    return (
        ". If they run from child to parent, Hierarchy.from_networkx(G, "
        f"root={repr(ends[0]) if len(ends) == 1 else '...'}) directs them away from the root"
    )


def axes_of(graph: nx.Graph, dim: int) -> Axes:
    """The axes that a hierarchy left on its copy or quotient, if they still suit the centres."""
    names = graph.graph.get(AXIS_NAMES)
    if isinstance(names, str):  # JSON, in which files mark a tuple as one.
        with suppress(ValueError, KeyError):
            names = json.loads(names, object_hook=itemgetter("tuple"))
    named = isinstance(names, tuple | list) and all(isinstance(name, str) for name in names)
    on_globe = graph.graph.get(ON_GLOBE)  # GML has 1 for true.
    axes = Axes(
        tuple(names) if named and names else None, isinstance(on_globe, int) and on_globe == 1
    )
    return axes if axes.fits(dim) else Axes()


def _lengths(edges: list[_Data]) -> list[float] | None:
    """Each edge's length, else its weight. Any that cannot be one stays a mere attribute."""
    lengths = [read_length(edge.get("length", edge.get("weight"))) for edge in edges]
    return None if all(map(math.isnan, lengths)) else lengths


def _centres(
    keys: list[Hashable], nodes: list[_Data], centre: str | Sequence[str] | None
) -> Floats:
    if not (names := _coordinate_names(nodes, centre)):
        return np.empty((len(nodes), 0))
    rows = []
    for key, node in zip(keys, nodes, strict=True):
        if missing := [name for name in names if name not in node]:
            raise InputError(f"node {key!r} has no {missing[0]!r}; every node needs a centre")
        values = [read_number(node[name]) for name in names]
        rows.append(values[0] if len(names) == 1 else values)
    try:
        return checks.points("centres", rows)
    except InputError:  # Go node by node, which takes scalars too and can name the one at fault.
        named = (f"the centre of node {key!r}" for key in keys)
        return checks.points("centres", [np.atleast_1d(x) for x in map(checks.floats, named, rows)])


def _coordinate_names(nodes: Iterable[_Data], centre: str | Sequence[str] | None) -> list[str]:
    """The attributes that hold the centres: none, for a tree without coordinates."""
    if centre is not None:
        return [centre] if isinstance(centre, str) else list(centre)
    names = dict.fromkeys(name for node in nodes for name in node)
    for vector in _VECTORS:
        if vector in names:
            return [vector]
    # Our own GraphML, read by another tool. Its x and y may since have become a layout.
    if parts := list(takewhile(names.__contains__, (f"centre_{i}" for i in count()))):
        return parts
    axes = sorted((m[1].lower(), m[0]) for name in names if (m := _AXIS.fullmatch(str(name))))
    if "".join(axis for axis, _ in axes) not in ("", "x", "xy", "xyz"):
        raise InputError(
            f"the nodes have no 'centre', nor one each of x, y, z; their attributes are "
            f"{list(names)[:12]}. Name the coordinates in "
            "Hierarchy.from_networkx(G, centre=[...]), or pass centre=[] to do without"
        )
    return [name for _, name in axes]


def _slots(
    parents: list[int], nodes: list[_Data], edges: list[_Data], *, rehung: bool
) -> list[Any] | None:
    """Slots from the edges or else the addresses, if every child has one.

    In a tree that is ``rehung`` from a chosen root, they may belong to another root, and clash.
    """
    from_edges = [edge.get("slot") for edge in edges]
    addresses = (node.get("address") for node in nodes)
    from_addresses = [a[-1] if isinstance(a, tuple) and a else None for a in addresses]
    for slots in (from_edges, from_addresses):
        slots[parents.index(-1)] = 0
        if all(map(_is_count, slots)):
            clash = rehung and len(set(zip(parents, slots, strict=True))) < len(slots)
            return None if clash else slots
    return None


def _own(data: _Data, built_in: Source, row: int) -> _Data:
    """The attributes to carry over. One that a built-in would hide gets a new name."""
    own = {name: value for name, value in data.items() if name not in built_in.fixed}
    for name, read in built_in.fixed.items():
        if name in data and not _same(data[name], read(built_in.arrays, row)):
            _set_aside(own, name, data[name])
    for name, read in built_in.defaults.items():
        if isinstance(own.get(name), numbers.Real) and own[name] == read(built_in.arrays, row):
            del own[name]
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


def _set_aside(own: _Data, name: Hashable, value: object) -> None:
    own[free_name(f"original_{name}", "original_", own)] = value


def _is_count(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool) and int(value) >= 0
