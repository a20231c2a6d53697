import math

import numpy as np
import pytest

import cfgraph as cg
from cfgraph.errors import InputError
from cfgraph.metrics.gromov_hausdorff import _endless, completions, regular
from cfgraph.metrics.gromov_hausdorff.upper import _matching
from cfgraph.metrics.spaces import measure
from tests.metrics import naive
from tests.trees import random_maps

pytestmark = pytest.mark.filterwarnings("ignore:.*empty cells")


@pytest.fixture(autouse=True)
def _small_rollouts(monkeypatch):
    monkeypatch.setattr(completions, "_MOST_NODES", 3000)


def dust(ratio, step):
    """Two maps of a line, whose edges on level l + 1 are ``step * ratio**l`` long."""
    return cg.fields.nested_ifs([([[ratio]], [-step]), ([[ratio]], [step])], [0.0])


def lopsided():
    return cg.fields.nested_ifs([([[0.8]], [1.0]), ([[0.05]], [-0.3])], [0.0])


def test_regular_fields_have_a_closed_form():
    a, b = (cg.fields.matched_cfg(0, scale=scale) for scale in (0.5, 0.25))
    for found, truth in [
        (cg.gromov_hausdorff(a, b, "tree", tol=1e-9), 1 - 1 / 3),
        (cg.gromov_hausdorff(a.rollout(3), a, "tree"), 1 / 8),
        (cg.gromov_hausdorff(a, b.rollout(0), "tree"), 1),
        (cg.gromov_hausdorff(dust(0.5, 1), dust(0.25, 1)), 2 - 4 / 3),
        (cg.gromov_hausdorff(dust(0.5, 0.5), dust(0.5, 7), ("pt", "tree")), 0),
        (cg.gromov_hausdorff(dust(0.5, 1).rollout(4), dust(0.5, 1)), 1 / 8),
    ]:
        assert found.lower <= truth <= found.upper <= found.lower + 1e-10
        assert (found.certified, found.upper_method) == (True, "levels")
    assert cg.gromov_hausdorff(a, a).upper == 0


def test_the_closed_form_holds_the_distance_between_small_regular_trees():
    rng, parents = np.random.default_rng(0), np.array([-1, 0, 0, 1, 1, 2, 2])
    for _ in range(12):
        a, b = (
            cg.Hierarchy.from_parents(parents, lengths=np.repeat(steps, [1, 2, 4]))
            for steps in rng.random((2, 3))
        )
        known = regular.interval(*(regular.describe(h, "length") for h in (a, b)))
        truth = naive.gromov_hausdorff(naive.matrix(a, "length"), naive.matrix(b, "length"))
        assert known.lower <= truth <= known.upper


def test_heights_that_cross_are_searched_within_the_closed_form():
    a, b = dust(0.5, 0.5), dust(0.2, 0.9)
    known = regular.interval(regular.describe(a, "pt"), regular.describe(b, "pt"))
    found = cg.gromov_hausdorff(a, b, effort=0)
    assert not known.meets
    assert known.lower <= found.lower <= found.upper <= known.upper


def test_only_regular_fields_are_taken_for_such():
    ragged = cg.Hierarchy.from_parents([-1, 0, 0, 1], [[0], [-1], [1], [-1.5]], scale=0.5)
    for side, metric in [
        (lopsided(), "pt"),
        (dust(0.5, 1), "cell"),
        (cg.fit(ragged, "average"), "tree"),
        (ragged, "tree"),
    ]:
        assert regular.describe(side, metric) is None


@pytest.mark.parametrize("seed", range(3))
def test_pieces_hold_what_deep_rollouts_show(seed):
    a, b = (cg.fields.nested_ifs(random_maps(seed + i, k=2)) for i in (0, 10))
    found = cg.gromov_hausdorff(a, b, effort=0.1)
    deep = cg.gromov_hausdorff(a.rollout(13), b.rollout(13), effort=0)
    tail = max(a.tail(13).upper, b.tail(13).upper)
    assert found.certified
    assert deep.lower - tail <= found.upper
    assert found.lower <= deep.upper + tail
    assert [len(set(nodes)) for nodes in found.correspondence.T] == [len(h) for h in found.rollouts]


