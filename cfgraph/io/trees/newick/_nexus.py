"""Reading the trees of a NEXUS file: blocks of commands, each of which ends in a semicolon."""

import dataclasses
import re
from collections.abc import Hashable, Iterator
from typing import Any

from cfgraph.errors import InputError
from cfgraph.hierarchy import SETTINGS, free_name
from cfgraph.io.trees._parsed import Parsed
from cfgraph.io.trees.newick._annotations import annotations
from cfgraph.io.trees.newick._read import Node, next_tree, parsed
from cfgraph.io.trees.newick._tokens import Token, Tokens

_START = re.compile(r"(?i)(?:\s++|\[[^\]]*+\])*+(?:#NEXUS|begin\s++\w++\s*+;)")


def is_nexus(text: str) -> bool:
    """Whether a text starts with ``#NEXUS``, or with a block as if that line had been cut."""
    return bool(_START.match(text))


def parse_nexus(text: str) -> Iterator[Parsed]:
    """The trees of every ``TREES`` block, in order. Other blocks are passed over."""
    tokens, block, taxa, has_trees = Tokens(text), "", _Taxa(), False
    for kind, word in tokens:
        if kind in ("comment", ";") or (command := word.lower()) == "#nexus":
            continue
        if kind == "word" and len(word.split()) > 1:
            raise tokens.fault(f"{word[:40]!r} holds a no-break or other odd space; use plain ones")
        if command in ("tree", "utree") and block == "trees":
            has_trees = True
            yield _tree(tokens, taxa)
        elif command == "translate" and block == "trees":
            taxa.translation = _translation(tokens)
        elif command == "taxlabels":
            taxa = _Taxa.listed(_arguments(tokens))
        elif command in ("begin", "end", "endblock"):
            block = "".join(t for kind, t in _arguments(tokens) if kind != "comment").lower()
            taxa.translation = {}
        else:
            for _ in _arguments(tokens):
                pass
    if not has_trees:
        raise InputError("it is NEXUS, but has no tree in a TREES block; it may be an alignment")


def _arguments(tokens: Tokens) -> Iterator[Token]:
    """The rest of a command."""
    for token in tokens:
        if token[0] == ";":
            return
        yield token


@dataclasses.dataclass
class _Taxa:
    """What the tips of a tree may stand for."""

    #: The comments on each name in ``TAXLABELS``, where FigTree keeps the attributes of tips.
    comments: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    #: Each of those names, by itself and by its number from 1.
    names: dict[str, str] = dataclasses.field(default_factory=dict)
    translation: dict[str, str] = dataclasses.field(default_factory=dict)

    @classmethod
    def listed(cls, arguments: Iterator[Token]) -> "_Taxa":
        taxa, names = cls(), []
        for kind, text in arguments:
            if kind in ("word", "quoted"):
                names.append(text)
            elif kind == "comment" and names:
                taxa.comments.setdefault(names[-1], []).append(text)
        taxa.names = {str(i): name for i, name in enumerate(names, 1)} | {n: n for n in names}
        return taxa

    def rename(self, nodes: list[Node]) -> str | None:
        """Give the nodes their names. Returns a number that stands for none, if a tip has one."""
        tips = [node for node in nodes if node.is_tip and node.label]
        inner = [node for node in nodes if not node.is_tip and node.label]
        # An inner label is as a rule a support, which may equal a key by chance. So these are
        # translated only if every label in the tree is a key of its own.
        labels = {str(node.label) for node in tips + inner}
        are_keys = len(labels) == len(tips + inner) and labels <= self.translation.keys()
        for node in tips + inner if are_keys else tips:
            label = str(node.label)
            name = self.translation.get(label, self.names.get(label))
            if name is None and label.isdigit() and self.translation:
                return label
            node.label = label if name is None else name
            node.comments[:0] = self.comments.get(node.label, ())
        return None


def _translation(tokens: Tokens) -> dict[str, str]:
    """``1 ape, 2 'wild boar'``."""
    table: dict[str, str] = {}
    entry: list[str] = []
    for kind, text in tokens:
        if kind in ("word", "quoted") and len(entry) < 2:
            entry.append(text)
        elif kind in (",", ";") and len(entry) != 1:
            if entry and table.setdefault(*entry) != entry[1]:
                raise tokens.fault(f"the Translate table has two names for {entry[0][:40]!r}")
            if kind == ";":
                break
            entry = []
        elif kind != "comment":
            raise tokens.fault(
                f"{text[:40]!r} is out of place in the Translate table, whose entries are a key, a "
                "name and a comma; a name with spaces or punctuation needs quotation marks"
            )
    return table


def _tree(tokens: Tokens, taxa: _Taxa) -> Parsed:
    """``* name [&lnP=-3.2] = (1,2);``, in which the star marks the default tree."""
    line, comments = tokens.line, []
    words: list[str] = []
    for kind, text in _arguments(tokens):
        if kind == "comment":
            comments.append(text)
        elif kind == "word" and "=" in text:
            last, _, first = text.partition("=")
            name = " ".join([*words, last]).strip().removeprefix("*").strip()
            break
        else:
            words.append(text)
    else:
        raise InputError(f"line {line}: a tree needs a name and '=', as in 'tree one = (A,B);'")
    nodes = next_tree(tokens, [("word", first)] if first else [])
    if number := taxa.rename(nodes):
        raise InputError(f"line {line}: the tip {number[:40]} is not in the Translate table")
    graph: dict[Hashable, Any] = {"name": name}
    for key, column in annotations([comments], 1).items():
        graph[free_name(key, "original_", graph, SETTINGS)] = column.item(0)
    return dataclasses.replace(parsed(nodes, line), graph=graph)
