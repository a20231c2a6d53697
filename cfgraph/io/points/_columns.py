"""Choosing a table's coordinate columns, and reading their values."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from cfgraph._base.notices import warn
from cfgraph._base.types import FilePath, Floats
from cfgraph.errors import InputError
from cfgraph.io.points._numbers import is_missing, marks_of, value_of
from cfgraph.io.points._table import Table, text_of

_COLUMNS = "columns= (--columns)"

#: What is numbered by a name that runs into its "id", as "acid" and "lipid" do not.
_NUMBERED = "(geo|geoname|user|object|row|node|point|sample|item|record|feature|osm|uu|gu|[fgopu])"
_IDENTIFIER = re.compile(
    rf"(.*[\W_])?({_NUMBERED}?id|idx|index|date)|id[\W_].*|#|row|no\.?|nr\.?|unnamed: \d+"
)
_INFINITE = re.compile(r"(?i)[-+]?inf(inity)?")
_IP_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|mean|average|summe|gesamt):?")


def coordinates(
    path: FilePath, table: Table, wanted: Sequence[str | int] | None, decimal: str | None
) -> tuple[Floats, list[str]]:
    """The values and names of the wanted columns, or of those that look like coordinates."""
    every = [Column(table, position, decimal) for position in range(table.layout.width)]
    unfit = {} if wanted else {column: why for column in every if (why := column.objection())}
    left_out = [f"{c.name} ({why})" for c, why in unfit.items() if c.heading or why != "empty"]
    used = [column for column in every if column not in unfit]
    if wanted:
        used = [every[position] for position in positions(wanted, table.layout.names, len(every))]
    if not used:
        raise InputError(f"no column holds coordinates: {listed(left_out)}; set {_COLUMNS}")
    points = np.column_stack([column.values(every) for column in used])
    names = [column.name for column in used]
    if left_out:
        warn(f"{path}: used {listed(names)} and left out {listed(left_out)}; set {_COLUMNS}")
    if not wanted and (keys := [column.name for column in used if column.may_be_key()]):
        warn(f"{path}: used {listed(keys)}, which may hold identifiers; set {_COLUMNS}")
    if any(column.ends_in_total() for column in every):
        line = table.row(len(points) - 1).line
        warn(f"{path}: line {line} was read as a point, but looks like a total; if so, remove it")
    return points, names


def positions(columns: Sequence[str | int], names: Sequence[str] | None, width: int) -> list[int]:
    """Where the user's columns are. A name matches exactly if it can, and in any case if not."""
    found = [_position(column, names or [], width) for column in columns]
    if len(set(found)) < len(found):
        raise InputError(f"{_COLUMNS} names a column twice: {list(columns)}; give each once")
    return found


def _position(column: str | int, names: Sequence[str], width: int) -> int:
    if isinstance(column, str):
        for fold in (str.strip, lambda name: name.strip("/ \t").casefold()):
            matches = [i for i, name in enumerate(names) if fold(name) == fold(column)]
            if len(matches) > 1:
                raise InputError(f"columns {matches} are all called {column!r}; give a position")
            if matches:
                return matches[0]
        if re.fullmatch(r"\s*\d{1,9}\s*", column) and int(column) < width:
            return int(column)
    elif isinstance(column, int | np.integer) and type(column) is not bool and 0 <= column < width:
        return int(column)
    known = f"one of {listed([repr(name) for name in names])}, or " if names else ""
    raise InputError(
        f"there is no column {column!r}{'' if names else ', as the columns have no names'}; "
        f"give {_COLUMNS} {known}a position from 0 to {width - 1}"
    )


def listed(items: Sequence[str]) -> str:
    """Join items, leaving out the middle of a long list."""
    return ", ".join(items if len(items) <= 12 else [*items[:8], "...", items[-1]])


def _is_text(words: list[str], numbers: list[str]) -> bool:
    """Whether a column that has both is text, and not numbers of which some are damaged."""
    if any(map(_IP_ADDRESS.fullmatch, words)) and all(map(_IP_ADDRESS.fullmatch, numbers)):
        return True  # 192.168.100.200 only looks like groups of thousands
    lists = sum(cell.endswith(",") for cell in numbers)  # among words, "1," is no number
    return len(words) + lists > len(numbers) - lists


