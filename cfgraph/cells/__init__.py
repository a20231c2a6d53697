"""Nested Voronoi cells of a tree of centres, on plain arrays."""

from cfgraph.cells._cells import Cell, Cells, whereabouts

__all__ = ["Cell", "Cells", "whereabouts"]
