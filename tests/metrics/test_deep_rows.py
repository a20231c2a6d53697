"""Rows of ``compare_depths`` that are not rolled out, against rollouts and closed forms."""

import math

import numpy as np
import pytest

import cfgraph as cg
from cfgraph.errors import InputError
from cfgraph.metrics.depths import _chains, _sizes
from cfgraph.metrics.gromov_hausdorff import completions, regular
from tests.metrics import naive
from tests.rules.examples import MAKERS
from tests.trees import random_maps, random_tree

pytestmark = pytest.mark.filterwarnings("ignore:.*empty cells")


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(completions, "_MOST_NODES", 2000)


@pytest.fixture
def _no_rollouts(monkeypatch):
    """Every truncation under the first level counts as too large."""
    monkeypatch.setattr(_sizes, "_MOST_NODES", 0)
    monkeypatch.setattr(_sizes, "_MOST_CELLS", 0)


def similitudes(ratios, seed=0):
    shifts = np.random.default_rng(seed).uniform(-1, 1, (len(ratios), 2))
    return cg.fields.nested_ifs([(r * np.eye(2), b) for r, b in zip(ratios, shifts, strict=True)])


@pytest.mark.usefixtures("_no_rollouts")
@pytest.mark.parametrize("seed", range(2))
def test_rows_and_chains_hold_the_exact_distance_of_small_trees(seed):
    rng, shares = np.random.default_rng(seed), []
    for _ in range(25):
        parents = [-1, 0, 0, *(rng.integers(max(v - 3, 1), v) for v in range(3, 9))]
        levels = cg.Hierarchy.from_parents(parents)
        sizes = rng.choice([1.0, 2.0], 9) if rng.integers(2) else rng.uniform(0.3, 2, 9)
        lengths = sizes * rng.choice([0.3, 0.6]) ** levels.node_levels
        h = cg.Hierarchy.from_parents(levels.parents, lengths=lengths)
        field, depth = (
            cg.Field(naive.Listed(h), [0.0], 1),
            max(h.depth - int(rng.integers(1, 3)), 2),
        )
        top, whole = naive.matrix(h.truncate(depth), "length"), naive.matrix(h, "length")
        truth = naive.gromov_hausdorff(top, whole)
        (row,) = cg.compare_depths(field, [depth], "pt").itertuples()
        assert row.gh_lower <= truth <= row.gh_upper
        assert row.diameter == pytest.approx(top.max())
        if truth:
            paths = completions.paths_of(field, "pt")
            shares.append(
                _chains.by_chains(paths, paths.longest(depth), depth, 0, math.inf) / truth
            )
    assert 0.5 < np.median(shares) / 2 <= max(shares) / 2 <= 1


@pytest.mark.usefixtures("_no_rollouts")
@pytest.mark.parametrize(
    "make",
    [
        *(lambda seed=seed: cg.fields.nested_ifs(random_maps(seed, k=2)) for seed in range(4)),
        lambda: similitudes([0.5, 0.25]),
        lambda: cg.fields.nested_ifs(random_maps(5, k=2), p=1),
        lambda: cg.fields.matched_cfg(1, k=2),
        lambda: cg.fields.admissible_cfg(k=2),
        lambda: cg.fit(random_tree(0, 12, k=2), "average"),
    ],
)
@pytest.mark.parametrize("metric", ["pt", "tree"])
def test_searched_rows_hold_what_rollouts_show(make, metric, monkeypatch):
    monkeypatch.setattr(regular, "describe", lambda *_: None)
    field, depths = make(), [6, 3]
    table = cg.compare_depths(field, depths, metric)
    seen = cg.compare_depths(field.rollout(12), depths, metric, effort=0)
    rest = field.tail(12, metric).upper
    assert table.attrs["certified"]
    np.testing.assert_allclose(table[["nodes", "diameter"]], seen[["nodes", "diameter"]])
    assert (seen["hausdorff"] <= table["tail_bound"]).all()
    assert (table["gh_lower"] <= seen["gh_upper"] + rest).all()
    assert (seen["gh_lower"] - rest <= table["gh_upper"]).all()


@pytest.mark.usefixtures("_no_rollouts")
@pytest.mark.parametrize("name", ["resampled", "user's pruning", "user's state, anchored"])
def test_what_cannot_be_known_does_not_cost_the_table(name):
    field = MAKERS[name]()
    table = cg.compare_depths(field, [1, 4], ["tree", "pt"], effort=0)
    seen = cg.compare_depths(field.rollout(4), [1, 4], ["tree", "pt"], effort=0)
    for column in ("nodes", "diameter"):
        assert (table[column].isna() | np.isclose(table[column], seen[column])).all()
    assert (table["gh_lower"] <= table["gh_upper"]).all()


