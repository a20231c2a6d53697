"""Rerun the paper's tables and figures, beside cfgraph's own predictors.

Each writes a CSV file and a picture. Finished runs are kept, so an interrupted command resumes.
"""

import argparse
import dataclasses
from pathlib import Path

from cfgraph.cli import _output
from cfgraph.errors import InputError

_SYNTHETIC = (
    "figure2",
    "table1",
    "table3",
    "figure3",
    "figure6",
    "figure7",
    "figure8",
    "figure9",
    "figure10",
    "figure11",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "names",
        nargs="+",
        choices=(*_SYNTHETIC, "table2", "all"),
        metavar="NAME",
        help=f"{', '.join(_SYNTHETIC)}; all of those; or table2, which also draws Figure 4",
    )
    add("--out", type=Path, default="cfgraph-results", help="folder to write to (%(default)s)")
    add("--quick", action="store_true", help="one trial and a hundredth of the training")
    add("--trials", type=int, help="run at most this many trials")
    add("--device", help="cpu (the default) or cuda")
    add = parser.add_argument_group("table2").add_argument
    add("--embeddings", type=Path, help="a .npy file, (n, d) or (2, n, d) for two views")
    add("--encoder", default="not stated", help="the model that made them, for the report")
    add("--splitter", choices=("scp", "kmeans"), default="scp", help="(%(default)s)")


def run(args: argparse.Namespace) -> None:
    from cfgraph import experiments
    from cfgraph._base import checks, devices
    from cfgraph.io import read_point_file

    devices.resolve(args.device)
    trials = None if args.trials is None else checks.integer("--trials", args.trials, 1)
    effort = experiments.Effort(args.quick, trials)
    names = [name for name in _SYNTHETIC if name in args.names or "all" in args.names]
    chosen = [experiments.synthetic(name, effort) for name in names]
    if "table2" in args.names:
        if args.embeddings is None:
            raise InputError("table2 needs --embeddings FILE; cfgraph embed makes one")
        points, _ = read_point_file(args.embeddings, views=True)
        setting = args.embeddings, args.encoder, args.splitter
        chosen.append(experiments.embeddings(points, *setting, effort, args.device))

    for experiment in chosen:
        if args.quick:
            experiment = dataclasses.replace(experiment, title=f"{experiment.title} (quick run)")
        stem = f"{experiment.name}-quick" if args.quick else experiment.name
        results = experiments.run(experiment, args.out, args.device)
        summary = experiment.summarise(results)
        print(f"\n== {experiment.name}: {experiment.title}\n{experiments.as_text(summary)}")
        if experiment.name.startswith("table2"):
            print(f"\n{experiments.table2_as_printed()}")
        rows = summary.assign(setting=experiment.title).reset_index()
        _output.write_table(rows, args.out / f"{stem}.csv")
        _output.write_picture(experiment.draw(results), args.out / f"{stem}.png")
