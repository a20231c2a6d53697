"""Writing a composition as nested calls."""

import itertools
from collections import Counter, deque
from collections.abc import Callable, Hashable

import networkx as nx
from numpy.typing import ArrayLike

from cfgraph._base import checks, memory
from cfgraph.errors import InputError

_NODE_BYTES = 2000


class Node:
    """A local function ``g: [0, 1]^r -> [0, 1]`` applied to ``r`` children.

    Parameters
    ----------
    function : callable
        Called with one array ``(n,)`` a child; returns ``(n,)``.
    *children : Node or int
        The arguments, in order. An integer ``j`` is the input coordinate ``x[:, j]``.
        A node or coordinate that is used twice appears twice in the tree.
    lipschitz : float
        ``L`` such that ``|g(z) - g(z')| <= L * max|z - z'|``. For a differentiable function,
        a bound on the sum of the absolute partial derivatives.
    smoothness : float
        The Hölder smoothness ``s > 0``.
    holder : float, optional
        Only for ``s > 1``, and only needed to construct a network: ``H`` such that
        ``sum|grad g(z) - grad g(z')| <= H * max|z - z'| ** (min(s, 2) - 1)``. For ``s >= 2``,
        a bound on the sum of the absolute entries of the Hessian will do.
    name : hashable, optional
        The node's key in the tree, in tables and in errors. By default ``"g0"``, ``"g1"``, ...
        in breadth-first order.

    Notes
    -----
    The function and its constants are checked by :class:`Composition`.

    Examples
    --------
    >>> import numpy as np
    >>> from cfgraph.compositions import Node
    >>> product = Node(np.multiply, 0, 1, lipschitz=2, smoothness=2, holder=2)
    >>> Node(np.maximum, product, 2, lipschitz=1).children[1]
    2
    """

    def __init__(
        self,
        function: Callable[..., ArrayLike],
        *children: "Node | int",
        lipschitz: float,
        smoothness: float = 1,
        holder: float | None = None,
        name: Hashable | None = None,
    ) -> None:
        if not children:
            raise InputError("a Node needs children: give coordinates or Nodes after the function")
        self.children = tuple(
            child if isinstance(child, Node) else checks.integer("a child that is no Node", child)
            for child in children
        )
        self.name = name
        self._attributes = {
            "function": function,
            "lipschitz": lipschitz,
            "smoothness": smoothness,
            "holder": holder,
        }
        self._count: int = 1 + sum(c._count if isinstance(c, Node) else 1 for c in self.children)


def unfold(root: Node) -> nx.DiGraph:
    """The tree of nested nodes. Leaves are ``"x0"``, ``"x1"``, and on reuse ``"x0.2"``."""
    memory.require(root._count * _NODE_BYTES, "the unfolded tree", "reuse fewer nodes")
    graph = nx.DiGraph()
    numbers = itertools.count()
    uses: Counter[int] = Counter()
    queue: deque[tuple[Node | int, Hashable]] = deque([(root, None)])
    while queue:
        item, parent = queue.popleft()
        key: Hashable
        if isinstance(item, Node):
            number = next(numbers)
            key = f"g{number}" if item.name is None else item.name
            attributes = item._attributes
            queue.extend((child, key) for child in item.children)
        else:
            uses[item] += 1
            key = f"x{item}" if uses[item] == 1 else f"x{item}.{uses[item]}"
            attributes = {"coordinate": item}
        if not isinstance(key, Hashable) or key in graph:
            raise InputError(f"name {key!r} is taken or unhashable; give each node its own name")
        graph.add_node(key, **attributes)
        if parent is not None:
            graph.add_edge(parent, key)
    return graph
