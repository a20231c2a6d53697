import signal
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_digits
from sklearn.mixture import GaussianMixture

import cfgraph as cg
from cfgraph.clustering import _kmeans
from cfgraph.hierarchy import arrays_of
from tests.trees import shuffled


def sizes(h):
    return np.array([size for _, size in h.nodes(data="size")])


def blobs(seed=0, n=600, dim=3):
    rng = np.random.default_rng(seed)
    return sum(rng.normal(size=(5, dim))[rng.integers(5, size=n)] * 0.3**i for i in range(5))


GRID = np.indices((9, 9)).reshape(2, -1).T.astype(float)


@pytest.mark.parametrize(
    "points", [blobs(), blobs() * 1e-6, blobs() + 1e7, GRID, np.arange(30.0)[:, None]]
)
@pytest.mark.parametrize(("k", "seed"), [(2, 0), (2, 1), (3, 2), (5, 3)])
def test_every_node_is_the_mean_of_the_points_that_descend_to_it(points, k, seed):
    h = cg.cluster(points, k, 5, seed=seed, scale=0.5)
    for level in range(h.depth + 1):
        found = h.locate(points, level)
        for v in np.flatnonzero(h.node_levels == level):
            assert h.nodes[v]["size"] == np.sum(found == v) > 0
            np.testing.assert_allclose(h.centres[v], points[found == v].mean(axis=0), rtol=1e-12)
    assert h.radius == pytest.approx(np.linalg.norm(points - h.centres[0], axis=1).max())


def test_as_good_as_scikit_learn():
    points = load_digits().data
    ours, theirs = [], []
    for seed in range(60):
        h = cg.cluster(points, 6, 1, seed=seed)
        ours.append(np.sum((points - h.centres[h.locate(points)]) ** 2))
        theirs.append(KMeans(6, random_state=seed).fit(points).inertia_)
    assert np.mean(ours) < 1.01 * np.mean(theirs)


def test_slots_are_canonical_and_a_deeper_tree_refines_a_shallower():
    deep, shallow = cg.cluster(blobs(), 3, 4), cg.cluster(blobs(), 3, 3)
    np.testing.assert_array_equal(cg.reorder_slots(deep).centres, deep.centres)
    np.testing.assert_array_equal(cg.reorder_slots(deep.truncate(3)).centres, shallow.centres)


def test_duplicates_become_early_leaves():
    h = cg.cluster([[0.1, 0.7], [0.3, 0.2]] * 5, k=3, depth=2)
    assert sizes(h).tolist() == [10, 5, 5]
    assert sorted(h.centres_at(1).tolist()) == [[0.1, 0.7], [0.3, 0.2]]
    assert len(cg.cluster(np.full((9, 2), 0.1))) == len(cg.cluster([[1.0]])) == 1


def test_more_clusters_than_points_gives_a_ragged_tree():
    h = cg.cluster(load_digits().data, k=3, depth=8)
    leaves = [v for v in h if not h.succ[v]]
    assert h.depth == 8
    assert h.node_levels[leaves].min() < 8
    assert sizes(h)[leaves].sum() == 1797


def test_large_nodes_find_interleaved_and_rare_clusters():
    noise = np.random.default_rng(0).normal(size=(9216, 1))
    assert (
        sizes(cg.cluster(np.arange(9216)[:, None] % 3 * 50 + noise, 3, 1))[1:].tolist()
        == [3072] * 3
    )
    rare = np.zeros((9000, 1))
    rare[[7, 11], 0] = 1, 2
    assert sorted(sizes(cg.cluster(rare, 3, 1))) == [1, 1, 8998, 9000]


def test_min_size():
    h = cg.cluster(blobs(), 3, 9, min_size=40)
    assert all((size >= 40) == bool(h.succ[v]) for v, size in h.nodes(data="size"))


