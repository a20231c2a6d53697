"""What holds for every dimension and norm."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

from cfgraph.cells import Cells
from cfgraph.errors import InputError
from cfgraph.tree import Tree
from tests.cells.examples import complete, members, ragged, small

spaces = pytest.mark.parametrize(("dim", "p"), [(1, 3), (2, 2), (5, 2), (2, 1), (3, np.inf)])


@spaces
def test_membership_follows_the_definition(dim, p):
    tree, centres = ragged(dim, 50, seed=0)
    points = np.vstack([centres, centres[0] + np.random.default_rng(0).normal(size=(500, dim)) / 2])
    inside, cells = members(tree, centres, 1, p, points), Cells(tree, centres, 1, p)
    np.testing.assert_array_equal([cell.contains(points) for cell in cells], inside)
    np.testing.assert_array_equal(cells.holds_centre, inside.diagonal())
    assert not (cells.empty & inside.any(axis=1)).any()


@spaces
def test_one_cell_agrees_with_the_whole_and_with_truncations(dim, p):
    tree, centres = ragged(dim, 30 if p == 2 else 14, seed=1)
    cells, fresh = Cells(tree, centres, 1, p), Cells(tree, centres, 1, p)
    np.testing.assert_array_equal(cells.empty, np.isnan(cells.gaps))
    assert [cell.is_empty for cell in fresh] == cells.empty.tolist()
    single = [fresh[v].hausdorff(fresh[u]) for v, u in enumerate(tree.parents[1:], 1)]
    np.testing.assert_allclose(single, cells.gaps[1:], atol=1e-12)
    top = tree.truncate(2)
    np.testing.assert_array_equal(
        Cells(top, centres[: len(top)], 1, p).gaps, cells.gaps[: len(top)]
    )


@spaces
@pytest.mark.parametrize(("unit", "origin"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
def test_units_and_position_do_not_matter(dim, p, unit, origin):
    tree, centres = complete(dim, 2)
    plain, moved = Cells(tree, centres, 1, p), Cells(tree, unit * centres + origin, unit, p)
    np.testing.assert_allclose(moved.gaps / unit, plain.gaps, atol=1e-5 if p == 2 else 0.05)
    np.testing.assert_array_equal(moved.holds_centre, plain.holds_centre)


@spaces
def test_coincident_siblings_and_only_children_keep_the_cell(dim, p):
    cells = small([-1, 0, 0, 1], [[0], [0.3], [0.3], [7]], p=p, dim=dim)
    assert cells.gaps.tolist() == [0, 0, 0, 0]
    assert cells.holds_centre.tolist() == [True, True, True, False]
    assert cells[2].hausdorff(cells[3]) == pytest.approx(0, abs=1e-12)


@spaces
def test_radius_zero(dim, p):
    cells = small([-1, 0, 0, 0], [[5], [4], [6], [9]], radius=0, p=p, dim=dim)
    np.testing.assert_array_equal(cells.gaps, [0, 0, 0, np.nan])
    assert cells[1].hausdorff(small([-1], [[7]], p=p, dim=dim)[0]) == pytest.approx(3, rel=0.02)
    if dim == 2:
        assert cells.wkt([1, 3]) == ["POINT (5.0 0.0)", "POLYGON EMPTY"]


@spaces
def test_a_long_chain(dim, p):
    cells = Cells(Tree(np.arange(5000) - 1), np.linspace(0, 1, 5000 * dim).reshape(-1, dim), 9, p)
    assert not cells[4999].is_empty
    assert not cells.gaps.any()
    assert cells.holds_centre.all()


@pytest.mark.parametrize("dim", [2, 3])
def test_a_long_path_of_cuts(dim):
    # Each level shaves one slice of equal width off the ball.
    n = 300
    cuts = np.linspace(0, 0.9, n + 1)[1:]
    parents = [-1, 0, 0, *np.repeat(np.arange(1, 2 * n - 1, 2), 2)]
    centres = np.append(0, np.column_stack([-cuts - 1, -cuts + 1]))[:, None]
    cells = small(parents, centres, dim=dim)
    rims = np.column_stack([cuts, np.sqrt(1 - cuts**2)])
    np.testing.assert_allclose(cells.gaps[3::2], np.linalg.norm(np.diff(rims, axis=0), axis=1))


@spaces
@pytest.mark.parametrize("origin", [0, 1e9])
def test_a_boundary_point_is_in_both_cells(dim, p, origin):
    for seed in range(20):
        centres = origin + np.random.default_rng(seed).normal(size=(3, dim))
        cells, middle = small([-1, 0, 0], centres, 20, p), centres[1:].mean(axis=0)
        assert cells[1].contains(middle) is cells[2].contains(middle) is True


def test_halfspaces():
    cells = small([-1, 0, 0, 0], [[10, 0], [9, 0], [13, 0], [9, 0]], radius=5)
    assert [part.tolist() for part in cells[1].halfspaces()] == [[[1, 0]], [11]]
    assert [part.shape for part in cells[0].halfspaces()] == [(0, 2), (0,)]


def test_a_cell_is_a_light_handle():
    cells = Cells(*complete(2, 2), 1, 2)
    cell = cells[4]
    assert repr(cell) == "<Cell of node 4>"
    assert {cell, cells[np.int32(4)], copy.copy(cell), copy.deepcopy(cell)} == {cell}
    assert cell not in (cells[5], Cells(*complete(2, 2), 1, 2)[4], 4)
    assert cell.contains(np.empty((0, 2))).shape == (0,)
    twin, twins = pickle.loads(pickle.dumps((cell, cells)))
    assert twin == twins[4]
    assert twin.wkt == cell.wkt


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cells: cells[3], "node must be"),
        (lambda cells: cells[1].contains([1, 2, 3]), "points must have shape"),
        (lambda cells: cells[1].contains([np.nan, 0]), "points must be finite"),
        (lambda cells: cells[1].halfspaces(), "need p = 2"),
        (lambda cells: cells[1].outline(segments=1), "segments must be"),
        (lambda cells: cells.outlines([-1]), "nodes must be"),
        (lambda cells: cells[1].hausdorff(2), "other must be a cell"),
        (lambda cells: cells[1].hausdorff(small([-1], [[0, 0]])[0]), "got d = 2 and p = 2"),
        (lambda cells: small([-1], [[0, 0, 0]])[0].wkt, "only in the plane"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(small([-1, 0, 0], [[0, 0], [-1, 0], [1, 0]], p=1))


def test_import_is_light():
    code = "import sys, cfgraph.cells; print({'numba', 'scipy.optimize'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
