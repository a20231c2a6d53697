"""Fixtures for the tests, and for the examples in docstrings and docs."""

import os
import shutil
import sys
from fnmatch import fnmatch

import pytest

# The tests run in several processes, which must not each start a thread for every core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

#: What builds the manual, and what it builds.
collect_ignore = ["docs/_build", "docs/_sphinx", "docs/conf.py", "docs/generated"]

#: The files whose results rest on a search or on random training. They are marked from here, since
#: an example in a docstring or a page cannot carry a mark.
_SEARCHES = (
    "*cloud*",
    "*clustering/*",
    "*quantisation*",
    "*gromov_hausdorff*",
    "*predictors*",
    "*/test_commands.py",
    "*/test_example_data.py",
    "*/test_network.py",
    "*/test_searches.py",
    "*/test_tutorials.py",
    "docs/guides/clustering.md",
    "docs/guides/learning.md",
    "docs/index.md",
    "README.md",
)


def pytest_configure(config):
    config.addinivalue_line("markers", "search: rests on a search or on random training")


def pytest_itemcollected(item):
    path = item.nodeid.partition("::")[0]
    if any(fnmatch(path, pattern) for pattern in _SEARCHES):
        item.add_marker(pytest.mark.search)


@pytest.fixture(autouse=True)
def _examples_run_in_a_temporary_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        folder = request.getfixturevalue("tmp_path")
        request.getfixturevalue("monkeypatch").chdir(folder)
        if request.path.suffix == ".md":  # The pages read the example files.
            shutil.copytree(request.config.rootpath / "data", folder / "data")


@pytest.fixture(autouse=True)
def _torch_is_seeded():
    """Modules that a test builds then start alike, whichever tests ran before it."""
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture(autouse=True)
def _figures_are_closed():
    """An example's figures would otherwise be counted by whichever test ran next."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
