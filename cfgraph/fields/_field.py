"""The ``Field`` class."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, cast

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from cfgraph import theory
from cfgraph._base import checks, devices
from cfgraph._base.display import html_summary
from cfgraph._base.estimates import Estimate
from cfgraph._base.types import Bools, DeviceLike, Floats, Ints
from cfgraph.errors import InputError
from cfgraph.fields import _dask, _descent, _outputs, _rollout, _sampling, _zoom
from cfgraph.fields._anchor import Anchor, open_leaves
from cfgraph.fields._provenance import Provenance, Verdict
from cfgraph.fields._refine import Refiner
from cfgraph.fields._settings import Checked, optional, text
from cfgraph.fields._uncertainty import uncertainty
from cfgraph.fields.limits import Tails, extent, proved_residual_bound
from cfgraph.hierarchy import (
    Arrays,
    Axes,
    Extras,
    Hierarchy,
    arrays_of,
    as_hierarchy,
    assemble,
    enclosing_radius,
    metric_named,
    with_keys,
)
from cfgraph.rules import (
    Nodes,
    Rule,
    RuleLike,
    as_rule,
    require_stateless,
    unwrapped,
)
from cfgraph.tree import read_only


class _Default(str):
    """A default, which is told by its identity from a user's own choice of the same name."""


_CELL = _Default("cell")


