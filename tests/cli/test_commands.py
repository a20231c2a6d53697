import re
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cfgraph as cg
from cfgraph.cli import _verdicts, main


@pytest.fixture(autouse=True)
def points(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(np.random.default_rng(0).random((3000, 3)), columns=["x", "y", "z"])
    table.to_csv("points.csv", index=False)
    return table[["x", "y"]].to_numpy()


def test_grow_is_the_library_calls(points, capsys, tmp_path):
    line = "grow points.csv --columns x,y -k 3 --observed 4 --depth 6 --out f.graphml"
    assert main(f"{line} --addresses a.csv --save f.cfg --picture f.png --cells".split()) == 0
    printed = capsys.readouterr().out
    assert "Backtest" in printed
    assert printed.count("No rule found") == 2
    assert "not a prediction" in printed
    assert "--observed 5 --depth 5" in printed
    assert "--predictor resample" in printed
    marks = nx.get_node_attributes(nx.read_graphml("f.graphml"), "observed")
    assert list(marks.values()) == [True] * 121 + [False] * 972
    field = cg.fit(cg.cluster(points, 3, 4))
    np.testing.assert_array_equal(cg.read_graphml("f.graphml").centres, field.rollout(6).centres)
    np.testing.assert_array_equal(cg.load("f.cfg").rollout(6).centres, field.rollout(6).centres)
    np.testing.assert_array_equal(pd.read_csv("a.csv", index_col="row"), field.encode(points, 6))
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("n_points", "levels"), [(3, 1), (5 * 3**5 - 1, 4), (5 * 3**5, 5)])
def test_a_level_is_supported_by_five_points_a_node(n_points, levels):
    assert f"--observed {levels} --depth {levels}" in _verdicts.advice(n_points, 3)


def grown_nodes():
    marks = nx.get_node_attributes(nx.read_graphml("field.graphml"), "observed")
    return sum(not mark for mark in marks.values())


