"""A short cut past the XML parser, for runs of lines that differ only in their values.

That is most of a file that cfgraph wrote, and the parser's three calls into Python for each value
would be most of the time to read it. Only lines with no escapes, entities or text beyond printable
ASCII qualify, so that XML has nothing to interpret.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_PLAIN = r"([ !#-%'-;=?-~]*)"  # Printable ASCII, without " & < >.
_OPENINGS = {
    "node": f'<node id="{_PLAIN}">',
    "edge": f'<edge id="{_PLAIN}" source="{_PLAIN}" target="{_PLAIN}">',
}
_KEY = re.compile(f'<data key="{_PLAIN}">')
#: A pattern for lines with more keys takes longer to compile than it saves.
_MOST_KEYS = 2000


class Run(NamedTuple):
    """Nodes, or edges, that all have the same keys."""

    domain: str
    #: The ids, and for edges then the sources and the targets.
    identity: list[tuple[str, ...]]
    #: The text of each key.
    data: dict[str, tuple[str, ...]]


def uniform_run(block: bytes) -> Run | None:
    """The content of a block of whole lines, if every line has the form of the first."""
    text = block.decode("latin-1")
    domain = text[1:5]
    if domain not in _OPENINGS or not text.endswith("\n"):
        return None
    keys = _KEY.findall(text, 0, text.index("\n"))
    if not 0 < len(keys) == len(set(keys)) <= _MOST_KEYS:
        return None
    data = "".join(f'<data key="{re.escape(key)}">{_PLAIN}</data>' for key in keys)
    rows = re.findall(f"(?m)^{_OPENINGS[domain]}{data}</{domain}>\n", text)
    if len(rows) != text.count("\n"):
        return None
    columns = list(zip(*rows, strict=True))
    return Run(domain, columns[: -len(keys)], dict(zip(keys, columns[-len(keys) :], strict=True)))
