"""Where a tree's nodes go in a drawing, and how large they are, in Gephi's units."""

from __future__ import annotations

import math

import numpy as np
from scipy.spatial import KDTree

from cfgraph._base.geometry import centroid, principal_axes
from cfgraph._base.types import Floats, Ints
from cfgraph.tree import Tree

#: Gephi stretches the radii to this range, and the positions with them. So it leaves ours alone.
_SMALLEST, _LARGEST = 4, 100
#: How far a drawing reaches from its middle. Gephi shrinks one that reaches past 5000.
_LEAST_REACH, _MOST_REACH = 1000, 4800
#: The share of the drawing that its nodes may cover.
_INK = 0.04
#: The share of the variance that principal axes must show. In three dimensions they always do.
_SHOWN = 0.66


def radii(tree: Tree, sizes: Ints | Floats | None) -> Floats:
    """A radius for each node, which grows with its size or else with its nearness to the root."""
    if sizes is None or sizes.max() == sizes.min():
        sizes = 1 / np.array(tree.offsets[1:])[tree.node_levels]
    roots = np.sqrt(np.maximum(sizes, 0))
    shares = (roots - roots.min()) / (np.ptp(roots) or 1)
    # A long trunk has many nodes nearly as large as the root, and they would hide one another.
    room = _INK * (2 * _reach(tree)) ** 2 / (math.pi * (_LARGEST - _SMALLEST) ** 2)
    for _ in range(40):
        if shares @ shares <= 1 + room:
            break
        shares **= 1.25
    return _SMALLEST + (_LARGEST - _SMALLEST) * shares


def positions(tree: Tree, centres: Floats, radii: Floats) -> Floats:
    """A place ``(n, 2)`` for each node: its centre if that makes a picture, or else on a ring."""
    places = _from_centres(tree, centres)
    # Most nodes coincide if children stay where their parents are, or if one node is far away.
    if places is None or 2 * len(np.unique(_fitted(places, 1e6).round(), axis=0)) <= len(tree):
        places = _radial(tree, radii)
    places = _fitted(places, 1)
    least = _reach(tree)
    return places * min(max(_room_needed(places, radii), least), 2 * least, _MOST_REACH)


def unwrapped(degrees: Floats) -> Floats:
    """Longitudes and latitudes, with the edge of the map moved to an empty half of the globe."""
    longitudes = np.sort(degrees[:, 0])
    gaps = np.diff(longitudes, append=longitudes[0] + 360)
    if gaps.max() < 180:
        return degrees
    return degrees + np.outer(degrees[:, 0] <= longitudes[gaps.argmax()], [360, 0])


def _reach(tree: Tree) -> float:
    return min(max(60 * math.sqrt(len(tree)), _LEAST_REACH), _MOST_REACH)


def _room_needed(places: Floats, radii: Floats) -> float:
    """The factor on ``places`` that parts most nodes from their nearest neighbours."""
    distinct, first = np.unique(places, axis=0, return_index=True)
    if len(distinct) < 2:
        return 0.0
    gaps, pairs = KDTree(distinct).query(distinct, k=2)
    return float(np.quantile(radii[first][pairs].sum(axis=1) / np.maximum(gaps[:, 1], 1e-9), 0.9))


def _fitted(places: Floats, reach: float) -> Floats:
    centred = places - centroid(places)
    return centred / (np.abs(centred).max() or 1) * reach


def _from_centres(tree: Tree, centres: Floats) -> Floats | None:
    """The plane itself; a line against the level; or principal axes, if they show enough."""
    dim = centres.shape[1]
    if dim == 0:
        return None
    centres = _fitted(centres, 1)
    if dim == 1:
        return np.column_stack([centres, -1.5 * tree.node_levels / max(tree.depth, 1)])
    if dim == 2:
        return centres
    places = centres @ principal_axes(centres, 2).T
    return places if np.sum(places**2) >= _SHOWN * np.sum(centres**2) else None


def _radial(tree: Tree, radii: Floats) -> Floats:
    """A ring for each level. Each subtree has a wedge, as wide as its share of the leaves."""
    leaves = tree.accumulate((tree.n_children == 0).astype(np.int64))
    angles = 2 * np.pi * (tree.left_of(leaves) + leaves / 2) / leaves[0]
    widths = np.maximum.reduceat(radii, tree.offsets[:-1]) + _LARGEST
    rings = np.append(0, np.cumsum(widths[:-1] + widths[1:]))
    return rings[tree.node_levels, None] * np.column_stack([np.cos(angles), np.sin(angles)])
