"""The lengths that edges have of their own, whatever their centres say."""

import dataclasses
import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.hierarchy._arrays import read_length
from cfgraph.hierarchy._hierarchy import Hierarchy, arrays_of, assemble, extras_of


def own_lengths(h: Hierarchy) -> Floats:
    """The length of the edge into each node, 0 at the root, as ``metric="length"`` reads it.

    That is the edge's ``length``, a user's before a built-in one; else the ``weight`` that it came
    with; else the distance between its centres. An edge with none of these is an error.

    >>> h = Hierarchy.from_parents([-1, 0, 0], lengths=[0, 1, 2])
    >>> h.edges[0, 2]["length"] = 5
    >>> own_lengths(h)
    array([0., 1., 5.])
    """
    arrays = arrays_of(h)
    given = arrays.given_lengths
    lengths = np.full(len(h), np.nan) if given is None else given.copy()
    lengths[0] = 0
    for child, own in extras_of(h).edges.items():
        name = "length" if "length" in own else _weight_name(own)
        if child and name in own and (name == "length" or math.isnan(lengths[child])):
            lengths[child] = read_length(own[name])
            if math.isnan(lengths[child]):
                raise InputError(
                    f"the {name} of the edge {_edge(h, child)} must be a finite number that is "
                    f"not negative; got {own[name]!r}"
                )
    missing = np.flatnonzero(np.isnan(lengths))
    if len(missing) and not arrays.dim:
        raise InputError(
            f"{len(missing):,} of the {len(h) - 1:,} edges have no length, such as the one "
            f'{_edge(h, int(missing[0]))}; set their "length", or use metric="tree"'
        )
    if len(missing):
        lengths[missing] = arrays.lengths[missing]
    return lengths


def with_current_weights(h: Hierarchy) -> Hierarchy:
    """``h``, with arrays that hold the weights it shows: without centres, the lengths set since."""
    arrays, extras = arrays_of(h), extras_of(h)
    edited = {} if h.dim else {v: own for v, own in extras.edges.items() if "length" in own}
    if not edited:
        return h
    lengths = (
        np.full(len(h), np.nan) if arrays.given_lengths is None else arrays.given_lengths.copy()
    )
    lengths[0], edges = 0, dict(extras.edges)
    for child, own in edited.items():
        lengths[child] = length = read_length(own["length"])
        if isinstance(own["length"], float) and not math.isnan(length):
            edges[child] = {name: value for name, value in own.items() if name != "length"}
    return assemble(
        dataclasses.replace(arrays, given_lengths=lengths), dataclasses.replace(extras, edges=edges)
    )


def _weight_name(own: Mapping[Hashable, Any]) -> str:
    """Where an edge's own weight is: each conversion that it disagreed with set it aside."""
    name = "weight"
    while f"original_{name}" in own:
        name = f"original_{name}"
    return name


def _edge(h: Hierarchy, child: int) -> str:
    parent = h.parents.item(child)
    return (
        f"from {h.nodes[parent].get('label', parent)!r} to {h.nodes[child].get('label', child)!r}"
    )