class Field:
    """A hierarchy of unlimited depth: a rule, a root and a scale ``s``.

    Child ``k`` of a node ``x`` on level ``l`` is ``x + s**(l + 1) * r[k]``, where the *residuals*
    ``r`` are what the rule gives that node. The index ``k`` is the child's *slot*, and the slots
    on the path from the root to a node are its *address*.

    Parameters
    ----------
    rule : Rule, function or torch module
        A function or module maps centres ``(n, d)`` to residuals ``(n, K, d)``, each row on its
        own. A module is copied, and run in float64 and evaluation mode. A :class:`Rule` can also
        read the level, keep a state for each node, and leave children out.
    root : (d,) numbers
        The centre of the root.
    scale : float
        The factor, in (0, 1], by which steps shrink from one level to the next.
    radius : float, optional
        The radius of the root's cell. By default one is found that suits every depth.
    p : float
        The norm, from 1 to infinity.
    residual_bound : float, optional
        A bound on the Euclidean length of every residual, if you know one. It gives the ``pt``
        metric a bound to the completion, and every rollout checks it.
    observed : Hierarchy, optional
        A tree that rollouts keep, and grow on from.

    Attributes
    ----------
    k, dim : int
        The number of slots, and the dimension of the centres.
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

    scale = Checked(lambda _, value: checks.scale(value), "The factor by which steps shrink.")
    radius = Checked(optional(checks.positive), "The radius of the root's cell, if it is fixed.")
    p = Checked(lambda _, value: checks.norm_order(value), "The norm of edges, cells and descent.")
    residual_bound = Checked(
        optional(checks.non_negative), "A bound on residuals, if one is known."
    )
    predictor = Checked(optional(text), "How the rule was learned, if it was.")
    reason = Checked(optional(text), "Why that predictor was chosen, if it was chosen for you.")

    _seed: int | None = None  # Older pickles have none of their own.

    def __init__(
        self,
        rule: RuleLike,
        root: ArrayLike,
        scale: float,
        *,
        radius: float | None = None,
        p: float = 2,
        residual_bound: float | None = None,
        observed: nx.DiGraph | None = None,
    ) -> None:
        provenance = Provenance(None if observed is None else as_hierarchy(observed))
        self._build(provenance, rule, root, scale, radius, p, residual_bound)

    def _build(
        self,
        provenance: Provenance,
        rule: RuleLike,
        root: ArrayLike,
        scale: float,
        radius: float | None = None,
        p: float = 2,
        residual_bound: float | None = None,
    ) -> None:
        self._rule, self._root = as_rule(rule), read_only(checks.point("root", root).copy())
        self._seed = provenance.seed
        self.scale, self.radius, self.p, self.residual_bound = scale, radius, p, residual_bound
        self._k: int = _outputs.children(self._rule, self._root_node())[0].shape[1]
        if self._k < 2:
            raise InputError(f"rule must give each node K >= 2 children; it gave {self._k}")
        self._anchor = self._anchored_to(provenance.observed, provenance.roles, provenance.open)
        self.predictor, self.reason = provenance.predictor, provenance.reason
        self._verdict, self._own_axes = provenance.verdict, provenance.axes
        self._extents: dict[Hashable, float | None] = {}

    @property
    def _axes(self) -> Axes:
        return self._own_axes if self._anchor is None else self._anchor.arrays.axes

    def _root_node(self) -> Nodes:
        return _outputs.root(self._rule, self._root, self.scale, self._seed)

    def _anchored_to(
        self, observed: nx.DiGraph | None, roles: Ints | None = None, open_: Bools | None = None
    ) -> Anchor | None:
        if observed is None:
            return None
        h = as_hierarchy(observed)
        if h.dim != self.dim or (h.k > self._k and not self._reads_any_family(h)):
            raise InputError(
                f"observed must have dimension {self.dim} and at most {self._k} slots, like the "
                f"rule; got {h!r}"
            )
        return Anchor(h, max(self._k, h.k), roles, open_)

    def _reads_any_family(self, h: Hierarchy) -> bool:
        """Whether the rule can leave slots empty, and needs no slot to know a node's state."""
        return self._rule.present(self._root_node()) is not None and bool(
            self._rule.observed_state(h)
        )

    @property
    def rule(self) -> Callable[..., Any]:
        """The rule, function or torch module that gives the residuals."""
        return unwrapped(self._rule)

    @property
    def k(self) -> int:
        """The number of slots."""
        return self._k if self._anchor is None else self._anchor.k

    @property
    def dim(self) -> int:
        """The dimension of the centres."""
        return len(self._root)

    @property
    def root(self) -> Floats:
        """The centre of the root."""
        return self._root

    @root.setter
    def root(self, value: ArrayLike) -> None:
        centre = checks.points("root", checks.point("root", value)[None], dim=self.dim)[0]
        self._root = read_only(centre.copy())

    @property
    def observed(self) -> Hierarchy | None:
        """The tree that the rule was fitted to, which anchored rollouts keep."""
        return None if self._anchor is None else self._anchor.observed

    @observed.setter
    def observed(self, value: nx.DiGraph | None) -> None:
        if value is not self.observed:
            self._anchor = self._anchored_to(value)

    @property
    def verdict(self) -> Verdict | None:
        """Whether a rule or law was found, and on what evidence, as a :class:`Verdict`.

        It is set by :func:`fit` with "auto" or "branching" and by :func:`fit_points`, and is
        otherwise ``None``.
        """
        return self._verdict

    def residuals(self, centres: ArrayLike, level: int | None = None) -> Floats:
        """Evaluate the rule at any centres.

        Parameters
        ----------
        centres : (n, d) numbers
            The parents.
        level : int, optional
            Their level, for a rule that reads it.

        Returns
        -------
        (n, K, d) array
            The residuals, which are zero for a child that the rule leaves out.

        Raises
        ------
        InputError
            If the rule needs more than it is given: the level, or each node's state.

        Examples
        --------
        >>> import cfgraph as cg
        >>> cg.fields.ifs("sierpinski").residuals([[0.0, 0.0]])[0].round(3)
        array([[0.   , 0.   ],
               [0.5  , 0.   ],
               [0.25 , 0.433]])
        """
        table = checks.points("centres", centres, dim=self.dim, allow_empty=True)
        require_stateless(self._rule, self.dim)
        level = None if level is None else checks.integer("level", level)
        return refiner_of(self, False).evaluate(Nodes(table, level, None, self.scale))[0]

    def rollout(
        self,
        depth: int,
        *,
        anchored: bool = True,
        device: DeviceLike = None,
        under: Sequence[int] | Ints | None = None,
    ) -> Hierarchy:
        """Grow the hierarchy down to ``depth``.

        Parameters
        ----------
        depth : int
            The deepest level, counted from the root.
        anchored : bool
            A fitted field keeps its observed nodes, with your attributes, and grows on from their
            leaves. With ``False`` it regrows everything from the root, as the paper does.
        device : str, optional
            "cpu" or a CUDA device. The result is always on the host.
        under : tuple of slots, optional
            Grow only the subtree at this address, at a cost that depends on nothing else. The path
            to it and the siblings along the path are kept, so addresses and cells stay true.

        Returns
        -------
        Hierarchy
            Levels 0 to ``depth``. If the field was fitted, each node's attribute ``observed``
            says whether it was seen or grown.

        Raises
        ------
        TooLargeError
            At once, if the result would not fit in memory.

        Examples
        --------
        >>> import cfgraph as cg
        >>> cg.fields.ifs("sierpinski").rollout(3)
        <Hierarchy: 40 nodes, depth 3, k=3, dim=2, scale=1>
        >>> cg.fields.matched_cfg(0).rollout(30, under=(0, 2) * 14)
        <Hierarchy: 97 nodes, depth 30, k=3, dim=2, scale=0.5>
        """
        depth = checks.integer("depth", depth)
        refiner = refiner_of(self, anchored, device, checked=True)
        if under is None:
            return roll_out(self, refiner, depth)
        address = _zoom.checked_address(refiner, under, depth)
        return roll_out(self, refiner, depth, _zoom.toward(address), focus=address)

    def extend(
        self, h: nx.DiGraph, *, open: Iterable[Hashable] | str | None = None, seed: int = 0
    ) -> Field:
        """Make the field in which the same rule continues another tree.

        Parameters
        ----------
        h : Hierarchy or rooted nx.DiGraph
            The tree, in the units of those that the rule was learned from.
        open : list of nodes or "leaves", optional
            The leaves at which the tree was cut short, or "leaves" for all of them. By default they
            are the nodes of its deepest level. Every other leaf is an end. A rule that can end
            branches may still end one at an open leaf.
        seed : int
            Which continuation a random rule draws.

        Returns
        -------
        Field
            Its ``observed`` tree is ``h``. Its verdict is still about the trees that were fitted.

        Raises
        ------
        InputError
            If ``h`` has other dimensions than the field, or ``open`` names a node that is no leaf.

        Examples
        --------
        >>> import cfgraph as cg
        >>> koch = cg.fields.ifs("koch", nested=True)
        >>> len(koch.extend(koch.rollout(1), open=[1, 4]).rollout(2))
        13
        """
        tree, keys = with_keys(h)
        arrays_of(tree).require_centres("continuing a tree")
        provenance = provenance_of(self)
        provenance = provenance._replace(
            observed=tree,
            roles=provenance.roles if tree is self.observed else None,
            open=open_leaves(tree, keys, open),
            seed=checks.integer("seed", seed, 0, 2**63 - 1),
        )
        if tree.dim != self.dim:
            raise InputError(f"h must have dimension {self.dim}, like the field; got {tree!r}")
        radius = self.radius if self.observed is None else tree.radius
        settings = {"radius": radius, "p": self.p, "residual_bound": self.residual_bound}
        return learned(provenance, self._rule, tree.centres[0], scale=self.scale, **settings)

    def rollout_within(
        self, eps: float, *, metric: str = _CELL, anchored: bool = True, device: DeviceLike = None
    ) -> Hierarchy:
        """Grow until the whole infinite field is within ``eps`` of the result.

        Parameters
        ----------
        eps : float
            The distance to reach.
        metric : {"cell", "pt", "tree", "length"}
            Under "cell" the depth is that of the paper's Theorem 4.1, which needs ``scale < 1``.
            Under "pt" and "length" each branch stops once its own tail is known to be within
            ``eps``. If none is named, a warning says when the "pt" tail is longer than ``eps``.
        anchored, device : optional
            As in :meth:`rollout`.

        Returns
        -------
        Hierarchy
            The rollout.

        Raises
        ------
        InputError
            If the field has no limit under this metric.

        Examples
        --------
        >>> import cfgraph as cg
        >>> cg.fields.admissible_cfg().rollout_within(0.1).depth
        4
        >>> cg.fields.ifs("fern", nested=True).rollout_within(0.1, metric="pt")
        <Hierarchy: ... nodes, depth ..., k=4, dim=2, scale=0.851>
        """
        eps, tails = checks.positive("eps", eps), self._tails(metric, anchored)
        if metric_named(metric).uses_cells:
            depth = theory.depth_within(eps, scale=self.scale, radius=tails.radius())
            if metric is _CELL:
                self._tails("pt", anchored).warn_if_farther(depth, eps)
        elif (select := tails.growing(eps)) is not None:
            deepest = 0 if tails.at(0, eps).upper <= eps else math.inf
            return roll_out(self, refiner_of(self, anchored, device, checked=True), deepest, select)
        else:
            depth = tails.depth_within(eps)
        return self.rollout(depth, anchored=anchored, device=device)

    def tail(self, depth: int, metric: str = "pt", *, anchored: bool = True) -> Estimate:
        """Measure how far the completion is from ``rollout(depth)``.

        The *completion* is the whole infinite tree, with the limit of each endless branch. Its
        Hausdorff distance from the rollout is the length of the longest path that goes on from
        there, and the Gromov-Hausdorff distance between the two is no greater.

        Parameters
        ----------
        depth : int
            The depth of the truncation. It need not be small enough to roll out.
        metric : {"pt", "tree", "cell", "length"}
            How edges are weighed; see :func:`distance`.
        anchored : bool
            As in :meth:`rollout`.

        Returns
        -------
        Estimate
            It has ``lower``, ``upper`` and a best guess ``value``. They are infinite if the field
            has no limit. It is ``certified`` if the range is proved. Under "pt" that needs a
            ``residual_bound``, or a rule that knows its :meth:`~Rule.reach`.

        Examples
        --------
        >>> import cfgraph as cg
        >>> cantor = cg.fields.nested_ifs([([[1 / 3]], [0]), ([[1 / 3]], [2 / 3])])
        >>> cantor.tail(2)
        <0.05556, certified within [0.05556, 0.05556]>
        """
        return self._tails(metric, anchored).at(checks.integer("depth", depth)).about(self)

    def depth_within(self, eps: float, metric: str = "pt", *, anchored: bool = True) -> int:
        """Find the least depth whose :meth:`tail` is known to be within ``eps``.

        Parameters
        ----------
        eps : float
            The distance to reach.
        metric, anchored : optional
            As in :meth:`tail`.

        Returns
        -------
        int
            The depth. If it rests on a tail that is not certified, a warning says so.

        Raises
        ------
        InputError
            If the field has no limit under this metric.

        Examples
        --------
        >>> import cfgraph as cg
        >>> cg.fields.ifs("koch", nested=True).depth_within(1e-6)
        12
        """
        return self._tails(metric, anchored).depth_within(checks.positive("eps", eps))

    def _tails(self, metric: str, anchored: bool) -> Tails:
        def radius() -> float:
            if (found := self._one_radius()) is None:
                raise InputError(
                    "the cell metric needs the root's ball, and none was found to hold this field; "
                    "give it a radius="
                )
            return found

        return Tails(refiner_of(self, anchored, checked=True), self.p, radius, metric)

    def _one_radius(self) -> float | None:
        """The radius that was given, or else one that serves every depth."""
        if self.radius is not None:
            return self.radius
        settings = self.scale, self.p, self.root.tobytes(), self._anchor
        if settings not in self._extents:
            self._extents = {settings: extent(refiner_of(self, True), self.p)}
        return self._extents[settings]

    def uncertainty(self, depth: int, *, anchored: bool = True) -> Floats:
        """Estimate how far each node of ``rollout(depth)`` is from the truth.

        The standard deviations of the steps on a node's path are added up, since their errors are
        seldom independent. This is an estimate under the model's assumptions, not a bound, and
        needs a rule that knows its :meth:`~Rule.residual_variance`, as a ``gp`` field's does.

        Parameters
        ----------
        depth, anchored : int, bool
            As in :meth:`rollout`.

        Returns
        -------
        (n,) array
            A distance for each node, which is 0 for an observed one.

        Examples
        --------
        >>> import cfgraph as cg
        >>> field = cg.fit(cg.fields.matched_cfg(0).rollout(3), "gp")
        >>> field.uncertainty(4).shape
        (121,)
        """
        return uncertainty(refiner_of(self, anchored), checks.integer("depth", depth))

    def encode(
        self,
        points: ArrayLike,
        depth: int,
        *,
        anchored: bool = True,
        beam: int = 1,
        device: DeviceLike = None,
        out: Ints | None = None,
    ) -> Ints:
        """Find the address of each point, by always stepping to the nearest child.

        No tree is built, so the cost grows with ``depth``, not ``K**depth``. Ties go to the lowest
        slot.

        Parameters
        ----------
        points : (n, d) numbers
            They are read a chunk at a time, so a memory-mapped array may be larger than memory.
            A Dask array gives a Dask array, and nothing is computed until you ask. They are given
            as the field's own points were: by the same column names, or in degrees on the globe.
        depth : int
            The length of each address.
        anchored : bool
            As in :meth:`rollout`.
        beam : int
            Keep this many nearest paths on each level, and return the best. The centre reached is
            usually nearer, but an address is then no longer a prefix of a deeper one.
        device : str, optional
            "cpu" or a CUDA device.
        out : (n, depth) integer array, optional
            Where to write the result, such as a memory-mapped file of ``uint8``.

        Returns
        -------
        (n, depth) integers
            The slots on each point's path. A path that ends at a leaf is padded with -1.

        Examples
        --------
        >>> import cfgraph as cg
        >>> cg.fields.admissible_cfg().encode([[0.3, 0.2]], depth=40).shape
        (1, 40)
        """
        depth, beam = checks.integer("depth", depth), checks.integer("beam", beam, 1)
        make_refiner = functools.partial(refiner_of, self, anchored, device)
        if not _dask.is_dask(points):
            table = self._axes.read(points) if self._axes.lonlat else self._axes.select(points)
            return _descent.encode(make_refiner(), table, depth, self.p, beam, out)
        if out is not None:
            raise InputError("out cannot be used with a Dask array; call store() on the result")
        table = _descent.as_table(points, 2 if self._axes.lonlat else self.dim)
        if self._axes.lonlat:
            shape = {"chunks": (table.chunks[0], (self.dim,)), "meta": np.empty((0, 0))}
            table = table.rechunk({1: -1}).map_blocks(self._axes.read, **shape)
        return cast(Ints, _dask.encode(make_refiner, table, depth, self.p, beam))

    def decode(
        self, addresses: ArrayLike, *, anchored: bool = True, device: DeviceLike = None
    ) -> Floats:
        """Find the centre at each address, as :meth:`rollout` would place it.

        :meth:`encode` need not invert this, because a centre can lie outside its own cell.

        Parameters
        ----------
        addresses : (n, depth) integers or list of tuples
            The rows of an array may be padded with -1.
        anchored, device : optional
            As in :meth:`rollout`.

        Returns
        -------
        (n, d) array
            The centres.

        Raises
        ------
        InputError
            If an address takes a slot that is empty.

        Examples
        --------
        >>> import cfgraph as cg
        >>> cg.fields.ifs("cantor").decode([(), (3,)]).round(3)
        array([[0.5  , 0.5  ],
               [0.833, 0.833]])
        """
        return _descent.decode(refiner_of(self, anchored, device), addresses)

    def sample(self, n: int, *, seed: int = 0, anchored: bool = True) -> Floats:
        """Draw points of the field's limit, each by a random descent from the root.

        A child is chosen by the weights of a nested field, by its ``weight_share`` or else its
        ``size`` in an observed tree, and otherwise with equal odds. A path goes on until it reaches
        a leaf, or until its steps are negligible. At scale 1 they need not become so, and it stops
        after 256 levels.

        Parameters
        ----------
        n : int
            How many points to draw.
        seed : int
            Fixes the draws.
        anchored : bool
            As in :meth:`rollout`.

        Returns
        -------
        (n, d) array
            The points.

        Examples
        --------
        >>> import cfgraph as cg
        >>> cg.fields.ifs("fern", nested=True).sample(1000).shape
        (1000, 2)
        """
        rng = np.random.default_rng(checks.integer("seed", seed))
        return _sampling.sample(refiner_of(self, anchored), checks.integer("n", n), rng)

    def __repr__(self) -> str:
        seen = "" if self.observed is None else f" fitted to depth {self.observed.depth}"
        verdict = "" if self.verdict is None else f", {self.verdict.summary}"
        return (
            f"<Field: {self.predictor or self._rule.kind}{seen}, k={self.k}, dim={self.dim}, "
            f"scale={self.scale:.3g}{verdict}>"
        )

    def _repr_html_(self) -> str:
        names = ("verdict", "k", "dim", "scale", "radius", "p", "observed", "reason")
        title = f"Field: {self.predictor or self._rule.kind}"
        return html_summary(title, {name: getattr(self, name) for name in names})


