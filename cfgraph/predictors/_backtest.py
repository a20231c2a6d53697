"""Is there a rule to learn?"""

from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from cfgraph._base import checks
from cfgraph._base.types import DeviceLike
from cfgraph.errors import InputError
from cfgraph.fields import refiner_of, roll_out
from cfgraph.hierarchy import arrays_of, as_hierarchy, estimate_scale, reorder_slots
from cfgraph.metrics import score
from cfgraph.predictors._fit import Predictor, fit, name_of

_QUICK = ("average", "constant", "affine", "gp", "auto")


def backtest(
    h: nx.DiGraph,
    predictors: Iterable[Predictor] | None = None,
    *,
    holdout: int = 1,
    seed: int = 0,
    device: DeviceLike = None,
) -> pd.DataFrame:
    """Hide the deepest levels, fit on the rest, and score the anchored rollout against them.

    Nothing of the hidden levels is used. If ``h`` had its scale estimated, or its slots put in
    canonical order, that is done again from the visible levels. Early leaves are not grown.

    Parameters
    ----------
    h : Hierarchy or rooted nx.DiGraph
        The tree to test on.
    predictors : list of names or torch modules, optional
        By default those that fit in moments. ``stay`` is always included.
    holdout : int
        How many levels to hide.
    seed, device : optional
        As in :func:`fit`.

    Returns
    -------
    DataFrame
        Indexed by ``predictor``: the columns of :func:`score`, averaged over the hidden levels,
        and ``skill = 1 - mse / mse of stay``. A skill of 1 is perfect. At 0 or below, the rule is
        no better than leaving every child on its parent.

    Examples
    --------
    >>> import cfgraph as cg
    >>> h = cg.fields.ifs("sierpinski").rollout(4)
    >>> cg.backtest(h, ["affine"]).skill.round(6).to_dict()
    {'stay': 0.0, 'affine': 1.0}
    """
    h, holdout = as_hierarchy(h), checks.integer("holdout", holdout, 1)
    visible = h.depth - holdout
    if visible < 1:
        raise InputError(
            f"holdout={holdout} needs a depth of at least {holdout + 1}, to leave a level to learn "
            f"from; h has depth {h.depth}"
        )
    if arrays_of(h).canonical_slots:
        h = reorder_slots(h, observed=visible)
    seen, scale = h.truncate(visible), h.scale
    if arrays_of(h).scale_estimated:
        scale = estimate_scale(arrays_of(seen).tree, seen.centres, h.p, quiet=True)

    rows = {}
    for name, predictor in _named(_QUICK if predictors is None else predictors).items():
        field = fit(seen, predictor, scale=scale, seed=seed, device=device)
        # Early leaves are already known to have no hidden children.
        grown = roll_out(field, refiner_of(field, True, device, early_leaves=False), h.depth)
        rows[name] = score(h, grown).iloc[visible + 1 :].mean()
    report = pd.DataFrame(rows).T.rename_axis("predictor")
    report["skill"] = 1 - report["mse"] / (report["mse"]["stay"] or np.nan)
    return report


def _named(predictors: Any) -> dict[str, Predictor]:
    """The predictors by row name. Modules of one class are told apart by number."""
    single = (
        isinstance(predictors, str) or callable(predictors) or not isinstance(predictors, Iterable)
    )
    named: dict[str, Predictor] = {"stay": "stay"}
    for i, predictor in enumerate([predictors] if single else predictors):
        name = name_of(predictor)
        named[name if named.get(name, predictor) == predictor else f"{name} {i}"] = predictor
    return named
