"""Column names and attributes hold wherever a tree goes."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import cfgraph as cg

RNG = np.random.default_rng(0)
POINTS = pd.DataFrame(RNG.random((60, 2)), columns=["a", "b"])
SWAPPED = POINTS[["b", "a"]]
PLACES = pd.DataFrame({"lat": RNG.uniform(45, 55, 60), "lon": RNG.uniform(5, 15, 60)})


@pytest.fixture
def newick(tmp_path):
    (path := tmp_path / "tree.nwk").write_text("((ash:1,oak:2)wood:0.5,fern:3);")
    return cg.read_tree(path)


@pytest.mark.parametrize(
    ("latitude", "longitude"),
    [
        ("decimalLatitude", "decimalLongitude"),
        ("pickup_latitude", "pickup_longitude"),
        ("latest_lat", "latest_lng"),
        ("XLAT", "XLONG"),
        ("population_y", "population_x"),
        ("y", "x"),
        ("North", "East"),
        ("lat", "other"),
        ("other", "long"),
    ],
)
def test_latitude_is_known_by_its_name_in_either_place(latitude, longitude):
    places = PLACES.set_axis([latitude, longitude], axis=1)
    expected = cg.cluster(PLACES[["lon", "lat"]].to_numpy(), 2, 1, lonlat=True).centres
    for columns in ([latitude, longitude], [longitude, latitude]):
        assert np.array_equal(cg.cluster(places[columns], 2, 1, lonlat=True).centres, expected)


def test_a_cell_matches_columns_by_name():
    h = cg.cluster(POINTS, 2, 1)
    assert np.array_equal(h.nodes[1]["cell"].contains(SWAPPED), h.node_of_row == 1)


def test_a_cell_on_the_globe_takes_degrees_or_kilometres():
    h = cg.cluster(PLACES, 2, 1, lonlat=True)
    cell = h.nodes[1]["cell"]
    assert np.array_equal(cell.contains(PLACES), h.node_of_row == 1)
    assert cell.contains(PLACES.iloc[h.rows(1)[0], ::-1].tolist()) is True
    assert cell.contains(h.centres[1:]).tolist() == [True, False]


def test_levels_are_matched_by_name():
    h = cg.Hierarchy.from_levels([POINTS[:1], SWAPPED[1:3]])
    assert np.array_equal(h.centres, POINTS[:3])
    assert h.locate(SWAPPED[1:3]).tolist() == [1, 2]
    renamed = cg.Hierarchy.from_levels([POINTS[:1], POINTS[1:3].rename(columns=str.upper)])
    assert np.array_equal(renamed.centres, POINTS[:3])


@pytest.mark.parametrize(("points", "lonlat"), [(POINTS, False), (PLACES, True)])
def test_names_come_back_from_a_graph_of_scalars(points, lonlat):
    h = cg.cluster(points, 2, 2, lonlat=lonlat)
    g = cg.to_networkx(h)
    for graph in (g, nx.parse_gml(nx.generate_gml(g))):
        back = cg.Hierarchy.from_networkx(graph)
        assert np.array_equal(back.locate(points.iloc[:, ::-1]), h.node_of_row)


def test_score_pairs_coordinates_by_name():
    a, b = (cg.Hierarchy.from_parents([-1, 0, 0], x[:3]) for x in (POINTS, SWAPPED))
    assert not cg.score(a, b)[["mse", "chamfer"]].to_numpy().any()


def test_a_copy_keeps_its_labels(newick):
    pd.testing.assert_frame_equal(cg.to_frame(newick.copy()), cg.to_frame(newick), check_like=True)
    pruned = newick.copy()
    pruned.remove_node(3)
    for g, tips in ((newick.copy(), ["ash", "oak", "fern"]), (pruned, ["oak", "fern"])):
        ax = cg.plot.dendrogram(g, ax=Figure().subplots())
        assert [text.get_text() for text in ax.get_xticklabels()] == tips
    assert cg.Hierarchy.from_networkx(newick.copy()).nodes[2]["label"] == 2


def test_a_copy_of_a_rollout_keeps_its_sizes():
    h = cg.fit(cg.cluster(POINTS, 2, 2), "affine").rollout(3)
    assert cg.to_pyg(h.copy()).num_points.tolist() == cg.to_pyg(h).num_points.tolist()
    assert cg.to_frame(h.copy()).drop(columns="label").equals(cg.to_frame(h))


@pytest.mark.parametrize("lengths", [[0, 1, 2], None])
def test_a_layout_does_not_become_centres(lengths, tmp_path):
    h = cg.Hierarchy.from_parents([-1, 0, 0], lengths=lengths)
    cg.write_graphml(h, path := tmp_path / "drawn.graphml", draw=True)
    g = nx.read_graphml(path)
    g.graph.clear()
    back = cg.Hierarchy.from_networkx(g)
    assert back.dim == 0
    for name in ("length", "weight"):
        assert list(back.edges(data=name)) == list(h.edges(data=name))


@pytest.mark.parametrize("lengths", [[0, 1, 2], None])
def test_weights_follow_lengths_that_are_set(lengths, tmp_path):
    h = cg.Hierarchy.from_parents([-1, 0, 0], lengths=lengths)
    nx.set_edge_attributes(h, {(0, 1): 100.0, (0, 2): 200}, "length")
    cg.write_graphml(h, path := tmp_path / "tree.graphml")
    for g in (h, h.copy(), cg.to_networkx(h), nx.read_graphml(path), cg.read_graphml(path)):
        assert [weight for *_, weight in g.edges(data="weight")] == [100, 200]
    assert cg.to_frame(h)["weight"].tolist() == [0, 100, 200]
    assert cg.to_pyg(h).edge_weight.tolist() == [100, 200]
