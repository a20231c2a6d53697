"""Grown nodes, zooms, the globe, and trees without centres."""

import itertools

import networkx as nx
import numpy as np
import pytest
import shapely
from matplotlib.colors import to_hex

import cfgraph as cg
from cfgraph.errors import InputError
from tests.plot.marks import dots, legend, painted, strokes, swatches
from tests.trees import random_tree

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def is_dashed(lines):
    return lines.get_linestyle()[0][1] is not None


@pytest.fixture(scope="module")
def grown():
    return cg.fit(cg.fields.matched_cfg(0).rollout(2), "average").rollout(3)


def test_grown_nodes_are_marked_and_named(grown, ax):
    cg.plot.hierarchy(grown, edges=True, ax=ax)
    np.testing.assert_array_equal(dots(ax, "o"), grown.centres[:13])
    np.testing.assert_array_equal(dots(ax, "^"), grown.centres[13:])
    dashed = strokes(filter(is_dashed, ax.collections))
    np.testing.assert_array_equal(dashed[:, 2:], grown.centres[13:])
    assert legend(ax) == ["observed", "grown"]


def test_grown_nodes_stay_hollow_in_the_users_colours(grown, ax):
    cg.plot.hierarchy(grown, color=["a"] * len(grown), edges=False, ax=ax)
    hollow = [marks.get_offsets() for marks in ax.collections if not len(marks.get_facecolors())]
    np.testing.assert_array_equal(np.concatenate(hollow), grown.centres[13:])
    assert legend(ax) == ["a", "observed", "grown"]


def test_grown_branches_of_a_dendrogram_are_dashed(grown, ax):
    cg.plot.dendrogram(grown, "level", ax=ax)
    drops = strokes(filter(is_dashed, ax.collections))[:, [1, 3]]
    assert sorted(drops.tolist()) == [[2, 2]] * 27 + [[2, 3]] * 27
    assert legend(ax) == ["observed", "grown"]


def test_a_tree_that_is_all_observed_has_no_such_legend(grown, ax):
    assert cg.plot.hierarchy(grown.truncate(2), ax=ax).get_legend() is None


@pytest.fixture(scope="module")
def deep():
    return cg.fields.ifs("sierpinski", nested=True).rollout(33, under=(0, 1, 2) * 10)


@pytest.mark.parametrize("draw", [cg.plot.hierarchy, cg.plot.cells])
def test_a_zoom_to_level_30_fills_the_frame(deep, ax, draw):
    draw(deep, ax=ax).figure.draw_without_rendering()
    leaves = ax.transAxes.inverted().transform(ax.transData.transform(deep.centres_at(33)))
    assert 0 < leaves.min() < leaves.max() < 1
    assert (np.ptp(leaves, axis=0) > 0.7).all()
    assert ax.get_title("left") == "under 0.1.2.0.1.2 … 0.1.2.0.1.2, on level 30"


def test_a_zoom_is_marked_as_a_whole_tree_would_be(deep, ax):
    cg.plot.hierarchy(deep, ax=ax)
    assert len(dots(ax)) == 40
    whole = cg.plot.hierarchy(cg.fields.ifs("sierpinski", nested=True).rollout(3))
    for mine, its in zip(ax.lines, whole.lines, strict=True):
        assert mine.get_markersize() == its.get_markersize()
        assert to_hex(mine.get_color()) == to_hex(its.get_color())
    assert sorted(ax.child_axes[0].get_ylim()) == [29.5, 33.5]


def test_a_zoomed_dendrogram_hangs_from_the_zoomed_node(deep, ax):
    cg.plot.dendrogram(deep, "tree", ax=ax)
    assert strokes(ax.collections)[:, 3].max() == pytest.approx(7 * 0.5**33, rel=1e-9, abs=0)
    assert [tick.get_text() for tick in ax.get_xticklabels()][:2] == ["0.0.0", "0.0.1"]


def test_a_zoom_keeps_only_its_own_points_with_their_own_colours(ax):
    points = np.random.default_rng(0).normal(size=(200, 2))
    h, sides = cg.cluster(points, 3, 2), np.where(points[:, 1] > 0, "up", "down")
    marks = painted(cg.plot.hierarchy(h.zoom(2), points=points, point_color=sides, ax=ax))
    rows = np.flatnonzero(h.locate(points, 1) == 2)
    expected = {tuple(points[row]): swatches(ax)[sides[row]] for row in rows}
    assert {place: colour for place, (colour, _) in marks.items()} == expected


def test_a_prediction_follows_the_zoom_of_the_truth(grown, ax):
    cg.plot.hierarchy(grown.truncate(2).zoom(1), grown, ax=ax)
    under = [1, *sorted(nx.descendants(grown, 1))]
    np.testing.assert_array_equal(dots(ax, "^"), grown.centres[under])


def test_a_zoom_to_a_leaf_shows_its_family(ax):
    h = cg.fields.admissible_cfg().rollout(2)
    np.testing.assert_array_equal(
        dots(cg.plot.hierarchy(h.zoom(8), ax=ax)), h.centres[[2, 7, 8, 9]]
    )


