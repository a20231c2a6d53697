import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

import cfgraph as cg
from cfgraph._base import devices, memory
from cfgraph.errors import InputError
from cfgraph.hierarchy import Axes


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


@pytest.mark.parametrize("as_field", [False, True])
def test_points_are_read_as_the_model_read_its_own(points, as_field, monkeypatch):
    monkeypatch.setattr(memory, "CHUNK_BYTES", 512)
    places = pd.DataFrame(100 * points, columns=["lon", "lat"])
    for lonlat in (False, True):
        tree = cg.cluster(places, 3, 2, lonlat=lonlat)
        model = cg.fit(tree, "stay") if as_field else tree
        inner = Axes(lonlat=lonlat).read(places)
        expected = np.square(inner - tree.centres[tree.locate(places)]).mean()
        for given in (places.to_numpy(), places[["lat", "lon"]].assign(name="x")):
            assert cg.quantisation_error(model, given)["mse"][2] == pytest.approx(expected)
    with pytest.raises(InputError, match="no column 'lat'"):
        cg.quantisation_error(model, places[["lon"]])
    places.loc[150, "lat"] = 91
    with pytest.raises(InputError, match="row 150 has 91"):
        cg.quantisation_error(model, places)


@pytest.mark.parametrize("method", ["network", "local"])
def test_each_chunk_is_copied_to_the_host_once(points, method, monkeypatch):
    field = cg.FieldClustering(3, 4, method=method, max_epochs=1).fit(points).field_
    copies, fetch = [], devices.fetch
    monkeypatch.setattr(devices, "resolve", lambda _: torch.device("cpu"))
    monkeypatch.setattr(devices, "chunk_bytes", lambda _: 8192)
    monkeypatch.setattr(devices, "fetch", lambda array: copies.append(array.shape) or fetch(array))
    field.encode(points, 9)
    assert 1 < (chunks := len(copies)) < 10
    assert np.sum(copies, axis=0).tolist() == [len(points), 9 * chunks]
    copies.clear()
    cg.quantisation_error(field, points, 9)
    assert set(copies) == {(10,)}
    assert len(copies) <= chunks


def test_bad_input(points):
    field = cg.fields.matched_cfg(0)
    for message, arguments, options in [
        ("pass depth=", (field, points), {}),
        ("no rows", (field, points[:0], 2), {}),
        (r"shape \(n, 2\)", (field, points.T, 2), {}),
        ("NaN in row 1", (field.rollout(1), [[0, 0], [np.nan, 0]]), {}),
        ("beam is for fields", (field.rollout(1), points), {"beam": 2}),
        ("Field or a Hierarchy", (points, field), {}),
        ("needs centres", (cg.Hierarchy.from_parents([-1, 0, 0]), points), {}),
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
