"""What the commands write."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import cfgraph as cg
from cfgraph.errors import InputError, MissingFileError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def check_outputs(source: str | Path, **outputs: str | Path | None) -> None:
    """Refuse now what would fail, or destroy another file, only after the work is done."""
    taken = {Path(source).expanduser().resolve(): "the input"}
    for name, output in outputs.items():
        if output is None:
            continue
        option, path = f"--{name}", Path(output).expanduser().resolve()
        if path in taken:
            raise InputError(f"{option} would overwrite {taken[path]}, {output}; use another name")
        if path.is_dir():
            raise InputError(f"{option} must name a file, but {output} is a folder")
        if not path.parent.is_dir():
            raise MissingFileError(f"{option}: there is no folder {Path(output).parent}")
        taken[path] = option


def write_picture(figure: Figure, path: Path) -> None:
    """Save a figure, all or nothing, in the format that the file name gives."""
    from cfgraph._base import files

    with files.writing(path) as stream:
        figure.savefig(stream, format=path.suffix[1:].lower(), dpi=150)
    print(f"Wrote {path}")


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Save a table's columns as CSV."""
    from cfgraph._base.tables import write_csv

    write_csv(frame, path)
    print(f"Wrote {path}: {len(frame):,} rows")


def write_graph(
    h: cg.Hierarchy,
    path: Path,
    *,
    cells: bool = False,
    draw: bool = False,
    color: str | None = None,
) -> None:
    """Save a hierarchy as GraphML."""
    cg.write_graphml(h, path, cells=cells, draw=draw, color=color)
    print(f"Wrote {path}: {len(h):,} nodes, depth {h.depth}")
