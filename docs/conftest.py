"""The examples in these pages run in a temporary folder, which gets a copy of ``data/``."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _example_files(tmp_path: Path) -> None:
    shutil.copytree(Path(__file__).parents[1] / "data", tmp_path / "data")
