"""Cell weights by dimension and by the width of a family, and the quotient that rests on them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import shapely

import cfgraph as cg
from benchmarks._harness import Row, race
from cfgraph._base.types import Floats
from cfgraph.cells import Cells
from cfgraph.tree import Tree


def run(data: Path | None) -> Iterator[Row]:
    yield from _dimensions()
    yield from _stars()
    yield _quotient()


def _dimensions() -> Iterator[Row]:
    h = cg.fields.matched_cfg(0).rollout(9)
    ours, theirs = (partial(f, h, h.centres) for f in (_gaps, _shapely_gaps))
    np.testing.assert_allclose(ours(), theirs(), atol=1e-3 * h.radius)  # Its disc is a polygon.
    fast, slow = race(ours, theirs)
    yield Row("Planar cell weights, depth 9", "A Shapely loop", fast, slow, 1 / 20)

    for name in ("matched_cfg", "admissible_cfg"):
        trees = [getattr(cg.fields, name)(0, dim=dim).rollout(9) for dim in (3, 2)]
        solid, flat = race(*(partial(_gaps, h, h.centres) for h in trees))
        yield Row(
            f"Exact cell weights in 3-D, `{name}`, depth 9", "The same in 2-D", solid, flat, 15
        )

    h = cg.fields.matched_cfg(0, dim=3).rollout(6)
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(384, 3)))[0]
    high = partial(_gaps, h, h.centres @ axes.T)
    low = partial(_gaps, h, np.pad(h.centres, [(0, 0), (0, 1)]))
    np.testing.assert_allclose(high(), low(), rtol=1e-6, atol=1e-12)
    wide, narrow = race(high, low)
    yield Row("Cell weights of a 3-D tree in 384 dimensions", "The same in 4", wide, narrow, 3)


def _stars() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    plane, space = rng.normal(size=(4000, 2)), rng.normal(size=(4000, 3))
    circle = plane / np.linalg.norm(plane, axis=1, keepdims=True)
    for where, points in ("in the plane", plane), ("on a circle", circle), ("in 3-D", space):
        large, small = race(partial(_survey_star, points), partial(_survey_star, points[:400]))
        work = f"Cell weights and `admissibility` of a star of 4,000 {where}"
        yield Row(work, "A star of 400", large, small, 20)


def _survey_star(points: Floats) -> None:
    h = cg.Hierarchy.from_levels([0 * points[:1], points])
    cg.diameter(h, "cell")
    cg.admissibility(h)


def _quotient() -> Row:
    field = cg.fields.ifs("cantor")
    q = cg.quotient(field.rollout(8))
    nodes, edges = list(q.nodes(data=True)), list(q.edges(data=True))

    def assemble() -> nx.DiGraph:
        graph = nx.DiGraph()
        graph.add_nodes_from(nodes)
        graph.add_edges_from(edges)
        return graph

    fresh = [field.rollout(8) for _ in range(3)]  # A hierarchy keeps its cells.
    ours, theirs = race(lambda: cg.quotient(fresh.pop()), assemble, repeats=len(fresh))
    work = f"`quotient` of the Cantor field, {len(q):,} nodes"
    return Row(work, "NetworkX, given the finished nodes and edges", ours, theirs, 1)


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
