"""Each closed form, against fields that are measured."""

import itertools
import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import cfgraph as cg
from cfgraph import theory
from cfgraph.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*empty cells")

METRICS = ("tree", "pt", "cell")
TURN = np.array([[0.0, -1.0], [1.0, 0.0]])
TRIANGLE = np.array([[1.0, 0.0], [-0.5, math.sqrt(0.75)], [-0.5, -math.sqrt(0.75)]])


def twisting(scale, size=1.0, p=2):
    """Stretches from 0.8 to 1; A1, A2 and sigma are √2, √8 and 0.3-Lipschitz."""
    return cg.fields.cfg(
        lambda x: x[:, :1, None] * TURN,
        lambda x: 2 * x[:, 1:, None] * TURN,
        lambda x: 0.9 + 0.1 * np.sin(3 * x),
        size * TRIANGLE,
        scale=scale,
        p=p,
    )


def facts(h):
    return {name: getattr(h, name) for name in ("scale", "radius", "residual_bound", "dim", "p")}


@pytest.fixture(
    scope="module",
    params=[
        lambda: cg.fields.admissible_cfg(0),
        lambda: cg.fields.admissible_cfg(1, k=2, dim=1),
        lambda: twisting(0.35),
        lambda: twisting(0.35, size=0.2),
        lambda: twisting(0.2, size=0.6),
    ],
)
def deep(request):
    return request.param().rollout(7)


@pytest.mark.parametrize("metric", METRICS)
def test_the_tree_metric_dominates_21(deep, metric):
    h = deep.truncate(4)
    most = theory.domination(metric, **facts(h)) * cg.distance_matrix(h, "tree")
    assert (cg.distance_matrix(h, metric) <= most * (1 + 1e-12)).all()


@pytest.mark.parametrize(("p", "kappa"), [(1, 2**0.5), (1.5, 2 ** (1 / 6)), (3, 1), (np.inf, 1)])
def test_domination_in_other_norms_20(p, kappa):
    h = twisting(0.5, p=p).rollout(4)
    c = theory.domination("pt", **facts(h))
    ratios = cg.distance(h, range(1, len(h)), h.parents[1:]) / 0.5 ** h.node_levels[1:]
    assert c == pytest.approx(kappa)
    assert 0.9 * c < ratios.max() <= c


def test_tail_bounds_23_25_34_35(deep):
    for row in cg.compare_depths(deep).itertuples():
        bound = theory.tail_bound(row.metric, row.depth, **facts(deep))
        assert max(row.hausdorff, row.gh_upper) <= bound == row.tail_bound
        if row.metric == "tree":  # Here the bound is attained in the limit.
            assert row.hausdorff + theory.tail_bound("tree", 7, **facts(deep)) == pytest.approx(
                bound
            )


@pytest.mark.parametrize("metric", ["pt", "cell"])
@pytest.mark.parametrize("depth", [1, 2, 4])
def test_gaps_to_the_tree_metric_24_and_26_to_30(deep, metric, depth):
    h = deep.truncate(depth)
    low, high = theory.tree_gap(metric, depth, **facts(h))
    found = cg.gromov_hausdorff(h, h, ("tree", metric))
    assert low - 1e-12 <= found.lower <= found.upper <= high + 1e-12
    low, high = theory.tree_gap(metric, depth, **facts(h), completion=True)
    found = cg.gromov_hausdorff(h, deep, ("tree", metric))
    assert low - 1e-12 <= found.lower <= found.upper <= high + 1e-12


def test_the_gaps_are_the_papers_formulas():
    s, size, depth = 0.5, 0.2, 3
    known = {"scale": s, "radius": size, "residual_bound": size}
    height, c = s * (1 - s**depth) / (1 - s), 2 * size**2 / s
    assert theory.tree_gap("pt", depth, **known)[0] == pytest.approx((1 - size) * height)
    assert theory.tree_gap("cell", depth, **known) == pytest.approx(((1 - c) * height, height))
    pt, cell = (theory.tree_gap(m, depth, **known, completion=True) for m in ("pt", "cell"))
    assert pt[0] == pytest.approx((s * (1 - size) - s ** (depth + 1)) / (1 - s))
    assert cell[0] == pytest.approx((s - 2 * size**2 - s ** (depth + 1)) / (1 - s))
    assert cell[1] == pytest.approx(height + 2 * size**2 * s**depth / (1 - s))
    assert theory.tree_gap("cell", 1, scale=0.5, radius=1) == (0, 1.5)


def test_series_diverge_at_scale_1():
    assert theory.tail_bound("tree", 3, scale=1) == math.inf
    assert theory.tree_gap("pt", 3, scale=1, residual_bound=0.5) == (1.5, 3)
    assert theory.tree_gap("pt", 3, scale=1, residual_bound=0.5, completion=True) == (0, math.inf)


