"""The files in data/ are what data/make_examples.py makes, and what data/README.md says."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import cfgraph as cg

ROOT = Path(__file__).parents[1]
STALE = "if clustering or fitting changed on purpose, run python data/make_examples.py"


@pytest.fixture(scope="module")
def remade(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    runpy.run_path(str(ROOT / "data/make_examples.py"))["main"](folder)
    return folder


@pytest.mark.parametrize(("name", "rows"), [("points.csv", 3000), ("fractal.csv", 600)])
def test_the_points_are_remade(remade, name, rows):
    old, new = (cg.read_points(r / "data" / name, columns=["x", "y"]) for r in (ROOT, remade))
    assert old.shape == (rows, 2)
    np.testing.assert_allclose(new, old, atol=1.5e-4)  # One unit of the last digit written.


@pytest.mark.parametrize(
    "read",
    [
        lambda root: cg.read_graphml(root / "data/field.graphml"),
        lambda root: cg.load(root / "data/field.cfgraph").rollout(6),
    ],
    ids=["graphml", "saved"],
)
def test_the_field_is_remade(remade, read):
    old, new = read(ROOT), read(remade)
    np.testing.assert_array_equal(new.addresses, old.addresses)
    np.testing.assert_allclose(new.centres, old.centres, atol=1e-4, err_msg=STALE)
    assert (new.scale, new.radius) == pytest.approx((old.scale, old.radius), rel=1e-3)


def test_the_picture_is_remade_and_small(remade):
    old, new = (root / "docs/picture.png" for root in (ROOT, remade))
    assert max(old.stat().st_size, new.stat().st_size) < 200_000
    # Fonts differ between versions of matplotlib, so only the overall colour is compared.
    assert imread(new).shape == imread(old).shape
    np.testing.assert_allclose(imread(new).mean((0, 1)), imread(old).mean((0, 1)), atol=0.02)


def test_the_points_have_a_rule():
    seen = cg.cluster(cg.read_points(ROOT / "data/points.csv"), k=3, depth=4)
    assert cg.fit(seen).verdict.found
    skill = cg.backtest(seen).skill
    assert skill["auto"] > 0.9 > skill["average"]
    assert seen.scale == pytest.approx(0.48, abs=0.02)
