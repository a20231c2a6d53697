"""Remake the simulated neurons: ``python data/make_trees.py``."""

import argparse
from pathlib import Path

import numpy as np

from cfgraph.cli._demo._pyramidal import write_cells

#: For each file: the seed, how many dendrites leave the soma, the length of their first branches in
#: micrometres, and the factor by which branches shrink at a fork.
NEURONS = {"neuron_a.swc": (0, 3, 60.0, 0.72), "neuron_b.swc": (1, 3, 45.0, 0.85)}
ORDERS, STEP, SOMA, DENDRITE = 5, 6.0, 1, 3


def neuron(seed: int, dendrites: int, first_length: float, shrink: float) -> str:
    """SWC for dendrites that wander, taper and fork in two, and sometimes end early."""
    rng = np.random.default_rng(seed)
    rows = [f"1 {SOMA} 0.00 0.00 0.00 6.00 -1"]
    angles = 2 * np.pi * np.arange(dendrites) / dendrites
    growing = [(1, np.zeros(3), np.array([np.cos(a), np.sin(a), 0]), 0) for a in angles]
    while growing:
        parent, place, heading, order = growing.pop()
        length = first_length * shrink**order * rng.lognormal(sigma=0.25)
        for _ in range(max(1, round(length / STEP))):
            heading = heading + rng.normal(scale=0.15, size=3)
            heading /= np.linalg.norm(heading)
            place = place + STEP * heading
            position = " ".join(f"{value:.2f}" for value in place)
            rows.append(f"{len(rows) + 1} {DENDRITE} {position} {2 * 0.7**order:.2f} {parent}")
            parent = len(rows)
        if order + 1 < ORDERS and (order < 2 or rng.random() < 0.85):
            aside = np.cross(heading, rng.normal([0, 0, 1], 0.4))
            aside *= 0.6 / np.linalg.norm(aside)
            growing += [(parent, place, heading + side, order + 1) for side in (aside, -aside)]
    return "\n".join(["# A simulated neuron", "# id type x y z radius parent", *rows, ""])


def main(folder: Path) -> None:
    """Write the files into ``folder``."""
    for name, settings in NEURONS.items():
        (folder / name).write_text(neuron(*settings))
    write_cells(folder / "cells")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).resolve().parent)
    main(parser.parse_args().out)
