"""The search for the maps, and for their number.

An attempt is a local search in a coarse collage with a fixed number of maps, then EM in a fine one,
and then a polish. Attempts come in rounds, which go on from the best so far or restart. A round's
attempts are independent and seeded, so threads change nothing but the time.

Models are ranked by the Bayesian information criterion (BIC). The search ends early when the cloud
is close to the best, by the estimate of Kullback-Leibler divergence from nearest neighbours of
Wang, Kulkarni and Verdú (2009).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from cfgraph._base.compiling import thread_count
from cfgraph._base.types import Floats
from cfgraph.predictors.cloud import _settings as settings
from cfgraph.predictors.cloud._cloud import neighbours
from cfgraph.predictors.cloud._collage import Collage
from cfgraph.predictors.cloud._dominant import find_dominant, search_folded
from cfgraph.predictors.cloud._homothety import are_homotheties, homotheties
from cfgraph.predictors.cloud._moves import Moves
from cfgraph.predictors.cloud._polish import Model, polish
from cfgraph.predictors.cloud._repair import lightened, repaired, slid, turned
from cfgraph.predictors.cloud._system import System

_GAUSSIAN_ENTROPY = math.log(2 * math.pi * math.e) / 2

#: A way to a system with a given number of maps, through a coarse collage.
_Route = Callable[[int, Collage, np.random.Generator], System]


class _Candidate(NamedTuple):
    model: Model
    #: The mean log likelihood, less a penalty for each map: BIC, scaled so that more is better.
    bic: float
    #: An estimate of the Kullback-Leibler divergence of the cloud from the model.
    divergence: float


def search(
    cloud: Floats, searched: int, counts: range, effort: float, rng: np.random.Generator
) -> Model:
    """The best model found for a whitened, shuffled cloud, with one of these numbers of maps.

    It works on the first ``searched`` points, and looks at the others only for what it misses.
    """
    with ThreadPoolExecutor(thread_count()) as pool:
        return _Search(cloud, searched, counts, effort, rng, pool).run()


class _Search:
    def __init__(
        self,
        whole: Floats,
        searched: int,
        counts: range,
        effort: float,
        rng: np.random.Generator,
        pool: Executor,
    ) -> None:
        cloud = whole[:searched]
        self._whole, self._cloud, self._counts, self._effort = whole, cloud, counts, effort
        self._rng, self._pool = rng, pool
        self._fine = self._collage(cloud, settings.FINE)
        self._spacing = _log_spacing(cloud)
        # Few points measure the divergence badly, and are cheap to search for longer.
        self._close = settings.CLOSE - settings.CLOSE_ERRORS / math.sqrt(len(cloud))
        #: The numbers of maps that are tried whether or not they pay.
        self._usual = range(counts[0], max(counts[0], min(counts[-1], settings.USUAL_MAPS)) + 1)
        self._table: dict[int, _Candidate] = {}

    def run(self) -> Model:
        """Climb through the numbers of maps, and then work on the leader while there is hope."""
        self._try_homotheties()
        self._climb()
        bics, repaired_from = [self._best.bic], None
        while not self._is_over(bics):
            turn = len(bics)
            resolution = settings.COARSE[turn % len(settings.COARSE)]
            coarse = self._collage(self._rng.permutation(self._cloud), resolution)
            self._round(self._plans(turn), coarse)
            if self._best is not repaired_from:
                repaired_from = self._best
                self._repair()
            bics.append(self._best.bic)
        return self._best.model

    def _collage(self, cloud: Floats, resolution: settings.Resolution) -> Collage:
        points = round(resolution.points * math.sqrt(max(self._effort, 1)))
        return Collage.of(cloud, resolution._replace(points=points))

    def _try_homotheties(self) -> None:
        """Enter those that nearly fit. The others would only be a costly place to start from."""
        for system in homotheties(self._fine, self._counts, self._rng):
            new = self._assess(Model.of(system), self._rng)
            if new.divergence < settings.NEARLY_CLOSE:
                self._enter(new)

    def _climb(self) -> None:
        """Add maps two at a time, until the fit is close or, past the usual, they do not pay."""
        coarse, before = self._collage(self._cloud, settings.COARSE[0]), -math.inf
        for k in self._counts[::2]:
            below = self._system(k - 1)
            route = partial(self._local_search, below, patience=settings.PATIENCE_FIRST)
            self._round([(k, route), (k + 1, route)], coarse)
            pays = self._best.bic - before > settings.PAYS / self._effort
            if self._best.divergence < self._close or not (pays or k + 2 in self._usual):
                return
            before = self._best.bic

    def _repair(self) -> None:
        """Try the small changes to the leader that a collage is too blurred to judge."""
        if self._best.model.system.k > self._counts[0]:
            self._try(lightened(self._best.model))
        self._try(slid(self._best.model, self._cloud))
        self._try(turned(self._best.model, self._cloud, self._rng))
        model = self._best.model
        if model.outliers < settings.FEW_OUTLIERS and not model.system.has_dominant:
            return
        if model.system.k == self._counts[-1]:
            model = model._replace(system=model.system.without(int(model.system.weights.argmin())))
        self._try(repaired(model, self._whole, len(self._cloud), self._rng))

    def _try(self, starts: list[Model]) -> None:
        for new in self._pool.map(self._assess, starts, self._rng.spawn(len(starts))):
            self._enter(new)

    def _is_over(self, bics: list[float]) -> bool:
        """Whether the leader has stopped gaining, or gains too slowly ever to fit."""
        rounds, best = len(bics) - 1, self._best
        spent, close = rounds / self._effort, best.divergence < self._close
        if spent >= settings.ROUNDS or (close and are_homotheties(best.model.system)):
            return True
        slow = bics[-1] - bics[0] < settings.BRISK_GAIN * spent
        if slow and best.divergence * spent > settings.HOPELESS:
            return True
        when_close = settings.IDLE_ROUNDS_DOMINANT if best.model.system.has_dominant else 1
        patience = math.ceil((when_close if close else settings.IDLE_ROUNDS) * self._effort)
        return rounds >= patience and bics[-1] - bics[-1 - patience] < settings.IDLE_GAIN

    @property
    def _best(self) -> _Candidate:
        return max(self._table.values(), key=lambda candidate: candidate.bic)

    def _system(self, k: int) -> System | None:
        return self._table[k].model.system if k in self._table else None

    def _plans(self, turn: int) -> list[tuple[int, _Route]]:
        """Try the leader again, and with a map fewer. If it fits badly, also look elsewhere."""
        lead, restart = self._best.model.system, partial(self._local_search, None)
        onward = partial(self._fold if lead.has_dominant else self._local_search, lead)
        plans: list[tuple[int, _Route]] = [(lead.k, onward), (lead.k - 1, onward)]
        if self._best.divergence >= self._close:
            old, new = self._rng.choice(self._usual, 2).tolist()
            plans += [
                (lead.k + 1, onward),
                (lead.k, restart),
                (old, partial(self._local_search, self._system(old))),
                (settings.FEW_MAPS, partial(self._refold, None)) if turn % 2 else (new, restart),
            ]
        elif lead.has_dominant:  # A light map hardly shows in the divergence.
            plans += [(lead.k + 1, onward)]
        elif lead.k > settings.FEW_MAPS:  # Of K maps, one may have been found as its K children.
            plans += [((lead.k + 1) // 2, onward), (lead.k - 2, onward)]
        if lead.has_dominant:
            plans += [(settings.FEW_MAPS, partial(self._refold, lead))] * settings.REFOLDS
        if self._best.model.outliers > settings.FEW_OUTLIERS:
            plans += [(lead.k + 1, partial(self._mend, lead))]
        return plans

    def _round(self, plans: list[tuple[int, _Route]], coarse: Collage) -> None:
        def attempt(plan: tuple[int, _Route], rng: np.random.Generator) -> _Candidate:
            k, route = plan
            system = route(min(max(k, self._counts[0]), self._counts[-1]), coarse, rng)
            return self._assess(Model.of(system), rng)

        for new in self._pool.map(attempt, plans, self._rng.spawn(len(plans))):
            self._enter(new)

    def _enter(self, new: _Candidate) -> None:
        k = new.model.system.k
        if k not in self._table or new.bic > self._table[k].bic:
            self._table[k] = new

    def _local_search(
        self,
        start: System | None,
        k: int,
        coarse: Collage,
        rng: np.random.Generator,
        patience: int = settings.PATIENCE,
    ) -> System:
        fine = Moves(self._fine, rng)
        return fine.reorient_all(fine.em(Moves(coarse, rng).local_search(k, start, patience)))

    def _mend(self, start: System, k: int, coarse: Collage, rng: np.random.Generator) -> System:
        fine = Moves(self._fine.on(self._cloud), rng)
        held = start if start.k < k else fine.drop(start)
        return fine.reorient_all(fine.em(fine.fill(held, 1)))

    def _fold(self, start: System, k: int, coarse: Collage, rng: np.random.Generator) -> System:
        return search_folded(start, k, self._cloud, coarse, self._fine, rng)

    def _refold(
        self, start: System | None, k: int, coarse: Collage, rng: np.random.Generator
    ) -> System:
        """Start again from a dominant map alone, since a fold onto wrong maps bears them out."""
        heavy = find_dominant(self._cloud, rng) if start is None else start.heaviest()
        return self._fold(Moves(self._fine, rng).fill(heavy, min(k - 1, 2)), k, coarse, rng)

    def _assess(self, start: Model, rng: np.random.Generator) -> _Candidate:
        (n, dim), dominant = self._cloud.shape, start.system.has_dominant
        steps = settings.CANDIDATE_STEPS_DOMINANT if dominant else settings.CANDIDATE_STEPS
        model = polish(start, self._cloud, settings.CANDIDATE_COPIES, steps=steps)
        model = model.pruned(n, self._counts[0])
        parameters = dim + 1 + (0 if are_homotheties(model.system) else dim * dim)
        gain = max(model.score + dim * _GAUSSIAN_ENTROPY, 0)
        penalty = parameters * math.log(n) / (2 * n) + settings.CUT_BIAS * gain
        return _Candidate(
            model, model.score - model.system.k * penalty, self._divergence(model, rng)
        )

    def _divergence(self, model: Model, rng: np.random.Generator) -> float:
        """Compare the points' distances to each other with those to as many from the model."""
        cloud, own, count = self._cloud, self._spacing, settings.DIVERGENCE_SAMPLES
        samples = np.split(model.sample(count * len(cloud), rng), count)
        spacing = np.mean([_log_spacing(cloud, sample) for sample in samples])
        dimension = (digamma(settings.NEIGHBOUR) - digamma(settings.NEAREST)) / (own[-1] - own[0])
        return float(min(dimension, cloud.shape[1]) * (spacing - own.mean()))


def _log_spacing(cloud: Floats, among: Floats | None = None) -> Floats:
    """The mean log distance to each of the neighbours that the divergence is estimated from."""
    gaps = neighbours(cloud, settings.NEIGHBOUR, among)[:, settings.NEAREST - 1 :]
    return np.log(gaps).mean(axis=0)
