"""The real data sets, which are not part of the project.

docs/background/results.md lists their sources.
"""

import sys
from pathlib import Path

import numpy as np

import cfgraph as cg
from cfgraph._base.types import Floats

_FILES = {
    "cities": "points/cities.csv",
    "earthquakes": "points/earthquakes.csv",
    "Fashion-MNIST": "embeddings/fashion_mnist_pca50.npy",
    "CIFAR-10": "embeddings/cifar10_dinov2.npy",
}


def load(data: Path | None, name: str) -> Floats | None:
    """One data set, or ``None``, with a notice, if it is not at hand."""
    if data is None or not (path := data / _FILES[name]).exists():
        print(f"skipped {name}: needs {_FILES[name]} in the --data folder", file=sys.stderr)
        return None
    if path.suffix == ".csv":
        columns = ["longitude", "latitude"] if name == "cities" else ["Longitude", "Latitude"]
        return cg.read_points(path, columns=columns)
    return np.load(path).astype(np.float64)
