"""Numbers as people write them: decimal points or commas, and groups of thousands."""

import math
import re

_MISSING = frozenset(["", "-", "--", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none", "<na>"])


def _grammar(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}([{other}'’\s])\d{{3}}(?:\1\d{{3}})*|\d+)"
    fraction = r"\.\d*" if mark == "." else r",\d+"
    return re.compile(
        rf"[-+−]?(?:{whole}(?:{fraction})?|[{mark}]\d+|\d+[{mark}])(?:e[-+−]?\d+)?", re.I
    )


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PYTHON = {".": str.maketrans("−", "-", ",'’"), ",": str.maketrans("−,", "-.", ".'’")}


def value_of(cell: str, mark: str) -> float:
    """A cell's correctly rounded value with a decimal mark, or NaN if it is not a number."""
    if not _GRAMMARS[mark].fullmatch(cell):
        return math.nan
    return float("".join(cell.translate(_TO_PYTHON[mark]).split()))


def marks_of(cell: str) -> str:
    """The decimal marks with which a cell is a number."""
    return "".join(mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either mark. ``1,`` is more likely part of a list."""
    return bool(marks_of(cell)) and not re.search(r",(?!\d)", cell)


def is_missing(cell: str) -> bool:
    """Whether a cell is one of the usual ways to write "no value"."""
    return cell.casefold() in _MISSING


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number nor a missing one."""
    return not (is_missing(cell) or is_number(cell))
