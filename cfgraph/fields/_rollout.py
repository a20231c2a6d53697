"""Growing every node of a field down to some depth."""

import math

import numpy as np

from cfgraph._base import devices, memory
from cfgraph._base.types import Floats, Ints
from cfgraph.errors import InputError
from cfgraph.fields._refine import Refiner
from cfgraph.tree import Tree, index_type, ranges

_INSTEAD = "use a smaller depth, or encode() and decode(), which reach any depth without the tree"


def require_room(refiner: Refiner, depth: int) -> None:
    """Refuse a rollout that would not fit, before any of it is built."""
    # Some leaves of a ragged tree start late, so count from the level where each one does.
    leaves, count = [1], 0
    if refiner.observed is not None:
        tree = refiner.observed.tree.truncate(min(depth, refiner.observed.tree.depth))
        leaves = np.bincount(tree.node_levels[tree.n_children == 0]).tolist()
        if not refiner.grows_early_leaves:
            leaves[:-1] = [0] * tree.depth
        count = len(tree) - sum(leaves)
    k, size = refiner.k, f"over 1e{depth * math.log10(refiner.k) - len(leaves):.0f}"
    total: float = math.inf
    if (depth - len(leaves)) * math.log10(k) < 250:
        count += sum(n * (k ** (depth - at + 1) - 1) // (k - 1) for at, n in enumerate(leaves))
        total, size = count, f"{count:,}" if count < 10**15 else f"1e{math.log10(count):.0f}"
    what = f"a rollout to depth {depth} ({size} nodes)"
    memory.require(total * (8 * refiner.dim + 16), what, _INSTEAD)
    if refiner.device is not None:
        free = devices.free_bytes(refiner.device) * 3 // 4
        memory.require(total * 8 * refiner.dim, f"{what} on {refiner.device}", _INSTEAD, free=free)


def grown_shape(refiner: Refiner, depth: int) -> tuple[Tree, Ints, Ints]:
    """A rollout's tree and slots, and the observed node (or -1) that each of its first nodes is."""
    k, observed = refiner.k, refiner.observed
    parents, slots, origins = [np.array([-1])], [np.array([-1])], [np.array([0])]
    start = 0
    if observed is not None:
        first, n_children = observed.tree.first_child, observed.tree.n_children
        for _ in range(min(depth, observed.tree.depth)):
            origin = origins[-1]
            inner = (origin >= 0) & (n_children[origin] > 0)
            counts = np.where(inner, n_children[origin], k * refiner.grows_early_leaves)
            ranks, kept = ranges(np.zeros_like(counts), counts), np.repeat(inner, counts)
            origins.append(np.where(kept, np.repeat(first[origin], counts) + ranks, -1))
            slots.append(np.where(kept, observed.slots[origins[-1]], ranks))
            parents.append(start + np.repeat(np.arange(len(origin)), counts))
            start += len(origin)
    # From here on, every node has K children.
    stop = start + len(origins[-1]) * (k ** (depth + 1 - len(origins)) - 1) // (k - 1)
    dtype = index_type((stop + len(origins[-1])) * k)
    parents.append(np.repeat(np.arange(start, stop, dtype=dtype), k))
    slots.append(np.tile(np.arange(k, dtype=dtype), stop - start))
    tree = Tree(np.concatenate(parents, dtype=dtype))
    return tree, np.concatenate(slots, dtype=dtype), np.concatenate(origins)


def grown_centres(refiner: Refiner, tree: Tree) -> Floats:
    """The centres of a rollout whose shape is ``tree``.

    Chunks are refined depth first, which bounds the working memory. They still reach each level
    from left to right, so one cursor a level says where they belong.
    """
    xp, dim, batch = refiner.xp, refiner.dim, refiner.start()
    place = {"device": refiner.device} if refiner.device is not None else {}
    centres = xp.empty((len(tree), dim), dtype=xp.float64, **place)
    centres[0] = refiner.root
    cursors = tree.offsets.copy()
    row_bytes = 8 * dim * refiner.k * (refiner.k if batch.nodes.family is not None else 1) + 64
    pending = [batch] if tree.depth else []
    while pending:
        brood = refiner.refine(pending.pop())
        grown = brood.centres.reshape(-1, dim)
        places = None if brood.present is None else xp.nonzero(brood.present.reshape(-1))[0]
        start = cursors[brood.level]
        cursors[brood.level] += len(grown if places is None else places)
        centres[start : cursors[brood.level]] = grown if places is None else grown[places]
        if brood.level < tree.depth:
            batch = brood.pick(xp.arange(len(grown), **place) if places is None else places)
            parts = memory.chunks(len(batch), row_bytes, max(refiner.budget, 256 * row_bytes))
            pending.extend(batch[rows] for rows in reversed(list(parts)))
    result = devices.fetch(centres)
    if not np.isfinite([result.min(), result.max()]).all():
        raise InputError("the rule diverges: its centres overflow to non-finite values")
    return result
