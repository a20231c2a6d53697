"""Choosing a table's coordinate columns, and reading their values."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.io.points._numbers import contains, is_missing, parse
from cfgraph.io.points._table import Table

COLUMNS = "columns= (--columns)"
_DECIMAL = "decimal='.' or ',' (--decimal)"

_IDENTIFIER = re.compile(r"(.*[\W_])?(id|idx|index|date)|id[\W_].*|#|row|no\.?|nr\.?|unnamed: \d+")
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|summe|gesamt):?")


def positions(columns: Sequence[str | int], names: Sequence[str] | None, width: int) -> list[int]:
    """Where the user's columns are. A name matches exactly if it can, and in any case if not."""
    found = [_position(column, names or [], width) for column in columns]
    if len(set(found)) < len(found):
        raise InputError(f"{COLUMNS} names a column twice: {list(columns)}; give each once")
    return found


def _position(column: str | int, names: Sequence[str], width: int) -> int:
    if isinstance(column, str):
        wanted = column.strip()
        matches = [i for i, name in enumerate(names) if name == wanted] or [
            i for i, name in enumerate(names) if name.casefold() == wanted.casefold()
        ]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(
                f"columns {matches} are all called {column!r}; give {COLUMNS} a position instead"
            )
        if re.fullmatch(r"\d{1,9}", wanted) and int(wanted) < width:
            return int(wanted)
    elif isinstance(column, int | np.integer) and type(column) is not bool and 0 <= column < width:
        return int(column)
    known = f"one of {listed([repr(name) for name in names])}, or " if names else ""
    raise InputError(
        f"there is no column {column!r}{'' if names else ', as the columns have no names'}; "
        f"give {COLUMNS} {known}a position from 0 to {width - 1}"
    )


def listed(items: Sequence[str]) -> str:
    """Join items, leaving out the middle of a long list."""
    return ", ".join(items if len(items) <= 12 else [*items[:8], "...", items[-1]])


class Column:
    """One column of a table, read with each decimal mark that it may use."""

    def __init__(self, table: Table, position: int, decimal: str | None) -> None:
        self.cells = table.cells[:, position]
        self._heading = table.names[position] if table.names else ""
        self.name = self._heading or f"column {position}"
        self.is_unnamed = not self._heading
        self._table, self._position, self._decimal = table, position, decimal

    @cached_property
    def readings(self) -> dict[str, Floats]:
        """The values by decimal mark, for the mark or marks that read the most cells."""
        start = self.cells[:20]
        in_doubt = contains(self.cells, ",") or (
            np.isfinite(parse(start, ",")).all() and contains(self.cells, ".")
        )
        marks = self._decimal or (".," if in_doubt else ".")
        values = {mark: parse(self.cells, mark) for mark in marks}
        read = {mark: np.count_nonzero(~np.isnan(v)) for mark, v in values.items()}
        return {mark: v for mark, v in values.items() if read[mark] == max(read.values())}

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark, if the cells themselves prove it."""
        (mark, values), *others = self.readings.items()
        proven = not others and not np.isnan(values).any() and contains(self.cells, mark)
        return mark if proven else None

    def objection(self) -> str | None:
        """Why this is not taken as a coordinate unless it is asked for."""
        values = next(iter(self.readings.values()))
        unread = np.isnan(values)
        others = Counter(self.cells[unread].tolist())
        words = sum(count for cell, count in others.items() if not is_missing(cell))
        if unread.all() and not words:
            return "empty"
        if words > np.count_nonzero(~unread):
            return "text"
        values = values[~unread]
        if self._table.names is None or (values != np.floor(values)).any():
            return None
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self._heading).casefold()
        loosely = name.endswith("id") or (not name and self._position == 0)
        if _IDENTIFIER.fullmatch(name) or (loosely and len(np.unique(values)) == len(values)):
            return "identifiers"
        return None

    def values(self, table: Sequence["Column"]) -> Floats:
        """Finite values. Cells such as ``1,234`` follow the decimal mark of the other columns."""
        values, *others = self.readings.values()
        if not np.isfinite(values).all():
            raise self._bad_cell(int(np.argmin(np.isfinite(values))))
        if not others or np.array_equal(values, others[0]):
            return values
        marks = {mark for column in table if (mark := column.mark)}
        if self._table.delimiter != ";" and not contains(self.cells, ","):
            marks.add(".")  # only among semicolons is 1.234 often a thousand and more
        if len(marks) == 1:
            return self.readings[marks.pop()]
        row = int(np.argmax(values != others[0]))
        raise InputError(
            f"{self.cells[row]!r} in {self._where(row)} could be {values[row]:.15g} or "
            f"{others[0][row]:.15g}; set {_DECIMAL}"
        )

    def _where(self, row: int) -> str:
        column = self.name if self.is_unnamed else f"column {self.name!r}"
        return f"{column} at line {self._table.lines[row]} (row {row + 1} of the data)"

    def _bad_cell(self, row: int) -> InputError:
        cell, where = self.cells[row], self._where(row)
        remedy = f"correct or remove the row, or choose other {COLUMNS}"
        if is_missing(cell):
            return InputError(
                f"a value is missing{f' ({cell!r})' * bool(cell)} in {where}; {remedy}"
            )
        mark = next(iter(self.readings))
        if np.isfinite(parse(self.cells[row : row + 1], "," if mark == "." else ".")).all():
            return InputError(
                f"{cell!r} in {where} is not a number with the decimal mark {mark!r}; "
                f"use one mark throughout, and check {_DECIMAL}"
            )
        return InputError(f"{cell[:40]!r} in {where} is not a finite number; {remedy}")


def summary_line(table: Table) -> int | None:
    """The last line, if a label on it such as "Total" suggests that it is not a point."""
    for column, cell in enumerate(table.cells[-1].tolist()):
        if _SUMMARY.fullmatch(cell.casefold()) and cell not in table.cells[:-1, column].tolist():
            return int(table.lines[-1])
    return None
