"""A field's settings, which are checked whenever they are given."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, overload

from cfgraph.errors import InputError

T = TypeVar("T")


class Checked(Generic[T]):
    """An attribute that passes each new value through ``check(name, value)``."""

    def __init__(self, check: Callable[[str, Any], T], doc: str) -> None:
        self._check, self.__doc__ = check, doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: object, owner: type) -> Self | T:
        return self if instance is None else vars(instance)[self._name]

    def __set__(self, instance: object, value: object) -> None:
        vars(instance)[self._name] = self._check(self._name, value)


def optional(check: Callable[[str, Any], T]) -> Callable[[str, Any], T | None]:
    """The same check, letting ``None`` pass."""
    return lambda name, value: None if value is None else check(name, value)


def text(name: str, value: object) -> str:
    """Check for a string."""
    if not isinstance(value, str):
        raise InputError(f"{name} must be text; got {type(value).__name__}")
    return value
