"""Attributes of any type as keys that hold only booleans, numbers and text."""

from __future__ import annotations

import dataclasses
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from cfgraph.io._formats import dumps
from cfgraph.io._values import Encoder

Row: TypeAlias = Mapping[Hashable, Any]
#: Values by key name: an array, or a list with ``None`` where a row has no value.
Columns: TypeAlias = dict[str, NDArray[Any] | Sequence[object]]
#: GraphML's type for each key name.
Types: TypeAlias = dict[str, str]

#: The characters that XML 1.0 cannot hold, even escaped.
ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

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


def legal(name: object) -> str:
    """Text that XML can hold."""
    return ILLEGAL.sub("?", str(name))


class Schema:
    """How the attributes of the nodes, the edges or the graph are written.

    A key is what ``spell`` makes of a name, with a prefix if that ``is_taken``. Any value that
    cannot be stored is refused here.
    """

    def __init__(
        self,
        rows: Iterable[Row],
        is_taken: Callable[[str], bool],
        encoder: Encoder,
        spell: Callable[[object], str] = legal,
    ) -> None:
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
            stem = spell(name) or "unnamed"
            while any(
                is_taken(key) or key in self.types or (key != name and key in kinds)
                for key in (stem + suffix for suffix in suffixes)
            ):
                stem = f"own_{stem}"
            keys = [stem + suffix for suffix in suffixes]
            self._attributes.append(_Attribute(name, keys, encoding, kind))
            self.types |= dict.fromkeys(keys, kind)

    def describe(self) -> list[dict[str, object]]:
        """What a reader needs: the attributes that are not simply a key of their name."""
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


def listed(column: NDArray[Any] | Sequence[object]) -> Sequence[Any]:
    """One of some :data:`Columns`, as Python's own values."""
    return column.tolist() if isinstance(column, np.ndarray) else column
