"""A tree-structured composition."""

from collections.abc import Hashable

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks, memory
from cfgraph._base.types import Floats
from cfgraph.compositions._local import Local
from cfgraph.compositions._nesting import Node, unfold
from cfgraph.errors import InputError

_MIN_ROWS = 4096  # in one chunk, so that Python's cost a node stays hidden in large trees


class Composition:
    """A function ``[0, 1]^d -> [0, 1]`` given as a rooted tree of local functions.

    Each leaf supplies an input coordinate, and each internal node applies its function to the
    outputs of its children.

    Parameters
    ----------
    tree : Node or networkx.DiGraph
        Nested :class:`Node` objects, or a tree with edges from parent to child. Its leaves have
        a ``coordinate``. Its other nodes have ``function``, ``lipschitz`` and optionally
        ``smoothness`` and ``holder``, as in :class:`Node`. Arguments are ordered by the edges'
        ``slot``, or else as the edges were added.

    Attributes
    ----------
    graph : networkx.DiGraph
        A frozen copy of the tree in breadth-first order, with the attributes above and each
        node's ``level``. To change a constant, edit ``graph.copy()`` and make a new composition.
    root : hashable
        The key of the root.
    dim : int
        ``d``, the largest coordinate plus one.
    n_internal : int
        ``M``, the number of internal nodes.
    depth : int
        ``D``, the most internal nodes on a path from a leaf to the root.
    local_dim : int
        ``r``, the most children of one node.

    Raises
    ------
    InputError
        If the graph is not a tree, or sampling shows that a function leaves [0, 1] or that a
        constant is too small. Sampling can refute a constant, but cannot prove it.

    Examples
    --------
    >>> import numpy as np
    >>> from cfgraph.compositions import Composition, Node
    >>> f = Composition(Node(np.maximum, Node(np.multiply, 0, 1, lipschitz=2), 2, lipschitz=1))
    >>> f
    Composition(d=3, M=2, D=2, r=2)
    >>> f([[0.5, 0.5, 0.1], [0.5, 0.5, 0.9]])
    array([0.25, 0.9 ])
    """

    def __init__(self, tree: Node | nx.DiGraph) -> None:
        source = unfold(tree) if isinstance(tree, Node) else tree
        self.root = _root(source)
        graph = nx.DiGraph()
        graph.graph.update(source.graph)
        graph.add_node(self.root, level=0)
        #: Parents come before their children.
        self._locals: dict[Hashable, Local] = {}
        self._leaves: dict[Hashable, int] = {}
        queue = [self.root]
        for node in queue:
            data, level = source.nodes[node], graph.nodes[node]["level"]
            graph.nodes[node].update(data, level=level)
            children = _children(source, node)
            if not children:
                self._leaves[node] = checks.integer(
                    f"coordinate of leaf {node!r}", data.get("coordinate")
                )
                continue
            local = self._locals[node] = Local.read(node, children, data)
            graph.nodes[node]["smoothness"] = local.smoothness
            graph.add_nodes_from(children, level=level + 1)
            graph.add_edges_from(
                (node, child, {**source[node][child], "slot": slot})
                for slot, child in enumerate(children)
            )
            queue.extend(children)
        for local in self._locals.values():
            local.probe()
        self.graph = nx.freeze(graph)
        self.dim = max(self._leaves.values()) + 1
        self.n_internal = len(self._locals)
        self.depth: int = graph.nodes[queue[-1]]["level"]
        self.local_dim = max(local.inputs for local in self._locals.values())

    def __call__(self, points: ArrayLike) -> Floats:
        """The values ``(n,)`` at ``points`` ``(n, d)`` of the unit cube."""
        x = cube_points(points, self.dim)
        result = np.empty(len(x))
        row_bytes = min(8 * len(self._leaves), memory.CHUNK_BYTES // _MIN_ROWS)
        for rows in memory.chunks(len(x), row_bytes):
            values = {leaf: x[rows, j] for leaf, j in self._leaves.items()}
            for node, local in reversed(self._locals.items()):
                values[node] = local(np.stack([values.pop(c) for c in local.children]).T)
            result[rows] = values[self.root]
        return result

    def __repr__(self) -> str:
        return f"Composition(d={self.dim}, M={self.n_internal}, D={self.depth}, r={self.local_dim})"


def as_composition(value: Composition | Node | nx.DiGraph) -> Composition:
    """Accept a composition, or anything that makes one."""
    return value if isinstance(value, Composition) else Composition(value)


def cube_points(points: ArrayLike, dim: int) -> Floats:
    """Check for points ``(n, dim)`` of the unit cube."""
    x = checks.points("points", points, dim=dim, allow_empty=True)
    if x.size and (x.min() < 0 or x.max() > 1):
        row, column = np.argwhere((x < 0) | (x > 1))[0]
        raise InputError(
            f"points must lie in [0, 1], but row {row} has {x[row, column]}; rescale or clip them"
        )
    return x


def _root(graph: object) -> Hashable:
    """Check for a tree with edges from parent to child."""
    if not isinstance(graph, nx.DiGraph) or graph.is_multigraph():
        raise InputError(f"tree must be a Node or a networkx.DiGraph; got {type(graph).__name__}")
    if not graph.number_of_edges():
        raise InputError("tree has no edges; give it at least one function with a child")
    roots = []
    for node, parents in graph.in_degree:
        if parents > 1:
            raise InputError(
                f"the graph is not a tree: node {node!r} has {parents} parents. Edges must run "
                "from parent to child, and a shared node needs one copy a parent"
            )
        if not parents:
            roots.append(node)
    if len(roots) > 1:
        raise InputError(
            f"the graph is not a tree: nodes {roots[0]!r} and {roots[1]!r} both have no parent; "
            "keep one root"
        )
    if not nx.is_directed_acyclic_graph(graph):
        node = nx.find_cycle(graph)[0][0]
        raise InputError(f"the graph is not a tree: node {node!r} is on a cycle; remove an edge")
    return roots[0]


def _children(graph: nx.DiGraph, node: Hashable) -> tuple[Hashable, ...]:
    """The children in the order of the function's arguments."""
    slots = {child: edge.get("slot") for child, edge in graph[node].items()}
    if all(slot is None for slot in slots.values()):
        return tuple(slots)
    by_slot = {checks.integer(f"slot under node {node!r}", s): c for c, s in slots.items()}
    if len(by_slot) < len(slots):
        raise InputError(f"two edges under node {node!r} share a slot; give each its own")
    return tuple(by_slot[slot] for slot in sorted(by_slot))
