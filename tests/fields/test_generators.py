import numpy as np
import pytest
from scipy.linalg import expm
from scipy.spatial.distance import pdist

import cfgraph as cg


@pytest.mark.parametrize("dim", [1, 2, 3, 5])
def test_cfg_is_the_formula_of_proposition_3_2(dim):
    rng = np.random.default_rng(dim)
    packing, (b1, b2) = rng.normal(size=(4, dim)), rng.normal(size=(2, dim, dim, dim))

    def skew(b):
        return lambda x: np.tensordot(x, b - b.mT, 1)

    def sigma(x):
        return 1 + np.sin(x) / 2

    field = cg.fields.cfg(skew(b1), skew(b2), sigma, packing, sigma_max=1.5)
    points = rng.normal(size=(6, dim))
    for x, got in zip(points, field.residuals(points), strict=True):
        expected = expm(skew(b1)(x)) @ np.diag(sigma(x)) @ expm(skew(b2)(x)).T @ packing.T
        np.testing.assert_allclose(got, expected.T, atol=1e-12)
    bound = 1.5 * np.linalg.norm(packing, axis=1).max()
    assert field.radius == field.rollout(1).residual_bound == pytest.approx(bound)


def test_matched_cfg_gives_the_papers_first_trial():
    expected = [(-0.497463, -0.002556), (-0.199582, -0.046328), (0.338006, 0.036998)]
    np.testing.assert_allclose(
        cg.fields.matched_cfg(0).rollout(1).centres_at(1), expected, atol=1e-6
    )


@pytest.mark.parametrize(("dim", "k"), [(2, 3), (4, 5)])
def test_matched_residuals_stay_in_their_annulus(dim, k):
    points = np.random.default_rng(0).normal(size=(200, dim))
    lengths = np.linalg.norm(cg.fields.matched_cfg(1, dim=dim, k=k).residuals(points), axis=2)
    assert lengths.shape == (200, k)
    assert 0.1 - 1e-12 <= lengths.min() <= lengths.max() <= 1 + 1e-12


@pytest.mark.parametrize(("dim", "k"), [(1, 2), (2, 3), (2, 5), (3, 4), (3, 6)])
def test_every_centre_of_admissible_cfg_descends_to_itself(dim, k):
    h = cg.fields.admissible_cfg(2, dim=dim, k=k).rollout(4)
    assert h.locate(h.centres_at(4)).tolist() == list(range(len(h) - k**4, len(h)))
    assert np.linalg.norm(h.centres, axis=1).max() < h.radius


@pytest.mark.parametrize(("dim", "k", "gap"), [(1, 2, 2), (2, 5, 0.9), (3, 8, 0.8), (20, 200, 1)])
def test_a_packing_is_unit_separated_and_seeded(dim, k, gap):
    packing = cg.fields.reference_packing(dim, k, gap, seed=3)
    assert packing.shape == (k, dim)
    np.testing.assert_allclose(np.linalg.norm(packing, axis=1), 1)
    assert pdist(packing).min() >= gap
    np.testing.assert_array_equal(packing, cg.fields.reference_packing(dim, k, gap, seed=3))


@pytest.mark.parametrize("name", ["sierpinski", "cantor", "koch", "random"])
@pytest.mark.parametrize("nonlinear", [False, True])
def test_the_root_ball_of_a_fractal_holds_its_attractor(name, nonlinear):
    h = cg.fields.ifs(name, nonlinear=nonlinear).rollout(7)
    reach = np.linalg.norm(h.centres - h.centres[0], axis=1).max()
    assert reach <= h.radius < 2.5 * reach


def test_maps_as_pairs_and_as_functions_agree():
    pairs = [([[0.2, 0.1], [0, 0.5]], [1, 0]), ([[0, -0.4], [0.3, 0]], [0, 1])]
    functions = [lambda x, a=a, b=b: x @ np.transpose(a) + b for a, b in pairs]
    one, other = (cg.fields.ifs_from_maps(maps, [1, 1]).rollout(4) for maps in (pairs, functions))
    np.testing.assert_allclose(one.centres, other.centres)
    np.testing.assert_allclose(one.centres_at(1), [[1.3, 0.5], [-0.4, 1.3]])


ZERO, PAIR = (lambda x: np.zeros((2, 2))), [[1, 0], [-1, 0]]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cg.fields.reference_packing(2, 7, 1.0), "impossible"),
        (lambda: cg.fields.reference_packing(1, 3, 0.1), "impossible"),
        (lambda: cg.fields.reference_packing(3, 40, 1.0), "jammed"),
        (lambda: cg.fields.matched_cfg(0, k=1), "k must"),
        (lambda: cg.fields.admissible_cfg(scale=0.5), "scale"),
        (lambda: cg.fields.ifs("oak"), "'sierpinski'"),
        (lambda: cg.fields.ifs_from_maps([np.sin], [0.0]), "K >= 2"),
        (lambda: cg.fields.ifs_from_maps([np.sin, np.sum], [0.0]), r"maps\[1\] must return"),
        (lambda: cg.fields.ifs_from_maps([np.sin, (1, 2)], [0.0]), r"maps\[1\] must be"),
        (lambda: cg.fields.cfg(lambda x: np.eye(2), ZERO, lambda x: [1, 1], PAIR), "skew"),
        (lambda: cg.fields.cfg(ZERO, ZERO, lambda x: [1, 2], PAIR), "sigma must lie"),
        (lambda: cg.fields.cfg(ZERO, ZERO, lambda x: [1, 1], [[1, 0], [1, 0]]), "distinct"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(cg.errors.InputError, match=cause):
        call()