def test_pieces_hold_a_closed_form_that_they_are_not_told(monkeypatch):
    monkeypatch.setattr(regular, "describe", lambda *_: None)
    found = cg.gromov_hausdorff(dust(0.5, 1), dust(0.25, 1), tol=0.02)
    assert found.lower <= 2 / 3 <= found.upper <= found.lower + 0.02
    assert found.upper_method == "all addresses"
    monkeypatch.setattr(_endless, "bracket", lambda *_: None)
    depths = []
    for tol in (0.5, 0.02):
        found = cg.gromov_hausdorff(dust(0.5, 1), dust(0.25, 1), tol=tol)
        assert found.lower <= 2 / 3 <= found.upper <= found.lower + tol
        depths.append(found.rollouts[0].depth)
    assert depths == [dust(0.5, 1).depth_within(tol / 4) for tol in (0.5, 0.02)]
    table = cg.compare_depths(dust(0.5, 1), [1, 3], "pt", tol=0.02)
    assert (table["gh_lower"] <= [1, 0.25]).all()
    assert (table["gh_upper"] >= [1, 0.25]).all()


def test_uneven_branches_stop_by_themselves():
    found = cg.gromov_hausdorff(lopsided(), lopsided().rollout(0), tol=1e-3)
    assert found.rollouts[0].depth > 30
    half_diameter = (5 + 0.3 + 0.05 * 5) / 2  # Down the slow map, and once down the other first.
    assert found.lower <= half_diameter <= found.upper <= found.lower + 1e-3


def test_a_tolerance_out_of_reach_gives_a_wider_interval_and_says_so():
    field = cg.fields.matched_cfg(0)
    with pytest.warns(cg.CfgraphWarning, match="tol is 1e-09: the largest rollout"):
        found = cg.gromov_hausdorff(field.rollout(2), field, tol=1e-9)
    with pytest.warns(cg.CfgraphWarning, match="tol is 1e-09: the largest rollout"):
        (row,) = cg.compare_depths(field, 2, "pt", tol=1e-9).itertuples()
    assert 0.2 < max(found.lower, row.gh_lower) < min(found.upper, row.gh_upper) < 0.26


@pytest.mark.parametrize(
    ("field", "metric"),
    [
        (cg.fields.matched_cfg(1, k=2), "tree"),
        (cg.fields.matched_cfg(1, k=2), "pt"),
        (cg.fields.admissible_cfg(k=2, dim=1), "cell"),
        (lopsided(), "pt"),
    ],
)
def test_a_fields_table_holds_what_a_deep_rollout_shows(field, metric):
    table = cg.compare_depths(field, [3, 0, 1], metric)
    deep, tail = cg.compare_depths(field.rollout(14), [3, 0, 1], metric), field.tail(14, metric)
    assert table.attrs == {"certified": True, "estimated": [], "completion": True}
    assert list(table) == list(deep)
    np.testing.assert_allclose(table[["nodes", "diameter"]], deep[["nodes", "diameter"]])
    assert (deep["hausdorff"] <= table["tail_bound"]).all()
    assert (table["hausdorff"] <= (deep["hausdorff"] + tail.upper) * (1 + 1e-9)).all()
    assert (table["gh_lower"] <= deep["gh_upper"] + tail.upper).all()
    assert (deep["gh_lower"] - tail.upper <= table["gh_upper"]).all()
    assert (table["gh_lower"] > 0).all()
    assert (table["gh_upper"] <= table["tail_bound"]).all()


def test_a_field_without_a_limit_is_infinitely_far():
    field = cg.fields.ifs("sierpinski")
    with pytest.warns(cg.CfgraphWarning, match="no limit.*nested=True"):
        table = cg.compare_depths(field, [2, 4], ["tree", "pt"])
    assert np.isinf(table[["hausdorff", "gh_lower", "gh_upper", "tail_bound"]]).all(axis=None)
    for other, lower in [(field.rollout(2), math.inf), (cg.fields.ifs("koch"), 0)]:
        with pytest.warns(cg.CfgraphWarning, match="no limit.*nested=True"):
            found = cg.gromov_hausdorff(field, other)
        assert (found.lower, found.upper) == (lower, math.inf)


