import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import cfgraph as cg
from tests.trees import chain, random_tree


def naive_score(true, predicted, level):
    a, b = ({address: v for v, address in h.nodes(data="address")} for h in (true, predicted))
    shared = [address for address in a if address in b and len(address) <= level]
    last = [address for address in shared if len(address) == level]
    squared = cdist(true.centres_at(level), predicted.centres_at(level), "sqeuclidean")
    chamfer = squared.min(axis=0).mean() + squared.min(axis=1).mean()
    if not last:
        return [np.nan, chamfer, np.nan, 0]
    dense = [
        nx.floyd_warshall_numpy(h.to_undirected(), list(h))[np.ix_(*[[of[s] for s in shared]] * 2)]
        for h, of in ((true, a), (predicted, b))
    ]
    pairs = np.triu_indices(len(shared), 1)
    return [
        np.mean([(true.centres[a[s]] - predicted.centres[b[s]]) ** 2 for s in last]),
        chamfer,
        np.abs(dense[0] - dense[1])[pairs].mean() / dense[0].max() if level else 0,
        len(last) / len(true.centres_at(level)),
    ]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("same_shape", [True, False])
def test_score_equals_the_dense_definitions(seed, same_shape):
    dim = 30 if seed % 4 == 3 else 2
    true, other = (random_tree(s, n=60, dim=dim, gaps=seed % 2) for s in (seed, seed + 100))
    if same_shape:
        other = cg.Hierarchy.from_parents(true.parents, other.centres, slots=true.slots, scale=1)
    report = cg.score(true, other)
    assert list(report) == ["mse", "chamfer", "distortion", "coverage"]
    assert (report.index.name, len(report)) == ("level", min(true.depth, other.depth) + 1)
    expected = [naive_score(true, other, level) for level in report.index]
    np.testing.assert_allclose(report, expected, rtol=1e-10, atol=1e-14)


@pytest.mark.parametrize("dim", [2, 30])
def test_the_chamfer_of_a_wide_level(dim):
    stars = np.random.default_rng(0).normal(size=(2, 200, dim))
    true, other = (cg.Hierarchy.from_levels([np.zeros((1, dim)), leaves]) for leaves in stars)
    squared = cdist(*stars, "sqeuclidean")
    expected = squared.min(axis=0).mean() + squared.min(axis=1).mean()
    assert cg.score(true, other)["chamfer"][1] == pytest.approx(expected)


def test_a_tree_against_itself_and_a_long_chain():
    h = chain(1500)
    assert (cg.score(h, h) == [0, 0, 0, 1]).all(axis=None)


def test_memory_is_linear_in_the_nodes():
    true, other = (cg.fields.ifs("sierpinski", nonlinear=flag).rollout(9) for flag in (True, False))
    cg.score(true.truncate(1), other.truncate(1))
    tracemalloc.start()
    cg.score(true, other)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * len(true)


def test_dimensions_must_agree():
    with pytest.raises(cg.CfgraphError, match="dimension 2 and predicted 3"):
        cg.score(random_tree(0), random_tree(0, dim=3))


def test_backtest_is_fit_then_score_over_stay():
    h = cg.fields.matched_cfg(0).rollout(5)
    report = cg.backtest(h, ["affine", "stay"], holdout=2)
    assert (report.index.name, list(report.index)) == ("predictor", ["stay", "affine"])
    by_hand = cg.score(h, cg.fit(h.truncate(3), "affine").rollout(5)).loc[4:].mean()
    pd.testing.assert_series_equal(report.loc["affine"][:4], by_hand, check_names=False)
    ancestors = [np.repeat(h.centres_at(3), 3**i, axis=0) - h.centres_at(3 + i) for i in (1, 2)]
    stay = np.mean([np.mean(moves**2) for moves in ancestors])
    assert report.skill.tolist() == pytest.approx([0, 1 - by_hand.mse / stay])


def test_backtest_uses_nothing_of_the_hidden_levels(monkeypatch):
    from cfgraph.predictors import _backtest

    fitted = []
    monkeypatch.setattr(
        _backtest, "fit", lambda *a, **k: fitted.append(cg.fit(*a, **k)) or fitted[-1]
    )
    points = np.random.default_rng(1).normal(size=(2000, 4))
    deep, shallow = cg.cluster(points, 3, 5), cg.cluster(points, 3, 3)
    assert deep.scale != shallow.scale
    assert not np.array_equal(deep.truncate(3).centres, shallow.centres)
    for h in (deep, deep.copy()):
        cg.backtest(h, [], holdout=2)
        assert fitted[-1].scale == shallow.scale
        np.testing.assert_array_equal(fitted[-1].observed.centres, shallow.centres)


def test_backtest_needs_a_level_to_learn_from():
    with pytest.raises(cg.CfgraphError, match="depth of at least 2"):
        cg.backtest(cg.fields.ifs("koch").rollout(1))


def test_backtest_leaves_early_leaves_alone():
    spine = np.arange(1, 41)  # A caterpillar: grown in full, its first leg has 2**39 feet.
    parents = np.concatenate([[-1], spine - 1, spine - 1])
    h = cg.Hierarchy.from_parents(parents, np.r_[0, spine, spine - 1.5][:, None], scale=1)
    report = cg.backtest(h, ["average"], holdout=1)
    assert report.loc["average", ["mse", "coverage", "skill"]].tolist() == pytest.approx([0, 1, 1])
