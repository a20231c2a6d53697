"""Users' values for each row, which may be of any type and may have gaps."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfgraph._base import checks
from cfgraph._base.types import Ints
from cfgraph.errors import InputError

_NUMBERS = ("integer", "floating", "mixed-integer-float", "boolean")


def row_values(name: str, value: object, n_rows: int) -> NDArray[Any]:
    """Check for an entry a row, of any type. Numbers with gaps become floats with NaN."""
    table = checks.array(name, value)
    if table.dtype.kind == "U" and not isinstance(value, np.ndarray):
        table = np.asarray(value, dtype=object)  # NumPy would make the text "nan" of a gap.
    if table.shape[:1] != (n_rows,) or 0 in table.shape[1:]:
        raise InputError(
            f"{name} must have one entry for each of the {n_rows:,} rows; got shape {table.shape}"
        )
    if table.dtype == object:
        known = table[present := ~pd.isna(table)]
        if pd.api.types.infer_dtype(known) in _NUMBERS:
            numbers = table if present.all() else np.where(present, table, np.nan)
            return np.array(numbers.tolist())
    return table


def label_codes(name: str, labels: NDArray[Any]) -> tuple[Ints, NDArray[Any]]:
    """Number labels in their sorted order, with -1 for a gap. Also gives the distinct labels."""
    try:
        codes, distinct = pd.factorize(labels, sort=True)
    except TypeError as error:
        raise InputError(f"{name} must hold labels that can be sorted: {error}") from error
    return codes.astype(np.int64, copy=False), np.asarray(distinct)
