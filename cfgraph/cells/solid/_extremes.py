"""The compiled search of one cell in space for its farthest point from another.

Distance to a convex set is convex, so it peaks at a corner, on an arc, or on a patch of the sphere.
It is smooth outside the set, and there equals the distance to one of the set's corners, lines,
planes or circles. So a peak on an arc or a patch is a peak of the distance to one of those, and
each has at most two. Trying them all is exact. See :mod:`cfgraph.cells._skeleton` for the tables.

An *arc* is a row with the ``CENTRE``, ``AXIS`` and ``SIZE`` (the radius) of its circle, and the
directions of its ``START`` and ``STOP``, which are at most a quarter turn apart.
"""

import math
from typing import TypeAlias

import numpy as np

from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.types import Bools, Floats, Ints
from cfgraph.cells.solid._skeleton import (
    CURVED,
    DIRECTION,
    FIRST_PLANE,
    FOOT,
    HIGH,
    LOW,
    NORMAL,
    OFFSET,
    SECOND_PLANE,
    circle_of,
    end_of,
    on_sphere,
    with_room,
    within,
)
from cfgraph.cells.solid._vectors import (
    ORIGIN,
    Vector,
    across,
    cross,
    dot,
    minus,
    read,
    step,
    times,
    unit,
    write,
)

CENTRE, AXIS, START, STOP, SIZE, _ARC_WIDTH = 0, 3, 6, 9, 12, 13

#: The cell to search: its planes, corners and arcs, the centre and radius of its ball, and a slack.
Source: TypeAlias = tuple[Floats, Floats, Floats, Vector, float, float]
#: The cell to measure from, in a ball about the origin: its planes and edges, radius and slack.
Target: TypeAlias = tuple[Floats, Floats, float, float]

#: Edges pass their planes by the slack, so measuring must forgive a multiple of it.
LENIENCE = 4


@compiled()
def gaps_all(
    planes: Floats,
    edges: Floats,
    offsets: Ints,
    sources: Ints,
    part_planes: Floats,
    part_edges: Floats,
    part_offsets: Ints,
    present: Bools,
    radius: float,
    slack: float,
) -> Floats:
    """The Hausdorff distance from each part to the skeleton that it was cut from; NaN if empty."""
    gaps, slack = np.empty(len(sources)), LENIENCE * slack
    for i in range(len(sources)):
        at = sources[i]
        if i == 0 or at != sources[i - 1]:
            whole = planes[offsets[at, 0] : offsets[at + 1, 0]]
            corners, arcs = rim(whole, edges[offsets[at, 1] : offsets[at + 1, 1]], radius, slack)
        own_planes = part_planes[part_offsets[i, 0] : part_offsets[i + 1, 0]]
        own_edges = part_edges[part_offsets[i, 1] : part_offsets[i + 1, 1]]
        source = (whole, corners, arcs, ORIGIN, radius, slack)
        gaps[i] = farthest(source, (own_planes, own_edges, radius, slack)) if present[i] else np.nan
    return gaps


