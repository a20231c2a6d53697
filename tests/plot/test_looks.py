"""Colours, sizes and labels show the user's values, on the right nodes and as they were given."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

import cfgraph as cg
from cfgraph.errors import InputError
from tests.plot.marks import dots, legend, notes, painted, strokes, swatches
from tests.trees import random_tree

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

KINDS = ["cat", "dog", "ant", None, "dog", "cat", "ant"]
PICTURES = {
    "hierarchy": cg.plot.hierarchy,
    "cells": cg.plot.cells,
    "dendrogram": cg.plot.dendrogram,
    "quotient": lambda h, **options: cg.plot.quotient(cg.quotient(h, "centre"), **options),
}


@pytest.fixture
def h():
    h = cg.Hierarchy.from_levels(
        [[[0, 0]], [[-2, 0], [2, 0]], [[-2, -1], [-2, 1], [2, -1], [2, 1]]], radius=4
    )
    nx.set_node_attributes(h, {v: kind for v, kind in enumerate(KINDS) if kind}, "kind")
    return h


def colours(ax, h):
    marks = painted(ax)
    return [marks[tuple(centre)][0] for centre in h.centres]


@pytest.mark.parametrize(
    "color",
    [
        "kind",
        KINDS,
        np.array(KINDS),
        pd.Categorical(KINDS),
        pd.Series(KINDS)[::-1],
        pd.Series(KINDS, index=list("abcdefg"), dtype="string"),
        {v: kind for v, kind in enumerate(KINDS) if kind},
    ],
)
def test_each_node_has_the_colour_that_the_legend_gives_its_class(h, ax, color):
    key = swatches(cg.plot.hierarchy(h, color=color, ax=ax))
    assert list(key) == ["ant", "cat", "dog", "no value"]
    assert len(set(key.values())) == 4
    assert colours(ax, h) == [key[kind or "no value"] for kind in KINDS]
    assert not ax.child_axes


def test_values_follow_the_order_of_an_ordinary_graph(h, ax):
    g = nx.DiGraph()
    g.add_nodes_from((f"n{v}", {"centre": h.centres[v]}) for v in reversed(list(h)))
    g.add_edges_from((f"n{u}", f"n{v}") for u, v in h.edges)
    cg.plot.hierarchy(g, color=KINDS[::-1], labels={"n4": "here"}, ax=ax)
    assert colours(ax, h) == [swatches(ax)[kind or "no value"] for kind in KINDS]
    assert notes(ax) == {"here": (-2, 1)}


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (np.linspace(-1, 1, 7), "linear"),
        (10 * np.arange(7), "linear"),
        (np.arange(7.0), "linear"),
        (10.0 ** np.arange(7), "log"),
        (np.full(7, 0.5), "linear"),
    ],
)
def test_amounts_get_a_bar_that_spans_them(h, ax, values, scale):
    cg.plot.hierarchy(h, color=pd.Series(values, name="mass"), ax=ax)
    (bar,) = ax.child_axes
    assert (bar.get_ylabel(), bar.get_yscale()) == ("mass", scale)
    mapping = bar._colorbar.mappable
    assert mapping.norm.vmin <= values.min() <= values.max() <= mapping.norm.vmax
    assert colours(ax, h) == [to_hex(colour) for colour in mapping.to_rgba(values)]
    assert ax.get_legend() is None


def test_small_whole_numbers_are_classes_even_with_gaps(h, ax):
    cg.plot.hierarchy(h, color=np.float16([9, 0, 0, np.nan, 3, 3, 9]), ax=ax)
    assert legend(ax) == ["0", "3", "9", "no value"]


def test_a_level_is_an_amount_and_a_colour_is_a_colour(h):
    assert cg.plot.hierarchy(h, color="level").child_axes[0].get_ylabel() == "level"
    assert set(colours(cg.plot.hierarchy(h, color="red"), h)) == {"#ff0000"}
    nx.set_node_attributes(h, "mine", "red")
    assert legend(cg.plot.hierarchy(h, color="red")) == ["mine"]


def test_rare_classes_share_a_grey_and_are_counted(ax):
    h = random_tree(0)
    cg.plot.hierarchy(h, color=[f"c{min(v, 29):02}" for v in h], ax=ax)
    assert legend(ax)[-2:] == ["c29", "10 more"]
    assert len(set(swatches(ax).values())) == 21


def test_points_share_the_colours_of_the_nodes_classes(h, ax):
    points = [[3, 3], [-3, 3]]
    cg.plot.hierarchy(h, color="kind", points=points, point_color=["eel", "dog"], ax=ax)
    key, marks = swatches(ax), painted(ax)
    assert [marks[3, 3][0], marks[-3, 3][0]] == [key["eel"], key["dog"]]
    assert colours(ax, h)[1] == key["dog"] != key["eel"]


def test_a_class_keeps_its_colour_in_a_zoom(h):
    whole, zoomed = (swatches(cg.plot.hierarchy(t, color="kind")) for t in (h, h.zoom(1)))
    assert zoomed == {name: whole[name] for name in ("dog", "no value")}


def test_areas_are_in_proportion_and_match_their_key(h, ax):
    sizes = np.array([100, 60, 40, 20, 40, 10, 30])
    marks = painted(cg.plot.hierarchy(h, size=sizes, ax=ax))
    areas = np.array([marks[tuple(centre)][1] for centre in h.centres])
    np.testing.assert_allclose(areas / areas[0], sizes / 100)
    assert legend(ax)[:3] == ["size", "100", "10"]
    assert ax.get_legend().legend_handles[2].get_markersize() ** 2 == pytest.approx(areas[5])


def test_cells_are_filled_and_labelled_by_their_own_nodes(h, ax):
    cg.plot.cells(h, color="kind", labels="address", ax=ax)
    fills = ax.collections[0]
    for node in range(3, 7):
        (i,) = np.flatnonzero([path.contains_point(h.centres[node]) for path in fills.get_paths()])
        assert to_hex(fills.get_facecolors()[i]) == swatches(ax)[KINDS[node] or "no value"]
    assert notes(ax) == {"0.0": (-2, -1), "0.1": (-2, 1), "1.0": (2, -1), "1.1": (2, 1)}


def test_a_dendrogram_colours_the_edge_into_each_node_and_names_its_leaves(h, ax):
    cg.plot.dendrogram(h, "level", color="kind", labels="kind", ax=ax)
    lines = [(end, c) for c in ax.collections for end in strokes([c])[:, 2:].tolist()]
    leaves = {x: to_hex(c.get_color()[0]) for (x, y), c in lines if y == 2}
    assert [leaves[x] for x in range(4)] == [swatches(ax)[k or "no value"] for k in KINDS[3:]]
    ticks = {tick.get_position()[0]: tick.get_text() for tick in ax.get_xticklabels()}
    assert ticks == {1: "dog", 2: "cat", 3: "ant"}
    assert notes(ax) == {"cat": (1.5, 0), "dog": (0.5, 1), "ant": (2.5, 1)}


def test_a_quotient_is_coloured_by_its_own_nodes(h, ax):
    cg.plot.quotient(cg.quotient(h, "centre"), color=KINDS, ax=ax)
    assert colours(ax, h) == [swatches(ax)[kind or "no value"] for kind in KINDS]


def test_crowded_labels_are_thinned_and_counted():
    h, ax = random_tree(0, n=400), Figure(dpi=72).subplots()
    cg.plot.hierarchy(h, labels=[f"node {v}" for v in h], ax=ax).figure.draw_without_rendering()
    assert "node 0" in notes(ax)
    assert ax.get_title("right") == f"{len(ax.texts)} of 400 labels fit"
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) > 20
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


@pytest.mark.parametrize("name", PICTURES)
def test_text_is_shown_as_it_is(h, ax, name):
    words = ["_hidden", "$^$ <b>"] * 3 + ["_hidden"]
    sizes = pd.Series(range(1, 8), name="_$_$")
    PICTURES[name](h, color=pd.Series(words, name="$}$"), size=sizes, labels=words, ax=ax)
    ax.figure.draw_without_rendering()
    assert legend(ax)[:3] == ["$^$ <b>", "_hidden", "_$_$"]
    assert ax.get_legend().get_title().get_text() == "$}$"
    assert sum(text.get_text() == "$^$ <b>" for text in ax.findobj(Text)) >= 3
    ax.clear()
    PICTURES[name](h, color=pd.Series(np.arange(7) / 2, name="$}$"), ax=ax)
    ax.figure.draw_without_rendering()


@pytest.mark.parametrize("name", PICTURES)
@pytest.mark.parametrize("value", [None, np.nan, np.inf, 0])
def test_values_may_all_be_missing_or_zero(h, ax, name, value):
    options = dict.fromkeys(["color", "size", "labels"], [value] * 7)
    PICTURES[name](h, ax=ax, **options).figure.draw_without_rendering()
    assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color": "knid"}, "color='knid' is not an attribute.*'kind'"),
        ({"color": [1, 2]}, "each of the 7 nodes; got 2. h.aggregate"),
        ({"color": np.ones((7, 3))}, r"one column of values; got shape \(7, 3\)"),
        ({"color": "centre"}, "one number or name at a time; got ndarray"),
        ({"size": "kind"}, "size must hold numbers"),
        ({"size": 5}, "one column of values; got 5"),
        ({"size": -np.arange(7)}, "cannot be negative; got -6"),
        ({"labels": {7: "x"}}, "the key 7, which is not a node"),
        ({"point_color": [1, 2]}, "each of the 0 rows of points; got 2"),
    ],
)
def test_bad_values_are_refused_before_a_figure_is_made(h, options, message):
    with pytest.raises(InputError, match=message):
        cg.plot.hierarchy(h, **options)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("draw", [cg.plot.hierarchy, cg.plot.cells])
def test_axes_take_the_columns_names_and_fit_the_data(draw, ax):
    table = pd.DataFrame(
        np.random.default_rng(0).random((200, 2)) * [30, 10], columns=["$a", "$^$"]
    )
    draw(
        cg.cluster(table, 3, 2), points=table[["$^$", "$a"]], ax=ax
    ).figure.draw_without_rendering()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$a", "$^$")
    assert {*map(tuple, table.to_numpy())} <= {*map(tuple, dots(ax))}
    np.testing.assert_allclose([ax.get_xlim(), ax.get_ylim()], [[0, 30], [0, 10]], atol=1.6)
