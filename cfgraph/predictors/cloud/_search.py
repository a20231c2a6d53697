"""The search for the maps, and for their number.

An attempt wanders in a coarse collage with a fixed number of maps, settles in a fine one, and is
then polished. Attempts come in rounds, each of which starts from the best so far. A round's
attempts are independent and seeded, so threads change nothing but the time.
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
from cfgraph.predictors.cloud._cloud import neighbours
from cfgraph.predictors.cloud._collage import Collage
from cfgraph.predictors.cloud._dominant import find_dominant, has_dominant, wander_folded
from cfgraph.predictors.cloud._moves import Moves
from cfgraph.predictors.cloud._polish import QUIETEST, Model, polish
from cfgraph.predictors.cloud._system import System

#: Collages as (points, landmarks, blur). Rounds take the coarse ones in turn.
_COARSE = [(512, 16, 0.25), (768, 12, 0.15), (640, 24, 0.2)]
_FINE = (1280, 48, 0.12)
_ROUNDS, _PATIENCE = 10, 4
#: Gains of merit, in nats a point: one that does not count, and one that is brisk for a round.
_IDLE, _BRISK = 0.025, 0.2
#: Misfits, in nats a point: one that is close, and one that is hopeless after a round.
_CLOSE, _HOPELESS = 0.1, 1.3
#: The share of stray points that the tails of the copies can account for.
_FEW_STRAYS = 0.004
#: The nearest neighbours, counted from 1, that the misfit is measured on.
_NEAR, _FAR = 3, 8
_GAUSSIAN_ENTROPY = math.log(2 * math.pi * math.e) / 2

#: A way to a system with a given number of maps, through a coarse collage.
_Route = Callable[[int, Collage, np.random.Generator], System]


class _Candidate(NamedTuple):
    model: Model
    #: The mean log likelihood, less a price for each map.
    merit: float
    #: An estimate of the Kullback-Leibler divergence of the cloud from the model.
    misfit: float


def search(cloud: Floats, counts: range, rng: np.random.Generator) -> Model:
    """The best model found for a whitened, shuffled cloud, with one of these numbers of maps."""
    with ThreadPoolExecutor(thread_count()) as pool:
        return _Search(cloud, counts, rng, pool).run()


class _Search:
    def __init__(
        self, cloud: Floats, counts: range, rng: np.random.Generator, pool: Executor
    ) -> None:
        self._cloud, self._counts, self._rng, self._pool = cloud, counts, rng, pool
        self._fine = Collage.of(cloud, *_FINE)
        self._spacing = np.log(neighbours(cloud, _FAR)[:, _NEAR - 1 :]).mean(axis=0)
        # Few points measure the misfit badly, and are cheap to search for longer.
        self._close = _CLOSE - 2 / math.sqrt(len(cloud))
        self._table: dict[int, _Candidate] = {}

    def run(self) -> Model:
        """Climb through the numbers of maps, and then work on the leader while there is hope."""
        coarse = Collage.of(self._cloud, *_COARSE[0])
        for k in self._counts[::2]:
            below = partial(self._wander, self._system(k - 1), patience=4)
            self._round([(k, below), (k + 1, below)], coarse)
            if self._best.misfit < self._close:
                break
        merits = [self._best.merit]
        for turn in range(1, _ROUNDS + 1):
            coarse = Collage.of(self._rng.permutation(self._cloud), *_COARSE[turn % len(_COARSE)])
            self._round(self._plans(turn), coarse)
            merits.append(self._best.merit)
            if self._is_over(merits):
                break
        return self._best.model

    def _is_over(self, merits: list[float]) -> bool:
        """Whether the leader has stopped gaining, or gains too slowly ever to fit."""
        rounds, best = len(merits) - 1, self._best
        if best.misfit > _HOPELESS / rounds and merits[-1] - merits[0] < _BRISK * rounds:
            return True
        patience = 1 + has_dominant(best.model.system) if best.misfit < self._close else _PATIENCE
        return rounds >= patience and merits[-1] - merits[-1 - patience] < _IDLE

    @property
    def _best(self) -> _Candidate:
        return max(self._table.values(), key=lambda candidate: candidate.merit)

    def _system(self, k: int) -> System | None:
        return self._table[k].model.system if k in self._table else None

    def _plans(self, turn: int) -> list[tuple[int, _Route]]:
        """Try the leader again, and with a map fewer. If it fits badly, also look elsewhere."""
        lead, afresh = self._best.model.system, partial(self._wander, None)
        onward = partial(self._fold if has_dominant(lead) else self._wander, lead)
        plans: list[tuple[int, _Route]] = [(lead.k, onward), (lead.k - 1, onward)]
        if self._best.misfit >= self._close:
            old, new = self._rng.choice(self._counts, 2).tolist()
            plans += [
                (lead.k + 1, onward),
                (lead.k, afresh),
                (old, partial(self._wander, self._system(old))),
                (4, partial(self._fold, None)) if turn % 2 else (new, afresh),
            ]
        elif has_dominant(lead):  # A light map is easy to miss, and hardly shows in the misfit.
            plans += [(lead.k + 1, onward), (lead.k, onward)]
        elif lead.k > 4:  # Of K maps, one may have been found as its K children.
            plans += [((lead.k + 1) // 2, onward), (lead.k - 2, onward)]
        if self._best.model.strays > _FEW_STRAYS:  # They may be a copy that has no map yet.
            plans += [(lead.k + 1, partial(self._mend, lead))] * 2
        return plans

    def _round(self, plans: list[tuple[int, _Route]], coarse: Collage) -> None:
        def attempt(plan: tuple[int, _Route], rng: np.random.Generator) -> _Candidate:
            k, route = plan
            system = route(min(max(k, self._counts[0]), self._counts[-1]), coarse, rng)
            return self._assess(system, rng)

        for new in self._pool.map(attempt, plans, self._rng.spawn(len(plans))):
            old = self._table.setdefault(new.model.system.k, new)
            if new.merit > old.merit:
                self._table[new.model.system.k] = new

    def _wander(
        self,
        start: System | None,
        k: int,
        coarse: Collage,
        rng: np.random.Generator,
        patience: int = 10,
    ) -> System:
        fine = Moves(self._fine, rng)
        return fine.turn_all(fine.settle(Moves(coarse, rng).wander(k, start, patience)))

    def _mend(self, start: System, k: int, coarse: Collage, rng: np.random.Generator) -> System:
        fine = Moves(self._fine.on(self._cloud), rng)
        held = start if start.k < k else fine.drop(start)
        return fine.turn_all(fine.settle(fine.fill(held, 1)))

    def _fold(
        self, start: System | None, k: int, coarse: Collage, rng: np.random.Generator
    ) -> System:
        if start is None:
            start = Moves(self._fine, rng).fill(find_dominant(self._cloud, rng), min(k - 1, 2))
        return wander_folded(start, k, self._cloud, coarse, self._fine, rng)

    def _assess(self, system: System, rng: np.random.Generator) -> _Candidate:
        n, dim = self._cloud.shape
        steps = 16 if has_dominant(system) else 8
        # Without noise, the likelihood of one sliver could outweigh every fault in the other maps.
        floor = 0.004 if has_dominant(system) and system.weights.min() < 0.03 else QUIETEST
        model = polish(Model.of(system), self._cloud, copies=800, steps=steps, floor=floor)
        # Schwarz's price, and a share of the gain: a cut favours some numbers of maps by that much.
        gain = max(model.score + dim * _GAUSSIAN_ENTROPY, 0)
        price = (dim * dim + dim + 1) * math.log(n) / (2 * n) + 0.02 * gain
        return _Candidate(model, model.score - system.k * price, self._misfit(model, rng))

    def _misfit(self, model: Model, rng: np.random.Generator) -> float:
        """Compare the points' distances to each other with those to as many from the model."""
        cloud, own = self._cloud, self._spacing
        samples = np.split(model.sample(2 * len(cloud), rng), 2)
        spacing = np.log([neighbours(cloud, _FAR, sample)[:, _NEAR - 1 :] for sample in samples])
        dimension = min((digamma(_FAR) - digamma(_NEAR)) / (own[-1] - own[0]), cloud.shape[1])
        return float(dimension * (spacing.mean() - own.mean()))
