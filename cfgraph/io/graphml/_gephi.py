"""What Gephi's importer makes of a file."""

from __future__ import annotations

import numpy as np

from cfgraph.io._scalars import Columns, Types

_COLOUR = ("r", "g", "b", "color")
_WEIGHT = ("weight", "edge weight")
_DRAWN = {
    "graph": (),
    "node": ("x", "y", "z", "xpos", "ypos", "zpos", "size", "label", "nodelabel", *_COLOUR),
    "edge": (*_WEIGHT, *_COLOUR),
}


def is_drawn(domain: str, key: str) -> bool:
    """Whether Gephi takes a key for a part of the drawing, and keeps no column for it."""
    return key.strip().lower() in _DRAWN[domain]


def lost_edges(columns: Columns, types: Types) -> int:
    """How many of some edges Gephi deletes: those whose weight is 0 in single precision."""
    weights = [
        np.array(values, dtype=np.float64)
        for key, values in columns.items()
        if key.strip().lower() in _WEIGHT and types[key] in ("double", "long")
    ]
    return int(np.count_nonzero(np.abs(weights[-1]) <= 2.0**-150)) if weights else 0
