"""What is read from a GraphML file, before it becomes a graph."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from cfgraph.io._columns import Column, Table
from cfgraph.io._formats import MALFORMED


@dataclasses.dataclass
class Document:
    """The content of a GraphML file."""

    directed: bool = True
    #: Each node's row, by its id.
    nodes: dict[str, int] = dataclasses.field(default_factory=dict)
    sources: list[str] = dataclasses.field(default_factory=list)
    targets: list[str] = dataclasses.field(default_factory=list)
    edge_ids: list[str | None] = dataclasses.field(default_factory=list)
    #: The columns of "graph", "node" and "edge", by name.
    tables: dict[str, Table] = dataclasses.field(default_factory=dict)
    #: What the user should be told about how the file was read.
    notes: list[str] = dataclasses.field(default_factory=list)

    def count(self, domain: str) -> int:
        """The number of rows in a table."""
        return {"graph": 1, "node": len(self.nodes), "edge": len(self.sources)}[domain]

    def convert(self, name: object, kind: str, texts: Column, read: Callable[[Any], Any]) -> Column:
        """Apply ``read`` to a column. Blanks are dropped, and what it refuses is kept as it is."""
        try:
            return dict(zip(texts, map(read, texts.values()), strict=True))
        except MALFORMED:
            values, refused = {}, []
        for row, text in texts.items():
            try:
                values[row] = read(text)
            except MALFORMED:
                if str(text).strip():
                    values[row] = text
                    refused.append(str(text))
        if refused:
            self.notes.append(
                f"{name!r} is declared as {kind}, but {len(refused):,} of its values are not, "
                f"such as {refused[0][:40]!r}; those were kept as text"
            )
        return values
