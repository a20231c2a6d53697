"""Attributes of any type as GraphML keys, which hold only booleans, numbers and text."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from cfgraph.io._columns import Column, Table
from cfgraph.io._formats import dumps
from cfgraph.io._values import Decoder, Encoder
from cfgraph.io.graphml._xml_document import Document
from cfgraph.io.graphml._xml_write import ILLEGAL, Columns, Types

Row: TypeAlias = Mapping[Hashable, Any]

#: For the kinds of value that an attribute takes: how it is stored, and the type of its key.
_STORAGE = {
    frozenset({"bool"}): ("plain", "boolean"),
    frozenset({"int"}): ("plain", "long"),
    frozenset({"long"}): ("plain", "long"),
    frozenset({"int", "long"}): ("plain", "long"),
    frozenset({"float"}): ("plain", "double"),
    frozenset({"int", "float"}): ("plain", "double"),
    frozenset({"text"}): ("plain", "string"),
    frozenset({"integers"}): ("integers", "string"),
}
_CASTS: dict[str, Callable[[Any], object]] = {
    "boolean": bool,
    "long": int,
    "double": float,
    "string": str.__str__,
}


@dataclasses.dataclass(frozen=True)
class _Attribute:
    name: Hashable
    keys: list[str]
    encoding: str
    kind: str


class Schema:
    """How the attributes of the nodes, the edges or the graph are written.

    Keys avoid the names in ``taken``. Any value that cannot be stored is refused here.
    """

    def __init__(self, rows: Iterable[Row], taken: Collection[str], encoder: Encoder) -> None:
        kinds: dict[Hashable, set[str | int]] = defaultdict(set)
        for row in rows:
            for name, value in row.items():
                kind = _kind(value)
                kinds[name].add(kind)
                if kind == "other":
                    encoder.attribute(name, value)
        self._encoder = encoder
        self._attributes: list[_Attribute] = []
        self.types: Types = {}
        for name, found in kinds.items():
            encoding, kind = _STORAGE.get(frozenset(found), ("json", "string"))  # type: ignore[arg-type]
            suffixes = [""]
            if len(found) == 1 and isinstance(length := next(iter(found)), int):
                encoding, kind, suffixes = "vector", "double", [f"_{i}" for i in range(length)]
            stem = ILLEGAL.sub("?", str(name)) or "unnamed"
            while any(
                key in taken or key in self.types or (key != name and key in kinds)
                for key in (stem + suffix for suffix in suffixes)
            ):
                stem = f"own_{stem}"
            keys = [stem + suffix for suffix in suffixes]
            self._attributes.append(_Attribute(name, keys, encoding, kind))
            self.types |= dict.fromkeys(keys, kind)

    def describe(self) -> list[dict[str, object]]:
        """What :func:`restore` needs: the attributes that are not simply a key of their name."""
        return [
            {"name": self._encoder.attribute(a.name, a.name), "keys": a.keys, "as": a.encoding}
            for a in self._attributes
            if a.encoding != "plain" or a.keys != [a.name]
        ]

    def columns(self, rows: Sequence[Row]) -> Columns:
        """The value of each key in some rows."""
        columns: Columns = {}
        for attribute in self._attributes:
            name, keys = attribute.name, attribute.keys
            if attribute.encoding == "vector":
                blank = [None] * len(keys)
                vectors = [row[name].tolist() if name in row else blank for row in rows]
                columns |= zip(keys, zip(*vectors, strict=True), strict=True)
            else:
                casts: dict[str, Callable[[Any], object]] = {
                    "plain": _CASTS[attribute.kind],
                    "integers": lambda value: repr(tuple(map(int, value))),
                    "json": lambda value: dumps(self._encoder.encode(value)),
                }
                cast = casts[attribute.encoding]
                columns[keys[0]] = [cast(row[name]) if name in row else None for row in rows]
        return columns


def _kind(value: object) -> str | int:
    """A name for the kind of a value, or the length of a float64 vector."""
    if isinstance(value, str):
        return "other" if ILLEGAL.search(value) else "text"
    if isinstance(value, float | np.float32 | np.float16):
        return "float"
    if isinstance(value, bool | np.bool_):
        return "bool"
    if _is_integer(value):  # An "int" fits a double exactly.
        whole = int(value)
        return "int" if abs(whole) <= 2**53 else "long" if abs(whole) < 2**63 else "other"
    if isinstance(value, tuple) and all(map(_is_integer, value)):
        return "integers"
    if type(value) is np.ndarray and value.ndim == 1 and value.dtype == np.float64:
        return len(value) or "other"
    return "other"


def _is_integer(value: object) -> TypeGuard[int | np.integer[Any]]:
    return isinstance(value, int | np.integer) and not isinstance(value, bool | np.timedelta64)


def restore(
    document: Document, domain: str, described: list[dict[str, Any]], decoder: Decoder
) -> Table:
    """Take the keys that :meth:`Schema.describe` listed out of a table, and decode them."""
    table, restored = document.tables[domain], {}
    readers = {
        "plain": lambda value: value,
        "integers": _read_integers,
        "json": decoder.loads,
    }
    for entry in described:
        name, keys, encoding = decoder.decode(entry["name"]), entry["keys"], entry["as"]
        if encoding != "vector":
            column = table.pop(keys[0], {})
            restored[name] = document.convert(name, encoding, column, readers[encoding])
            continue
        parts = [table.get(key, {}) for key in keys]
        rows = list(parts[0])
        if all(part.keys() == parts[0].keys() and is_numeric(part) for part in parts):
            vectors = np.array([[part[row] for row in rows] for part in parts], dtype=float)
            restored[name] = dict(zip(rows, vectors.T.copy(), strict=True))
            for key in keys:
                table.pop(key, None)
        else:
            document.notes.append(f"some parts of {name!r} are not numbers, so it stays in parts")
    return restored


def is_numeric(column: Column) -> bool:
    """Whether a column that was read holds only numbers."""
    return set(map(type, column.values())) <= {int, float}


def _read_integers(text: str) -> tuple[int, ...]:
    if text[0] + text[-1] != "()":
        raise ValueError(text)
    return tuple(map(int, text[1:-1].removesuffix(",").split(","))) if text != "()" else ()
