import pickle

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCNConv
from torch_geometric.transforms import ToUndirected
from torch_geometric.utils import from_networkx

import cfgraph as cg
from cfgraph.errors import InputError
from tests.io.same import TREES, assert_same_graph, assert_same_tree, sized_tree
from tests.trees import chain, random_tree


@pytest.mark.parametrize(
    "make",
    [
        lambda: random_tree(0, k=12, gaps=True, p=np.inf),
        lambda: cg.fields.matched_cfg(0).rollout(2),
        lambda: chain(1),
        sized_tree,
    ],
)
def test_round_trip(make):
    h = make()
    data = cg.to_pyg(h)
    assert data.validate()
    assert data.num_nodes == len(h)
    assert_same_graph(cg.from_pyg(data), h)
    assert_same_graph(cg.from_pyg(ToUndirected()(data)), h)


def test_ready_for_a_model_and_a_batch():
    fields = cg.fields.matched_cfg(0), cg.fields.ifs("koch")
    batch = Batch.from_data_list([cg.to_pyg(field.rollout(2)) for field in fields])
    assert GCNConv(2, 4)(batch.x, batch.edge_index, batch.edge_weight).shape == (13 + 21, 4)
    assert cg.from_pyg(batch[1]).k == 4
    with pytest.raises(InputError, match="to_data_list"):
        cg.from_pyg(batch)


def test_nodes_inserted_out_of_order():
    h, g = random_tree(1, gaps=True), nx.DiGraph(scale=0.6)
    for v in np.random.default_rng(0).permutation(len(h)).tolist():
        g.add_node(f"n{v}", centre=h.centres[v], address=h.nodes[v]["address"])
    g.add_edges_from((f"n{u}", f"n{v}") for u, v in reversed(list(h.edges)))
    data = cg.to_pyg(g)
    assert {(data.label[u], data.label[v]) for u, v in data.edge_index.T} == set(g.edges)
    for row, key in enumerate(data.label):
        assert np.array_equal(data.centre[row], g.nodes[key]["centre"])
        assert tuple(s for s in data.address[row].tolist() if s >= 0) == g.nodes[key]["address"]
    assert_same_graph(cg.from_pyg(data), cg.Hierarchy.from_networkx(g))


def test_shuffled_rows_are_renumbered_by_their_addresses():
    h = random_tree(2, gaps=True)
    order = torch.from_numpy(np.random.default_rng(0).permutation(len(h)))
    data = cg.to_pyg(h).subgraph(order)
    del data.slot
    back = cg.from_pyg(data)
    assert np.array_equal(back.addresses, h.addresses)
    assert np.array_equal(back.centres, h.centres)
    assert [order[row] for _, row in back.nodes(data="row")] == list(h)
    assert back.node_of_row.tolist() == order.tolist()


def test_pygs_own_conversion_keeps_the_slots():
    h = random_tree(3, gaps=True)
    g = nx.DiGraph(scale=0.6)
    g.add_nodes_from((v, {"pos": h.centres[v].tolist()}) for v in reversed(range(len(h))))
    g.add_weighted_edges_from(h.edges(data="slot"), weight="slot")
    assert np.array_equal(cg.from_pyg(from_networkx(g)).addresses, h.addresses)


def test_own_attributes_travel_both_ways():
    h = chain(3)
    nx.set_node_attributes(h, {0: 1, 1: 0, 2: 1}, "y")
    nx.set_edge_attributes(h, 0.5, "flow")
    h.nodes[1]["name"] = "middle"
    data = cg.to_pyg(h)
    assert (data.y.dtype, data.edge_flow.dtype) == (torch.int64, torch.float32)
    assert_same_graph(cg.from_pyg(data), h)
    nx.set_node_attributes(h, 7, "x")
    assert cg.to_pyg(h).own_x.tolist() == [7, 7, 7]


def test_moved_coordinates_are_not_ignored_silently():
    data = cg.to_pyg(chain(3))
    data.pos += 1
    with pytest.warns(cg.CfgraphWarning, match="centre='pos'"):
        cg.from_pyg(data)
    assert cg.from_pyg(data, centre="pos").centres.ravel().tolist() == [1, 2, 3]


def test_other_edge_weights_are_kept():
    data = cg.to_pyg(chain(3))
    data.edge_weight[1] = 7
    assert cg.from_pyg(data).edges[1, 2] == {"slot": 0, "weight": 1, "original_weight": 7}


def test_a_chain_5000_deep():
    assert cg.from_pyg(cg.to_pyg(chain(5001))).depth == 5000


