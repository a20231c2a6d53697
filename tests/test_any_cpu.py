"""No result rests on a basis, a sign or a tie that LAPACK leaves open."""

import numpy as np
import pytest
from scipy.stats import ortho_group

import cfgraph as cg
from cfgraph._base.geometry import covariance_root, principal_axes


@pytest.fixture(params=range(4))
def another_lapack(request, monkeypatch):
    """Switches to an ``eigh`` and a ``qr`` whose answers are other, equally right, ones."""
    rng, eigh, qr = np.random.default_rng(request.param), np.linalg.eigh, np.linalg.qr

    def other_eigh(matrix):
        values, vectors = eigh(matrix)
        breaks = np.flatnonzero(np.diff(values) > 1e-12 * values[-1]) + 1
        turned = [
            basis @ ortho_group.rvs(basis.shape[1], random_state=rng)
            if basis.shape[1] > 1
            else basis * rng.choice([-1, 1])
            for basis in np.split(vectors, breaks, axis=1)
        ]
        return values, np.hstack(turned) + 1e-16 * rng.normal(size=vectors.shape)

    def other_qr(matrix, mode="reduced"):
        if mode != "r":
            return qr(matrix, mode)
        factor = qr(matrix, mode)
        return factor * rng.choice([-1, 1], (len(factor), 1))

    def switch():
        monkeypatch.setattr(np.linalg, "eigh", other_eigh)
        monkeypatch.setattr(np.linalg, "qr", other_qr)

    return switch


def test_the_even_packing_is_one_known_simplex():
    packing = cg.fields.admissible_cfg().rule.packing
    np.testing.assert_allclose(packing, [[0.75**0.5, 0.5], [-(0.75**0.5), 0.5], [0, -1]])
    corners = cg.fields.admissible_cfg(dim=5, k=6).rule.packing
    np.testing.assert_allclose(corners @ corners.T, 1.2 * np.eye(6) - 0.2, atol=1e-15)


@pytest.mark.parametrize(
    ("points", "axes"),
    [
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [[1, 0], [0, 1]]),
        ([[2, -2], [-2, 2], [1, 1], [-1, -1]], np.array([[1, -1], [1, 1]]) / 2**0.5),
        (np.vstack([np.diag([1, 2, 2]), -np.diag([1, 2, 2])]), [[0, 1, 0], [0, 0, 1]]),
    ],
)
def test_principal_axes_of_symmetric_shapes(another_lapack, points, axes):
    another_lapack()
    np.testing.assert_allclose(principal_axes(np.array(points, float), 2), axes, atol=1e-12)


@pytest.mark.parametrize("name", ["sierpinski", "cantor", "koch"])
def test_canonical_slots_of_symmetric_trees(another_lapack, name):
    h = cg.fields.ifs(name).rollout(4)
    expected = cg.reorder_slots(h).centres
    another_lapack()
    np.testing.assert_array_equal(cg.reorder_slots(h).centres, expected)


def test_the_root_of_a_covariance(another_lapack):
    offsets = np.random.default_rng(0).normal(size=(50, 4))
    another_lapack()
    expected = np.linalg.cholesky(offsets.T @ offsets / 50).T
    np.testing.assert_allclose(covariance_root(offsets), expected, atol=1e-12)
