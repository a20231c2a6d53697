"""The demo's second part: trees with a statistical law."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import SubFigure

import cfgraph as cg
from cfgraph.cli import _output
from cfgraph.cli._demo._picture import NOTE
from cfgraph.cli._demo._pyramidal import write_cells

#: The levels of the first neuron that are kept, and a depth at which every branch has ended.
_SEEN, _TO_THE_END = 3, 100


def run(folder: Path) -> "Continuation":
    """Learn a law from whole neurons, cut another one short, and forecast the rest of it."""
    paths = write_cells(folder / "cells")
    print(f"== {len(paths)} simulated neurons, of which the first is cut short")
    print(f"Wrote {folder / 'cells'}: {len(paths)} SWC files")
    truth, *others = (cg.read_tree(path, branches=True) for path in paths)
    law, top = cg.fit(others), truth.truncate(_SEEN)
    print(law.verdict)
    low, high = cg.forecast(law.extend(top))["nodes"].quantile([0.05, 0.95])
    forecast = f"{low:.0f} to {high:.0f} more branches"
    print(f"Nine draws in ten have {forecast}. The cut removed {len(truth) - len(top)}.")
    grown = [law.extend(top, seed=seed).rollout(_TO_THE_END) for seed in range(2)]
    _output.write_graph(grown[0], folder / "neuron.graphml", draw=True, color="observed")
    print()
    return Continuation(others, top, truth, grown, forecast)


@dataclass(frozen=True)
class Continuation:
    """The whole neurons, and the one that was cut: its top, its truth and two continuations."""

    others: list[cg.Hierarchy]
    top: cg.Hierarchy
    truth: cg.Hierarchy
    grown: list[cg.Hierarchy]
    forecast: str
    title = "Trees with a statistical law"

    def draw_data(self, panel: SubFigure) -> str:
        self._draw(panel, [*self.others[:2], self.top], ["whole", "whole", "cut short"])
        return f"{len(self.others)} simulated neurons, and one cut short"

    def draw_answer(self, panel: SubFigure) -> str:
        hidden = len(self.truth) - len(self.top)
        names = [f"a draw: {len(h) - len(self.top)}" for h in self.grown]
        self._draw(panel, [*self.grown, self.truth], [*names, f"the truth: {hidden}"])
        return f"Forecast: {self.forecast} (90% range)"

    def _draw(self, panel: SubFigure, trees: list[cg.Hierarchy], names: list[str]) -> None:
        """Draw neurons in a row, at one scale for both panels."""
        shown = [*self.others[:2], self.truth, *self.grown]
        centres = np.concatenate([h.centres for h in shown])
        heights = centres[:, 1].min(), centres[:, 1].max()
        width = max(np.ptp(h.centres[:, 0]) for h in shown)
        place = {"left": 0.05, "right": 0.95, "bottom": 0.1, "top": 1, "wspace": 0}
        axes = panel.subplots(1, len(trees), gridspec_kw=place)
        for ax, h, name in zip(axes, trees, names, strict=True):
            cg.plot.morphology(h, plane="xy", ax=ax).set_axis_off()
            left = (h.centres[:, 0].min() + h.centres[:, 0].max() - width) / 2
            ax.set(xlim=(left, left + width), ylim=heights)
            ax.set_title(name, y=0, pad=-12, **NOTE)
            if legend := ax.get_legend():
                legend.remove()
