"""Users' attributes, put together again from the keys that a :class:`Schema` gave them."""

from __future__ import annotations

from typing import Any

import numpy as np

from cfgraph.io._columns import Column, Table
from cfgraph.io._values import Decoder
from cfgraph.io.graphml._xml_document import Document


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
