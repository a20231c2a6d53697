import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import cfgraph as cg
from cfgraph.errors import InputError
from tests.metrics import naive
from tests.trees import chain, random_tree


@pytest.mark.filterwarnings("ignore:.*empty cells")
@pytest.mark.parametrize("seed", range(4))
def test_compare_depths_equals_the_functions_it_sums_up(seed):
    h = random_tree(seed, 60)
    table = cg.compare_depths(h)
    assert table.columns.tolist() == [
        *("metric", "depth", "nodes", "diameter", "hausdorff"),
        *("gh_lower", "gh_upper", "tail_bound"),
    ]
    assert len(table) == 3 * (h.depth + 1)
    assert table.attrs["certified"]
    for row in table.itertuples():
        top, distances = h.truncate(row.depth), naive.matrix(h, row.metric)
        found = cg.gromov_hausdorff(top, h, row.metric)
        assert row.nodes == len(naive.matrix(top, row.metric))
        assert row.diameter == pytest.approx(distances[: row.nodes, : row.nodes].max())
        assert row.hausdorff == pytest.approx(distances[: row.nodes].min(axis=0).max())
        assert (row.gh_lower, row.gh_upper) == pytest.approx((found.lower, found.upper))


def test_tail_bounds():
    h = cg.fields.admissible_cfg(scale=0.25).rollout(3)
    tails = cg.compare_depths(h, 2)["tail_bound"]
    np.testing.assert_allclose(tails, [1 / 48, 1 / 48, 1 / 6])
    assert cg.compare_depths(random_tree(0), metrics="pt")["tail_bound"].isna().all()
    assert np.isinf(cg.compare_depths(chain(4))["tail_bound"]).all()


def test_compare_depths_warns_once_and_takes_an_ordinary_graph():
    h = random_tree(3, 60)
    with pytest.warns(cg.CfgraphWarning, match="empty cells") as caught:
        tables = [cg.compare_depths(g) for g in (h, h.copy())]
    assert len(caught) == 2
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depths": [4]}, "each of depths must be an integer from 0 to 3; got 4"),
        ({"depths": [0.5]}, "each of depths"),
        ({"depths": []}, "depths is empty"),
        ({"metrics": ["pt", "cells"]}, "one of 'tree', 'pt', 'cell', 'length'; got 'cells'"),
    ],
)
def test_compare_depths_refuses(options, message):
    with pytest.raises(InputError, match=message):
        cg.compare_depths(chain(4), **options)


@pytest.mark.parametrize(
    "make",
    [
        lambda: random_tree(0, 80, k=5),
        lambda: random_tree(1, 40, dim=1, p=1),
        lambda: naive.lattice_tree(0, 50),
        lambda: cg.fields.matched_cfg(0, k=150).rollout(1),
        lambda: chain(1),
    ],
)
def test_admissibility_equals_a_loop_over_nodes(make):
    h = make()
    table = cg.admissibility(h)
    assert (table.index.name, len(table)) == ("level", h.depth + 1)
    np.testing.assert_array_equal(table.loc[0], [1, 0, 0] + [np.nan] * 4)
    for level in range(1, h.depth + 1):
        nodes = np.flatnonzero(h.node_levels == level)
        centres, parents = h.centres[nodes], h.parents[nodes]
        residuals = (centres - h.centres[parents]) / h.scale**level
        siblings = [gap for u in set(parents) for gap in pdist(residuals[parents == u])]
        expected = {
            "nodes": len(nodes),
            "empty_cells": sum(h.nodes[v]["cell"].is_empty for v in nodes),
            "stray_centres": sum(not h.nodes[v]["cell"].contains(h.centres[v]) for v in nodes),
            "min_residual": np.linalg.norm(residuals, axis=1).min(),
            "max_residual": np.linalg.norm(residuals, axis=1).max(),
            "sibling_separation": min(siblings, default=np.nan),
            "level_separation": min(pdist(centres), default=np.nan),
        }
        assert table.loc[level].to_dict() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(("dim", "k", "depth"), [(1, 2, 10), (2, 3, 8), (2, 5, 4), (3, 4, 2)])
def test_the_admissible_generator_is(dim, k, depth):
    table = cg.admissibility(cg.fields.admissible_cfg(1, dim=dim, k=k).rollout(depth))
    assert table["empty_cells"].sum() == table["stray_centres"].sum() == 0
    assert 0.8 - 1e-9 <= table["min_residual"].min() <= table["max_residual"].max() <= 1 + 1e-9


def test_the_papers_generators_are_not():
    tables = [cg.admissibility(cg.fields.matched_cfg(trial).rollout(6)) for trial in range(9)]
    empty = [table.loc[6, "empty_cells"] for table in tables]
    assert (min(empty), max(empty)) == (6, 702)
