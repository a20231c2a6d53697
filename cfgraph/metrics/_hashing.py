"""Hashes that can be added up, so that a sum stands for a collection in any order."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Hashes: TypeAlias = NDArray[np.uint64]


def scramble(values: NDArray[np.integer]) -> Hashes:
    """The SplitMix64 hash of each integer."""
    bits: NDArray[Any] = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> shift)) * np.uint64(factor)
    return bits ^ (bits >> 31)
