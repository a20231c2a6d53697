"""The keys that ``write_graphml(draw=True)`` adds."""

from __future__ import annotations

from functools import partial

import networkx as nx
import numpy as np

from cfgraph._base.types import Ints
from cfgraph.errors import InputError
from cfgraph.hierarchy import Hierarchy, NodeValues, arrays_of, attribute, node_values
from cfgraph.io import _built_in as built_in
from cfgraph.io._scalars import legal, listed
from cfgraph.io.graphml import _colours, _layout
from cfgraph.io.graphml._derived import Derived

#: Longer addresses are not read at a glance, so the nodes of a deeper tree show their numbers.
_DEEPEST = 12


def drawing_keys(g: nx.Graph, color: NodeValues | None, label: NodeValues | None) -> list[Derived]:
    """A place, a radius, a label and a colour for each node, and one weight for all edges."""
    if not len(g):
        return []
    h, nodes = (g, np.arange(len(g))) if isinstance(g, Hierarchy) else _skeleton(g)
    arrays = arrays_of(h)
    if color is None:
        grown = np.empty(len(g), dtype=bool)
        grown[nodes] = [mark is False or mark is np.False_ for _, mark in g.nodes(data="observed")]
        colours = _colours.of_branches(arrays.tree, grown)[nodes]
    else:
        colours = _colours.of_values(node_values("color", g, color, object))
    centres = arrays.axes.show(arrays.centres)
    if arrays.axes.lonlat:
        centres = _layout.unwrapped(centres)
    radii = _layout.radii(arrays.tree, arrays.amounts)
    places = np.column_stack([_layout.positions(arrays.tree, centres, radii), radii])[nodes]
    # Gephi holds these in single precision, and short numbers pass unchanged through other tools.
    shapes = zip(("x", "y", "size"), (places.round(3) + 0.0).T.tolist(), strict=True)
    channels = zip("rgb", (255 * colours).round().astype(int).T.tolist(), strict=True)
    return [
        Derived("node", "label", "string", _labels(g, label)),
        *(Derived("node", name, "double", values) for name, values in shapes),
        *(Derived("node", name, "int", values) for name, values in channels),
        Derived("edge", "weight", "double", [1.0] * g.number_of_edges()),
    ]


def _skeleton(g: nx.Graph) -> tuple[Hierarchy, Ints]:
    """A tree that spans any graph, and where each of the graph's nodes is in it."""
    tree = nx.DiGraph(on_globe=g.graph.get("on_globe"))
    for key, data in g.nodes(data=True):
        tree.add_node(key)
        tree.nodes[key].update((k, v) for k, v in data.items() if k not in ("address", "cell"))
    starts = sorted(g, key=lambda key: g.is_directed() and g.in_degree(key) > 0)
    links = g.to_undirected(as_view=True)
    place = {key: i for i, key in enumerate(g)}
    in_order = partial(sorted, key=place.get)  # The view's own order differs from run to run.
    for start in starts:
        if not tree.degree(start):
            if start is not starts[0]:  # Further pieces hang from the first root.
                tree.add_edge(starts[0], start)
            tree.add_edges_from(nx.bfs_edges(links, start, sort_neighbors=in_order))
    try:
        h = Hierarchy.from_networkx(tree, scale=1)
    except InputError:  # Only some nodes have coordinates, and a drawing can do without.
        h = Hierarchy.from_networkx(tree, centre=[])
    return h, np.asarray(h.node_of_row)


def _labels(g: nx.Graph, label: NodeValues | None) -> list[str]:
    """The text on each node. Gephi shows the id of one that has none, so that fills the gaps."""
    values = (
        attribute(g, "label", dtype=object)
        if label is None
        else node_values("label", g, label, object)
    )
    if label is None and values.isna().all() and isinstance(g, Hierarchy) and g.depth <= _DEEPEST:
        column = built_in.columns(arrays_of(g), "node", slice(0, len(g)), ["address"])
        return ["root", *listed(column["address"])[1:]]
    shown = zip(g, values.tolist(), values.isna().tolist(), strict=True)
    return [legal(key if missing else value) for key, value, missing in shown]
