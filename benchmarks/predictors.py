"""Our predictors against the paper's recipe and against ``stay``."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import cfgraph as cg
from benchmarks import _data
from benchmarks._harness import Row, race
from cfgraph.experiments import level_mse
from tests.trees import branching

_PAPER: dict[str, Any] = {"recipe": "paper", "final_rate": 1e-5, "clip": 1.0, "progress": False}


def run(data: Path | None) -> Iterator[Row]:
    seen = cg.fields.matched_cfg(0).rollout(2)
    times = race(lambda: cg.fit(seen), lambda: cg.fit(seen, "mlp", **_PAPER))
    yield Row(
        "`fit` with `auto`, 2 levels seen", "the paper's 3,000 epochs", times[0], times[1], 1 / 50
    )
    yield from _matched()
    yield from _messages()
    yield from _real(data)

    yield _wide()
    large = cg.fields.matched_cfg(0, k=10).rollout(6)
    ours, theirs = race(lambda: cg.fit(large, "gp"), lambda: cg.fit(large, "affine"), repeats=1)
    yield Row("`fit` with `gp`, 111,111 parents", "`affine`", ours, theirs, None)


def _wide() -> Row:
    """Twenty times the dimensions should take at most twenty times as long."""
    rng = np.random.default_rng(0)
    narrow, wide = (cg.cluster(rng.normal(size=(400, dim)), 3, 3, scale=1) for dim in (200, 4000))
    ours, theirs = race(lambda: cg.fit(wide), lambda: cg.fit(narrow))
    return Row(
        f"`fit` of {len(wide)} nodes in 4,000 dimensions", "200 dimensions", ours, theirs, 20
    )


def _error(true: cg.Hierarchy, observed: int, predictor: str, **options: Any) -> Any:
    """The MSE of each unseen level, regrown from the root."""
    field = cg.fit(true.truncate(observed), predictor, **options)
    return level_mse(true, field.rollout(true.depth, anchored=False))["mse"][observed + 1 :]


def _matched() -> Iterator[Row]:
    """The geometric mean is over the nine generators and the unseen levels down to 11."""
    truths = [cg.fields.matched_cfg(trial).rollout(11) for trial in range(9)]

    def mean(observed: int, predictor: str, **options: Any) -> float:
        errors = [_error(h, observed, predictor, seed=t, **options) for t, h in enumerate(truths)]
        return float(np.exp(np.log(errors).mean()))

    for observed, target in ((2, 1.25), (3, 0.5), (4, 0.1)):
        theirs = mean(observed, "mlp", **_PAPER)
        work = f"on matched generators, {observed} levels seen"
        yield Row(
            f"MSE of `auto` {work}", "the paper's MLP", mean(observed, "auto"), theirs, target, ""
        )
        ours = mean(observed, "mlp", progress=False)
        yield Row(f"MSE of `mlp` {work}", "the paper's MLP", ours, theirs, None, "")


def _messages() -> Iterator[Row]:
    true = branching(7)
    theirs = _error(true, 4, "mlp").mean()
    for name in ("gnn", "auto"):
        ours = _error(true, 4, name).mean()
        yield Row(f"MSE of `{name}` on a branching tree", "`mlp`", ours, theirs, 1 / 50, "")


def _real(data: Path | None) -> Iterator[Row]:
    """Skill is one less the ratio."""
    for name, observed, target in (
        ("cities", 4, 0.8),
        ("Fashion-MNIST", 5, 1.02),
        ("CIFAR-10", 5, 1.02),
    ):
        if (points := _data.load(data, name)) is not None:
            report = cg.backtest(cg.cluster(points, 3, observed + 1), ["auto"])
            work = f"Backtest MSE of `auto` on {name}, {observed} levels seen"
            note = f"skill {report['skill']['auto']:.3f}"
            yield Row(
                work, "`stay`", report["mse"]["auto"], report["mse"]["stay"], target, "", note
            )
