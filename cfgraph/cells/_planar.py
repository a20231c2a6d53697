"""Exact cells in the Euclidean plane, and on a line, where all norms agree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cfgraph._base.memory import chunks
from cfgraph._base.types import Floats, Ints
from cfgraph.cells import _boundary
from cfgraph.cells._geometry import Geometry
from cfgraph.cells._layout import Layout
from cfgraph.tree import ranges

_FIRST = np.zeros(1, dtype=np.int64)


class Boundaries(NamedTuple):
    """The boundaries of several cells, end to end. See :mod:`cfgraph.cells._boundary`."""

    corners: Floats
    offsets: Ints


class Planar(Geometry[Floats]):
    """A cell is its boundary, and whole levels are cut at once."""

    def shape(self, node: int) -> Floats | None:
        own, rivals = self.layout.contests(self.layout.path(node))
        corners, _ = self._cut(self._ball(), _FIRST, own, rivals, np.array([0, len(own)]))
        return corners if len(corners) else None

    def survey(self, measure: bool) -> Floats:
        gaps = np.full(len(self.layout.tree), np.nan)
        gaps[0] = 0
        for nodes, parts, wholes, sources in self._sweep():
            if measure:
                gaps[nodes] = _boundary.gaps_all(*wholes, sources, *parts, self.layout.reach)
            else:
                gaps[nodes[np.diff(parts.offsets) > 0]] = 0
        return gaps * self.layout.unit

    def farthest(self, shape: Floats, other: Layout, target: Floats) -> float:
        shift, ratio = self.layout.seen_from(other)
        dx, dy = np.append(shift, 0.0)[:2]
        return _boundary.farthest(shape, self.layout.reach, target, other.reach, dx, dy, ratio)

    def outlines(self, nodes: Ints, segments: int) -> tuple[Floats, Ints]:
        found = [(_FIRST, self._ball())]
        found += [step[:2] for step in self._sweep(self.layout.with_ancestors(nodes))]
        reached = np.concatenate([batch for batch, _ in found])
        counts = np.concatenate([np.diff(parts.offsets) for _, parts in found])
        corners = np.concatenate([parts.corners for _, parts in found])
        order = np.argsort(reached)
        rows = order[reached.searchsorted(nodes, "right", order) - 1]
        sizes = np.where(reached[rows] == nodes, counts[rows], 0)  # Below an empty cell otherwise.
        chosen = corners[ranges((np.cumsum(counts) - counts)[rows], sizes)]
        return _flatten(Boundaries(chosen, np.append(0, np.cumsum(sizes))), segments)

    def _ball(self) -> Boundaries:
        r = self.layout.reach
        if r == 0:
            corners = [[0.0, 0, 0]]
        elif self.layout.dim == 1:
            corners = [[-r, 0, 0], [r, 0, 0]]
        else:
            corners = [[r, 0, 1], [0, r, 1], [-r, 0, 1], [0, -r, 1]]
        return Boundaries(np.array(corners), np.array([0, len(corners)]))

    def _cut(
        self, wholes: Boundaries, sources: Ints, own: Ints, rivals: Ints, runs: Ints
    ) -> Boundaries:
        layout = self.layout
        lines = np.zeros((len(own), 3))
        lines[:, : layout.dim], lines[:, 2] = layout.bisectors(own, rivals)
        parts = _boundary.cut_all(*wholes, sources, lines, runs, layout.reach, layout.slack)
        return Boundaries(*parts)

    def _sweep(
        self, wanted: Ints | None = None
    ) -> Iterator[tuple[Ints, Boundaries, Boundaries, Ints]]:
        """Yield nodes, their cells, their parents' cells, and which of those each was cut from.

        Goes depth first in batches, so that no whole level is held, and stops at empty cells.
        """
        stack = [(_FIRST, self._ball())]
        while stack:
            parents, wholes = stack.pop()
            first, count = self.layout.children(parents)
            count[np.diff(wholes.offsets) == 0] = 0
            children, sources = ranges(first, count), np.repeat(np.arange(len(parents)), count)
            if wanted is not None:
                keep = wanted[wanted.searchsorted(children, "right") - 1] == children
                children, sources = children[keep], sources[keep]
            for rows in chunks(len(children), 256 * int(count.max())):
                nodes = children[rows]
                own, rivals = self.layout.contests(nodes)
                runs = np.append(own.searchsorted(nodes), len(own))
                parts = self._cut(wholes, sources[rows], own, rivals, runs)
                yield nodes, parts, wholes, sources[rows]
                stack.append((nodes, parts))


def _flatten(cells: Boundaries, segments: int) -> tuple[Floats, Ints]:
    """Replace each arc by chords, at least two, of at most ``1 / segments`` of a turn."""
    corners, offsets = cells
    points = corners[:, 0] + 1j * corners[:, 1]
    arcs = np.flatnonzero(corners[:, 2])
    owner = offsets.searchsorted(arcs, "right")
    following = np.where(arcs + 1 < offsets[owner], arcs + 1, offsets[owner - 1])
    angles, pieces = np.zeros(len(points)), np.ones(len(points), dtype=np.int64)
    angles[arcs] = np.angle(points[following] / points[arcs])
    pieces[arcs] = np.maximum(np.ceil(angles[arcs] / (2 * np.pi) * segments), 2)
    turns = np.repeat(angles / pieces, pieces) * ranges(np.zeros_like(pieces), pieces)
    vertices = np.repeat(points, pieces) * np.exp(1j * turns)
    return np.column_stack([vertices.real, vertices.imag]), np.append(0, np.cumsum(pieces))[offsets]
