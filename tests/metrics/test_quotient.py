import networkx as nx
import numpy as np
import pytest

import cfgraph as cg
from cfgraph.errors import InputError, TooLargeError
from tests.metrics import naive
from tests.trees import chain, random_tree

pytestmark = pytest.mark.filterwarnings("ignore:.*empty cells")


def members(q):
    return [group for _, group in q.nodes(data="members")]


@pytest.mark.parametrize("by", ["both", "centre"])
@pytest.mark.parametrize("seed", range(24))
def test_classes_equal_a_comparison_of_all_pairs(seed, by):
    h = naive.lattice_tree(seed, 30, dim=1 + seed % 2 if seed < 16 else 3, side=2 + seed % 3)
    assert members(cg.quotient(h, by)) == naive.classes(h, by)


@pytest.mark.parametrize("metric", ["pt", "cell"])
@pytest.mark.parametrize("by", ["both", "centre"])
@pytest.mark.parametrize("seed", range(5))
def test_distances_equal_dijkstra_with_members_joined(seed, by, metric):
    h = naive.lattice_tree(seed, 60, side=6)
    q, joined = cg.quotient(h, by), cg.metric_graph(h, metric)
    groups = [[v for v in group if v in joined] for group in members(q)]
    for group in groups:
        nx.add_path(joined, group, weight=0)
    expected = naive.dijkstra(joined, [group[0] for group in groups if group])
    np.testing.assert_allclose(naive.matrix(q, metric), expected)
    graph, nodes = cg.metric_graph(q, metric), np.arange(len(q))
    np.testing.assert_allclose(naive.dijkstra(graph, graph), expected)
    pairs = cg.distance(q, nodes[:, None], nodes, metric)
    np.testing.assert_allclose(pairs, cg.distance_matrix(q, metric))
    assert cg.diameter(q, metric) == pytest.approx(expected.max())


def test_coincident_siblings_merge_with_their_subtrees_and_weights_are_not_summed():
    field = cg.Field(lambda x: np.tile([[1.0, 0], [1, 0], [-1, 0]], (len(x), 1, 1)), [0, 0], 0.5)
    q = cg.quotient(field.rollout(5))
    assert len(q) == 2**6 - 1
    assert nx.is_arborescence(q)
    assert list(q.edges(0, data="weight")) == [(0, 1, 0.5), (0, 2, 0.5)]


def test_a_field_that_stays_put_is_one_point():
    q = cg.quotient(cg.Field(lambda x: np.zeros((len(x), 3, 2)), [1, 2], 0.5).rollout(9))
    assert (len(q), q.number_of_edges(), cg.diameter(q), cg.diameter(q, "cell")) == (1, 0, 0, 0)


def test_two_empty_cells_are_not_equal():
    h = cg.Hierarchy.from_parents([-1, 0, 0, 1, 1, 1], [[0], [-1], [1], [-1], [5], [5]], scale=1)
    assert members(cg.quotient(h)) == [(0,), (1, 3), (2,), (4,), (5,)]
    assert members(cg.quotient(h, "centre")) == [(0,), (1, 3), (2,), (4, 5)]


def test_merging_across_levels_makes_a_cycle():
    q = cg.quotient(naive.ring(6), "centre")
    assert len(nx.find_cycle(q)) == 6
    assert cg.distance(q, 1, 5) == pytest.approx(2)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e8)])
def test_the_default_tolerance_follows_the_units(unit, origin):
    centres = origin + unit * np.array([[0], [0.1 + 0.2], [0.3], [0.3001]])
    assert len(cg.quotient(cg.Hierarchy.from_parents([-1, 0, 0, 0], centres), "centre")) == 3


