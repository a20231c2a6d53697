"""The search for the maps, and for their number.

An attempt wanders in a coarse collage with a fixed number of maps, settles in a fine one, and is
then polished. Attempts come in rounds, each of which starts from the best so far. A round's
attempts are independent and seeded, so threads change nothing but the time.
"""

from __future__ import annotations

import math
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np
from scipy.special import digamma

from cfgraph._base.types import Floats
from cfgraph.predictors.cloud._cloud import neighbours
from cfgraph.predictors.cloud._collage import Collage
from cfgraph.predictors.cloud._moves import Moves
from cfgraph.predictors.cloud._polish import Model, polish
from cfgraph.predictors.cloud._system import System

#: Collages as (points, landmarks, blur). Rounds take the coarse ones in turn.
_COARSE = [(512, 16, 0.25), (768, 12, 0.15), (640, 24, 0.2)]
_FINE = (1024, 48, 0.06)
_ROUNDS = 8
#: Misfits, in nats a point: one that chance can leave, and one that is hopeless after a round.
_CLOSE, _HOPELESS = 0.06, 1.3
#: The nearest neighbours, counted from 1, that the misfit is measured on.
_NEAR, _FAR = 3, 8
_GAUSSIAN_ENTROPY = math.log(2 * math.pi * math.e) / 2

#: A number of maps, and the system to start from, if any.
Plan = tuple[int, System | None]


class _Candidate(NamedTuple):
    model: Model
    #: The mean log likelihood, less a price for each map.
    merit: float
    #: An estimate of the Kullback-Leibler divergence of the cloud from the model.
    misfit: float


def search(cloud: Floats, counts: range, rng: np.random.Generator) -> Model:
    """The best model found for a whitened, shuffled cloud, with one of these numbers of maps."""
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        return _Search(cloud, counts, rng, pool).run()


class _Search:
    def __init__(
        self, cloud: Floats, counts: range, rng: np.random.Generator, pool: Executor
    ) -> None:
        self._cloud, self._counts, self._rng, self._pool = cloud, counts, rng, pool
        self._fine = Collage.of(cloud, *_FINE)
        self._spacing = np.log(neighbours(cloud, _FAR)[:, _NEAR - 1 :]).mean(axis=0)
        self._table: dict[int, _Candidate] = {}

    def run(self) -> Model:
        """Climb through the numbers of maps, and then work on the leader while there is hope."""
        coarse = Collage.of(self._cloud, *_COARSE[0])
        for k in self._counts[::2]:
            below = self._system(k - 1)
            self._round([(k, below), (k + 1, below)], coarse, patience=4)
            if self._best.misfit < _CLOSE:
                break
        for done in range(1, _ROUNDS + 1):
            before = self._best
            coarse = Collage.of(self._rng.permutation(self._cloud), *_COARSE[done % len(_COARSE)])
            self._round(self._plans(), coarse, patience=10)
            confirmed = self._best.misfit < _CLOSE and self._best.merit < before.merit + 0.02
            if confirmed or self._best.misfit > _HOPELESS / done:
                break
        return self._best.model

    @property
    def _best(self) -> _Candidate:
        return max(self._table.values(), key=lambda candidate: candidate.merit)

    def _system(self, k: int) -> System | None:
        return self._table[k].model.system if k in self._table else None

    def _plans(self) -> list[Plan]:
        """Try the leader again, and with a map fewer. If it fits badly, also look elsewhere."""
        lead = self._best.model.system
        plans: list[Plan] = [(lead.k, lead), (lead.k - 1, lead)]
        if self._best.misfit >= _CLOSE:
            old, new = self._rng.choice(self._counts, 2).tolist()
            plans += [(lead.k + 1, lead), (lead.k, None), (old, self._system(old)), (new, None)]
        return plans

    def _round(self, plans: list[Plan], coarse: Collage, patience: int) -> None:
        def attempt(plan: Plan, rng: np.random.Generator) -> _Candidate:
            k = min(max(plan[0], self._counts[0]), self._counts[-1])
            system = Moves(coarse, rng).wander(k, plan[1], patience)
            fine = Moves(self._fine, rng)
            return self._assess(fine.turn_all(fine.settle(system)), rng)

        for new in self._pool.map(attempt, plans, self._rng.spawn(len(plans))):
            old = self._table.setdefault(new.model.system.k, new)
            if new.merit > old.merit:
                self._table[new.model.system.k] = new

    def _assess(self, system: System, rng: np.random.Generator) -> _Candidate:
        n, dim = self._cloud.shape
        model = polish(Model.of(system), self._cloud, copies=800, steps=6)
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
