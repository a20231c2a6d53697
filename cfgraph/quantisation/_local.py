"""The rule of a field that has codebooks for each cell, and no network."""

from __future__ import annotations

import dataclasses
import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from array_api_compat import array_namespace, device

from cfgraph._base.compiling import thread_count
from cfgraph._base.types import Array, Floats, Ints
from cfgraph.errors import InputError
from cfgraph.quantisation._books import Books
from cfgraph.rules import Nodes, Rule, State

#: Untrained levels take turns with up to this many trained ones.
TURNS = 4
#: The points that one thread encodes at a time.
_BLOCK = 2048


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class LocalRule(Rule):
    """A stored tree of ``top`` levels, with a residual quantiser under each leaf, or *cell*.

    On level ``top + stage``, the step to child ``k`` of any node in a cell is::

        unit * gains[stage] * sizes[source, cell] * codes[source, cell, k]

    Each trained stage is its own ``source``, and later ones take turns with the last few. Past the
    last gain, the last few levels repeat with steps that shrink by the field's scale. A node's
    state is the place on its level of itself or, below the stored tree, of its cell.
    """

    kind = "local"
    #: The depth that was asked for.
    depth: int
    top: int
    #: ``(parents, K, d)``: the steps to the children of each stored parent, in level order.
    table: Array
    #: ``(trained stages, cells, K, d)`` in eight bits, and what 1 stands for in each codebook.
    codes: Array
    sizes: Array
    gains: Array
    unit: float = 1.0
    #: The scale of the field that takes these very steps.
    scale: float = 1.0

    def __post_init__(self) -> None:
        # Compiled code indexes these unchecked, and they may have come from a damaged file.
        (parents, k, dim), stages = self.table.shape, len(self.codes)
        cells = parents * (k - 1) + 1
        shapes = tuple(self.codes.shape), tuple(self.sizes.shape)
        if (
            not 0 < self.top < 64
            or cells != k**self.top
            or shapes != ((stages, cells, k, dim), (stages, cells))
        ):
            raise InputError(
                f"codes and sizes of shapes {shapes} do not fit {self.top} stored levels of {k} "
                f"children in {dim} dimensions"
            )

    def start(self, root: Floats) -> dict[str, int]:
        return {"place": 0}

    def inherit(self, nodes: Nodes, residuals: Array) -> State:
        if nodes.level >= self.top:
            return {}
        places, k = nodes.state["place"], self.table.shape[1]
        slots = array_namespace(places).arange(k, device=device(places))
        return {"place": places[:, None] * k + slots}

    def residuals(self, nodes: Nodes) -> Array:
        level = self.original(nodes.level)
        steps = self.books[level].steps(nodes.state["place"])
        steps *= self.unit / self.scale ** (level + 1)
        return steps

    @cached_property
    def books(self) -> list[Books]:
        """The steps on each level until the gains run out, in units of ``unit``."""
        k, trained = self.table.shape[1], len(self.codes)
        firsts = [(k**level - 1) // (k - 1) for level in range(self.top + 1)]
        ones = array_namespace(self.table).ones_like(self.table[:, 0, 0])
        books = [Books(self.table[a:b], ones[a:b]) for a, b in itertools.pairwise(firsts)]
        turns = itertools.cycle(range(max(trained - TURNS, 0), trained))
        for gain, source in zip(self.gains, itertools.chain(range(trained), turns), strict=False):
            books.append(Books(self.codes[source], gain * self.sizes[source]))
        return books

    def original(self, level: int) -> int:
        """The level whose residuals this one repeats, which is itself until the gains run out."""
        end = self.top + len(self.gains)
        return level if level < end else end - TURNS + (level - end) % TURNS

    def factor(self, level: int, scale: float) -> float:
        """What turns the books of a level's original into its steps, in a field of any scale."""
        return self.unit / self.scale ** (self.original(level) + 1) * scale ** (level + 1)

    def descend_greedily(self, root: Nodes, points: Floats, depth: int) -> Ints:
        """Each point's address, found by compiled code on every core."""
        addresses, k = np.empty((len(points), depth), dtype=np.int64), self.table.shape[1]
        levels = [(self.books[self.original(i)], self.factor(i, root.scale)) for i in range(depth)]

        def descend(rows: slice) -> None:
            left = np.subtract(points[rows], root.centres, order="C")
            places = np.zeros(len(left), dtype=np.int64)
            for level, (books, factor) in enumerate(levels):
                addresses[rows, level] = slots = books.take_nearest(left, places, factor)
                if level < self.top:
                    places = places * k + slots

        def descend_all(starts: range) -> None:
            for start in starts:
                descend(slice(start, start + _BLOCK))

        starts = range(0, len(points), _BLOCK)
        threads = max(min(thread_count(), len(starts)), 1)
        # This thread takes a share too, since waking another costs as much as a small block.
        with ThreadPoolExecutor(threads) as pool:
            others = pool.map(descend_all, [starts[i::threads] for i in range(1, threads)])
            descend_all(starts[::threads])
            list(others)
        return addresses
