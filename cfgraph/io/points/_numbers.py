"""Numbers as people write them: decimal points or commas, and groups of thousands."""

import contextlib
import re
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cfgraph._base.types import Floats

#: An array of ``numpy.dtypes.StringDType``.
Cells: TypeAlias = NDArray[Any]

_MISSING = frozenset(["", "-", "--", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none", "<na>"])


def _grammar(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}([{other}'’\s])\d{{3}}(?:\1\d{{3}})*|\d+)"
    fraction = r"\.\d*" if mark == "." else r",\d+"  # "1." is a number; "1," is part of a list
    return re.compile(rf"[-+−]?(?:{whole}(?:{fraction})?|[{mark}]\d+)(?:[eE][-+−]?\d+)?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("−", "-", ",'’"),
    ",": str.maketrans("−,", "-.", ".'’"),
}


def is_number(cell: str) -> bool:
    """Whether a stripped cell is a number with either decimal mark."""
    return any(grammar.fullmatch(cell) for grammar in _GRAMMARS.values())


def is_missing(cell: str) -> bool:
    """Whether a stripped cell is one of the usual ways to write "no value"."""
    return cell.casefold() in _MISSING


def is_text(cell: str) -> bool:
    """Whether a stripped cell is neither a number nor a missing one."""
    return not (is_missing(cell) or is_number(cell))


def parse(cells: Cells, decimal: str) -> Floats:
    """A column's correctly rounded values, with NaN where a cell is not a number."""
    other = "," if decimal == "." else "."
    # The cast follows Python's grammar, which would read the label 2024_01 as a number.
    if not (contains(cells, "_") or contains(cells, other)):
        with contextlib.suppress(ValueError), np.errstate(over="ignore"):
            plain = cells if decimal == "." else np.strings.replace(cells, ",", ".")
            return plain.astype(np.float64)
    texts = cells.tolist()
    values = {text: _value(text, decimal) for text in set(texts)}
    return np.array([values[text] for text in texts])


def contains(cells: Cells, character: str) -> bool:
    """Whether any cell holds a character."""
    return character in "".join(cells.tolist())


def _value(cell: str, decimal: str) -> float:
    if not _GRAMMARS[decimal].fullmatch(cell):
        return np.nan
    return float("".join(cell.translate(_TO_PYTHON[decimal]).split()))
