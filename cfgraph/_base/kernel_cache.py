"""A cache of compiled loops that never serves old code, and that may fail to be written.

Numba dates a cached function by its own file alone. But the machine code also holds the functions
that it calls, the constants that it reads and the layouts of its named tuples, which may come from
other files. Here a digest of all those is part of the name of each entry.

This leans on ``numba.core.caching``, which numba does not promise to keep as it is.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching
from numba.extending import is_jitted


class KernelCache(caching.FunctionCache):
    """The entries of one function. Raises ``RuntimeError`` if there is no folder for them."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        #: The state of the function's file. It is taken now, as the file may change after import.
        self.stamp = self._impl.locator.get_source_stamp()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._turn_to(sig)
        with suppress(OSError):
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        current = self._turn_to(sig)
        with suppress(OSError):  # A full disk, a quota or a limit on the size of files.
            for path in Path(self.cache_path).glob(f"{self._impl.filename_base}.*nb[ic]"):
                if not path.name.startswith(current):
                    path.unlink(missing_ok=True)
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]

    def _turn_to(self, sig: Any) -> str:
        """Use the entry for some types of argument, and return the prefix of current entries."""
        code = _digest([self.stamp, *_ingredients(self._py_func, set())])
        current = f"{self._impl.filename_base}.{code}"
        name = f"{current}.{_digest([str(sig), *_layouts(getattr(sig, 'args', sig))])}"
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, self.stamp)  # type: ignore[no-untyped-call]
        return current


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:10]


def _ingredients(function: Any, seen: set[Any]) -> Iterator[object]:
    """Describe what a function takes from outside, directly or through those that it calls."""
    seen.add(function)
    names = sorted(_names(function.__code__))
    scopes = [function.__globals__]
    for scope in scopes:  # It grows, since a name may be an attribute of a module.
        for name in filter(scope.__contains__, names):
            if not isinstance(value := scope[name], ModuleType):
                yield from ((name, part) for part in _described(value, seen))
            elif value not in (np, numba) and all(vars(value) is not known for known in scopes):
                scopes.append(vars(value))


def _names(code: CodeType) -> set[str]:
    """The globals and attributes that some code mentions."""
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _described(value: Any, seen: set[Any]) -> Iterator[object]:
    """Describe a global, if it is of a kind that numba builds into the code."""
    if is_jitted(value):  # type: ignore[no-untyped-call]
        if value.py_func not in seen:
            yield getattr(value, "stamp", None), value.py_func.__qualname__
            yield from _ingredients(value.py_func, seen)
    elif isinstance(value, type):
        yield _layout(value)
    elif isinstance(value, tuple):
        yield _layout(type(value)), [list(_described(item, seen)) for item in value]
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif value is None or np.isscalar(value):
        yield value


def _layouts(types: Iterable[Any]) -> Iterator[object]:
    """Describe the named tuples among some of numba's types, whose own names omit their fields."""
    for kind in types:
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield _layout(kind.instance_class)  # type: ignore[attr-defined]
        if isinstance(kind, numba.types.BaseTuple):
            yield from _layouts(kind.types)  # type: ignore[attr-defined]


def _layout(cls: type) -> object:
    fields = getattr(cls, "_fields", None), getattr(cls, "_field_defaults", None)
    return cls.__module__, cls.__qualname__, fields
