"""Text and marks do not cover each other."""

import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection

import cfgraph as cg


def apart(texts):
    boxes = [text.get_window_extent() for text in texts if text.get_text()]
    return not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


@pytest.mark.parametrize(("n", "dim"), [(60, 2), (600, 2), (600, 1), (600, 30)])
def test_the_radii_of_a_scaling_can_be_read(ax, n, dim):
    cg.plot.scaling(np.random.default_rng(0).random((n, dim)), ax=ax)
    ax.figure.draw_without_rendering()
    low, high = ax.get_xlim()
    ticks = [t for t in ax.get_xticklabels(which="both") if low <= t.get_position()[0] <= high]
    assert sum(bool(tick.get_text()) for tick in ticks) >= 2
    assert apart(ticks)


@pytest.mark.parametrize(("name", "turn"), [("6", 0), ("Drosophila", 90)])
def test_leaves_are_named_upright_if_that_fits(ax, name, turn):
    h = cg.fields.admissible_cfg().rollout(2)
    cg.plot.dendrogram(h, labels=[name] * len(h), ax=ax).figure.draw_without_rendering()
    assert {label.get_rotation() for label in ax.get_xticklabels()} == {turn}
    assert apart(ax.get_xticklabels())


def test_a_label_keeps_clear_of_a_large_marker(ax):
    h = cg.fields.admissible_cfg().rollout(1)
    cg.plot.hierarchy(h, size=[100, 1, 1, 1], labels={0: "root"}, ax=ax)
    widest = np.sqrt(max(marks.get_sizes().max() for marks in ax.findobj(PathCollection)))
    assert abs(ax.texts[0].xyann[0]) > widest / 2 > 6


def test_the_bars_of_many_depths_are_fine_but_for_the_limit(ax):
    depths = [*range(30), np.inf]
    report = pd.DataFrame({"metric": "pt", "depth": depths, "gh_lower": 1.0, "gh_upper": 2.0})
    *finite, limit = cg.plot.convergence(report, ax=ax).collections[0].get_linewidths()
    assert max(finite) < limit / 2
