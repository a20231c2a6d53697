"""From runs to a picture."""

import textwrap
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import cfgraph as cg
from cfgraph.experiments import _tables
from cfgraph.experiments._runner import Results

_FLOOR = 1e-3  # Exact fits would stretch a log axis over thirty decades.


def curves(results: Results) -> Figure:
    """Error by level: a panel for each group, and a band over trials for each method."""
    figure, axes = _panels(results, results.runs["group"].unique(), sharey=True)
    for group, ax in axes.items():
        runs = results.runs[results.runs["group"] == group].set_index("level")
        scores = {
            str(method): [trial for _, trial in rows.groupby("trial")]
            for method, rows in runs.groupby("method", sort=False)
        }
        cg.plot.errors(scores, floor=1e-20, ax=ax)
    return figure


def trees(results: Results) -> Figure:
    """The true hierarchy against a rollout, for each group."""
    figure, axes = _panels(results, results.rollouts)
    for group, ax in axes.items():
        cg.plot.hierarchy(*results.rollouts[group], ax=ax)
    return figure


def table(results: Results) -> Figure:
    """Each method's macro average, beside the paper's."""
    macro = _tables.table(results).xs("macro", level="benchmark")
    figure, axes = _panels(results, _tables.METRICS, sharey=True)
    for metric, ax in axes.items():
        rows = macro.loc[metric][::-1]
        ax.plot(rows["mean"].clip(_FLOOR), rows.index, "o", label="this run")
        ax.plot(rows["paper_mean"], rows.index, "s", mfc="none", ms=10, label="the paper")
        ax.set(xscale="log", xlabel=f"macro average × 1e-3 (drawn no lower than {_FLOOR:g})")
        ax.grid(axis="y", alpha=0.3)
    ax.legend()
    return figure


def _panels(
    results: Results, names: Iterable[str], *, sharey: bool = False
) -> tuple[Figure, dict[str, Axes]]:
    names = list(names)
    figure = Figure(figsize=(max(4.4 * len(names), 7), 4.8), layout="constrained")
    title = f"{results.experiment.name}: {results.experiment.title}"
    figure.suptitle(textwrap.fill(title, 70 * len(names)), parse_math=False)
    axes = dict(
        zip(names, figure.subplots(1, len(names), squeeze=False, sharey=sharey)[0], strict=True)
    )
    for name, ax in axes.items():
        ax.set_title(name, parse_math=False)
    return figure, axes
