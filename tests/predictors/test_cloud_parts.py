"""The compiled parts of fit_points against naive twins, and its moves on known systems."""

import itertools

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.stats import multivariate_normal

import cfgraph as cg
from cfgraph.predictors.cloud._cloud import Frame, unrounded
from cfgraph.predictors.cloud._collage import Collage
from cfgraph.predictors.cloud._dominant import find_dominant, search_folded
from cfgraph.predictors.cloud._moves import Moves
from cfgraph.predictors.cloud._polish import Model, _CutSet, _moved, polish
from cfgraph.predictors.cloud._repair import _steps, lightened, repaired, slid, turned
from cfgraph.predictors.cloud._settings import COARSE, FINE, Resolution
from cfgraph.predictors.cloud._system import System, affine


def whitened(system, n):
    """A system's cloud, and the system, in the cloud's own frame."""
    points = system.sample(10 * n, np.random.default_rng(0))[::10]
    frame = Frame.of(points)
    shifts = frame.read(system.matrices @ frame.origin + system.shifts)
    maps = affine(frame.reader @ system.matrices @ frame.basis, shifts)
    return frame.read(points), System(maps, system.weights)


@pytest.fixture(params=[1, 2, 3])
def case(request):
    dim, rng = request.param, np.random.default_rng(0)
    matrices = 0.28 * np.linalg.qr(rng.normal(size=(3, dim, dim)))[0]
    shifts = np.array([[-1, 0, 0.5], [0, 1, 0], [1, 0, 0]])[:, :dim]
    return whitened(System(affine(matrices, shifts), np.array([0.5, 0.3, 0.2])), 300)


@pytest.fixture
def fern():
    rule = cg.fields.ifs("fern", nested=True).rule
    return whitened(System(np.array([affine(*f) for f in rule.maps]), rule.weights), 1500)


@pytest.fixture
def tree():
    """Two branches, and a flat trunk."""
    turn = 0.4 * np.array([[1, -1], [1, 1]])
    matrices, shifts = np.array([turn, turn.T, np.diag([0, 0.4])]), [[0, 1], [0, 1], [0, 0]]
    return whitened(System(affine(matrices, shifts), np.array([0.45, 0.45, 0.1])), 1500)


def test_the_collage_is_the_mixture_under_each_map(case):
    cloud, system = case
    collage, dim = Collage.of(cloud, Resolution(300, 12, 0.1)), cloud.shape[1]
    centres, (sharpness, heights) = collage.components[:, :dim], collage.components[:, 3:].T
    for found, f, weight in zip(collage.densities(system), *system, strict=True):
        pulled = np.linalg.solve(f[:, :-1], (cloud - f[:, -1]).T).T
        bumps = (1 + sharpness * np.square(pulled[:, None] - centres).sum(-1)) ** -4
        expected = weight * bumps @ heights / abs(np.linalg.det(f[:, :-1]))
        np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_the_mixture_has_mass_one():
    collage = Collage.of(np.random.default_rng(0).normal(size=(300, 2)), Resolution(300, 12, 0.2))
    grid = np.indices((200, 200)).reshape(2, -1).T / 10 - 10
    assert collage.on(grid).densities(System.identity(2)).sum() / 100 == pytest.approx(1, abs=0.01)


def test_em_climbs_back_to_the_maps(case):
    cloud, system = case
    moves = Moves(Collage.of(cloud, Resolution(300, 24, 0.1)), np.random.default_rng(0))
    start = System(system.maps + 0.03 * system.matrices.sum(axis=2, keepdims=True), system.weights)
    scores = [moves.collage.score(moves.em(start, steps)) for steps in range(8)]
    assert np.diff(scores).min() > -1e-4
    assert scores[-1] > moves.collage.score(system) - 0.01


def test_the_likelihood_is_a_mixture_of_small_copies(case):
    cloud, system = case
    cloud, dim = cloud[np.argsort(cloud[:, 0])], cloud.shape[1]
    model = Model(system, 0.05 * np.eye(dim), outliers=0.0)
    two_levels = _CutSet(
        np.repeat([-1, 0, 1, 2, 3], [1, 3, 3, 3, 3]), np.r_[0, [0, 1, 2] * 4], np.arange(4, 13)
    )
    density = 0
    for (f, u), (g, v) in itertools.product(zip(*system, strict=True), repeat=2):
        copy = f[:, :-1] @ g[:, :-1]
        mean, covariance = f @ np.append(g[:, -1], 1), copy @ copy.T + 0.05**2 * np.eye(dim)
        density += u * v * multivariate_normal(mean, covariance).pdf(cloud)
    score = two_levels.measure(model, cloud).model.score
    assert score == pytest.approx(np.log(density).mean(), abs=1e-3)


def test_the_gradient_matches_finite_differences(case):
    cloud, system = case
    cloud, dim = cloud[np.argsort(cloud[:, 0])], cloud.shape[1]
    model = Model.of(system)._replace(copies=50)
    cut = _CutSet.of(model)
    slope = cut.measure(model, cloud).gradients.mean(axis=0)
    swells = np.eye(dim * dim).reshape(-1, dim, dim)
    steps = np.eye(len(slope))
    steps[-dim * dim :, -dim * dim :] = (swells + swells.mT).reshape(dim * dim, -1)
    for step in 1e-7 * steps:
        up, down = (cut.measure(_moved(model, s, model.outliers), cloud) for s in (step, -step))
        change = (up.model.score - down.model.score) / 2
        assert change == pytest.approx(step @ slope, rel=1e-3, abs=1e-12)


