"""The ``Field`` class."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cfgraph import theory
from cfgraph._base import checks, devices, memory
from cfgraph._base.display import html_summary
from cfgraph._base.types import Floats, Ints
from cfgraph.errors import InputError
from cfgraph.fields import _dask, _descent, _rollout
from cfgraph.fields._frontiers import frontier_at
from cfgraph.fields._refine import Refiner, checked_residuals
from cfgraph.fields._rule import Frontier, FunctionRule, Rule
from cfgraph.hierarchy import Arrays, Hierarchy, arrays_of, assemble, enclosing_radius, extras_of
from cfgraph.tree import read_only


class Field:
    """A hierarchy of unlimited depth: a rule, a root and a scale ``s``.

    Child ``k`` of a node ``x`` on level ``l`` is ``x + s**(l + 1) * rule(x)[k]``.

    Parameters
    ----------
    rule : function or torch module
        Maps centres ``(n, d)`` to residuals ``(n, K, d)``, each row on its own. A module is copied,
        and run in float64 and evaluation mode.
    root : (d,) numbers
    scale : float
        In (0, 1].
    radius : float, optional
        Of the root's cell. By default each rollout takes one that holds its centres.
    p : float
        The norm, from 1 to infinity.
    residual_bound : float, optional
        A bound on the Euclidean length of every residual, if you know one. It gives the ``pt``
        metric its bound to the completion.

    Attributes
    ----------
    k, dim : int
    observed : Hierarchy or None
        The levels that the rule was fitted to.
    predictor, reason : str or None
        How the rule was learned and, if ``fit`` made the choice, why.

    Examples
    --------
    >>> import cfgraph as cg, numpy as np
    >>> halves = cg.Field(lambda x: np.tile([[-1.0], [1.0]], (len(x), 1, 1)), [0.0], 0.5)
    >>> halves.rollout(2).centres_at(2).ravel()
    array([-0.75, -0.25,  0.25,  0.75])
    >>> halves.encode([[0.3]], depth=6)
    array([[1, 0, 1, 0, 0, 1]])
    >>> halves.decode([(1, 0, 1, 0, 0, 1)])
    array([[0.296875]])
    """

    observed: Hierarchy | None = None
    predictor: str | None = None
    reason: str | None = None

    def __init__(
        self,
        rule: Callable[..., Any],
        root: ArrayLike,
        scale: float,
        *,
        radius: float | None = None,
        p: float = 2,
        residual_bound: float | None = None,
    ) -> None:
        self._rule = _as_rule(rule)
        self.root = read_only(checks.point("root", root).copy())
        self.scale = checks.scale(scale)
        self.radius = None if radius is None else checks.positive("radius", radius)
        self.p = checks.norm_order(p)
        if residual_bound is not None:
            residual_bound = checks.non_negative("residual_bound", residual_bound)
        self.residual_bound = residual_bound
        self.dim = len(self.root)
        self.k: int = self._rule.k or self._probe()

    def _probe(self) -> int:
        k = checked_residuals(self._rule, Frontier(self.root[None], 0)).shape[1]
        if k < 2:
            raise InputError(f"rule must give each node K >= 2 children; it gave {k}")
        return k

    @property
    def rule(self) -> Callable[..., Any]:
        """The function or torch module that gives the residuals."""
        return getattr(self._rule, "function", getattr(self._rule, "module", self._rule))

    def residuals(self, centres: ArrayLike, level: int | None = None) -> Floats:
        """The rule's output ``(n, K, d)`` at ``centres``.

        Raises ``InputError`` for a rule that needs more than it is given: the level, or each node's
        parent and siblings.
        """
        table = checks.points("centres", centres, dim=self.dim, allow_empty=True)
        if self._rule.needs == "family":
            raise InputError(
                "this rule hears from each node's parent and siblings, so centres alone do not "
                "determine it; use rollout() or decode()"
            )
        if level is not None:
            level = checks.integer("level", level)
        elif self._rule.needs == "level":
            raise InputError("this rule differs from level to level; pass level=")
        return self._refiner(False).residuals(Frontier(table, level))

    def rollout(self, depth: int, *, anchored: bool = True, device: Any = None) -> Hierarchy:
        """Grow the hierarchy down to ``depth``, counted from the root.

        Parameters
        ----------
        anchored : bool
            A fitted field keeps its observed nodes, and grows K children from each of their leaves,
            early or not. With ``False`` it regrows everything from the root, as the paper does.
            Kept nodes keep your attributes, but not ``size``, which new nodes could not have.
        device : str, optional
            "cpu" or a CUDA device. The result is always on the host.

        Raises ``TooLargeError``, at once, if the result would not fit in memory.
        """
        return self._grow(self._refiner(anchored, device), checks.integer("depth", depth))

    def _grow(self, refiner: Refiner, depth: int) -> Hierarchy:
        _rollout.require_room(refiner, depth)
        tree, slots, origins = _rollout.grown_shape(refiner, depth)
        centres = _rollout.grown_centres(refiner, tree)
        radius = self.radius or enclosing_radius(centres, self.root, self.p)
        arrays = Arrays(tree, centres, slots, self.scale, radius, self.p, self.residual_bound)
        if refiner.observed is None or self.observed is None:
            return assemble(arrays)
        return assemble(arrays, extras_of(self.observed).take(origins))

    def rollout_within(self, eps: float, *, anchored: bool = True, device: Any = None) -> Hierarchy:
        """Grow until the whole infinite field is within ``eps`` of the result, in the cell metric.

        The depth is that of the paper's Theorem 4.1, which needs a ``radius`` and ``scale < 1``.
        """
        if self.radius is None:
            raise InputError("the cell metric needs the root's ball; give this Field a radius=")
        depth = theory.depth_within(eps, scale=self.scale, radius=self.radius)
        return self.rollout(depth, anchored=anchored, device=device)

    def uncertainty(self, depth: int, *, anchored: bool = True) -> Floats:
        """The rule's own estimate of how far each node of ``rollout(depth)`` is from the truth.

        The standard deviations of the steps on a node's path are added up, since their errors are
        seldom independent. Observed nodes get 0. This is an estimate under the model's assumptions,
        not a bound, and only ``gp`` fields have one.
        """
        arrays = self.rollout(depth, anchored=anchored)._arrays
        tree, _, origins = _rollout.grown_shape(self._refiner(anchored), depth)
        inner = np.arange(max(tree.offsets[-2], 1))
        parents = frontier_at(arrays, inner, self.scale, self.k)
        chunks = memory.chunks(len(inner), self._rule.row_bytes)
        variance = np.concatenate([self._rule.variance(parents[rows]) for rows in chunks])
        steps = np.sqrt(variance[tree.parents, arrays.slots]) * self.scale**tree.node_levels
        steps[np.flatnonzero(origins >= 0)] = 0
        return tree.propagate(steps)

    def encode(
        self,
        points: ArrayLike,
        depth: int,
        *,
        anchored: bool = True,
        beam: int = 1,
        device: Any = None,
        out: Any = None,
    ) -> Ints:
        """The address ``(n, depth)`` of each point, by always stepping to the nearest child.

        No tree is built, so the cost grows with ``depth``, not ``K**depth``. Ties go to the lowest
        slot. ``anchored`` and ``device`` are as in :meth:`rollout`.

        Parameters
        ----------
        points : (n, d) numbers
            They are read a chunk at a time, so a memory-mapped array may be larger than memory.
            A Dask array gives a Dask array, and nothing is computed until you ask.
        beam : int
            Keep this many nearest paths on each level, and return the best. The centre reached is
            usually nearer, but an address is then no longer a prefix of a deeper one.
        out : (n, depth) integer array, optional
            Where to write the result, such as a memory-mapped file of ``uint8``.
        """
        depth, beam = checks.integer("depth", depth), checks.integer("beam", beam, 1)
        if not _dask.is_dask(points):
            refiner = self._refiner(anchored, device)
            return _descent.encode(refiner, points, depth, self.p, beam, out)
        if out is not None:
            raise InputError("out cannot be used with a Dask array; call store() on the result")
        make_refiner = functools.partial(self._refiner, anchored, device)
        return _dask.encode(make_refiner, _descent.as_table(points, self.dim), depth, self.p, beam)

    def decode(self, addresses: Any, *, anchored: bool = True) -> Floats:
        """The centre ``(n, d)`` at each address, as :meth:`rollout` would place it.

        Addresses are the rows of an array padded with -1, or a list of tuples. :meth:`encode` need
        not invert this, because a centre can lie outside its own cell.
        """
        return _descent.decode(self._refiner(anchored), addresses)

    def _refiner(self, anchored: bool, device: Any = None) -> Refiner:
        observed = arrays_of(self.observed) if anchored and self.observed is not None else None
        return Refiner(self._rule, self.root, self.scale, self.k, observed, devices.resolve(device))

    def __repr__(self) -> str:
        seen = "" if self.observed is None else f" fitted to depth {self.observed.depth}"
        name = self.predictor or self._rule.kind
        return f"<Field: {name}{seen}, k={self.k}, dim={self.dim}, scale={self.scale:.3g}>"

    def _repr_html_(self) -> str:
        names = ("k", "dim", "scale", "radius", "p", "observed", "reason")
        title = f"Field: {self.predictor or self._rule.kind}"
        return html_summary(title, {name: getattr(self, name) for name in names})


def _as_rule(rule: Any) -> Rule:
    if isinstance(rule, Rule):
        return rule
    if checks.is_module(rule):
        from cfgraph.fields._module_rule import ModuleRule

        return ModuleRule.snapshot(rule)
    if not callable(rule):
        raise InputError(f"rule must be a function or a torch module; got {type(rule).__name__}")
    return FunctionRule(rule)