def learned(provenance: Provenance, rule: RuleLike, root: Floats, **settings: Any) -> Field:
    """A field that knows where it came from. ``settings`` are those of :class:`Field`."""
    field = Field.__new__(Field)
    field._build(provenance, rule, root, **settings)
    return field


def provenance_of(field: Field) -> Provenance:
    """What :func:`learned` needs to make this field again."""
    anchor, learning = field._anchor, (field.predictor, field.reason, field.verdict, field._axes)
    if anchor is None:
        return Provenance(None, None, *learning, None, field._seed)
    return Provenance(anchor.observed, anchor.roles, *learning, anchor.open, field._seed)


def rule_of(field: Field) -> Rule:
    """A field's rule, wrapped if it is a plain function or module."""
    return field._rule


def refiner_of(
    field: Field,
    anchored: bool,
    device: DeviceLike = None,
    *,
    early_leaves: bool = True,
    checked: bool = False,
) -> Refiner:
    """A field, ready to refine nodes. If ``checked``, it is held to its ``residual_bound``."""
    return Refiner(
        field._rule,
        field._root_node(),
        field._k,
        field._anchor if anchored else None,
        devices.resolve(device),
        early_leaves=early_leaves,
        residual_bound=field.residual_bound if checked else None,
    )


def roll_out(
    field: Field,
    refiner: Refiner,
    depth: float,
    select: _rollout.Selection | None = None,
    focus: Ints | None = None,
) -> Hierarchy:
    """Grow a field's refiner into a hierarchy that has the field's settings."""
    attributes = _rollout.Attributes(refiner)
    tree, centres, slots, origins = _rollout.grow(refiner, depth, select, attributes)
    anchor, given = refiner.anchor, Extras(columns=attributes.columns())
    if (lengths := given.columns.pop(_outputs.LENGTH, None)) is not None:
        lengths[0] = 0
    is_fitted = field.observed is not None or field.predictor is not None
    if (bound := field.residual_bound) is None:
        bound = proved_residual_bound(refiner_of(field, False))
    arrays = Arrays(
        tree,
        centres,
        slots,
        field.scale,
        field._one_radius() or enclosing_radius(centres, field.root, field.p),
        field.p,
        bound,
        given_lengths=lengths,
        observed=np.zeros(len(tree), dtype=bool) if is_fitted else None,
        focus=None if focus is None else _zoom.node_at(tree, slots, focus),
        axes=field._axes,
    )
    return assemble(arrays, given) if anchor is None else anchor.kept_in(arrays, origins, given)
