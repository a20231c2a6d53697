import numpy as np
import pytest

import cfgraph as cg
from tests.trees import chain, random_tree

LINE = [[[0.0]], [[-2.0], [2.0]], [[-3.0], [-1.0], [1.0], [3.0]]]


def test_a_small_tree_by_hand():
    h = cg.Hierarchy.from_levels(LINE)
    assert h.parents.tolist() == [-1, 0, 0, 1, 1, 2, 2]
    assert h.slots.tolist() == [-1, 0, 1, 0, 1, 0, 1]
    assert h.node_levels.tolist() == [0, 1, 1, 2, 2, 2, 2]
    assert h.addresses.tolist()[::2] == [[-1, -1], [1, -1], [0, 1], [1, 1]]
    assert (h.depth, h.k, h.dim, h.p, h.scale, h.radius) == (2, 2, 1, 2, 0.5, 3)
    assert h.residual_bound is None
    assert (h.nodes[0]["address"], h.nodes[5]["address"], h.nodes[5]["level"]) == ((), (1, 0), 2)
    assert dict(h.edges[2, 5]) == {"slot": 0, "weight": 1.0}
    assert h.nodes[5]["cell"].contains([[0.5], [2.5], [-1.0]]).tolist() == [True, False, False]
    assert h.size() == h.number_of_edges() == 6


@pytest.mark.parametrize("seed", range(5))
def test_rows_may_come_in_any_order(seed):
    h = random_tree(seed, gaps=True)
    rows = np.random.default_rng(seed).permutation(len(h))
    parents = np.append(np.argsort(rows), -1)[h.parents[rows]]
    again = cg.Hierarchy.from_parents(parents, h.centres[rows], slots=h.slots[rows], scale=0.6)
    np.testing.assert_array_equal(again.centres, h.centres)
    np.testing.assert_array_equal(again.addresses, h.addresses)
    for v in h:
        assert h.node(h.nodes[v]["address"]) == h.node(h.addresses[v]) == v


