"""How well a field or a hierarchy quantises points."""

from collections.abc import Iterable, Iterator

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cfgraph._base import checks, memory
from cfgraph._base.geometry import centroid
from cfgraph._base.types import DeviceLike, Floats
from cfgraph.errors import InputError
from cfgraph.fields import Field, as_table, read_rows, refiner_of, squared_errors
from cfgraph.hierarchy import Arrays, arrays_of


def quantisation_error(
    model: Field | nx.DiGraph,
    points: ArrayLike,
    depth: int | None = None,
    *,
    beam: int = 1,
    anchored: bool = True,
    device: DeviceLike = None,
) -> pd.DataFrame:
    """How far points are from the centres that they descend to, level by level.

    Pass points that the model has not seen: on its own points a deep tree has no error at all.
    They are read a chunk at a time, so a memory-mapped array may be larger than memory.

    Parameters
    ----------
    model : Field or Hierarchy
        The centres. A point that reaches a leaf stays there.
    points : (n, d) numbers
        The points to quantise.
    depth : int, optional
        By default that of the hierarchy, or the depth that the field was fitted to.
    beam, anchored, device : optional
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
        table = as_table(points, model.dim)
        chunks = squared_errors(refiner_of(model, anchored, device), table, last, model.p, beam)
    elif isinstance(model, nx.Graph):
        if beam > 1:
            raise InputError(f"beam is for fields; with a hierarchy it must be 1, got {beam}")
        arrays = arrays_of(model)
        last = arrays.tree.depth if depth is None else depth
        table = as_table(points, arrays.centres.shape[1])
        chunks = _squared_errors_in_tree(arrays, table, last)
    else:
        hint = "; pass its field_" if hasattr(model, "fit") else ""
        raise InputError(f"model must be a Field or a Hierarchy; got {type(model).__name__}{hint}")
    if not len(table):
        raise InputError("points has no rows; give at least one point")
    return _pooled(chunks, last)


def _squared_errors_in_tree(
    arrays: Arrays, table: ArrayLike, depth: int
) -> Iterator[tuple[Floats, Floats]]:
    for rows in memory.chunks(np.shape(table)[0], 32 * arrays.centres.shape[1]):
        points = read_rows(table, rows)
        sums = [np.square(points - arrays.centres[v]).sum() for v in arrays.descend(points, depth)]
        yield points, np.pad(sums, (0, depth + 1 - len(sums)), mode="edge")


def _fitted_depth(field: Field) -> int:
    if field.observed is not None:
        return field.observed.depth
    if getattr(field.rule, "kind", None) == "points":
        return field.rule.config["depth"]  # type: ignore[attr-defined]
    raise InputError("this field was not fitted, so it has no depth of its own; pass depth=")


def _pooled(chunks: Iterable[tuple[Floats, Floats]], depth: int) -> pd.DataFrame:
    errors = np.zeros(depth + 1)
    n, scatter = 0, 0.0
    mean: Floats = np.zeros(1)
    for chunk, sums in chunks:
        errors += sums
        # Pooling scatter about each chunk's own mean stays accurate far from the origin.
        own = centroid(chunk)
        share = len(chunk) / (n + len(chunk))
        scatter += np.square(chunk - own).sum() + n * share * np.square(own - mean).sum()
        n, mean = n + len(chunk), mean + share * (own - mean)
    columns = {"mse": errors / (n * chunk.shape[1]), "relative": errors / (scatter or np.nan)}
    return pd.DataFrame(columns).rename_axis("level")