@pytest.mark.parametrize("eps", [0.9, 0.2, 0.03])
def test_a_rollout_within_eps_is_theorem_4_1(eps):
    field = cg.fields.admissible_cfg(2)
    depth, known = field.rollout_within(eps).depth, {"scale": field.scale, "radius": 1.0}
    assert depth == theory.depth_within(eps, **known)
    assert theory.tail_bound("cell", depth, **known) <= eps
    assert depth == 2 or theory.tail_bound("cell", depth - 1, **known) > eps
    assert cg.compare_depths(field.rollout(8), depth, "cell")["hausdorff"].item() <= eps


def test_the_width_order_follows_the_number_of_nodes():
    field = cg.fields.admissible_cfg(k=2)
    ratios = [
        len(field.rollout_within(eps)) / theory.network_orders(eps, k=2, scale=field.scale).width
        for eps in np.logspace(-1, -3, 7)
    ]
    assert max(ratios) / min(ratios) < 2.2  # Depths are whole numbers, which costs a factor of K.
    assert theory.network_orders(0.25, k=4, scale=0.5, aspect=16) == pytest.approx((16, 192))
    assert theory.network_orders(1e-9, k=16, scale=0.999).width == math.inf


def test_the_lipschitz_constant_16():
    field, rng = twisting(0.5, size=0.7), np.random.default_rng(0)
    bound = theory.lipschitz_constant(2**0.5, 8**0.5, 0.3, packing_radius=0.7)
    x, step = rng.uniform(-0.7, 0.7, (2000, 2)), 1e-3 * rng.normal(size=(2000, 2))
    change = np.linalg.norm(field.residuals(x + step) - field.residuals(x), axis=2).max(axis=1)
    assert bound / 3 < (change / np.linalg.norm(step, axis=1)).max() <= bound


@pytest.mark.parametrize(
    ("scale", "separated"), [(0.1, True), (0.25, True), (0.33, False), (0.6, False)]
)
def test_level_separation_18_and_corollary_c7(scale, separated):
    known = {
        "scale": scale,
        "separation": 0.8 * math.sqrt(3),
        "residual_bound": 1.0,
        "lipschitz": theory.lipschitz_constant(2**0.5, 8**0.5, 0.3),
    }
    measured = cg.admissibility(twisting(scale).rollout(6))["level_separation"]
    bounds = [theory.level_separation(level, **known) for level in range(1, 7)]
    assert (bounds <= measured[1:]).all()
    assert theory.stays_separated(**known) == separated
    if separated:
        assert bounds == pytest.approx(known["separation"] * scale ** np.arange(1, 7))


@pytest.mark.parametrize("scale", [0.15, 0.35])
def test_sibling_cells_are_apart_proposition_a2(scale):
    h = twisting(scale).rollout(3)
    for parent in range(13):
        for u, v in itertools.combinations(h.successors(parent), 2):
            level = h.nodes[u]["level"]
            own = math.dist(h.centres[u], h.centres[v]) / scale**level
            low, high = theory.cell_separation(level, scale=scale, separation=own, radius=h.radius)
            gap = h.nodes[u]["cell"].hausdorff(h.nodes[v]["cell"])
            assert low <= gap <= high


@pytest.mark.parametrize(("x", "claimed"), [(1.0, 1), (5.0, 5)])
def test_proposition_a2_is_sharp_and_needs_centres_in_their_parents_cell(x, claimed):
    h = cg.Hierarchy.from_parents([-1, 0, 0], [[0.0], [-x], [x]], scale=1, radius=1)
    assert theory.cell_separation(1, scale=1, separation=2 * x, radius=1)[0] == claimed
    assert h.nodes[1]["cell"].hausdorff(h.nodes[2]["cell"]) == pytest.approx(1)


def test_the_memorising_size_is_lemma_c5():
    n, d, count, aspect = 3, 20, 40, 7.0
    log = math.log
    c = (2 * log(5 * math.sqrt(2 * math.pi)) + 1.5 * log(n) - 0.5 * log(n + 1)) / (2 * log(2))
    bracket = 1 + log(2) / log(count) * (c + log(count**2 * aspect) / log(2))
    inner = math.sqrt(count * log(count)) * bracket
    parameters = count * (11 / 4 * d * count**2 - 1) * (d + inner * d * (1 + d))
    size = theory.memorising_size(count, inputs=n, outputs=d, aspect=aspect)
    assert size == pytest.approx((n * (count - 1) + d, count * (1 + inner), parameters))


@pytest.mark.parametrize(("first", "last"), [(0, 2), (0, 5), (2, 5), (4, 5)])
def test_a_window_is_enough_for_its_parents_proposition_c6(first, last):
    h = cg.fields.matched_cfg(1).rollout(last)
    parents = h.centres[(first <= h.node_levels) & (h.node_levels < last)]
    known = {"k": 3, "dim": 2, "scale": h.scale, "residual_bound": h.residual_bound}
    bound = theory.window_size(first, last, **known, gap=pdist(parents).min())
    aspect = theory.aspect_ratio(parents)
    needed = theory.memorising_size(len(parents), inputs=2, outputs=6, aspect=aspect)
    assert bound.width == needed.width
    assert needed.depth <= bound.depth < 1.5 * needed.depth
    assert needed.parameters <= bound.parameters
    # Our own network is exact on them too, and no larger.
    field = cg.fit(h, "memoriser")
    np.testing.assert_allclose(field.rollout(last, anchored=False).centres, h.centres, atol=1e-12)
    assert sum(p.numel() for p in field.rule.parameters()) < bound.parameters
    assert first or field.rule.ramps.out_features <= bound.width


