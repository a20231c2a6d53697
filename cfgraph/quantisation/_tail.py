"""How a field trained on points goes on below its trained levels."""

import dataclasses
import itertools

import numpy as np

from cfgraph._base.geometry import nearest, norms
from cfgraph._base.types import Floats
from cfgraph.quantisation._local import TURNS, LocalRule

#: The levels below the trained ones whose step length is fitted.
TAIL = 2 * TURNS
_ROUNDS = 4


def with_tail(rule: LocalRule, points: Floats) -> LocalRule:
    """A rule of trained stages, with gains for ``TAIL`` more, and with its scale.

    The gains are fitted to ``points`` by least squares. Their sign changes each time that a
    codebook comes round again, because its mirror image points where it has not yet been of use.
    The scale is the median factor by which the median step shrinks from one level to the next.
    """
    trained, (_, k, dim) = len(rule.codes), rule.table.shape
    gains = np.ones(trained + TAIL)
    left, rows, lengths = points, np.arange(len(points)), []
    places = np.zeros_like(rows)
    for level, books in enumerate(dataclasses.replace(rule, gains=gains).books):
        steps, untrained = books.steps(places), level - rule.top - trained
        if untrained >= 0:
            sign = 1 if untrained // min(trained, TURNS) % 2 else -1
            gain = gains[level - rule.top] = sign * _best_gain(left, sign * steps)
            steps *= gain
        slots = nearest(left, steps)
        if level < rule.top:
            places = places * k + slots
        left = left - steps[rows, slots]
        lengths.append(np.median(norms(steps[rows, slots])))
    ratios = [b / a for a, b in itertools.pairwise(lengths) if a > 0 and b > 0]
    scale = float(np.median(ratios)) if ratios else k ** (-1 / dim)
    # The rule divides by a power of the scale, which must stay well inside the range of a float.
    scale = min(max(scale, 1e-100 ** (1 / len(lengths))), 0.99)
    return dataclasses.replace(rule, gains=gains, scale=scale)


def _best_gain(targets: Floats, codes: Floats) -> float:
    """The factor on each row's codes ``(n, K, d)`` that best brings one to its target."""
    products, squares = np.einsum("nkd,nd->nk", codes, targets), norms(codes) ** 2
    rows, gain = np.arange(len(targets)), 0.0
    for _ in range(_ROUNDS):
        slots = (gain * squares - 2 * products).argmin(axis=1)
        gain = max(products[rows, slots].sum() / (squares[rows, slots].sum() or 1.0), 0.0)
    return gain
