import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cfgraph as cg
from cfgraph._base import memory
from cfgraph.errors import InputError


@pytest.fixture
def points():
    return np.random.default_rng(0).uniform(-0.6, 0.6, (200, 2))


@pytest.mark.parametrize("beam", [1, 3])
def test_each_level_is_the_error_of_encoding_to_it(points, beam, monkeypatch):
    monkeypatch.setattr(memory, "CHUNK_BYTES", 4096)
    field = cg.fields.matched_cfg(0)
    table = cg.quantisation_error(field, points, 4, beam=beam)
    centres = (field.decode(field.encode(points, level, beam=beam)) for level in range(5))
    expected = np.array([np.square(points - c).mean() for c in centres])
    assert table.index.name == "level"
    np.testing.assert_allclose(table["mse"], expected)
    np.testing.assert_allclose(table["relative"], expected / points.var(axis=0).mean())


def test_a_field_its_rollout_and_a_plain_copy_agree(points):
    field = cg.fields.matched_cfg(0)
    expected = cg.quantisation_error(field, points, 3)
    for tree in (field.rollout(3), nx.DiGraph(field.rollout(3))):
        pd.testing.assert_frame_equal(cg.quantisation_error(tree, points), expected)


def test_points_stay_at_a_leaf():
    h = cg.Hierarchy.from_parents([-1, 0, 0, 2, 2], [[0.0], [-2.0], [2.0], [1.0], [3.0]])
    assert cg.quantisation_error(h, [[-3.0], [3.0]], 4)["mse"].tolist() == [9, 1, 0.5, 0.5, 0.5]


def test_a_fitted_field_is_measured_to_its_observed_depth(points):
    seen = cg.cluster(points, 3, 2)
    pd.testing.assert_frame_equal(
        cg.quantisation_error(cg.fit(seen, "stay"), points), cg.quantisation_error(seen, points)
    )


def test_variance_is_right_far_from_the_origin(points, monkeypatch):
    monkeypatch.setattr(memory, "CHUNK_BYTES", 1024)
    field = cg.Field(cg.fields.matched_cfg(0).rule, points.mean(axis=0) + 1e9, 0.5)
    assert cg.quantisation_error(field, points + 1e9, 0)["relative"][0] == pytest.approx(1)


def test_points_without_variance_have_no_relative_error():
    table = cg.quantisation_error(cg.fields.ifs("koch"), [[0.1, 0.3]] * 3, 2)
    assert table["relative"].isna().all()
    assert (table["mse"] > 0).all()


def test_bad_input(points):
    field = cg.fields.matched_cfg(0)
    for message, arguments, options in [
        ("pass depth=", (field, points), {}),
        ("no rows", (field, points[:0], 2), {}),
        (r"shape \(n, 2\)", (field, points.T, 2), {}),
        ("NaN in row 1", (field.rollout(1), [[0, 0], [np.nan, 0]]), {}),
        ("beam is for fields", (field.rollout(1), points), {"beam": 2}),
        ("Field or a Hierarchy", (points, field), {}),
        ("pass its field_", (cg.FieldClustering(), points), {}),
    ]:
        with pytest.raises(InputError, match=message):
            cg.quantisation_error(*arguments, **options)


def test_it_loads_no_heavy_package():
    script = (
        "import sys, cfgraph as cg\n"
        "cg.quantisation_error(cg.fields.ifs('koch'), [[0, 0], [1, 0]], 2)\n"
        "assert not {'torch', 'sklearn', 'dask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
