"""Cell weights: in the plane against a Shapely loop, and in 384 dimensions against 4."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import shapely

import cfgraph as cg
from benchmarks._harness import Row, race
from cfgraph._base.types import Floats
from cfgraph.cells import Cells
from cfgraph.tree import Tree


def run(data: Path | None) -> Iterator[Row]:
    h = cg.fields.matched_cfg(0).rollout(9)
    ours, theirs = (partial(f, h, h.centres) for f in (_gaps, _shapely_gaps))
    np.testing.assert_allclose(ours(), theirs(), atol=1e-3 * h.radius)  # Its disc is a polygon.
    fast, slow = race(ours, theirs)
    yield Row("Planar cell weights, depth 9", "A Shapely loop", fast, slow, 1 / 20)

    h = cg.fields.matched_cfg(0, dim=3).rollout(6)
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(384, 3)))[0]
    high = partial(_gaps, h, h.centres @ axes.T)
    low = partial(_gaps, h, np.pad(h.centres, [(0, 0), (0, 1)]))
    np.testing.assert_allclose(high(), low(), rtol=1e-6, atol=1e-12)
    wide, narrow = race(high, low)
    yield Row("Cell weights of a 3-D tree in 384 dimensions", "The same in 4", wide, narrow, 3)


def _gaps(h: cg.Hierarchy, centres: Floats) -> Floats:
    return Cells(Tree(h.parents), centres, h.radius, 2).gaps


def _shapely_gaps(h: cg.Hierarchy, centres: Floats) -> Floats:
    """Cut each parent by half-planes, and like us do nothing below an empty cell."""
    first_child = Tree(h.parents).first_child
    cells = {0: shapely.Point(centres[0]).buffer(h.radius, quad_segs=64)}
    gaps = np.append(0, np.full(len(centres) - 1, np.nan))
    square = 4 * h.radius * np.array([1j, 1j - 1, -1j - 1, -1j])
    points = (centres @ [1, 1j]).tolist()
    for node, parent in enumerate(h.parents.tolist()):
        if parent not in cells:
            continue
        cell = cells[parent]
        for rival in range(first_child[parent], first_child[parent + 1]):
            if step := points[rival] - points[node]:
                corners = points[node] + step / 2 + square * (step / abs(step))
                cell = cell.intersection(shapely.polygons(corners.view(float).reshape(4, 2)))
        if not cell.is_empty:
            cells[node], gaps[node] = cell, cell.hausdorff_distance(cells[parent])
    return gaps
