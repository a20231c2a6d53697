"""The layout of a delimited text file: its delimiter, title, header and rows.

The layout is worked out from the first rows, and every later row is then held to it.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from cfgraph._base.notices import warn
from cfgraph._base.types import Ints
from cfgraph.errors import InputError
from cfgraph.io.points._numbers import Cells, is_number, is_text

#: In order of preference: a comma or a space may also be part of a number.
_DELIMITERS = "\t;|, "
#: What a comma leaves in the middle of ``0,5 1,5``: the end of one number and the start of another.
_TORN = re.compile(r"\d+[\s;|]+[-+]?[\d.]+")
#: Text that is no damaged number or abbreviation for a missing one.
_WORDS = re.compile(r"[^\W\d][^.]*")
_SAMPLE_ROWS = 200
_CHUNK_ROWS = 256

_DELIMITER = "delimiter= (--delimiter)"
_HEADER = "header=True or False (--header, --no-header)"
_SKIP = "skip_lines= (--skip-lines)"


@dataclass(frozen=True)
class Table:
    """Stripped cells ``(n, m)``, each row's line in the file, and the header if there is one."""

    cells: Cells
    lines: Ints
    names: list[str] | None
    delimiter: str


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def __str__(self) -> str:
        shown = ", ".join(repr(cell[:30]) for cell in self.cells[:4])
        return f"line {self.line} ({shown}{', ...' * (len(self.cells) > 4)})"

    @property
    def numbers(self) -> set[int]:
        return {column for column, cell in enumerate(self.cells) if is_number(cell)}

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))

    @property
    def reach(self) -> int:
        """The width without trailing blank cells."""
        return max((column + 1 for column, cell in enumerate(self.cells) if cell), default=0)


def read_table(
    text: str, *, delimiter: str | None, decimal: str | None, header: bool | None, skip: int | None
) -> Table:
    """Split text into cells. What is ``None`` is worked out, or refused if it is ambiguous."""
    lines = io.StringIO(text, newline=None).readlines()
    start = skip or 0
    if len(lines) > start and (declared := re.fullmatch(r'"?sep=(.)"?\n', lines[start])):
        delimiter, start = delimiter or declared[1], start + 1  # Excel's convention
    chosen = delimiter or _find_delimiter(lines, start, decimal)
    sample = _sample(lines, start, chosen)
    data = _typical(sample)
    if not data:
        raise InputError(
            f"there are no rows of numbers; if there should be, set {_DELIMITER} or {_SKIP}"
        )
    width, numeric = len(data[0].cells), _numeric_columns(data)
    titles = 0 if skip is not None else _count_titles(sample, width, numeric, header)
    if titles and not delimiter:
        _refuse_split_decimals(sample[titles - 1], sample[titles:], chosen)
    first, *rest = sample[titles:]
    if header is None:
        header = _is_header(first, rest, numeric)
    names = _names(first, width, numeric) if header else None
    body = (row for row in _rows(lines, start, chosen) if row.line >= first.line + header)
    table = Table(*_gather(body, width), names, chosen)
    _warn_of_empty_rows(table, lines)
    return table


def _warn_of_empty_rows(table: Table, lines: list[str]) -> None:
    """A spreadsheet's blank row and a point with every value missing are written alike."""
    between = np.setdiff1d(np.arange(table.lines[0], table.lines[-1]), table.lines, True)
    marks = {'"', table.delimiter} - {" "}
    empty = [n for n in between.tolist() if set() < set(lines[n - 1]) - {" ", "\n"} <= marks]
    if empty:
        warn(
            f"skipped {len(empty):,} of the rows, the first at line {empty[0]}, because all their "
            "cells are empty; if they are points with missing values, later rows have moved up"
        )


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[_Row]:
    """The rows after the first ``start`` lines that are not blank."""
    source: Iterator[str] = islice(lines, start, None)
    if delimiter == " ":
        source = (line.replace("\t", " ").strip() for line in source)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    line = start + 1
    try:
        for cells in reader:
            last = start + reader.line_num
            if last > line and not _is_well_quoted(lines[line - 1 : last], delimiter):
                raise csv.Error("a quotation mark is not closed")
            if "".join(cells).strip():
                yield _Row(line, cells)
            line = last + 1
    except csv.Error as error:
        raise InputError(f"line {line} cannot be split into cells: {error}; correct it") from error


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    """Whether a row of several lines is meant as one: a stray quote would swallow other rows."""
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _sample(lines: list[str], start: int, delimiter: str) -> list[_Row]:
    rows = islice(_rows(lines, start, delimiter), _SAMPLE_ROWS)
    return [_Row(line, [cell.strip() for cell in cells]) for line, cells in rows]


