"""``grow`` on a file of points: the strongest answer that they bear out."""

from __future__ import annotations

import argparse
import dataclasses
import math
import warnings
from functools import partial
from typing import TYPE_CHECKING, Literal

import cfgraph as cg
from cfgraph.cli import _points, _verdicts
from cfgraph.cli._outcome import Outcome, announce
from cfgraph.errors import InputError

if TYPE_CHECKING:
    from cfgraph._base.types import Ints

#: The defaults: the children of a node, the levels to learn from, and the levels to grow past them.
K, OBSERVED, GROWN = 3, 4, 3
_MOST_HELD_OUT = 4000


def learn(args: argparse.Namespace, notes: list[str]) -> Outcome:
    """Read the points, and find their rule or else their tree. The evidence goes in ``notes``."""
    job = _Job(args, notes)
    if args.predictor == "points":
        return job.quantiser()
    if (found := job.nested_maps()) is not None:
        return found
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "edges grow with depth")  # No option here sets a scale.
        if args.observed is not None or args.predictor is not None:
            return job.as_asked()
        return job.supported_splits() if job.k == "auto" else job.rule_or_real_tree()


class _Job:
    """The points and the options, with a method for each route to an outcome."""

    def __init__(self, args: argparse.Namespace, notes: list[str]) -> None:
        import pandas as pd

        self.args, self.notes = args, notes
        views, names = _points.read(args, notes.append)
        self.points = pd.DataFrame(
            views[0] if views.ndim == 3 else views, columns=names, copy=False
        )
        self.views = views if views.ndim == 3 else self.points
        by_neighbours = args.splitter == "neighbours"
        self.k: int | Literal["auto"] = args.k or ("auto" if by_neighbours else K)
        self.observed: int = args.observed or OBSERVED
        self.depth: int = self.observed + GROWN if args.depth is None else args.depth
        self.how = {"seed": args.seed, "device": args.device}

    def nested_maps(self) -> Outcome | None:
        """The field whose limit is the cloud, if one was wanted and found."""
        args = self.args
        if args.predictor is not None or args.lonlat or args.splitter == "neighbours":
            return None
        announce("Looking for nested maps in the points")
        try:
            field = cg.fit_points(self.points, args.k, effort=args.effort, seed=args.seed)
        except InputError as error:
            self.notes.append(f"Nested maps were not sought: {error}.")
            return None
        if not field.verdict:
            self.notes.append(f"Nested maps: {field.verdict}")
            return None
        depth = self.depth
        if args.k is None and args.depth is None:  # As many leaves as with the usual K.
            depth = round(depth * math.log(K, field.k))
        self.notes.append(field.verdict.reason)
        answer = f"Rule found. The points are the limit of {field.k} nested maps."
        return self._grown(answer, field, depth)

    def rule_or_real_tree(self) -> Outcome:
        """The rule of the first levels if they have one, or else as many levels as are real."""
        field = self._fit(seen := self._cluster(self.observed))
        verdict = field.verdict
        assert verdict is not None
        self.notes.append(f"Levels 0-{seen.depth} of the clusters: {verdict.reason}")
        if verdict:
            answer = _verdicts.answer(verdict.summary, seen.depth, self.depth, found=True)
            return self._grown(answer, field, self.depth)
        depth = _verdicts.supported_depth(len(self.points), self.args.k or K)
        self.notes.append(
            f"These points support about {_verdicts.levels(depth)}, at "
            f"{_verdicts.POINTS_A_NODE} points to a node."
        )
        tree = self._cluster(depth if self.args.depth is None else min(depth, self.args.depth))
        return self._real(verdict.summary, tree, field)

    def supported_splits(self) -> Outcome:
        """The tree of the splits that held-out rows bear out."""
        tree = self._cluster(None)
        leaves = sum(not degree for _, degree in tree.out_degree)
        self.notes.append(
            "Splits were tested on held-out rows, and each node's support is -log10 of a p-value. "
            "This finds gaps, and useful groups may have none: -k 2 gives a tree of those too."
        )
        summary = f"found gaps between {leaves:,} clusters" if leaves > 1 else "found no gaps"
        return self._real(
            summary, tree if self.args.depth is None else tree.truncate(self.args.depth)
        )

    def as_asked(self) -> Outcome:
        """A field of the levels and the predictor that were named, whether or not it has a rule."""
        predictor = self.args.predictor or "auto"
        field = self._fit(seen := self._cluster(self.observed), predictor)
        self.notes.append(
            f"Clustered into {len(seen):,} nodes, depth {seen.depth}, scale {seen.scale:.3g}."
        )
        summary, found = _verdicts.judge(seen, field, predictor, self.notes, **self.how)
        if not found and predictor != "resample" and self.depth > seen.depth and self.k != "auto":
            self.notes.append(_verdicts.advice(len(self.points), self.k))
        answer = _verdicts.answer(summary, seen.depth, self.depth, found=found)
        return self._grown(answer, field, self.depth)

    def quantiser(self) -> Outcome:
        """A field that is trained to encode the points, with no tree built first."""
        import numpy as np

        args, points = self.args, self.points.to_numpy()
        if len(points) < 10:
            raise InputError(f"--predictor points needs 10 rows or more; got {len(points)}")
        rows = np.random.default_rng(args.seed).permutation(len(points))
        held, rest = np.split(points[rows], [min(len(points) // 10, _MOST_HELD_OUT)])
        model = cg.FieldClustering(
            args.k, self.observed, random_state=args.seed, device=args.device
        )
        field = model.fit(rest).field_
        errors = cg.quantisation_error(field, held, depth=self.observed + 1)
        self.notes += [
            f"Trained to level {self.observed} on {len(rest):,} rows. On the other {len(held):,}:",
            errors.to_string(float_format="{:.4g}".format),
        ]
        before, after = errors["mse"].iloc[-2:]
        answer = (
            f"The first untrained level removes {1 - after / before if before else 0:.1%} of the "
            "squared error. That measures a code for the points, and is no evidence of a rule."
        )
        return self._grown(answer, field, self.depth)

    def _cluster(self, depth: int | None) -> cg.Hierarchy:
        announce("Clustering")
        options = {"splitter": self.args.splitter, "lonlat": self.args.lonlat, **self.how}
        return cg.cluster(self.views, self.k, depth, **options)

    def _fit(self, seen: cg.Hierarchy, predictor: str = "auto") -> cg.Field:
        if seen.depth == 0:
            lack = (
                "no gaps" if self.k == "auto" else f"too few distinct points to split {self.k} ways"
            )
            raise InputError(f"{self.args.files[0]} has {lack}, so there is no tree to learn from")
        announce("Looking for a rule in the tree")
        points = self.points if predictor == "auto" else None
        return cg.fit(seen, predictor, points=points, **self.how)

    def _grown(self, answer: str, field: cg.Field, depth: int) -> Outcome:
        device, seen = self.args.device, field.observed
        addresses = partial(field.encode, self.points, depth, device=device)
        if seen is not None and self.args.splitter == "neighbours":  # Descent would misplace rows.
            addresses = partial(_own_addresses, seen, depth)
        rollout = partial(field.rollout, depth, device=device)
        return Outcome(answer, rollout, field, self.points, addresses)

    def _real(self, summary: str, tree: cg.Hierarchy, field: cg.Field | None = None) -> Outcome:
        """A tree of clusters, which is grown only to reach a depth that was named."""
        depth = tree.depth if self.args.depth is None else self.args.depth
        if tree.depth and (depth > tree.depth or self.args.save):
            field = self._fit(tree)
            if depth > tree.depth:
                self.notes.append(_verdicts.RESAMPLE)
                answer = _verdicts.answer(summary, tree.depth, depth, found=False)
                return self._grown(answer, field, depth)
        answer = (
            f"{summary.capitalize()}. The result is the real tree of clusters, "
            f"{_verdicts.levels(tree.depth)} deep, and nothing in it is made up."
            if tree.depth
            else f"{summary.capitalize()}. The result is one cluster of all the points."
        )
        addresses = partial(_own_addresses, tree, depth)
        return Outcome(answer, partial(_marked_observed, tree), field, self.points, addresses)


def _own_addresses(tree: cg.Hierarchy, depth: int) -> Ints:
    """The address of each of a tree's own rows, cut or padded to ``depth``."""
    import numpy as np

    table = tree.addresses[tree.node_of_row, :depth]
    return np.pad(table, ((0, 0), (0, depth - table.shape[1])), constant_values=-1)


def _marked_observed(tree: cg.Hierarchy) -> cg.Hierarchy:
    """The tree with ``observed`` on its nodes, as a rollout has it."""
    import numpy as np

    from cfgraph.hierarchy import arrays_of, assemble, extras_of

    marked = dataclasses.replace(arrays_of(tree), observed=np.ones(len(tree), dtype=bool))
    return assemble(marked, extras_of(tree))
