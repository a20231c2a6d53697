"""GraphML's syntax, written a block of rows at a time."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain, repeat
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from cfgraph.io._scalars import Columns, Types

DOMAINS = ("graph", "node", "edge")

_OPENING = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"'
    ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    ' xsi:schemaLocation="http://graphml.graphdrawing.org/xmlns'
    ' http://graphml.graphdrawing.org/xmlns/1.0/graphml.xsd">\n'
)
# GraphML's types are Java's, and Gephi and Cytoscape accept no other spelling.
_NOT_FINITE = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}


@dataclasses.dataclass(frozen=True)
class Block:
    """Some consecutive nodes, or edges."""

    domain: str
    #: The XML attributes, in quotes: ``id``, and an edge's ``source`` and ``target``.
    identity: Mapping[str, Sequence[str]]
    columns: Columns


def quoted(numbers: Iterable[int]) -> list[str]:
    """Numbers as the values of XML attributes."""
    return [f'"{number}"' for number in numbers]


def document(
    types: Mapping[str, Types], graph: Columns, blocks: Iterable[Block], *, directed: bool
) -> Iterator[str]:
    """The text of a GraphML file, in pieces. ``types`` declares the keys of each domain."""
    ids: dict[str, dict[str, str]] = {domain: {} for domain in DOMAINS}
    yield _OPENING
    for domain in DOMAINS:
        for i, (name, kind) in enumerate(types[domain].items()):
            key = ids[domain][name] = f"{domain[0]}{i}"
            title = quoteattr(name)
            yield f'<key id="{key}" for="{domain}" attr.name={title} attr.type="{kind}"/>\n'
    yield f'<graph id="G" edgedefault="{"directed" if directed else "undirected"}">\n'
    yield _joined(_data(graph, types["graph"], ids["graph"], end="\n"))
    for block in blocks:
        parts: list[Iterable[str]] = [repeat(f"<{block.domain}")]
        for name, values in block.identity.items():
            parts += [repeat(f" {name}="), values]
        data = _data(block.columns, types[block.domain], ids[block.domain])
        yield _joined([*parts, repeat(">"), *data, repeat(f"</{block.domain}>\n")])
    yield "</graph>\n</graphml>\n"


def _joined(parts: list[Iterable[str]]) -> str:
    return "".join(chain.from_iterable(zip(*parts, strict=False)))


def _data(
    columns: Columns, types: Types, ids: Mapping[str, str], end: str = ""
) -> list[Iterable[str]]:
    """Sequences of text which, read across, give each row's ``<data>`` elements."""
    parts: list[Iterable[str]] = []
    formatted: dict[int, list[str]] = {}  # Formatting is most of the work; some keys share values.
    for name, values in columns.items():
        start, stop = f'<data key="{ids[name]}">', f"</data>{end}"
        if isinstance(values, np.ndarray):
            if id(values) not in formatted:
                formatted[id(values)] = _texts(values.tolist(), types[name])
            parts += [repeat(start), formatted[id(values)], repeat(stop)]
        else:
            texts = iter(_texts([value for value in values if value is not None], types[name]))
            parts.append(["" if v is None else f"{start}{next(texts)}{stop}" for v in values])
    return parts


def _texts(values: list[Any], kind: str) -> list[str]:
    if kind == "string":
        # One call escapes them all, since none holds a NUL. A bare CR would be read as a line feed.
        return escape("\0".join(values), {"\r": "&#13;"}).split("\0")
    if kind == "boolean":
        return ["true" if value else "false" for value in values]
    texts = list(map(repr, values))
    everything = "".join(texts)
    return list(map(_extreme, values)) if "n" in everything or "e-3" in everything else texts


def _extreme(value: float) -> str:
    if 0 < abs(value) < sys.float_info.min:
        return f"{Decimal(value):e}"  # igraph refuses a subnormal number unless it is exact.
    return _NOT_FINITE.get(repr(value), repr(value))
