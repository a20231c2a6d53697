"""Simulated pyramidal neurons, for the demo and for ``data/cells``."""

from pathlib import Path

import numpy as np

_CELLS, _UP = 24, np.array([0.0, 1.0, 0.0])
#: SWC's types of point.
_SOMA, _BASAL, _APICAL = 1, 3, 4


def write_cells(folder: Path) -> list[Path]:
    """Write one SWC file for each cell, and return their paths."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"cell_{seed:02}.swc" for seed in range(_CELLS)]
    for seed, path in enumerate(paths):
        path.write_text(_cell(seed), encoding="utf-8")
    return paths


def _cell(seed: int) -> str:
    """SWC of the forks and tips of a cell that follows a statistical law.

    Thick branches are short and fork, and thin ones run on to a tip. One trunk climbs, puts out
    thin side branches, and ends in a tuft.
    """
    rng = np.random.default_rng(seed)
    rows, height = [f"1 {_SOMA} 0.0 0.0 0.0 6.00 -1"], rng.uniform(250, 400)
    angles = np.linspace(0.8, 2.2, rng.integers(5, 9)) * np.pi
    stems = [(np.array([np.cos(a), np.sin(a), 0]), rng.uniform(0.5, 1), _BASAL) for a in angles]
    growing = [(1, np.zeros(3), *stem) for stem in [*stems, (_UP, 2.0, _APICAL)]]
    while growing:
        parent, place, heading, radius, kind = growing.pop()
        is_trunk = kind == _APICAL and radius > 1 and place[1] < height
        forks = radius > 0.42 * rng.lognormal(sigma=0.2)
        heading = heading + _UP * is_trunk + rng.normal(scale=0.15, size=3)
        heading /= np.linalg.norm(heading)
        place = place + heading * (28 if forks else 70) * rng.lognormal(sigma=0.4)
        position = " ".join(f"{value:.1f}" for value in place)
        rows.append(f"{len(rows) + 1} {kind} {position} {radius:.2f} {parent}")
        if forks:
            aside = np.cross(heading, rng.normal([0, 0, rng.choice([-1, 1])], 0.4))
            aside /= np.linalg.norm(aside)
            turns = (0, 1.5) if is_trunk else (-0.45, 0.45)
            radii = (0.96 * radius, 0.35) if is_trunk else radius * rng.uniform(0.6, 0.85, 2)
            for turn, thickness in zip(turns, radii, strict=True):
                growing.append((len(rows), place, heading + turn * aside, thickness, kind))
    return "\n".join(["# A simulated neuron", "# id type x y z radius parent", *rows, ""])
