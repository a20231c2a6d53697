"""The API reference lists exactly the public names, with their real parameters."""

import importlib
import inspect
import re
from functools import reduce
from pathlib import Path

import networkx as nx
import pytest

import cfgraph as cg

REFERENCE = (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")
ENTRIES = dict(re.findall(r"`(?:cg\.|(?=Hierarchy\.|Field\.))([\w.]+)(\([^`]*\))?`", REFERENCE))


def public_names():
    for name in cg.__all__:
        value = getattr(cg, name)
        if inspect.ismodule(value):
            own = (m for m in value.__all__ if getattr(value, m) is not getattr(cg, m, None))
            yield from (f"{name}.{member}" for member in own)
        else:
            yield name
    for cls in (cg.Hierarchy, cg.Field):
        own = set(dir(cls)) - set(dir(nx.freeze(nx.DiGraph()))) | {"graph"} & set(dir(cls))
        yield from (f"{cls.__name__}.{name}" for name in own if not name.startswith("_"))


def test_the_reference_is_the_public_surface():
    assert set(ENTRIES) == set(public_names())


@pytest.mark.parametrize("name", [name for name, listed in ENTRIES.items() if listed])
def test_listed_parameters_are_the_real_ones(name):
    real = inspect.signature(reduce(getattr, name.split("."), cg)).parameters
    listed = re.findall(r"(?:^\(|, )\**(\w+)", ENTRIES[name])
    assert listed == [parameter for parameter in real if parameter != "self"]


def test_each_name_has_a_page_on_the_site_and_a_docstring_to_fill_it(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "docs/_sphinx")
    pages = importlib.import_module("api_pages").pages()
    for name in ENTRIES:
        value = reduce(getattr, name.split("."), cg)
        documented = re.search(r"\.\. auto\w+:: (\S+)", pages[name])[1]
        assert f".{name}".endswith(f".{documented}")
        assert value.__doc__ not in (None, "", type(value).__doc__), name
