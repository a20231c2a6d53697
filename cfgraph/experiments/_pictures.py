"""From runs to a picture."""

import math
import textwrap
from collections.abc import Iterable

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import cfgraph as cg
from cfgraph.experiments import _tables
from cfgraph.experiments._runner import Results

_FLOOR = 1e-3  # Exact fits would stretch a log axis over thirty decades.


def curves(results: Results) -> Figure:
    """Error by level: a panel for each group, and a band over trials for each method."""
    figure, axes = _panels(results, results.runs["group"].unique())
    for group, ax in axes.items():
        runs = results.runs[results.runs["group"] == group].set_index("level")
        scores = {
            str(method): [trial for _, trial in rows.groupby("trial")]
            for method, rows in runs.groupby("method", sort=False)
        }
        cg.plot.errors(scores, floor=1e-20, ax=ax)
    # A panel that is measured in another way keeps its own scale.
    alike = [ax for group, ax in axes.items() if group not in results.experiment.exceptions]
    limits = [limit for ax in alike for limit in ax.get_ylim()]
    for ax in alike:
        ax.set_ylim(min(limits), max(limits))
    return _with_one_legend(figure)


def truths(results: Results) -> Figure:
    """The true hierarchy of each group."""
    cases = {case.group: case for case in results.experiment.cases}
    figure, axes = _panels(results, cases)
    for group, ax in axes.items():
        _square(cg.plot.hierarchy(cases[group].truth(), ax=ax))
    return figure


def trees(results: Results) -> Figure:
    """The true hierarchy against a rollout, for each group."""
    figure, axes = _panels(results, results.rollouts)
    for group, ax in axes.items():
        _square(cg.plot.hierarchy(*results.rollouts[group], ax=ax))
    return _with_one_legend(figure)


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


def _square(ax: Axes) -> None:
    """Widen a panel's shorter side, so that all the panels have one shape."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    x, y, half = (left + right) / 2, (bottom + top) / 2, max(right - left, top - bottom) / 2
    ax.set(xlim=(x - half, x + half), ylim=(y - half, y + half))
    ax.locator_params(nbins=5)


def _with_one_legend(figure: Figure) -> Figure:
    """Move the panels' legends, which are alike, to a single row under them."""
    keys: dict[str, Artist] = {}
    for ax in figure.axes:
        if (legend := ax.get_legend()) is not None:
            pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
            keys |= {text.get_text(): handle for text, handle in pairs if handle is not None}
            legend.remove()
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return figure


def _panels(
    results: Results, names: Iterable[str], *, sharey: bool = False
) -> tuple[Figure, dict[str, Axes]]:
    names = list(names)
    columns = len(names) if len(names) <= 4 else 3
    rows = math.ceil(len(names) / columns)
    figure = Figure(figsize=(max(4.4 * columns, 7), 4.2 * rows + 0.8), layout="constrained")
    title = f"{results.experiment.name}: {results.experiment.title}"
    figure.suptitle(textwrap.fill(title, 70 * columns), parse_math=False)
    grid = figure.subplots(rows, columns, squeeze=False, sharey=sharey).ravel()
    for spare in grid[len(names) :]:
        spare.remove()
    axes = dict(zip(names, grid, strict=False))
    for name, ax in axes.items():
        ax.set_title(name, parse_math=False)
    return figure, axes
