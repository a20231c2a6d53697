"""``aggregate`` on a million rows, against Higra's accumulators and one ``bincount`` a level."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import higra as hg
import numpy as np

import cfgraph as cg
from benchmarks._harness import Row, race

ROWS, CLASSES = 1_000_000, 10


def run(data: Path | None) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    h = cg.cluster(rng.random((ROWS, 2)), 3, 7)
    assert h.node_of_row is not None
    # In Higra the rows are the leaves, and come first; the root is last.
    last = ROWS + len(h) - 1
    tree = hg.Tree(last - np.concatenate([h.node_of_row, h.parents[:0:-1], [0]]))
    for how, columns in (("sum", 1), ("max", 1), ("sum", 8)):
        values = rng.random((ROWS, columns)).squeeze()
        ours = partial(h.aggregate, values, how)
        theirs = partial(hg.accumulate_sequential, tree, values, getattr(hg.Accumulators, how))
        np.testing.assert_allclose(ours(), theirs()[ROWS:][::-1])
        work = f"`aggregate`, {how} of a million rows by {columns}"
        ours_time, their_time = race(ours, theirs)
        yield Row(work, "Higra", ours_time, their_time, 1.5)

    levels = [h.node_of_row.astype(np.int64)]
    for _ in range(h.depth):
        levels.append(h.parents[levels[-1]].astype(np.int64))

    def tallied(keys: Iterable[Any], width: int, weights: Any = None) -> Any:
        return sum(np.bincount(key, weights, len(h) * width) for key in keys)

    def means(values: Any) -> Any:
        return tallied(levels, 1, values) / tallied(levels, 1)

    def modes(labels: Any) -> Any:
        keys = (nodes * CLASSES + labels for nodes in levels)
        return tallied(keys, CLASSES).reshape(-1, CLASSES).argmax(axis=1)

    cases = ("mean", means, rng.random(ROWS)), ("mode", modes, rng.integers(CLASSES, size=ROWS))
    for how, peer, column in cases:
        np.testing.assert_allclose(h.aggregate(column, how), peer(column))
        ours_time, their_time = race(partial(h.aggregate, column, how), partial(peer, column))
        work = f"`aggregate`, {how} of a million rows"
        yield Row(work, "one `np.bincount` a level", ours_time, their_time, 1.5)
