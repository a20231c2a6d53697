"""What a fitted field keeps of its tree."""

import dask.array
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cfgraph as cg
from cfgraph.errors import InputError
from tests.trees import lifted

POINTS = np.random.default_rng(0).uniform([-180, -60], [180, 60], (600, 2))


def test_rollouts_mark_grown_nodes_and_keep_sizes():
    h = cg.cluster(POINTS, 3, 3, min_size=70)
    field = cg.fit(h, "average")
    grown = field.rollout(4)
    seen = {d["address"]: d["size"] for _, d in h.nodes(data=True)}
    for _, d in grown.nodes(data=True):
        assert (d["observed"], d.get("size")) == (d["address"] in seen, seen.get(d["address"]))
    assert not any(nx.get_node_attributes(field.rollout(2, anchored=False), "observed").values())
    assert "observed" not in cg.fields.matched_cfg(0).rollout(1).nodes[0]


def test_observed_edges_keep_their_own_lengths():
    h = cg.Hierarchy.from_parents([-1, 0, 0], [[0], [-1], [1]], lengths=[0, 3, 4], scale=0.5)
    assert cg.diameter(cg.fit(h, "average").rollout(2), "length") == pytest.approx(3 + 4 + 1)


def test_a_users_own_observed_wins():
    h = cg.fields.matched_cfg(0).rollout(2)
    h.nodes[1]["observed"] = "in May"
    grown = cg.fit(h, "average").rollout(3)
    assert [grown.nodes[v]["observed"] for v in (0, 1, 20)] == [True, "in May", False]


def test_observed_steps_widen_the_residual_bound_of_a_rollout():
    field = cg.fit(cg.fields.matched_cfg(0).rollout(2), "stay")
    field.residual_bound = 0
    assert 0.5 < field.rollout(3).residual_bound <= 1
    assert field.rollout(3, anchored=False).residual_bound == 0


def test_encode_matches_columns_by_name(tmp_path):
    frame = pd.DataFrame(POINTS, columns=["x", "y"])
    cg.save(cg.fit(cg.cluster(frame, 3, 2), "average"), tmp_path / "field")
    field = cg.load(tmp_path / "field")
    np.testing.assert_array_equal(field.encode(frame[["y", "x"]], 4), field.encode(POINTS, 4))
    with pytest.raises(InputError, match="no column 'y'"):
        field.encode(frame.rename(columns={"y": "z"}), 4)


def test_encode_takes_degrees_on_the_globe(tmp_path):
    h = cg.cluster(POINTS, 3, 2, lonlat=True)
    cg.save(cg.fit(h, "average"), tmp_path / "field")
    field = cg.load(tmp_path / "field")
    addresses = field.encode(POINTS, 4)
    grown = field.rollout(4)
    np.testing.assert_array_equal(addresses, grown.addresses[grown.locate(POINTS)])
    lazy = field.encode(dask.array.from_array(POINTS, chunks=(100, 1)), 4)
    np.testing.assert_array_equal(lazy.compute(), addresses)


@pytest.mark.parametrize("predictor", ["auto", "affine", "gp", "nested"])
def test_very_many_dimensions_give_the_field_of_the_span(predictor):
    h = cg.fields.matched_cfg(1).rollout(3)
    wide, basis = lifted(h, 3000)
    plain, field = cg.fit(h, predictor), cg.fit(wide, predictor)
    np.testing.assert_allclose(
        field.rollout(5).centres, plain.rollout(5).centres @ basis, atol=1e-6
    )
    if predictor == "gp":
        np.testing.assert_allclose(field.uncertainty(5), plain.uncertainty(5), rtol=1e-3)


def test_a_tree_without_centres_is_refused():
    for learn in (cg.fit, cg.backtest):
        with pytest.raises(InputError, match="needs centres"):
            learn(nx.balanced_tree(2, 3))
