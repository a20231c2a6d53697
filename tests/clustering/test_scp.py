import numpy as np
import pytest
import torch
from sklearn.metrics import adjusted_rand_score

import cfgraph as cg
from cfgraph.clustering import _scp
from cfgraph.clustering._scp import scp_labels, scp_loss

CLASSES = np.repeat([0, 1, 2], 40)


def blobs(seed=0):
    corners = np.array([[10.0, 0], [-5, 9], [-5, -9]])
    return corners[CLASSES] + np.random.default_rng(seed).normal(size=(120, 2))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("second", [None, blobs(1)], ids=["one view", "two views"])
def test_separated_blobs_are_recovered(second, seed):
    assert adjusted_rand_score(CLASSES, scp_labels(blobs(), second, 3, seed=seed)) == 1


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_units_do_not_matter(unit, offset):
    moved = scp_labels(blobs() * unit + offset, None, 3, seed=0)
    assert moved.tolist() == scp_labels(blobs(), None, 3, seed=0).tolist()


def test_the_split_follows_what_the_views_share():
    rng = np.random.default_rng(0)
    side = np.repeat([0, 1], 600)
    first, second = (np.c_[side, rng.choice([-0.7, 0.7], len(side))] for _ in range(2))
    assert adjusted_rand_score(side, scp_labels(first, second, 2, seed=0)) == 1


@pytest.mark.parametrize(
    "points",
    [blobs()[::3], np.ones((60, 2)), np.repeat([[0.0], [1.0]], 40, axis=0)],
    ids=["under 50 points", "one position", "an empty child"],
)
def test_leaves(points):
    assert scp_labels(points, None, 3, seed=0).tolist() == [0] * len(points)


def test_loss_equals_its_formula():
    p, q = np.random.default_rng(0).dirichlet(np.ones(3), size=(2, 7))
    entropies = sum(-(mean * np.log(mean)).sum() for mean in (p.mean(0), q.mean(0)))
    naive = -(q * np.log(p)).sum(1).mean() - np.log((p * q).sum(1)).mean() - entropies
    assert scp_loss(torch.tensor(p).log(), torch.tensor(q).log()).item() == pytest.approx(naive)


def test_neighbours_equal_a_full_sort():
    points = blobs().astype(np.float32)
    order = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)
    found = _scp._neighbours(points, np.random.default_rng(0))
    assert found.tolist() == np.sort(order[:, 1:6], axis=1).tolist()


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_torch_state_is_neither_used_nor_changed(mode):
    expected = scp_labels(blobs(), None, 3, seed=5)
    state = torch.get_rng_state()
    with mode():
        assert scp_labels(blobs(), None, 3, seed=5).tolist() == expected.tolist()
    assert torch.equal(state, torch.get_rng_state())


def test_the_users_autocast_moves_no_point():
    points = np.random.default_rng(0).uniform(size=(2000, 2))  # Many lie near any border.
    with torch.autocast("cpu"):
        found = scp_labels(points, None, 3, seed=0)
    assert found.tolist() == scp_labels(points, None, 3, seed=0).tolist()


def test_cluster_takes_centres_from_the_first_view():
    h = cg.cluster(np.stack([blobs(), blobs(1)]), k=3, depth=2, splitter="scp")
    means = [blobs()[c == CLASSES].mean(axis=0).tolist() for c in range(3)]
    assert h.depth == 1
    np.testing.assert_allclose(sorted(h.centres_at(1).tolist()), sorted(means))