class Column:
    """One column of a table, read with each decimal mark that it may use."""

    def __init__(self, table: Table, position: int, decimal: str | None) -> None:
        self.heading = table.layout.names[position] if table.layout.names else ""
        self.name = self.heading or f"column {position}"
        self._table, self._position, self._marks = table, position, decimal or ".,"
        self._series = table.frame[position]
        #: The text, unless pandas read it as numbers.
        self.cells = text_of(self._series)

    @cached_property
    def readings(self) -> dict[str, Floats]:
        """The values by decimal mark, for the mark or marks that read the most cells."""
        if not self.cells:
            return {self._table.layout.decimal or ".": self._series.to_numpy(np.float64)}
        codes, distinct = pd.factorize(np.array(self.cells, dtype=object))
        values = {m: np.array([value_of(cell, m) for cell in distinct])[codes] for m in self._marks}
        unread = {mark: np.isnan(v).sum() for mark, v in values.items()}
        return {mark: v for mark, v in values.items() if unread[mark] == min(unread.values())}

    @property
    def mark(self) -> str | None:
        """The decimal mark, if the column proves it."""
        (mark, values), *others = self.readings.items()
        shown = self._series.dtype.kind == "f" or mark in "".join(self.cells)
        unread = compress(self.cells, np.isnan(values))
        return mark if shown and not others and all(map(_INFINITE.fullmatch, unread)) else None

    def objection(self) -> str | None:
        """Why this is not taken as a coordinate unless it is asked for."""
        values = next(iter(self.readings.values()))
        is_read = ~np.isnan(values)
        words = [cell for cell in compress(self.cells, ~is_read) if not is_missing(cell)]
        values = values[is_read]
        if not len(values):
            return "text" if words else "empty"
        if words and _is_text(words, list(compress(self.cells, is_read))):
            return "text"
        if self._table.layout.names is None or (values != np.floor(values)).any():
            return None
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.heading).casefold()
        is_index = not name and self._position == 0 and pd.Index(values).is_unique
        return "identifiers" if is_index or _IDENTIFIER.fullmatch(name) else None

    def may_be_key(self) -> bool:
        """Whether a name ends in "id" above more distinct whole numbers than chance would give."""
        is_long = self._series.dtype.kind in "iu" and len(self._series) >= 100
        return is_long and self.heading.casefold().endswith("id") and self._series.is_unique

    def ends_in_total(self) -> bool:
        """Whether a label such as "Total", in the last row alone, suggests that it is no point."""
        return any(_TOTAL.fullmatch(c) and self.cells.count(c) == 1 for c in self.cells[-1:])

    def values(self, every: Sequence["Column"]) -> Floats:
        """Finite values. Cells such as ``1,234`` follow the decimal mark of the other columns."""
        (mark, values), *others = self.readings.items()
        if not np.isfinite(values).all():
            cell, where = self._locate(np.isfinite(values).argmin())
            fault = f"{cell[:40]!r} in {where} is not a finite number"
            if is_missing(cell):
                fault = f"a value is missing{f' ({cell!r})' if cell else ''} in {where}"
            elif marks_of(cell) and mark not in marks_of(cell):
                fault += f" with the decimal mark {mark!r}"
            raise InputError(f"{fault}; correct or remove the row, or choose other {_COLUMNS}")
        if not others or not (differs := values != self.readings[","]).any():
            return values
        marks = {proven for column in every if (proven := column.mark)}
        if self._table.layout.delimiter != ";" and "," not in "".join(self.cells):
            marks.add(".")  # only among semicolons is 1.234 often a thousand and more
        if len(marks) == 1:
            return self.readings[marks.pop()]
        cell, where = self._locate(differs.argmax())
        both = " or ".join(f"{value_of(cell, mark):.15g}" for mark in ".,")
        raise InputError(f"{cell!r} in {where} could be {both}; set decimal='.' or ',' (--decimal)")

    def _locate(self, index: np.intp) -> tuple[str, str]:
        """A cell as it was written, and its place in words."""
        row = self._table.row(int(index))
        name = f"column {self.name!r}" if self.heading else self.name
        return row.cells[self._position], f"{name} at line {row.line} (row {index + 1} of the data)"
