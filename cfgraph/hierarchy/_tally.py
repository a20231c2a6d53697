"""How often each label occurs under each node, without a table of nodes by labels."""

from __future__ import annotations

import dataclasses

import numpy as np

from cfgraph._base.types import Floats, Ints
from cfgraph.tree import Tree


@dataclasses.dataclass(frozen=True)
class Tally:
    """The count of each label, at just the nodes where it changes.

    Going up the tree, a label's count changes only where a node has rows of its own, or where two
    branches that hold the label meet. So there are under two entries a row, however deep the tree
    is. They are sorted by label, and then depth first.

    >>> tally = Tally.of(Tree(np.array([-1, 0, 0])), np.array([1, 2, 2]), np.array([0, 0, 1]))
    >>> tally.labels.tolist(), tally.nodes.tolist(), tally.counts.tolist()
    ([0, 0, 0, 1], [0, 1, 2, 2], [2, 1, 1, 1])
    """

    tree: Tree
    nodes: Ints
    labels: Ints
    #: The rows with the label at or under the node, and those at the node itself.
    counts: Ints
    own: Ints
    #: The next entry up with the same label, or -1.
    above: Ints

    @classmethod
    def of(cls, tree: Tree, node_of_row: Ints, labels: Ints) -> Tally:
        """Count labels, which are numbered from 0."""
        n, node_at = len(tree), np.argsort(tree.preorder)

        def meetings(keys: Ints) -> tuple[Ints, Ints]:
            """Which keys follow another of their label, and the key of the node where they meet."""
            label, place = np.divmod(keys, n)
            later = np.flatnonzero(label[1:] == label[:-1]) + 1
            met = tree.common_ancestors(node_at[place[later - 1]], node_at[place[later]])
            return later, label[later] * n + tree.preorder[met]

        held, times = _distinct(labels * n + tree.preorder.take(node_of_row))
        keys = np.sort(np.concatenate([held, meetings(held)[1]]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        nodes, own, above = node_at[keys % n], np.zeros_like(keys), np.full(len(keys), -1)
        own[keys.searchsorted(held)] = times
        running = np.append(0, np.cumsum(own))
        counts = running[keys.searchsorted(keys + tree.subtree_sizes[nodes])] - running[:-1]
        later, met = meetings(keys)
        above[later] = keys.searchsorted(met)
        return cls(tree, nodes, keys // n, counts, own, above)

    def commonest(self) -> tuple[Ints, Ints]:
        """Each node's commonest label, the lowest if several tie, and its count, which may be 0."""
        last = int(self.labels.max(initial=0))
        best = np.zeros(len(self.tree), dtype=np.int64)
        np.maximum.at(best, self.nodes, self.counts * (last + 1) + last - self.labels)
        counts, from_last = np.divmod(self.tree.accumulate(best, np.maximum), last + 1)
        return last - from_last, counts

    def gains(self, values: Floats) -> Floats:
        """How far each entry's value exceeds the sum of those next below it."""
        return values - np.bincount(self.above + 1, values, len(values) + 1)[1:]


def _distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and how often each occurs. Small keys need no sorting."""
    if keys.max(initial=0) > len(keys):
        return np.unique(keys, return_counts=True)
    times = np.bincount(keys)
    return np.flatnonzero(times), times[times > 0]
