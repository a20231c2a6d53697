"""Growing a planar field only where its cells are wide, which is all that the cell metric needs.

No cell under a node is farther from its parent's than the node's own cell is wide. So the paths
under a node on level ``l`` weigh at most ``radius * width * scale**l / (1 - scale)``, and nothing
if its cell is empty. Most cells are far narrower than the root's, which the paper's bound assumes.
"""

import math

import numpy as np

from cfgraph._base.geometry import norms
from cfgraph._base.types import Floats, Ints
from cfgraph.cells import Cells
from cfgraph.fields import Field, refiner_of
from cfgraph.hierarchy import Hierarchy
from cfgraph.tree import Tree

#: An outline follows the root's circle by chords of at most a turn over this.
_SEGMENTS = 256
#: How far the circle can stand out from such a chord, as a share of its radius.
_BULGE = 1 - math.cos(math.pi / _SEGMENTS)


def can_grow(field: Field) -> bool:
    """Whether a field's cells have exact outlines, and its weights shrink."""
    return field.dim == 2 and field.p == 2 and field.scale < 1


def grow(field: Field, eps: float, most: float) -> tuple[Hierarchy, float]:
    """A piece of at most ``most`` nodes, and its tail, which is within ``eps`` if that fits."""
    while True:
        h, tail = _within(field, eps, max(most, 1))
        if h is not None:
            return h, tail
        eps = max(2 * eps, tail / 8)  # Stopping narrow cells early leaves room for a few levels.


def _within(field: Field, eps: float, most: float) -> tuple[Hierarchy | None, float]:
    """A piece and its tail, or if it grows too large, no piece and the tail at that point."""
    refiner, radius = refiner_of(field, True, checked=True), field.rollout(0).radius
    batch, centres, parents, slots = refiner.root, field.root[None], np.array([-1]), np.array([-1])
    tail = 0.0
    while len(batch):
        nodes = np.arange(len(parents) - len(batch), len(parents))
        widths = _widths(Cells(Tree(parents), centres, radius, 2), nodes, radius)
        bounds = radius * widths * field.scale**batch.nodes.level / (1 - field.scale)
        wide = bounds > eps
        tail = max(tail, float(bounds[~wide].max(initial=0)))
        if not wide.any():
            break
        if len(parents) + field.k * wide.sum() > most:
            return None, float(bounds.max())
        families = refiner.refine(batch[wide])
        rows, places = np.divmod(families.places, field.k)
        batch = families.children
        parents, slots = np.r_[parents, nodes[wide][rows]], np.r_[slots, places]
        centres = np.r_[centres, batch.nodes.centres]
    h = Hierarchy.from_parents(parents, centres, slots=slots, scale=field.scale, radius=radius)
    return h, tail


def _widths(cells: Cells, nodes: Ints, radius: float) -> Floats:
    """A bound on the diameter of each cell, from the box round its outline. It is 0 if empty."""
    vertices, offsets = cells.outlines(nodes, segments=_SEGMENTS)
    filled, widths = np.diff(offsets) > 0, np.zeros(len(nodes))
    low, high = (op.reduceat(vertices, offsets[:-1][filled]) for op in (np.minimum, np.maximum))
    widths[filled] = np.minimum(norms(high - low) + 2 * _BULGE * radius, 2 * radius)
    return widths
