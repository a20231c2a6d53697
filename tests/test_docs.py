"""The Markdown pages work as they stand in the repository, where no site resolves their links."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = (".", "data", "tutorials", "docs", "docs/guides", "docs/reference", "docs/background")
PAGES = sorted(page for folder in FOLDERS for page in (ROOT / folder).glob("*.md"))


def prose(page):
    """The text of a page, without its blocks of code."""
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that a repository's viewer makes from a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_each_picture_of_a_guide_is_saved_by_the_example_above_it():
    pattern = r'savefig\("(.+?)"\)\s+```\s+!\[.+?\]\(pictures/\1\)'
    guides = (ROOT / "docs/guides").glob("*.md")
    shown = [name for page in guides for name in re.findall(pattern, page.read_text("utf-8"))]
    assert sorted(shown) == sorted(path.name for path in (ROOT / "docs/guides/pictures").iterdir())
