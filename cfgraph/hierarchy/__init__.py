"""Finite hierarchies: the arrays, and their NetworkX face."""

from cfgraph.hierarchy._arrays import SETTINGS, Arrays, enclosing_radius, estimate_scale, overridden
from cfgraph.hierarchy._hierarchy import (
    Hierarchy,
    arrays_of,
    as_hierarchy,
    assemble,
    extras_of,
    with_keys,
)
from cfgraph.hierarchy._slots import reorder_slots
from cfgraph.hierarchy._views import EDGE_READERS, NODE_READERS, Extras, Store, free_name

__all__ = [
    "EDGE_READERS",
    "NODE_READERS",
    "SETTINGS",
    "Arrays",
    "Extras",
    "Hierarchy",
    "Store",
    "arrays_of",
    "as_hierarchy",
    "assemble",
    "enclosing_radius",
    "estimate_scale",
    "extras_of",
    "free_name",
    "overridden",
    "reorder_slots",
    "with_keys",
]
