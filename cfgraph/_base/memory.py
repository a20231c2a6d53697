"""Refusing work that cannot fit in memory, and cutting the rest into chunks."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import psutil

from cfgraph.errors import TooLargeError

#: Working memory of one chunk on the CPU: large enough to hide Python, small enough for the cache.
CHUNK_BYTES = 8 << 20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available() -> int:
    """Bytes that this process can still expect to allocate."""
    process = psutil.Process()
    free, own = psutil.virtual_memory().available, process.memory_info()
    held = own.rss - getattr(own, "shared", 0)  # Pages of mapped files are given back on demand.
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            free = min(free, int(Path(path).read_text()) - held)
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, limit - own.vms)  # As set by "ulimit -v".
    return max(free, 0)


def require(n_bytes: float, what: str, instead: str, *, free: int | None = None) -> None:
    """Raise if ``what`` needs more bytes than are free, and say what to do ``instead``."""
    if free is None:
        if n_bytes <= CHUNK_BYTES:
            return
        free = available()
    if n_bytes > free:
        raise TooLargeError(
            f"{what} needs {format_bytes(n_bytes)} of memory and {format_bytes(free)} is free; "
            f"{instead}"
        )


def format_bytes(n_bytes: float) -> str:
    """Write a size in decimal units.

    >>> format_bytes(565e9)
    '565 GB'
    """
    for power, unit in enumerate(("B", "kB", "MB", "GB", "TB", "PB", "EB")):
        if n_bytes < 999.5 * 1000**power:
            return f"{n_bytes / 1000**power:.3g} {unit}"
    return f"about 1e{math.log10(n_bytes):.0f} B" if n_bytes < math.inf else "over 1e308 B"


def chunks(n_rows: int, row_bytes: int, budget: int = CHUNK_BYTES) -> Iterator[slice]:
    """Cover ``range(n_rows)`` with slices of about ``budget`` bytes each."""
    step = max(budget // max(row_bytes, 1), 1)
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))
