"""Recover a fractal, continue a neuron and cluster a table, and draw all three, with no download.

The fractal and the neurons are simulated. The table is scikit-learn's set of handwritten digits.
"""

import argparse
from pathlib import Path

from cfgraph.cli import _output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default="cfgraph-demo", help="folder to write to (%(default)s)"
    )


def run(args: argparse.Namespace) -> None:
    from cfgraph.cli._demo import _fractal, _neuron, _picture, _table

    args.out.mkdir(parents=True, exist_ok=True)
    columns = [part.run(args.out) for part in (_fractal, _neuron, _table)]
    _output.write_picture(_picture.draw(columns), args.out / "demo.png")
