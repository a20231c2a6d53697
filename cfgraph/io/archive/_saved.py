"""``save`` and ``load``."""

from __future__ import annotations

from typing import Any

import networkx as nx
import numpy as np

from cfgraph._base import checks
from cfgraph._base.types import FilePath
from cfgraph.errors import InputError
from cfgraph.fields import Field
from cfgraph.hierarchy import (
    Arrays,
    Extras,
    Hierarchy,
    Store,
    arrays_of,
    as_hierarchy,
    assemble,
    extras_of,
)
from cfgraph.io._formats import decoding
from cfgraph.io.archive._container import Packer, Unpacker
from cfgraph.io.archive._rules import RulePacker, unpack_rule
from cfgraph.metrics import is_quotient

_FIELD_SETTINGS = ("scale", "radius", "p", "residual_bound")
_STORES = ("nodes", "edges", "graph")
_PROBES = 8


def save(obj: Field | nx.DiGraph, path: FilePath) -> None:
    """Save a field or a hierarchy, as arrays and JSON in one safetensors file.

    A hierarchy keeps your own attributes. A field keeps its rule, ``observed``, ``predictor`` and
    ``reason``, and gives identical rollouts after :func:`load`. Of your own torch module only the
    weights are saved. An existing file is replaced only once the new one is complete.

    Raises
    ------
    InputError
        Before anything is written, if the rule is a Python function or an attribute is not data.

    Examples
    --------
    >>> import cfgraph as cg
    >>> cg.save(cg.fit(cg.fields.ifs("koch").rollout(2), "affine"), "koch.cfgraph")
    >>> cg.load("koch.cfgraph")
    <Field: affine fitted to depth 2, k=4, dim=2, scale=1>
    """
    if is_quotient(obj):
        raise InputError("obj is a quotient, which is not a hierarchy; use write_graphml")
    packer = Packer()
    if isinstance(obj, Field):
        packer.write(path, {"type": "Field", **_pack_field(packer, obj)})
    elif isinstance(obj, nx.Graph):
        packer.write(path, {"type": "Hierarchy", **_pack_tree(packer, "", as_hierarchy(obj))})
    else:
        hint = "; save its field_" if hasattr(obj, "field_") else ""
        raise InputError(f"obj must be a Field or a Hierarchy; got {type(obj).__name__}{hint}")


def load(path: FilePath, *, rule: Any = None) -> Any:
    """Load the :class:`Field` or :class:`Hierarchy` that :func:`save` wrote.

    Loading never runs code from the file, and never imports a name that the file gives.

    Parameters
    ----------
    rule : torch module, optional
        For a field made from your own module: one built in the same way. A copy of it takes the
        saved weights, and must then give the residuals that the saved one gave.

    Raises
    ------
    InputError
        If the file is truncated, damaged, foreign or from a newer cfgraph, or ``rule`` is wrong.

    Examples
    --------
    >>> import cfgraph as cg, torch
    >>> def network():
    ...     return torch.nn.Sequential(torch.nn.Linear(2, 6), torch.nn.Unflatten(1, (3, 2)))
    >>> cg.save(cg.Field(network(), [0, 0], 0.5), "mine.cfgraph")
    >>> cg.load("mine.cfgraph", rule=network())
    <Field: module, k=3, dim=2, scale=0.5>
    """
    with decoding(path):
        unpacker = Unpacker(path)
        content = unpacker.content
        _check_rule(rule, content.get("users_module"))
        if content["type"] == "Hierarchy":
            return _unpack_tree(unpacker, content)
        if content["type"] == "Field":
            return _unpack_field(unpacker, content, rule)
        raise InputError(f"it holds a {content['type']!r}, which needs a newer cfgraph; upgrade")


def _pack_tree(packer: Packer, prefix: str, h: Hierarchy) -> dict[str, Any]:
    arrays = arrays_of(h)
    columns = {"parents": h.parents, "centres": h.centres, "slots": h.slots, "sizes": arrays.sizes}

    def rows(store: Store) -> list[Any]:
        return [
            [row, [packer.attribute(name, [name, value]) for name, value in own.items()]]
            for row, own in store.items()
            if own
        ]

    return {
        "arrays": {k: packer.array(prefix + k, v) for k, v in columns.items() if v is not None},
        "settings": {name: packer.encode(value) for name, value in arrays.settings.items()},
        "attributes": {name: rows(getattr(extras_of(h), name)) for name in _STORES},
    }


def _unpack_tree(unpacker: Unpacker, content: dict[str, Any]) -> Hierarchy:
    columns: dict[str, Any] = {k: unpacker.array(v) for k, v in content["arrays"].items()}
    settings = {name: unpacker.decode(value) for name, value in content["settings"].items()}
    arrays, rows = Arrays.build(**columns, **settings)
    if (rows[1:] < rows[:-1]).any():
        raise InputError("it is damaged: its nodes are not in level order")

    def store(entries: list[Any]) -> Store:
        last = len(arrays) - 1
        return {checks.integer("a node", v, 0, last): dict(own) for v, own in entries}

    stores = (store(unpacker.decode(content["attributes"][name])) for name in _STORES)
    return assemble(arrays, Extras(*stores))


def _pack_field(packer: Packer, field: Field) -> dict[str, Any]:
    rules, observed = RulePacker(packer), field.observed
    return {
        "rule": rules.rule("rule", field._rule),
        "users_module": rules.users_module,
        "probe": None if rules.users_module is None else _probe(packer, field),
        "root": packer.array("root", field.root),
        "settings": {name: packer.encode(getattr(field, name)) for name in _FIELD_SETTINGS},
        "observed": None if observed is None else _pack_tree(packer, "observed.", observed),
        "predictor": field.predictor,
        "reason": field.reason,
    }


def _probe(packer: Packer, field: Field) -> dict[str, Any] | None:
    """A few residuals. Weights alone would not tell a ReLU network from a tanh one."""
    centres = field.rollout(1).centres[:_PROBES]
    residuals = field.residuals(centres)
    if not np.array_equal(residuals, field.residuals(centres)):
        return None  # A random rule cannot be recognised.
    arrays = {"centres": centres, "residuals": residuals}
    return {name: packer.array(f"probe.{name}", array) for name, array in arrays.items()}


def _unpack_field(unpacker: Unpacker, content: dict[str, Any], users_module: Any) -> Field:
    field = Field(
        unpack_rule(unpacker, content["rule"], users_module),
        unpacker.array(content["root"]),
        **{name: unpacker.decode(value) for name, value in content["settings"].items()},
    )
    field.predictor, field.reason = content["predictor"], content["reason"]
    if content["observed"] is not None:
        field.observed = _unpack_tree(unpacker, content["observed"])
    if content["probe"] is not None:
        centres, saved = (unpacker.array(content["probe"][k]) for k in ("centres", "residuals"))
        given = field.residuals(centres)
        if given.shape != saved.shape or np.abs(given - saved).max() > 1e-7 * np.abs(saved).max():
            raise InputError(
                f"rule takes the weights of the saved {content['users_module']}, but gives other "
                "residuals with them; it must compute the same function"
            )
    field.decode([(0,)], anchored=False)  # If the parts do not fit together, fail now.
    return field


def _check_rule(rule: Any, needed: str | None) -> None:
    if needed is None and rule is not None:
        raise InputError("it holds no module of yours, so there is no use for rule=; leave it out")
    if needed is not None and not checks.is_module(rule):
        raise InputError(
            f"it holds only the weights of your own torch module, a {needed}; "
            "build one in the same way and call load(path, rule=module)"
        )
