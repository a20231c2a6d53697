"""Correspondences between two spaces, and their distortions.

A correspondence relates every point of each space to some point of the other. Its distortion is
the most that it changes a distance, and half of that bounds the Gromov-Hausdorff distance above.
Here each is a set of matched pairs, with every other point following its nearest matched ancestor.
"""

import dataclasses
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cfgraph._base.types import Ints
from cfgraph.metrics.gromov_hausdorff.upper import _matching
from cfgraph.metrics.gromov_hausdorff.upper._distortion import exact_distortion
from cfgraph.metrics.spaces import Space, TreeSpace, path_sums

#: How many distances a search may read, and how many rows of them it may always read.
_SEARCH_BUDGET, _FEWEST_ROWS = 5_000_000, 32
_MATCHINGS = (
    ("addresses", _matching.by_address),
    ("subtree matching", _matching.by_canonical_order),
    ("subtree matching", _matching.by_likeness),
)


@dataclasses.dataclass(frozen=True, eq=False)
class Correspondence:
    """Matched points of two spaces, and a bound on the distortion of :attr:`pairs`."""

    a: Space
    b: Space
    in_a: Ints
    in_b: Ints
    distortion: float
    method: str

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The matched pairs, and one for each other point."""
        return _completed(self.a, self.b, self.in_a, self.in_b)


def from_roots(
    a: Space, b: Space, members: tuple[Ints, Ints] | None = None
) -> Iterator[Correspondence]:
    """Some correspondences that pair the roots.

    ``a`` is no larger than ``b``. ``members`` are pairs of points that stand for the same node.
    """
    shared = np.arange(len(a))
    if len(a) == len(b) and all(map(np.array_equal, a.edges, b.edges)):
        yield Correspondence(a, b, shared, shared, 0.0, "identity")
    elif isinstance(a, TreeSpace) and isinstance(b, TreeSpace) and is_top_of(a, b):
        below = np.concatenate([np.zeros(len(a)), b.weights[len(a) :]])
        yield Correspondence(
            a, b, shared, shared, path_sums.tree_diameter(b.tree, below), "ancestors"
        )
    else:
        if members is not None:
            yield measured_pairs(a, b, *members, "members")
        for name, match in _MATCHINGS:
            yield _of_matching(a, b, match(a.skeleton, b.skeleton), name)
    yield Correspondence(a, b, shared[:1], shared[:1], max(a.diameter, b.diameter), "diameter")


def from_middles(a: TreeSpace, b: TreeSpace, near: bool = True) -> Iterator[Correspondence]:
    """Subtree matchings with each tree hung from its middle, which its distances alone decide.

    The middle of a longest path lies on an edge, so ``b`` is hung from two points in turn. The
    canonical order finds isometries, so it is tried only if the trees may be that ``near``.
    """
    first, in_a = a.from_middles[0]
    for second, in_b in b.from_middles:
        if in_a[0] or in_b[0]:
            for name, match in _MATCHINGS[1 if near else 2 :]:
                found = _of_matching(first, second, match(first, second), name)
                xs, ys = found.pairs
                yield Correspondence(a, b, in_a[xs], in_b[ys], found.distortion, name)


def of_addresses(a: TreeSpace, b: TreeSpace) -> Correspondence:
    """The correspondence that pairs the nodes with the same address."""
    return _of_matching(a, b, _matching.by_address(a, b), "addresses")


def measured_pairs(a: Space, b: Space, in_a: Ints, in_b: Ints, method: str) -> Correspondence:
    """The correspondence that any pairs lead to."""
    in_a, in_b = np.divmod(np.unique(in_a * len(b) + in_b), len(b))
    xs, ys = _completed(a, b, in_a, in_b)
    if isinstance(a, TreeSpace) and isinstance(b, TreeSpace):
        return Correspondence(a, b, xs, ys, exact_distortion(a, b, xs, ys)[0], method)
    return Correspondence(a, b, xs, ys, _searched_distortion(a, b, xs, ys), method)


def is_top_of(a: TreeSpace, b: TreeSpace) -> bool:
    """Whether ``a`` is the first points of ``b``."""
    n = len(a)
    same_shape = np.array_equal(a.tree.parents, b.tree.parents[:n])
    return same_shape and np.array_equal(a.weights, b.weights[:n])


def _of_matching(a: Space, b: Space, partners: Ints, method: str) -> Correspondence:
    in_a = np.flatnonzero(partners >= 0)
    in_b = partners[in_a]
    if isinstance(a, TreeSpace) and isinstance(b, TreeSpace):
        return Correspondence(a, b, in_a, in_b, _tree_distortion(a, b, in_a, in_b), method)
    return measured_pairs(a, b, in_a, in_b, method)


def _tree_distortion(a: TreeSpace, b: TreeSpace, in_a: Ints, in_b: Ints) -> float:
    """The exact distortion, in linear time, when the pairs are a subtree that both trees share.

    Glue the trees along it, and weigh each edge by its weight in ``a`` less its weight in ``b``.
    The change in a distance is then the sum along a path, so the largest is a kind of diameter.
    """
    glued = np.full(len(b), -1)
    glued[in_b] = in_a
    only_b = np.flatnonzero(glued < 0)
    glued[only_b] = len(a) + np.arange(len(only_b))
    parents = np.r_[a.tree.parents, glued[b.tree.parents[only_b]]]
    changes = np.r_[a.weights, np.zeros(len(only_b))]
    changes[glued] -= b.weights
    return max(path_sums.heaviest_path(parents, signed)[0] for signed in (changes, -changes))


def _searched_distortion(a: Space, b: Space, xs: Ints, ys: Ints) -> float:
    """The distortion for any pairs: exact if the budget lasts, and an upper bound if not.

    The worst change seen from one pair bounds the worst from any other, by the triangle inequality.
    So look from the pair whose bound is highest, until no bound exceeds what has been seen.
    """
    bounds, seen = np.full(len(xs), np.inf), 0.0
    for _ in range(max(_SEARCH_BUDGET // len(xs), _FEWEST_ROWS)):
        pair = bounds.argmax()
        if bounds[pair] <= seen:
            break
        from_x, from_y = a.row(xs[pair])[xs], b.row(ys[pair])[ys]
        worst = float(np.abs(from_x - from_y).max())
        seen = max(seen, worst)
        np.minimum(bounds, worst + from_x + from_y, out=bounds)
    return max(seen, float(bounds.max()))


def _completed(a: Space, b: Space, in_a: Ints, in_b: Ints) -> tuple[Ints, Ints]:
    (rest_a, to_b), (rest_b, to_a) = _followers(a, in_a, in_b), _followers(b, in_b, in_a)
    if 0 in rest_a[:1] and 0 in rest_b[:1]:  # Two unmatched roots follow each other: one pair.
        rest_b, to_a = rest_b[1:], to_a[1:]
    return np.concatenate([in_a, rest_a, to_a]), np.concatenate([in_b, to_b, rest_b])


def _followers(space: Space, matched: Ints, partners: Ints) -> tuple[Ints, Ints]:
    """The other points, and the partner of each one's nearest matched ancestor, or the root."""
    ancestors, partner_of = np.zeros((2, len(space)), dtype=np.int64)
    ancestors[matched], partner_of[matched] = matched, partners
    rest = np.flatnonzero(np.bincount(matched, minlength=len(space)) == 0)
    return rest, partner_of[space.skeleton.tree.propagate(ancestors, np.maximum)[rest]]
