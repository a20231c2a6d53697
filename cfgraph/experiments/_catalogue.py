"""The experiments, described."""

import dataclasses
import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cfgraph as cg
from cfgraph._base.types import Floats
from cfgraph.experiments import _pictures, _tables
from cfgraph.experiments._runner import Case, Experiment, Method
from cfgraph.experiments._truths import Embedded, Fractal, Matched
from cfgraph.fields import BENCHMARKS
from cfgraph.predictors import paired


@dataclasses.dataclass(frozen=True)
class Effort:
    """How much of the paper's protocol to run. ``quick`` shows the output, not the result."""

    quick: bool = False
    max_trials: int | None = None

    def trials(self, in_paper: int) -> range:
        """The trials to run, of the paper's."""
        return range(min(in_paper, self.max_trials or (1 if self.quick else in_paper)))

    def epochs(self, in_paper: int) -> int:
        """The epochs to train for."""
        return in_paper // 100 if self.quick else in_paper

    @property
    def depth(self) -> int:
        """Of the matched generators."""
        return 5 if self.quick else 11


def synthetic(name: str, effort: Effort) -> Experiment:
    """Any experiment but Table 2."""
    if name in ("table1", "table3", "figure3", "figure8"):
        return _fractals(name, effort)
    if name in ("figure6", "figure7"):
        return _gallery(name, effort)
    schedule = _MAIN_SCHEDULE if name == "figure2" else {}
    methods = [*_paper_methods("mlp", effort.epochs(3000), **schedule), _AUTO]
    panels: dict[str, tuple[int, dict[str, Any]]]  # Levels observed, and how the truth is made.
    left_out: tuple[str, ...]
    if name == "figure2":
        title, panels, left_out = "matched generators", {"levels 0-2 seen": (2, {})}, ()
    elif name == "figure9":
        title, panels = "observed depth", {f"levels 0-{n} seen": (n, {}) for n in (1, 2, 3)}
        left_out = ("Affine", "Learnable Const")
    elif name == "figure10":
        title = "scale (MSE over the level's mean square distance from the root)"
        panels = {f"s = {s}": (2, {"scale": s}) for s in (0.3, 0.5, 0.7, 0.85)}
        left_out = ("Learnable Const",)
    else:
        title = "slot order, with levels 0-2 seen and scored slot by slot unless stated"
        methods.insert(-1, _UNALIGNED)
        panels = {
            order: (2, {"slots": order}) for order in ("original", "permuted", "canonicalised")
        }
        panels[_ALIGNED] = 4, {"slots": "permuted"}
        left_out = ("Affine", "Learnable Const", "Avg Residual")
    cases = [
        Case(panel, trial, Matched(trial, effort.depth, **how), observed, trial)
        for panel, (observed, how) in panels.items()
        for trial in effort.trials(9)
    ]
    methods = [method for method in methods if method.label not in left_out]
    measure = _relative_mse if name == "figure10" else level_mse
    show, exceptions = (_tables.curves, _pictures.curves), {_ALIGNED: _paired_mse}
    return Experiment(name, title, cases, methods, measure, *show, exceptions=exceptions)


def embeddings(
    points: Floats, source: Path, encoder: str, splitter: str, effort: Effort, device: str | None
) -> Experiment:
    """The protocol of Table 2, on any embeddings."""
    depth = 3 if effort.quick else 6
    digest = hashlib.sha256(np.ascontiguousarray(points).data).hexdigest()
    cases = [
        Case(
            source.stem,
            t,
            Embedded(points, digest, source, splitter, depth, t, device),
            depth - 1,
            t,
        )
        for t in effort.trials(5)
    ]
    methods = [
        *_paper_methods("bottleneck", effort.epochs(3000), **_MAIN_SCHEDULE),
        Method("stay", "stay", anchored=True),
        dataclasses.replace(_AUTO, anchored=True),
    ]
    title = (
        f"{points.shape[-2]:,} embeddings of dimension {points.shape[-1]} (encoder: {encoder}; "
        f"{'two views' if points.ndim == 3 else 'one view'}; {splitter}), level {depth}"
    )
    name = f"table2-{source.stem}"
    return Experiment(name, title, cases, methods, cg.score, _tables.table, _pictures.trees, "CFP")


