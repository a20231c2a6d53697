"""Check that every public function and method has a whole NumPy-style docstring."""

import inspect
import sys
from collections.abc import Iterator

from numpydoc import validate

import cfgraph
import cfgraph.cells

#: numpydoc's codes for: a docstring, with known sections in order and a one-line summary;
#: every parameter, in order, typed and described; what is returned; and an example.
CHECKS = {
    *("GL06", "GL07", "GL08", "SS01", "SS03", "SS06"),
    *("PR01", "PR02", "PR03", "PR04", "PR07", "PR09", "RT01", "RT03", "EX01"),
}


def public(name: str, value: object) -> Iterator[str]:
    """The dotted name of each function, class and method at or under ``name``."""
    if inspect.ismodule(value):
        for member in value.__all__:
            yield from public(f"{name}.{member}", getattr(value, member))
    elif inspect.isroutine(value):
        yield name
    elif inspect.isclass(value) and not issubclass(value, BaseException):
        yield name
        for member in vars(value):
            method = getattr(value, member, None)
            is_ours = (getattr(method, "__module__", None) or "").startswith("cfgraph")
            if is_ours and inspect.isroutine(method) and "_" not in (member[0], method.__name__[0]):
                yield f"{name}.{member}"


def main() -> int:
    names = [*public("cfgraph", cfgraph), *public("cfgraph.cells.Cell", cfgraph.cells.Cell)]
    faults = [
        f"{name}: {code} {message}"
        for name in names
        for code, message in validate.validate(name)["errors"]
        if code in CHECKS
    ]
    print(*faults, f"{len(faults)} faults in {len(names)} public docstrings", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
