"""Compiled arithmetic on vectors of three numbers. They are tuples, so nothing is allocated."""

import math
from typing import TypeAlias

from cfgraph._base.compiling import subroutine
from cfgraph._base.types import Floats

Vector: TypeAlias = tuple[float, float, float]

ORIGIN = (0.0, 0.0, 0.0)


@subroutine()
def read(table: Floats, row: int, column: int) -> Vector:
    """Three adjacent entries of a table."""
    return table[row, column], table[row, column + 1], table[row, column + 2]


@subroutine()
def write(table: Floats, row: int, column: int, v: Vector) -> None:
    """Undo :func:`read`."""
    table[row, column], table[row, column + 1], table[row, column + 2] = v


@subroutine()
def dot(u: Vector, v: Vector) -> float:
    """The scalar product."""
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@subroutine()
def cross(u: Vector, v: Vector) -> Vector:
    """The vector product."""
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]


@subroutine()
def times(t: float, v: Vector) -> Vector:
    """``t * v``."""
    return t * v[0], t * v[1], t * v[2]


@subroutine()
def step(u: Vector, t: float, v: Vector) -> Vector:
    """``u + t * v``."""
    return u[0] + t * v[0], u[1] + t * v[1], u[2] + t * v[2]


@subroutine()
def minus(u: Vector, v: Vector) -> Vector:
    """``u - v``."""
    return u[0] - v[0], u[1] - v[1], u[2] - v[2]


@subroutine(error_model="numpy")
def unit(v: Vector) -> Vector:
    """The direction of ``v``, or an arbitrary one if it has none."""
    square = dot(v, v)
    return times(1 / math.sqrt(square), v) if square > 1e-300 else (1.0, 0.0, 0.0)


@subroutine()
def across(normal: Vector, v: Vector) -> Vector:
    """The direction of ``v`` within the plane of a unit ``normal``, or an arbitrary one in it.

    The result is square to the normal to within rounding, however near to it ``v`` is.
    """
    side = cross(normal, v)
    if dot(side, side) <= 1e-30 * dot(v, v):
        side = (1.0, 0.0, 0.0) if abs(normal[0]) < 0.5 else (0.0, 1.0, 0.0)
    return unit(cross(side, normal))
