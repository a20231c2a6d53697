"""Cluster points, learn the rule, and write the grown field as GraphML."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import cfgraph as cg
from cfgraph.cli import _output, _points
from cfgraph.errors import InputError

if TYPE_CHECKING:
    from cfgraph._base.types import Floats

_PICTURES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
_MOST_HELD_OUT = 4000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _points.add_arguments(parser)
    add = parser.add_argument_group("learning").add_argument
    add("-k", type=int, default=3, help="children of each node (%(default)s)")
    add("--observed", type=int, default=4, help="levels to learn from (%(default)s)")
    add("--depth", type=int, help="depth to grow to (three more than observed)")
    add(
        "--predictor",
        default="auto",
        help="auto (the default), stay, average, constant, affine, gp, mlp, bottleneck, gnn or "
        "memoriser; or points, which trains on the points themselves and builds no tree first",
    )
    add("--splitter", choices=("kmeans", "scp"), default="kmeans", help="(%(default)s)")
    add("--seed", type=int, default=0, help="(%(default)s)")
    add("--device", help="cpu (the default) or cuda")
    add = parser.add_argument_group("output").add_argument
    add("--out", type=Path, default="field.graphml", help="the GraphML file (%(default)s)")
    add("--cells", action="store_true", help="include Voronoi cells and their weights in it")
    add("--picture", type=Path, help="also draw the field over the points (.png, .pdf or .svg)")
    add("--addresses", type=Path, help="also write each input row's address, as CSV")
    add("--save", type=Path, help="also save the field itself, for cfgraph.load")


def run(args: argparse.Namespace) -> None:
    _check(args)
    depth = args.observed + 3 if args.depth is None else args.depth
    views = _points.read(args)
    points = views[0] if views.ndim == 3 else views
    field = _from_points(points, args) if args.predictor == "points" else _from_tree(views, args)
    if args.save:  # First, so that the training is kept even if the rollout is refused.
        cg.save(field, args.save)
        print(f"Wrote {args.save}")
    grown = field.rollout(depth, device=args.device)
    _output.write_graph(grown, args.out, cells=args.cells)
    if args.addresses:
        _write_addresses(field, points, depth, args)
    if args.picture:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(9, 7), layout="constrained")
        cg.plot.hierarchy(grown, points=points, ax=figure.subplots())
        _output.write_picture(figure, args.picture)


def _check(args: argparse.Namespace) -> None:
    """Find mistakes in the options before any long work."""
    from cfgraph._base import checks, devices
    from cfgraph.predictors import PREDICTORS

    checks.integer("-k", args.k, 2)
    checks.integer("--observed", args.observed, 1)
    checks.integer("--depth", args.depth or 0)
    checks.integer("--seed", args.seed, 0, 2**32 - 1)
    checks.choice("--predictor", args.predictor, (*PREDICTORS, "points"))
    devices.resolve(args.device)
    if args.picture and args.picture.suffix.lower() not in _PICTURES:
        raise InputError(f"--picture must end in .png, .pdf or .svg; got {args.picture}")
    outputs = {name: getattr(args, name) for name in ("out", "picture", "addresses", "save")}
    _output.check_outputs(args.points, **outputs)


def _from_tree(views: Floats, args: argparse.Namespace) -> cg.Field:
    how = {"seed": args.seed, "device": args.device}
    seen = cg.cluster(views, args.k, args.observed, splitter=args.splitter, **how)
    if seen.depth == 0:
        raise InputError(f"{args.points} has too few distinct points to split {args.k} ways")
    print(f"Clustered into {len(seen):,} nodes, depth {seen.depth}, scale {seen.scale:.3g}")
    field = cg.fit(seen, args.predictor, **how)
    _output.print_backtest(seen, field, args.predictor, **how)
    return field


def _from_points(points: Floats, args: argparse.Namespace) -> cg.Field:
    import numpy as np

    if len(points) < 10:
        raise InputError(f"--predictor points needs 10 rows or more; got {len(points)}")
    rows = np.random.default_rng(args.seed).permutation(len(points))
    held, rest = np.split(points[rows], [min(len(points) // 10, _MOST_HELD_OUT)])
    model = cg.FieldClustering(args.k, args.observed, random_state=args.seed, device=args.device)
    field = model.fit(rest).field_
    report = cg.quantisation_error(field, held, depth=args.observed + 1)
    print(f"Trained to level {args.observed} on {len(rest):,} rows. On the other {len(held):,}:")
    print(report.to_string(float_format="{:.4g}".format))
    # Under stay, the first untrained level would leave the error where it was.
    before, after = report["mse"].iloc[-2:]
    _output.print_verdict(1 - after / before if before else 0.0, args.observed)
    return field


def _write_addresses(field: cg.Field, points: Floats, depth: int, args: argparse.Namespace) -> None:
    import pandas as pd

    columns = [f"level_{level + 1}" for level in range(depth)]
    table = pd.DataFrame(field.encode(points, depth, device=args.device), columns=columns)
    _output.write_table(table.reset_index(names="row"), args.addresses)
