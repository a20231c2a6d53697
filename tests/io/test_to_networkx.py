import json

import networkx as nx
import numpy as np
import pytest

import cfgraph as cg
from cfgraph.errors import InputError
from tests.io.same import TREES, VALUES, decorate, sized_tree
from tests.trees import chain, random_tree


def awkward(kind):
    """Every kind of value, under the names that mean something to some writer."""
    g = kind([((0, 1), 1), (1, "1"), ("1", frozenset({2}))])
    if g.is_multigraph():
        g.add_edge(1, "1", ("my", "key"))
    names = "id pid parents children viz start end spells slices key source target type directed"
    names = [*names.split(), "node", "edge", "node_default", "a b", "a_b", "größe", "", "_", 3]
    for row in (g.graph, g.nodes[1], next(iter(g.edges.values()))):
        row.update(dict.fromkeys(names, "mine"))
        row.update({f"value {i}": value for i, value in enumerate(VALUES)})
    return g


GRAPHS = {
    **TREES,
    "sized": sized_tree,
    "root": lambda: chain(1),
    "decorated": lambda: decorate(random_tree(0, n=9, dim=5, p=np.inf), 0),
    "copy": lambda: sized_tree().copy(),
    "quotient": lambda: cg.quotient(sized_tree()),
    "awkward": lambda: awkward(nx.Graph),
    "awkward multigraph": lambda: awkward(nx.MultiDiGraph),
}


def through_json(dump, load):
    def write(g, path):
        path.write_text(json.dumps(dump(g)))

    return write, lambda path: load(json.loads(path.read_text()))


#: The formats that hold the attributes of nodes.
FORMATS = {
    "gexf": (nx.write_gexf, nx.read_gexf),
    "gml": (nx.write_gml, nx.read_gml),
    "graphml": (nx.write_graphml, nx.read_graphml),
    "graphml without lxml": (nx.write_graphml_xml, nx.read_graphml),
    "node-link": through_json(
        lambda g: nx.node_link_data(g, edges="edges"),
        lambda data: nx.node_link_graph(data, edges="edges"),
    ),
    "adjacency": through_json(nx.adjacency_data, nx.adjacency_graph),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_writers_accept_it_and_keep_the_values(name, tmp_path):
    g = GRAPHS[name]()
    plain = cg.to_networkx(g)
    assert (len(plain), len(plain.edges)) == (len(g), len(g.edges))
    assert (plain.is_directed(), plain.is_multigraph()) == (g.is_directed(), g.is_multigraph())
    rows = [plain.graph, *plain.nodes.values(), *plain.edges.values()]
    assert {type(value) for row in rows for value in row.values()} <= {bool, int, float, str}
    for write, read in FORMATS.values():
        write(plain, tmp_path / "file")
        back = read(tmp_path / "file")
        assert len(back.edges) == len(g.edges)
        for ours, theirs in zip(plain.nodes.values(), back.nodes.values(), strict=True):
            for key in ours.keys() - {"label"}:  # GML has a use of its own for that.
                a, b = ours[key], theirs[key]
                # NetworkX's own readers turn "()" into a tuple, and drop a carriage return.
                assert a == b or str(a).replace("\r", "") == str(b).replace("\r", "")
    for write in (nx.write_edgelist, nx.write_multiline_adjlist):
        write(plain, tmp_path / "file")
    json.dumps(nx.cytoscape_data(plain))
    if isinstance(g, cg.Hierarchy):
        json.dumps(nx.tree_data(plain, 0))


@pytest.mark.filterwarnings("ignore:.*is not processed")  # Pajek holds only text.
def test_pajek(tmp_path):
    nx.write_pajek(cg.to_networkx(awkward(nx.Graph)), tmp_path / "a.net")
    nx.write_pajek(cg.to_networkx(sized_tree()), tmp_path / "a.net")
    assert len(nx.read_pajek(tmp_path / "a.net").edges) == 10


@pytest.mark.parametrize("name", TREES)
def test_the_keys_are_those_of_graphml(name, tmp_path):
    h = TREES[name]()
    cg.write_graphml(h, tmp_path / "g.graphml")
    theirs, ours = nx.read_graphml(tmp_path / "g.graphml", int), cg.to_networkx(h)
    only_in_files = {"id", "num_points", "built_in_observed", "built_in_length"}
    for a, b in ((ours.nodes, theirs.nodes), (ours.edges, theirs.edges)):
        for key, row in a.items():
            assert row == {k: v for k, v in b[key].items() if k not in only_in_files}


def test_it_converts_back():
    h = random_tree(0, dim=5, gaps=True)
    back = cg.Hierarchy.from_networkx(cg.to_networkx(h))
    assert np.array_equal(back.centres, h.centres)
    assert np.array_equal(back.addresses, h.addresses)
    assert (back.scale, back.radius, back.p) == (h.scale, h.radius, h.p)
    graph = cg.to_networkx(TREES["zoomed"]()).graph
    assert (graph["focus"], json.loads(graph["node_of_row"])) == (1, [4, 2, 2, 3, 4, 3, 2])


def test_gaps_coordinates_and_names():
    g = nx.DiGraph()
    g.add_node("a", name=None, pos=(1.0, 2.0), id=7)
    g.add_node("b", name="b", pos=np.array([3, 4], "f4"), **{"my value": np.int8(1)})
    assert dict(cg.to_networkx(g).nodes) == {
        "a": {"pos_0": 1, "pos_1": 2, "own_id": 7},
        "b": {"pos_0": 3, "pos_1": 4, "name": "b", "my_value": 1},
    }


def test_what_cannot_be_converted():
    with pytest.raises(InputError, match="rollout"):
        cg.to_networkx(cg.fields.ifs("koch"))
    with pytest.raises(InputError, match="'odd'"):
        cg.to_networkx(nx.Graph(odd=len))
