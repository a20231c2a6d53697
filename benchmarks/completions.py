"""How narrow the Gromov-Hausdorff intervals are, and what they cost."""

import functools
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import cfgraph as cg
from benchmarks._data import load
from benchmarks._harness import Row, race
from cfgraph._base.types import Floats


def run(data: Path | None) -> Iterator[Row]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*empty cells")
        matched = [cg.fields.matched_cfg(trial).rollout(9) for trial in range(10, 19)]
        yield from _truncations("matched generators", matched, "cell", 1.05, 2)
        if (points := load(data, "cities")) is not None:
            cities = [cg.cluster(points, 3, 9, seed=seed) for seed in (1, 2)]
            yield from _truncations("cities", cities, "cell", 1.05, 2)
            yield from _truncations("cities", cities, "pt", 1.25, None)
        yield from _slowest_rows(cg.fields.matched_cfg(10).rollout(11))
    if (points := load(data, "CIFAR-10")) is not None:
        yield from _strangers(points[-8000:])
    yield _chain()


def _truncations(
    name: str, trees: list[cg.Hierarchy], metric: str, median: float, worst: float | None
) -> Iterator[Row]:
    def ratios(effort: float) -> pd.Series:
        table = pd.concat(
            cg.compare_depths(h, range(1, h.depth), metric, effort=effort) for h in trees
        )
        return table["gh_upper"] / table["gh_lower"]

    searched, unsearched = ratios(1), ratios(0)
    for figure, target in (("median", median), ("max", worst)):
        work = f"Upper over lower, truncations of {name}, `{metric}`, {figure}"
        note = f"{unsearched.agg(figure):.3g} without landmarks"
        yield Row(work, "an exact answer", searched.agg(figure), 1, target, unit="", note=note)


def _slowest_rows(h: cg.Hierarchy) -> Iterator[Row]:
    """The cells are computed first, since a hierarchy keeps them."""
    for metric in ("pt", "cell"):
        cg.compare_depths(h, [1], [metric])
        times = race(
            *(lambda d=d, m=metric: cg.compare_depths(h, d, m) for d in range(h.depth)), repeats=1
        )
        work = f"Slowest row of `compare_depths`, `{metric}`, {len(h):,} nodes"
        yield Row(work, "one second", max(times), 1, target=1)


def _strangers(points: Floats) -> Iterator[Row]:
    from sklearn.cluster import AgglomerativeClustering

    first = cg.cluster(points, 3, 6, seed=2, scale=1)
    others = {
        "another seed": cg.cluster(points, 3, 6, seed=3, scale=1),
        "Ward": cg.cluster(points, 3, 6, splitter=AgglomerativeClustering(), scale=1),
    }
    for name, other in others.items():
        for depth in (4, 5, 6):
            pair = first.truncate(depth), other.truncate(depth)
            found, quick = (cg.gromov_hausdorff(*pair, effort=effort) for effort in (1, 0))
            work = f"Upper over lower, k-means against {name}, CIFAR-10, depth {depth}"
            note = (
                f"[{found.lower:.3g}, {found.upper:.3g}]; "
                f"[{quick.lower:.3g}, {quick.upper:.3g}] without the searches"
            )
            yield Row(work, "an exact answer", found.upper / found.lower, 1, 2, unit="", note=note)


def _chain() -> Row:
    long, short = (
        cg.Hierarchy.from_parents(np.arange(n) - 1, np.arange(n, dtype=float)[:, None])
        for n in (20_000, 5_000)
    )
    compare = functools.partial(cg.compare_depths, metrics=["tree", "pt"])
    ours, theirs = race(lambda: compare(long), lambda: compare(short))
    return Row("`compare_depths`, a chain of 20,000", "a chain of 5,000", ours, theirs, 6)
