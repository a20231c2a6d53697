"""Keys that are written only for other tools, and dropped on reading unless they were edited."""

from __future__ import annotations

import dataclasses
import zlib
from collections.abc import Iterable, Sequence


@dataclasses.dataclass(frozen=True)
class Derived:
    """One key, with its values in the order of the graph's nodes or edges."""

    domain: str
    name: str
    kind: str
    values: Sequence[object]


def checksum(values: Iterable[object]) -> int:
    """A sum over the values that are present, so that it survives reordering."""
    return sum(zlib.crc32(str(value).encode()) for value in values if value is not None) % 2**32
