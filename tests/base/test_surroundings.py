"""The package behaves the same wherever it is run: in threads, under limits, with no terminal."""

import errno
import importlib
import io
import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import numba.core.caching
import numpy as np
import psutil
import pytest
import torch
from nbclient import NotebookClient
from packaging.requirements import Requirement

import cfgraph as cg
from cfgraph._base import memory, notices
from cfgraph._base.compiling import compiled
from cfgraph.errors import FileError


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    )


class TestTraining:
    h = cg.fields.matched_cfg(0).rollout(2)

    def centres(self, seed):
        return cg.fit(self.h, "mlp", seed=seed, hidden=(8,), epochs=30).rollout(4).centres

    def test_threads_give_the_fields_that_each_gives_alone(self):
        alone, state = [self.centres(seed) for seed in range(4)], torch.get_rng_state()
        with ThreadPoolExecutor(4) as pool:
            np.testing.assert_array_equal(list(pool.map(self.centres, range(4))), alone)
        assert torch.equal(torch.get_rng_state(), state)

    def test_autocast_changes_nothing(self):
        with torch.autocast("cpu", torch.bfloat16):
            cast = self.centres(0)
        np.testing.assert_array_equal(cast, self.centres(0))


@pytest.mark.parametrize("write", [cg.save, cg.write_graphml])
def test_a_write_protected_file_is_kept(write, tmp_path):
    (path := tmp_path / "kept").write_text("mine")
    path.chmod(0o444)
    with pytest.raises(FileError, match="write-protected"):
        write(cg.fields.matched_cfg(0).rollout(1), path)
    assert path.read_text() == "mine"
    assert list(tmp_path.iterdir()) == [path]


def test_loops_compile_where_no_cache_can_be_written(monkeypatch):
    def nowhere(*_):
        return None

    for name, locator in vars(numba.core.caching).items():
        if name.endswith("CacheLocator"):
            monkeypatch.setattr(locator, "from_function", nowhere)
    with pytest.raises(RuntimeError, match="no locator available"):
        numba.njit(cache=True)(nowhere)
    assert compiled()(lambda x: x + 1)(1) == 2


class TestKernelCache:
    HELPERS = """
from cfgraph._base.compiling import compiled, subroutine
@compiled()
def helper(x):
    return x + 1
@subroutine()
def part(x):
    return x
"""
    SHAPES = """
from typing import NamedTuple
OFFSET = 100
class Pair(NamedTuple):
    first: int; second: int
EXAMPLE = Pair(7, 8)
"""
    CALLERS = """
import shapes
from cfgraph._base.compiling import compiled
from helpers import helper, part
@compiled()
def calls(x):
    return helper(x)
@compiled()
def reads(x):
    return x + shapes.OFFSET
@compiled()
def takes(pair):
    return part(pair.first)
"""

    @pytest.fixture
    def run(self, tmp_path, monkeypatch):
        """Import the kernels anew, and give their results and how many had to be compiled."""
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(sys, "dont_write_bytecode", True)
        monkeypatch.setattr(numba.config, "CACHE_DIR", "")
        sources = {"helpers": self.HELPERS, "shapes": self.SHAPES, "callers": self.CALLERS}

        def run(*change):
            for name, text in sources.items():
                sources[name] = text.replace(*change) if change else text
                if sources[name] != text or not (tmp_path / f"{name}.py").exists():
                    (tmp_path / f"{name}.py").write_text(sources[name])
                sys.modules.pop(name, None)
            importlib.invalidate_caches()
            callers = importlib.import_module("callers")
            pair = callers.shapes.EXAMPLE
            work = {callers.calls: 0, callers.reads: 0, callers.takes: pair}
            results = [kernel(argument) for kernel, argument in work.items()]
            return results, sum(len(kernel.stats.cache_misses) for kernel in work)

        yield run
        for name in sources:
            sys.modules.pop(name, None)

    def test_a_change_in_another_file_compiles_what_it_affects(self, run, tmp_path):
        assert run() == ([1, 100, 7], 3)
        entries = len(list(tmp_path.glob("__pycache__/*")))
        assert run() == ([1, 100, 7], 0)
        assert run("x + 1", "x + 20") == ([20, 100, 7], 2)
        assert run("100", "3000") == ([20, 3000, 7], 1)
        assert len(list(tmp_path.glob("__pycache__/*"))) == entries
        assert run("first: int; second: int", "second: int; first: int") == ([20, 3000, 8], 1)
        assert run("Pair", "Couple") == ([20, 3000, 8], 1)
        assert run("return x\n", "return -x\n") == ([20, 3000, -8], 2)

    def test_a_full_disk_neither_fails_nor_revives_old_code(self, run, monkeypatch):
        def full(*_):
            raise OSError(errno.ENOSPC, "No space left on device")

        run()
        monkeypatch.setattr(numba.core.caching.IndexDataCacheFile, "_save_data", full)
        assert run("x + 1", "x + 20") == run() == ([20, 100, 7], 2)


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="no limit on address space here")
def test_a_limit_on_address_space_is_respected():
    code = """
import psutil, cfgraph as cg
h, measure, process = cg.fields.ifs("koch").rollout(7), cg.distance_matrix, psutil.Process()
process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 10**9, -1))
try:
    measure(h)
except cg.errors.TooLargeError as error:
    print(error)
"""
    assert "needs" in python(code).stdout


