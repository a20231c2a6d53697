"""Fixtures for the tests, and for the examples in docstrings and docs."""

import os
import shutil
import sys

import pytest

# The tests run in several processes, which must not each start a thread for every core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")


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
