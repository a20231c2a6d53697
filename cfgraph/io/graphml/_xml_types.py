"""The types that a key may declare, and how a value of each is read from its text."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def _boolean(text: str) -> bool:
    return _BOOLEANS[text.strip().lower()]


def _float(text: str) -> float:
    return float.fromhex(text) if "0x" in text else float(text)  # graph-tool writes hexadecimal.


def _vector(read: Callable[[str], object], dtype: type, text: str) -> NDArray[Any]:
    return np.array(list(map(read, text.split(","))) if text.strip() else [], dtype)


_SCALARS: dict[str, tuple[Callable[[str], object], type]] = {
    "boolean": (_boolean, bool),
    **dict.fromkeys(("short", "int", "integer", "long"), (int, int)),
    **dict.fromkeys(("float", "double"), (_float, float)),
}
#: The reader of each type. Vectors are graph-tool's. A key of any other type holds text.
READERS: dict[str, Callable[[str], object]] = {
    **{name: read for name, (read, _) in _SCALARS.items()},
    **{f"vector_{name}": partial(_vector, *scalar) for name, scalar in _SCALARS.items()},
}
