"""A hierarchy leans on NetworkX's private mappings, so it is tested against a plain graph."""

import copy
import pickle
import tracemalloc

import networkx as nx
import numpy as np
import pytest

import cfgraph as cg
from cfgraph.hierarchy import _views
from tests.trees import random_tree


@pytest.fixture(params=["remembered", "too large to remember"])
def h(request, monkeypatch):
    monkeypatch.setattr(_views, "_BLOCK", 4)
    if request.param != "remembered":
        monkeypatch.setattr(_views, "REMEMBERED_NODES", 0)
    return random_tree(0, n=25, gaps=True)


def plain_twin(h):
    graph = nx.DiGraph()
    for v in range(len(h.centres)):
        graph.add_node(v, level=int(h.node_levels[v]), centre=h.centres[v])
    for v, parent in list(enumerate(h.parents.tolist()))[1:]:
        weight = np.linalg.norm(h.centres[v] - h.centres[parent])
        graph.add_edge(parent, v, slot=int(h.slots[v]), weight=weight)
    return graph


DEGREES = ("degree", "in_degree", "out_degree")
FUNCTIONS = [
    nx.betweenness_centrality,
    nx.closeness_centrality,
    nx.pagerank,
    nx.is_arborescence,
    nx.dag_longest_path,
    nx.to_numpy_array,
    nx.to_dict_of_lists,
    nx.average_clustering,
    nx.density,
    lambda g: list(nx.topological_sort(g)),
    lambda g: list(nx.dfs_postorder_nodes(g)),
    lambda g: sorted(nx.descendants(g, 1)),
    lambda g: sorted(nx.ancestors(g, np.int64(20))),
    lambda g: nx.lowest_common_ancestor(g, 20, 24),
    lambda g: nx.single_source_dijkstra_path_length(g, 0),
    lambda g: nx.diameter(g.to_undirected(), weight="weight"),
    lambda g: nx.diameter(g.to_undirected(as_view=True)),
    lambda g: nx.adjacency_matrix(g).toarray(),
    lambda g: nx.get_node_attributes(g, "level"),
    lambda g: list(nx.get_edge_attributes(g, "slot").values()),
    lambda g: dict(g.degree(weight="weight")),
    lambda g: dict(g.in_degree([0, 3, 99])),
    *(lambda g, name=name: dict(getattr(g, name)) for name in DEGREES),
    *(lambda g, name=name: dict(getattr(g, name)(weight="weight")) for name in DEGREES),
    *(lambda g, name=name: dict(getattr(g, name)(weight="slot")) for name in DEGREES),
    lambda g: [g.degree[2], g.in_degree(0), g.out_degree(2, "weight"), *g.neighbors(np.int8(1))],
    lambda g: [*g.succ[20], *g.pred[9], *(v for v, _ in g.adjacency()), len(g.adj)],
    lambda g: sorted(pickle.loads(pickle.dumps(g.reverse(copy=False))).edges),
    lambda g: sorted(g.reverse(copy=False).in_degree),
    lambda g: [sorted(part) for part in nx.weakly_connected_components(g)],
    lambda g: [sorted(part) for part in nx.strongly_connected_components(g)],
    lambda g: list(g.in_edges(3)),
    lambda g: list(nx.transitive_closure_dag(g).edges),
    lambda g: list(nx.bfs_tree(g, 1).edges),
    lambda g: sorted(nx.ego_graph(g, 1, 2)),
    lambda g: sorted(nx.line_graph(g).edges),
    lambda g: sorted(nx.contracted_nodes(g, 0, 1).edges),
    lambda g: sorted(nx.disjoint_union(g, g).edges),
    lambda g: sorted(nx.compose(g, g).edges),
    lambda g: nx.to_pandas_edgelist(g)[["source", "target", "weight"]].to_numpy(),
    lambda g: nx.maximum_flow_value(g, 0, 20, capacity="weight"),
    lambda g: list(nx.multipartite_layout(g, "level").values()),
    lambda g: nx.is_isomorphic(g, g.copy()),
    lambda g: [x in g for x in (0, 24, 25, -1, 1.0, 1.5, np.nan, "a", None, (1,), [1])],
    lambda g: [g.has_edge(0, 1), g.has_edge(1, 0), g.number_of_edges(0, 1), g.has_edge("a", 1)],
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_networkx_gives_the_same_answer_as_on_a_plain_graph(h, function):
    ours, theirs = function(h), function(plain_twin(h))
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = (np.hstack(list(result.values())) for result in (ours, theirs))
    np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=1e-12)


@pytest.mark.parametrize(
    "derive",
    [
        lambda h: h.copy(),
        lambda h: h.reverse(),
        lambda h: h.to_directed(),
        lambda h: h.subgraph(range(9)).copy(),
        lambda h: nx.relabel_nodes(h, {5: "five"}),
        nx.DiGraph,
        cg.Hierarchy,
    ],
)
def test_what_networkx_derives_is_an_ordinary_graph(h, derive):
    graph = derive(h)
    assert type(graph) is nx.DiGraph
    assert type(graph.nodes[1]) is dict
    assert graph.graph["scale"] == 0.6
    graph.add_edge(1, "new")
    graph.nodes[1]["level"] = graph.graph["scale"] = 7
    assert (h.nodes[1]["level"], h.scale) == (1, 0.6)


