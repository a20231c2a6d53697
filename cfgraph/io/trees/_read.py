"""Choosing the format of a file of trees, and one tree in it."""

import dataclasses
import re
from collections.abc import Iterator

import numpy as np

from cfgraph._base import checks, files, memory
from cfgraph._base.notices import warn
from cfgraph._base.text import decode
from cfgraph._base.types import FilePath
from cfgraph.errors import InputError
from cfgraph.hierarchy import Hierarchy
from cfgraph.io.trees._newick import parse_newick
from cfgraph.io.trees._parsed import Parsed
from cfgraph.io.trees._swc import parse_swc

_SWC = (".swc", ".eswc")
_NEWICK = (".nwk", ".newick", ".nw", ".nhx", ".dnd", ".tre", ".tree", ".treefile", ".contree")
#: The endings, in lower case, that mark a file as SWC or Newick.
TREE_SUFFIXES = _SWC + _NEWICK

#: A rough peak of memory for each byte of text.
_BYTES_PER_CHARACTER = 30
_LISTED = 8


def read_tree(
    path: FilePath,
    *,
    index: int | None = None,
    branches: bool = False,
    encoding: str | None = None,
) -> Hierarchy:
    """Read a traced neuron or vessel from SWC, or a phylogeny from Newick.

    Edges have the attribute ``length``, which ``metric="length"`` measures. An SWC node has a
    centre, a ``radius``, a ``type``, and its id as ``label``. A Newick tree has no centres; a node
    has the ``label``, the ``support`` and the NHX or BEAST annotations that the file gives it.

    Parameters
    ----------
    path : str or path-like
        The file. If its suffix names neither format, its first characters decide.
    index : int, optional
        Which of several trees to read, from 0: the largest first in SWC, and in the order of the
        file in Newick.
    branches : bool, default False
        Keep only the root, the forks and the tips. An edge's ``length`` is then that of the whole
        path that it replaces.
    encoding : str, optional
        Needed only for accented labels in a file that is not UTF-8, UTF-16 or UTF-32.

    Returns
    -------
    Hierarchy
        The tree, numbered level by level. Its ``node_of_row`` gives the node of each of its SWC
        rows, or of each Newick tip, in the order of the file. A row that ``branches`` drops
        belongs to the fork or tip that ends its branch.

    Raises
    ------
    FileError
        If the file cannot be opened.
    InputError
        If the file is broken, with the line; or if it has several trees and no ``index`` is
        given, with a list of them.

    Warns
    -----
    CfgraphWarning
        If a negative length is read as 0, or a label cannot be decoded.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cfgraph as cg
    >>> _ = Path("apes.nwk").write_text("((human:6,chimp:6)98:3,gorilla:9);")
    >>> h = cg.read_tree("apes.nwk")
    >>> [h.nodes[v]["label"] for v in h.node_of_row]
    ['human', 'chimp', 'gorilla']
    >>> h.nodes[1]["support"], h.edges[0, 1]["length"]
    (98.0, 3.0)
    """
    index = None if index is None else checks.integer("index", index)
    file = files.as_path(path)
    try:
        with files.reading(path) as stream:
            size = file.stat().st_size * _BYTES_PER_CHARACTER
            memory.require(size, "reading it", "keep only the tree that you need in the file")
            text = decode(stream.read(), encoding)
        tree = _chosen(_trees(text, file.suffix.lower()), index)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error.__cause__
    if negative := np.count_nonzero(tree.lengths < 0):
        warn(
            f"{path}: negative lengths ({negative:,} of them) were read as 0; the node below each "
            "keeps it as 'original_length'"
        )
        tree = dataclasses.replace(tree, lengths=np.maximum(tree.lengths, 0))
    if "\ufffd" in text and any("\ufffd" in str(c.tolist()) for c in tree.columns.values()):
        warn(f"{path}: some characters could not be decoded; set encoding=, such as 'cp1252'")
    return (tree.branches() if branches else tree).hierarchy()


def _trees(text: str, suffix: str) -> Iterator[Parsed]:
    if "\0" in text:
        raise InputError("it is not text; if it is compressed, unpack it")
    if re.match(r"\s*#NEXUS", text, re.IGNORECASE):
        raise InputError("it is NEXUS, which is not read; export its tree as Newick")
    is_newick = suffix in _NEWICK or (suffix not in _SWC and re.match(r"\s*[(\[]", text))
    return parse_newick(text) if is_newick else parse_swc(text)


def _chosen(trees: Iterator[Parsed], index: int | None) -> Parsed:
    seen = []
    for place, tree in enumerate(trees):
        if place == index:
            return tree
        seen.append(f"{place} ({tree})")
    if not seen:
        raise InputError("it holds no tree")
    if index is None and len(seen) == 1:
        return tree
    raise InputError(
        f"it holds {len(seen):,} tree{'s' if len(seen) > 1 else ''}; set index= to one of "
        f"{', '.join(seen[:_LISTED])}{', ...' if len(seen) > _LISTED else ''}"
    )
