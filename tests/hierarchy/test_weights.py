"""A tree that was clustered with weights keeps them, and a field's samples follow them."""

import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from torch_geometric.data import Batch

import cfgraph as cg
from cfgraph.errors import InputError
from cfgraph.hierarchy import Arrays, arrays_of

POINTS = cg.fields.ifs("sierpinski", nested=True).rollout(5).centres_at(5)
#: The first of the three copies has a third of the rows, and 80% of the weight.
WEIGHTS = np.repeat([8.0, 1.0, 1.0], 81)
COMMITTED = Path(__file__).parents[1] / "io" / "version_3"


@pytest.fixture(scope="module")
def h():
    return cg.cluster(POINTS, 3, 3, sample_weight=WEIGHTS)


def shares(h):
    return [share for _, share in h.nodes(data="weight_share")]


def share_in_first_copy(points):
    return np.mean(np.linalg.norm(points[:, None] - POINTS, axis=2).argmin(axis=1) < 81)


@pytest.mark.parametrize("splitter", ["kmeans", "neighbours"])
@pytest.mark.parametrize("unit", [1, 1e307, 1e-310])
def test_each_node_has_its_share(splitter, unit):
    weights = np.where(np.arange(len(WEIGHTS)) % 7, WEIGHTS, 0)
    h = cg.cluster(POINTS, 3, 3, splitter=splitter, sample_weight=unit * weights)
    np.testing.assert_allclose(shares(h), h.aggregate(weights) / weights.sum())


def test_a_tree_without_weights_has_no_shares():
    assert "weight_share" not in cg.cluster(POINTS, 3, 1).nodes[0]


def test_shares_move_with_their_nodes(h):
    for piece in (h.truncate(1), cg.reorder_slots(h, -np.arange(len(h))), h.zoom(2)):
        np.testing.assert_allclose(shares(piece)[-1], piece.aggregate(WEIGHTS)[-1] / WEIGHTS.sum())
    np.testing.assert_array_equal(cg.to_frame(h)["weight_share"], shares(h))


def archive(x, path):
    cg.save(x, path)
    return cg.load(path)


def graphml(h, path):
    cg.write_graphml(h, path, draw=True)
    return cg.read_graphml(path)


TRIPS = {
    "archive": archive,
    "graphml": graphml,
    "pickle": lambda h, _: pickle.loads(pickle.dumps(h)),
    "copy": lambda h, _: cg.Hierarchy.from_networkx(h.copy()),
    "networkx": lambda h, _: cg.Hierarchy.from_networkx(cg.to_networkx(h)),
    "pyg": lambda h, _: cg.from_pyg(cg.to_pyg(h)),
}


@pytest.mark.parametrize("trip", TRIPS)
def test_shares_survive_a_round_trip(h, trip, tmp_path):
    rollout = cg.fit(h, "affine").rollout(4)
    assert shares(rollout) == shares(h) + [None] * (len(rollout) - len(h))
    for tree in (h, rollout):
        back = TRIPS[trip](tree, tmp_path / "tree")
        np.testing.assert_array_equal(arrays_of(back).masses, arrays_of(tree).masses)


@pytest.mark.parametrize("trip", TRIPS)
def test_a_users_attribute_of_that_name_is_kept(trip, tmp_path):
    for weights in (None, WEIGHTS):
        h = cg.cluster(POINTS, 3, 1, sample_weight=weights)
        nx.set_node_attributes(h, "mine", "weight_share")
        assert shares(TRIPS[trip](h, tmp_path / "tree")) == ["mine"] * 4


def test_trees_with_and_without_weights_share_a_batch(h):
    batch = Batch.from_data_list([cg.to_pyg(h), cg.to_pyg(cg.cluster(POINTS, 3, 3))])
    assert [shares(cg.from_pyg(data))[0] for data in batch.to_data_list()] == [1, None]


@pytest.mark.parametrize("predictor", ["affine", "nested"])
def test_samples_follow_the_weights(h, predictor, tmp_path):
    field = cg.fit(h, predictor)
    for each in (field, archive(field, tmp_path / "field")):
        assert share_in_first_copy(each.sample(2000)) == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize(
    ("name", "read"), [("weighted.cfgraph", cg.load), ("weighted.graphml", cg.read_graphml)]
)
def test_committed_files(name, read):
    assert shares(read(COMMITTED / name)) == [1, 0.25, 0.75]


@pytest.mark.parametrize("masses", [[1, -0.5], [1, np.inf], [1]])
def test_impossible_shares_are_refused(masses):
    with pytest.raises(InputError, match="weight_share must be from 0 to 1"):
        Arrays.build([-1, 0], masses=masses)
