"""Writing and reading GraphML, against NetworkX on the same attributes; and ``to_frame``."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import networkx as nx
import numpy as np

import cfgraph as cg
from benchmarks._harness import Row, race


def run(data: Path | None) -> Iterator[Row]:
    field = cg.fields.matched_cfg(0)
    h = field.rollout(10)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.graphml"), Path(folder, "theirs.graphml")
        cg.write_graphml(h, ours)
        plain = nx.read_graphml(ours)
        for _, _, attributes in plain.edges(data=True):
            del attributes["id"]  # NetworkX would write each edge's id as one more attribute.
        nx.write_graphml(plain, theirs)
        for path in (ours, theirs):
            back = cg.read_graphml(path)
            assert np.array_equal(back.centres, h.centres)
            assert np.array_equal(back.addresses, h.addresses)

        work = f"GraphML, {len(h):,} nodes"
        times = race(lambda: cg.write_graphml(h, ours), lambda: nx.write_graphml(plain, theirs))
        yield Row(f"Write {work}", "NetworkX with lxml", times[0], times[1], 1 / 5)
        times = race(
            lambda: cg.write_graphml(h, Path(folder, "drawn.graphml"), draw=True),
            lambda: cg.write_graphml(h, ours),
        )
        yield Row(f"Draw and write {work}", "The same, not drawn", times[0], times[1], 5)
        plain.clear()  # A large live graph would slow the garbage collector for both readers.
        times = race(lambda: cg.read_graphml(ours), lambda: nx.read_graphml(ours))
        yield Row(f"Read {work}", "NetworkX", times[0], times[1], 1 / 2)
        large, small = (_megabytes_to_write(field.rollout(depth), ours) for depth in (10, 8))
        yield Row(f"Memory to write {work}", "The same, a ninth the size", large, small, 1.2, "MB")
    long, short = (cg.Hierarchy.from_parents(np.arange(n) - 1) for n in (20_000, 5_000))
    times = race(lambda: cg.to_frame(long), lambda: cg.to_frame(short))
    yield Row("to_frame, a chain of 20,000", "The same, a quarter as long", times[0], times[1], 6)


def _megabytes_to_write(h: cg.Hierarchy, path: Path) -> float:
    tracemalloc.start()
    cg.write_graphml(h, path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
