"""Users' attribute values as JSON, and back.

JSON's own values stand for themselves. Anything else is an object with one member, whose name is
the type: ``{"tuple": [0, 2]}``. Decoding picks from a fixed list, so it cannot run code.
"""

from __future__ import annotations

import datetime
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks
from cfgraph.cells import Cell, Cells, whereabouts
from cfgraph.errors import InputError
from cfgraph.hierarchy import Arrays
from cfgraph.tree import ranges

Json: TypeAlias = "bool | int | float | str | Sequence[Json] | Mapping[str, Json] | None"

_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_TIMES: dict[str, type[datetime.date | datetime.time]] = {
    "datetime": datetime.datetime,  # Before date, of which it is a subclass.
    "date": datetime.date,
    "time": datetime.time,
}
_NUMBERS = (
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("float16", "float32", "float64", "complex64", "complex128"),
)
_DTYPES = {name: name for name in _NUMBERS} | {"str": "U", "object": "O"}


class Encoder:
    """Turns values into JSON, and remembers the cells among them."""

    def __init__(self) -> None:
        self._cells: dict[Cells, tuple[int, set[int]]] = {}

    def attribute(self, name: object, value: object) -> Json:
        """Encode a value, naming the attribute if that cannot be done."""
        try:
            return self.encode(value)
        except RecursionError:
            raise InputError(f"attribute {name!r} contains itself; delete it") from None
        except TypeError as error:
            raise InputError(
                f"attribute {name!r} holds a value of type {error}, which files cannot store; "
                "convert it to numbers, text, lists or arrays, or delete it"
            ) from None

    def encode(self, value: object) -> Json:
        """Encode a value. ``TypeError`` names a type that has no encoding."""
        if isinstance(value, np.generic) and value.dtype.kind in "biufcUS":
            value = value.item()
        if value is None or isinstance(value, int | str):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": repr(value)}
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        for tag, kind in _COLLECTIONS.items():
            if isinstance(value, kind):
                items = [self.encode(item) for item in value]  # type: ignore[attr-defined]
                return {tag: items if kind is tuple else sorted(items, key=str)}
        if isinstance(value, Mapping):
            return {"dict": [[self.encode(k), self.encode(v)] for k, v in value.items()]}
        if isinstance(value, Cell):
            cells, node = whereabouts(value)
            tree, nodes = self._cells.setdefault(cells, (len(self._cells), set()))
            nodes.add(node)
            return {"cell": [tree, node]}
        return self._encode_rare(value)

    def _encode_rare(self, value: object) -> Json:
        if checks.is_tensor(value):
            value = checks.array("a tensor", value)
        if isinstance(value, np.ndarray):
            dtype = "str" if value.dtype.kind == "U" else value.dtype.name
            if dtype not in _DTYPES:
                raise TypeError(f"array of {dtype}")
            return {"array": [dtype, list(value.shape), self.encode(value.ravel().tolist())]}
        if isinstance(value, complex):
            return {"complex": self.encode([value.real, value.imag])}
        if isinstance(value, bytes):
            return {"bytes": value.hex()}
        if getattr(value, "nanosecond", 0) > 0:
            raise TypeError("Timestamp with nanoseconds")
        for tag, kind in _TIMES.items():
            # pandas' NaT claims to be a datetime, and is the only one that differs from itself.
            if isinstance(value, kind) and value == value:
                return {tag: value.isoformat()}
        raise TypeError(type(value).__name__)

    def cell_trees(self) -> list[dict[str, Json]]:
        """What defines the cells met so far: their ancestors, and the siblings of those."""
        return [self._cell_tree(cells, nodes) for cells, (_, nodes) in self._cells.items()]

    def _cell_tree(self, cells: Cells, nodes: set[int]) -> dict[str, Json]:
        tree, centres, radius, p = cells.definition
        wanted = np.zeros(len(tree), dtype=bool)
        wanted[list(nodes)] = True
        above = np.unique(tree.parents[tree.accumulate(wanted, np.logical_or)][1:])
        kept = np.append(0, ranges(tree.first_child[above], tree.n_children[above]))
        return {
            "nodes": kept.tolist(),
            "parents": tree.restrict(kept).parents.tolist(),
            "centres": centres[kept].tolist(),
            "radius": radius,
            "p": self.encode(p),
        }


class Decoder:
    """Inverts :class:`Encoder`, given its ``cell_trees``."""

    def __init__(self, cell_trees: list[dict[str, Any]]) -> None:
        self._trees = [self._cell_tree(**tree) for tree in cell_trees]

    def _cell_tree(
        self, nodes: list[int], parents: ArrayLike, centres: ArrayLike, radius: float, p: Json
    ) -> tuple[Cells, dict[int, int]]:
        arrays, rows = Arrays.build(parents, centres, scale=1, radius=radius, p=self.decode(p))
        return arrays.cells, {nodes[row]: new for new, row in enumerate(rows.tolist())}

    def loads(self, text: str) -> Any:
        """The value that JSON text stands for."""
        return self.decode(json.loads(text))

    def decode(self, data: Json) -> Any:
        """The value that ``data`` stands for."""
        if isinstance(data, list):
            return [self.decode(item) for item in data]
        if not isinstance(data, dict):
            return data
        ((tag, content),) = data.items()
        content = self.decode(content)
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](content)
        if tag in _TIMES:
            return _TIMES[tag].fromisoformat(content)
        match tag, content:
            case "float", str():
                return float(content)
            case "dict", list():
                return dict(content)
            case "cell", [tree, node]:
                cells, renumbered = self._trees[tree]
                return cells[renumbered[node]]
            case "array", ["object", shape, items]:
                return np.fromiter(items, object).reshape(shape)
            case "array", [dtype, shape, items]:
                return np.array(items, _DTYPES[dtype]).reshape(shape)
            case "complex", [real, imaginary]:
                return complex(real, imaginary)
            case "bytes", str():
                return bytes.fromhex(content)
        raise ValueError(f"a value has the unknown form {tag!r}")
