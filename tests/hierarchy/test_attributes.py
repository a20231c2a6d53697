"""Trees without coordinates, and the built-in attributes that give way to a user's."""

import dataclasses
import pickle

import networkx as nx
import numpy as np
import pytest

import cfgraph as cg
from cfgraph.errors import InputError, ReadOnlyError
from cfgraph.hierarchy import Extras, arrays_of, assemble, extras_of, own_lengths
from tests.io.same import assert_same_graph
from tests.trees import chain

EDGES = [("r", "a", 1), ("r", "i", 5), ("i", "b", 3)]


def graph_with(name, kind=nx.DiGraph):
    graph = kind()
    graph.add_weighted_edges_from(EDGES, name)
    return graph


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph])
@pytest.mark.parametrize("name", ["length", "weight"])
def test_edges_with_lengths_and_no_coordinates(kind, name):
    h = cg.Hierarchy.from_networkx(graph_with(name, kind))
    assert (h.dim, h.scale, own_lengths(h).tolist()) == (0, 1, [0, 1, 5, 3])
    assert dict(h.nodes[3]) == {"address": (1, 0), "level": 2, "label": "b"}
    assert dict(h.edges[0, 2]) == {"slot": 1, "weight": 5, "length": 5}
    assert nx.diameter(h.to_undirected(), weight="weight") == h.size("weight") == 9


def test_a_length_comes_before_a_weight_and_a_weight_before_the_centres():
    graph = graph_with("weight")
    graph.edges["r", "a"]["length"] = 7
    bare = cg.Hierarchy.from_networkx(graph)
    assert (own_lengths(bare).tolist(), bare.edges[0, 1]["weight"]) == ([0, 7, 5, 3], 1)
    nx.set_node_attributes(graph, {"r": 0, "a": -2, "i": 2, "b": 6}, "x")
    del graph.edges["i", "b"]["weight"]
    assert own_lengths(cg.Hierarchy.from_networkx(graph, scale=1)).tolist() == [0, 7, 5, 4]
    assert cg.Hierarchy.from_networkx(graph, centre=[]).dim == 0


def test_coordinates_and_lengths_may_be_text():
    graph = nx.DiGraph([("a", "b", {"length": "7.5"})])
    graph.add_nodes_from([("a", {"x": "0.0", "y": "0"}), ("b", {"x": "3.0", "y": "-4e0"})])
    h = cg.Hierarchy.from_networkx(graph)
    assert (h.centres.tolist(), own_lengths(h).tolist()) == ([[0, 0], [3, -4]], [0, 7.5])
    graph.nodes["b"]["y"] = "north"
    with pytest.raises(InputError, match="centre of node 'b'"):
        cg.Hierarchy.from_networkx(graph)


def test_an_undirected_tree_finds_its_root():
    h = cg.Hierarchy.from_networkx(nx.balanced_tree(3, 2))
    assert h.parents.tolist() == [-1, *np.repeat(range(4), 3)]
    assert dict(h.edges[0, 1]) == {"slot": 0}
    rooted = nx.path_graph(5)
    rooted.graph["root"] = 2
    assert cg.Hierarchy.from_networkx(rooted).node_of_row.tolist() == [3, 1, 0, 2, 4]


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph])
def test_a_root_chooses_one_piece_of_a_forest(kind):
    forest = kind([(7, 8), (8, 9), (9, 7), (1, 2), (1, 3)])
    nx.set_node_attributes(forest, {1: 0, 2: 1, 3: 2}, "x")
    h = cg.Hierarchy.from_networkx(forest, root=1)
    assert (list(h.nodes(data="label")), h.dim) == ([(0, 1), (1, 2), (2, 3)], 1)


def test_a_root_may_be_its_own_parent():
    assert cg.Hierarchy.from_parents([2, 2, 2], np.eye(3)).parents.tolist() == [-1, 0, 0]
    with pytest.raises(InputError, match="cycle"):
        cg.Hierarchy.from_parents([-1, 1, 0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda h: h.locate([[0.0]]), "needs centres"),
        (cg.reorder_slots, "needs centres"),
        (own_lengths, "1 of the 2 edges have no length.*from 0 to 2"),
        (lambda h: h.edges[0, 1].update(length="far") or own_lengths(h), "got 'far'"),
        (lambda h: h.from_parents([-1, 0], lengths=[0, -1]), "row 1 has -1"),
        (lambda h: h.from_parents([-1, 0], lengths=[1]), "each of the 2 nodes"),
        (lambda h: h.from_parents([-1, 0], lengths=["a", "b"]), "must hold numbers"),
        (lambda h: h.from_parents([]), "no root"),
    ],
)
def test_what_is_missing_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call(cg.Hierarchy.from_parents([-1, 0, 0], lengths=[None, 2, None]))


def furnished(dim):
    """A chain with every optional array."""
    centres = np.arange(3.0)[:, None] if dim else None
    arrays = arrays_of(cg.Hierarchy.from_parents([1, 2, -1], centres, lengths=[np.nan, 2, 0]))
    grown = {"sizes": np.array([4, 4, -1]), "observed": np.array([True, True, False])}
    columns = {"kind": np.array([3, 4]), "name": np.array(["a", None, "c"]), "r": np.arange(3.0)}
    return assemble(dataclasses.replace(arrays, **grown), Extras(columns=columns))


@pytest.mark.parametrize("dim", [0, 1])
def test_every_array_is_saved_pickled_and_truncated(dim, tmp_path):
    h = furnished(dim)
    h.nodes[0]["kind"] = "mine"
    cg.save(h, tmp_path / "h")
    for twin in (cg.load(tmp_path / "h"), pickle.loads(pickle.dumps(h.truncate(2))), h.zoom(1)):
        assert_same_graph(twin, h)
        assert twin.node_of_row.tolist() == [2, 1, 0]
    assert h.nodes[2].keys() - {"centre", "cell"} == {"address", "level", "observed", "name", "r"}
    assert ("length" in h.edges[0, 1], "length" in h.edges[1, 2]) == (True, False)
    assert extras_of(h).node_store()[0] == {"kind": "mine", "name": "a", "r": 0}


def test_a_users_attribute_wins_over_a_new_built_in_one():
    h = furnished(1)
    nx.set_edge_attributes(h, 9, "length")
    h.nodes[1].update(size="large", observed="in May", r=None)
    assert [h.nodes[1][name] for name in ("size", "observed", "r")] == ["large", "in May", None]
    assert own_lengths(h).tolist() == [0, 9, 9]
    del h.nodes[1]["size"], h.nodes[1]["r"], h.nodes[0]["kind"]
    assert (h.nodes[1]["size"], "r" in h.nodes[1], "kind" in h.nodes[0]) == (4, False, False)
    with pytest.raises(ReadOnlyError):
        del h.nodes[1]["size"]
    with pytest.raises(ReadOnlyError):
        cg.cluster([[0.0]]).nodes[0]["size"] = 2


def test_grown_nodes_have_no_attributes():
    extras = Extras({1: {"a": 1}}, columns={"b": np.array([5, 6])}).take(np.array([1, -1]))
    h = assemble(arrays_of(chain(3)), extras)
    assert [(data.get("a"), data.get("b")) for data in h.nodes.values()] == [
        (1, 6),
        (None, None),
        (None, None),
    ]
