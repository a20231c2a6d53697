"""Reading points from text tables and NumPy files."""

from cfgraph.io.points._columns import listed
from cfgraph.io.points._read import read_point_file, read_points

__all__ = ["listed", "read_point_file", "read_points"]
