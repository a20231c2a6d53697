"""Recovering nested affine maps from a bare cloud of points."""

from cfgraph.predictors.cloud._fit import FEWEST_POINTS, MOST_DIMENSIONS, fit_points

__all__ = ["FEWEST_POINTS", "MOST_DIMENSIONS", "fit_points"]
