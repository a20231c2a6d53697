"""Learning a residual quantiser for each cell of the stored tree, by online k-means."""

import itertools

import numpy as np
from numpy.typing import NDArray

from cfgraph._base import memory
from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.notices import progress
from cfgraph._base.types import Ints
from cfgraph.quantisation._augment import Augmenter, widened
from cfgraph.quantisation._top import Top

#: The points to draw for each code, and the most to draw around one training point.
_DRAWS, _MOST_PASSES = 250, 100
#: A code moves ``_RATE / (prior + wins)`` of the way to each point that it wins. A rate above 1
#: forgets the early points, which were won when the codes of every stage were still poor.
_RATE = 2.0
#: Codes start short. At full length, those that point away from the points would win none.
_START = 0.1
#: A drawn point this many times further out than its cell's reach is not learned from.
_STRAY = 8.0
#: The points that a code counts as having won already, if it is new or has been learned before.
_PRIOR, _LEARNED_PRIOR = 8.0, 30.0
_FASTMATH = {"reassoc", "contract"}


def learn_codebooks(
    top: Top, stages: int, augment: Augmenter, rng: np.random.Generator, show_progress: bool
) -> tuple[NDArray[np.float32], int]:
    """The codebooks ``(stages, cells, K, d)`` for the levels under ``top``, and the passes made."""
    _, k, dim = top.table.shape
    codebooks = rng.standard_normal((stages, len(top.reach), k, dim), dtype=np.float32)
    codebooks *= _START * top.reach[:, None, None]
    passes = min(-(-_DRAWS * k * len(top.reach) // len(augment)), _MOST_PASSES)
    prior = max(_PRIOR, dim / 8)  # In many dimensions, one point says little about a code.
    books = _improved(top, list(codebooks), augment, passes, prior, show_progress)
    return np.stack(books), passes


def specialise(
    top: Top, codebooks: NDArray[np.float32], augment: Augmenter, passes: int, show_progress: bool
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Learn on, giving each node on the level under the cells a codebook of its own.

    Each starts as a copy of its cell's second codebook. Returns the cells' codebooks, whose later
    stages have adapted to the change, and the nodes' ``(cells * K, K, d)``.
    """
    first, second, *later = codebooks
    books = [first, second.repeat(top.table.shape[1], axis=0), *later]
    first, own, *later = _improved(top, books, augment, passes, _LEARNED_PRIOR, show_progress)
    return np.stack([first, second, *later]), own


def _improved(
    top: Top,
    stages: list[NDArray[np.float32]],
    augment: Augmenter,
    passes: int,
    prior: float,
    show_progress: bool,
) -> list[NDArray[np.float32]]:
    """Some stages' codebooks, one for each cell or each child of a cell, after more passes."""
    _, k, dim = top.table.shape
    books = widened(np.concatenate([top.table, *stages], dtype=np.float32))
    counts = [k**level for level in range(top.depth)] + [len(stage) for stage in stages]
    firsts = np.cumsum([0, *counts])
    limits = dim * (_STRAY * top.reach) ** 2
    wins = np.full((len(books), k), prior)
    rows = np.arange(len(augment))
    for _ in progress(range(passes), "codebooks", show=show_progress):
        for chunk in memory.chunks(len(rows), 32 * dim + 1024):
            points = augment.wide(rows[chunk])
            _descend_and_learn(points, books, firsts, top.depth, limits, wins, _RATE)
    return [books[start:stop, :, :dim] for start, stop in itertools.pairwise(firsts[top.depth :])]


@compiled(allocates=False, fastmath=_FASTMATH, error_model="numpy")
def _descend_and_learn(
    points: NDArray[np.float32],
    books: NDArray[np.float32],
    firsts: Ints,
    top: int,
    limits: NDArray[np.float64],
    wins: NDArray[np.float64],
    rate: float,
) -> None:
    """Take each point down the levels, and below ``top`` move each code that it takes towards it.

    Level ``l`` has ``books[firsts[l]:firsts[l + 1]]``. ``points`` are left as their residuals.
    """
    _, k, dim = books.shape
    for i in range(len(points)):
        point = points[i]
        place = cell = 0
        for level in range(len(firsts) - 1):
            shared = level > top and firsts[level + 1] - firsts[level] == len(limits)
            book = firsts[level] + (cell if shared else place)
            slot, least = _nearest_code(point, books[book])
            code, share = books[book, slot], np.float32(0)
            if level >= top:
                wins[book, slot] += 1
                share = np.float32(rate / wins[book, slot])
            for axis in range(dim):
                point[axis] = left = point[axis] - code[axis]
                code[axis] += share * left
            if level <= top:
                cell, place = place, place * k + slot
            if level == top - 1 and least >= limits[place]:
                break


@subroutine(fastmath=_FASTMATH, forceinline=True)
def _nearest_code(point: NDArray[np.float32], codes: NDArray[np.float32]) -> tuple[int, np.float32]:
    """The nearest code, and its squared distance.

    Four are measured in one sweep, so that no sum waits for its own last term. Past the last code
    they repeat it. Unsigned indices spare numba a test for negative ones.
    """
    slot, least, last = 0, np.float32(np.inf), len(codes) - 1
    for first in range(0, len(codes), 4):
        a, b = np.uint64(first), np.uint64(min(first + 1, last))
        c, d = np.uint64(min(first + 2, last)), np.uint64(min(first + 3, last))
        to_a = to_b = to_c = to_d = np.float32(0)
        for axis in range(len(point)):
            to_a += (point[axis] - codes[a, axis]) ** 2
            to_b += (point[axis] - codes[b, axis]) ** 2
            to_c += (point[axis] - codes[c, axis]) ** 2
            to_d += (point[axis] - codes[d, axis]) ** 2
        for j, squared in enumerate((to_a, to_b, to_c, to_d)):
            slot, least = (first + j, squared) if squared < least else (slot, least)
    return slot, least
