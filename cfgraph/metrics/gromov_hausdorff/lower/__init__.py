"""Lower bounds on the distortion of every correspondence."""

from cfgraph.metrics.gromov_hausdorff.lower._branches import Outline, by_branches
from cfgraph.metrics.gromov_hausdorff.lower._invariants import lower_bounds
from cfgraph.metrics.gromov_hausdorff.lower._landmarks import Landmarks
from cfgraph.metrics.gromov_hausdorff.lower._long_edges import LONG, by_long_edges

__all__ = ["LONG", "Landmarks", "Outline", "by_branches", "by_long_edges", "lower_bounds"]
