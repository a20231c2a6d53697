"""Turning a file's bytes into text."""

import io
import json

from cfgraph.errors import InputError


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text, with one kind of line end, and U+FFFD for bytes that cannot be decoded."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding or json.detect_encoding(data), "replace")
    except (LookupError, TypeError) as error:
        raise InputError(f"encoding must be a name such as 'cp1252'; got {encoding!r}") from error
    return text.read().lstrip("\ufeff")