@pytest.mark.parametrize("origin", [0, 1e8])
@pytest.mark.parametrize("root", ["near", "mean"])
def test_a_far_point_does_not_merge_the_others(origin, root):
    points = np.vstack([origin + np.random.default_rng(0).random((6000, 2)), [1e20, 0]])
    twins = np.nextafter(points[[0, -1]], np.inf)
    centres = np.vstack([points.mean(axis=0) if root == "mean" else points[0] - 1, points, twins])
    h = cg.Hierarchy.from_parents(np.r_[-1, np.zeros(len(centres) - 1, int)], centres)
    merged = [group for group in members(cg.quotient(h, "centre")) if len(group) > 1]
    assert merged == [(1, 6002), (6001, 6003)]


def test_a_centre_that_cancels_to_nearly_zero_is_zero():
    h = cg.Hierarchy.from_parents(
        [-1, 0, 1, 2], [[0], [0.1], [0.1 + 0.2], [0.1 + 0.2 - 0.3]], scale=1
    )
    assert members(cg.quotient(h, "centre")) == [(0, 3), (1,), (2,)]


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_a_given_tolerance_is_in_the_trees_norm(p):
    h = random_tree(0, 60, dim=3, p=p)
    tol = np.median(np.linalg.norm(h.centres[1:] - h.centres[h.parents[1:]], p, axis=1)) * 1.01
    found = members(cg.quotient(h, "centre", tol=tol, cell_weights=False))
    assert 1 < len(found) < len(h)
    assert found == naive.classes(h, "centre", tol)


def test_tolerance_links_chains_of_centres():
    h = chain(2000)
    assert [len(cg.quotient(h, "centre", tol=tol)) for tol in (0, 0.9, 1)] == [2000, 2000, 1]


def test_members_are_an_ordinary_graphs_own_keys():
    g = nx.relabel_nodes(naive.ring(3), dict(enumerate("abcd")))
    assert members(cg.quotient(g, "centre")) == [("a", "d"), ("b",), ("c",)]


@pytest.mark.parametrize("metric", ["pt", "cell"])
def test_a_quotient_survives_copies_and_files(metric, tmp_path):
    q = cg.quotient(naive.lattice_tree(1, 60, side=6), "centre")
    cg.write_graphml(q, path := tmp_path / "q.graphml")
    assert members(cg.read_graphml(path)) == members(q)
    for twin in (q.copy(), cg.read_graphml(path), nx.read_graphml(path)):
        np.testing.assert_array_equal(
            cg.distance_matrix(twin, metric), cg.distance_matrix(q, metric)
        )
        assert cg.gromov_hausdorff(twin, q, metric).upper == 0


@pytest.mark.parametrize("function", [cg.diameter, cg.persistence])
@pytest.mark.parametrize(("metric", "name"), [("pt", "weight"), ("cell", "cell_weight")])
@pytest.mark.parametrize("weight", [-1.0, np.nan, np.inf])
def test_a_corrupt_weight_never_reaches_gudhi(function, metric, name, weight):
    q = cg.quotient(naive.ring(6), "centre")
    q.edges[0, 1][name] = weight
    with pytest.raises(ValueError, match=f"has {name} {weight}"):
        function(q, metric)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda h: cg.quotient(h, "cell"), "by must be one of 'both', 'centre'"),
        (lambda h: cg.quotient(h, tol=-1), "tol must be"),
        (lambda h: cg.diameter(cg.quotient(h), "tree"), "not defined on a quotient"),
        (lambda h: cg.diameter(cg.quotient(h, cell_weights=False), "cell"), "cell_weights=True"),
        (lambda h: cg.diameter(cg.quotient(h).subgraph([1, 2])), "disconnected"),
        (lambda h: cg.diameter(cg.quotient(h).subgraph([])), "no nodes"),
        (lambda h: cg.compare_depths(cg.quotient(h)), "needs a tree"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(random_tree(0))


def test_a_tolerance_that_links_too_many_pairs_is_refused():
    star = np.r_[-1, np.zeros(200_000, int)]
    h = cg.Hierarchy.from_parents(star, np.arange(len(star), dtype=float)[:, None])
    with pytest.raises(TooLargeError, match="lower tol"):
        cg.quotient(h, tol=1e9)
