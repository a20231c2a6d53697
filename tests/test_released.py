"""Every name, argument and flag that was ever released is still accepted.

``released.txt`` has a line for each name, with its signature. Lines are added, never changed.
"""

import dataclasses
import inspect
import shlex
from functools import reduce
from pathlib import Path

import pytest
import torch

import cfgraph as cg
from cfgraph import cli
from cfgraph.cells import Cell

RELEASED = Path(__file__).with_name("released.txt").read_text(encoding="utf-8").splitlines()
POSITIONAL = inspect.Parameter.POSITIONAL_OR_KEYWORD


@pytest.mark.parametrize("line", RELEASED, ids=lambda line: line.partition("(")[0])
def test_names_and_arguments(line):
    name, _, arguments = line.partition("(")
    first, *rest = name.split(".")
    value = reduce(getattr, rest, Cell if first == "Cell" else getattr(cg, first))
    if not arguments:
        return
    then = inspect.signature(eval(f"lambda {arguments[:-1]}: None", {"torch": torch})).parameters
    now = inspect.signature(value).parameters
    for position, old in enumerate(then.values()):
        new = now[old.name]
        if old.kind is POSITIONAL:
            assert (new.kind, list(now).index(old.name)) == (POSITIONAL, position)
        assert old.default is old.empty or new.default == old.default
    assert all(new.default is not new.empty for new in now.values() if new.name not in then)


def test_attributes_of_results():
    field = cg.fit(cg.fields.ifs("koch").rollout(2))
    found = cg.gromov_hausdorff(field.observed, field.observed)
    for name in ("root", "k", "dim", "scale", "radius", "p", "residual_bound"):
        assert hasattr(field, name)
    for name in ("lower", "upper", "certified", "lower_method", "upper_method", "note"):
        assert hasattr(found, name)
    for name in ("found", "evidence", "reason", "kind"):
        assert hasattr(field.verdict, name)
    for name in ("value", "lower", "upper", "certified"):
        assert hasattr(cg.compare_trees([field.observed]), name)
    assert {part.name for part in dataclasses.fields(cg.compositions.Budget)} >= {
        *("table", "epsilon", "exponent", "direct_exponent", "weight_sum", "tolerance", "size"),
        *("optimal_size", "size_bound", "simple_bound", "direct_size"),
    }


TRAINING = {"epochs": 1, "learning_rate": 0.01, "final_rate": 0, "clip": 1, "progress": False}


@pytest.mark.parametrize(
    ("predictor", "options"),
    [
        *((name, {}) for name in ("auto", "stay", "average", "constant", "affine", "memoriser")),
        *(("gp", {"inputs": name}) for name in ("position", "edge", "position+edge", "family")),
        *((name, {"hidden": (4,), **TRAINING}) for name in ("mlp", "bottleneck", "gnn")),
        *((name, {"recipe": "paper", **TRAINING}) for name in ("constant", "affine")),
        *(
            (name, {"recipe": "paper", "hidden": (4,), **TRAINING})
            for name in ("mlp", "bottleneck")
        ),
    ],
)
def test_predictors_and_their_options(predictor, options):
    field = cg.fit(cg.fields.matched_cfg(0).rollout(2), predictor, **options)
    again = cg.Field(field.rule, field.root, field.scale)
    assert again.rollout(3).centres.tolist() == field.rollout(3, anchored=False).centres.tolist()


@pytest.mark.parametrize(
    "line",
    [
        "demo --out folder",
        "grow f.csv --columns x,y --delimiter tab --decimal , --header --no-header --skip-lines 1 "
        "--encoding cp1252 -k 3 --observed 4 --depth 7 --predictor points --splitter scp --seed 1 "
        "--device cpu --out g.graphml --cells --picture p.png --addresses a.csv --save s.cfgraph",
        "grow f.csv --splitter kmeans --decimal . --predictor auto",
        "grow f.csv -k auto --lonlat --draw",
        "grow f.png --background white --effort 2 --splitter neighbours",
        "grow a.swc b.swc --open leaves --types 3,4 --index 0 --swc grown.swc",
        "compare g.graphml --depths 2,4 --metrics tree,pt,cell --depth 5 --out t.csv",
        "compare a.nwk b.nwk --metrics length --tol 0.1 --effort 2 --index 0,1 --branches",
        "compare g.graphml --quotient centre",
        "compare a.cfgraph b.cfgraph --depths 1-30,inf",
        "embed images --out e.npy --names n.csv --model m --views 2 --size 84 --min-max "
        "--skip-unreadable --seed 1 --batch-size 8 --device cpu",
        "reproduce figure2 table1 table3 figure3 figure8 figure9 figure10 figure11 table2 all "
        "--out folder --quick --trials 1 --device cpu --embeddings e.npy --encoder m "
        "--splitter kmeans",
    ],
    ids=lambda line: line.split()[0],
)
def test_commands_and_flags(line, monkeypatch):
    words, calls = shlex.split(line), []
    monkeypatch.setattr(cli._COMMANDS[words[0]], "run", calls.append)
    assert (cli.main(words), len(calls)) == (0, 1)
