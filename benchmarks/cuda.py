"""Work on a GPU against the same work on the CPU of the same machine."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import torch

import cfgraph as cg
from benchmarks._harness import Row, race


def run(data: Path | None) -> Iterator[Row]:
    if not torch.cuda.is_available():
        print("skipped cuda: no CUDA device", file=sys.stderr)
        return
    yield from _using_fields()
    yield from _training()


def _using_fields() -> Iterator[Row]:
    generator, wide = cg.fields.matched_cfg(0), cg.fields.matched_cfg(0, dim=16)
    mlp = cg.fit(generator.rollout(3), "mlp", epochs=100, progress=False)
    centres = attrgetter("centres")
    yield _row("Rollout of a matched generator, depth 13", partial(generator.rollout, 13), centres)
    yield _row("The same in 16 dimensions, depth 10", partial(wide.rollout, 10), centres)
    yield _row("Rollout of an MLP, depth 14", partial(mlp.rollout, 14), centres)
    yield _row("The same, depth 7", partial(mlp.rollout, 7), centres)
    points = np.random.default_rng(0).normal(0, 0.3, (200_000, 2))
    yield _row("Encoding 200,000 points by it, depth 16", partial(mlp.encode, points, 16))


def _training() -> Iterator[Row]:
    generator, wide = cg.fields.matched_cfg(0), cg.fields.matched_cfg(0, dim=16)
    fit = partial(cg.fit, epochs=200, progress=False)
    for name, truth, job in (
        ("mlp", generator, partial(fit, generator.rollout(4), "mlp")),
        ("bottleneck", wide, partial(fit, wide.rollout(5), "bottleneck", recipe="paper")),
    ):
        error = partial(_error, truth.rollout(6))
        yield _row(f"Training `{name}`, 200 epochs", job, error, rtol=0.5)

    walks = np.random.default_rng(0).normal(size=(40_000, 64)).cumsum(axis=1)
    points, others = np.split(walks, 2)

    def quantiser(device: str | None = None) -> cg.FieldClustering:
        return cg.FieldClustering(16, 5, random_state=0, device=device, verbose=False).fit(points)

    name = "Training `FieldClustering`, 20,000 × 64"
    yield _row(name, quantiser, lambda model: model.score(others), rtol=0.05)
    encode = partial(quantiser("cuda").field_.encode, others, 5)
    yield _row("Encoding 20,000 points by it", encode)
    yield _row("The same with a beam of 5", partial(encode, beam=5))
    split = partial(cg.cluster, points, 3, 1, splitter="scp", scale=0.5)
    name = "One `scp` split of those points"
    yield _row(name, split, lambda h: cg.quantisation_error(h, others).mse, rtol=0.2)


def _error(true: cg.Hierarchy, field: cg.Field) -> float:
    return float(cg.score(true, field.rollout(true.depth)).mse.iloc[-1])


def _row(
    name: str, job: Callable[..., Any], measure: Callable[[Any], Any] = np.asarray, rtol: float = 0
) -> Row:
    """Check that ``measure`` agrees on the two results, which also warms both up, and time them."""
    on_gpu = partial(job, device="cuda")
    np.testing.assert_allclose(measure(on_gpu()), measure(job()), rtol, atol=1e-9)
    gpu, cpu = race(on_gpu, job, repeats=2)
    return Row(f"{name}, on CUDA", "the CPU", gpu, cpu, None, note=torch.cuda.get_device_name())
