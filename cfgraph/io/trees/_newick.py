"""Newick: nested brackets, as phylogenies are written.

DendroPy splits the text into tokens and reads the annotations. Its tree builder calls itself once
for each level, so it fails on a deep tree; the loop here fills a parent array in its place.
"""

import dataclasses
import io
import math
import re
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from dendropy.dataio.nexusprocessing import parse_comment_metadata_to_annotations
from dendropy.dataio.tokenizer import Tokenizer
from numpy.typing import NDArray

from cfgraph.errors import InputError
from cfgraph.hierarchy import NODE_READERS, free_name
from cfgraph.io.trees._parsed import Parsed

_PUNCTUATION = frozenset("(),:;")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclasses.dataclass(slots=True)
class _Node:
    parent: int
    line: int
    is_tip: bool = True
    label: str | None = None
    length: float | None = None
    comments: tuple[str, ...] = ()


def parse_newick(text: str) -> Iterator[Parsed]:
    """The trees in order. Each is read only when it is asked for."""
    tokens = Tokenizer(
        io.StringIO(text),
        uncaptured_delimiters=set(" \t\n"),
        captured_delimiters=_PUNCTUATION,
        quote_chars=set("'\""),
        escape_quote_by_doubling=True,
        escape_chars=set(),
        comment_begin="[",
        comment_end="]",
        capture_comments=True,
        preserve_unquoted_underscores=True,
    )
    try:
        while nodes := _next_tree(tokens):
            yield _parsed(nodes)
    except Tokenizer.UnterminatedQuoteError as error:
        raise _fault(tokens, "a quotation mark is never closed") from error


def _next_tree(tokens: Tokenizer) -> list[_Node]:
    """The nodes up to the next semicolon, each before its children; none at the end of the text."""
    nodes: list[_Node] = []
    at, previous = 0, ""
    for token in tokens:
        if not nodes:
            nodes.append(_Node(-1, tokens.token_line_num))
        node = nodes[at]
        node.comments += tuple(tokens.pull_captured_comments() or ())
        mark = token if token in _PUNCTUATION and not tokens.is_token_quoted else "word"
        is_bare = node.label is None and node.length is None
        if previous == ":":
            if not _NUMBER.fullmatch(token) or math.isinf(float(token)):
                raise _fault(tokens, f"a colon is followed by {token[:40]!r}, and not by a length")
            node.length = float(token)
        elif mark == "word" and is_bare:
            node.label = token
        elif mark == "(" and is_bare and node.is_tip:
            node.is_tip = False
            nodes.append(_Node(at, tokens.token_line_num))
            at = len(nodes) - 1
        elif mark == "," and at:
            nodes.append(_Node(node.parent, tokens.token_line_num))
            at = len(nodes) - 1
        elif mark == ")" and at:
            at = node.parent
        elif mark == ";" and not at:
            if previous:
                return nodes
            nodes, mark = [], ""
        elif not (mark == ":" and node.length is None):
            raise _fault(tokens, _unexpected(token, mark))
        previous = mark
    if nodes:  # The last semicolon may be left out, but not swallowed by an open comment.
        root = nodes[0]
        root.comments += tuple(tokens.pull_captured_comments() or ())
        if at or previous == ":" or root.is_tip or ";" in "".join(root.comments):
            raise _fault(tokens, "the tree stops short; a ')' or a ']' may be missing")
    return nodes


def _unexpected(token: str, mark: str) -> str:
    causes = {
        "word": "a comma may be missing, or quotation marks round a label with spaces",
        "(": "a comma or a semicolon may be missing before it",
        ":": "a node has one length at most",
        ";": "a '(' is still open",
    }
    return f"{token[:40]!r} is out of place; {causes.get(mark, 'no bracket is open')}"


def _fault(tokens: Tokenizer, what: str) -> InputError:
    return InputError(f"line {tokens.token_line_num}: {what}")


def _parsed(nodes: list[_Node]) -> Parsed:
    _refuse_decimal_commas(nodes)
    lengths = np.array([node.length for node in nodes], dtype=np.float64)
    lengths[0] = 0
    own: dict[Hashable, NDArray[Any]] = {
        "label": np.array([node.label or None for node in nodes], dtype=object),
        "support": np.array([_support(node) for node in nodes]),
        "original_length": np.where(lengths < 0, lengths, np.nan),
    }
    columns = {name: c for name, c in own.items() if pd.notna(c).any()}
    for name, column in _annotations(nodes).items():
        columns[free_name(name, "original_", columns, NODE_READERS)] = column
    if "support" not in columns and columns.get("B", own["label"]).dtype.kind == "f":
        columns["support"] = columns["B"].copy()  # NHX's name for it
    tips = np.flatnonzero([node.is_tip for node in nodes])
    parents = np.array([node.parent for node in nodes])
    return Parsed(nodes[0].line, parents, np.empty((len(nodes), 0)), lengths, columns, tips)


def _refuse_decimal_commas(nodes: list[_Node]) -> None:
    """``A:0,5`` is valid Newick, but for a length of 0 and a tip called 5."""
    lengths = [node.length for node in nodes if node.length is not None]
    if lengths and all(length.is_integer() for length in lengths):
        for node in nodes:
            if node.is_tip and node.length is None and _NUMBER.fullmatch(node.label or ""):
                raise InputError(
                    f"line {node.line}: ',{node.label}' could end a length with a decimal comma; "
                    "write lengths with a point, or give that tip a length"
                )


def _support(node: _Node) -> float:
    """A number that is an inner node's label, or its comment as RAxML writes one."""
    written = () if node.is_tip else (node.label or "", *node.comments)
    return next((float(text) for text in written if _NUMBER.fullmatch(text)), math.nan)


def _annotations(nodes: list[_Node]) -> dict[str, NDArray[Any]]:
    """The values in ``[&&NHX:a=1:b=2]`` and ``[&a=1,b=2]``, as numbers if all under a name are."""
    found: dict[str, dict[int, Any]] = {}
    for row, node in enumerate(nodes):
        for comment in node.comments:
            for annotation in parse_comment_metadata_to_annotations(comment):
                found.setdefault(annotation.name, {})[row] = annotation.value
    columns = {}
    for name, values in sorted(found.items()):
        is_numeric = all(_NUMBER.fullmatch(str(value)) for value in values.values())
        column = (_item(values.get(row)) for row in range(len(nodes)))
        columns[name] = np.fromiter(column, object).astype(float if is_numeric else object)
    return columns


def _item(value: object) -> object:
    """A set of numbers such as ``{1.5,2}``, which DendroPy leaves as text, as numbers."""
    if isinstance(value, list) and all(map(_NUMBER.fullmatch, value)):
        return list(map(float, value))
    return value
