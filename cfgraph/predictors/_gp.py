"""A Gaussian process from parents to residuals.

The kernel is ``1 + slope * <x, y> + bend * curve(|x - y| / length)``, plus noise, on standardised
inputs. Its overall size is integrated out. With few parents no one setting of the rest can be
trusted, so the prediction averages a grid of them by their evidence, pooled over all outputs.
"""

from __future__ import annotations

import dataclasses
import itertools

import numpy as np

from cfgraph._base import checks, memory
from cfgraph._base.types import Floats
from cfgraph.predictors._samples import Samples
from cfgraph.rules import INPUTS, GaussianProcessRule, Kernel, LinearRule

_CURVES = list(itertools.product(("rbf", "matern"), (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)))
_SLOPES_AND_BENDS = [(1.0, 0.001), (1.0, 0.01), (1.0, 0.1), (1.0, 1.0), (1.0, 10.0), (0.0, 0.1)]
_NOISES = np.array([1e-10, 1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 0.3, 1, 3, 10, 30, 100, 1e3, 1e4])
#: A few parents cannot tell noise from curvature, and a field's rule is deterministic. So the prior
#: favours the noises that are negligible; real noise overturns that within a level or two.
_NOISE_PRIOR = np.where(_NOISES <= 1e-6, 50.0, 1.0)
#: Evidence is weighed on this many parents at most. Up to here the posterior is exact too.
_EXACT = 200
#: Past that, all parents are fitted through this many inducing points.
_INDUCING = 512
#: It takes this many parents for the fit to say anything about its own errors.
_ENOUGH_TO_JUDGE = 10


def gp(samples: Samples, *, seed: int, inputs: str = "position") -> GaussianProcessRule:
    """Fit a Gaussian process to the given ``inputs``."""
    checks.choice("inputs", inputs, [name for name in INPUTS if name != "nothing"])
    kernels = [Kernel(*curve, *mix) for curve in _CURVES for mix in _SLOPES_AND_BENDS]
    rule = _fit(samples, inputs, kernels, seed)
    if len(samples) >= _ENOUGH_TO_JUDGE or not rule.size:
        return rule
    # So few parents fit any curve, so a new residual may be off by as much as a residual's length.
    blind = float(np.mean(samples.targets[samples.present] ** 2)) / rule.size
    return dataclasses.replace(rule, noise=max(rule.noise, blind))


def ridge(samples: Samples, *, seed: int, inputs: str = "position") -> LinearRule:
    """The same with no curved part: a linear rule, shrunk as far as the evidence says."""
    kernels = [Kernel("rbf", 1.0, slope, 0.0) for slope in (0.0, 0.01, 0.1, 1.0, 10.0)]
    return _fit(samples, inputs, kernels, seed).linear


def _fit(samples: Samples, inputs: str, kernels: list[Kernel], seed: int) -> GaussianProcessRule:
    linear = LinearRule.zero(inputs, samples.parents, samples.k)
    x = linear.features(samples.parents)
    order = np.append(0, 1 + np.random.default_rng(seed).permutation(len(x) - 1))
    few, landmarks = order[:_EXACT], x[order[:_INDUCING]]
    belief, sizes = _weigh(kernels, x[few], samples[few])
    best, best_noise = np.unravel_index(belief.argmax(), belief.shape)
    # Drop settings too unlikely to matter; among many parents, all but the best.
    belief[belief < (0.01 if len(x) <= _EXACT else 1.0) * belief.max()] = 0
    belief /= belief.sum()

    curves: dict[tuple[str, float], Floats] = {}
    for i in np.flatnonzero(belief.any(axis=1)):
        kernel = kernels[i]
        if len(x) <= _EXACT:
            dual = _exact_dual(kernel, landmarks, samples[few], belief[i])
        else:
            dual = _sparse_dual(kernel, _NOISES[best_noise], landmarks, x, samples)
        dual = dual.reshape(len(landmarks), -1)
        linear.bias[:] += dual.sum(axis=0).reshape(linear.bias.shape)
        linear.weights[:] += kernel.slope * landmarks.T @ dual
        curves[kernel[:2]] = curves.get(kernel[:2], 0) + kernel.bend * dual

    values, vectors = _spectrum(kernels[best](landmarks, landmarks))
    return GaussianProcessRule(
        linear,
        landmarks,
        [list(curve) for curve in curves],
        np.array(list(curves.values())),
        list(kernels[best]),
        float(_NOISES[best_noise]),
        float(sizes[best, best_noise]),
        vectors / np.sqrt(values + _NOISES[best_noise]),
    )


