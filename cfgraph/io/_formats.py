"""What both file formats share: a name, a version, and errors that say what is wrong."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cfgraph._base.types import FilePath
from cfgraph.errors import CfgraphError, InputError


@dataclasses.dataclass(frozen=True)
class Format:
    """A file format. Every version up to this one stays readable."""

    name: str
    version: int

    def header(self, **content: object) -> str:
        """The JSON text that describes a file."""
        return dumps({"format": self.name, "version": self.version, **content})

    def read_header(self, text: str) -> dict[str, Any]:
        """Invert :meth:`header`, refusing other formats and later versions."""
        try:
            header = json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(f"it is damaged: cfgraph's header is not JSON ({error})") from error
        if header["format"] != self.name:
            raise InputError(f"its format is {header['format']!r}, not {self.name!r}")
        version = header["version"]
        if type(version) is not int or version < 1:
            raise InputError(f"it is damaged: its version is {version!r}")
        if version > self.version:
            raise InputError(
                f"it has version {version} of the {self.name} format, which is newer than this "
                f"cfgraph reads (up to {self.version}); upgrade cfgraph"
            )
        return header


def dumps(value: object) -> str:
    """Strict JSON, in ASCII so that any container can hold it."""
    return json.dumps(value, allow_nan=False)


#: What Python raises when it meets a structure other than the one it was promised.
MALFORMED = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


@contextmanager
def decoding(path: FilePath) -> Iterator[None]:
    """Name the file in the errors of a block that interprets its content."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"cannot read {path}: {error}") from error
    except CfgraphError:
        raise
    except MALFORMED as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"cannot read {path}: it is damaged ({cause}); write it again") from error
