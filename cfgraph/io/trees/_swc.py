"""SWC: a row for each point of a traced neuron or vessel, which names its parent."""

import csv
import math
import re
from collections.abc import Iterator
from itertools import dropwhile

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from cfgraph._base.geometry import norms
from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.errors import InputError
from cfgraph.io.trees._parsed import Parsed

_FIELDS = ("id", "type", "x", "y", "z", "radius", "parent")
_FORM = f"a row of SWC has {', '.join(_FIELDS)}"
_NO_RADIUS = frozenset(["", "na", "none", "null"])
#: A row that starts with a number, or holds so many that it is no title.
_POINT = re.compile(r"""[\s"]*\d[\d.eE+-]*"?([\s,;|]+"?[-+.\d]|$)|(.*?[\s,;|]"?[-+]?\d){5}""")


def parse_swc(text: str) -> Iterator[Parsed]:
    """The connected pieces, largest first. Equal ones keep the order of their first rows."""
    table, lines = _table(text)
    ids, types, parent_ids = table[:, [0, 1, 6]].astype(np.int64).T
    centres, parents = table[:, 2:5], _parent_rows(ids, parent_ids, lines)
    n, is_root = len(table), parents < 0
    above = np.where(is_root, np.arange(n), parents)
    edges = coo_array((np.ones(n), (np.arange(n), above)), shape=(n, n))
    _, piece = csgraph.connected_components(edges, directed=False)
    if (row := _first(~np.isin(piece, piece[is_root]))) is not None:
        raise InputError(
            f"line {lines[row]}: the parents of id {ids[row]} run in a circle, and never reach a "
            "root, whose parent is -1"
        )
    lengths = norms(centres - centres[above], 2)
    columns = {"label": ids, "type": types, "radius": table[:, 5]}
    pieces = np.split(np.argsort(piece, kind="stable"), np.cumsum(np.bincount(piece))[:-1])
    for rows in sorted(pieces, key=lambda rows: (-len(rows), rows[0])):
        yield Parsed(
            int(lines[rows][is_root[rows]][0]),
            np.where(is_root[rows], -1, np.searchsorted(rows, parents[rows])),
            centres[rows],
            lengths[rows],
            {name: column[rows] for name, column in columns.items()},
            np.arange(len(rows)),
        )


def _parent_rows(ids: Ints, parent_ids: Ints, lines: Ints) -> Ints:
    """Each row's parent row. A root's parent is negative, itself, or 0 if that is no id."""
    index = pd.Index(ids)
    if (row := _first(index.duplicated())) is not None:
        earlier = lines[np.argmax(ids == ids[row])]
        raise InputError(f"line {lines[row]}: id {ids[row]} is already used at line {earlier}")
    parents = index.get_indexer(parent_ids)
    if (row := _first((parents < 0) & (parent_ids > 0))) is not None:
        raise InputError(f"line {lines[row]}: the parent {parent_ids[row]} is the id of no row")
    return np.where(parent_ids == ids, -1, parents)


def _table(text: str) -> tuple[Floats, Ints]:
    """The seven fields of each row, and its line."""
    bare = (line.partition("#")[0] for line in text.split("\n"))
    filled = [(number, line) for number, line in enumerate(bare, 1) if line.strip(' \t,;|"\x1a')]
    rows = list(dropwhile(lambda row: not _POINT.match(row[1]), filled))
    if not rows:
        raise InputError(f"there are no rows of numbers; {_FORM}, and Newick starts with '('")
    delimiter = _delimiter(rows[0][1])
    for number, title in filled[: -len(rows)]:
        names = [name.strip('" ').lower() for name in title.split(delimiter)]
        if {"x", "y", "z"} <= set(names) and names[2:5] != ["x", "y", "z"]:
            raise InputError(f"line {number} names the columns in another order; {_FORM}")
    lines, texts = zip(*rows, strict=True)
    width = max(len(_cells(texts[0], delimiter)), len(_FIELDS))
    mark = "." if any("." in line for line in texts) else ","
    table = np.array([_values(n, _cells(line, delimiter), width, mark) for n, line in rows])
    is_valid = np.isfinite(table)
    is_valid[:, 5] = ~np.isinf(table[:, 5])
    whole = table[:, [0, 1, 6]]
    is_valid[:, [0, 1, 6]] = (whole == np.floor(whole)) & (np.abs(whole) < 2**53)
    for row, field in np.argwhere(~is_valid)[:1]:
        kind = "a whole number below 2**53" if field in (0, 1, 6) else "finite"
        raise InputError(
            f"line {lines[row]}: the {_FIELDS[field]} must be {kind}; got {table[row, field]}"
        )
    return table, np.array(lines)


def _delimiter(row: str) -> str | None:
    """What separates a row's cells. ``None`` is white space, as the format prescribes."""
    if found := re.search(r"[;|]", row):
        return found[0]
    is_spaced = len(row.split()) >= len(_FIELDS) and not re.search(r",\s", row)
    return "," if "," in row and not is_spaced else None


def _cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return line.replace('"', "").split()
    line = line.rstrip(f"{delimiter} \t")
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:  # A cell is too long to be a number, so the row is refused for its width.
        return [line]


def _values(line: int, cells: list[str], width: int, mark: str) -> list[float]:
    if len(cells) != width:
        raise InputError(f"line {line} should have {width} cells, but has {len(cells)}; {_FORM}")
    values = []
    for field, cell in zip(_FIELDS, cells, strict=False):
        try:
            values.append(float(cell.replace(mark, ".")))
        except ValueError:
            if field != "radius" or cell.strip().lower() not in _NO_RADIUS:
                raise InputError(f"line {line}: the {field} {cell[:40]!r} is no number") from None
            values.append(math.nan)
    return values


def _first(wrong: Bools) -> int | None:
    return int(np.argmax(wrong)) if wrong.any() else None
