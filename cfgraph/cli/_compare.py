"""Compare a hierarchy's truncations with the whole, under the three metrics."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import cfgraph as cg
from cfgraph.cli import _output
from cfgraph.errors import InputError

if TYPE_CHECKING:
    import networkx as nx

_GRAPHML = (".graphml", ".graphmlz", ".gz", ".xml")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="GraphML, or a hierarchy or field that cfgraph.save wrote")
    add("--depths", type=_depths, help="the truncations, as in 2,4,6 (all)")
    add("--metrics", default="tree,pt,cell", help="(%(default)s)")
    add("--depth", type=int, help="how deep the whole is (all of a hierarchy; a field needs it)")
    add("--out", type=Path, help="also write the table as CSV")


def run(args: argparse.Namespace) -> None:
    _output.check_outputs(args.file, out=args.out)
    h = _read(args.file, args.depth)
    table = cg.compare_depths(h, args.depths, [name.strip() for name in args.metrics.split(",")])
    print(f"Truncations against all {len(h):,} nodes; tail_bound is against the completion")
    print(table.to_string(index=False, float_format="{:.4g}".format))
    if not table.attrs["certified"]:
        print("The cell rows are estimates: in this space, cell weights are searched for.")
    if args.out:
        _output.write_table(table, args.out)


def _read(path: Path, depth: int | None) -> nx.DiGraph:
    content = cg.read_graphml(path) if path.suffix.lower() in _GRAPHML else cg.load(path)
    if isinstance(content, cg.Field):
        if depth is None:
            raise InputError(f"{path} holds a field, which has no last level; pass --depth")
        return content.rollout(depth)
    if depth is None:
        return content
    is_hierarchy = isinstance(content, cg.Hierarchy)
    return (content if is_hierarchy else cg.Hierarchy.from_networkx(content)).truncate(depth)


def _depths(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected integers, as in 2,4,6; got {text!r}") from None
