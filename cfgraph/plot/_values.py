"""Users' values for points, and any value as text."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cfgraph.errors import InputError
from cfgraph.hierarchy import as_series


def of_points(argument: str, given: ArrayLike, count: int) -> pd.Series:
    """A value for each of ``count`` points."""
    values = as_series(argument, given)
    if len(values) != count:
        raise InputError(
            f"{argument} must have a value for each of the {count:,} rows of points; "
            f"got {len(values):,}"
        )
    return values


def text(value: object) -> str:
    """A value as a label shows it. An address is written with dots."""
    if isinstance(value, tuple):
        return ".".join(map(str, value))
    if isinstance(value, float | np.floating):
        number = float(value)
        return f"{number:.0f}" if number.is_integer() and abs(number) < 2**53 else f"{number:.6g}"
    return str(value)


def title(values: pd.Series) -> str:
    """What a key to these values is called."""
    return "" if values.name is None else str(values.name)
