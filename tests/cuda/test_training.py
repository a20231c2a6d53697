"""Networks that train on a GPU learn as much as on the CPU, repeatably, and come back to it."""

import numpy as np
import pytest
import torch
from sklearn.metrics import adjusted_rand_score

import cfgraph as cg
from cfgraph.cli import main

TRUE = cg.fields.matched_cfg(0).rollout(5)
POINTS = np.random.default_rng(0).uniform(size=(400, 2))


def with_dropout():
    torch.manual_seed(0)
    nn = torch.nn
    return nn.Sequential(nn.Linear(2, 32), nn.Tanh(), nn.Dropout(0.1), nn.Linear(32, 6)).cuda()


@pytest.mark.parametrize(("predictor", "most"), [("mlp", 1e-5), ("gnn", 5e-5)])
def test_a_rule_is_learned(predictor, most, on_gpu):
    def error(device=None):
        field = cg.fit(TRUE.truncate(4), predictor, epochs=300, device=device)
        return cg.score(TRUE, field.rollout(5)).mse[5]

    state = torch.cuda.get_rng_state()
    assert on_gpu(error) < min(most, 1.5 * error())
    assert torch.equal(state, torch.cuda.get_rng_state())


@pytest.mark.parametrize("recipe", [{}, {"recipe": "paper"}], ids=["ours", "the paper's"])
@pytest.mark.parametrize("predictor", ["mlp", "bottleneck"])
def test_a_short_training_follows_the_cpus(predictor, recipe, on_gpu, tmp_path):
    arguments, options = (TRUE.truncate(4), predictor), {"epochs": 5, "hidden": (16, 16), **recipe}
    cg.save(on_gpu(cg.fit, *arguments, **options), tmp_path / "field.cfgraph")
    found, expected = cg.load(tmp_path / "field.cfgraph"), cg.fit(*arguments, **options)
    np.testing.assert_allclose(found.rollout(5).centres, expected.rollout(5).centres, atol=1e-5)


@pytest.mark.parametrize("predictor", ["constant", "affine"])
def test_the_papers_baselines(predictor, on_gpu):
    arguments, options = (TRUE.truncate(3), predictor), {"recipe": "paper", "epochs": 20}
    found, expected = on_gpu(cg.fit, *arguments, **options), cg.fit(*arguments, **options)
    np.testing.assert_allclose(found.rollout(4).centres, expected.rollout(4).centres, atol=1e-5)


@pytest.mark.parametrize("make", [lambda: "mlp", lambda: "gnn", with_dropout])
def test_a_seed_repeats_a_fit(make, on_gpu):
    first, again, other = (
        on_gpu(cg.fit, TRUE.truncate(3), make(), epochs=30, seed=seed).rollout(5).centres
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_a_backtest(on_gpu):
    arguments = TRUE, ["average", "affine", "gp", "resample"]
    found, expected = on_gpu(cg.backtest, *arguments), cg.backtest(*arguments)
    np.testing.assert_allclose(found.skill, expected.skill, atol=1e-8)


def quantiser(device=None, method="network", points=POINTS):
    options = {"method": method, "max_epochs": 10, "beam": 1, "random_state": 0, "device": device}
    return cg.FieldClustering(4, 7, **options).fit(points)


@pytest.mark.parametrize("method", ["network", "local"])
def test_a_quantiser(method, on_gpu):
    model = on_gpu(quantiser, method=method)
    assert model.score(POINTS) == pytest.approx(quantiser(method=method).score(POINTS), rel=0.3)
    np.testing.assert_array_equal(model.transform(POINTS), model.field_.encode(POINTS, 7))
    np.testing.assert_array_equal(
        on_gpu(model.field_.encode, POINTS, 7, beam=3), model.field_.encode(POINTS, 7, beam=3)
    )


def test_a_seed_repeats_a_quantiser():
    points = np.random.default_rng(0).normal(size=(6000, 6)).cumsum(axis=1)
    first, again = (quantiser("cuda", points=points).field_.rollout(7) for _ in range(2))
    np.testing.assert_array_equal(first.centres, again.centres)


@pytest.mark.parametrize("views", [1, 2])
def test_the_scp_splitter(views, on_gpu):
    classes, corners = np.repeat([0, 1, 2], 40), np.array([[10.0, 0], [-5, 9], [-5, -9]])
    points = corners[classes] + np.random.default_rng(0).normal(size=(views, 120, 2))
    h = on_gpu(cg.cluster, points if views == 2 else points[0], 3, 1, splitter="scp")
    assert adjusted_rand_score(classes, h.node_of_row) == 1


@pytest.mark.parametrize("predictor", ["auto", "points"])
def test_grow(predictor, on_gpu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("points.npy", POINTS)
    line = f"grow points.npy --observed 3 --depth 5 --predictor {predictor} --addresses a.csv"
    assert on_gpu(lambda device: main(f"{line} --device {device}".split())) == 0
    assert cg.read_graphml("field.graphml").depth == 5
