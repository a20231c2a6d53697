"""Finite hierarchies: the arrays, and their NetworkX face."""

from cfgraph._base.axes import Axes
from cfgraph.hierarchy._arrays import (
    MASS,
    SETTINGS,
    Arrays,
    enclosing_radius,
    estimate_scale,
    overridden,
    read_number,
)
from cfgraph.hierarchy._attributes import EDGE_READERS, NODE_READERS
from cfgraph.hierarchy._extras import Extras, Store, free_name
from cfgraph.hierarchy._from_networkx import axes_of
from cfgraph.hierarchy._hierarchy import (
    Hierarchy,
    arrays_of,
    as_hierarchy,
    assemble,
    extras_of,
    nodes_of_rows,
    with_keys,
)
from cfgraph.hierarchy._lengths import own_lengths, with_current_weights
from cfgraph.hierarchy._metrics import METRICS, Metric, edge_weights, metric_named
from cfgraph.hierarchy._node_values import (
    NodeValues,
    as_series,
    attribute,
    attribute_names,
    node_values,
)
from cfgraph.hierarchy._placing import locate_among, with_stray_level
from cfgraph.hierarchy._slots import reorder_slots
from cfgraph.hierarchy._tally import Tally

__all__ = [
    "EDGE_READERS",
    "MASS",
    "METRICS",
    "NODE_READERS",
    "SETTINGS",
    "Arrays",
    "Axes",
    "Extras",
    "Hierarchy",
    "Metric",
    "NodeValues",
    "Store",
    "Tally",
    "arrays_of",
    "as_hierarchy",
    "as_series",
    "assemble",
    "attribute",
    "attribute_names",
    "axes_of",
    "edge_weights",
    "enclosing_radius",
    "estimate_scale",
    "extras_of",
    "free_name",
    "locate_among",
    "metric_named",
    "node_values",
    "nodes_of_rows",
    "overridden",
    "own_lengths",
    "read_number",
    "reorder_slots",
    "with_current_weights",
    "with_keys",
    "with_stray_level",
]
