"""Compiling the loops that cannot be written on arrays."""

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event

from cfgraph._base import notices
from cfgraph._base.kernel_cache import KernelCache
from cfgraph._base.subroutines import Subroutine


def compiled(*, allocates: bool = True, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's ``njit``, free of the GIL, and cached on disk if there is anywhere to write.

    A loop that is handed all its arrays, and returns none, should say ``allocates=False``. It then
    needs neither counts of references nor numba's versions of NumPy, which are slow to compile.
    """
    options |= {"no_cfunc_wrapper": True, "_nrt": allocates}

    def decorate(function: Callable[..., Any]) -> Any:
        kernel: Any = numba.njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # Neither the install nor the user's home can be written to.
            kernel._cache = cache = KernelCache(function)  # noqa: SLF001
            kernel.stamp = cache.stamp
        return kernel

    return decorate


def subroutine(*, allocates: bool = False, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like :func:`compiled`, for a function that is compiled and cached only within its callers."""
    options |= {"no_cfunc_wrapper": True, "_nrt": allocates}

    def decorate(function: Callable[..., Any]) -> Any:
        part: Any = Subroutine(function, options)
        with suppress(RuntimeError):
            part.stamp = KernelCache(function).stamp
        return part

    return decorate


class _Announcer(event.Listener):
    """Tells the user when one of this package's loops is not in the cache."""

    def on_start(self, started: Any) -> None:
        if _is_ours(started):
            notices.say_once("compiling on first use, which can take half a minute")

    def on_end(self, ended: Any) -> None:
        pass


class _Sparer(event.Listener):
    """Holds off the garbage collector while one of this package's loops compiles.

    Compiling makes millions of objects, and searching them for cycles took a tenth of its time.
    Numba's lock lets only one thread compile at a time.
    """

    def __init__(self) -> None:
        self._paused_for: Any = None

    def on_start(self, started: Any) -> None:
        if gc.isenabled() and _is_ours(started):
            self._paused_for = started.data
            gc.disable()

    def on_end(self, ended: Any) -> None:
        if ended.data is self._paused_for:
            self._paused_for = None
            gc.enable()


def _is_ours(compilation: Any) -> bool:
    return (compilation.data["dispatcher"].py_func.__module__ or "").startswith("cfgraph.")


event.register("numba:compile", _Announcer())
event.register("numba:compile", _Sparer())


def thread_count() -> int:
    """How many threads may run compiled loops at once. ``NUMBA_NUM_THREADS`` sets it."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
