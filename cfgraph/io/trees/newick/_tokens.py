"""The words, punctuation and comments of Newick and NEXUS.

DendroPy's tokeniser does not serve: it calls itself once for each comment in a row, and misses a
quotation mark that follows a comment.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias

from cfgraph.errors import InputError

#: A kind and a text. The kind is "word", "quoted", "comment", or the punctuation mark itself.
Token: TypeAlias = tuple[str, str]

NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")

_LETTERS = r"[^ \t\n(),:;\[]++"
_TOKEN = re.compile(
    rf"""[\s\x1a]*+(?:
        (?P<mark>[(),:;])
      # In an annotation, a quoted value may hold brackets.
      | \[(?P<comment>&(?:[^\[\]"]++|(?<=[=,{{])"[^"]*+"(?=[,:}}\]])|")*+|[^\[\]]*+)\]
      | (?P<nested>\[)
      | (?P<quote>['"])
      # A comment does not end a word that goes on right after it.
      | (?P<word>{_LETTERS}(?:\[[^\[\]&]*+\]{_LETTERS})*+)
    )""",
    re.VERBOSE,
)
_BRACKET = re.compile(r"[\[\]]")
_DOUBLED = {q: re.compile(rf"((?:[^{q}]++|{q}{q})*+){q}") for q in "'\""}
_BACKSLASHED = {q: re.compile(rf"((?:[^{q}\\\n]++|\\.)*+){q}(?![^\s,:;)\[])") for q in "'\""}
_LABEL_ENDS = re.compile(r"\s*+(?:[,:;)\[=]|\Z)")


class Tokens:
    """One pass over a text from ``start``. Each loop over it goes on where the last stopped."""

    def __init__(self, text: str, start: int = 0) -> None:
        self._text, self._start = text, start
        self._counted, self._line = 0, 1
        self._rest = self._scan()

    def __iter__(self) -> Iterator[Token]:
        return self._rest

    @property
    def line(self) -> int:
        """The line on which the latest token starts."""
        self._line += self._text.count("\n", self._counted, self._start)
        self._counted = self._start
        return self._line

    def fault(self, what: str) -> InputError:
        """An error at the latest token."""
        return InputError(f"line {self.line}: {what}")

    def _scan(self) -> Iterator[Token]:
        at = self._start
        while match := _TOKEN.match(self._text, at):
            kind = str(match.lastgroup)
            text, at, self._start = match[kind], match.end(), match.start(kind)
            if kind == "mark":
                kind = text
            elif kind == "nested":
                kind, (text, at) = "comment", self._nested_comment(at)
            elif kind == "quote":
                kind, (text, at) = "quoted", self._quoted(text, at)
            elif kind == "word":  # A no-break space may be within a word, but not at its ends.
                text = (re.sub(r"\[[^\]]*\]", "", text) if "[" in text else text).rstrip()
            yield kind, text

    def _nested_comment(self, start: int) -> tuple[str, int]:
        depth = 1
        for bracket in _BRACKET.finditer(self._text, start):
            depth += 1 if bracket[0] == "[" else -1
            if not depth:
                return self._text[start : bracket.start()], bracket.end()
        raise self.fault("a comment is never closed; a ']' is missing")

    def _quoted(self, quote: str, start: int) -> tuple[str, int]:
        """A quotation mark in a label is doubled or, failing that, follows a backslash."""
        doubled = _DOUBLED[quote].match(self._text, start)
        if not (doubled and _LABEL_ENDS.match(self._text, doubled.end())):
            other = _BACKSLASHED[quote].match(self._text, start)
            if other and "\\" + quote in other[1]:
                return re.sub(rf"\\([\\{quote}])", r"\1", other[1]), other.end()
        if not doubled:
            raise self.fault("a quotation mark is never closed")
        return doubled[1].replace(2 * quote, quote), doubled.end()
