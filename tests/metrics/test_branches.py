"""Pairing branches, and following two fields' paths, against trying every correspondence."""

import itertools

import numpy as np
import pytest

import cfgraph as cg
from cfgraph.metrics.gromov_hausdorff import _endless, _finite, completions
from cfgraph.metrics.gromov_hausdorff.lower import Outline, _branches, _placements, by_branches
from cfgraph.metrics.gromov_hausdorff.upper import correspondences
from cfgraph.metrics.spaces import TreeSpace, measure
from cfgraph.tree import Tree
from tests.metrics import naive
from tests.trees import random_maps


def shrinking(rng, n):
    """A bushy tree whose edges are shorter on each level, so that some are long and some not."""
    parents = [-1, *(rng.integers(node // 4, (node + 1) // 2) for node in range(1, n))]
    tree = Tree.ordered(np.array(parents))[0]
    weights = rng.uniform(0.3, 1, n) * rng.uniform(0.3, 1) ** tree.node_levels
    return TreeSpace(tree, np.r_[0, weights[1:]], tree.ranks)


def relative(rng, a):
    """The same shape with other weights and another root, or sometimes another tree."""
    if not rng.integers(5):
        return shrinking(rng, len(a) - 1)
    noise = np.exp(rng.choice([0.05, 0.3, 1]) * rng.normal(size=len(a)))
    return TreeSpace(a.tree, a.weights * noise, a.slots).rerooted(int(rng.integers(len(a))))[0]


def dense(space):
    return space.table(*[np.arange(len(space))] * 2)


def listed(space):
    h = cg.Hierarchy.from_parents(space.tree.parents, lengths=space.weights)
    return cg.Field(naive.Listed(h), [0.0], 1)


@pytest.mark.parametrize("seed", range(3))
def test_no_placement_falls_short_by_less_than_the_bound(seed):
    rng, met = np.random.default_rng(seed), []
    for _ in range(40):
        a, b, limit = shrinking(rng, 8), shrinking(rng, 7), rng.uniform(0, 0.6)
        points, x, y = rng.choice(8, 4, replace=False), dense(a), dense(b)
        depths, apart = x[0, points], x[np.ix_(points, points)]
        items = _placements.Items.of(depths, (depths[:, None] + depths - apart) / 2, depths >= 0)
        tries = np.array(list(itertools.product(range(7), repeat=4)))
        fits = (apart - y[tries[:, :, None], tries[:, None]]).max(axis=(1, 2)) <= limit
        truth = (depths - y[0, tries[fits]]).max(axis=1).min(initial=np.inf)
        arrays = b.tree.parents, b.weights, np.zeros(7), np.ones(7, dtype=bool)
        found = _placements.shortfalls(*arrays, items, np.full((4, 7), np.inf), limit)[0]
        assert found <= truth + 1e-12
        met.append(np.isclose(found, truth))
    assert np.mean(met) > 0.7


@pytest.mark.parametrize(("nodes", "items"), [(100, 9), (100, 2), (4, 9)])
def test_branches_never_pass_the_distance_and_often_come_near(nodes, items, monkeypatch):
    monkeypatch.setattr(_branches, "_MOST_NODES", nodes)
    monkeypatch.setattr(_branches, "_MOST_ITEMS", items)
    rng, shares = np.random.default_rng(nodes + items), []
    for _ in range(50):
        a = shrinking(rng, 6)
        b = relative(rng, a)
        truth = 2 * naive.gromov_hausdorff(dense(a), dense(b))
        outlines = [Outline.of(x, truth * rng.choice([0, 1, 5])) for x in (a, b)]
        for more in (1e-9, 0.1, 0.5):
            assert not _branches.rules_out(*outlines, truth * (1 + more))
        shares.append(by_branches(*outlines, 0.0, truth, 0.05) / truth)
    assert np.median(shares) > (0.85 if (nodes, items) == (100, 9) else 0)


@pytest.mark.parametrize("seed", range(2))
def test_branches_never_rule_out_a_correspondence_that_was_found(seed):
    rng, shares = np.random.default_rng(seed), []
    for _ in range(15):
        a = shrinking(rng, 30)
        b = relative(rng, a)
        most = _finite.bracket(*sorted((a, b), key=len), effort=0.2).best.distortion
        outlines = [Outline.of(x, most * rng.choice([1, 5])) for x in (a, b)]
        assert not _branches.rules_out(*outlines, most * (1 + 1e-9))
        shares.append(by_branches(*outlines, 0.0, most, 0.05) / most)
    assert np.median(shares) > 0.7


@pytest.mark.parametrize("width", [1, 2, 100])
def test_paths_hold_the_exact_distance_between_small_fields(width, monkeypatch):
    monkeypatch.setattr(_endless, "_WIDTH", width)
    monkeypatch.setattr(_endless, "_LEAST_WIDTH", width)
    rng = np.random.default_rng(width)
    for _ in range(20):
        a = shrinking(rng, 6)
        b = relative(rng, a)
        paths = [completions.paths_of(listed(x), "pt") for x in (a, b)]
        found = _endless.bracket(*paths, None, 1e-9)
        assert found == _endless.bracket(*paths[::-1], None, 1e-9)
        assert found.lower <= naive.gromov_hausdorff(dense(a), dense(b)) <= found.upper
        by_address = correspondences.of_addresses(a, b).distortion / 2
        assert by_address <= found.upper <= (1.021 * by_address if width == 100 else np.inf)


@pytest.mark.parametrize("seed", range(3))
def test_close_fields_are_told_apart_with_no_large_rollout(seed):
    maps = random_maps(seed, k=2)
    a, b = (cg.fields.nested_ifs([(x * m, v) for m, v in maps]) for x in (1, 0.99))
    found = cg.gromov_hausdorff(a, b)
    assert (found.certified, found.upper_method) == (True, "all addresses")
    assert max(map(len, found.rollouts)) < 3000
    deep = (measure(field.rollout(16), "pt").space for field in (a, b))
    assert correspondences.of_addresses(*deep).distortion / 2 <= found.upper <= 1.2 * found.lower


def test_a_field_is_not_told_apart_from_its_own_maps_in_another_order(monkeypatch):
    monkeypatch.setattr(completions, "_MOST_NODES", 3000)
    maps = random_maps(0, k=2)
    a, same, other = (cg.fields.nested_ifs(x, [0.0, 0.0]) for x in (maps, maps, maps[::-1]))
    for b in (same, other):
        found = cg.gromov_hausdorff(a, b)
        assert 0 == found.lower < found.upper <= 0.002 * a.tail(0).upper


def test_large_trees_have_their_branches_paired():
    field = cg.fields.matched_cfg(101)
    a, b = (measure(x.rollout(6), "pt").space for x in (field, cg.fit(field.rollout(3), "average")))
    found = _finite.bracket(a, b)
    assert found.lower <= found.upper <= 1.2 * found.lower