def test_the_tree_metric_is_exact_at_any_depth():
    field = cg.fields.admissible_cfg()
    table, s = cg.compare_depths(field, [30, 2, 20, 100], ["tree"]), field.scale
    tails = s ** (table["depth"] + 1) / (1 - s)
    for column in ("hausdorff", "gh_lower", "gh_upper", "tail_bound"):
        np.testing.assert_allclose(table[column], tails, rtol=1e-12)
    np.testing.assert_allclose(table["diameter"], 2 * (s / (1 - s) - tails))
    assert table["nodes"].tolist() == [float((3 ** (d + 1) - 1) // 2) for d in (30, 2, 20, 100)]
    assert cg.compare_depths(field, [2, 30], ["tree"])["nodes"].dtype == np.int64


@pytest.mark.parametrize(
    "make",
    [
        lambda: cg.fields.admissible_cfg(k=2),
        lambda: cg.fields.ifs("koch", nested=True),
        lambda: similitudes([0.5, 0.25, 0.25]),
        lambda: similitudes([0.1, 0.07]),
    ],
)
def test_deep_rows_stay_narrow_past_the_digits_of_a_diameter(make):
    table = cg.compare_depths(make(), [30, 60], ["pt"])
    assert (table["gh_lower"] <= table["gh_upper"]).all()
    assert (table["gh_upper"] <= 1.5 * table["gh_lower"]).all()


def test_a_depth_past_the_range_of_floats_is_answered_at_once():
    table = cg.compare_depths(similitudes([0.5, 0.25]), [10**9], ["tree", "pt", "cell"])
    assert table["nodes"][:2].tolist() == [math.inf] * 2
    assert (table["gh_lower"].max(), table["gh_upper"].max() < 1e-100) == (0, True)


def test_deep_cells_have_only_their_bound():
    field = cg.fields.admissible_cfg()
    (row,) = cg.compare_depths(field, [20], ["cell"]).itertuples()
    assert np.isnan([row.nodes, row.diameter]).all()
    assert (row.gh_lower, row.gh_upper) == (0, field.tail(20, "cell").upper)


def test_a_deep_row_of_a_field_without_a_limit():
    with pytest.warns(cg.CfgraphWarning, match="no limit"):
        table = cg.compare_depths(cg.fields.ifs("sierpinski"), [2, 25], ["tree", "pt"])
    assert np.isinf(table[["gh_lower", "gh_upper"]]).all(axis=None)
    assert table["diameter"][:2].tolist() == [4, 50]


class TestAgainst:
    def test_trees_are_compared_as_their_truncations_are(self):
        a, b = random_tree(0, 25), random_tree(1, 12)
        table = cg.compare_depths(a, against=b)
        assert table.columns.tolist() == ["metric", "depth", "gh_lower", "gh_upper"]
        assert len(table) == 3 * (max(a.depth, b.depth) + 1)
        for row in table.itertuples():
            pair = (h.truncate(min(row.depth, h.depth)) for h in (a, b))
            found = cg.gromov_hausdorff(*pair, row.metric)
            assert max(row.gh_lower, found.lower) <= min(row.gh_upper, found.upper)
            assert row.gh_upper <= found.upper + 1e-9

    @pytest.mark.usefixtures("_no_rollouts")
    @pytest.mark.parametrize("metric", ["pt", "cell"])
    @pytest.mark.parametrize("finite", [False, True])
    def test_rows_borrowed_from_the_limit_hold_what_rollouts_show(self, metric, finite):
        a, b = (cg.fields.nested_ifs(random_maps(seed, k=2)) for seed in (0, 1))
        other = b.rollout(4) if finite else b
        table = cg.compare_depths(a, [7, 1, 3, math.inf], metric, against=other, effort=0)
        for row in table[:3].itertuples():
            pair = a.rollout(int(row.depth)), b.rollout(int(min(row.depth, 4 if finite else 7)))
            found = cg.gromov_hausdorff(*pair, metric, effort=0.1)
            assert max(row.gh_lower, found.lower) <= min(row.gh_upper, found.upper)
        limit = cg.gromov_hausdorff(a, other, metric, effort=0)
        assert table.iloc[-1].tolist() == [metric, math.inf, limit.lower, limit.upper]

    def test_two_fields_end_with_their_limit(self):
        a, b = (cg.fields.matched_cfg(0, scale=scale) for scale in (0.5, 0.25))
        table = cg.compare_depths(a, metrics="tree", against=b)
        assert table["depth"].tolist() == [*range(7), math.inf]
        truth = 1 - 0.5 ** table["depth"] - (1 - 0.25 ** table["depth"]) / 3
        np.testing.assert_allclose(table[["gh_lower", "gh_upper"]].T, [truth] * 2, atol=1e-11)
        for twin, metrics in ((a, ["pt", "cell"]), (cg.fields.matched_cfg(1), ["tree"])):
            table = cg.compare_depths(a, [3, 50, math.inf], metrics, against=twin)
            assert not table["gh_upper"].any()

    def test_fields_without_a_limit_keep_their_first_rows(self):
        a, b = cg.fields.ifs("sierpinski"), cg.fields.ifs("koch")
        with pytest.warns(cg.CfgraphWarning, match="no limit"):
            table = cg.compare_depths(a, [1, 30, math.inf], "pt", against=b)
        assert np.isinf(table["gh_upper"]).tolist() == [False, True, True]
        assert not table["gh_lower"].isna().any()

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"depths": [math.inf]}, "must be finite"),
            ({"depths": [math.nan]}, "each of depths"),
            ({"depths": [-1]}, "each of depths"),
            ({"quotient": True}, "cannot be used with against"),
            ({"against": "other.swc"}, "got"),
        ],
    )
    def test_refusals(self, options, message):
        with pytest.raises(InputError, match=message):
            cg.compare_depths(random_tree(0), **{"against": random_tree(1), **options})
