"""What can be proved of the dimension of a field's boundary.

An upper bound covers the boundary by the subtrees of one level. A lower bound keeps only the
branches made of blocks: ``n`` free slots, then one slot whose edge is known to be long. Two that
differ in a block are at least that edge apart, so the mass distribution principle applies, and the
forced slot costs nothing as ``n`` grows. No bound depends on the norm, or on finitely many levels.
"""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import pdist

from cfgraph import rules, theory
from cfgraph._base.geometry import norms
from cfgraph._base.types import Floats
from cfgraph.fields import Field, refiner_of, rule_of

#: Nested maps are bounded by all their products of one length, up to this many numbers.
_MOST_ENTRIES = 1 << 16
#: A number that is this small a share of those it came from may be only rounding.
_NOISE = 1e-14
_ROUNDING_STEPS = 200
#: The search for a subtree whose residuals never vanish: its width, and its most levels.
_WIDTH, _LEVELS = 16, 1000


def proved_range(field: Field, metric: str) -> tuple[float, float]:
    """Bounds under "pt", "tree" or "cell". They are 0 and infinity where nothing is known."""
    rule = rule_of(field)
    if isinstance(rule, rules.SpanRule):  # Its basis is orthonormal, so it keeps lengths.
        rule = rule.inner
    if metric == "pt" and isinstance(rule, rules.NestedRule):
        return _nested_range(rule, anchored=field.observed is not None)
    if field.scale == 1:
        return 0.0, math.inf
    gamma = theory.growth_exponent(k=field.k, scale=field.scale)
    if metric == "tree":
        return 0.0 if refiner_of(field, True).prunes else gamma, gamma
    if metric == "cell":
        return gamma / 2 if _keeps_centres_in_cells(field) else 0.0, gamma
    if isinstance(rule, rules.NeuralRule):  # It turns a packing, and stretches it within bounds.
        return gamma if rule.sigma_min > 0 and rule.packing.any() else 0.0, gamma
    if _is_lipschitz(field, rule):
        return gamma if _keeps_moving(field) else 0.0, gamma
    return 0.0, math.inf if field.residual_bound is None else gamma


def _nested_range(rule: rules.NestedRule, *, anchored: bool) -> tuple[float, float]:
    """Solve ``Σ size(A_w)**t = 1`` over the words of one length, for two meanings of size.

    The subtree at ``w`` is the whole under ``A_w``. So its paths are at most the greatest singular
    value times the whole's, and at least the least. For similitudes the two are equal.
    """
    if not rule.offsets.any():
        return 0.0, 0.0
    lower, upper = 0.0, math.inf
    for ball in (np.eye(len(rule.origin)), _roundest_ball(rule.matrices)):
        matrices = products = np.linalg.solve(ball, rule.matrices @ ball)
        while True:
            least, greatest = _stretches(products)
            lower, upper = max(lower, _moran(least)), min(upper, _moran(greatest))
            if len(products) * matrices.size > _MOST_ENTRIES or lower >= upper * (1 - 1e-12):
                break
            products = (products[:, None] @ matrices).reshape(-1, *ball.shape)
    # A block must end in a real step that flattens nothing. So must the observed path above it.
    invertible = _stretches(rule.matrices)[0] > 0
    moves = norms(rule.offsets) > _NOISE * (norms(rule.origin) + norms(rule.offsets).max())
    proved = (invertible & moves).any() and (invertible.all() or not anchored)
    return lower if proved else 0.0, upper


def _stretches(matrices: Floats) -> tuple[Floats, Floats]:
    """Each matrix's least singular value, less what rounding may have added, and its greatest."""
    values = np.linalg.svdvals(matrices).astype(float)
    return (values[:, -1] - _NOISE * values[:, 0]).clip(0), values[:, 0]


def _moran(ratios: Floats) -> float:
    """The ``t`` at which the ratios' powers add up to 1."""
    ratios = ratios[ratios > 0]
    if ratios.max(initial=0) >= 1:
        return math.inf
    if len(ratios) < 2:
        return 0.0
    beyond = 2 * math.log(len(ratios)) / -math.log(ratios.max())
    return float(brentq(lambda t: np.sum(ratios**t) - 1, 0, beyond, xtol=1e-15))


def _roundest_ball(matrices: Floats) -> Floats:
    """An ellipsoid that the maps distort little, and not at all if they are skewed similitudes.

    Any ellipsoid gives true bounds. This one keeps them from depending on each axis's units.
    """
    shape = np.eye(matrices.shape[1])
    for _ in range(_ROUNDING_STEPS if matrices.any() else 0):
        image = (matrices @ shape @ matrices.mT).sum(axis=0)
        shape = (shape + image / np.trace(image)) / 2
    # Maps with a common axis flatten it without end, so keep it well clear of singular.
    sides = np.sqrt(shape.diagonal())
    if np.linalg.eigvalsh(shape / np.outer(sides, sides))[0] < 1e-3:
        return np.eye(len(shape))
    return np.linalg.cholesky(shape).astype(float)


def _is_lipschitz(field: Field, rule: rules.Rule) -> bool:
    """Whether this is a learned rule of position, whose reach comes from a Lipschitz constant.

    Its paths are then bounded, and so are its residuals.
    """
    refiner = refiner_of(field, True)
    root = refiner.root.nodes
    if root.state or refiner.reach(root) is None:
        return False
    return isinstance(rule, rules.LinearRule | rules.GaussianProcessRule | rules.ModuleRule)


def _keeps_moving(field: Field) -> bool:
    """Whether a rule with Lipschitz constant ``Λ`` has a subtree whose residuals never vanish.

    The step onto level ``l`` multiplies a node's longest residual by at least ``1 - Λ s**l``. Once
    those factors are positive, so is their endless product. A node's reach tells when they are: it
    exceeds that of a constant rule by at least ``Λ s**l`` times the second step.
    """
    refiner = refiner_of(field, True)
    seen, batch = 0 if field.observed is None else field.observed.depth, refiner.root
    for level in range(seen + _LEVELS):
        nodes, brood = batch.nodes, refiner.refine(batch)
        if level >= seen:
            sizes = norms(brood.residuals).max(axis=1)
            if not sizes.any():
                return False
            allowed = sizes * (rules.steps_below(nodes) + field.scale ** (level + 2) / 2)
            if (np.asarray(refiner.reach(nodes)) < allowed).any():
                return True
        batch = brood.pick(brood.places[:_WIDTH])
    return False


def _keeps_centres_in_cells(field: Field) -> bool:
    """Whether this is a generator that passes the test of :func:`~cfgraph.fields.admissible_cfg`.

    A parent's cell then holds every child's centre, and by Proposition A.2 a child's cell keeps
    half their distance from a sibling's centre. So no ``cell`` edge is below ``c * s**(2 l)``.
    """
    rule, s = rule_of(field), field.scale
    if not isinstance(rule, rules.NeuralRule) or field.p != 2 or field.observed is not None:
        return False
    wander = norms(rule.packing).max() * s / (1 - s)
    return bool(
        wander < rule.sigma_min * pdist(rule.packing).min() / 2 and wander <= (field.radius or 0)
    )