def test_one_level_takes_a_polynomial_size_corollary_c7():
    scale, separation, levels = 0.25, 0.8 * math.sqrt(3), np.array([2, 5, 10, 20, 40])
    h, known = twisting(scale).rollout(5), {"k": 3, "dim": 2, "scale": scale, "residual_bound": 1}
    assert all(pdist(h.centres_at(n)).min() >= separation * scale**n for n in range(1, 6))
    sizes = [theory.window_size(n, n + 1, **known, gap=separation * scale**n) for n in levels]
    orders = 3.0 ** np.outer(levels, [1, 1.5, 3.5]) * np.sqrt(levels[:, None]) ** [0, 1, 1]
    ratios = np.array(sizes) / orders
    assert (ratios.max(axis=0) < 2 * ratios.min(axis=0)).all()


@pytest.mark.parametrize(("n", "dim"), [(2, 1), (3000, 2), (1500, 20)])
def test_aspect_ratio(n, dim):
    points = np.random.default_rng(0).normal(size=(n, dim))
    expected = pdist(points).max() / pdist(points).min()
    assert theory.aspect_ratio(np.r_[points, points[:2]]) == pytest.approx(expected)


@pytest.mark.parametrize("dim", [1, 2, 3, 8])
@pytest.mark.parametrize(("k", "separation"), [(2, 1.0), (2, 1.7), (4, 0.3)])
def test_packing_probability_against_sampling(dim, k, separation):
    draws = np.random.default_rng(0).normal(size=(20_000, k, dim))
    draws /= np.linalg.norm(draws, axis=2, keepdims=True)
    i, j = np.triu_indices(k, 1)
    share = (np.linalg.norm(draws[:, i] - draws[:, j], axis=2).min(axis=1) >= separation).mean()
    bound = theory.packing_probability(dim, k, separation)
    assert bound == pytest.approx(share, abs=0.012) if k == 2 else bound <= share + 0.012


@pytest.mark.parametrize(("dim", "separation"), [(2, 0.01), (3, 0.1), (8, 0.5), (2, 1.9), (1, 3)])
def test_the_capacity_is_the_most_that_is_likely_enough(dim, separation):
    k = theory.packing_capacity(dim, separation, 0.8)
    assert theory.packing_probability(dim, k + 1, separation) < 0.8
    assert k == 1 or theory.packing_probability(dim, k, separation) >= 0.8
    draws = np.random.default_rng(0).normal(size=(500, k, dim))
    draws /= np.linalg.norm(draws, axis=2, keepdims=True)
    assert np.mean([(pdist(draw) >= separation).all() for draw in draws]) > 0.76


@pytest.mark.parametrize("dim", [3, 4, 5])
def test_n_log_n_directions_are_apart_from_four_dimensions_corollary_e5(dim):
    n = 10**6
    assert (theory.packing_capacity(dim, 1 / n, 0.999) > n * math.log(n)) == (dim >= 4)
    growth = theory.packing_capacity(dim, 1 / (4 * n)) / theory.packing_capacity(dim, 1 / n)
    assert growth == pytest.approx(2 ** (dim - 1), rel=1e-5)


def test_packing_probability_in_the_plane_is_below_the_papers_claim():
    assert theory.packing_probability(2, 2, 1.0) == pytest.approx(2 / 3)
    assert theory.packing_probability(2, 2, 1.0) < 1 - 1 / math.pi
    assert theory.packing_probability(3, 2, 2.5) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.depth_within(0.1, scale=1, radius=1), "scale"),
        (lambda: theory.tail_bound("cell", 2, scale=0.5), "radius"),
        (lambda: theory.tail_bound("pt", 2, scale=0.5), "residual_bound"),
        (lambda: theory.tail_bound("pt", 2, scale=0.5, residual_bound=1, p=1), "dim"),
        (lambda: theory.tail_bound("tree", -1, scale=0.5), "depth"),
        (lambda: theory.domination("point", scale=0.5), "metric must be one of"),
        (lambda: theory.network_orders(1, k=3, scale=0.5), "eps"),
        (lambda: theory.memorising_size(1, inputs=1, outputs=1, aspect=1), "count"),
        (lambda: theory.window_size(3, 3, k=2, dim=1, scale=0.5, residual_bound=1, gap=1), "last"),
        (lambda: theory.packing_capacity(3, 0.1, 1), "probability"),
        (lambda: theory.aspect_ratio([[1.0], [1.0]]), "two distinct"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
