"""Rules in saved files. A file names a kind, and only the tables here turn one into a class."""

from __future__ import annotations

import dataclasses
import pkgutil
from typing import Any

import numpy as np

from cfgraph._base import checks, devices
from cfgraph.errors import InputError
from cfgraph.fields._rule import FunctionRule, Rule
from cfgraph.io.archive._container import Packer, Unpacker

# Saved files hold these kinds, the names of a rule's fields, and a network's config and state dict.
# Classes may move, but none of those may change without a new version of the format.
RULES = {
    "gp": "cfgraph.predictors._gp:GaussianProcessRule",
    "ifs": "cfgraph.fields._ifs:MapsRule",
    "linear": "cfgraph.predictors._linear:LinearRule",
    "module": "cfgraph.fields._module_rule:ModuleRule",
    "neural": "cfgraph.fields._generators:NeuralRule",
}
NETWORKS = {
    "family": "cfgraph.predictors._gnn:FamilyNetwork",
    "perceptron": "cfgraph.predictors._networks:Perceptron",
    "points": "cfgraph.quantisation._network:PointsNetwork",
    "staircase": "cfgraph.predictors._memoriser:Staircase",
    "standardised": "cfgraph.predictors._networks:Standardised",
}


class RulePacker:
    """Describes a rule. ``users_module`` then names the class of any user's module in it."""

    def __init__(self, packer: Packer) -> None:
        self._packer = packer
        self.users_module: str | None = None

    def rule(self, name: str, rule: Rule) -> dict[str, Any]:
        """Store a rule's arrays under ``name``, and return its description."""
        if isinstance(rule, FunctionRule) or not _is_listed(rule, RULES):
            raise InputError(
                "this field's rule is a Python function, and a file holds no code; "
                "save a rollout(depth) instead, or write the rule as a torch module"
            )
        names = (field.name for field in dataclasses.fields(rule))
        fields = {key: self._part(f"{name}.{key}", getattr(rule, key)) for key in names}
        return {"rule": rule.kind, "fields": fields}

    def _part(self, name: str, value: Any) -> dict[str, Any]:
        if isinstance(value, Rule):
            return self.rule(name, value)
        if checks.is_module(value):
            return self._module(name, value)
        if checks.is_tensor(value):
            return {"tensor": self._packer.array(name, devices.fetch(value))}
        if isinstance(value, np.ndarray):
            return self._packer.array(name, value)
        return {"value": self._packer.attribute(name, value)}

    def _module(self, name: str, module: Any) -> dict[str, Any]:
        state = {key: self._part(f"{name}.{key}", v) for key, v in module.state_dict().items()}
        if not _is_listed(module, NETWORKS):
            self.users_module = type(module).__name__
            return {"network": None, "state": state}
        body = getattr(module, "body", None)
        users_body = body is not None and module.config.get("architecture", ...) is None
        if users_body:
            self.users_module = type(body).__name__
        config = self._packer.attribute(name, module.config)
        return {"network": module.kind, "config": config, "users_body": users_body, "state": state}


def unpack_rule(unpacker: Unpacker, part: dict[str, Any], users_module: Any) -> Any:
    """Invert :class:`RulePacker`. The saved weights go into a copy of ``users_module``."""
    if "rule" in part:
        fields = {key: unpack_rule(unpacker, v, users_module) for key, v in part["fields"].items()}
        return _class_of(part["rule"], RULES)(**fields)
    if "network" in part:
        state = {key: unpack_rule(unpacker, v, None) for key, v in part["state"].items()}
        return _module(unpacker, part, state, users_module).eval()
    if "tensor" in part:
        import torch

        return torch.from_numpy(unpacker.array(part["tensor"])).clone()
    return unpacker.array(part) if "array" in part else unpacker.decode(part["value"])


def _module(unpacker: Unpacker, part: dict[str, Any], state: dict[str, Any], users: Any) -> Any:
    import torch

    if part["network"] is None:
        return _filled(users, state)
    kind = _class_of(part["network"], NETWORKS)
    with torch.device("meta"):  # Allocates nothing, and draws no random numbers.
        network = kind(**unpacker.decode(part["config"]))
    inner = [key for key in state if key.startswith("body.")] if part["users_body"] else []
    body_state = {key.removeprefix("body."): state.pop(key) for key in inner}
    network.load_state_dict(state, assign=True)
    if part["users_body"]:
        network.body = _filled(users.body if isinstance(users, kind) else users, body_state)
    return network


def _filled(module: Any, state: dict[str, Any]) -> Any:
    from cfgraph.fields._module_rule import ModuleRule

    filled = ModuleRule.snapshot(module).module
    try:
        filled.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(
            f"rule must be built as the saved module was: {' '.join(str(error).split())}"
        ) from error
    return filled


def _is_listed(part: Any, table: dict[str, str]) -> bool:
    return f"{type(part).__module__}:{type(part).__qualname__}" in table.values()


def _class_of(kind: str, table: dict[str, str]) -> Any:
    if kind not in table:
        raise InputError(f"its rule is of a kind, {kind!r}, that needs a newer cfgraph; upgrade")
    return pkgutil.resolve_name(table[kind])
