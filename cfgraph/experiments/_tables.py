"""From runs to the rows of a table."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from cfgraph.experiments._runner import Results

METRICS = ["mse", "chamfer", "distortion"]


def paper_figures(table: str) -> pd.DataFrame:
    """One of the paper's tables as printed, in units of 1e-3."""
    packaged = Path(__file__).with_name("paper_tables.csv")
    # A wheel carries the file here; a checkout keeps it in data/.
    figures = pd.read_csv(
        packaged if packaged.exists() else packaged.parents[2] / "data" / packaged.name
    )
    figures = figures[figures["table"] == table]
    return figures.set_index(["metric", "method", "benchmark"])[["mean", "sd"]]


def table(results: Results) -> pd.DataFrame:
    """In units of 1e-3: the mean over levels, then its mean and sample deviation over trials."""
    trials = results.runs.groupby(["method", "group", "trial"], sort=False)[METRICS].mean() * 1e3
    long = trials.reset_index().melt(["method", "group"], METRICS, "metric")
    long = long.rename(columns={"group": "benchmark"})
    if long["benchmark"].nunique() > 1:
        long = pd.concat([long, long.assign(benchmark="macro")])
    by_cell = long.groupby(["metric", "method", "benchmark"], sort=False)["value"]
    cells = by_cell.agg(mean="mean", sd="std", runs="size")
    printed = paper_figures(results.experiment.name).add_prefix("paper_")
    return cells.join(printed) if len(printed) else cells


def curves(results: Results) -> pd.DataFrame:
    """For each level, the geometric mean of the MSE over trials, and the deviation of its log10."""
    logs = results.runs.assign(log=np.log10(results.runs["mse"].clip(np.finfo(float).tiny)))
    by_level = logs.groupby(["group", "method", "level"], sort=False)["log"]
    summary = by_level.agg(mse="mean", log10_sd="std", runs="size")
    return summary.assign(mse=10 ** summary["mse"])


def residuals(results: Results) -> pd.DataFrame:
    """The constants of the paper's (1) and (2), as measured on each true hierarchy."""
    rows = {}
    for case in results.experiment.cases:
        h = case.truth()
        found = ((h.centres - h.centres[h.parents]) / h.scale ** h.node_levels[:, None])[1:]
        lengths, families = np.linalg.norm(found, axis=1), found.reshape(-1, h.k, h.dim)
        rows[case.group] = lengths.min(), lengths.max(), min(pdist(f).min() for f in families)
    columns = ["shortest", "longest", "separation"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("group")


def as_text(summary: pd.DataFrame) -> str:
    """A summary laid out as the paper's are, with the paper's own figures in brackets."""
    if "separation" in summary:
        return f"lengths of residuals, and the least distance of two siblings'\n{summary.round(3)}"
    if "mse" in summary:
        cells, legend = summary["mse"].map("{:.2e}".format), "geometric mean of the MSE"
    else:
        cells, legend = _spread(summary["mean"], summary["sd"]), "× 1e-3, mean ± deviation"
        if "paper_mean" in summary:
            printed = " [" + _spread(summary["paper_mean"], summary["paper_sd"]) + "]"
            cells += printed.where(summary["paper_mean"].notna(), "")
            legend += " [the paper's]"
    rows = cells.index.droplevel(-1).unique()
    wide = cells.unstack().reindex(index=rows, columns=cells.index.unique(-1)).fillna("")
    return f"{legend}\n{wide.to_string()}"


def table2_as_printed() -> str:
    """The paper's Table 2, whose setting a run on other embeddings does not share."""
    setting = (
        "The paper's own setting differs (CLIP ViT-B/32, two views of CIFAR's training images)"
    )
    return f"{setting}. It reports, {as_text(paper_figures('table2'))}"


def _spread(means: pd.Series, deviations: pd.Series) -> pd.Series:
    text = means.map(lambda mean: f"{mean:.2f}" if mean >= 0.005 else f"{mean:.0e}")
    return text + deviations.map(lambda sd: "" if np.isnan(sd) else f" ± {sd:.2f}")