@compiled()
def rim(planes: Floats, edges: Floats, radius: float, slack: float) -> tuple[Floats, Floats]:
    """The corners and arcs of a skeleton. The ends of arcs count as corners."""
    corners, n_corners = np.empty((2 * len(edges) + 4 * len(planes), 3)), 0
    for i in range(len(edges)):
        for end in range(LOW, HIGH + 1):
            n_corners = _add_corner(corners, n_corners, end_of(edges, i, end), slack)
    arcs, n_arcs = np.empty((8, _ARC_WIDTH)), 0
    angles = np.empty(2 * len(edges) + 5)
    for plane in range(len(planes)):
        if not planes[plane, CURVED]:
            continue
        axis, (centre, size) = read(planes, plane, NORMAL), circle_of(planes, plane, radius)
        east = across(axis, ORIGIN)
        north = cross(axis, east)
        # Break the circle at each quarter turn and at each edge. A piece is then in or out whole.
        for n_angles in range(5):
            angles[n_angles] = (n_angles - 2) * math.pi / 2
        for i in range(len(edges)):
            if edges[i, FIRST_PLANE] == plane or edges[i, SECOND_PLANE] == plane:
                for end in range(LOW, HIGH + 1):
                    x = end_of(edges, i, end)
                    if on_sphere(x, radius):
                        n_angles += 1
                        _insert(angles, n_angles, math.atan2(dot(x, north), dot(x, east)))
        stop = times(-1.0, east)
        for i in range(1, n_angles + 1):
            start, stop = stop, step(times(math.cos(angles[i]), east), math.sin(angles[i]), north)
            if not within(planes, step(centre, size, unit(step(start, 1.0, stop))), slack):
                continue
            arcs = with_room(arcs, n_arcs + 1)
            write(arcs, n_arcs, CENTRE, centre)
            write(arcs, n_arcs, AXIS, axis)
            write(arcs, n_arcs, START, start)
            write(arcs, n_arcs, STOP, stop)
            arcs[n_arcs, SIZE] = size
            n_arcs += 1
            if within(planes, step(centre, size, start), slack):
                corners = with_room(corners, n_corners + 1)
                n_corners = _add_corner(corners, n_corners, step(centre, size, start), slack)
    return corners[:n_corners], arcs[:n_arcs]


@compiled(allocates=False)
def farthest(source: Source, target: Target) -> float:
    """How far the source reaches from the target.

    The target's circles are covered only if both have the same sphere, where the farthest points
    from a circle are those from its plane. Otherwise add their peaks to the source's corners.
    """
    planes, corners, arcs = source[:3]
    best = 0.0
    for i in range(len(corners)):
        best = max(best, _distance(read(corners, i, 0), target))
    for i in range(len(arcs)):
        # An arc lies in the triangle of its ends and the point where their tangents meet.
        start, stop = read(arcs, i, START), read(arcs, i, STOP)
        stretch = arcs[i, SIZE] / (1 + dot(start, stop))
        if _distance(step(read(arcs, i, CENTRE), stretch, step(start, 1.0, stop)), target) > best:
            best = max(best, _farthest_on_arc(source, i, target))
    if len(arcs) or not len(planes):
        best = max(best, _farthest_on_sphere(source, target))
    return best


@subroutine()
def _farthest_on_sphere(source: Source, target: Target) -> float:
    """The highest peak inside the source's patches, where a radius points away from the target."""
    own_planes, _, _, centre, radius, slack = source
    planes, edges = target[:2]
    best = 0.0
    for i in range(len(planes) + 3 * len(edges)):
        edge, part = divmod(i - len(planes), 3)
        if edge < 0:
            away = read(planes, i, NORMAL)
        elif part == 2:
            away = across(read(edges, edge, DIRECTION), minus(centre, read(edges, edge, FOOT)))
        else:
            away = unit(minus(centre, end_of(edges, edge, LOW + part)))
        x = step(centre, radius, away)
        if within(own_planes, x, slack):
            best = max(best, _distance(x, target))
    return best


@subroutine()
def _farthest_on_arc(source: Source, arc: int, target: Target) -> float:
    """The highest peak between the ends of one of the source's arcs."""
    own_planes, _, arcs, _, _, slack = source
    planes, edges = target[:2]
    centre, axis, size = read(arcs, arc, CENTRE), read(arcs, arc, AXIS), arcs[arc, SIZE]
    start, stop = read(arcs, arc, START), read(arcs, arc, STOP)
    after_start, before_stop = cross(axis, start), cross(stop, axis)
    best = 0.0
    for i in range(len(planes) + 4 * len(edges)):
        edge, part = divmod(i - len(planes), 4)
        if edge < 0:
            away = read(planes, i, NORMAL)
        elif part < 2:
            away = minus(centre, end_of(edges, edge, LOW + part))
        else:
            offset, direction = minus(centre, read(edges, edge, FOOT)), read(edges, edge, DIRECTION)
            away = _away_from_line(offset, direction, axis, size, start, stop, 2.0 * part - 5)
        if dot(away, after_start) > 0 and dot(away, before_stop) > 0:
            x = step(centre, size, across(axis, away))
            if within(own_planes, x, slack):
                best = max(best, _distance(x, target))
    return best


