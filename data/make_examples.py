"""Remake the example files and the README's picture: ``python data/make_examples.py``."""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import cfgraph as cg
from cfgraph import cli

N_POINTS, NOISE, OBSERVED = 3000, 0.003, 3


def rule(centres: NDArray[np.float64]) -> NDArray[np.float64]:
    """Three steps, a third of a turn apart, all turned by an angle that depends on position."""
    x, y = centres.T
    angles = 0.7 * np.sin(0.8 * x + 1.5 * y)[:, None] + 2 * np.pi * np.arange(3) / 3
    return np.stack([1.15 * np.cos(angles), np.sin(angles)], axis=-1)


def sample() -> NDArray[np.float64]:
    """The centres at random addresses ten levels down, with a little noise."""
    rng = np.random.default_rng(0)
    centres = cg.Field(rule, root=[0, 0], scale=0.48).decode(rng.integers(3, size=(N_POINTS, 10)))
    return (centres + NOISE * rng.normal(size=centres.shape)).round(4)


def main(root: Path) -> None:
    """Write ``data/`` and ``docs/picture.png`` under ``root``."""
    data, docs = root / "data", root / "docs"
    for folder in (data, docs):
        folder.mkdir(parents=True, exist_ok=True)
    points = sample()
    np.savetxt(data / "points.csv", points, fmt="%.4f", delimiter=",", header="x,y", comments="")
    seen = cg.cluster(points, k=3, depth=OBSERVED)
    field = cg.fit(seen, "gp")
    cg.save(field, data / "field.cfgraph")
    cg.write_graphml(field.rollout(4), data / "field.graphml")
    with tempfile.TemporaryDirectory() as demo:
        cli.main(["demo", "--out", demo])
        shutil.copy(Path(demo, "fractal.csv"), data)
        with Image.open(Path(demo, "demo.png")) as image:  # A palette halves the size of the file.
            small = image.convert("RGB").quantize(256, Image.Quantize.MEDIANCUT, kmeans=1)
    small.save(docs / "picture.png", optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).resolve().parents[1])
    main(parser.parse_args().out)
