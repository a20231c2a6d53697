"""Coordinate descent on a correspondence: each point in turn takes its best partner.

A partner's cost is the sum, over those pairs, of ``cosh(sharpness * change in distance)``: a smooth
stand-in for the largest change. The exponential of a distance is a product along a path, so two
sweeps of a tree give the cost of every possible partner.
"""

import math
from typing import NamedTuple

import numpy as np

from cfgraph._base.compiling import subroutine
from cfgraph._base.types import Floats, Ints
from cfgraph.metrics.spaces import HeavyPaths, TreeSpace

#: A product of two such exponentials, summed over all the pairs, is still a float.
_LARGEST_EXPONENT = 340


class _Side(NamedTuple):
    parents: Ints
    #: ``(n, 2)``: the exponential of plus and of minus the sharpness times each edge's weight.
    factors: Floats
    #: This tree's point in each pair, or -1.
    ends: Ints
    room: Floats


class Frame(NamedTuple):
    """A tree as compiled loops take it."""

    parents: Ints
    weights: Floats
    paths: HeavyPaths
    diameter: float
    #: Working space for :func:`reassign`: four tables of two numbers for each point.
    room: Floats

    @classmethod
    def of(cls, space: TreeSpace) -> "Frame":
        """The arrays of a space."""
        weights, room = np.array(space.weights), np.empty((4, len(space), 2))
        return cls(space.tree.parents, weights, space.heavy_paths, space.diameter, room)


@subroutine()
def reassign(first: Frame, second: Frame, xs: Ints, ys: Ints, order: Ints, unit: float) -> None:
    """Choose anew, in place, the partners in the pairs that ``order`` lists.

    The first pairs give each point of the first tree a partner, and the rest each of the second.
    A pair whose partner is -1 does not count until it has one. ``unit`` is 1 over the sharpness.
    """
    unit = max(unit, max(first.diameter, second.diameter) / _LARGEST_EXPONENT)
    a, b = _side(first, xs, unit), _side(second, ys, unit)
    for pair in order:
        own, other = (a, b) if pair < len(a.parents) else (b, a)
        mine, theirs, products, masses = own.ends, other.ends, own.room[1], other.room[1]
        theirs[pair] = -1
        _products_from(mine[pair], own, products)
        for node in range(len(masses)):
            masses[node, 0] = masses[node, 1] = 0.0
        for i in range(len(mine)):
            x, y = mine[i], theirs[i]
            if x >= 0 and y >= 0:
                masses[y, 0] += products[x, 1]
                masses[y, 1] += products[x, 0]
        theirs[pair] = _cheapest(other, masses, other.room[2], other.room[3])


@subroutine()
def _side(frame: Frame, ends: Ints, unit: float) -> _Side:
    factors = frame.room[0]
    for node in range(len(factors)):
        factors[node, 0] = factor = math.exp(frame.weights[node] / unit)
        factors[node, 1] = 1 / factor
    return _Side(frame.parents, factors, ends, frame.room)


@subroutine()
def _products_from(source: int, side: _Side, products: Floats) -> None:
    """Multiply the factors along the path from one point to each."""
    parents, factors = side.parents, side.factors
    for node in range(len(parents)):
        products[node, 0] = -1.0
    products[source, 0] = products[source, 1] = 1.0
    while source > 0:
        for sign in range(2):
            products[parents[source], sign] = products[source, sign] * factors[source, sign]
        source = parents[source]
    for node in range(1, len(parents)):
        if products[node, 0] < 0:
            for sign in range(2):
                products[node, sign] = products[parents[node], sign] * factors[node, sign]


@subroutine()
def _cheapest(side: _Side, below: Floats, above: Floats, beside: Floats) -> int:
    """The point where the masses in ``below``, times the factors on the way, sum to the least.

    A node's siblings are added up from both directions, as subtracting it from their total would
    lose every digit.
    """
    parents, factors = side.parents, side.factors
    for node in range(len(parents) - 1, 0, -1):
        for sign in range(2):
            beside[node, sign] = below[parents[node], sign]
            below[parents[node], sign] += below[node, sign] * factors[node, sign]
    best, least = 0, below[0, 0] + below[0, 1]
    above[0, 0] = above[0, 1] = 0.0
    for node in range(1, len(parents)):
        parent, cost = parents[node], 0.0
        for sign in range(2):
            above[node, sign] = (above[parent, sign] + beside[node, sign]) * factors[node, sign]
            above[parent, sign] += below[node, sign] * factors[node, sign]
            cost += above[node, sign] + below[node, sign]
        if cost < least * (1 - 1e-12):  # Rounding should not break a tie.
            best, least = node, cost
    return best