@pytest.fixture(scope="module")
def places():
    rng = np.random.default_rng(0)
    return np.column_stack([rng.uniform(-180, 180, 400), rng.uniform(-88, 88, 400)])


def test_an_edge_over_the_date_line_leaves_one_side_and_enters_the_other(places, ax):
    h = cg.cluster(places, 4, 3, lonlat=True)
    cg.plot.hierarchy(h, edges=True, ax=ax)
    x, y, z = h.centres.T
    degrees = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T
    np.testing.assert_allclose(dots(ax), degrees)
    lines = strokes(ax.collections)
    out, back = lines[np.abs(lines[:, 2]) == 180], lines[np.abs(lines[:, 0]) == 180]
    assert len(out) == len(lines) - (len(h) - 1) > 0
    np.testing.assert_array_equal(out[:, 2:] * [-1, 1], back[:, :2])
    short_ways = (degrees[1:, 0] - degrees[h.parents[1:], 0] + 180) % 360 - 180
    assert np.abs(lines[:, 2] - lines[:, 0]).sum() == pytest.approx(np.abs(short_ways).sum())
    assert (ax.get_xlim(), ax.get_xlabel()) == ((-180, 180), "longitude")


def test_places_round_the_date_line_stay_together(ax):
    fiji = [[178, -18], [179, -17], [-179, -17], [-178, -18]]
    h = cg.cluster(fiji, 2, 1, lonlat=True)
    cg.plot.hierarchy(h, points=fiji, ax=ax).figure.draw_without_rendering()
    assert np.ptp(ax.get_xlim()) < 5
    ticks = [float(tick.get_text().replace("−", "-")) for tick in ax.get_xticklabels()]
    assert -180 < min(ticks) < -177 < 177 <= max(ticks) <= 180


def test_cells_on_the_globe_agree_with_locate(places, ax):
    h = cg.cluster(places, 3, 2, lonlat=True)
    cg.plot.cells(h, color=[f"n{v}" for v in h], points=places, ax=ax)
    (image,) = ax.images
    assert (ax.get_xlim(), ax.get_ylim()) == ((-180, 180), (-90, 90))
    pixels = image.get_array()
    columns, rows = (
        ((places + np.array([180, 90])) / [360, 180] * pixels.shape[1::-1]).astype(int).T
    )
    key = swatches(ax)
    expected = [key[f"n{v}"] for v in h.locate(places)]
    # A place within half a pixel of a wall may fall on its other side.
    assert np.mean(np.equal([to_hex(pixel) for pixel in pixels[rows, columns]], expected)) > 0.98
    walls = strokes(ax.collections)
    middles, across = (walls[:, :2] + walls[:, 2:]) / 2, (walls[:, 2:] - walls[:, :2])[:, ::-1] / 2
    inner = strokes(ax.collections[:2]).shape[0]  # The walls of level 0 are the ball's.
    assert (h.locate((middles + across)[inner:]) != h.locate((middles - across)[inner:])).all()


def test_a_quotient_on_the_globe_is_drawn_in_degrees(places, ax):
    h = cg.cluster(places, 3, 1, lonlat=True)
    cg.plot.quotient(cg.quotient(h, "centre", cell_weights=False), ax=ax)
    np.testing.assert_array_equal(dots(ax), dots(cg.plot.hierarchy(h)))


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_without_centres_is_laid_out_to_scale_with_no_crossing(ax, seed):
    parents = random_tree(seed).parents
    lengths = np.random.default_rng(seed).uniform(0.1, 1, len(parents))
    cg.plot.hierarchy(cg.Hierarchy.from_parents(parents, lengths=lengths), edges=True, ax=ax)
    xy = dots(ax)
    np.testing.assert_allclose(np.linalg.norm(xy - xy[parents], axis=1)[1:], lengths[1:])
    lines = shapely.linestrings(strokes(ax.collections).reshape(-1, 2, 2))
    assert not any(a.crosses(b) for a, b in itertools.combinations(lines, 2))
    assert ax.get_xlabel() == "no centres: laid out with edges to scale"


@pytest.mark.parametrize(
    ("last", "meaning", "bottom"), [(4, "length from the root", 4), (None, "level", 2)]
)
def test_a_dendrogram_without_centres_goes_by_length_if_it_can(ax, last, meaning, bottom):
    g = nx.DiGraph([("r", "a", {"length": 1}), ("a", "b", {"length": 2})])
    g.add_edge("r", "c", **({} if last is None else {"length": last}))
    cg.plot.dendrogram(g, ax=ax)
    assert (ax.get_ylabel(), strokes(ax.collections)[:, 3].max()) == (meaning, bottom)
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["b", "c"]


@pytest.mark.parametrize(
    "draw",
    [
        cg.plot.cells,
        lambda h: cg.plot.dendrogram(h, "cell"),
        lambda h: cg.plot.hierarchy(h, h),
        lambda h: cg.plot.hierarchy(h, points=[[0, 0]]),
        lambda h: cg.plot.quotient(cg.quotient(h, by=[0, 1, 1])),
    ],
)
def test_what_needs_centres_says_so(draw):
    with pytest.raises(InputError, match="needs centres"):
        draw(cg.Hierarchy.from_parents([-1, 0, 0]))
