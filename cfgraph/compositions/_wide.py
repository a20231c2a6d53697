"""Numbers beyond the range of a float. Products down a deep tree reach them quickly."""

import decimal
import math
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

_CONTEXT = decimal.Context(prec=20, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
_SMALLEST, _LARGEST = Decimal(sys.float_info.min), Decimal(sys.float_info.max)


def arithmetic() -> AbstractContextManager[decimal.Context]:
    """Decimal arithmetic with an all but unlimited exponent, whatever the user's settings."""
    return decimal.localcontext(_CONTEXT)


def exp(logs: Iterable[float]) -> list[Decimal]:
    """The numbers that have these natural logarithms."""
    return [Decimal(math.exp(x)) if abs(x) < 700 else Decimal(x).exp() for x in logs]


def log(values: Iterable[Decimal]) -> NDArray[np.float64]:
    """Natural logarithms, which always fit a float."""
    return np.array([float(value.ln()) for value in values])


def column(values: Iterable[Decimal]) -> NDArray[np.float64 | np.object_]:
    """Floats if every value fits one, and otherwise Decimals."""
    wide = list(values)
    if all(not value or _SMALLEST <= value <= _LARGEST for value in wide):
        return np.array(wide, dtype=np.float64)
    return np.array([+value for value in wide], dtype=object)


def scalar(value: Decimal) -> float | Decimal:
    """A float if the value fits one."""
    return column([value]).item()
