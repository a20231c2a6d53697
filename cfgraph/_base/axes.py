"""How a user's points relate to the space of a tree's centres."""

from __future__ import annotations

import dataclasses
import numbers
import re
from typing import Any

import numpy as np

from cfgraph._base import checks
from cfgraph._base.types import Floats
from cfgraph.errors import InputError

#: The Earth's mean radius, in kilometres.
EARTH_RADIUS = 6371.0088
#: What marks a column's name as a longitude and as a latitude, the surest signs first.
_SIGNS = (
    (r"longitud|\b(lon|lng)|(long?|lng)\b", r"latitud|\blat|lat\b"),
    (r"\b(x|east|easting|ra)\b", r"\b(y|north|northing|dec)\b"),
)


@dataclasses.dataclass(frozen=True)
class Axes:
    """The names of the columns that points came in, and whether they are degrees on the globe.

    With ``lonlat``, points are (longitude, latitude), and centres are kilometres from the middle of
    the Earth, in three dimensions.

    >>> globe = Axes(lonlat=True)
    >>> globe.read([[90, 0]], 3).round().tolist()
    [[0.0, 6371.0, 0.0]]
    >>> globe.show(globe.read([[-170, 45]], 3)).round(9).tolist()
    [[-170.0, 45.0]]
    """

    names: tuple[str, ...] | None = None
    lonlat: bool = False

    @classmethod
    def of(cls, points: object, lonlat: bool = False) -> Axes:
        """The axes of the points that a tree is built from."""
        names = _column_names(points)
        if names is not None and len(set(names)) < len(names):
            names = None
        if lonlat and names and len(names) == 2 and _eastness(names[0]) < _eastness(names[1]):
            names = names[::-1]
        return cls(names, bool(lonlat))

    def is_reordering_of(self, other: Axes) -> bool:
        """Whether both have names, and the same ones in some order."""
        return bool(self.names) and set(self.names or ()) == set(other.names or ())

    def fits(self, dim: int) -> bool:
        """Whether these can be the axes of centres in ``dim`` dimensions."""
        if self.lonlat and dim != 3:
            return False
        return self.names is None or len(self.names) == (2 if self.lonlat else dim)

    def read(self, points: Any, dim: int | None = None, *, first_row: int = 0) -> Floats:
        """Check a user's points, of which there may be none, and put them in the tree's space."""
        table = checks.points(
            "points (longitude, latitude)" if self.lonlat else "points",
            self.select(points),
            dim=2 if self.lonlat else dim,
            allow_empty=True,
            first_row=first_row,
        )
        return _on_globe(table, first_row) if self.lonlat else table

    def select(self, points: Any) -> Any:
        """The named columns of a DataFrame, in order. Points without names are left as they are."""
        given = _column_names(points)
        if self.names is None or given is None or given == self.names:
            return points
        if missing := [name for name in self.names if name not in given]:
            raise InputError(
                f"points has no column {missing[0]!r}: the tree was built from {list(self.names)}, "
                f"and got {list(given)}. Rename the columns, or pass an array in that order"
            )
        return points[[points.columns[given.index(name)] for name in self.names]]

    def show(self, centres: Floats) -> Floats:
        """Centres as the user's points were: on the globe, the degrees of the place above each."""
        if not self.lonlat:
            return centres
        x, y, z = np.moveaxis(centres, -1, 0)
        return np.degrees(np.stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))], axis=-1))


def _column_names(points: object) -> tuple[str, ...] | None:
    """A DataFrame's column names. The numbers that pandas gives by default are not names."""
    columns = list(getattr(points, "columns", ()))
    named = all(isinstance(column, str | numbers.Real | tuple) for column in columns)
    return tuple(map(str, columns)) if named and columns != list(range(len(columns))) else None


def _eastness(name: str) -> list[int]:
    """A key that sorts the name of a latitude before that of a longitude."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    return [bool(re.search(lon, words)) - bool(re.search(lat, words)) for lon, lat in _SIGNS]


def _on_globe(degrees: Floats, first_row: int) -> Floats:
    for name, values, limit in zip(("longitude", "latitude"), degrees.T, (360, 90), strict=True):
        if len(stray := np.flatnonzero(np.abs(values) > limit)):
            raise InputError(
                f"a {name} is from -{limit} to {limit} degrees, but row {first_row + stray[0]} has "
                f"{values[stray[0]]:g}; the columns must be longitude, then latitude"
            )
    # One place must be one point, whether it is written as 180 or -180, or lies at a pole.
    longitude, latitude = np.radians(degrees[:, 0] % 360), np.radians(degrees[:, 1])
    ring = np.where(np.abs(degrees[:, 1]) == 90, 0, np.cos(latitude))
    directions = ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)
    return EARTH_RADIUS * np.column_stack(directions)
