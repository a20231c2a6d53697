"""A column of addresses, at a cost that is linear in the number of nodes."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfgraph._base import memory
from cfgraph.hierarchy import Arrays

#: The most slots that tuples may hold on average. Their total grows as the square of a chain.
_LONGEST_MEAN = 1024


def address_column(arrays: Arrays) -> NDArray[np.object_]:
    """Each node's address: a tuple, or in a very deep tree a :class:`DeepAddress`."""
    n, slots = len(arrays), int(arrays.tree.node_levels.sum())
    if slots > _LONGEST_MEAN * n:
        return np.fromiter((DeepAddress(arrays, node) for node in range(n)), object, n)
    memory.require(
        64 * n + 8 * slots, f"the addresses of {n:,} nodes", "truncate the tree, or read h.parents"
    )
    addresses: list[tuple[int, ...]] = [()]
    for parent, slot in zip(
        arrays.tree.parents[1:].tolist(), arrays.slots[1:].tolist(), strict=True
    ):
        addresses.append((*addresses[parent], slot))
    return np.fromiter(addresses, object, n)


@functools.total_ordering
class DeepAddress(Sequence[int]):
    """Stands for the tuple of a node's slots, which it works out only when it is read."""

    __slots__ = ("_arrays", "_node")

    def __init__(self, arrays: Arrays, node: int) -> None:
        self._arrays, self._node = arrays, node

    def __len__(self) -> int:
        return self._arrays.tree.node_levels.item(self._node)

    def __iter__(self) -> Iterator[int]:
        return iter(self._arrays.address(self._node))

    def __reversed__(self) -> Iterator[int]:
        return reversed(tuple(self))

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple | DeepAddress):
            return NotImplemented
        return len(self) == len(other) and tuple(self) == tuple(other)

    def __lt__(self, other: Sequence[int]) -> bool:
        return tuple(self) < tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))
