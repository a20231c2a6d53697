from functools import reduce

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

import cfgraph as cg
from cfgraph.errors import InputError
from tests.trees import random_maps

NAMES = ["sierpinski", "cantor", "koch", "random", "dragon", "levy", "fern"]


@pytest.mark.parametrize(("k", "dim"), [(2, 1), (3, 2), (4, 3)])
def test_a_node_is_its_address_applied_to_the_root(k, dim):
    maps = random_maps(0, k, dim)
    field = cg.fields.nested_ifs(maps, np.ones(dim))
    h = field.rollout(4)
    for v, address in h.nodes(data="address"):
        point = reduce(lambda x, k: maps[k][0] @ x + maps[k][1], reversed(address), np.ones(dim))
        np.testing.assert_allclose(h.centres[v], point, atol=1e-13)
    assert field.scale == pytest.approx(max(np.linalg.norm(a, 2) for a, _ in maps))
    assert np.linalg.norm(field.sample(500) - field.root, axis=1).max() <= field.radius
    for given, kept in zip(maps, field.rule.maps, strict=True):
        np.testing.assert_allclose(np.column_stack(kept), np.column_stack(given), atol=1e-13)


@pytest.mark.parametrize("name", NAMES)
def test_both_forms_have_the_same_levels_and_the_same_limit(name):
    nested = cg.fields.ifs(name, nested=True)
    flat = cg.fields.ifs_from_maps(nested.rule.maps, nested.root)
    gaps = KDTree(flat.rollout(4).centres_at(4)).query(nested.rollout(4).centres_at(4))[0]
    assert gaps.max() < 1e-12
    gaps = KDTree(nested.sample(5000)).query(cg.fields.ifs(name).sample(200))[0]
    assert np.median(gaps) < 0.01 * nested.radius


def test_samples_follow_the_weights_and_lie_on_the_limit():
    field = cg.fields.nested_ifs([([[1 / 3]], [0]), ([[1 / 3]], [2 / 3])], weights=[1, 3])
    points = field.sample(4000, seed=1)
    assert field.root == pytest.approx([0.75])
    assert np.mean(points < 0.5) == pytest.approx(0.25, abs=0.02)
    assert not (np.floor(points * 3.0 ** np.arange(1, 15)) % 3 == 1).any()
    np.testing.assert_array_equal(points, field.sample(4000, seed=1))
    assert not np.array_equal(points, field.sample(4000, seed=2))
    assert field.sample(0).shape == (0, 1)


def test_samples_of_a_fitted_field_follow_the_observed_sizes():
    points = np.repeat([[0.0], [10.0]], [900, 100], axis=0)
    drawn = cg.fit(cg.cluster(points, 2, 1), "stay").sample(3000)
    assert set(drawn.ravel()) == {0, 10}
    assert drawn.mean() == pytest.approx(1, abs=0.2)


def test_maps_may_contract_only_in_units_of_their_own():
    units = np.diag([1.0, 1000.0])
    dragon = cg.fields.ifs("dragon", nested=True)
    maps = [(units @ a @ np.linalg.inv(units), units @ b) for a, b in dragon.rule.maps]
    field = cg.fields.nested_ifs(maps)
    assert field.scale == pytest.approx(0.5**0.5, rel=0.1)
    np.testing.assert_allclose(
        field.rollout(5).centres, dragon.rollout(5).centres @ units, atol=1e-9
    )


def test_maps_may_be_tensors():
    dragon = cg.fields.ifs("dragon", nested=True)
    field = cg.fields.nested_ifs([tuple(map(torch.tensor, pair)) for pair in dragon.rule.maps])
    np.testing.assert_allclose(field.rollout(4).centres, dragon.rollout(4).centres, atol=1e-12)


HALF = ([[0.5]], [0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cg.fields.nested_ifs([HALF]), "K >= 2"),
        (lambda: cg.fields.nested_ifs([np.sin, np.cos]), r"maps\[0\] must be a pair"),
        (lambda: cg.fields.nested_ifs([([[0.5]], [0, [1]]), HALF]), r"maps\[0\] must be a rect"),
        (lambda: cg.fields.nested_ifs([HALF, (np.eye(2), [0, 0])]), r"maps\[1\]"),
        (lambda: cg.fields.nested_ifs([HALF, ([[1.5]], [1])]), r"maps\[1\] stretches"),
        (lambda: cg.fields.nested_ifs([HALF, HALF], weights=[1, -1]), "none negative"),
        (lambda: cg.fields.ifs("koch", nested=True, nonlinear=True), "affine"),
        (lambda: cg.fields.ifs("fern", nonlinear=True), "no warp"),
        (lambda: cg.fields.ifs("fern").sample(10**14), "fewer"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