@pytest.mark.parametrize("splitter", ["kmeans", "neighbours"])
def test_with_no_rule_grow_writes_the_real_tree(splitter, capsys):
    np.save("noise.npy", noise := np.random.default_rng(0).normal(size=(1300, 60)))
    line = f"grow noise.npy --splitter {splitter} --addresses a.csv --save f.cfg"
    assert main(line.split()) == 0
    printed = capsys.readouterr()
    assert printed.out.startswith("No rule found. The result is the real tree")
    assert sum(len(line) // 80 + 1 for line in printed.out.splitlines()) <= 24
    assert not printed.err
    tree = cg.cluster(noise, 3, 5, splitter=splitter)
    np.testing.assert_array_equal(cg.read_graphml("field.graphml").centres, tree.centres)
    np.testing.assert_array_equal(cg.load("f.cfg").observed.centres, tree.centres)
    addresses = pd.read_csv("a.csv", index_col="row")
    np.testing.assert_array_equal(addresses, tree.addresses[tree.node_of_row])
    assert grown_nodes() == 0


@pytest.mark.parametrize(("depth", "made_up"), [(2, False), (5, False), (6, True)])
def test_grow_passes_the_real_levels_only_to_reach_a_named_depth(depth, made_up, capsys):
    np.save("noise.npy", np.random.default_rng(0).normal(size=(1300, 60)))
    assert main(f"grow noise.npy --depth {depth}".split()) == 0
    assert ("past 5 are not a prediction" in capsys.readouterr().out) == made_up
    assert (cg.read_graphml("field.graphml").depth, grown_nodes() > 0) == (depth, made_up)


def test_grow_keeps_the_supported_splits(capsys):
    noise = np.random.default_rng(0).normal(size=(300, 4))
    np.save("noise.npy", noise)
    np.save("groups.npy", noise + 20 * np.eye(4).repeat(75, axis=0))
    options = "--splitter neighbours -k auto --addresses a.csv --save f.cfg --picture p.png"
    assert main(f"grow groups.npy {options}".split()) == 0
    assert capsys.readouterr().out.startswith("Found gaps between 4 clusters")
    assert len(nx.get_node_attributes(nx.read_graphml("field.graphml"), "support")) == 5
    assert pd.read_csv("a.csv")["level_1"].value_counts().tolist() == [75] * 4
    assert main(f"grow noise.npy {options}".split()) == 0
    assert capsys.readouterr().out.startswith("Found no gaps")
    assert len(cg.read_graphml("field.graphml")) == 1


def test_grow_says_when_there_is_no_rule(capsys):
    np.save("noise.npy", np.random.default_rng(0).normal(size=(2000, 60)))
    assert main(["grow", "noise.npy", "--depth", "5", "--draw"]) == 0
    assert "No rule found" in capsys.readouterr().out
    assert {"x", "y", "r", "label"} <= nx.read_graphml("field.graphml").nodes["0"].keys()


@pytest.mark.parametrize(("options", "nodes"), [("-k 2 --depth 3", 15), ("-k auto", 4095)])
def test_grow_takes_nested_maps_where_it_finds_them(options, nodes, capsys):
    np.save("levy.npy", cg.fields.ifs("levy", nested=True).sample(2000))
    assert main(f"grow levy.npy {options} --save f.cfg".split()) == 0
    assert "Rule found" in capsys.readouterr().out
    assert (cg.load("f.cfg").k, len(cg.read_graphml("field.graphml"))) == (2, nodes)


@pytest.mark.parametrize(
    ("options", "said"),
    [("--predictor resample", "drawn at random"), ("--predictor gp", "No rule found")],
)
def test_grow_with_a_predictor_seeks_no_maps(options, said, capsys):
    assert main(f"grow points.csv --columns x,y --depth 5 {options}".split()) == 0
    printed = capsys.readouterr().out
    assert said in printed
    assert "nested maps" not in printed


def test_grow_on_few_points_and_on_the_globe(capsys):
    places = {"lat": [-17, -17.1, 50, 51, 0, 1], "lon": [179.9, -179.9, 0, 1, 70, 71]}
    pd.DataFrame(places).to_csv("places.csv", index=False)
    line = "grow places.csv --observed 1 --depth 1 --addresses a.csv --picture p.png"
    assert main(line.split()) == 0
    assert "were not sought" in capsys.readouterr().out
    assert main(f"{line} --lonlat".split()) == 0
    slots = pd.read_csv("a.csv")["level_1"]
    assert slots[0] == slots[1] not in slots[2:].tolist()


def test_grow_on_the_points_themselves(capsys):
    np.save("few.npy", np.random.default_rng(0).random((300, 2)))
    line = "grow few.npy --predictor points -k 4 --observed 2 --depth 3 --addresses a.csv"
    assert main(line.split()) == 0
    assert "On the other 30" in capsys.readouterr().out
    assert (len(cg.read_graphml("field.graphml")), len(pd.read_csv("a.csv"))) == (85, 300)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("grow missing.csv", "missing.csv"),
        ("grow points.csv --columns x,w", "'w'"),
        ("grow points.csv -k 1", "-k must"),
        ("grow points.csv -k auto --predictor gp", "-k auto"),
        ("grow points.csv --lonlat", "longitude"),
        ("grow points.csv --predictor auto --depth 40", "memory"),
        ("grow points.csv --predictor forest", "'auto'"),
        ("grow points.csv --device tpu", "device"),
        ("grow points.csv --out points.csv", "overwrite the input"),
        ("grow points.csv --out nowhere/f.graphml", "no folder"),
        ("grow points.csv --picture f.txt", ".png"),
        ("reproduce table2", "--embeddings"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(line, cause, capsys, tmp_path):
    assert main(line.split()) == 1
    (error,) = capsys.readouterr().err.splitlines()
    assert cause in error
    assert [path.name for path in tmp_path.iterdir()] == ["points.csv"]


def test_a_bad_flag_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["grow", "points.csv", "-k", "three"])
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_demo(tmp_path, capsys, request):
    assert main(["demo"]) == 0
    printed, folder = capsys.readouterr().out, tmp_path / "cfgraph-demo"
    verdicts = re.findall(r"^([\w ]+) found\.", printed, re.MULTILINE)
    assert verdicts == ["Rule", "No rule", "Branching law", "No rule"]
    assert (folder / "demo.png").stat().st_size > 10_000

    assert cg.read_points(folder / "fractal.csv").shape == (600, 2)
    assert nx.is_arborescence(nx.read_graphml(folder / "fractal.graphml"))

    low, high, cut = re.search(r"(\d+) to (\d+) more .* removed (\d+)", printed).groups()
    assert int(low) < int(cut) < int(high)
    neuron = cg.read_graphml(folder / "neuron.graphml")
    assert [v for v in neuron if neuron.nodes[v]["observed"]] == list(neuron.truncate(3))
    examples = sorted((request.config.rootpath / "data/cells").iterdir())
    assert len(examples) == 24
    for path in examples:
        assert (folder / "cells" / path.name).read_text() == path.read_text()

    digits = cg.read_graphml(folder / "digits.graphml")
    assert (digits.dim, digits.k, digits.depth) == (64, 3, 4)
    clusters = cg.read_graphml(folder / "clusters.graphml")
    assert len(set(nx.get_node_attributes(clusters, "digit").values())) >= 8


def test_reproduce_quickly(tmp_path, capsys):
    np.save("e.npy", np.random.default_rng(0).normal(size=(400, 8)))
    line = "reproduce all table2 --quick --embeddings e.npy --encoder noise --splitter kmeans"
    assert main(line.split()) == 0
    printed = capsys.readouterr().out
    assert "75.98 [75.98 ± 0.00]" in printed
    assert "400 embeddings of dimension 8 (encoder: noise" in printed
    tables = sorted((tmp_path / "cfgraph-results").glob("*.csv"))
    assert len(tables) == 11
    for path in tables:
        assert path.with_suffix(".png").exists()
        assert np.isfinite(pd.read_csv(path).filter(["mean", "mse"])).all(axis=None)


def test_heavy_libraries_load_only_when_needed():
    script = """
import sys, cfgraph as cg, cfgraph.cli
field = cg.fit(cg.cluster([[x * x % 97, x % 89] for x in range(500)], depth=3))
cg.diameter(field.rollout(4)), cg.theory, cg.compositions
print(sorted({"torch", "torch_geometric", "sklearn", "matplotlib"} & set(sys.modules)))
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == "[]"