def _weigh(kernels: list[Kernel], x: Floats, samples: Samples) -> tuple[Floats, Floats]:
    """For each kernel and noise: its relative probability, and the likeliest size of the signal."""
    grams = np.array([kernel(x, x) for kernel in kernels])
    misfit, volume = np.zeros((2, len(kernels), len(_NOISES)))
    for slots, rows in samples.slot_groups():
        y = samples.targets[rows][:, slots].reshape(rows.sum(), -1)
        values, vectors = _spectrum(grams[:, rows][:, :, rows])
        if y.shape[1] <= len(y):  # Cheaper, and exact where the fit is nearly perfect.
            power = np.sum((vectors.mT @ y) ** 2, axis=2)
        else:
            power = np.sum(vectors * (y @ y.T @ vectors), axis=1).clip(0)
        spectrum = values[:, None, :] + _NOISES[:, None]
        misfit += np.sum(power[:, None, :] / spectrum, axis=2)
        volume += y.shape[1] * np.log(spectrum).sum(axis=2)
    count = samples.present.sum() * samples.dim
    log_evidence = -(volume + count * np.log(np.maximum(misfit, np.finfo(float).tiny))) / 2
    return _NOISE_PRIOR * np.exp(log_evidence - log_evidence.max()), misfit / count


def _exact_dual(kernel: Kernel, x: Floats, samples: Samples, belief: Floats) -> Floats:
    """The weight ``(n, K, d)`` of the kernel about each parent, averaged over noises."""
    dual = np.zeros(samples.targets.shape)
    for slots, rows in samples.slot_groups():
        values, vectors = _spectrum(kernel(x[rows], x[rows]))
        y = samples.targets[rows][:, slots]
        gains = belief @ (1 / (values + _NOISES[:, None]))
        solved = (vectors * gains) @ (vectors.T @ y.reshape(len(y), -1))
        dual[np.ix_(rows, slots)] = solved.reshape(y.shape)
    return dual


def _sparse_dual(
    kernel: Kernel, noise: float, landmarks: Floats, x: Floats, samples: Samples
) -> Floats:
    """The same about landmarks alone, in time linear in the parents (subset of regressors)."""
    values, vectors = _spectrum(kernel(landmarks, landmarks))
    kept = values > 1e-13 * values[-1]
    basis = vectors[:, kept] / np.sqrt(values[kept])
    groups = list(samples.slot_groups())
    grams = np.zeros((len(groups), kept.sum(), kept.sum()))
    moments = np.zeros((kept.sum(), samples.k, samples.dim))
    for chunk in memory.chunks(len(x), 8 * len(landmarks)):
        features = kernel(x[chunk], landmarks) @ basis
        moments += np.tensordot(features.T, samples.targets[chunk], 1)
        for gram, (_, rows) in zip(grams, groups, strict=True):
            seen = features[rows[chunk]]
            gram += seen.T @ seen
    dual = np.zeros((len(landmarks), samples.k, samples.dim))
    for gram, (slots, _) in zip(grams, groups, strict=True):
        values, vectors = _spectrum(gram)
        inverse = (vectors / (values + max(noise, 1e-15 * values[-1]))) @ vectors.T
        dual[:, slots] = np.tensordot(basis, np.tensordot(inverse, moments[:, slots], 1), 1)
    return dual


def _spectrum(gram: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(gram)
    return values.clip(0), vectors
