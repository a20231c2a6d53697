"""Pickles that versions 0.2.1 and 0.3.0 wrote with joblib, which must load for ever.

If a test here fails, keep the file and mend the code: a class that moves needs a row in
``cfgraph/_moved.py``, and a new attribute needs a default. Each object was used before it was
written, so that it holds whatever it caches. ``write_missing`` adds files for new objects.
"""

import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import cfgraph as cg
from tests.rules.examples import MAKERS, fitted
from tests.trees import lawful, random_maps, shuffled

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

_POINTS = np.random.default_rng(0).normal(size=(60, 2))
_PLACES = pd.DataFrame({"lon": [179, -179, 10, 12, 11], "lat": [-17, -16, 50, 51, 55]})


def halves(centres):
    return np.tile([[-1.0], [1.0]], (len(centres), 1, 1))


def _annotated():
    h = cg.cluster(_POINTS, 3, 2)
    h.nodes[1]["name"], h.edges[0, 2]["length"], h.graph["source"] = "west", 7.0, "survey"
    return h


def _estimator(**options):
    return lambda: cg.FieldClustering(2, 4, random_state=0, **options).fit(_POINTS)


def _public_callables():
    """A pickle names a function or a class by its module, as in a pipeline or a ``partial``."""
    modules = [cg, cg.compositions, cg.errors, cg.fields, cg.images, cg.plot, cg.theory]
    values = [getattr(module, name) for module in modules for name in module.__all__]
    return [value for value in values if callable(value)]


def _of_field(field):
    field.tail(1)
    return field.rollout(field.observed.depth + 2 if field.observed else 3).centres[-4:, :2]


def _of_tree(h):
    return [len(h), *h.node_of_row[:5], cg.diameter(h, "length"), cg.diameter(h, "tree")]


def _of_graph(g):
    return [g.nodes[4]["cell"].contains(_POINTS).sum(), cg.diameter(g, "cell")]


_FIELDS = {
    "function": lambda: cg.Field(halves, [0.0], 0.5),
    "generator": cg.fields.admissible_cfg,
    "aligned": lambda: cg.fit(shuffled(cg.fields.nested_ifs(random_maps(0)).rollout(3))),
    "cloud": lambda: cg.fit_points(MAKERS["nested"]().sample(120), 2),
    "mlp": fitted("mlp", epochs=3, hidden=(4,)),
    "mlp_paper": fitted("mlp", epochs=3, hidden=(4,), recipe="paper"),
    "gnn": fitted("gnn", epochs=3, hidden=(4,)),
    "users_module": MAKERS["user's module"],
    "users_rule": MAKERS["user's pruning, anchored"],
    **{n: MAKERS[n] for n in ("ifs", "nested", "resampled", "span", "affine", "gp", "memoriser")},
}
#: How each object was made, and some numbers that it gives.
_OBJECTS = {
    **{name: (make, _of_field) for name, make in _FIELDS.items()},
    "hierarchy": (_annotated, _of_tree),
    "globe": (lambda: cg.cluster(_PLACES, 2, 2, lonlat=True, scale=0.5), _of_tree),
    "no_centres": (lambda: cg.Hierarchy.from_parents([-1, 0, 0], lengths=[0, 1, 2]), _of_tree),
    "graph": (lambda: _annotated().copy(), _of_graph),
    "estimator": (_estimator(width=4, max_epochs=2), lambda model: model.score(_POINTS)),
    "estimator_local": (_estimator(method="local"), lambda model: model.score(_POINTS)),
    "names": (_public_callables, len),
    "estimate": (lambda: MAKERS["nested"]().tail(2), lambda tail: [tail.value, tail.certified]),
    "interval": (
        lambda: cg.gromov_hausdorff(_annotated(), _annotated().truncate(1)),
        lambda found: [found.lower, found.upper, len(found.correspondence)],
    ),
}
#: The objects that came with version 0.3.0.
_NEWER = {
    "branching": (MAKERS["branching, extended"], _of_field),
    "neighbours": (lambda: cg.cluster(_POINTS, 3, 2, splitter="neighbours"), _of_tree),
    "weighted": (
        lambda: cg.cluster(_POINTS, 3, 2, sample_weight=np.arange(60)),
        lambda h: [share for _, share in h.nodes(data="weight_share")],
    ),
    "distances": (
        lambda: cg.compare_trees({seed: lawful(seed).truncate(2) for seed in range(3)}),
        lambda found: [found.lower, found.value, found.upper],
    ),
    "dimension": (
        lambda: cg.dimension(MAKERS["nested"]().sample(2000)),
        lambda found: [found.lower, found.value, found.upper],
    ),
    "newer_names": (_public_callables, len),
}
_OBJECTS |= _NEWER


def _path(name):
    return Path(__file__).with_name(f"version_{3 if name in _NEWER else 2}") / "pickles" / name


def _load(name):
    return joblib.load(_path(name).with_suffix(".joblib"))


@pytest.mark.parametrize("name", _OBJECTS)
def test_it_gives_the_numbers_that_it_gave(name):
    expected = json.loads(_path(name).with_suffix(".json").read_text())
    loaded = _load(name)
    np.testing.assert_allclose(_OBJECTS[name][1](loaded), expected, rtol=1e-5, atol=1e-7)
    assert repr(loaded)


@pytest.mark.parametrize("name", [name for name in _FIELDS if not name.startswith(("fun", "user"))])
def test_a_field_can_be_saved_in_todays_format(name, tmp_path):
    cg.save(field := _load(name), tmp_path / "field.cfgraph")
    np.testing.assert_array_equal(_of_field(cg.load(tmp_path / "field.cfgraph")), _of_field(field))


def test_attributes_verdicts_and_axes():
    h = _load("hierarchy")
    assert (h.nodes[1]["name"], h.edges[0, 2]["length"], h.graph["source"]) == ("west", 7, "survey")
    assert _load("aligned").verdict.found is True
    globe = _load("globe")
    np.testing.assert_array_equal(globe.locate(_PLACES[["lat", "lon"]]), globe.node_of_row)


@pytest.mark.parametrize("name", ["estimator", "estimator_local"])
def test_an_estimator_can_be_fitted_again(name):
    assert _load(name).fit(_POINTS[:40]).predict(_POINTS).shape[0] == len(_POINTS)


def write_missing():
    for name, (make, numbers) in _OBJECTS.items():
        if not (path := _path(name).with_suffix(".joblib")).exists():
            path.parent.mkdir(exist_ok=True)
            given = np.asarray(numbers(value := make()), dtype=float)
            path.with_suffix(".json").write_text(json.dumps(given.tolist()) + "\n")
            joblib.dump(value, path, compress=3)
