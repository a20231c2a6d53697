"""Reading a table of points, against pandas when it is told the layout."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import cfgraph as cg
from benchmarks._harness import Row, race


def run(data: Path | None) -> Iterator[Row]:
    points = np.random.default_rng(0).normal(size=(100_000, 8))
    frame = pd.DataFrame(points, columns=list("abcdefgh"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "points.csv")
        for form, sep, decimal in [("commas", ",", "."), ("decimal commas", ";", ",")]:
            frame.to_csv(path, sep=sep, decimal=decimal, index=False)
            ours = partial(cg.read_points, path)
            theirs = partial(pd.read_csv, path, sep=sep, decimal=decimal)
            assert np.array_equal(ours(), points)
            assert np.allclose(theirs(), points)
            times = race(ours, theirs)
            yield Row(f"Read 100,000 × 8 points, {form}", "pandas", times[0], times[1], None)
