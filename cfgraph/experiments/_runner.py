"""One runner for every experiment: fit each method to each case, and keep what it scored."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from matplotlib.figure import Figure

import cfgraph as cg
from cfgraph._base.notices import progress
from cfgraph._base.tables import write_csv

#: Scores by level, for a true and a predicted hierarchy.
Measure: TypeAlias = Callable[[cg.Hierarchy, cg.Hierarchy], pd.DataFrame]


@dataclasses.dataclass(frozen=True)
class Method:
    """A way to fit and roll out."""

    label: str
    predictor: str
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    anchored: bool = False


@dataclasses.dataclass(frozen=True)
class Case:
    """A true hierarchy, and how much of it the methods may see."""

    #: The column of a table, or the panel of a figure.
    group: str
    trial: int
    #: Its ``repr`` must identify the hierarchy, as that of a dataclass of plain values does.
    truth: Callable[[], cg.Hierarchy]
    observed: int
    seed: int


@dataclasses.dataclass(frozen=True)
class Experiment:
    """What to run, what to measure on each level, and how to present it."""

    name: str
    title: str
    cases: Sequence[Case]
    methods: Sequence[Method]
    measure: Measure
    summarise: Callable[[Results], pd.DataFrame]
    draw: Callable[[Results], Figure]
    #: The method whose rollouts are drawn, if any. Those of each group's first trial are kept.
    pictured: str | None = None
    #: Groups that are measured in some other way.
    exceptions: Mapping[str, Measure] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Results:
    """An experiment's measurements: a row for each group, trial, method and unseen level."""

    experiment: Experiment
    runs: pd.DataFrame
    #: The true and the predicted hierarchy of each group, for ``pictured``.
    rollouts: Mapping[str, tuple[cg.Hierarchy, cg.Hierarchy]]


def run(experiment: Experiment, folder: Path, device: str | None = None) -> Results:
    """Run what ``folder`` does not hold yet. Each finished fit is kept, so a rerun resumes."""
    store = folder / "runs"
    store.mkdir(parents=True, exist_ok=True)
    frames, rollouts = [], {}
    for case in progress(experiment.cases, experiment.name):
        truth = cache(case.truth)
        for method in experiment.methods:
            scores = store / f"{experiment.name}-{_fingerprint(case, method)}.csv"
            pictured = method.label == experiment.pictured and case.group not in rollouts
            sides = ("true", "predicted") if pictured else ()
            kept = [scores.with_suffix(f".{side}.cfg") for side in sides]
            if not all(path.exists() for path in (scores, *kept)):
                predicted = _predict(truth(), case, method, device)
                for path, h in zip(kept, (truth(), predicted), strict=False):
                    cg.save(h, path)
                measure = experiment.exceptions.get(case.group, experiment.measure)
                unseen = measure(truth(), predicted).loc[case.observed + 1 :]
                write_csv(unseen.reset_index(), scores)
            if pictured:
                true, predicted = map(cg.load, kept)
                rollouts[case.group] = true, predicted
            frame = pd.read_csv(scores)
            frames.append(frame.assign(group=case.group, trial=case.trial, method=method.label))
    runs = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    return Results(experiment, runs, rollouts)


def _predict(true: cg.Hierarchy, case: Case, method: Method, device: str | None) -> cg.Hierarchy:
    seen = true.truncate(case.observed)
    field = cg.fit(seen, method.predictor, seed=case.seed, device=device, **method.options)
    return field.rollout(true.depth, anchored=method.anchored, device=device)


def _fingerprint(case: Case, method: Method) -> str:
    """Changes with anything that decides a run, so that stale results are never taken up."""
    return hashlib.sha256(repr((cg.__version__, case, method)).encode()).hexdigest()[:16]
