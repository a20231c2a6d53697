"""``fit``: from a hierarchy to a field."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, TypeAlias

import networkx as nx

from cfgraph._base import checks, devices
from cfgraph._base.types import Device, DeviceLike
from cfgraph.errors import InputError
from cfgraph.fields import Field, Provenance, learned
from cfgraph.hierarchy import arrays_of, as_hierarchy
from cfgraph.predictors import _linear
from cfgraph.predictors._auto import auto
from cfgraph.predictors._gp import gp
from cfgraph.predictors._samples import Samples
from cfgraph.rules import Rule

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
PREDICTORS = ("auto", *_CLOSED_FORMS, *_NETWORKS, "gp", "memoriser")


def fit(
    h: nx.DiGraph,
    predictor: Predictor = "auto",
    *,
    scale: float | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    **options: Any,
) -> Field:
    """Learn the rule of a hierarchy. Use :func:`backtest` to see whether it has one.

    Parameters
    ----------
    h : Hierarchy or rooted nx.DiGraph
        The observed levels.
    predictor : str or torch module
        How to learn.

        ``"auto"``
            Chooses among those that fit in moments; see the field's ``predictor`` and ``reason``.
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

        A module maps ``(n, d)`` to ``(n, K, d)`` or ``(n, K * d)``. A copy of it is trained, on
        standardised coordinates.
    scale : float, optional
        The factor by which steps shrink on each level, which is that of ``h`` by default.
    seed : int
        Fixes every random choice.
    device : str, optional
        Where networks train. The other predictors are fitted on the CPU.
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
    <Field: affine fitted to depth 2, k=4, dim=2, scale=1>
    >>> bool(cg.score(true, field.rollout(6)).mse.max() < 1e-24)
    True
    """
    h = as_hierarchy(h)
    if h.depth == 0:
        raise InputError("h is only a root, so it shows no rule; give a depth of at least 1")
    if h.k < 2:
        raise InputError("h never branches, and a field needs K >= 2 children a node")
    scale = h.scale if scale is None else checks.scale(scale)
    seed, device = checks.integer("seed", seed, 0, 2**63 - 1), devices.resolve(device)
    samples, name, reason = Samples.of(arrays_of(h), scale), name_of(predictor), None
    if predictor == "auto":
        _allow(name, options, ())
        rule, name, reason = auto(samples, seed=seed)
    else:
        rule = _learn(samples, predictor, options, seed, device)
    provenance = Provenance(h, None, name, reason)
    return learned(provenance, rule, h.centres[0], scale=scale, radius=h.radius, p=h.p)


def name_of(predictor: object) -> str:
    """Check a user's ``predictor``, and name it."""
    if checks.is_module(predictor):
        return type(predictor).__name__
    return checks.choice("predictor, unless it is a torch module,", predictor, PREDICTORS)


def _learn(
    samples: Samples, predictor: Predictor, options: dict[str, Any], seed: int, device: Device
) -> Rule:
    name, recipe = name_of(predictor), "default"
    if predictor in _IN_THE_PAPER:
        recipe = checks.choice("recipe", options.pop("recipe", recipe), ("default", "paper"))
    if recipe == "paper" or predictor in _NETWORKS or not isinstance(predictor, str):
        _allow(name, options, ("hidden",) * (predictor in _NETWORKS) + _TRAINING_OPTIONS)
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
