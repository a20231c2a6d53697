"""Merging by label, and what a quotient keeps."""

import gc
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import cfgraph as cg
from cfgraph.errors import InputError
from tests.metrics.test_quotient import members
from tests.trees import random_tree

PARENTS = [-1, 0, 0, 1, 1, 2]
KINDS = ["root", "a", "b", "b", None, "b"]


@pytest.fixture
def h():
    h = cg.Hierarchy.from_parents(PARENTS, [[0], [-2], [2], [-3], [-1], [7]], scale=1)
    nx.set_node_attributes(h, {v: kind for v, kind in enumerate(KINDS) if kind}, "kind")
    return h


@pytest.mark.parametrize("seed", range(4))
def test_merging_by_label_equals_networkx(seed):
    h = random_tree(seed, 50)
    labels = np.random.default_rng(seed).integers(6, size=len(h))
    q = cg.quotient(h, labels)
    expected = nx.quotient_graph(h.copy(), lambda u, v: labels[u] == labels[v])
    block = {node: frozenset(group) for node, group in q.nodes(data="members")}
    assert nx.utils.graphs_equal(
        nx.DiGraph((block[u], block[v]) for u, v in q.edges), nx.DiGraph(list(expected.edges))
    )
    for u, v, weight in q.edges(data="weight"):
        assert weight == min(w for a, b, w in h.edges(block[u], data="weight") if b in block[v])
    for data in q.nodes.values():
        assert data["label"] == labels[data["members"][0]]
        np.testing.assert_allclose(data["centre"], h.centres[list(data["members"])].mean(axis=0))


@pytest.mark.parametrize(
    "by",
    [
        "kind",
        KINDS,
        np.array([0, 1, 2, 2, np.nan, 2]),
        pd.Categorical(KINDS),
        pd.Series(KINDS)[::-1],
        {5: (1, 2), 2: (1, 2), 3: (1, 2)},
    ],
)
def test_every_way_to_give_labels(h, by):
    q = cg.quotient(h, by)
    assert members(q) == [(0,), (1,), (2, 3, 5), (4,)]
    assert q.nodes[2]["kind"] == "b"
    assert "label" not in q.nodes[3]
    assert cg.distance(q, 2, 3) == 2


def test_nodes_without_a_label_stay_apart(h):
    assert len(cg.quotient(h, [None, None, np.nan, np.nan, pd.NA, pd.NA])) == len(h)


def test_released_names_are_never_attributes(h):
    nx.set_node_attributes(h, 1, "both")
    assert len(cg.quotient(h, "both")) == len(h)


def test_an_ordinary_graph_has_its_own_order_and_labels():
    g = nx.DiGraph([("leaf", "tip"), ("root", "leaf")])
    nx.set_node_attributes(g, {"leaf": "x", "tip": "x", "root": "y"}, "label")
    assert members(cg.quotient(g, [1, 2, 1])) == [("root", "leaf"), ("tip",)]
    assert cg.quotient(g, [1, 2, 1]).nodes[1] == {
        "members": ("tip",),
        "level": 2,
        "label": "x",
        "quotient_label": 2,
    }
    assert list(cg.quotient(g, "label").nodes(data="label")) == [(0, "y"), (1, "x")]


@pytest.mark.parametrize("seed", range(3))
def test_a_size_counts_each_point_once(seed):
    rng = np.random.default_rng(seed)
    h = cg.cluster(rng.normal(size=(200, 2)), k=3, depth=3)
    for data in cg.quotient(h, rng.integers(12, size=len(h))).nodes.values():
        assert data["size"] == len({row for v in data["members"] for row in h.rows(v).tolist()})


def test_attributes_stay_where_members_agree(h):
    values = {
        "same": [1, 1.0, np.int8(1)],
        "vector": [np.ones(2), np.ones(2), np.ones(2)],
        "nan": [float("nan"), float("nan"), float("nan")],
        "differs": ["x", "x", "y"],
        "ragged": [np.ones(2), np.ones(3), 1],
        "partial": [1, 1],
    }
    for name, column in values.items():
        nx.set_node_attributes(h, dict(zip((2, 3, 5), column, strict=False)), name)
    h.edges[0, 1].update(road="old", lanes=1)
    h.edges[0, 2].update(road="old", lanes=2)
    h.graph["title"] = "roads"
    q = cg.quotient(h, "kind", cell_weights=False)
    assert list(q.nodes[2]) == ["members", "centre", "level", "kind", "same", "vector", "nan"]
    assert q.edges[0, 1] == {"road": "old", "lanes": 1, "weight": 2}
    assert q.graph["title"] == "roads"
    assert cg.quotient(h, "level", cell_weights=False).edges[0, 1] == {"road": "old", "weight": 2}
    q.nodes[1]["kind"] = "changed"
    assert h.nodes[1]["kind"] == "a"


