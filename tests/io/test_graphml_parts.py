"""The optional parts of a hierarchy, which version 2 of the format added.

If a committed file no longer opens, keep the file and mend the code.
"""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import cfgraph as cg
from cfgraph.errors import InputError
from tests.io.same import TREES, assert_same_graph, assert_same_tree, small_tree

FOLDER = Path(__file__).with_name("version_2")
#: The tree in each committed file, and whether it is drawn.
FILES = {
    "no_centres.graphml": ("no centres", False),
    "zoomed.graphml": ("zoomed", False),
    "hiding.graphml": ("hiding", False),
    "globe_drawn.graphml": ("globe", True),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "g.graphml"


@pytest.mark.parametrize("draw", [False, True])
@pytest.mark.parametrize("name", TREES)
def test_round_trip_even_through_networkx(name, draw, path):
    h = TREES[name]()
    cg.write_graphml(h, path, draw=draw)
    assert_same_tree(cg.read_graphml(path), h)
    g = nx.read_graphml(path)
    for edge in g.edges.values():
        del edge["id"]  # NetworkX would write each edge's id as one more attribute.
    nx.write_graphml(g, path)
    assert_same_tree(cg.read_graphml(path), h)


@pytest.mark.parametrize("name", FILES)
def test_committed_files(name):
    assert_same_tree(cg.read_graphml(FOLDER / name), TREES[FILES[name][0]]())


def test_a_file_has_the_lowest_version_that_describes_it(path):
    def version(g, **options):
        cg.write_graphml(g, path, **options)
        return json.loads(nx.read_graphml(path).graph["cfgraph"])["version"]

    assert version(small_tree(sizes=[4, 3, 1, 1, 2]), cells=True) == version(nx.path_graph(2)) == 1
    assert version(nx.path_graph(2), draw=True) == 2
    assert [name for name, make in TREES.items() if version(make()) == 1] == ["columns"]


def test_what_other_tools_see(path):
    def seen(name):
        cg.write_graphml(TREES[name](), path)
        return nx.read_graphml(path)

    g = seen("no centres")
    assert g.nodes["3"] == {"address": "(0, 0)", "level": 2}
    assert (g.edges["1", "3"]["length"], g.edges["1", "3"]["weight"]) == (3, 3)
    assert "length" not in g.edges["0", "2"]
    g = seen("grown")
    assert [size for _, size in g.nodes(data="size")] == [9, 5, 4, None, None]
    assert [mark for _, mark in g.nodes(data="observed")] == [True, True, True, False, False]
    assert [size for _, size in seen("hiding").nodes(data="size")] == [9, 5, 4, 25, None]
    node = seen("globe").nodes["2"]
    assert (node["longitude"], node["latitude"]) == pytest.approx((-179.5, -16))


def test_rows_follow_their_nodes_or_are_dropped_with_a_warning(path):
    cg.write_graphml(TREES["zoomed"](), path)
    g = nx.read_graphml(path)
    g.edges["1", "3"]["slot"] = 2
    nx.write_graphml(g, path)
    with pytest.warns(cg.CfgraphWarning, match="original_id"):
        assert cg.read_graphml(path).node_of_row.tolist() == [3, 2, 2, 4, 3, 4, 2]
    g.remove_node("4")
    nx.write_graphml(g, path)
    with pytest.warns(cg.CfgraphWarning, match="no node_of_row or focus"):
        assert cg.read_graphml(path).node_of_row is None


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("grown", lambda g: g.nodes["3"].pop("observed"), "true or false"),
        ("lengths", lambda g: g.edges["1", "3"].update(length=-1.0), "not negative"),
        ("lengths", lambda g: g.edges["1", "3"].update(length="far"), "number for 'length'"),
    ],
)
def test_a_spoilt_part_gives_a_plain_graph(name, change, reason, path):
    cg.write_graphml(TREES[name](), path)
    change(g := nx.read_graphml(path))
    nx.write_graphml(g, path)
    with pytest.warns(cg.CfgraphWarning, match=f"plain graph, because .*{reason}"):
        assert type(cg.read_graphml(path)) is nx.DiGraph


def test_without_centres_there_are_no_cells_and_their_names_are_free(path):
    h = TREES["bare"]()
    with pytest.raises(InputError, match="cells=True needs centres"):
        cg.write_graphml(h, path, cells=True)
    h.nodes[1].update(cell="neuron", centre=np.array([1.0]), centre_0=3)
    h.edges[0, 1]["weight"] = 2
    cg.write_graphml(h, path)
    assert_same_tree(cg.read_graphml(path), h)


def test_a_foreign_tree_without_coordinates_stays_a_plain_graph(path):
    g = nx.DiGraph([("r", "a", {"length": 1.0}), ("r", "b", {"length": 2.0})])
    nx.write_graphml(g, path)
    assert_same_graph(cg.read_graphml(path), g)


if __name__ == "__main__":  # Write the committed files that are missing.
    for name, (tree, draw) in FILES.items():
        if not (FOLDER / name).exists():
            cg.write_graphml(TREES[tree](), FOLDER / name, draw=draw)
