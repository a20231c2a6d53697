"""The parts of a trained field: drawn points, codebooks, and the quick ways down them."""

import copy
import subprocess
import sys

import numpy as np
import pytest

import cfgraph as cg
from cfgraph.fields import _descent
from cfgraph.quantisation import _learn
from cfgraph.quantisation._augment import Augmenter, _lowest
from cfgraph.quantisation._books import Books, in_eight_bits
from cfgraph.quantisation._codebooks import _descend_and_learn


def curve(n, seed):
    """A noisy loop in six dimensions, whose direction changes within any cell."""
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, (n, 1)) * [1, 4, 9]
    return np.hstack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.01, (n, 6))


def fitted(method):
    model = cg.FieldClustering(4, 4, method=method, max_epochs=5, random_state=0)
    return model.fit(curve(1000, 0)).field_


@pytest.fixture(scope="module", params=["network", "local"])
def field(request):
    return fitted(request.param)


@pytest.mark.parametrize("k", [2, 8, 19])
def test_the_nearest_code_is_that_of_a_plain_search(k):
    rng = np.random.default_rng(k)
    books = Books(*in_eight_bits(rng.standard_normal((5, k, 11), dtype=np.float32)))
    left, rows = rng.standard_normal((300, 11)), rng.integers(5, size=300)
    offsets = left[:, None] + 0.7 * books.steps(rows)
    expected = np.linalg.norm(offsets, axis=2).argmin(axis=1)
    assert np.array_equal(books.take_nearest(left, rows, -0.7), expected)
    np.testing.assert_allclose(left, offsets[np.arange(300), expected], atol=1e-14)


def test_equal_codes_tie_to_the_lowest_slot():
    codes = np.zeros((1, 19, 2))
    codes[0, [3, 9, 18]] = 1
    slots = Books(codes, np.ones(1)).take_nearest(np.array([[1.0, 1], [0, 0]]), np.zeros(2, int))
    assert slots.tolist() == [3, 0]


def test_eight_bits_keep_codebooks_of_any_size():
    sizes = np.array([1e-20, 0, 1, 1e20], dtype=np.float32)[:, None, None]
    codebooks = sizes * np.random.default_rng(0).uniform(-1, 1, (4, 5, 3)).astype(np.float32)
    again = Books(*in_eight_bits(codebooks)).steps(np.arange(4))
    assert (np.abs(again - codebooks) <= sizes / 254).all()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"scale": 0.7},
        {"root": np.full(6, 0.1)},
        {"p": 1},
        {"observed": cg.cluster(curve(50, 2), 4, 2, scale=0.5)},
    ],
    ids=lambda settings: "".join(settings) or "as trained",
)
def test_a_rules_own_descent_is_that_of_refining_each_node(field, settings, monkeypatch):
    field, points = copy.copy(field), curve(1100, 1)
    for name, value in settings.items():
        setattr(field, name, value)
    quick = field.encode(points, 16)  # Past the levels whose steps are fitted.
    monkeypatch.setattr(_descent, "_greedy_rule", lambda *_: None)
    assert np.array_equal(quick, field.encode(points, 16))


def test_a_greedy_encoding_refines_no_node(field, monkeypatch):
    monkeypatch.setattr(_descent, "descend", None)
    assert field.encode(curve(5, 1), 4).shape == (5, 4)


def test_codebooks_of_their_own_lower_the_error(monkeypatch):
    with_own = fitted("network")
    monkeypatch.setattr(_learn, "_OWN_FROM", 10**6)
    shared = fitted("network")
    assert with_own.rule.config["own"]
    ours, theirs = (cg.quantisation_error(f, curve(1000, 1))["mse"][3] for f in (with_own, shared))
    assert ours < 0.8 * theirs


def test_codebooks_that_do_not_fit_their_tree_are_refused():
    rule = fitted("local").rule
    for part in ({"top": 3}, {"codes": rule.codes[:, 1:]}, {"sizes": rule.sizes[1:]}):
        with pytest.raises(cg.CfgraphError, match="do not fit"):
            rule.from_parameters(rule.parameters() | part)


def test_untrained_levels_gain_in_many_dimensions():
    seen, new = np.random.default_rng(0).standard_normal((2, 600, 24))
    field = cg.FieldClustering(8, 3, method="local", random_state=0).fit(seen).field_
    errors = cg.quantisation_error(field, new, 7)["mse"].to_numpy()
    assert (errors[4:] < 0.96 * errors[3:-1]).all()


def test_drawn_points_keep_to_the_plane_and_spread_of_their_neighbours():
    rng = np.random.default_rng(0)
    plane = rng.standard_normal((16, 2)) @ [[1, 0, 1], [0, 2, 0]]
    drawn = Augmenter(plane, np.zeros(16, int), np.array([9.0]), rng)(np.tile(np.arange(16), 2000))
    np.testing.assert_allclose(drawn[:, 0], drawn[:, 2], atol=1e-5)
    np.testing.assert_allclose(drawn.mean(axis=0), plane.mean(axis=0), atol=0.05)
    np.testing.assert_allclose(drawn.std(axis=0), plane.std(axis=0), rtol=0.03)


def test_the_local_method_loads_no_torch():
    script = (
        "import sys, cfgraph as cg\n"
        "cg.FieldClustering(2, 2, method='local').fit([[0.0], [1.0], [5.0]]).score([[2.0]])\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("values", [1, 3, 1000])
def test_the_lowest_scores_are_found_among_ties(values):
    scores = np.random.default_rng(0).integers(values, size=(50, 40)).astype(float)
    columns = _lowest(scores, 16)
    assert (np.diff(columns) > 0).all()
    chosen = np.take_along_axis(scores, columns, axis=1)
    np.testing.assert_array_equal(np.sort(chosen), np.sort(scores)[:, :16])


@pytest.mark.parametrize("k", [2, 4, 7])
def test_learning_agrees_with_a_naive_loop(k):
    rng = np.random.default_rng(k)
    points, books = (rng.standard_normal(shape, np.float32) for shape in [(40, 11), (1 + k, k, 11)])
    expected, wins = books.astype(float), np.full((1 + k, k), 8.0)
    for point in points:
        cell = np.linalg.norm(point - expected[0], axis=1).argmin()
        gaps = point - expected[0, cell] - expected[1 + cell]
        slot = np.linalg.norm(gaps, axis=1).argmin()
        wins[1 + cell, slot] += 1
        expected[1 + cell, slot] += 2 / wins[1 + cell, slot] * gaps[slot]
    firsts, limits = np.array([0, 1, 1 + k]), np.full(k, np.inf)
    _descend_and_learn(points, books, firsts, 1, limits, np.full_like(wins, 8), 2.0)
    np.testing.assert_allclose(books, expected, atol=1e-5)
