"""Files of version 1 of both formats, which must open for ever.

If a test here fails, keep the file and mend the code. ``_fields`` shows how each was made.
"""

import dataclasses
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch

import cfgraph as cg
from tests.io.same import VALUES, assert_same_graph

FOLDER = Path(__file__).with_name("version_1")
_ADDRESSES = [(0,), (1, 0), (1, 1, 0), (0, 1, 1, 0, 1)]


def _tree():
    points = [[0, 0], [0, 1], [0.5, 3], [9, 9], [9, 8.1]]
    h = cg.from_linkage([[0, 1], [3, 4], [5, 2], [7, 6]], points, scale=0.3, radius=12)
    h.nodes[1].update({f"value {i}": value for i, value in enumerate(VALUES)})
    h.edges[0, 2]["weight", 2] = 0.1
    h.graph["cfgraph"] = "mine"
    return h


def _graph():
    g = nx.MultiDiGraph(nx.relabel_nodes(_tree().subgraph([0, 2]), {0: (), 2: "two"}))
    g.add_edge("two", (), "back")
    return g


def _users_module():
    return torch.nn.Sequential(
        torch.nn.Linear(2, 4), torch.nn.Tanh(), torch.nn.Unflatten(1, (2, 2))
    )


def _narrow_generator():
    rule = cg.fields.matched_cfg(0)._rule
    parts = {name: getattr(rule, name)[..., :4].copy() for name in ("weights", "biases")}
    parts |= {
        name: getattr(rule, name)[..., :4, :].copy() for name in ("turn_heads", "stretch_head")
    }
    return cg.Field(dataclasses.replace(rule, **parts), [0, 0], 0.5, radius=1, residual_bound=1)


def _fitted(predictor, **options):
    return lambda: cg.fit(cg.fields.matched_cfg(0, k=2).rollout(3), predictor, **options)


_fields = {
    "ifs": lambda: cg.fields.ifs("koch", nonlinear=True),
    "neural": _narrow_generator,
    "affine": _fitted("affine"),
    "gp": _fitted("gp", inputs="family"),
    "memoriser": _fitted("memoriser"),
    "mlp": _fitted("mlp", hidden=(4,), epochs=20),
    "mlp_paper": _fitted("mlp", hidden=(4,), epochs=20, recipe="paper"),
    "gnn": _fitted("gnn", hidden=(4, 4), epochs=20),
    "points": lambda: (
        cg.FieldClustering(2, 8, width=4, max_epochs=2, random_state=0)
        .fit(np.random.default_rng(0).normal(size=(60, 2)))
        .field_
    ),
    "users": lambda: cg.Field(_users_module(), [0, 0], 0.5),
    "users_fitted": _fitted(_users_module(), epochs=20),
}


def _centres(field):
    return field.decode(_ADDRESSES, anchored=False).tolist()


def test_hierarchies_and_graphs():
    assert_same_graph(cg.read_graphml(FOLDER / "tree.graphml"), _tree())
    assert_same_graph(cg.read_graphml(FOLDER / "graph.graphml"), _graph())
    assert_same_graph(cg.load(FOLDER / "tree.cfgraph"), _tree())


@pytest.mark.parametrize("name", _fields)
def test_fields(name):
    rule = _users_module() if name.startswith("users") else None
    field = cg.load(FOLDER / f"{name}.cfgraph", rule=rule)
    expected = json.loads((FOLDER / "centres.json").read_text())[name]
    np.testing.assert_allclose(_centres(field), expected, atol=1e-7)