@pytest.mark.parametrize("splitter", [KMeans(), AgglomerativeClustering(), GaussianMixture()])
def test_any_scikit_learn_clusterer_splits_k_ways(splitter):
    h, again = (cg.cluster(blobs(), 4, 2, splitter=splitter) for _ in range(2))
    assert (len(h), sizes(h)[h.node_levels == 2].sum()) == (21, 600)
    np.testing.assert_array_equal(h.centres, again.centres)
    np.testing.assert_allclose(np.average(h.centres_at(1), 0, sizes(h)[1:5]), h.centres[0])
    assert not hasattr(splitter, "labels_")


def test_noise_stays_in_the_parent():
    points = [[0.0], [0.1], [5.0], [5.1], [5.2], [99.0]]
    h = cg.cluster(points, splitter=DBSCAN(min_samples=2))
    assert sizes(h).tolist() == [6, 3, 2]


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        ([[0, np.nan]], {}, "NaN"),
        (np.empty((0, 2)), {}, "no rows"),
        ([1, 2, 3], {}, "shape"),
        (GRID, {"k": 1}, "k must be an integer of at least 2"),
        (GRID, {"k": "best"}, 'or "auto"'),
        (GRID, {"k": "auto", "splitter": "scp"}, "cannot use splitter='scp'"),
        (GRID, {"depth": -1}, "depth"),
        (GRID, {"splitter": "ward"}, "'kmeans', 'scp'"),
        (GRID, {"splitter": KMeans}, "instance"),
        (GRID, {"sample_weight": [1, 2]}, "each of the 81 points"),
        (GRID, {"sample_weight": np.arange(81) - 1}, "row 0 has -1"),
        (GRID, {"sample_weight": np.zeros(81)}, "0 for every point"),
        (GRID, {"sample_weight": np.full(81, np.nan)}, "NaN"),
        ([[45, 170]], {"lonlat": True}, "row 0 has 170.*longitude, then latitude"),
        ([[5e5, 45]], {"lonlat": True}, "a longitude is"),
        (np.eye(3), {"lonlat": True}, r"longitude, latitude\) must have shape \(n, 2\)"),
    ],
)
def test_bad_input(points, options, cause):
    with pytest.raises(cg.errors.InputError, match=cause):
        cg.cluster(points, **options)


@pytest.mark.parametrize("k", [10**9, 10**30])
def test_a_huge_k_is_refused_at_once(k):
    with pytest.raises(cg.errors.TooLargeError, match="smaller k"):
        cg.cluster(GRID, k=k, min_size=2)


@pytest.mark.parametrize(("splitter", "n"), [("kmeans", 300), ("kmeans", 4000), (KMeans(), 300)])
@pytest.mark.parametrize("spread", [1, 8])
def test_centres_are_weighted_means(splitter, n, spread):
    points, weights = blobs(n=n), np.random.default_rng(0).lognormal(sigma=spread, size=n)
    weights[::7] = 0
    h = cg.cluster(points, 3, 3, splitter=splitter, sample_weight=weights, scale=0.5)
    means = h.aggregate(points * weights[:, None]) / h.aggregate(weights)[:, None]
    np.testing.assert_allclose(h.centres, means, rtol=1e-9)
    np.testing.assert_array_equal(sizes(h), h.aggregate(weights, "count"))
    if splitter == "kmeans":
        np.testing.assert_array_equal(h.node_of_row, h.locate(points))


def test_equal_weights_change_nothing_and_no_weight_is_no_point():
    points, plain = blobs(), cg.cluster(blobs())
    weighted = cg.cluster([*points, [99, 0, 0]], sample_weight=[1e300] * 600 + [0])
    np.testing.assert_allclose(weighted.centres, plain.centres, rtol=1e-12)
    assert sizes(weighted)[0] == 601


