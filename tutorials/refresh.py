"""Run the tutorials and save their outputs: ``python tutorials/refresh.py [FILE ...]``."""

import argparse
import base64
import io
import os
import shutil
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

TUTORIALS = Path(__file__).resolve().parent
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def execute(notebook: nbformat.NotebookNode) -> None:
    """Run a notebook in a temporary folder, with a copy of ``data`` beside it."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(TUTORIALS.parent / "data", Path(scratch, "data"))
        (folder := Path(scratch, "tutorials")).mkdir()
        # No progress bars and no personal settings, and pictures are drawn as in Jupyter.
        environment = os.environ | {"TQDM_DISABLE": "1", "IPYTHONDIR": scratch}
        environment.pop("MPLBACKEND", None)
        client = NotebookClient(notebook, timeout=300, record_timing=False, coalesce_streams=True)
        client.execute(cwd=folder, env=environment)


def refresh(path: Path) -> None:
    """Replace a notebook's outputs, and keep nothing that tells of the machine that ran it."""
    notebook = nbformat.read(path, as_version=4)
    execute(notebook)
    notebook.metadata = nbformat.from_dict(_METADATA)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                output.data["image/png"] = _with_palette(output.data["image/png"])
    nbformat.write(notebook, path)


def _with_palette(png: str) -> str:
    """The same picture in 128 colours, which takes about a third of the space."""
    with Image.open(io.BytesIO(base64.b64decode(png))) as image:
        small = image.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1)
    small.save(stream := io.BytesIO(), "png", optimize=True)
    return base64.b64encode(stream.getvalue()).decode()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="the notebooks to refresh (all)")
    for file in parser.parse_args().files or sorted(TUTORIALS.glob("*.ipynb")):
        refresh(file)
        print(f"Wrote {file.name}: {file.stat().st_size // 1000} kB")