def test_polishing_tells_the_noise_from_the_maps(case):
    cloud, system = case
    noisy = cloud + 0.02 * np.random.default_rng(1).normal(size=cloud.shape)
    model = polish(Model.of(System(system.maps + 0.01, system.weights)), noisy, 800)
    np.testing.assert_allclose(np.linalg.svd(model.noise)[1], 0.02, rtol=0.3)
    np.testing.assert_allclose(model.system.shifts, system.shifts, atol=0.02)


def test_the_ferns_heavy_map_and_leaflets_are_found(fern):
    cloud, fern = fern
    rng = np.random.default_rng(0)
    errors = [np.abs(find_dominant(cloud, rng).maps - fern.maps[1]).max() for _ in range(3)]
    assert min(errors) < 0.05  # One run is usually within 0.02.

    coarse, fine = Collage.of(cloud, COARSE[2]), Collage.of(cloud, FINE)

    def error():
        start = Moves(fine, rng).fill(System(fern.maps[[1]], fern.weights[[1]]), 2)
        found = search_folded(start, 4, cloud, coarse, fine, rng)
        return KDTree(found.shifts).query(fern.shifts[1:])[0].max()

    assert any(error() < 0.2 for _ in range(20))  # About every second restart gets there.


def test_a_map_that_is_one_step_out_is_slid_back(fern):
    cloud, fern = fern
    maps = fern.maps.copy()
    maps[2] = maps[2] @ np.linalg.inv(np.vstack([maps[1], [0, 0, 1]]))
    starts = slid(Model(System(maps, fern.weights), 0.004 * np.eye(2), 0.01), cloud)
    np.testing.assert_allclose(starts[0].system.maps, fern.maps, atol=1e-9)


def test_one_side_of_a_fern_slides_further_than_the_other(fern):
    _, fern = fern
    leaves = np.column_stack([fern.shifts[2:], [1, 1]])
    whole, left, right = (leaves @ step[:2].T for step in list(_steps(fern, 1))[:3])
    np.testing.assert_allclose(whole, leaves @ fern.maps[1].T)
    moved = np.linalg.norm([left, right] - leaves[:, :2], axis=-1)
    assert moved[0, 0] > moved[0, 1]
    assert moved[1, 1] > moved[1, 0]


def test_a_trees_trunk_is_added_where_the_branches_do_not_reach(tree):
    cloud, tree = tree
    rng, quiet = np.random.default_rng(0), 0.001 * np.eye(2)
    (mended,) = repaired(Model(tree.without(2), quiet, 0.3), cloud, 1500, rng)
    trunk = mended.system.maps[2]
    np.testing.assert_allclose(np.linalg.svd(trunk[:, :2])[1], [0.4, 0], atol=0.15)
    np.testing.assert_allclose(trunk[:, 2], tree.shifts[2], atol=0.2)
    assert not repaired(Model(tree, quiet, 0.0), cloud, 1500, rng)


def test_a_flat_map_gets_its_weight_though_the_points_are_sharper_than_the_model(tree):
    cloud, tree = tree
    start = Model.of(System(tree.maps, np.array([0.49, 0.49, 0.02])))
    np.testing.assert_allclose(polish(start, cloud, 6000).system.weights, tree.weights, atol=0.03)


def test_a_trunk_that_is_upside_down_is_turned(tree):
    cloud, tree = tree
    maps = tree.maps.copy()
    maps[2, :, :2] *= -1
    model = Model(System(maps, tree.weights), 0.004 * np.eye(2), 0.01)
    (start,) = turned(model, cloud, np.random.default_rng(0))
    np.testing.assert_allclose(start.system.maps, tree.maps, atol=0.2)


def test_a_model_with_no_dominant_flat_or_light_map_needs_no_repair(case):
    cloud, system = case
    model = Model.of(system)
    assert (
        not slid(model, cloud) + turned(model, cloud, np.random.default_rng(0)) + lightened(model)
    )


def test_each_light_map_is_left_out_in_turn():
    model = Model.of(System(np.full((4, 1, 2), 0.3), np.array([0.5, 0.01, 0.47, 0.02])))
    lightest = [start.system.weights.min() for start in lightened(model)]
    np.testing.assert_allclose(lightest, [0.02 / 0.99, 0.01 / 0.98])


def test_a_map_that_explains_nothing_is_dropped_unless_it_was_asked_for():
    model = Model.of(System(np.full((4, 1, 2), 0.3), np.array([0.5, 5e-5, 0.49, 0.01])))
    np.testing.assert_allclose(model.pruned(3000, 2).system.weights, [0.5, 0.49, 0.01])
    assert model.pruned(3000, 4).system.k == 4


def test_repeats_count_only_on_a_crowded_lattice():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(500, 2))
    assert len(unrounded(np.tile(points.round(6), (3, 1)), rng)) == 500
    spread = unrounded(points.round(), rng)
    assert len(np.unique(spread, axis=0)) == 500
    np.testing.assert_array_equal(spread.round(), points.round())
