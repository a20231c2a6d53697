"""Draw the pictures in the guides again, by running the examples that save them."""

import contextlib
import doctest
import re
import shutil
import tempfile
from pathlib import Path

import matplotlib
from PIL import Image

ROOT = Path(__file__).parents[2]


def redraw(page: Path) -> None:
    """Run a page's examples, and keep the files that it shows. Few colours make them small."""
    text = page.read_text(encoding="utf-8")
    if not (names := re.findall(r"\]\(pictures/(.+?)\)", text)):
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(ROOT / "data", "data")
        variables: dict[str, object] = {}
        for example in doctest.DocTestParser().get_examples(text):
            exec(example.source, variables)
        for name in names:
            with Image.open(name) as picture:
                small = picture.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
            small.save(page.parent / "pictures" / name, optimize=True)


if __name__ == "__main__":
    matplotlib.use("Agg")
    for guide in sorted((ROOT / "docs/guides").glob("*.md")):
        redraw(guide)