def _typical(rows: list[_Row]) -> list[_Row]:
    """The rows that hold a number and have the commonest width of such rows."""
    data = [row for row in rows if row.has_number]
    among_data = Counter(len(row.cells) for row in data)
    among_all = Counter(len(row.cells) for row in rows)
    width = max(among_data, key=lambda w: (among_data[w], among_all[w], w), default=0)
    return [row for row in data if len(row.cells) == width]


def _numeric_columns(data: list[_Row]) -> set[int]:
    """The columns that are numbers in most rows, judged away from the title."""
    later = data[len(data) // 2 :]
    counts = Counter(column for row in later for column in row.numbers)
    most = max(counts.values())
    return {column for column, count in counts.items() if 2 * count >= most}


def _find_delimiter(lines: list[str], start: int, decimal: str | None) -> str:
    """Of the delimiters that give even rows, prefer one that leaves only numbers, then a header."""
    found: dict[str, tuple[int, bool, bool, bool]] = {}
    for delimiter in _DELIMITERS.replace(",", "") if decimal == "," else _DELIMITERS:
        try:
            sample = _sample(lines, start, delimiter)
        except InputError:
            continue
        data = _typical(sample)
        if data and (width := len(data[0].cells)) > 1:
            headed = any(len(r.cells) == width and r.line < data[0].line for r in sample)
            last = data[-1].cells
            intact = not any(_TORN.fullmatch(cell) for cell in last)
            found[delimiter] = len(data), all(map(is_number, last)), headed, intact
    most = max((rows for rows, *_ in found.values()), default=0)
    even = [delimiter for delimiter, (rows, *_) in found.items() if 2 * rows > most]
    # With decimal=",", commas separate cells only if the numbers are quoted.
    fallback = "," if decimal != "," or '","' in "".join(lines[start : start + 9]) else "\t"
    return max(even, key=lambda delimiter: found[delimiter][1:], default=fallback)


def _count_titles(rows: list[_Row], width: int, numeric: set[int], header: bool | None) -> int:
    """How many rows stand above the header, or above the points if there is none."""
    complete = (i for i, r in enumerate(rows) if len(r.cells) == width and numeric <= r.numbers)
    above = rows[: next(complete, 0)]
    headers = [i for i, row in enumerate(above) if _names_columns(row, width, numeric)]
    if headers and header is not False:
        *others, last = headers
        # A lone word under a title is a name. Any other two such rows cannot be told apart.
        is_name = width == 1 and _WORDS.fullmatch(rows[last].cells[0])
        if others and not is_name and rows[others[-1]].line + 1 == rows[last].line:
            rival = rows[others[-1]]
            if not rival.cells[0].startswith("#"):
                raise InputError(
                    f"either {rival} or {rows[last]} could be the header; "
                    f"set {_SKIP} to the number of lines above it"
                )
        return last
    return next((i for i, row in enumerate(above) if not _is_title(row, width)), len(above))


def _is_title(row: _Row, width: int) -> bool:
    if not is_text(row.cells[0]):
        return False
    if len(row.cells) == width and row.has_number:
        return False
    return row.reach == 1 or row.cells[0].startswith("#")


def _names_columns(row: _Row, width: int, numeric: set[int]) -> bool:
    """Whether a row has a name for every column of numbers. An index may go without."""
    cells = _uncommented(row, width)
    if _Row(row.line, cells).reach > width or len(cells) <= max(numeric):
        return False
    named = [cells[column] for column in numeric if column or cells[0]]
    return all(cell and not is_number(cell) for cell in named) and any(map(is_text, named))


def _uncommented(row: _Row, width: int) -> list[str]:
    """The cells without the ``#`` that ``numpy.savetxt`` puts before a header."""
    first, *rest = row.cells
    if first == "#":
        return rest if len(rest) >= width else row.cells
    return [first.removeprefix("#").strip(), *rest]


def _refuse_split_decimals(title: _Row, rows: list[_Row], delimiter: str) -> None:
    """``x`` above ``1,5`` is a title and two columns, or a name and one column."""
    one_name = len(title.cells) == 1 and not title.cells[0].startswith("#")
    if delimiter == "," and one_name and all(is_number(",".join(row.cells)) for row in rows):
        raise InputError(
            f"{rows[0]} could be one number or several; set decimal=',' (--decimal ,) "
            "for one, or delimiter=',' (--delimiter ,) for several"
        )


def _is_header(first: _Row, rest: list[_Row], numeric: set[int]) -> bool:
    over_numbers = [first.cells[column] for column in sorted(numeric) if column < len(first.cells)]
    words = any(map(is_text, over_numbers))
    if not first.has_number:
        return any(map(is_text, over_numbers or first.cells))
    if words or _counts_columns(first, rest):
        if first.cells[:2] == ["", "0"]:  # a DataFrame's index and default names
            return True
        raise InputError(
            f"{first} could be the header or a point; set {_HEADER}, or {_SKIP} if it is neither"
        )
    if rest and len(first.cells) > 1 and first.cells == list(map(str, range(len(first.cells)))):
        warn(f"{first} is read as a point, but pandas names columns so; to be sure, set {_HEADER}")
    return False


def _counts_columns(first: _Row, rest: list[_Row]) -> bool:
    """Whether a row's numbers are a run, such as 0, 1, 2 or years, unlike the rows below."""
    columns = sorted(first.numbers)
    if not rest or not all(re.fullmatch(r"\d{1,9}", first.cells[column]) for column in columns):
        return False
    if first.cells[:2] == ["", "0"]:
        return first.cells[1:] == [str(number) for number in range(len(first.cells) - 1)]
    run = [int(first.cells[column]) for column in columns]
    if len(run) < 2 or any(b != a + 1 for a, b in pairwise(run)):
        return False
    below = [cell for row in rest for i, cell in enumerate(row.cells) if i in columns]
    return len(run) > 4 or 2 * sum(cell.lstrip("-").isdigit() for cell in below) < len(below)


def _names(header: _Row, width: int, numeric: set[int]) -> list[str]:
    cells = _uncommented(header, width)
    if _Row(header.line, cells).reach > width or len(cells) <= max(numeric):
        raise InputError(
            f"{header} has {len(cells)} cells, but the rows below have {width}; quote numbers "
            f"that hold the delimiter, or set {_DELIMITER}, or {_SKIP} if it is not the header"
        )
    return (cells + [""] * width)[:width]


def _gather(rows: Iterator[_Row], width: int) -> tuple[Cells, Ints]:
    """Pack rows into arrays a chunk at a time, as Python's strings take several times the room."""
    cells, lines = [], []
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        for row in chunk:
            if len(row.cells) != width:
                raise InputError(
                    f"{row} has {len(row.cells)} cells, but other rows have {width}; "
                    f"correct or remove it, or set {_SKIP} if it stands above the table"
                )
        packed = np.array([row.cells for row in chunk], dtype=np.dtypes.StringDType())
        cells.append(np.strings.strip(packed))
        lines.append(np.array([row.line for row in chunk]))
    if not cells:
        raise InputError(f"there are no rows below the header; if it is a point, set {_HEADER}")
    return np.concatenate(cells), np.concatenate(lines)
