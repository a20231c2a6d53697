"""Encoding a Dask array lazily. Dask is imported only once such an array has been passed."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from cfgraph._base import checks
from cfgraph._base.types import Floats, Ints
from cfgraph.fields import _descent
from cfgraph.fields._refine import Refiner

if TYPE_CHECKING:
    import dask.array


def is_dask(value: object) -> bool:
    """Whether ``value`` is a Dask array."""
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(value, module.Array)


def encode(
    make_refiner: Callable[[], Refiner], points: dask.array.Array, depth: int, p: float, beam: int
) -> dask.array.Array:
    """A Dask array of addresses, with the same blocks of rows as ``points``.

    Each worker calls ``make_refiner`` itself, so the device need not exist on the client.
    """
    import dask

    heights = points.chunks[0]
    # Where heights are unknown, as after a mask, an error counts rows within its block.
    starts = np.zeros(len(heights)) if np.isnan(heights).any() else np.cumsum((0, *heights))
    # Dask would call a tuple that starts with a function.
    shared = (depth, p, beam, starts.astype(np.int64), make_refiner)
    return points.rechunk({1: -1}).map_blocks(
        _encode_block,
        dask.delayed(shared, traverse=False),  # One copy of the field, however many blocks.
        chunks=(heights, (depth,)),
        meta=np.empty((0, 0), dtype=np.int64),
    )


def _encode_block(block: Floats, shared: tuple[Any, ...], block_id: tuple[int, ...] = ()) -> Ints:
    depth, p, beam, starts, make_refiner = shared
    checked = checks.floats("points", block, first_row=starts[block_id[0]])
    refiner = make_refiner()
    if refiner.device is not None:  # Dask runs a thread for each core, and they share the GPU.
        refiner.budget //= os.cpu_count() or 1
    return _descent.encode(refiner, checked, depth, p, beam)
