"""The codebooks of one level: how they are packed, read and searched."""

from __future__ import annotations

import dataclasses
from functools import cached_property

import numpy as np
from array_api_compat import array_namespace
from numpy.typing import NDArray

from cfgraph._base.compiling import compiled
from cfgraph._base.types import Array, Floats, Ints

#: The codes that are measured in one sweep along a point.
_ABREAST = 8

_compiled = compiled(fastmath={"reassoc", "contract"})


@dataclasses.dataclass(frozen=True, eq=False)
class Books:
    """Codebook ``i`` is ``sizes[i] * codes[i]``, which is ``(K, d)``. Both may be tensors."""

    codes: Array
    sizes: Array

    def steps(self, rows: Array) -> Array:
        """A new array ``(n, K, d)`` of the codebooks in some rows."""
        xp = array_namespace(rows)
        steps = xp.astype(xp.take(self.codes, rows, axis=0), self.sizes.dtype, copy=False)
        steps *= self.sizes[rows, None, None]
        return steps

    def take_nearest(self, left: Floats, rows: Ints, factor: float = 1.0) -> Ints:
        """Subtract from each of ``left`` the nearest step of its codebook, times ``factor``.

        Returns the slots. Ties go to the lowest.
        """
        return _take_nearest(left, rows, *self._on_host, float(factor))

    @cached_property
    def _on_host(self) -> tuple[Array, Floats, Floats]:
        codes = np.asarray(self.codes)
        return codes, np.asarray(self.sizes), _squared_lengths(codes)


def in_eight_bits(codebooks: NDArray[np.float32]) -> tuple[NDArray[np.int8], Floats]:
    """Codebooks ``(..., K, d)`` as whole numbers, and what 1 stands for in each."""
    sizes = np.abs(codebooks).max(axis=(-2, -1), keepdims=True) / 127
    codes = np.rint(codebooks / np.where(sizes > 0, sizes, 1)).astype(np.int8)
    return codes, sizes[..., 0, 0].astype(np.float64)


@_compiled
def _squared_lengths(codes: Array) -> Floats:
    squares = np.empty(codes.shape[:2])
    for book, slot in np.ndindex(squares.shape):
        total = 0.0
        for axis in range(codes.shape[2]):
            total += np.float64(codes[book, slot, axis]) ** 2
        squares[book, slot] = total
    return squares


@_compiled
def _take_nearest(
    left: Floats, rows: Ints, codes: Array, sizes: Floats, squares: Floats, factor: float
) -> Ints:
    """Unsigned indices spare numba a test for negative ones."""
    _, k, dim = codes.shape
    slots, products = np.empty(len(left), dtype=np.int64), np.empty(k)
    whole = k - k % _ABREAST
    for i in range(len(left)):
        book = np.uint64(rows[i])
        for first in range(0, whole, _ABREAST):
            p0 = p1 = p2 = p3 = p4 = p5 = p6 = p7 = 0.0
            for axis in range(dim):
                p0 += left[i, axis] * codes[book, np.uint64(first), axis]
                p1 += left[i, axis] * codes[book, np.uint64(first + 1), axis]
                p2 += left[i, axis] * codes[book, np.uint64(first + 2), axis]
                p3 += left[i, axis] * codes[book, np.uint64(first + 3), axis]
                p4 += left[i, axis] * codes[book, np.uint64(first + 4), axis]
                p5 += left[i, axis] * codes[book, np.uint64(first + 5), axis]
                p6 += left[i, axis] * codes[book, np.uint64(first + 6), axis]
                p7 += left[i, axis] * codes[book, np.uint64(first + 7), axis]
            for j, product in enumerate((p0, p1, p2, p3, p4, p5, p6, p7)):
                products[np.uint64(first + j)] = product
        for other in range(whole, k):
            product = 0.0
            for axis in range(dim):
                product += left[i, axis] * codes[book, np.uint64(other), axis]
            products[other] = product
        size, slot, least = factor * sizes[book], 0, np.inf
        for candidate in range(k):
            change = size * (size * squares[book, candidate] - 2 * products[candidate])
            slot, least = (candidate, change) if change < least else (slot, least)
        for axis in range(dim):
            left[i, axis] -= size * codes[book, np.uint64(slot), axis]
        slots[i] = slot
    return slots
