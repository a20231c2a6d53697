"""``save`` and ``load``."""

from __future__ import annotations

import dataclasses
from typing import Any

import networkx as nx
import numpy as np

from cfgraph._base import checks
from cfgraph._base.types import FilePath, Floats
from cfgraph.errors import InputError
from cfgraph.fields import Field, Provenance, Verdict, learned, provenance_of, rule_of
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
from cfgraph.rules import Rule, RuleLike

_FIELD_SETTINGS = ("scale", "radius", "p", "residual_bound")
_STORES = ("nodes", "edges", "graph")
_PROBES, _PROBE_DEPTH = 8, 4


def save(obj: Field | nx.DiGraph, path: FilePath) -> None:
    """Save a field or a hierarchy, as arrays and JSON in one safetensors file.

    A hierarchy keeps your own attributes. A field keeps its rule and all that it knows of how it
    was learned, and gives identical rollouts after :func:`load`. Of your own torch module or
    :class:`Rule` only the weights or parameters are saved.

    Parameters
    ----------
    obj : Field or Hierarchy
        What to save.
    path : str or path
        The file. An existing one is replaced only once the new one is complete.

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


def load(path: FilePath, *, rule: RuleLike | type[Rule] | None = None) -> Any:
    """Load the :class:`Field` or :class:`Hierarchy` that :func:`save` wrote.

    Loading never runs code from the file, and never imports a name that the file gives.

    Parameters
    ----------
    path : str or path
        The file.
    rule : Rule or torch module, optional
        For a field made from your own code: your :class:`Rule` class, or a module built in the
        same way. A copy takes the saved numbers, and must then behave as the saved one did.

    Returns
    -------
    Field or Hierarchy
        Whichever was saved.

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
        _check_rule(rule, content)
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
    rules, (observed, roles, predictor, reason, verdict) = RulePacker(packer), provenance_of(field)
    return {
        "rule": rules.rule("rule", rule_of(field)),
        "users_module": rules.users_class,
        "probe": None if rules.users_class is None else _pack_probe(packer, field),
        "root": packer.array("root", field.root),
        "settings": {name: packer.encode(getattr(field, name)) for name in _FIELD_SETTINGS},
        "observed": None if observed is None else _pack_tree(packer, "observed.", observed),
        "roles": None if roles is None else packer.array("roles", roles),
        "predictor": predictor,
        "reason": reason,
        "verdict": None if verdict is None else packer.encode(list(dataclasses.astuple(verdict))),
    }


def _probe(field: Field, centres: Floats) -> Floats:
    """Some of the rule's work. Weights alone would not tell a ReLU network from a tanh one."""
    if checks.is_module(field.rule):
        return field.residuals(centres)
    addresses = field.encode(centres, _PROBE_DEPTH, anchored=False)
    return field.decode(addresses, anchored=False) - field.root


def _pack_probe(packer: Packer, field: Field) -> dict[str, Any] | None:
    centres = field.rollout(1).centres[:_PROBES]
    arrays = {"centres": centres, "residuals": _probe(field, centres)}
    if not np.array_equal(arrays["residuals"], _probe(field, centres)):
        return None  # A random rule cannot be recognised.
    return {name: packer.array(f"probe.{name}", array) for name, array in arrays.items()}


def _unpack_field(unpacker: Unpacker, content: dict[str, Any], users: object) -> Field:
    observed, roles, verdict = content["observed"], content.get("roles"), content.get("verdict")
    field = learned(
        Provenance(
            None if observed is None else _unpack_tree(unpacker, observed),
            None if roles is None else unpacker.array(roles),
            content["predictor"],
            content["reason"],
            None if verdict is None else Verdict(*unpacker.decode(verdict)),
        ),
        unpack_rule(unpacker, content["rule"], users),
        unpacker.array(content["root"]),
        **{name: unpacker.decode(value) for name, value in content["settings"].items()},
    )
    if content["probe"] is not None:
        centres, saved = (unpacker.array(content["probe"][k]) for k in ("centres", "residuals"))
        given = _probe(field, centres)
        if given.shape != saved.shape or np.abs(given - saved).max() > 1e-7 * np.abs(saved).max():
            raise InputError(
                f"rule takes the numbers of the saved {content['users_module']}, but gives other "
                "residuals with them; it must compute the same function"
            )
    field.encode([field.root], 2)  # If the parts do not fit together, fail now.
    return field


def _check_rule(rule: object, content: dict[str, Any]) -> None:
    needed = content.get("users_module")
    if needed is None:
        if rule is not None:
            raise InputError(
                "it holds no code of yours, so there is no use for rule=; leave it out"
            )
    elif content["rule"]["rule"] is None:
        if not issubclass(rule if isinstance(rule, type) else type(rule), Rule):
            raise InputError(
                f"it holds only the parameters of your own rule; call load(path, rule={needed})"
            )
    elif not checks.is_module(rule):
        raise InputError(
            f"it holds only the weights of your own torch module, a {needed}; "
            "build one in the same way and call load(path, rule=module)"
        )
