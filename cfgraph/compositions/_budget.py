"""How accurate each local function must be, and how large a network that takes."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd

from cfgraph._base import checks
from cfgraph.compositions import _wide
from cfgraph.compositions._allocate import allocate, log_cost
from cfgraph.compositions._composition import Composition, as_composition
from cfgraph.compositions._nesting import Node

_SUMMARY = {
    "weight_sum": "S",
    "tolerance": "min(ε/S, 1/2)",
    "size": "at the common tolerance",
    "optimal_size": "at the optimal tolerances",
    "size_bound": "the theorem, through S",
    "simple_bound": "the theorem, through M Λ^D",
    "direct_size": "ignoring the tree",
}


@dataclass(frozen=True, eq=False, repr=False)
class Budget:
    """The error budget of a composition, as returned by :func:`budget`.

    Sizes are rates: they count non-zero parameters in units of the theorem's unknown constant
    ``C``, with natural logarithms. A number too large or small for a float is a
    :class:`decimal.Decimal`, as is the rest of its column. Each parameter is also an attribute.

    Parameters
    ----------
    table : pandas.DataFrame
        One row for each internal node, keyed as in the graph, parents first. The columns are
        ``level``, ``inputs``, ``lipschitz``, ``smoothness``, ``weight``, ``log10_weight`` (always a
        float), the common ``tolerance`` with its ``size``, and the ``optimal_tolerance`` with its
        ``optimal_size``. A node's size is ``eta**(-inputs / smoothness) * log(2 / eta)``.
    epsilon : float
        The target error ``ε``.
    exponent : float
        ``p``, the largest ``inputs / smoothness`` of a node: ``r/s`` if all share one ``s``.
    direct_exponent : float
        ``d/s``, for the ``d`` coordinates in use and the least smoothness ``s``.
    weight_sum : float
        ``S``, the sum of the weights.
    tolerance : float
        The common tolerance ``δ = min(ε/S, 1/2)``.
    size, optimal_size : float
        The sums of those columns.
    size_bound : float
        ``M (S/ε)**p log(2S/ε)``. It is under ``size`` if ``ε/S > 1/2``: the theorem absorbs
        that in ``C``.
    simple_bound : float
        The same with ``M Λ**D`` for ``S``, where ``Λ = max(1, every L)``.
    direct_size : float
        ``ε**(-d/s) log(2/ε)``, with ``ε`` capped at 1/2: the rate of a network that ignores the
        tree. Its ``C`` is that of ``d`` dimensions.

    Examples
    --------
    >>> import numpy as np
    >>> from cfgraph.compositions import Node, budget
    >>> plan = budget(Node(np.square, Node(np.sin, 0, lipschitz=1), lipschitz=2), 0.75)
    >>> plan.table["weight"].tolist(), plan.tolerance
    ([1.0, 2.0], 0.25)
    """

    table: pd.DataFrame
    epsilon: float
    exponent: float
    direct_exponent: float
    weight_sum: float | Decimal
    tolerance: float | Decimal
    size: float | Decimal
    optimal_size: float | Decimal
    size_bound: float | Decimal
    simple_bound: float | Decimal
    direct_size: float | Decimal

    def __repr__(self) -> str:
        totals = [f"{key:<13}{getattr(self, key):>12.4g}  {note}" for key, note in _SUMMARY.items()]
        title = f"Budget for ε = {self.epsilon:g}; sizes are in units of the constant C"
        return "\n".join([title, *totals, self.table.to_string(max_rows=20)])


def budget(composition: Composition | Node | nx.DiGraph, epsilon: float) -> Budget:
    """Share an error ``epsilon`` between the nodes of a composition.

    A node's weight ``w`` is the product of its strict ancestors' Lipschitz constants. Local errors
    ``eta`` give an error of at most ``sum(w * eta)`` at the root. The common tolerance is the
    largest that all nodes can share. The optimal tolerances minimise the total size, subject to
    ``sum(w * eta) <= epsilon`` and ``eta <= 1/2``.

    Parameters
    ----------
    composition : Composition, Node or networkx.DiGraph
        A composition, or the nested nodes or graph that make one.
    epsilon : float
        The uniform error allowed at the root, in (0, 1].

    Returns
    -------
    Budget
        Each node's weight, tolerances and sizes in ``table``, with their totals and bounds.

    Raises
    ------
    InputError
        If ``epsilon`` is outside (0, 1].

    Examples
    --------
    >>> import numpy as np
    >>> from cfgraph.compositions import Node, budget
    >>> plan = budget(Node(lambda u: u**3, Node(np.sin, 0, lipschitz=1), lipschitz=3), 0.08)
    >>> plan.weight_sum, plan.tolerance
    (4.0, 0.02)
    >>> plan.table[["weight", "optimal_tolerance"]].round(4)
          weight  optimal_tolerance
    node
    g0       1.0             0.0284
    g1       3.0             0.0172
    """
    epsilon = checks.real("epsilon", epsilon, 0, 1, "(]")
    f = as_composition(composition)
    table = pd.DataFrame(
        [
            (f.graph.nodes[node]["level"], local.inputs, local.lipschitz, local.smoothness)
            for node, local in f._locals.items()
        ],
        index=node_index(f),
        columns=["level", "inputs", "lipschitz", "smoothness"],
    )
    exponents = (table["inputs"] / table["smoothness"]).to_numpy()
    exponent = float(exponents.max())
    direct_exponent = len(set(f._leaves.values())) / float(table["smoothness"].min())

    with _wide.arithmetic():
        w = list(weights(f).values())
        total = sum(w, Decimal(0))
        delta = min(Decimal(epsilon) / total, Decimal("0.5"))
        log_w, (log_total, log_delta) = _wide.log(w), _wide.log([total, delta])
        log_eta = allocate(log_w, exponents, epsilon)
        sizes = _wide.exp(log_cost(log_delta, exponents))
        eta, optimal_sizes = _wide.exp(log_eta), _wide.exp(log_cost(log_eta, exponents))
        if sum(optimal_sizes) >= sum(sizes):  # the common tolerance is optimal, up to rounding
            eta, optimal_sizes = [delta] * len(w), sizes
        table["weight"] = _wide.column(w)
        table["log10_weight"] = log_w / math.log(10)
        table["tolerance"] = _wide.scalar(delta)
        table["size"] = _wide.column(sizes)
        table["optimal_tolerance"] = _wide.column(eta)
        table["optimal_size"] = _wide.column(optimal_sizes)

        log_m = math.log(f.n_internal)
        log_simple = log_m + f.depth * math.log(max(1, table["lipschitz"].max()))
        bounds = log_m + log_cost(math.log(epsilon) - np.array([log_total, log_simple]), exponent)
        direct = log_cost(np.log([min(epsilon, 0.5)]), direct_exponent)
        size_bound, simple_bound, direct_size = map(_wide.scalar, _wide.exp([*bounds, *direct]))
        return Budget(
            table=table,
            epsilon=epsilon,
            exponent=exponent,
            direct_exponent=direct_exponent,
            weight_sum=_wide.scalar(total),
            tolerance=_wide.scalar(delta),
            size=_wide.scalar(sum(sizes, Decimal(0))),
            optimal_size=_wide.scalar(sum(optimal_sizes, Decimal(0))),
            size_bound=size_bound,
            simple_bound=simple_bound,
            direct_size=direct_size,
        )


def weights(f: Composition) -> dict[Hashable, Decimal]:
    """The weight of each internal node, parents first. Call it within wide arithmetic."""
    w = {f.root: Decimal(1)}
    for node, local in f._locals.items():
        w.update(dict.fromkeys(local.children, w[node] * Decimal(local.lipschitz)))
    return {node: w[node] for node in f._locals}


def node_index(f: Composition) -> pd.Index:
    """The index of a table with one row an internal node."""
    return pd.Index(list(f._locals), name="node", tupleize_cols=False)
