"""The rows of a text with their line numbers and true lengths, which pandas does not report."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, tee
from typing import NamedTuple

from cfgraph.errors import InputError
from cfgraph.io.points._numbers import is_number

MARKERS = ("#", "//")
#: What a spreadsheet writes in place of a number, such as ``#DIV/0!``. It starts no comment.
_FAILED = re.compile(r"#[^\sa-z]+[!?]|#N/?[ABDV]|##+(?=[,;|\t]\s*[-+\d])")


class Row(NamedTuple):
    """A row's first line, counted from 1, its text, and its stripped cells."""

    line: int
    text: str
    cells: list[str]

    def __str__(self) -> str:
        shown = ", ".join(repr(cell[:30]) for cell in self.cells[:4])
        return f"line {self.line} ({shown}{', ...' if len(self.cells) > 4 else ''})"

    @property
    def numbers(self) -> set[int]:
        return {column for column, cell in enumerate(self.cells) if is_number(cell)}

    @property
    def is_marked(self) -> bool:
        return self.cells[0].startswith(MARKERS) and not _FAILED.match(self.text)

    def is_comment(self, width: int, numeric: set[int]) -> bool:
        """Whether the row is marked as a comment, and is no point with a label such as ``#1``."""
        return self.is_marked and (len(self.cells) != width or 0 in numeric or not self.numbers)


def split_rows(text: str, skip: int, delimiter: str) -> Iterator[Row]:
    """The rows after the first ``skip`` lines, split only as they are asked for."""
    lines, copy = tee(match[0] for match in islice(re.finditer(".*\n|.+", text), skip, None))
    source = (line.replace("\t", " ").strip() for line in lines) if delimiter == " " else lines
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    line = skip + 1
    try:
        for cells in reader:
            taken = list(islice(copy, skip + reader.line_num - line + 1))
            if len(taken) > 1:  # A stray quotation mark would swallow the rows below it.
                next(csv.reader(taken, reader.dialect, strict=True))
            yield Row(line, "".join(taken), list(map(str.strip, cells)) or [""])
            line += len(taken)
    except csv.Error as error:
        raise InputError(f"line {line} has a stray quotation mark ({error}); correct it") from error
