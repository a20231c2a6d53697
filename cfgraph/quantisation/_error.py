"""How well a field or a hierarchy quantises points."""

from collections.abc import Callable, Iterable
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from cfgraph._base import checks, devices, memory
from cfgraph._base.geometry import centroid
from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.fields import Field, _descent
from cfgraph.hierarchy import arrays_of, as_hierarchy

#: From points to the centres that they reach on levels 0, 1, and so on.
Descent = Callable[[Floats], Iterable[Floats]]


def quantisation_error(
    model: Field | nx.DiGraph,
    points: Any,
    depth: int | None = None,
    *,
    beam: int = 1,
    anchored: bool = True,
    device: Any = None,
) -> pd.DataFrame:
    """How far points are from the centres that they descend to, level by level.

    Pass points that the model has not seen: on its own points a deep tree has no error at all.
    They are read a chunk at a time, so a memory-mapped array may be larger than memory.

    Parameters
    ----------
    model : Field or Hierarchy
        In a hierarchy, a point that reaches a leaf stays there.
    points : (n, d) numbers
    depth : int, optional
        By default that of the hierarchy, or the depth that the field was fitted to.
    beam, anchored, device
        For a field, as in :meth:`Field.encode`. Each level is measured at the addresses that
        encoding to that depth gives.

    Returns
    -------
    DataFrame
        Indexed by ``level``, from 0. ``mse`` is the squared error per coordinate, as in ``score``.
        ``relative`` is that as a share of the variance of ``points``, or NaN if they have none.

    Examples
    --------
    >>> import cfgraph as cg
    >>> h = cg.Hierarchy.from_levels([[[0.0]], [[-2.0], [2.0]]])
    >>> cg.quantisation_error(h, [[-3.0], [-1.0], [1.0], [3.0]])
           mse  relative
    level
    0      5.0       1.0
    1      1.0       0.2
    """
    depth = None if depth is None else checks.integer("depth", depth)
    beam = checks.integer("beam", beam, 1)
    if isinstance(model, Field):
        last = _fitted_depth(model) if depth is None else depth
        refiner = model._refiner(anchored, device)
        table = _descent.as_table(points, model.dim)
        parts = _descent.chunks(refiner, len(table), _descent.beam_width(refiner, last, beam))

        def descend(chunk: Floats) -> Iterable[Floats]:
            yield model.root
            for step in _descent.descend(refiner, chunk, last, model.p, beam):
                yield devices.fetch(step.centres)

    elif isinstance(model, nx.Graph):
        if beam > 1:
            raise InputError(f"beam is for fields; with a hierarchy it must be 1, got {beam}")
        h = as_hierarchy(model)
        last = h.depth if depth is None else depth
        table = _descent.as_table(points, h.dim)
        parts = memory.chunks(len(table), 32 * h.dim)

        def descend(chunk: Floats) -> Iterable[Floats]:
            return (h.centres[nodes] for nodes in arrays_of(h).descend(chunk, last))

    else:
        hint = "; pass its field_" if hasattr(model, "fit") else ""
        raise InputError(f"model must be a Field or a Hierarchy; got {type(model).__name__}{hint}")
    if not len(table):
        raise InputError("points has no rows; give at least one point")
    return _measure(descend, (_descent.read(table, rows) for rows in parts), last)


def _fitted_depth(field: Field) -> int:
    if field.observed is not None:
        return field.observed.depth
    if getattr(field.rule, "kind", None) == "points":
        return field.rule.config["depth"]  # type: ignore[attr-defined]
    raise InputError("this field was not fitted, so it has no depth of its own; pass depth=")


def _measure(descend: Descent, chunks: Iterable[Floats], depth: int) -> pd.DataFrame:
    errors = np.zeros(depth + 1)
    n, scatter = 0, 0.0
    mean: Floats = np.zeros(1)
    for chunk in chunks:
        sums = [np.square(chunk - centres).sum() for centres in descend(chunk)]
        errors += np.pad(sums, (0, depth + 1 - len(sums)), mode="edge")
        # Pooling scatter about each chunk's own mean stays accurate far from the origin.
        own = centroid(chunk)
        share = len(chunk) / (n + len(chunk))
        scatter += np.square(chunk - own).sum() + n * share * np.square(own - mean).sum()
        n, mean = n + len(chunk), mean + share * (own - mean)
    columns = {"mse": errors / (n * chunk.shape[1]), "relative": errors / (scatter or np.nan)}
    return pd.DataFrame(columns).rename_axis("level")
