import tracemalloc

import networkx as nx
import numpy as np
import pytest

import cfgraph as cg
from cfgraph.hierarchy import arrays_of
from tests.trees import chain, random_tree, shuffled


@pytest.mark.parametrize("v", [0, 2, 11, 59])
def test_zoom_keeps_the_subtree_the_path_and_their_siblings(v):
    h = random_tree(4, n=60, gaps=True)
    nx.set_node_attributes(h, {u: u for u in h}, "was")
    nx.set_edge_attributes(h, {edge: edge for edge in h.edges}, "was")
    part = h.zoom(v)
    was = [old for _, old in part.nodes(data="was")]
    beside = {child for u in nx.ancestors(h, v) for child in h[u]}
    assert was == sorted({0, *beside, *nx.descendants(h, v)})
    assert (was[arrays_of(part).focus], dict(part.graph)) == (v, dict(h.graph))
    assert [part.nodes[u]["address"] for u in part] == [h.nodes[u]["address"] for u in was]
    assert all(data == h.edges[data["was"]] for *_, data in part.edges(data=True))
    np.testing.assert_allclose(arrays_of(part).cells.gaps, arrays_of(h).cells.gaps[was], atol=1e-12)
    assert [part.rows(u).tolist() for u in part] == [h.rows(u).tolist() for u in was]


def test_the_focus_follows_its_node(tmp_path):
    h = cg.fields.ifs("koch").rollout(4)
    part = h.zoom(v := h.node((2, 1)))
    cg.save(part, tmp_path / "part")
    for tree in (shuffled(part), part.truncate(3), cg.load(tmp_path / "part")):
        np.testing.assert_array_equal(tree.centres[arrays_of(tree).focus], h.centres[v])
    assert arrays_of(part.truncate(1)).focus == h.node((2,))


def test_zoom_makes_nothing_as_large_as_the_tree_or_its_rows():
    n = 200_000
    h = cg.Hierarchy.from_parents((np.arange(n) - 1) // 3, np.zeros((n, 1)))
    tracemalloc.start()
    part = h.zoom(20_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < n / 4
    assert len(part.node_of_row) == n


def test_zoom_on_a_chain():
    assert len(chain(3000).zoom(1500)) == 3000
