"""``fit``: from a hierarchy to a field."""

import dataclasses
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, TypeAlias

import networkx as nx
import numpy as np

from cfgraph._base import checks, devices
from cfgraph._base.types import Device, DeviceLike, Floats
from cfgraph.errors import InputError
from cfgraph.fields import Field, Provenance, learned
from cfgraph.hierarchy import Arrays, arrays_of, as_hierarchy
from cfgraph.predictors import _linear
from cfgraph.predictors._align import aligned_roles
from cfgraph.predictors._auto import Choice, auto
from cfgraph.predictors._gp import gp
from cfgraph.predictors._nested import Nesting, contracting
from cfgraph.predictors._resample import resample
from cfgraph.predictors._samples import Samples
from cfgraph.rules import NestedRule, Rule, SpanRule

if TYPE_CHECKING:
    import torch

Predictor: TypeAlias = "str | torch.nn.Module"

_CLOSED_FORMS = {
    "stay": _linear.stay,
    "average": _linear.average,
    "constant": _linear.constant,
    "affine": _linear.affine,
}
_NETWORKS = ("mlp", "bottleneck", "gnn")
_IN_THE_PAPER = ("constant", "affine", "mlp", "bottleneck")
_TRAINING_OPTIONS = ("epochs", "learning_rate", "final_rate", "clip", "progress")
PREDICTORS = ("auto", *_CLOSED_FORMS, *_NETWORKS, "gp", "memoriser", "nested", "resample")
_NEVER_ALIGNED = ("stay", "memoriser", "resample")
#: These never leave the span of the observed steps, so in very many dimensions they work in it.
_IN_THE_SPAN, _FEW_DIMENSIONS = ("auto", "affine", "gp", "nested"), 64


def fit(
    h: nx.DiGraph,
    predictor: Predictor = "auto",
    *,
    scale: float | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    align: bool | None = None,
    **options: Any,
) -> Field:
    """Learn the rule of a hierarchy, and say whether it has one.

    Parameters
    ----------
    h : Hierarchy or rooted nx.DiGraph
        The observed levels.
    predictor : str or torch module
        How to learn.

        ``"auto"``
            Chooses among those that fit in moments, and tests its choice. See the field's
            ``verdict``, ``predictor`` and ``reason``.
        ``"stay"``, ``"average"``
            Zero residuals; each slot's mean residual.
        ``"constant"``, ``"affine"``
            Least squares on the paper's loss (8), the squared error of the children's centres.
        ``"gp"``
            A Gaussian process, which also gives :meth:`Field.uncertainty`.
        ``"mlp"``, ``"bottleneck"``, ``"gnn"``
            A ReLU network; the paper's wide GELU one; message passing from parent and siblings.
        ``"memoriser"``
            A ReLU network built to reproduce the observed levels. It does not generalise.
        ``"nested"``
            Affine maps under which each subtree is a small copy of the whole tree.
        ``"resample"``
            No prediction, but a random field with the tree's step lengths, shapes and numbers of
            children. It grows only from the deepest level.

        A module maps ``(n, d)`` to ``(n, K, d)`` or ``(n, K * d)``. A copy of it is trained, on
        standardised coordinates.
    scale : float, optional
        The factor by which steps shrink on each level, which is that of ``h`` by default.
    seed : int
        Fixes every random choice.
    device : str, optional
        Where networks train. The other predictors are fitted on the CPU.
    align : bool, optional
        Whether to work out which child plays which part, in case siblings come in no consistent
        order. The tree keeps its addresses. This is the default, except under the paper's recipe.
    **options
        For networks: ``hidden`` (layer widths), ``epochs``, ``learning_rate``, ``final_rate`` (of a
        cosine decay), ``clip`` (on the gradient's norm) and ``progress``.
        For "constant", "affine", "mlp" and "bottleneck": ``recipe="paper"`` trains as the paper
        does, with 3,000 epochs of Adam at 1e-3 on raw coordinates.
        For "gp": ``inputs`` is "position", "edge" (the incoming one), "position+edge" or "family".

    Returns
    -------
    Field
        It keeps ``h`` as its ``observed`` tree, and grows on from there.

    Examples
    --------
    >>> import cfgraph as cg
    >>> true = cg.fields.ifs("koch").rollout(6)
    >>> field = cg.fit(true.truncate(2))
    >>> field
    <Field: affine fitted to depth 2, k=4, dim=2, scale=1, rule found>
    >>> bool(cg.score(true, field.rollout(6)).mse.max() < 1e-24)
    True
    """
    h = as_hierarchy(h)
    arrays = arrays_of(h)
    arrays.require_centres("learning a rule")
    if h.depth == 0:
        raise InputError("h is only a root, so it shows no rule; give a depth of at least 1")
    if h.k < 2:
        raise InputError("h never branches, and a field needs K >= 2 children a node")
    is_estimate = scale is None and arrays.scale_estimated
    scale = h.scale if scale is None else checks.scale(scale)
    seed, device = checks.integer("seed", seed, 0, 2**63 - 1), devices.resolve(device)
    name = name_of(predictor)
    if align is None:
        align = predictor not in _NEVER_ALIGNED and options.get("recipe") != "paper"
    elif align and predictor in _NEVER_ALIGNED:
        raise InputError(
            f"predictor {name!r} does not depend on the order of slots; leave out align"
        )

    basis = _span(arrays) if predictor in _IN_THE_SPAN and "recipe" not in options else None
    if basis is not None:
        arrays = dataclasses.replace(arrays, centres=(h.centres - h.centres[0]) @ basis.T)
    choice = _choose(arrays, scale, predictor, options, align, seed, device)
    if is_estimate and isinstance(choice.rule, NestedRule):
        scale = max(scale, choice.rule.contraction)  # The typical edge hides the slowest map.
    rule = choice.rule if basis is None else SpanRule(choice.rule, h.centres[0].copy(), basis)
    roles = None if choice.roles is None or (choice.roles == h.slots).all() else choice.roles
    provenance = Provenance(h, roles, choice.name, choice.reason, choice.verdict)
    return learned(provenance, rule, h.centres[0], scale=scale, radius=h.radius, p=h.p)


