import networkx as nx
import numpy as np
import pytest

import cfgraph as cg
from cfgraph.errors import InputError, TooLargeError
from tests.metrics.naive import dijkstra, lattice_tree, matrix
from tests.trees import chain, random_tree


@pytest.mark.parametrize("metric", ["tree", "pt"])
@pytest.mark.parametrize("seed", range(6))
def test_distances_equal_dijkstra(seed, metric):
    h = random_tree(seed, n=1 + 12 * seed, p=[1, 2, np.inf][seed % 3], gaps=True)
    expected = dijkstra(cg.metric_graph(h, metric), h)
    nodes = np.arange(len(h))
    np.testing.assert_allclose(cg.distance_matrix(h, metric), expected, rtol=1e-13)
    np.testing.assert_allclose(cg.distance(h, nodes[:, None], nodes, metric), expected, rtol=1e-13)
    np.testing.assert_allclose(cg.distance(h, nodes, nodes[-1], metric), expected[-1], rtol=1e-13)
    few = [len(h) - 1, 0, len(h) // 2]
    np.testing.assert_allclose(cg.distance_matrix(h, metric, nodes=few), expected[np.ix_(few, few)])
    assert cg.diameter(h, metric) == pytest.approx(expected.max(), rel=1e-13)


@pytest.mark.parametrize("seed", range(3))
def test_tree_metric_is_formula_19(seed):
    h = random_tree(seed)
    s, matrix = h.scale, cg.distance_matrix(h, "tree")
    for u, a in h.nodes(data="address"):
        for v, b in h.nodes(data="address"):
            c = max(i for i in range(min(len(a), len(b)) + 1) if a[:i] == b[:i])
            formula = (2 * s ** (c + 1) - s ** (len(a) + 1) - s ** (len(b) + 1)) / (1 - s)
            assert matrix[u, v] == pytest.approx(formula, abs=1e-14)


def test_pt_weights_are_the_norm_of_each_step():
    h = random_tree(0, p=3)
    for u, v, weight in cg.metric_graph(h).edges(data="weight"):
        assert weight == pytest.approx(np.linalg.norm(h.centres[u] - h.centres[v], 3))


def test_siblings_are_joined_through_their_parent():
    h = cg.Hierarchy.from_levels([[[0.0]], [[-1.0], [2.0]]])
    assert cg.distance(h, 1, 2) == 3
    assert type(cg.distance(h, np.int32(1), 2)) is float
    assert cg.distance(h, 1, 2, "tree") == 2  # At scale 1 it counts hops.


def test_tiny_distances_keep_their_digits():
    h = cg.Hierarchy.from_parents(np.arange(200) - 1, np.zeros((200, 1)), scale=0.5)
    assert cg.distance(h, 198, 199, "tree") == 0.5**199
    assert cg.distance_matrix(h, "tree")[198, 199] == 0.5**199


def test_a_long_chain():
    h = chain(5000)
    assert cg.distance(h, 4999, 1) == 4998
    assert cg.diameter(h) == 4999


@pytest.mark.parametrize("rename", [lambda v: f"n{v}", lambda v: (v, "x"), lambda v: 39 - v])
def test_an_ordinary_graph_keeps_its_own_keys_and_order(rename):
    h = random_tree(1)
    order = np.random.default_rng(0).permutation(len(h)).tolist()
    g = nx.DiGraph(**h.graph)
    g.add_nodes_from((rename(v), {"centre": h.centres[v]}) for v in order)
    g.add_edges_from((rename(u), rename(v)) for u, v in h.edges)
    expected = cg.distance_matrix(h)
    assert cg.distance(g, rename(3), rename(17)) == pytest.approx(expected[3, 17])
    np.testing.assert_allclose(cg.distance(g, rename(3), list(g)), expected[3, order])
    np.testing.assert_allclose(cg.distance_matrix(g), expected[np.ix_(order, order)])
    assert cg.distance_matrix(g, nodes=[rename(5), rename(9)])[0, 1] == pytest.approx(
        expected[5, 9]
    )
    assert list(cg.metric_graph(g)) == list(g)
    np.testing.assert_allclose(dijkstra(cg.metric_graph(g), g), cg.distance_matrix(g))
    with pytest.raises(InputError, match="v must hold nodes of the graph; got 'lost'"):
        cg.distance(g, rename(0), ["lost"])


@pytest.mark.parametrize("convert", [lambda h: h, lambda h: h.copy()])
def test_nodes_come_in_any_container(convert):
    g = convert(random_tree(2, n=5))
    for nodes in (g, g.nodes, range(5), set(range(5)), iter(range(5)), np.arange(5)):
        np.testing.assert_array_equal(cg.distance_matrix(g, nodes=nodes), cg.distance_matrix(g))
    assert cg.distance(g, [], []).shape == cg.distance(g, 0, []).shape == (0,)
    assert cg.distance_matrix(g, nodes=[]).shape == (0, 0)
    assert cg.distance(g, [[1]], [2, 3]).shape == (1, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda h: cg.distance(h, 0, 1, "point"),
            "one of 'tree', 'pt', 'cell', 'length'; got 'point'",
        ),
        (lambda h: cg.distance(h, 0, 40), "v must hold nodes from 0 to 39; got 40"),
        (lambda h: cg.distance(h, [0, -1], 1), "u must hold nodes from 0 to 39; got -1"),
        (lambda h: cg.distance(h, 0.5, 1), "u must hold integers"),
        (lambda h: cg.distance(h, [0, 1], [0, 1, 2]), "must broadcast"),
        (lambda h: cg.distance_matrix(h, nodes=3), "flat list"),
        (lambda h: cg.diameter(h.centres), "expected a Hierarchy"),
        (lambda h: cg.diameter(h.subgraph([1, 2])), "disconnected"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(random_tree(0))


@pytest.mark.parametrize("weight", [-1.0, np.nan, np.inf, "heavy"])
def test_a_corrupt_weight_is_refused(weight):
    g = random_tree(0).copy()
    g.edges[0, 1]["weight"] = weight
    with pytest.raises(ValueError, match=r"edge \(0, 1\) has weight"):
        cg.distance(g, 0, 1)


def test_what_cannot_fit_is_refused():
    h = cg.Hierarchy.from_parents(np.r_[-1, np.zeros(10**6 - 1, int)], np.zeros((10**6, 1)))
    with pytest.raises(TooLargeError, match=r"8 TB.*nodes="):
        cg.distance_matrix(h, "cell")
    with pytest.raises(TooLargeError, match="fewer pairs"):
        cg.distance(h, np.arange(10**6)[:, None], np.arange(10**6))


def test_cell_weights_by_hand():
    # Cells [-4, 4]; [-4, 0.5] and [0.5, 4]; then [-4, 0.5] again, and an empty one.
    h = cg.Hierarchy.from_parents([-1, 0, 0, 1, 1], [[0], [-1], [2], [1], [3]], scale=0.5, radius=4)
    np.testing.assert_allclose(cg.distance(h, 0, h, "cell"), [0, 14, 18, 14, np.nan])
    assert np.isnan(cg.distance(h, 4, 4, "cell"))
    assert np.isnan(cg.distance_matrix(h, "cell")).sum() == 9
    for function in (cg.diameter, cg.metric_graph, cg.persistence):
        with pytest.warns(cg.CfgraphWarning, match="1 of 5 nodes have empty cells") as caught:
            function(h, "cell")
        assert len(caught) == 1


@pytest.mark.filterwarnings("ignore:.*empty cells")
@pytest.mark.parametrize("convert", [lambda h: h, lambda h: nx.relabel_nodes(h, str)])
def test_cell_metric_is_equation_7_on_the_non_empty_subtree(convert):
    h = random_tree(3, n=60)
    g, cells = convert(h), dict(h.nodes(data="cell"))
    keys, graph = list(g), cg.metric_graph(g, "cell")
    assert list(graph) == [keys[v] for v in h if not cells[v].is_empty] != keys
    for u, v in h.edges:
        if keys[v] in graph:
            weight = h.scale ** h.nodes[u]["level"] * h.radius * cells[u].hausdorff(cells[v])
            assert graph.edges[keys[u], keys[v]]["weight"] == pytest.approx(weight)
    np.testing.assert_allclose(matrix(g, "cell"), dijkstra(graph, graph))
    assert cg.diameter(g, "cell") == pytest.approx(matrix(g, "cell").max())


@pytest.mark.parametrize("seed", range(10))
def test_metric_axioms(seed):
    tree = random_tree(seed, n=30, dim=1 + seed % 2)
    merged = cg.quotient(lattice_tree(seed, 40, side=5), "centre")
    spaces = [(tree, "tree"), (tree, "pt"), (tree, "cell"), (merged, "pt"), (merged, "cell")]
    for g, metric in spaces:
        d = matrix(g, metric)
        assert (d == d.T).all()
        assert (d.diagonal() == 0).all()
        # A child can have its parent's whole cell, so that one is only a pseudometric.
        assert (d >= 0).all() if metric == "cell" else np.count_nonzero(d > 0) == d.size - len(d)
        assert (d[:, None, :] <= (d[:, :, None] + d[None]) * (1 + 1e-14)).all()


def test_a_large_matrix_is_exactly_symmetric():
    d = cg.distance_matrix(random_tree(0, n=600))
    assert (d == d.T).all()


def test_a_subgraph_warns_where_its_weights_are_not_the_whole_trees():
    h = cg.fields.admissible_cfg().rollout(3)
    path, branch = h.subgraph([0, 1, 4]), h.subgraph([1, 4, 5, 6])
    assert cg.distance(path, 0, 4, "tree") == cg.distance(h, 0, 4, "tree")
    assert cg.distance(h.subgraph(range(13)), 0, 4, "cell") == cg.distance(h, 0, 4, "cell")
    for graph, metric in ((path, "cell"), (branch, "tree")):
        with pytest.warns(cg.CfgraphWarning, match="part of a larger tree"):
            cg.diameter(graph, metric)


def phylogeny(name):
    g = nx.DiGraph()
    g.add_weighted_edges_from([("r", "a", 1), ("r", "i", 5), ("i", "b", 3)], weight=name)
    return g


@pytest.mark.parametrize(
    "make",
    [
        lambda: phylogeny("length"),
        lambda: phylogeny("weight"),
        lambda: phylogeny("weight").to_undirected(),
        lambda: cg.Hierarchy.from_networkx(phylogeny("length")),
        lambda: cg.Hierarchy.from_parents([-1, 0, 0, 2], lengths=[0, 1, 5, 3]),
    ],
)
def test_a_tree_without_centres(make):
    g = make()
    assert (cg.diameter(g, "length"), cg.diameter(g, "tree")) == (9, 3)
    graph = cg.metric_graph(g, "length")
    np.testing.assert_array_equal(cg.distance_matrix(g, "length"), dijkstra(graph, g))
    assert cg.persistence(g, "length")[0][:, 1].tolist() == [np.inf, 5, 3, 1]
    assert cg.gromov_hausdorff(g, chain(1), ("length", "pt")).upper == 4.5
    for metric in ("pt", "cell"):
        with pytest.raises(InputError, match="centres"):
            cg.diameter(g, metric)


def test_a_tree_without_lengths_has_only_the_tree_metric():
    g = nx.balanced_tree(2, 3)
    assert cg.diameter(g, "tree") == 6
    with pytest.raises(InputError, match="no length"):
        cg.diameter(g, "length")


@pytest.mark.parametrize("weight", [5, "5.0"])
def test_a_weight_that_pt_ignores_is_pointed_out(weight):
    g = chain(2).copy()
    g.edges[0, 1]["weight"] = weight
    with pytest.warns(cg.CfgraphWarning, match='weight 5.* 1 apart.*metric="length"'):
        assert cg.distance(g, 0, 1) == 1
    assert cg.distance(g, 0, 1, "tree") == 1
    g.edges[0, 1]["weight"] = float(weight)
    assert cg.distance(g, 0, 1, "length") == 5
    g.edges[0, 1]["length"] = 7
    assert cg.distance(g, 0, 1, "length") == 7


def test_tuples_that_look_like_addresses_are_pointed_out():
    h = cg.fields.admissible_cfg().rollout(3)
    with pytest.warns(cg.CfgraphWarning, match=r"h\.node\(\(0, 1, 2\)\)") as caught:
        found = cg.distance(h, (0, 1, 2), (0, 2, 2))
    assert len(caught) == 1
    np.testing.assert_array_equal(found, cg.distance(h, [0, 1, 2], [0, 2, 2]))
    assert cg.distance(h, (5, 6), 0).shape == (2,)


@pytest.mark.parametrize("convert", [lambda h: h, lambda h: h.copy()])
def test_metric_graph_keeps_attributes(convert):
    h = cg.cluster(np.arange(8.0)[:, None], k=2, depth=2)
    h.nodes[1]["name"], h.edges[0, 1]["support"], h.graph["title"] = "left", 0.9, "eight"
    graph = cg.metric_graph(convert(h), "tree")
    assert graph.nodes[1].items() >= {"name": "left", "size": 4, "level": 1}.items()
    assert graph.edges[1, 0] == {"weight": h.scale, "slot": 0, "support": 0.9}
    assert (graph.graph["title"], graph.graph["metric"]) == ("eight", "tree")
    graph.nodes[1]["name"] = "changed"
    assert h.nodes[1]["name"] == "left"
    for write in (nx.generate_graphml, nx.generate_gexf, nx.generate_gml):
        assert "left" in "".join(write(cg.metric_graph(convert(h))))


def test_a_quotient_keeps_the_length_metric():
    parents, lengths = [-1, 0, 0, 2], [0, 1, 5, 3]
    for centres in (None, [[0], [-2], [2], [3]]):
        h = cg.Hierarchy.from_parents(parents, centres, lengths=lengths)
        assert cg.diameter(cg.quotient(h, "level"), "length") == 1 + 3
    assert cg.diameter(cg.quotient(chain(3)), "length") == 2
    with pytest.raises(InputError, match="no centres and no lengths"):
        cg.diameter(cg.quotient(cg.Hierarchy.from_parents(parents), "level"), "length")