def test_message_passing_loads_in_a_notebook_without_a_warning():
    cell = nbformat.v4.new_code_cell("import cfgraph.predictors._gnn")
    NotebookClient(nbformat.v4.new_notebook(cells=[cell]), timeout=300).execute()
    assert not cell.outputs


class Terminal(io.StringIO):
    def isatty(self):
        return True


class TestProgress:
    @pytest.mark.parametrize(("stream", "shown"), [(Terminal, True), (io.StringIO, False)])
    def test_only_on_a_terminal(self, stream, shown, monkeypatch):
        monkeypatch.setattr(sys, "stderr", stream())
        monkeypatch.setattr(notices, "_QUIET_SECONDS", 0)
        monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
        assert list(notices.progress(range(3), "counting")) == [0, 1, 2]
        assert ("counting" in sys.stderr.getvalue()) == shown

    @pytest.mark.parametrize(
        ("stream", "module", "disable", "lines"),
        [
            (Terminal, "cfgraph.loops", "", 1),
            (Terminal, "cfgraph.loops", "1", 0),
            (Terminal, "theirs", "", 0),
            (io.StringIO, "cfgraph.loops", "", 0),
        ],
    )
    def test_compiling_is_announced_once(self, stream, module, disable, lines, monkeypatch):
        monkeypatch.setattr(sys, "stderr", stream())
        monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
        monkeypatch.setenv("TQDM_DISABLE", disable)
        notices.say_once.cache_clear()

        def same(x):
            return x

        same.__module__ = module
        kernel = numba.njit(same)
        assert (kernel(1), kernel(2.5)) == (1, 2.5)
        assert sys.stderr.getvalue().count("cfgraph: compiling") == lines

    def test_in_a_notebook_unless_tqdm_is_disabled(self):
        code = """
import sys
from cfgraph._base import notices
sys.modules["ipykernel"], notices._QUIET_SECONDS = sys, 0
list(notices.progress(range(3), "counting"))
"""
        assert "counting" in python(code).stderr
        assert python(code, TQDM_DISABLE="1").stderr == ""


def test_a_containers_limit_is_respected(tmp_path, monkeypatch):
    (limit := tmp_path / "memory.max").write_text(f"{psutil.Process().memory_info().rss + 10**8}\n")
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [limit])
    with pytest.raises(cg.errors.TooLargeError, match="matrix"):
        cg.distance_matrix(cg.fields.ifs("koch").rollout(7))


@pytest.mark.parametrize(
    ("package", "faulty"),
    [
        ("scipy", "1.15.3"),  # nnls is wrong.
        ("torch", "2.5.1"),  # In 2.4, mem_get_info refuses a device with no index.
        ("transformers", "4.46.0"),  # CLIP takes no other image size.
        ("pillow", "10.2.0"),  # 16-bit PNG files are misread.
    ],
)
def test_versions_known_to_be_faulty_are_excluded(package, faulty):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    lines = project["dependencies"] + project["optional-dependencies"]["images"]
    (allowed,) = (r.specifier for r in map(Requirement, lines) if r.name == package)
    assert faulty not in allowed
