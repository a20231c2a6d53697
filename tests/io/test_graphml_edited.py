"""Our own files, after another tool or a person has been at them."""

import igraph
import networkx as nx
import numpy as np
import pytest

import cfgraph as cg
from cfgraph.errors import InputError
from tests.trees import random_tree

H = cg.Hierarchy.from_levels(
    [[[0, 0]], [[-2, 1], [2, 1]], [[-3, 2], [-1, 2], [1, 2], [3.5, 2]]], scale=0.5, radius=9
)


@pytest.fixture
def path(tmp_path):
    cg.write_graphml(H, tmp_path / "g.graphml")
    return tmp_path / "g.graphml"


def resaved(path, change):
    g = nx.read_graphml(path)
    change(g)
    nx.write_graphml(g, path)
    return cg.read_graphml(path)


def replaced(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    return cg.read_graphml(path)


def test_networkx_can_add_attributes(path):
    h = resaved(path, lambda g: nx.set_node_attributes(g, dict(g.degree), "degree"))
    assert np.array_equal(h.centres, H.centres)
    assert dict(h.graph) == dict(H.graph)
    assert dict(h.nodes(data="degree")) == dict(H.degree)


def test_the_order_of_elements_does_not_matter(path):
    lines = path.read_text().splitlines()
    first = next(i for i, line in enumerate(lines) if line.startswith("<data"))
    path.write_text("\n".join([*lines[:first], *reversed(lines[first:-2]), *lines[-2:]]))
    h = cg.read_graphml(path)
    assert np.array_equal(h.centres, H.centres)
    assert np.array_equal(h.addresses, H.addresses)


def test_igraph_renames_the_nodes(path):
    h = random_tree(0, gaps=True)
    cg.write_graphml(h, path)
    igraph.Graph.Read_GraphML(str(path)).write_graphml(str(path))
    with pytest.warns(cg.CfgraphWarning, match="original_id"):
        back = cg.read_graphml(path)
    assert np.array_equal(back.addresses, h.addresses)
    np.testing.assert_allclose(back.centres, h.centres, rtol=1e-14)


def test_gephi_drops_the_header_and_moves_x_and_y(path):
    def like_gephi(g):
        g.graph.clear()
        nx.set_node_attributes(g, 100.0, "x")

    with pytest.warns(cg.CfgraphWarning, match="scale, radius and p are gone"):
        g = resaved(path, like_gephi)
    assert type(g) is nx.DiGraph
    assert np.array_equal(cg.Hierarchy.from_networkx(g).centres, H.centres)


@pytest.mark.parametrize(
    ("name", "value"), [("x", 5.0), ("level", 7), ("address", "(0, 0, 1)"), ("centre", "mine")]
)
def test_an_edited_node_value_is_kept_and_reported(name, value, path):
    with pytest.warns(cg.CfgraphWarning, match=f"original_{name}"):
        h = resaved(path, lambda g: g.nodes["3"].update({name: value}))
    assert h.nodes[3][f"original_{name}"] == value
    assert np.array_equal(h.centres, H.centres)


@pytest.mark.parametrize("name", ["weight", "pt_weight", "tree_weight"])
def test_an_edited_weight_is_kept_and_reported(name, path):
    with pytest.warns(cg.CfgraphWarning, match=f"original_{name}"):
        h = resaved(path, lambda g: g.edges["1", "3"].update({name: 9.0}))
    assert h.edges[1, 3][f"original_{name}"] == 9
    assert h.edges[1, 3]["weight"] == H.edges[1, 3]["weight"]


def test_an_edited_cell_weight_is_kept_and_reported(path):
    cg.write_graphml(H, path, cells=True)
    assert "cell_weight" not in resaved(path, lambda g: None).edges[1, 3]
    with pytest.warns(cg.CfgraphWarning, match="original_cell_weight"):
        h = resaved(path, lambda g: g.edges["1", "3"].update(cell_weight=9.0))
    assert h.edges[1, 3]["original_cell_weight"] == 9


def test_an_edited_centre_wins(path):
    with pytest.warns(cg.CfgraphWarning, match="'weight' does not agree"):
        h = replaced(path, ">3.5<", ">4<")
    assert h.centres[6].tolist() == [4, 2]


def test_a_removed_leaf(path):
    with pytest.warns(cg.CfgraphWarning, match="6 nodes and 5 edges, where cfgraph wrote 7 and 6"):
        h = resaved(path, lambda g: g.remove_node("3"))
    assert (h.nodes[3]["address"], h.nodes[3]["original_id"]) == ((0, 1), "4")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda g: g.add_edge("3", "4"), "do not form a tree"),
        (lambda g: g.remove_edge("0", "1"), "do not form a tree"),
        (lambda g: g.add_edge("3", "new", slot=0), "centre_0"),
        (lambda g: g.nodes["3"].update(centre_1=np.nan), "NaN"),
        (lambda g: g.nodes["3"].update(centre_1="north"), "centre_1"),
        (lambda g: g.edges["0", "1"].update(slot=1), "both have slot 1"),
        (lambda g: g.edges["0", "1"].update(slot=10**30), "slots"),
        (lambda g: g.graph.pop("scale"), "no 'scale'"),
        (lambda g: g.graph.update(scale=2.0), "scale must"),
    ],
)
def test_what_is_no_longer_a_hierarchy_opens_as_a_graph(change, reason, path):
    with pytest.warns(cg.CfgraphWarning, match=f"plain graph, because .*{reason}"):
        g = resaved(path, change)
    assert type(g) is nx.DiGraph
    assert g.nodes["6"]["centre_0"] == 3.5


def test_edits_to_a_plain_graphs_encoded_attributes(path):
    def change(g):
        g.nodes["1"]["address"] = "left"
        del g.nodes["2"]["centre_1"]
        g.add_node("new")

    cg.write_graphml(H.copy(), path)
    with pytest.warns(cg.CfgraphWarning, match="'left'.*stays in parts.*renamed"):
        g = resaved(path, change)
    assert (g.nodes["1"]["address"], g.nodes["2"]["address"]) == ("left", (1,))
    assert g.nodes["1"]["centre_1"] == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 4', "version 4.*upgrade"),
        ('"version": 2', '"version": "2"', "damaged"),
        ('"cfgraph-graphml"', '"other"', "format is 'other'"),
        ('{"format"', "{format", "damaged"),
        ('"Hierarchy"', '"Forest"', "damaged.*Forest"),
        ('"built_in"', '"built"', "damaged.*built_in"),
    ],
)
def test_bad_headers(old, new, message, path):
    with pytest.raises(InputError, match=f"g.graphml.*{message}"):
        replaced(path, old, new)


@pytest.mark.parametrize("name", ["g.graphml", "g.graphml.gz"])
def test_truncated_files(name, tmp_path):
    cg.write_graphml(H, tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for length in range(20, len(whole) - 1, 97):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(InputError, match="truncated"):
            cg.read_graphml(tmp_path / name)
