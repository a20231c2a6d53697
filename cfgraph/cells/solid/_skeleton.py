"""Compiled cutting of one cell in space: a ball about the origin, cut by half-spaces.

A *skeleton* is two tables. ``planes`` has a row for each face: a unit normal ``n``, the ``OFFSET``
with ``n @ x <= offset`` in the cell, and whether the face is ``CURVED``, that is, reaches the
sphere. ``edges`` has a row for each straight edge: the ``FOOT`` of its line (the point nearest to
the origin), its unit ``DIRECTION``, the distances from the foot of its ``LOW`` and ``HIGH`` ends,
and the rows of its two planes. Arcs and patches of the sphere are whatever the planes leave.

Nothing records how edges join, so there is no structure for rounding to break. Each edge is kept
until it passes a plane by ``slack``: edges overlap rather than leave a gap, and a cell without
volume keeps its own. Many skeletons are stored end to end, with offsets.
"""

import math

import numpy as np

from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.cells.solid._vectors import Vector, across, cross, dot, read, step, times, write

NORMAL, OFFSET, CURVED, _MARK, PLANE_WIDTH = 0, 3, 4, 5, 6
FOOT, DIRECTION, LOW, HIGH, FIRST_PLANE, SECOND_PLANE, EDGE_WIDTH = 0, 3, 6, 7, 8, 9, 10


@compiled()
def cut_all(
    planes: Floats,
    edges: Floats,
    offsets: Ints,
    sources: Ints,
    cuts: Floats,
    cut_offsets: Ints,
    radius: float,
    slack: float,
) -> tuple[Floats, Floats, Ints, Bools]:
    """Cut skeleton ``sources[i]`` by the ``i``-th run of ``cuts``, for each ``i``.

    ``offsets`` has a column for planes and one for edges. A cut is a normal and an offset. The
    last result tells which cells are not empty.
    """
    n = len(sources)
    new_planes, new_edges = np.empty((8 * n, PLANE_WIDTH)), np.empty((16 * n, EDGE_WIDTH))
    ends, present = np.empty((n + 1, 2), np.int64), np.empty(n, np.bool_)
    p = e = ends[0, 0] = ends[0, 1] = 0
    for i in range(n):
        # Copy the whole to the end of the results, and cut it there.
        source = sources[i]
        n_planes = offsets[source + 1, 0] - offsets[source, 0]
        n_edges = offsets[source + 1, 1] - offsets[source, 1]
        new_planes = with_room(new_planes, p + n_planes + cut_offsets[i + 1] - cut_offsets[i])
        new_edges = with_room(new_edges, e + n_edges)
        _copy(planes, offsets[source, 0], new_planes, p, n_planes)
        _copy(edges, offsets[source, 1], new_edges, e, n_edges)
        present[i] = True
        for j in range(cut_offsets[i], cut_offsets[i + 1]):
            normal, offset = read(cuts, j, NORMAL), cuts[j, OFFSET]
            own_planes, own_edges = new_planes[p : p + n_planes], new_edges[e : e + n_edges]
            if _passes(own_planes, own_edges, normal, offset + 2 * slack, radius, slack):
                new_edges = with_room(new_edges, e + n_edges + n_planes)
                own_planes = new_planes[p : p + n_planes + 1]
                write(own_planes, n_planes, NORMAL, normal)
                own_planes[n_planes, OFFSET] = offset
                n_edges = _cut(own_planes, new_edges[e:], n_edges, radius, slack)
                n_planes = _drop_planes(own_planes, new_edges[e : e + n_edges], radius, slack)
                if not n_planes:
                    present[i] = False
                    break
        p, e = p + n_planes, e + n_edges
        ends[i + 1, 0], ends[i + 1, 1] = p, e
    return new_planes[:p], new_edges[:e], ends, present


@subroutine()
def within(planes: Floats, x: Vector, slack: float) -> bool:
    """Whether a point is in all the half-spaces."""
    for i in range(len(planes) - 1, -1, -1):  # The latest cuts are the likeliest to refuse it.
        if dot(read(planes, i, NORMAL), x) > planes[i, OFFSET] + slack:
            return False
    return True


@subroutine()
def end_of(edges: Floats, edge: int, end: int) -> Vector:
    """The ``LOW`` or ``HIGH`` end of an edge."""
    return step(read(edges, edge, FOOT), edges[edge, end], read(edges, edge, DIRECTION))


@subroutine()
def circle_of(planes: Floats, plane: int, radius: float) -> tuple[Vector, float]:
    """The centre and radius of the circle where a plane meets the sphere."""
    offset = planes[plane, OFFSET]
    square = (radius - offset) * (radius + offset)
    return times(offset, read(planes, plane, NORMAL)), math.sqrt(max(square, 0.0))


@subroutine()
def on_sphere(x: Vector, radius: float) -> bool:
    """Whether a point of the ball may be on its sphere. Saying so wrongly costs only time."""
    return dot(x, x) >= (1 - 1e-9) * radius * radius


@subroutine(allocates=True)
def with_room(table: Floats, n_rows: int) -> Floats:
    """The table, or a longer copy if it has fewer than ``n_rows``."""
    if n_rows <= len(table):
        return table
    longer = np.empty((2 * n_rows, table.shape[1]))
    _copy(table, 0, longer, 0, len(table))
    return longer