def test_a_rule_without_a_bound_gives_an_estimate():
    field = cg.Field(lambda x: np.stack([np.cos(x), -np.ones_like(x)], axis=1), [0.0], 0.4)
    assert not cg.gromov_hausdorff(field, field.rollout(2)).certified
    assert cg.compare_depths(field, [1], ["tree", "pt"]).attrs["estimated"] == ["pt"]


def test_what_a_field_lacks_is_refused():
    with pytest.raises(InputError, match="needs a finite tree"):
        cg.compare_depths(lopsided(), quotient=True)


def test_a_fields_grown_edges_have_no_other_length_than_between_their_centres():
    field, top = lopsided(), lopsided().rollout(1)
    by_length, by_centres = (cg.gromov_hausdorff(field, top, m, tol=0.1) for m in ("length", "pt"))
    assert by_length == by_centres


@pytest.mark.parametrize(("k", "deepest"), [(3, 6), (10, 3), (11, 2)])
def test_a_fields_table_has_every_level_of_up_to_a_thousand_nodes(k, deepest):
    field = cg.fields.nested_ifs([([[0.05]], [slot / k]) for slot in range(k)])
    assert cg.compare_depths(field, metrics="tree")["depth"].tolist() == list(range(deepest + 1))


def test_a_short_tail_is_not_blamed_for_a_wide_interval():
    with pytest.warns(cg.CfgraphWarning, match="the searches found no closer"):
        completions.warn_if_wide(0.007, 1e-3, 0.0003)
    with pytest.warns(cg.CfgraphWarning, match="leaves a tail of 0.003"):
        completions.warn_if_wide(0.007, 1e-3, 0.003)


@pytest.mark.parametrize("trial", [0, 4])
def test_growing_only_wide_cells_leaves_no_more_than_its_tail(trial):
    field = cg.fields.matched_cfg(trial)
    piece, whole = completions.grow(field, "cell", 0.02, 30_000), measure(field.rollout(8), "cell")
    space, kept = whole.space, _matching.by_address(whole.space, piece.measured.space) >= 0
    assert piece.tail <= 0.02
    assert space.tree.propagate(np.where(kept, 0, space.weights)).max() <= piece.tail
    assert len(piece.rollout) < len(field.rollout(field.depth_within(0.02, "cell"))) / 2
    assert len(completions.grow(field, "cell", 1e-9, 1000).rollout) <= 100


def test_results_on_a_fitted_field_are_about_the_model():
    noise = cg.fit(cg.cluster(np.random.default_rng(0).normal(size=(900, 2)), 3, 3, scale=0.5))
    named = cg.fit(noise.observed, "average")
    for field, certified in ((noise, False), (named, True)):
        found = cg.gromov_hausdorff(field, dust(0.5, 1), "tree", effort=0)
        assert (found.certified, "about the fitted model" in repr(found)) == (certified, True)
        for other in (None, dust(0.5, 1)):
            attrs = cg.compare_depths(field, [1], "tree", against=other, effort=0).attrs
            assert (attrs["certified"], attrs["note"]) == (certified, found.note)
    assert cg.gromov_hausdorff(dust(0.5, 1), dust(0.25, 1)).note is None


def test_a_field_is_measured_by_its_own_lengths():
    seen = cg.Hierarchy.from_parents([-1, 0, 0], [[0], [-1], [1]], lengths=[0, 3, 7])
    field = cg.Field(dust(0.5, 1).rule, [0], 0.5, observed=seen)
    table = cg.compare_depths(field, [1, 30], "length")
    np.testing.assert_allclose(table["diameter"], [10, 12])
    np.testing.assert_allclose(table["gh_upper"], [1, 0.5**29], rtol=0.01)
    assert (table["gh_lower"] > 0.9 * table["gh_upper"]).all()
    found = cg.gromov_hausdorff(field, seen, "length")
    assert found.lower <= 1 <= found.upper < 1.05
