"""The error of a rollout, which is a chain composition of child maps."""

from decimal import Decimal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cfgraph._base import checks, memory
from cfgraph.compositions import _wide
from cfgraph.errors import InputError

_LEVEL_BYTES = 1000


def rollout_bound(
    accuracy: ArrayLike,
    scale: float,
    depth: int,
    *,
    lipschitz: ArrayLike | None = None,
    rule_lipschitz: ArrayLike | None = None,
    start: int = 0,
    start_error: float = 0.0,
) -> pd.DataFrame:
    """Bound, level by level, how far a predicted rollout's centres are from the true ones.

    A rule gives each child a residual, which is its step from its parent over ``scale**level``.
    If ``e[l]`` is the largest distance between the two centres of one address at level ``l``,
    ``e[l+1] <= lipschitz[l] * e[l] + scale**(l+1) * accuracy[l]``. Any norm will do, if all the
    arguments use it. Each array below is one number, or one for each parent level from ``start``
    to ``depth - 1``.

    Parameters
    ----------
    accuracy : float or array_like
        The largest distance between a predicted and a true residual, at the *predicted* centres.
        A training error is not such a bound.
    scale : float
        The factor ``s`` by which both fields' steps shrink with each level, in (0, 1].
    depth : int
        The last level.
    lipschitz : float or array_like, optional
        The Lipschitz constant of the true child maps ``x -> x + s**(l+1) * rule(x)[k]``.
    rule_lipschitz : float or array_like, optional
        Or that of each true residual ``rule(x)[k]``, which gives ``1 + s**(l+1) * L``. Give
        exactly one of the two. For maps that contract, ``lipschitz`` is much the sharper.
    start : int
        The level that the rollout grows from: 0, or the deepest observed level if it is anchored.
    start_error : float
        The error at that level.

    Returns
    -------
    pandas.DataFrame
        Index ``level``, from ``start`` to ``depth``. ``local_error`` is the error made on reaching
        the level, ``weight`` its amplification by the last level, and ``bound`` is ``e[l]``. The
        last bound is ``sum(weight * local_error)``. A column that floats cannot hold has Decimals.

    Raises
    ------
    InputError
        If a number is negative, an array has the wrong length, or not just one constant is given.

    Examples
    --------
    >>> from cfgraph.compositions import rollout_bound
    >>> rollout_bound(0.1, scale=0.5, depth=2, rule_lipschitz=2)
           local_error  weight  bound
    level
    0            0.000     3.0   0.00
    1            0.050     1.5   0.05
    2            0.025     1.0   0.10
    """
    scale = checks.scale(scale)
    start = checks.integer("start", start)
    depth = checks.integer("depth", depth, start)
    start_error = checks.non_negative("start_error", start_error)
    if (lipschitz is None) == (rule_lipschitz is None):
        raise InputError(
            "give exactly one of lipschitz (of the child maps) and rule_lipschitz (of the rule)"
        )
    count = depth - start
    memory.require(count * _LEVEL_BYTES, f"a table of {count} levels", "lower depth")
    with _wide.arithmetic():
        steps = np.array([Decimal(scale) ** (level + 1) for level in range(start, depth)])
        if lipschitz is None:
            gains = 1 + steps * _by_level("rule_lipschitz", rule_lipschitz, count)
        else:
            gains = _by_level("lipschitz", lipschitz, count)
        local = [Decimal(start_error), *(steps * _by_level("accuracy", accuracy, count))]
        bounds = local[:1]
        for gain, error in zip(gains, local[1:], strict=True):
            bounds.append(gain * bounds[-1] + error)
        weights = np.cumprod([Decimal(1), *gains[::-1]])[::-1]
        columns = {"local_error": local, "weight": list(weights), "bound": bounds}
        return pd.DataFrame(
            {name: _wide.column(values) for name, values in columns.items()},
            index=pd.RangeIndex(start, depth + 1, name="level"),
        )


def _by_level(name: str, value: object, count: int) -> np.ndarray:
    values = checks.floats(name, value)
    if values.shape not in ((), (count,)):
        raise InputError(
            f"{name} must be one number, or {count}, one a parent level; got shape {values.shape}"
        )
    checks.non_negative(name, values.min(initial=0))
    return np.array([Decimal(x) for x in np.broadcast_to(values, count)], dtype=object)
