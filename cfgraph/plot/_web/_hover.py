"""What an interactive page tells about the node under the pointer."""

import numpy as np
import pandas as pd
from bokeh import models

from cfgraph._base.types import Ints
from cfgraph.hierarchy import attribute, attribute_names
from cfgraph.plot import _values
from cfgraph.plot._looks import Looks
from cfgraph.plot._part import Part

#: These are told in another way, or cannot be told in a line.
_UNTOLD = ("address", "centre", "cell")
_MOST_COORDINATES = 3
_LONGEST_FACT = 200

_ON_TOP = """
export default (args, tool, {value, data_source}) =>
  value == data_source.inspected.indices.reduce((a, b) => Math.max(a, b))
"""
_ADDRESS = """
const {parent, slot} = source.data, slots = []
for (let row = special_vars.index; parent[row] >= 0; row = parent[row]) slots.push(slot[row])
const path = [...top, ...slots.reverse()]
if (path.length > 48) path.splice(24, path.length - 48, "…")
return path.join(".") || "root"
"""


def hover(nodes: models.GlyphRenderer, order: Ints, part: Part, looks: Looks) -> models.HoverTool:
    """The tool that tells of the topmost node under the pointer.

    ``order`` is the part's node in each row of the layer, to which this adds columns.
    """
    source, facts = nodes.data_source, _facts(part, looks)
    rows = np.append(np.argsort(order), -1).astype(np.int32)
    source.data.update(
        {f"fact{i}": _told(values.iloc[order]) for i, (_, values) in enumerate(facts)},
        parent=rows[part.tree.parents[order]],
        slot=part.h.slots[part.nodes[order]],
    )
    # The page works an address out when it is asked for: all of them could be quadratic in size.
    known = {"source": source, "top": list(part.arrays.address(part.top))}
    lines = [(name, f"@fact{i}") for i, (name, _) in enumerate(facts)]
    return models.HoverTool(
        renderers=[nodes],
        tooltips=[("address", "@slot{custom}"), *lines],
        formatters={"@slot": models.CustomJSHover(args=known, code=_ADDRESS)},
        filters={"$index": models.CustomJS(code=_ON_TOP)},
        visible=False,
    )


def _told(values: pd.Series) -> list[str]:
    pairs = zip(values, values.notna(), strict=True)
    return [_values.text(value)[:_LONGEST_FACT] if known else "" for value, known in pairs]


def _facts(part: Part, looks: Looks) -> list[tuple[str, pd.Series]]:
    """Pairs of a name and a value for each node of the part."""
    h, space = part.h, part.arrays.axes
    names = [name for name in attribute_names(h) if name not in _UNTOLD]
    told = [("node", pd.Series(part.nodes))]
    told += [(str(name), attribute(h, name, part.nodes)) for name in names]
    if (lengths := part.arrays.given_lengths) is not None:
        told.append(("edge length", pd.Series(np.append(np.nan, lengths[1:])[part.nodes])))
    if h.dim <= _MOST_COORDINATES:
        columns = space.names or (("longitude", "latitude") if space.lonlat else "xyz")
        told += zip(columns, map(pd.Series, space.show(part.centres).T), strict=False)
    for argument, values in looks.given.items():
        if values.name not in (*names, "address"):
            told.append((_values.title(values) or argument, values))
    return told
