import numpy as np
import pytest
import shapely

from cfgraph.cells import Cells
from cfgraph.tree import Tree
from tests.cells.examples import complete, ragged, small


def polygons(tree, centres, radius):
    """Each cell as a fine polygon, by Shapely."""
    shapes = [shapely.Point(centres[0]).buffer(radius, quad_segs=1024)]
    for node, parent in enumerate(tree.parents[1:], 1):
        shape = shapes[parent]
        for rival in np.flatnonzero(tree.parents == parent):
            if rival != node and not shape.is_empty:
                middle, step = (centres[rival] + centres[node]) / 2, centres[rival] - centres[node]
                step *= 10 * radius / np.linalg.norm(step)
                side = np.array([-step[1], step[0]])
                corners = middle + np.array([side, side - step, -side - step, -side])
                shape = shape.intersection(shapely.Polygon(corners))
        shapes.append(shape)
    return shapes


def reach(a, b):
    if a.is_empty or b.is_empty:
        return np.nan
    return shapely.distance(shapely.points(shapely.get_coordinates(a)), b).max()


@pytest.mark.parametrize("case", [complete(2, 4), *(ragged(2, 60, seed) for seed in range(4))])
def test_gaps_and_outlines_agree_with_fine_polygons(case):
    tree, centres = case
    shapes, cells = polygons(tree, centres, 1), Cells(tree, centres, 1, 2)
    expected = [reach(shapes[u], shapes[v]) for v, u in enumerate(tree.parents[1:], 1)]
    assert cells.empty.tolist() == [shape.is_empty for shape in shapes]
    np.testing.assert_allclose(cells.gaps[1:], expected, rtol=1e-4, atol=1e-12)
    drawn = shapely.from_wkt(cells.wkt(range(len(tree))))
    assert shapely.is_valid(drawn).all()
    assert shapely.is_ccw(shapely.get_exterior_ring(drawn[~cells.empty])).all()
    assert shapely.area(shapely.symmetric_difference(drawn, shapes)).max() < 5e-4


def test_distance_between_cells_of_different_discs():
    one, two = complete(2, 2, seed=1), complete(2, 2, seed=2)
    two = two[0], 3 * two[1] + [0.4, -0.7]
    for a, shape in list(zip(Cells(*one, 1, 2), polygons(*one, 1), strict=True))[::4]:
        for b, other in list(zip(Cells(*two, 2.5, 2), polygons(*two, 2.5), strict=True))[::4]:
            expected = max(reach(shape, other), reach(other, shape))
            assert a.hausdorff(b) == b.hausdorff(a) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("dim", [2, 3])
def test_tiny_cells_keep_their_accuracy(dim):
    # Quarter a square 20 times over, at an angle: each gap is the diagonal of the quarter.
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    parents, centres, last = [-1], [np.zeros(2)], 0
    for level in range(1, 21):
        parents += [last] * 4
        centres += list(centres[last] + corners * 0.5**level)
        last = len(parents) - 1 - level % 4
    turned = np.array(centres) @ [[0.6, 0.8], [-0.8, 0.6]]
    gaps = small(parents, turned, radius=1e3, dim=dim).gaps[1:].reshape(20, 4)
    expected = np.sqrt(2) * 0.5 ** np.arange(20)
    np.testing.assert_allclose(gaps[5:] / expected[5:, None], 1, rtol=1e-5)


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("angle", [0, 0.3, 2])
def test_cells_without_area_are_not_empty(dim, angle):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    # Node 4 is the cut between the halves, node 6 touches the circle, and 7 is half of the cut.
    centres = [[0, 0], [-1, 0], [1, 0], [-2, 0], [2, 0], [0, 0], [2, 0], [0, 1], [0, -1]]
    cells = small([-1, 0, 0, 1, 1, 2, 2, 4, 4], centres @ turn, dim=dim)
    np.testing.assert_allclose(cells.gaps, [0, 1, 1, 0, 1, 0, 2**0.5, 1, 1], atol=1e-6)
    if dim == 2:
        kinds = [text.split()[0] for text in cells.wkt([3, 4, 6, 7])]
        assert kinds == ["POLYGON", "LINESTRING", "POINT", "LINESTRING"]


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_intervals(p):
    tree, centres = ragged(1, 80, seed=0)
    x = centres[:, 0]
    ends = [(x[0] - 1, x[0] + 1)]
    for node, parent in enumerate(tree.parents[1:], 1):
        cuts = (x[tree.parents == parent] + x[node]) / 2
        low, high = ends[parent]
        ends.append((max([low, *cuts[cuts < x[node]]]), min([high, *cuts[cuts > x[node]]])))
    ends = np.array(ends)
    gaps = np.where(ends[:, 0] > ends[:, 1], np.nan, np.abs(ends - ends[tree.parents]).max(axis=1))
    cells = Cells(tree, centres, 1, p)
    assert cells.exact
    np.testing.assert_allclose(cells.gaps[1:], gaps[1:], atol=1e-14)


def test_outlines_come_in_the_order_asked():
    cells = Cells(*ragged(2, 80, seed=1), 1, 2)
    nodes = [79, 0, 5, 5, *np.flatnonzero(cells.empty)[-3:], 40]
    vertices, offsets = cells.outlines(nodes)
    for i, node in enumerate(nodes):
        outline = vertices[offsets[i] : offsets[i + 1]]
        np.testing.assert_array_equal(outline, cells[node].outline())
        assert (len(outline) == 0) == cells.empty[node]
        assert cells[node].contains(outline).all()
    assert [part.shape for part in cells.outlines([])] == [(0, 2), (1,)]


def test_a_level_of_many_batches_tiles_the_disc():
    tree, centres = complete(2, 2, k=70)
    cells = Cells(tree, centres, 1, 2)
    leaves = shapely.from_wkt(cells.wkt(range(71, len(tree))))
    assert shapely.area(leaves).sum() == pytest.approx(np.pi, rel=2e-4)
    np.testing.assert_array_equal(shapely.is_empty(leaves), cells.empty[71:])


def test_one_cell_needs_no_pass_over_the_tree():
    tree = Tree((np.arange(88573) - 1) // 3)
    cell = Cells(tree, np.random.default_rng(0).normal(size=(len(tree), 2)), 1, 2)[88000]
    assert cell.is_empty
    assert cell.wkt == "POLYGON EMPTY"
    assert not cell.contains([0, 0])
    assert set(vars(tree)) == {"parents", "offsets"}