def test_users_attributes_stick(h):
    nx.set_node_attributes(h, {v: v * 2 for v in h}, "rank")
    nx.set_edge_attributes(h, "thin", "style")
    h.nodes[3].update(colour="red")
    h.name = "mine"
    for twin in (h, h.copy(), pickle.loads(pickle.dumps(h)), copy.deepcopy(h)):
        assert (twin.nodes[3]["rank"], twin.nodes[3]["colour"], twin.name) == (6, "red", "mine")
        assert twin.succ[0][1]["style"] == twin.pred[1][0]["style"] == "thin"
    del h.nodes[3]["colour"]
    assert "colour" not in h.nodes[3]


def test_a_pickled_hierarchy_is_still_one(h):
    twin = pickle.loads(pickle.dumps(h))
    assert type(twin) is cg.Hierarchy
    assert not twin.centres.flags.writeable
    np.testing.assert_array_equal(twin.addresses, h.addresses)


@pytest.mark.parametrize(
    "write",
    [
        lambda h: h.add_edge(0, 9),
        lambda h: h.add_nodes_from([99]),
        lambda h: h.remove_node(3),
        lambda h: h.clear(),
        lambda h: h.update(edges=[(0, 9)]),
        lambda h: nx.relabel_nodes(h, {1: "a"}, copy=False),
        lambda h: nx.set_node_attributes(h, {1: 5}, "level"),
        lambda h: nx.set_edge_attributes(h, {(0, 1): 5}, "weight"),
        lambda h: h.nodes[1].pop("centre"),
        lambda h: h.graph.update(scale=0.1),
        lambda h: h.graph.update(residual_bound=1),
    ],
)
def test_a_forbidden_write_raises(h, write):
    with pytest.raises(cg.errors.ReadOnlyError):
        write(h)


def test_an_ordinary_graph_converts_with_its_keys_and_settings(h):
    graph = nx.relabel_nodes(h, {v: f"n{v}" for v in h})
    shuffled = nx.DiGraph(**graph.graph)
    shuffled.add_nodes_from(reversed(list(graph.nodes(data=True))))
    shuffled.add_edges_from(reversed(list(graph.edges(data=True))))
    back = cg.Hierarchy.from_networkx(shuffled)
    np.testing.assert_array_equal(back.addresses, h.addresses)
    np.testing.assert_array_equal(back.centres, h.centres)
    assert dict(back.graph) == dict(h.graph)
    assert set(back.nodes[4]) == {*h.nodes[4], "label"}
    assert back.nodes[4]["label"] == "n4"
    assert cg.score(shuffled, h).mse.max() == 0


def test_foreign_attributes_are_kept_under_new_names():
    graph = nx.Graph([("b", "a", {"weight": 9})])
    graph.add_node("a", x=0, y=0, label="A", size=2.5)
    graph.add_node("b", x=3, y=4)
    h = cg.Hierarchy.from_networkx(graph, root="a")
    assert dict(h.edges[0, 1]) == {"slot": 0, "weight": 5, "original_weight": 9}
    assert [h.nodes[0][name] for name in ("label", "original_label", "size")] == ["a", "A", 2.5]


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (nx.DiGraph(), "no nodes"),
        (nx.DiGraph([(0, 1), (1, 0)]), "cycle"),
        (nx.DiGraph([(0, 1), (2, 3), (3, 2)]), "cycle"),
        (nx.DiGraph([(0, 1), (2, 3)]), "2 roots"),
        (nx.DiGraph([(0, 1), (0, 2), (1, 2)]), "more than one parent"),
        (nx.random_geometric_graph(2, 2), "root="),
        (nx.Graph([(0, 1), (2, 3)]), "2 pieces.*root="),
        (nx.cycle_graph(4), "cycle"),
        (nx.DiGraph([("a", "r"), ("b", "r")]), "child to parent.*root='r'"),
        (np.eye(2), "cluster"),
    ],
)
def test_what_is_not_a_tree_is_refused_with_the_reason(graph, cause):
    with pytest.raises(cg.CfgraphError, match=cause):
        cg.Hierarchy.from_networkx(graph)


@pytest.mark.parametrize("node", [-1, 25, "a", 1.5])
def test_a_node_that_is_not_there(h, node):
    with pytest.raises(nx.NetworkXError, match="not in the"):
        h.successors(node)
    with pytest.raises(KeyError):
        h.adj[node]


@pytest.mark.parametrize(
    "function",
    [
        nx.minimum_spanning_arborescence,
        nx.maximum_spanning_arborescence,
        nx.minimum_branching,
        nx.tree.minimal_branching,
    ],
)
def test_functions_that_change_their_argument_are_pointed_to_a_copy(h, function):
    with pytest.raises(cg.errors.ReadOnlyError, match=r"h\.copy\(\)"):
        function(h)
    assert len(function(h.copy())) == len(h)


def test_a_large_tree_keeps_nothing_after_a_walk(monkeypatch):
    monkeypatch.setattr(_views, "REMEMBERED_NODES", 1000)
    h = cg.fields.ifs("koch").rollout(6)
    nx.single_source_dijkstra_path_length(h, len(h) - 2, cutoff=1), h.edges[0, 1]["weight"]
    tracemalloc.start()
    nx.single_source_dijkstra_path_length(h, 0), nx.is_weakly_connected(h)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 40 * len(h)  # A plain graph takes over 500 bytes a node.


@pytest.mark.parametrize("name", DEGREES)
@pytest.mark.parametrize("weight", [None, "weight"])
def test_a_root_alone_has_no_degree(name, weight):
    h = random_tree(0).truncate(0)
    assert dict(getattr(h, name)(weight=weight)) == {0: 0}
    assert h.size(weight) == 0