@pytest.mark.parametrize(
    ("edges", "root", "message"),
    [
        ([[0, 1], [2, 2]], None, "more than one parent"),
        ([[0, 1, 2], [1, 2, 0]], None, "cycle"),
        ([[0, 1, 2], [1, 2, 0]], 0, "cycle"),
        ([[0], [1]], None, "2 roots"),
        ([[0], [1]], 0, "disconnected"),
        ([[0, 1], [1, 3]], None, "rows below 3"),
        ([[0, 1, 1, 2], [1, 0, 2, 1]], None, "root="),
    ],
)
def test_what_is_not_a_tree(edges, root, message):
    with pytest.raises(InputError, match=message):
        cg.from_pyg(Data(x=torch.eye(3), edge_index=torch.tensor(edges)), root=root)


def test_bad_arguments():
    with pytest.raises(InputError, match="centre="):
        cg.from_pyg(Data(num_nodes=1))
    with pytest.raises(InputError, match="got dict"):
        cg.from_pyg({})
    with pytest.raises(InputError, match="dtype"):
        cg.to_pyg(chain(2), dtype=torch.int64)


@pytest.mark.parametrize("value", [0.5, 3, np.array([1, 2, 3])])
@pytest.mark.parametrize(
    "name", ["shannon_index", "index", "batch", "batch_no", "face", "ptr", "adj", "num_graphs"]
)
def test_no_name_changes_its_values_in_a_batch(name, value):
    h = chain(4)
    nx.set_node_attributes(h, value, name)
    nx.set_edge_attributes(h, value, name)
    data = cg.to_pyg(h)
    keys = set(data.keys()) - {*cg.to_pyg(chain(4)).keys(), "verbatim_keys"}
    assert len(keys) == 2
    batch = Batch.from_data_list([data, pickle.loads(pickle.dumps(data.clone().to("cpu")))])
    for key in keys:
        assert torch.equal(batch[key], torch.cat([data[key]] * 2))
        assert (batch[key].numpy() == value).all()
        assert torch.equal(Batch.from_data_list([batch[1]] * 2)[key], batch[key])
    assert batch.edge_index[:, -1].tolist() == [6, 7]
    assert_same_tree(cg.from_pyg(batch[1]), cg.from_pyg(data))


def test_real_indices_are_still_renumbered():
    h = chain(3)
    assert type(cg.to_pyg(h)) is Data
    nx.set_node_attributes(h, 0.5, "shannon_index")
    data = cg.to_pyg(h)
    data.root_index = torch.tensor([0])
    batch = Batch.from_data_list([data] * 2)
    assert batch.shannon_index.tolist() == [0.5] * 6
    assert batch.root_index.tolist() == [0, 3]
    assert batch.node_index_of_row.tolist() == list(range(6))


@pytest.mark.parametrize("name", sorted(TREES.keys() - {"hiding", "columns"}))
def test_optional_parts_come_back(name):
    data = cg.to_pyg(h := TREES[name]())
    assert data.validate()
    for seen in (data, ToUndirected()(data), Batch.from_data_list([data] * 2)[1]):
        assert_same_tree(cg.from_pyg(seen), h)


def test_the_users_names_win_and_columns_travel():
    data = cg.to_pyg(TREES["hiding"]())
    assert (data.observed[3], data.edge_length[0], data.num_points[3]) == ("twice", "long", -1)
    back = cg.from_pyg(data)
    assert (back.nodes[3]["observed"], back.edges[0, 1]["length"]) == ("twice", "long")
    assert cg.to_pyg(TREES["columns"]()).kind.tolist() == [1, 3, 3, 2, 2]


def test_trees_of_all_origins_share_a_batch():
    trees = [TREES["grown"](), cg.fields.ifs("koch").rollout(2), TREES["zoomed"]()]
    batch = Batch.from_data_list(list(map(cg.to_pyg, trees)))
    assert (~batch.observed).nonzero().ravel().tolist() == [3, 4]
    for data, h in zip(batch.to_data_list(), trees, strict=True):
        assert_same_tree(cg.from_pyg(data), h)


def test_a_tree_without_coordinates():
    edges, weights = torch.tensor([[2, 2], [0, 1]]), torch.tensor([1.5, 2])
    h = cg.from_pyg(Data(edge_index=edges, edge_weight=weights, num_nodes=3))
    assert (h.dim, h.node_of_row.tolist()) == (0, [1, 2, 0])
    assert h.edges[0, 1] == {"slot": 0, "weight": 1.5, "length": 1.5}
    assert cg.to_pyg(h).x is None


def test_names_that_were_taken_come_back():
    h = chain(3)
    for name in ("radius", "size", "x", "own_radius"):
        nx.set_node_attributes(h, len(name), name)
    nx.set_edge_attributes(h, 2, "index")
    assert_same_graph(cg.from_pyg(cg.to_pyg(h)), h)
