"""Compiling the loops that cannot be written on arrays."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's ``njit``, free of the GIL, and cached on disk if there is anywhere to write."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Neither the install nor the user's home can be written to.
            return numba.njit(nogil=True, **options)(function)

    return decorate


def thread_count() -> int:
    """How many threads may run compiled loops at once. ``NUMBA_NUM_THREADS`` sets it."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
