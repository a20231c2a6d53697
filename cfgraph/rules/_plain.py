"""Plain functions and modules of the centres, as rules."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from numpy.typing import ArrayLike

from cfgraph._base import checks
from cfgraph._base.types import Floats
from cfgraph.errors import InputError
from cfgraph.rules._nodes import Nodes
from cfgraph.rules._rule import Rule

if TYPE_CHECKING:
    import torch

#: What a user may give as a rule.
RuleLike: TypeAlias = "Rule | torch.nn.Module | Callable[[Floats], ArrayLike]"


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class FunctionRule(Rule):
    """A user's NumPy function of the centres."""

    kind = "function"
    function: Callable[[Floats], ArrayLike]

    def residuals(self, nodes: Nodes) -> ArrayLike:
        return self.function(nodes.centres.copy())  # It is free to write to its argument.

    def parameters(self) -> NoReturn:
        raise InputError(
            "this field's rule is a Python function, and a file holds no code; "
            "save a rollout(depth) instead, or write the rule as a cg.Rule or a torch module"
        )

    def to(self, device: torch.device) -> NoReturn:
        raise InputError(
            "this field's rule is a NumPy function, which runs on the CPU only; "
            "leave device unset, or write the rule as a torch module"
        )


def as_rule(rule: Any) -> Rule:
    """Check a user's ``rule``, and wrap it if it is a plain function or module."""
    if isinstance(rule, Rule):
        return rule
    if checks.is_module(rule):
        from cfgraph.rules._module import ModuleRule

        return ModuleRule.snapshot(rule)
    if isinstance(rule, type) and issubclass(rule, Rule):
        raise InputError(f"rule must be an instance, as in {rule.__name__}(); got the class itself")
    if not callable(rule):
        raise InputError(
            f"rule must be a cg.Rule, a function or a torch module; got {type(rule).__name__}"
        )
    return FunctionRule(rule)


def unwrapped(rule: Rule) -> Callable[..., Any]:
    """The function or module that :func:`as_rule` wrapped, or else the rule itself."""
    return vars(rule)[rule.kind] if rule.kind in ("function", "module") else rule