def test_weighted_splits_are_as_good_as_scikit_learns():
    points = np.random.default_rng(0).random((500, 2))
    weights = np.exp(8 * points[:, 0])
    ours, theirs = [], []
    for seed in range(30):
        h = cg.cluster(points, 5, 1, seed=seed, sample_weight=weights)
        ours.append(weights @ np.sum((points - h.centres[h.node_of_row]) ** 2, axis=1))
        theirs.append(KMeans(5, random_state=seed).fit(points, sample_weight=weights).inertia_)
    assert np.mean(ours) < 1.03 * np.mean(theirs)


def test_a_splitter_that_takes_no_weights_says_so():
    with pytest.warns(cg.CfgraphWarning, match="takes no sample_weight"):
        h = cg.cluster(
            [[0], [1], [9]], 2, 1, splitter=AgglomerativeClustering(), sample_weight=[1, 3, 1]
        )
    assert h.centres.ravel().tolist() == pytest.approx([2.4, 9, 0.75])


def test_the_globe_has_no_seam():
    places = np.array([[179.9, -17], [-179.9, -17], [10, 50], [11, 50]])
    h = cg.cluster(places, 2, 2, lonlat=True)
    west, east = h.node_of_row[:2]
    assert h.node_levels[h.common_ancestor(west, east)] == 1
    assert np.linalg.norm(h.centres[west] - h.centres[east]) == pytest.approx(21.27, abs=0.01)
    np.testing.assert_array_equal(h.locate(places), h.node_of_row)
    assert h.locate([[180.1, -17]]) == east
    for one_place in ([[180, 5], [-180, 5]], [[0, 90], [77, 90]]):
        assert len(cg.cluster(one_place, 2, lonlat=True)) == 1
    named = cg.cluster(pd.DataFrame(places[:, ::-1], columns=["Lat", "Lng"]), 2, 2, lonlat=True)
    np.testing.assert_array_equal(named.centres, h.centres)


@pytest.mark.parametrize("lonlat", [False, True])
@pytest.mark.parametrize("names", [["x", "y"], [2019, 2020]])
def test_columns_are_matched_by_name(lonlat, names, tmp_path):
    frame = pd.DataFrame(blobs(dim=2), columns=names)
    h = cg.cluster(frame, 3, 3, lonlat=lonlat)
    cg.save(h, tmp_path / "h")
    for tree in (h, shuffled(h), cg.load(tmp_path / "h"), cg.Hierarchy.from_networkx(h.copy())):
        for points in (frame[names[::-1]], frame.assign(town="a"), pd.DataFrame(frame.to_numpy())):
            np.testing.assert_array_equal(
                tree.centres[tree.locate(points)], h.centres[h.node_of_row]
            )
        with pytest.raises(cg.errors.InputError, match=f"no column '{names[1]}'"):
            tree.locate(frame.rename(columns={names[1]: "z"}))


def test_no_depth_goes_as_deep_as_the_points():
    h = cg.cluster(GRID, 2, None)
    np.testing.assert_array_equal(h.centres[h.node_of_row], GRID)


def test_a_capped_scale_is_reported_only_when_it_is_used():
    points = np.random.default_rng(0).normal(size=(400, 100))
    h = cg.cluster(points, 3, 4)
    with pytest.warns(cg.CfgraphWarning, match="capped at 1"):
        assert arrays_of(h).scale_in_use == 1
    assert arrays_of(cg.cluster(points, 3, 4, scale=1)).scale_in_use == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it has no signals between threads")
def test_ctrl_c_stops_the_compiled_loops(monkeypatch):
    split_groups, finished = _kmeans._split_groups, []

    def interrupted(*arguments):
        *_, centres, _, _, first, last, _, stop = arguments
        if first < last:
            threading.Event().wait(0.05)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            for _ in range(1000):
                threading.Event().wait(0 if stop[0] else 0.01)
            split_groups(*arguments)
            finished.append(centres.any())

    monkeypatch.setattr(_kmeans, "_split_groups", interrupted)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            cg.cluster(blobs())
    finally:
        signal.signal(signal.SIGINT, previous)
    assert finished == [False]
