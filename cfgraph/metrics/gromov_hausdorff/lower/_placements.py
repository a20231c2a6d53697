"""Placing a few items of one tree in another, so that no distance shrinks by more than a limit.

An item is a single point, or all that lies under a long edge. The *shortfall* of a point that is
placed under a node is its depth in its own tree, less its partner's depth under that node. Two
points under different children of a node come closer by the sum of their shortfalls, less twice the
depth at which their own paths part.

So a dynamic programme goes up the other tree, and keeps for each node and each subset of the items
a bound on the largest shortfall. Unlike backtracking, it loses no time where branches are alike.
"""

from typing import NamedTuple

import numpy as np

from cfgraph._base.compiling import compiled
from cfgraph._base.types import Bools, Floats, Ints


class Items(NamedTuple):
    """Tables on some items, with a row for each subset, whose bits are its members."""

    #: The greatest depth of a member, and the greatest distance between two. That is infinite
    #: unless all are single points.
    depths: Floats
    widths: Floats
    #: For each item, the greatest depth at which its path parts from a member's.
    forks: Floats

    @classmethod
    def of(cls, depths: Floats, forks: Floats, is_point: Bools) -> "Items":
        """From each item's depth, and the depth at which each two part."""
        members = (np.arange(1 << len(depths))[:, None] >> np.arange(len(depths))) % 2 == 1
        apart = np.where(is_point, depths[:, None] + depths - 2 * forks, np.inf)
        farthest, deepest = (np.where(members[..., None], x, 0).max(axis=1) for x in (apart, forks))
        return cls(
            np.where(members, depths, -np.inf).max(axis=1),
            np.where(members, farthest, 0).max(axis=1),
            deepest,
        )


@compiled()
def shortfalls(
    parents: Ints,
    weights: Floats,
    beyond: Floats,
    wanted: Bools,
    items: Items,
    alone: Floats,
    limit: float,
) -> Floats:
    """Bound the largest shortfall of all the items under each ``wanted`` node, or give infinity.

    Each node may have an unknown subtree whose height is ``beyond``. ``alone`` has a row for each
    item, with its shortfall if it takes the whole of a node's subtree.
    """
    size, count = items.forks.shape
    tables, is_open = np.empty((len(parents), size)), wanted.copy()
    for node in range(len(parents)):
        is_open[node] |= node > 0 and is_open[parents[node]]
        for subset in range(size * is_open[node]):
            fits = items.widths[subset] <= limit + 2 * beyond[node]
            tables[node, subset] = items.depths[subset] - beyond[node] if fits else np.inf
    found, offers = np.empty(len(parents)), np.empty(size, dtype=np.int64)
    for node in range(len(parents) - 1, -1, -1):
        found[node] = np.inf
        if not is_open[node]:
            continue
        own = tables[node]
        for i in range(count):
            own[1 << i] = min(own[1 << i], alone[i, node])
        if wanted[node]:
            found[node] = own[size - 1]
        if node == 0 or not is_open[parents[node]]:
            continue
        above, n_offers = tables[parents[node]], 0
        for subset in range(1, size):
            if own[subset] < np.inf:
                own[subset] -= weights[node]
                offers[n_offers], n_offers = subset, n_offers + 1
        # Larger subsets come first, so that each is read before this child adds to it.
        for held in range(size - 1 if n_offers else -1, -1, -1):
            if above[held] == np.inf:
                continue
            barred = held
            for i in range(count):
                for j in range(count * (held >> i & 1)):
                    if above[1 << i] + own[1 << j] - 2 * items.forks[1 << i, j] > limit:
                        barred |= 1 << j
            for k in range(n_offers):
                added, fork = offers[k], 0.0
                if added & barred or above[held | added] <= max(above[held], own[added]):
                    continue
                for j in range(count):
                    fork = max(fork, items.forks[held, j] * (added >> j & 1))
                if above[held] + own[added] - 2 * fork <= limit:
                    above[held | added] = max(above[held], own[added])
    return found