def test_attributes_that_the_metrics_would_misread_are_set_aside(h):
    h.nodes[0]["members"], h.edges[0, 1]["cell_weight"], h.graph["cell_exact"] = 7, 8, 9
    q = cg.quotient(h, cell_weights=False)
    assert (q.nodes[0]["members"], q.nodes[0]["original_members"]) == ((0,), 7)
    assert q.edges[0, 1] == {"weight": 2, "original_cell_weight": 8}
    assert q.graph["original_cell_exact"] == 9


def test_a_tree_without_centres_merges_only_by_label():
    h = cg.Hierarchy.from_parents(PARENTS, lengths=[0, 1, 2, 5, 4, 3])
    q = cg.quotient(h, "level")
    assert q.nodes[1] == {"members": (1, 2), "level": 1}
    assert q.edges[1, 2] == {"weight": 3, "length": 3}
    assert cg.quotient(cg.Hierarchy.from_parents(PARENTS), "level").edges[0, 1] == {}
    for call in (cg.quotient, lambda h: cg.quotient(h, "centre"), cg.admissibility):
        with pytest.raises(InputError, match=r"^(quotient|admissibility).* needs centres"):
            call(h)


def test_a_quotient_by_label_survives_a_file(h, tmp_path):
    cg.write_graphml(q := cg.quotient(h, KINDS), path := tmp_path / "q.graphml")
    back = cg.read_graphml(path)
    assert list(back.nodes(data="label")) == list(q.nodes(data="label"))
    assert cg.diameter(back) == cg.diameter(q)


def test_the_result_is_an_ordinary_graph(h):
    q = cg.quotient(h, "kind")
    assert gc.isenabled()
    assert type(q) is nx.DiGraph
    assert q.succ[0][1] is q.pred[1][0] is q.adj[0][1]
    q.remove_node(1)
    assert list(q.edges) == list(q.in_edges) == [(0, 2)]


@pytest.mark.parametrize(
    ("by", "options", "message"),
    [
        ("kinds", {}, "got 'kinds', and the nodes have .*'kind'"),
        ([1, 2], {}, "each of the 6 nodes; got 2"),
        (3, {}, "by must be one of"),
        (None, {}, "by must be one of"),
        (set(range(6)), {}, "by must be one of"),
        (np.zeros((6, 2)), {}, "single values"),
        ({6: "a"}, {}, "6, which is not a node"),
        ("kind", {"tol": 1}, "tol is for"),
    ],
)
def test_bad_labels(h, by, options, message):
    with pytest.raises(InputError, match=message):
        cg.quotient(h, by, **options)


def test_objects_that_are_not_data_are_left_behind(h, tmp_path):
    for data in (h.nodes[0], h.edges[0, 1], h.graph):
        data.update(call=lambda: 0, nested=[{"a": len}], gap=pd.NaT, kept=[{"a": (1, None)}])
    cg.write_graphml(cg.quotient(h), path := tmp_path / "q.graphml")
    for q in (cg.read_graphml(path), pickle.loads(pickle.dumps(cg.quotient(h)))):
        for data in (q.nodes[0], q.edges[0, 1], q.graph):
            assert data.keys() & {"call", "nested", "gap", "kept"} == {"kept"}


def test_column_names_do_not_stop_networkx_from_writing(tmp_path):
    q = cg.quotient(cg.cluster(pd.DataFrame({"a": [0, 1, 5], "b": [0, 1, 2]}), 2, 1))
    assert cg.plot.quotient(q, ax=Figure().subplots()).get_xlabel() == "a"
    for data in q.nodes.values():
        del data["members"], data["centre"]
    nx.write_graphml(q, tmp_path / "q.graphml")
