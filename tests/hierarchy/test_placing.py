"""Placing points by their nearest rows, and the trees that descent does not reproduce."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN

import cfgraph as cg
from cfgraph.errors import InputError
from cfgraph.hierarchy import Arrays, arrays_of, with_stray_level

ROWS, NEW = np.random.default_rng(0).normal(size=(2, 300, 8))


@pytest.fixture(scope="module")
def h():
    return cg.cluster(ROWS, 3, 3, splitter="neighbours", scale=0.5)


def test_the_nearest_rows_vote(h):
    expected = []
    for distances in cdist(NEW, ROWS):
        votes = Counter()
        for row in distances.argsort()[:15]:
            votes[h.node_of_row[row]] += 1 / distances[row]
        expected.append(max(votes, key=votes.get))
    np.testing.assert_array_equal(h.locate(NEW, among=ROWS), expected)
    np.testing.assert_array_equal(h.locate(ROWS, among=ROWS), h.node_of_row)
    np.testing.assert_array_equal(h.locate(NEW, 2, among=ROWS), h.parents[expected])
    assert h.locate(NEW[:0], among=ROWS).shape == (0,)


def test_aggregate_and_purity_place_points_the_same_way(h):
    labels = ROWS[:, 0] > 0
    np.testing.assert_array_equal(h.aggregate(labels, points=ROWS, among=ROWS), h.aggregate(labels))
    assert cg.purity(h, labels, points=ROWS, among=ROWS).equals(cg.purity(h, labels))
    with pytest.raises(InputError, match="pass points="):
        h.aggregate(labels, among=ROWS)


def test_columns_are_matched_by_name():
    frame = pd.DataFrame(ROWS[:, :2], columns=["a", "b"])
    h = cg.cluster(frame, 2, None, splitter="neighbours")
    np.testing.assert_array_equal(h.locate(frame, among=frame[["b", "a"]]), h.node_of_row)


def test_among_must_be_the_trees_own_rows(h):
    with pytest.raises(InputError, match=r"the 300 points .* got 10"):
        h.locate(NEW, among=ROWS[:10])
    with pytest.raises(InputError, match=r"among must be .*shape"):
        h.locate(NEW, among=ROWS[:, :2])
    with pytest.raises(InputError, match="no node_of_row"):
        cg.fields.ifs("koch").rollout(1).locate([[0, 0]], among=[[0, 0]])


def test_descent_warns_wherever_the_tree_goes(h, tmp_path):
    cg.save(h, tmp_path / "h")
    cg.write_graphml(h, tmp_path / "h.graphml")
    kept = cg.load(tmp_path / "h"), cg.read_graphml(tmp_path / "h.graphml")
    copies = pickle.loads(pickle.dumps(h)), cg.Hierarchy.from_networkx(h.copy())
    for tree in (h, h.truncate(2), h.zoom(1), cg.reorder_slots(h), *kept, *copies):
        with pytest.warns(cg.CfgraphWarning, match="among="):
            tree.locate(NEW)


@pytest.mark.parametrize("options", [{}, {"splitter": "neighbours"}, {"sample_weight": range(300)}])
def test_rows_in_another_order_give_a_warning(options):
    h = cg.cluster(ROWS, 3, 2, **options)
    assert h.locate(NEW, among=ROWS).shape == (300,)
    with pytest.warns(cg.CfgraphWarning, match="in the same order"):
        h.locate(NEW, among=ROWS[::-1])


def test_descent_warns_only_from_the_level_that_it_gets_wrong():
    rows = [[0.0], [4.0], [10.0], [5.0], [100.0]]
    centres = [[0.0], [5], [100], [2], [7.5]]
    arrays, _ = Arrays.build([-1, 0, 0, 1, 1], centres, scale=1, node_of_row=[3, 3, 4, 4, 2])
    assert with_stray_level(arrays, np.array(rows)).stray_level is None
    rows[3] = [4.5]
    arrays = with_stray_level(arrays, np.array(rows))
    assert (arrays.strays_by(1), arrays.strays_by(2)) == (False, True)


def test_a_tree_that_descent_reproduces_gives_no_warning():
    rows = [[0.0], [0.1], [5.0], [5.1], [99.0]]  # DBSCAN leaves the last in the root.
    for splitter in ("neighbours", DBSCAN(min_samples=2)):
        h = cg.cluster(rows, 3, 1, splitter=splitter)
        np.testing.assert_array_equal(h.locate(rows[:4]), h.node_of_row[:4])


def test_cells_warn_when_they_are_used_and_not_when_they_are_copied(tmp_path):
    h = cg.cluster(ROWS[:, :2], 3, 3, splitter="neighbours", scale=0.5)
    assert "cell" in h.copy().nodes[1]
    with pytest.warns(cg.CfgraphWarning, match='Only cluster.splitter="kmeans"'):
        cg.write_graphml(h, tmp_path / "h.graphml", cells=True)


def test_descent_stops_with_its_last_point():
    h = cg.Hierarchy.from_parents([-1, 0, 0, *range(2, 3000)], -np.arange(3001.0)[:, None], scale=1)
    assert len(list(arrays_of(h).steps(np.zeros((5, 1))))) == 1
    assert h.locate([[0.0], [-9.0]]).tolist() == [1, 3000]