@subroutine()
def _passes(
    planes: Floats, edges: Floats, normal: Vector, offset: float, radius: float, slack: float
) -> bool:
    """Whether the cell reaches beyond a plane: at a corner, or the top of a circle or the ball."""
    for i in range(len(edges)):
        if max(dot(normal, end_of(edges, i, LOW)), dot(normal, end_of(edges, i, HIGH))) > offset:
            return True
    for i in range(len(planes)):
        if planes[i, CURVED]:
            centre, size = circle_of(planes, i, radius)
            top = step(centre, size, across(read(planes, i, NORMAL), normal))
            if dot(normal, top) > offset and within(planes, top, slack):
                return True
    return radius * dot(normal, normal) > offset and within(planes, times(radius, normal), slack)


@subroutine()
def _cut(planes: Floats, edges: Floats, n_edges: int, radius: float, slack: float) -> int:
    """Trim the edges at the last plane, and add those of its face. Returns their number."""
    last = len(planes) - 1
    normal, offset = read(planes, last, NORMAL), planes[last, OFFSET]
    for i in range(last):  # Mark the faces that the plane can meet.
        planes[i, _MARK] = planes[i, CURVED]
    kept = 0
    for i in range(n_edges):
        height = dot(normal, read(edges, i, FOOT)) - offset
        slope = dot(normal, read(edges, i, DIRECTION))
        low, high = edges[i, LOW], edges[i, HIGH]
        if height + max(slope * low, slope * high) > -slack:
            planes[int(edges[i, FIRST_PLANE]), _MARK] = 1
            planes[int(edges[i, SECOND_PLANE]), _MARK] = 1
            low, high = _trimmed(low, high, height - slack, slope)
        if low <= high:
            if kept < i:
                _copy(edges, i, edges, kept, 1)
            edges[kept, LOW], edges[kept, HIGH] = low, high
            kept += 1
    for i in range(last):
        if planes[i, _MARK]:
            foot, direction, low, high = _edge_between(planes, i, last, radius, slack)
            if low <= high:
                write(edges, kept, FOOT, foot)
                write(edges, kept, DIRECTION, direction)
                edges[kept, LOW], edges[kept, HIGH] = low, high
                edges[kept, FIRST_PLANE], edges[kept, SECOND_PLANE] = i, last
                kept += 1
    return kept


@subroutine(error_model="numpy")
def _edge_between(
    planes: Floats, first: int, second: int, radius: float, slack: float
) -> tuple[Vector, Vector, float, float]:
    """The line where two planes meet, and its part in the cell: none if ``low > high``."""
    normal, other = read(planes, first, NORMAL), read(planes, second, NORMAL)
    centre, outward = times(planes[first, OFFSET], normal), across(normal, other)
    foot = step(
        centre, (planes[second, OFFSET] - dot(other, centre)) / dot(other, outward), outward
    )
    direction = cross(normal, outward)
    if not dot(foot, foot) <= (radius + slack) ** 2:  # Parallel planes give infinity or NaN.
        return foot, direction, 1.0, 0.0
    high = math.sqrt(max(radius * radius - dot(foot, foot), 0.0))
    low = -high
    for i in range(len(planes) - 1, -1, -1):
        if i != first and i != second:
            rival = read(planes, i, NORMAL)
            height = dot(rival, foot) - planes[i, OFFSET]
            low, high = _trimmed(low, high, height - slack, dot(rival, direction))
            if low > high:
                break
    return foot, direction, low, high


@subroutine(error_model="numpy")
def _trimmed(low: float, high: float, height: float, slope: float) -> tuple[float, float]:
    """The part of an interval where ``height + slope * t <= 0``."""
    low_out, high_out = height + slope * low > 0, height + slope * high > 0
    if low_out and high_out:
        return 1.0, 0.0
    if low_out:
        return min(-height / slope, high), high
    if high_out:
        return low, max(-height / slope, low)
    return low, high


@subroutine()
def _drop_planes(planes: Floats, edges: Floats, radius: float, slack: float) -> int:
    """Keep the planes that still have a face. Returns their number, or 0 for an empty cell."""
    for i in range(len(planes)):
        planes[i, _MARK] = planes[i, CURVED] = 0
    for i in range(len(edges)):
        curved = on_sphere(end_of(edges, i, LOW), radius)
        curved |= on_sphere(end_of(edges, i, HIGH), radius)
        for side in range(FIRST_PLANE, SECOND_PLANE + 1):
            plane = int(edges[i, side])
            planes[plane, _MARK] = 1
            if curved:
                planes[plane, CURVED] = 1
    present = len(edges) > 0
    for i in range(len(planes)):  # A face without edges is a whole disc, or nothing.
        offset = planes[i, OFFSET]
        may_be_disc = not planes[i, _MARK] and abs(offset) <= radius + slack
        if may_be_disc and within(planes, times(offset, read(planes, i, NORMAL)), slack):
            planes[i, _MARK] = planes[i, CURVED] = 1
            present = True
    if not present:
        return 0
    planes[-1, _MARK] = 1  # It took something away, even if what is left only grazes it.
    kept = 0
    for i in range(len(planes)):  # The mark becomes the new row, and -1 for those that go.
        stays = planes[i, _MARK] > 0
        planes[i, _MARK] = kept if stays else -1
        kept += stays
    if kept < len(planes):
        for i in range(len(edges)):
            for side in range(FIRST_PLANE, SECOND_PLANE + 1):
                edges[i, side] = planes[int(edges[i, side]), _MARK]
        for i in range(len(planes)):
            if planes[i, _MARK] >= 0:
                _copy(planes, i, planes, int(planes[i, _MARK]), 1)
    return kept


@subroutine()
def _copy(source: Floats, start: int, target: Floats, at: int, n_rows: int) -> None:
    # Slice assignment is slow to compile.
    for i in range(n_rows):
        for j in range(source.shape[1]):
            target[at + i, j] = source[start + i, j]
