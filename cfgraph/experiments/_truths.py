"""The true hierarchies of the experiments, as values that can be named in a fingerprint."""

import dataclasses
from pathlib import Path

import numpy as np

import cfgraph as cg
from cfgraph._base.types import Floats
from cfgraph.errors import InputError


@dataclasses.dataclass(frozen=True)
class Fractal:
    """An IFS benchmark, to level 5."""

    name: str
    nonlinear: bool
    trial: int

    def __call__(self) -> cg.Hierarchy:
        return cg.fields.ifs(self.name, nonlinear=self.nonlinear, trial=self.trial).rollout(5)


@dataclasses.dataclass(frozen=True)
class Matched:
    """A matched generator, whose slots are "original", "permuted" or "canonicalised"."""

    trial: int
    depth: int
    scale: float = 0.5
    slots: str = "original"

    def __call__(self) -> cg.Hierarchy:
        h = cg.fields.matched_cfg(self.trial, scale=self.scale).rollout(self.depth)
        if self.slots != "original":
            h = cg.reorder_slots(h, np.random.default_rng(3000 + self.trial).random(len(h)))
        if self.slots == "canonicalised":
            across, up = (h.centres - h.centres[h.parents]).T
            h = cg.reorder_slots(h, np.arctan2(up, across))
        return h


@dataclasses.dataclass(frozen=True)
class Embedded:
    """A ternary tree of min-max scaled embeddings, with the deepest level as the test."""

    points: Floats = dataclasses.field(repr=False)
    digest: str
    source: Path = dataclasses.field(repr=False)
    splitter: str
    depth: int
    seed: int
    device: str | None = dataclasses.field(repr=False)

    def __call__(self) -> cg.Hierarchy:
        views = self.points
        low, extent = views.min(axis=-2, keepdims=True), np.ptp(views, axis=-2, keepdims=True)
        h = cg.cluster(
            (views - low) / np.where(extent > 0, extent, 1),
            3,
            self.depth,
            splitter=self.splitter,
            seed=self.seed,
            scale=0.9,
            device=self.device,
        )
        if h.depth < self.depth:
            raise InputError(
                f"the {self.splitter} tree of {self.source} ends at depth {h.depth}, and the table "
                f"needs {self.depth}; give more embeddings, or use --splitter kmeans"
            )
        return cg.reorder_slots(h, observed=self.depth - 1)