def test_the_arrays_are_private_copies_and_read_only():
    centres = np.array([[0.0], [1.0]])
    h = cg.Hierarchy.from_parents([-1, 0], centres)
    centres[1] = 5
    assert h.centres[1] == 1
    for array in (h.centres, h.parents, h.slots, h.node_levels, h.addresses, h.nodes[1]["centre"]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_truncation_inherits_and_does_not_share_attributes():
    h = random_tree(0, p=1)
    h.nodes[1]["colour"] = "red"
    top = h.truncate(2)
    assert (top.depth, top.scale, top.radius, top.p) == (2, h.scale, h.radius, 1)
    assert top.nodes[1]["colour"] == "red"
    top.nodes[1]["colour"] = "blue"
    assert h.nodes[1]["colour"] == "red"
    assert len(h.truncate(99)) == len(h)


def test_scale_is_capped_with_a_warning_and_is_one_below_depth_two():
    assert cg.Hierarchy.from_levels(LINE[:2]).scale == 1
    with pytest.warns(cg.CfgraphWarning, match="capped at 1"):
        assert cg.Hierarchy.from_parents([-1, 0, 1], [[0], [1], [6]]).scale == 1


@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
def test_locate_matches_a_walk_down_the_graph(p):
    h = random_tree(1, n=80, p=p, gaps=True)
    points = np.random.default_rng(0).normal(size=(50, 2)) * [[1], [1000]][p == 3]
    for point, found in zip(points, h.locate(points), strict=True):
        v = 0
        while h.succ[v]:
            v = min(h.succ[v], key=lambda c: np.linalg.norm(h.centres[c] - point, p))
        assert found == v


def test_locate_on_ties_prefixes_one_row_and_none():
    h = cg.Hierarchy.from_levels(LINE)
    assert h.locate([[0.0], [2.0], [1e6]]).tolist() == [4, 5, 6]
    assert h.locate([[0.0], [2.0], [1e6]], depth=1).tolist() == [1, 2, 2]
    assert h.locate([[0.5]]).shape == (1,)
    assert h.locate(np.empty((0, 1))).shape == (0,)


def test_a_chain_5000_deep():
    h = chain(5001)
    assert h.nodes[5000]["address"] == (0,) * 5000
    assert h.locate([[7.0]]).tolist() == [5000]
    assert len(cg.Hierarchy.from_networkx(h.truncate(1200).reverse().reverse())) == 1201


@pytest.mark.parametrize(
    ("parents", "options", "cause"),
    [
        ([-1, 2, 1], {}, "cycle"),
        ([1, 2, 0], {}, "no root"),
        ([-1, -1, 0], {}, "2 roots"),
        ([-1, 0, 7], {}, "row 2 has 7"),
        ([-1, 0], {}, "one entry for each"),
        ([-1, 0, 0.5], {}, "integers"),
        ([-1, 0, 0], {"slots": [0, 1, 1]}, "both have slot 1"),
        ([-1, 0, 0], {"slots": [0, -1, 1]}, "count from 0"),
        ([-1, 0, 0], {"scale": 1.5}, r"scale must be a number in \(0, 1\]"),
        ([-1, 0, 0], {"radius": 0}, "radius"),
        ([-1, 0, 0], {"p": 0.5}, "p must"),
    ],
)
def test_bad_trees(parents, options, cause):
    with pytest.raises(cg.CfgraphError, match=cause):
        cg.Hierarchy.from_parents(parents, np.eye(3), **options)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda h: h.node((0, 2)), r"have slots \[0, 1\]"),
        (lambda h: h.node((-1, 0)), "no node"),
        (lambda h: h.centres_at(3), "from 0 to 2"),
        (lambda h: h.truncate(-1), "depth"),
        (lambda h: h.locate([[0.0, 1.0]]), r"shape \(n, 1\)"),
        (lambda h: h.from_levels([]), "empty"),
        (lambda h: h.from_levels([[[0.0]], [[1.0]]]), "K < 2"),
        (lambda h: h.from_levels([*LINE[:2], LINE[1]]), r"levels\[2\] must have shape \(4, 1\)"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(cg.CfgraphError, match=cause):
        call(cg.Hierarchy.from_levels(LINE))


def test_reordering_moves_subtrees_and_attributes():
    h = random_tree(2, n=60, dim=4)
    for v in h:
        h.nodes[v]["was"] = v
    moved = cg.reorder_slots(h, np.random.default_rng(0).random(len(h)))
    was = np.array([v for _, v in moved.nodes(data="was")])
    assert (was != np.arange(len(h))).any()
    np.testing.assert_array_equal(moved.centres, h.centres[was])
    np.testing.assert_array_equal(was[moved.parents[1:]], h.parents[was[1:]])
    np.testing.assert_array_equal(cg.reorder_slots(moved).centres, cg.reorder_slots(h).centres)


@pytest.mark.parametrize("observed", [2, None])
def test_canonical_order_is_by_angle_in_the_principal_plane(observed):
    from sklearn.decomposition import PCA

    h = cg.reorder_slots(random_tree(3, n=80, dim=5), observed=observed)
    axes = PCA(2).fit(h.truncate(observed or h.depth).centres).components_
    for v in h:
        across, up = axes @ (h.centres[list(h.succ[v])] - h.centres[v]).T
        assert (np.diff(np.arctan2(up, across)) > 0).all()


@pytest.mark.parametrize("root", [5, 39])
def test_a_copy_can_be_hung_from_any_node(root):
    h = cg.fields.matched_cfg(0).rollout(3)
    turned = cg.Hierarchy.from_networkx(h.copy(), root=root)
    np.testing.assert_array_equal(turned.centres[0], h.centres[root])
    assert cg.diameter(turned) == pytest.approx(cg.diameter(h))
