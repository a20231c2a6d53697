"""A random field with the statistics of a tree, for data that follow no exact rule."""

import numpy as np
from scipy.stats import linregress

from cfgraph._base.geometry import norms
from cfgraph._base.types import Floats, Ints
from cfgraph.hierarchy import Arrays
from cfgraph.predictors._samples import Samples
from cfgraph.rules import ResampledRule

#: Donors come from this many of the deepest levels that could have had children.
_LEVELS = 2
_TREND_LEVELS = 3
#: With a slope under 1, a branch's excess fades from level to level instead of compounding.
_STEEPEST = 0.95


def resample(arrays: Arrays, samples: Samples, *, seed: int) -> ResampledRule:
    """Collect donors, early leaves among them, and fit how families' sizes follow their edges."""
    tree = arrays.tree
    edges = np.vstack([np.zeros((1, samples.dim)), samples.targets[samples.present]])
    logs = np.log(np.where(norms(edges) > 0, norms(edges), np.nan))
    means = _level_means(logs, tree.offsets)
    excess = logs - np.append(0, means)[tree.node_levels]

    first_level = max(tree.depth - _LEVELS, min(tree.depth - 1, 1))
    donors = np.arange(tree.offsets[first_level], tree.offsets[-2])
    children = np.arange(tree.first_child[donors[0]], len(tree))
    own = np.nan_to_num(excess[donors])
    slope = _slope(own[tree.parents[children] - donors[0]], excess[children])

    order = np.argsort(-tree.n_children[donors], kind="stable")
    donors, own = donors[order], own[order]
    table = arrays.child_table(tree.offsets[-2], samples.k)[donors]
    sizes = np.exp(means[tree.node_levels[donors]] + slope * own)
    return ResampledRule(
        families=edges[table.clip(0)] / sizes[:, None, None],
        filled=table >= 0,
        headings=edges[donors] / norms(edges[donors]).clip(1e-150)[:, None],
        means=means.tolist(),
        trend=_trend(logs, tree.node_levels, samples.parents.scale),
        slope=slope,
        excesses=[float(min(own.min(), 0)), float(max(own.max(), 0))],
        seed=seed,
    )


def _level_means(logs: Floats, offsets: list[int]) -> Floats:
    """The mean on each level below the root, of the entries that are not NaN."""
    counts = np.add.reduceat(np.isfinite(logs), offsets[1:-1], dtype=int)
    return np.add.reduceat(np.nan_to_num(logs), offsets[1:-1]) / counts.clip(1)


def _trend(logs: Floats, levels: Ints, scale: float) -> float:
    """How the log length of a residual changes with each level, from the last few.

    If edges neither shrink nor grow by two standard errors, they are taken to keep their length.
    Carrying a chance slope on for ever would only lead away from the data.
    """
    used = np.isfinite(logs) & (levels > levels[-1] - _TREND_LEVELS)
    if len(np.unique(levels[used])) < 2:
        return 0.0
    line = linregress(levels[used], logs[used])
    steady = -np.log(scale)
    return float(line.slope if abs(line.slope - steady) > 2 * line.stderr else steady)


def _slope(x: Floats, y: Floats) -> float:
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if len(x) < 2 or x.var() < 1e-12:
        return 0.0
    return float(np.clip(np.mean((x - x.mean()) * y) / x.var(), 0, _STEEPEST))
