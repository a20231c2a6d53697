"""Take the site's navigation from the pages of contents, so that no page needs a directive.

A page of contents is the start page or a README. Its *entries* are the links to other pages that
begin an item of a list or a row of a table, and each heading above them names a group.
"""

import re
from collections.abc import Iterable

from sphinx.application import Sphinx

_ENTRY = re.compile(r"^(?:[-|]|\d+\.) \**\[([^]]+)\]\(([\w./-]+\.(?:md|ipynb))\)", re.MULTILINE)


def _sections(markdown: str) -> list[tuple[str, str]]:
    """The heading and the text of each section. What comes before the first has no heading."""
    parts = ["", *re.split(r"^## (.*)$", markdown, flags=re.MULTILINE)]
    return list(zip(parts[::2], parts[1::2], strict=True))


def toctree(entries: Iterable[str], caption: str = "") -> str:
    """MyST for a group of pages that shows in the navigation alone."""
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["", "```{toctree}", *options, "", *entries, "```", ""])


def _add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    if page == app.config.root_doc or page.endswith("/README"):
        for heading, text in _sections(source[0]):
            if entries := [f"{title} <{path}>" for title, path in _ENTRY.findall(text)]:
                source[0] += toctree(entries, heading)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", _add_navigation)
    return {"parallel_read_safe": True}