@subroutine(error_model="numpy")
def _away_from_line(
    offset: Vector,
    direction: Vector,
    axis: Vector,
    size: float,
    start: Vector,
    stop: Vector,
    side: float,
) -> Vector:
    """The direction in which the distance from a circle to a line peaks, on one ``side`` (±1).

    ``offset`` leads from the line to the circle's centre. At the point ``(x, y)`` of the unit
    circle, with ``x`` along the line's shadow and ``y >= 0`` to that side of it, the squared
    distance rises and falls with ``a * x + b * y - k * x**2 / 2``. As a function of ``x`` this is
    concave on one interval, so it has one peak at most. Zero if the arc surely has none.
    """
    offset = step(offset, -dot(offset, direction), direction)
    east = across(axis, direction)
    north = times(side, cross(axis, east))
    a, b, k = dot(offset, east), dot(offset, north), size * dot(direction, east) ** 2
    middle, chord = unit(step(start, 1.0, stop)), minus(stop, start)
    x, y = dot(middle, east), dot(middle, north)
    # The slope at the arc's middle, against the most that it can change on the way to an end.
    steep = abs((a - k * x) * y - b * x) > (abs(a) + abs(b) + k) * math.sqrt(dot(chord, chord) / 3)
    if steep or b <= -k:
        return ORIGIN
    least_y = (-b / k) ** (1 / 3) if b < 0 else 0.0
    t, stride = 0.0, math.sqrt((1 - least_y) / (1 + least_y))
    for _ in range(50):  # Bisection on the tangent of half the angle.
        x, y, length = 2 * t, 1 - t * t, 1 + t * t
        stride /= 2
        t += math.copysign(stride, (a * length - k * x) * y - b * x * length)
    return step(times(x, east), y, north)


@subroutine(error_model="numpy")
def _distance(x: Vector, target: Target) -> float:
    """From a point to a cell."""
    planes, edges, radius, slack = target
    limit = (radius + slack) ** 2
    outside = dot(x, x) > limit
    height, highest = slack, -1
    for i in range(len(planes)):
        above = dot(read(planes, i, NORMAL), x) - planes[i, OFFSET]
        if above > height:
            height, highest = above, i
    if highest >= 0:
        below = step(x, -height, read(planes, highest, NORMAL))
        if dot(below, below) <= limit and within(planes, below, slack):
            return height
    elif not outside:
        return 0.0
    if outside and within(planes, times(radius, unit(x)), slack):
        return math.sqrt(dot(x, x)) - radius
    square = np.inf
    for i in range(len(edges)):
        offset, direction = minus(x, read(edges, i, FOOT)), read(edges, i, DIRECTION)
        along = min(max(dot(offset, direction), edges[i, LOW]), edges[i, HIGH])
        offset = step(offset, -along, direction)
        square = min(square, dot(offset, offset))
    for i in range(len(planes)):
        normal = read(planes, i, NORMAL)
        if planes[i, CURVED] and (outside or dot(normal, x) > planes[i, OFFSET]):
            centre, size = circle_of(planes, i, radius)
            nearest = step(centre, size, across(normal, x))
            offset = minus(x, nearest)
            if dot(offset, offset) < square and within(planes, nearest, slack):
                square = dot(offset, offset)
    return math.sqrt(square)


@subroutine()
def _add_corner(corners: Floats, n: int, x: Vector, slack: float) -> int:
    """Append a point, unless it repeats one of the first ``n``. Returns the new count."""
    for i in range(n):
        offset = minus(x, read(corners, i, 0))
        if dot(offset, offset) <= 4 * slack * slack:
            return n
    write(corners, n, 0, x)
    return n + 1


@subroutine()
def _insert(values: Floats, n: int, value: float) -> None:
    """Add a value to the first ``n``, which are sorted."""
    while n and values[n - 1] > value:
        values[n] = values[n - 1]
        n -= 1
    values[n] = value