def name_of(predictor: object) -> str:
    """Check a user's ``predictor``, and name it."""
    if checks.is_module(predictor):
        return type(predictor).__name__
    return checks.choice("predictor, unless it is a torch module,", predictor, PREDICTORS)


def _span(arrays: Arrays) -> Floats | None:
    """An orthonormal basis that holds every step, if that has fewer dimensions than the space."""
    n, dim = arrays.centres.shape
    if dim <= max(n, _FEW_DIMENSIONS):
        return None
    _, spread, basis = np.linalg.svd(arrays.centres[1:] - arrays.centres[0], full_matrices=False)
    return basis[spread >= 1e-13 * spread[0]]


def _choose(
    arrays: Arrays,
    scale: float,
    predictor: Predictor,
    options: dict[str, Any],
    align: bool,
    seed: int,
    device: Device,
) -> Choice:
    name = name_of(predictor)
    if predictor in ("auto", "nested", "resample"):
        _allow(name, options, ())
    if predictor == "auto":
        return auto(arrays, scale, seed=seed, align=align)
    if predictor == "nested":
        nesting = Nesting.of(arrays, scale, align=align)
        return Choice(contracting(nesting.rule()), name, nesting.roles)
    samples, roles = Samples.of(arrays, scale), None
    if predictor == "resample":
        return Choice(resample(arrays, samples, seed=seed), name)
    if align and (roles := aligned_roles(arrays, samples)) is not None:
        samples = Samples.of(arrays, scale, roles)
    return Choice(_learn(samples, predictor, options, seed, device), name, roles)


def _learn(
    samples: Samples, predictor: Predictor, options: dict[str, Any], seed: int, device: Device
) -> Rule:
    name, recipe = name_of(predictor), "default"
    if predictor in _IN_THE_PAPER:
        recipe = checks.choice("recipe", options.pop("recipe", recipe), ("default", "paper"))
    if recipe == "paper" or predictor in _NETWORKS or not isinstance(predictor, str):
        shape = ("hidden",) if predictor in _NETWORKS else ()
        _allow(name, options, shape + _TRAINING_OPTIONS)
        from cfgraph.predictors._trained import Options, paper, standardised

        if recipe == "paper":
            return paper(samples, name, Options(**options), seed, device)
        return standardised(samples, predictor, Options(**options), seed, device)
    _allow(name, options, ("inputs",) if predictor == "gp" else ())
    if predictor == "gp":
        return gp(samples, seed=seed, **options)
    if predictor == "memoriser":
        from cfgraph.predictors._memoriser import memoriser

        return memoriser(samples, seed=seed)
    return _CLOSED_FORMS[name](samples)


def _allow(name: str, options: Collection[str], allowed: Collection[str]) -> None:
    if unknown := [option for option in options if option not in allowed]:
        takes = f"its options are {', '.join(allowed)}" if allowed else "leave it out"
        raise InputError(f"predictor {name!r} has no option {unknown[0]!r} here; {takes}")
