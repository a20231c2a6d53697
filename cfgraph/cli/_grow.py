"""Look for a rule in some points, grow it, and write the result as GraphML."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

import cfgraph as cg
from cfgraph.cli import _output, _points, _verdicts
from cfgraph.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cfgraph._base.types import Floats

_PICTURES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
_K, _MOST_HELD_OUT = 3, 4000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _points.add_arguments(parser)
    parser.add_argument(
        "--lonlat", action="store_true", help="the points are longitudes and latitudes, in degrees"
    )
    add = parser.add_argument_group("learning").add_argument
    add(
        "-k",
        type=number_or_auto,
        default=_K,
        help="children of each node (%(default)s), or auto to let the search for maps choose",
    )
    add("--observed", type=int, default=4, help="levels to learn from (%(default)s)")
    add("--depth", type=int, help="depth to grow to (three more than observed)")
    add(
        "--predictor",
        help="auto, stay, average, constant, affine, gp, mlp, bottleneck, gnn, memoriser, nested "
        "or resample; or points, which trains on the points themselves and builds no tree first. "
        "By default, nested maps are sought in the points, and auto is used if there are none",
    )
    add("--splitter", choices=("kmeans", "scp"), default="kmeans", help="(%(default)s)")
    add("--seed", type=int, default=0, help="(%(default)s)")
    add("--device", help="cpu (the default) or cuda")
    add = parser.add_argument_group("output").add_argument
    add("--out", type=Path, default="field.graphml", help="the GraphML file (%(default)s)")
    add("--cells", action="store_true", help="include Voronoi cells and their weights in it")
    add("--draw", action="store_true", help="include a layout, sizes and colours for Gephi in it")
    add("--picture", type=Path, help="also draw the field over the points (.png, .pdf or .svg)")
    add("--addresses", type=Path, help="also write each input row's address, as CSV")
    add("--save", type=Path, help="also save the field itself, for cfgraph.load")


def number_or_auto(word: str) -> int | None:
    """Parse ``-k``. argparse shows this function's name when it fails."""
    return None if word == "auto" else int(word)


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    _check(args)
    views, names = _points.read(args)
    points = pd.DataFrame(views[0] if views.ndim == 3 else views, columns=names, copy=False)
    depth = args.observed + 3 if args.depth is None else args.depth
    if args.predictor == "points":
        field = _quantiser(points.to_numpy(), args)
    elif (found := _nested_maps(points, args)) is None:
        field = _from_tree(views if views.ndim == 3 else points, depth, args)
    else:
        field = found
        if args.k is None and args.depth is None:  # As many leaves as with the usual K.
            depth = round(depth * math.log(_K, field.k))
    if args.save:  # First, so that the training is kept even if the rollout is refused.
        cg.save(field, args.save)
        print(f"Wrote {args.save}")
    grown = field.rollout(depth, device=args.device)
    _output.write_graph(grown, args.out, cells=args.cells, draw=args.draw)
    if args.addresses:
        _write_addresses(field, points, depth, args)
    if args.picture:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(9, 7), layout="compressed")
        cg.plot.hierarchy(grown, points=points, ax=figure.subplots())
        _output.write_picture(figure, args.picture)


def _check(args: argparse.Namespace) -> None:
    """Find mistakes in the options before any long work."""
    from cfgraph._base import checks, devices
    from cfgraph.predictors import PREDICTORS

    if args.k is not None:
        checks.integer("-k", args.k, 2)
    elif args.predictor is not None or args.lonlat:
        raise InputError("-k auto works only without --predictor and --lonlat; give a number")
    checks.integer("--observed", args.observed, 1)
    checks.integer("--depth", args.depth or 0)
    checks.integer("--seed", args.seed, 0, 2**32 - 1)
    if args.predictor is not None:
        checks.choice("--predictor", args.predictor, (*PREDICTORS, "points"))
    if args.lonlat and args.predictor == "points":
        raise InputError("--predictor points does not work on the globe; leave out --lonlat")
    devices.resolve(args.device)
    if args.picture and args.picture.suffix.lower() not in _PICTURES:
        raise InputError(f"--picture must end in .png, .pdf or .svg; got {args.picture}")
    outputs = {name: getattr(args, name) for name in ("out", "picture", "addresses", "save")}
    _output.check_outputs(args.points, **outputs)


def _nested_maps(points: pd.DataFrame, args: argparse.Namespace) -> cg.Field | None:
    """The field whose limit is the cloud, if one was wanted and found."""
    from cfgraph.predictors import MOST_DIMENSIONS

    if args.predictor is not None or args.lonlat:
        return None
    if points.shape[1] > MOST_DIMENSIONS and args.k is not None:
        return None
    print("Looking for nested maps in the points...", flush=True)
    try:
        field = cg.fit_points(points, args.k, seed=args.seed)
    except InputError as error:
        print(f"Nested maps were not sought: {error}.")
        return None
    print(field.verdict)
    if field.verdict:
        return field
    print("Looking for a rule in a tree of clusters instead...", flush=True)
    return None


def _from_tree(points: Floats | pd.DataFrame, depth: int, args: argparse.Namespace) -> cg.Field:
    k, predictor = args.k or _K, args.predictor or "auto"
    how = {"seed": args.seed, "device": args.device}
    seen = cg.cluster(points, k, args.observed, splitter=args.splitter, lonlat=args.lonlat, **how)
    if seen.depth == 0:
        raise InputError(f"{args.points} has too few distinct points to split {k} ways")
    print(f"Clustered into {len(seen):,} nodes, depth {seen.depth}, scale {seen.scale:.3g}")
    field = cg.fit(seen, predictor, **how)
    found = _verdicts.print_test(seen, field, predictor, **how)
    if not found and predictor != "resample" and depth > seen.depth:
        _verdicts.print_advice(points.shape[-2], k, seen.depth)
    return field


def _quantiser(points: Floats, args: argparse.Namespace) -> cg.Field:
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
    before, after = report["mse"].iloc[-2:]
    removed = 1 - after / before if before else 0
    print(
        f"The first untrained level removes {removed:.1%} of the squared error. That measures a "
        "code for the points, and is no evidence of a rule."
    )
    return field


def _write_addresses(
    field: cg.Field, points: pd.DataFrame, depth: int, args: argparse.Namespace
) -> None:
    import pandas as pd

    columns = [f"level_{level + 1}" for level in range(depth)]
    table = pd.DataFrame(field.encode(points, depth, device=args.device), columns=columns)
    _output.write_table(table.reset_index(names="row"), args.addresses)
