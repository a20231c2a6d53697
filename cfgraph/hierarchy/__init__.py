"""Finite hierarchies: the arrays, and their NetworkX face."""

from cfgraph.hierarchy._arrays import SETTINGS, Arrays, enclosing_radius, estimate_scale, overridden
from cfgraph.hierarchy._attributes import EDGE_READERS, NODE_READERS
from cfgraph.hierarchy._axes import EARTH_RADIUS, Axes
from cfgraph.hierarchy._extras import Extras, Store, free_name
from cfgraph.hierarchy._hierarchy import (
    Hierarchy,
    arrays_of,
    as_hierarchy,
    assemble,
    extras_of,
    with_keys,
)
from cfgraph.hierarchy._lengths import own_lengths
from cfgraph.hierarchy._slots import reorder_slots
from cfgraph.hierarchy._tally import Tally

__all__ = [
    "EARTH_RADIUS",
    "EDGE_READERS",
    "NODE_READERS",
    "SETTINGS",
    "Arrays",
    "Axes",
    "Extras",
    "Hierarchy",
    "Store",
    "Tally",
    "arrays_of",
    "as_hierarchy",
    "assemble",
    "enclosing_radius",
    "estimate_scale",
    "extras_of",
    "free_name",
    "overridden",
    "own_lengths",
    "reorder_slots",
    "with_keys",
]
