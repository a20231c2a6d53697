import tracemalloc

import numpy as np
import pandas as pd
import pytest

import cfgraph as cg
from tests.io.same import TREES, sized_tree, small_tree
from tests.trees import chain, random_tree


def test_rows_agree_with_the_graph():
    h = random_tree(0, k=12, gaps=True)
    frame = cg.to_frame(h)
    assert frame.attrs == dict(h.graph)
    for u, v, edge in h.edges(data=True):
        row, node = frame.loc[v], h.nodes[v]
        assert (row.parent, row.slot, row.weight) == (u, edge["slot"], edge["weight"])
        assert (row.level, row.address) == (node["level"], node["address"])
        assert [row.centre_0, row.centre_1] == node["centre"].tolist()


def test_own_attributes_keep_their_values_and_hide_nothing():
    h = sized_tree()
    h.nodes[1].update(parent="mine", big=2**53 + 1, tag=(1, 2))
    h.edges[0, 2]["tag"] = "edge"
    frame = cg.to_frame(h)
    assert (frame["size"][0], frame.parent[1], frame.own_parent[1]) == (6, 0, "mine")
    assert (frame.big[1], frame.tag[1], frame.edge_tag[2]) == (2**53 + 1, (1, 2), "edge")
    assert frame.big[0] is pd.NA


def test_the_frame_is_a_copy():
    h = random_tree(0)
    frame = cg.to_frame(h)
    frame.loc[0, "centre_0"] = 99.0
    assert h.centres[0, 0] != 99


def test_a_root_and_a_deep_chain():
    assert cg.to_frame(chain(1)).address.tolist() == [()]
    assert cg.to_frame(chain(5001)).address[5000] == (0,) * 5000


def test_a_chain_costs_memory_in_proportion_to_its_nodes():
    h = chain(20_000)
    tracemalloc.start()
    frame = cg.to_frame(h)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * len(h)
    assert frame.address[19_999] == (0,) * 19_999


def test_deep_addresses_stand_for_their_tuples():
    parents = [*range(-1, 2500), 2499]
    h = cg.Hierarchy.from_parents(parents, slots=[*(np.arange(2501) % 3), 7])
    frame, expected = cg.to_frame(h), h.nodes[2501]["address"]
    address = frame.address[2501]
    assert (len(address), address[-1], address[:3]) == (2500, 7, (1, 2, 0))
    assert (repr(address), hash(address)) == (repr(expected), hash(expected))
    assert expected == address > frame.address[2500] != expected
    assert h.node(address) == 2501
    assert frame.index[frame.address == (1, 2)].tolist() == [2]
    assert frame.head(3).address.to_csv(index=False).split("\n")[3] == '"(1, 2)"'


@pytest.mark.parametrize("name", TREES)
def test_optional_parts_are_as_the_graph_shows_them(name):
    h = TREES[name]()
    frame = cg.to_frame(h)
    assert frame.attrs.items() >= dict(h.graph).items()
    for u, v in h.edges:
        shown = {**h.nodes[v], **h.edges[u, v]}
        row = frame.loc[v].dropna().to_dict()
        for key in {*shown, "size", "length", "weight", "observed"} - {"centre", "cell"}:
            assert row.get(key) == shown.get(key)


def test_degrees_and_a_name_that_the_user_has_elsewhere():
    frame = cg.to_frame(TREES["globe"]())
    assert (frame.longitude[2], frame.latitude[2]) == pytest.approx((-179.5, -16))
    frame = cg.to_frame(small_tree(given_lengths=range(5), columns={"length": np.full(5, 9)}))
    assert (frame.length[1], frame.built_in_length[1]) == (9, 1)
