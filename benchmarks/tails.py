"""How narrow the certified tails are, and what a zoom costs."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import cfgraph as cg
from benchmarks._harness import Row, race
from benchmarks.discovery import nested_field


def run(data: Path | None) -> Iterator[Row]:
    nested = [nested_field(1000 + i, k=2 + i % 5, dim=2 + i % 2) for i in range(20)]
    named = [cg.fields.ifs(name, nested=True) for name in ("koch", "dragon", "levy", "fern")]
    for depth in (5, 10, 20):
        yield _widest(f"24 nested fields, depth {depth}", nested + named, depth, 1.01)
    for predictor in ("gp", "mlp"):
        trees = (cg.fields.matched_cfg(trial).rollout(4) for trial in range(9))
        fields = [cg.fit(h, predictor, seed=0) for h in trees]
        yield _widest(f"`{predictor}` on 9 generators, depth 5", fields, 5, 1.25)

    field = cg.fields.matched_cfg(0)
    deep, shallow = race(lambda: field.rollout(30, under=(1,) * 21), lambda: field.rollout(9))
    yield Row("Nine levels under a node of level 21", "nine under the root", deep, shallow, None)


def _widest(what: str, fields: list[cg.Field], depth: int, target: float) -> Row:
    start = time.perf_counter()
    tails = [field.tail(depth) for field in fields]
    each = (time.perf_counter() - start) / len(fields)
    assert all(tail.certified for tail in tails)
    ratios = [tail.upper / tail.lower for tail in tails]
    worst, note = tails[np.argmax(ratios)], f"median {np.median(ratios):.3f}×; {each:.2g} s each"
    return Row(
        f"Widest tail of {what}", "its lower end", worst.upper, worst.lower, target, "", note
    )