_AUTO = Method("cfgraph auto", "auto")
_UNALIGNED = Method("cfgraph auto, align=False", "auto", {"align": False})
#: Hidden slots that are random cannot be predicted, so this panel of ours pairs the children up.
_ALIGNED = "permuted, 0-4 seen, best pairing"
#: Deeper levels would hide the ones above in a picture.
_PICTURED_DEPTH = 5
#: How Figure 2 trains. The paper says that its image experiments train in the same way.
_MAIN_SCHEDULE = {"final_rate": 1e-5, "clip": 1.0}


def _paper_methods(network: str, epochs: int, **schedule: float) -> list[Method]:
    recipe = {"recipe": "paper", "epochs": epochs, **schedule}
    return [
        Method("CFP", network, recipe),
        Method("Affine", "affine", recipe),
        Method("Learnable Const", "constant", recipe),
        Method("Avg Residual", "average", {"align": False}),
    ]


def _fractals(name: str, effort: Effort) -> Experiment:
    nonlinear = name in ("table1", "figure3")
    title = f"{'nonlinear' if nonlinear else 'affine'} fractals, levels 0-2 seen and 3-5 scored"
    methods = _paper_methods("mlp", effort.epochs(2000))
    cases = [
        Case(group, trial, Fractal(group, nonlinear, trial), 2, 5000 + trial)
        for group in BENCHMARKS
        for trial in effort.trials(5 if name.startswith("table") else 1)
    ]
    if name.startswith("figure"):
        summarise, draw = _tables.curves, _pictures.trees
        return Experiment(name, title, cases, methods[:1], cg.score, summarise, draw, "CFP")
    methods += [
        Method("cfgraph affine", "affine"),
        Method("cfgraph mlp", "mlp", {"epochs": effort.epochs(2000)}),
        _AUTO,
    ]
    return Experiment(name, title, cases, methods, cg.score, _tables.table, _pictures.table)


def _gallery(name: str, effort: Effort) -> Experiment:
    """The trials of Figure 2, drawn: what the network sees, and what it grows from that."""
    depth = 2 if name == "figure6" else _PICTURED_DEPTH
    cases = [Case(f"trial {t}", t, Matched(t, depth), 2, t) for t in effort.trials(9)]
    if name == "figure6":
        title = "matched generators, the levels 0-2 that are seen"
        return Experiment(name, title, cases, [], level_mse, _tables.residuals, _pictures.truths)
    title = f"matched generators, levels 0-2 seen and grown to level {depth} by the CFP"
    methods = _paper_methods("mlp", effort.epochs(3000), **_MAIN_SCHEDULE)[:1]
    return Experiment(
        name, title, cases, methods, level_mse, _tables.curves, _pictures.trees, "CFP"
    )


def level_mse(true: cg.Hierarchy, predicted: cg.Hierarchy) -> pd.DataFrame:
    """The ``mse`` of ``score`` alone, for two complete trees, where rows are addresses."""
    squared = pd.DataFrame({"mse": np.mean((true.centres - predicted.centres) ** 2, axis=1)})
    return squared.groupby(pd.Index(true.node_levels, name="level")).mean()


def _paired_mse(true: cg.Hierarchy, predicted: cg.Hierarchy) -> pd.DataFrame:
    """The same, after pairing each true family with its predicted one, from the root down."""
    return level_mse(true, paired(predicted, true, 0))


def _relative_mse(true: cg.Hierarchy, predicted: cg.Hierarchy) -> pd.DataFrame:
    spread = pd.Series(np.sum((true.centres - true.centres[0]) ** 2, axis=1))
    return level_mse(true, predicted).div(spread.groupby(true.node_levels).mean(), axis=0)
