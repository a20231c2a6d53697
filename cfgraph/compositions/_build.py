"""Building the network that meets an error budget."""

import math
from collections.abc import Hashable, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import logsumexp

from cfgraph._base import checks, memory
from cfgraph.compositions import _interpolate, _measured, _wide
from cfgraph.compositions._allocate import allocate
from cfgraph.compositions._budget import node_index, weights
from cfgraph.compositions._composition import Composition, as_composition
from cfgraph.compositions._layers import Layer, assemble
from cfgraph.compositions._local import Local
from cfgraph.compositions._nesting import Node
from cfgraph.errors import InputError

if TYPE_CHECKING:
    from torch import nn

    from cfgraph.compositions._network import Network

#: Below this, rounding in float64 is no longer negligible beside a local tolerance.
_MIN_TOLERANCE = 1e-10
#: The share of epsilon that is kept back, lest the local errors add up to an ulp more.
_RESERVE = 1e-9
_PEAK_BYTES_A_VERTEX = 400


def build_network(
    composition: Composition | Node | nx.DiGraph,
    epsilon: float,
    *,
    tolerances: str = "optimal",
    local: "str | Mapping[Hashable, str | nn.Module]" = "auto",
    seed: int = 0,
) -> "Network":
    """Build a ReLU network within ``epsilon`` of a composition, everywhere on the unit cube.

    Each node gets a local network, followed by the clipping map. An *interpolated* node with ``r``
    inputs, on a grid of spacing ``h``, has an error of at most ``lipschitz * ρh`` for smoothness
    up to 1, and ``holder / s * (ρh)**s`` for ``1 < s <= 2``, where ``ρ = r / (r + 1)``. The error
    of a *trained* or *supplied* node is only measured, on 65,536 points and the corners.

    Parameters
    ----------
    composition : Composition, Node or networkx.DiGraph
        A composition, or the nested nodes or graph that make one.
    epsilon : float
        The uniform error allowed, in (0, 1].
    tolerances : {"optimal", "common"}
        How the nodes share ``epsilon``. ``"optimal"`` is the optimum of :func:`budget`, but with
        each grid's known constant in place of one ``C`` for all; it never takes more grid vertices
        than ``"common"``.
    local : {"auto", "interpolate", "train"} or mapping
        How to make the local networks. ``"auto"`` interpolates up to smoothness 2 and trains
        above. A mapping gives, for some nodes, one of these or a ``torch.nn.Sequential`` of
        ``Linear`` and ``ReLU`` modules, which is copied. Supplied networks are measured first,
        and the other nodes share what they leave of ``epsilon``.
    seed : int
        Fixes the random choices in training and measuring.

    Returns
    -------
    Network
        Its ``error`` is at most ``epsilon``, and ``guaranteed`` says whether that is proved.

    Raises
    ------
    InputError
        If an interpolated node of smoothness above 1 has no ``holder``, a grid refutes a
        constant, a trained or supplied network is not accurate enough, or the tolerances would be
        lost in rounding.
    TooLargeError
        If the network would not fit in memory.

    Examples
    --------
    >>> import numpy as np
    >>> from cfgraph.compositions import Node, build_network
    >>> product = Node(np.multiply, 0, 1, lipschitz=2, smoothness=2, holder=2)
    >>> network = build_network(product, 0.001)
    >>> network.guaranteed, network.error <= 0.001
    (True, True)
    >>> round(network([[0.3, 0.7]]).item(), 2)
    0.21
    """
    epsilon = checks.real("epsilon", epsilon, 0, 1, "(]")
    tolerances = checks.choice("tolerances", tolerances, ("optimal", "common"))
    rng = np.random.default_rng(checks.integer("seed", seed))
    f = as_composition(composition)
    methods, blocks = _methods(f, local)
    with _wide.arithmetic():
        w = weights(f)
        weight_column = _wide.column(w.values())
        errors = {node: _measured.measure(f._locals[node], blocks[node], rng) for node in blocks}
        spent = {node: w[node] * Decimal(error) for node, error in errors.items()}
        left = epsilon * (1 - _RESERVE) - float(sum(spent.values()))
        if spent and left <= 0:
            worst = max(spent, key=spent.__getitem__)
            raise InputError(
                f"the supplied networks use up epsilon = {epsilon:g}: that of node {worst!r} has "
                f"a measured error of {errors[worst]:.3g} and a weight of {w[worst]:.3g}; "
                "supply a better one or raise epsilon"
            )
        rest = {node: g for node, g in f._locals.items() if node not in blocks}
        log_weights = _wide.log(w[node] for node in rest)
    eta = _share(rest, methods, log_weights, left, tolerances == "optimal") if rest else {}

    for node, g in rest.items():
        if methods[node] == "interpolated":
            blocks[node], errors[node] = _interpolate.interpolate(g, eta[node])
        else:
            blocks[node], errors[node] = _measured.train(g, eta[node], rng)

    table = pd.DataFrame(
        {
            "method": list(methods.values()),
            "guaranteed": [method == "interpolated" for method in methods.values()],
            "weight": weight_column,
            "tolerance": [eta.get(node, math.nan) for node in w],
            "error": [errors[node] for node in w],
            "size": [sum(layer.size for layer in blocks[node]) for node in w],
        },
        index=node_index(f),
    )
    with _wide.arithmetic():
        error = float(sum(w[node] * Decimal(errors[node]) for node in w))

    from cfgraph.compositions._network import Network

    return Network(assemble(f, blocks), table, error)


def _methods(
    f: Composition, local: object
) -> tuple[dict[Hashable, str], dict[Hashable, list[Layer]]]:
    """Each node's method, and the layers of those that the user supplies."""
    options = ("auto", "interpolate", "train")
    if not isinstance(local, Mapping):
        local = dict.fromkeys(f._locals, checks.choice("local, unless a mapping,", local, options))
    for node in local:
        if node not in f._locals:
            raise InputError(f"local names {node!r}, which is no internal node; see .graph")
    methods, blocks = {}, {}
    for node, g in f._locals.items():
        choice = local.get(node, "auto")
        if not isinstance(choice, str):
            methods[node], blocks[node] = "supplied", _measured.supplied(g, choice)
            continue
        checks.choice(f"local[{node!r}]", choice, options)
        trained = choice == "train" or (choice == "auto" and g.smoothness > 2)
        if not trained and g.smoothness > 1 and g.holder is None:
            raise InputError(
                f"node {node!r} has smoothness {g.smoothness:g} but no holder constant, on which "
                "the guarantee rests; state holder, lower the smoothness to 1, or pass "
                "local='train' for a measured error"
            )
        methods[node] = "trained" if trained else "interpolated"
    return methods, blocks


def _share(
    nodes: Mapping[Hashable, Local],
    methods: Mapping[Hashable, str],
    log_weights: np.ndarray,
    epsilon: float,
    optimal: bool,
) -> dict[Hashable, float]:
    """The nodes' tolerances, once it is known that their grids fit in memory."""
    grids = {node: g for node, g in nodes.items() if methods[node] == "interpolated"}

    def vertices(eta: Mapping[Hashable, float]) -> dict[Hashable, int]:
        return {v: (_interpolate.cells_needed(g, eta[v]) + 1) ** g.inputs for v, g in grids.items()}

    log_common = min(math.log(epsilon) - logsumexp(log_weights), math.log(0.5))
    if log_common <= math.log(_MIN_TOLERANCE) + _RESERVE:
        raise InputError(
            f"node {list(nodes)[log_weights.argmax()]!r} has a weight of about "
            f"1e{log_weights.max() / math.log(10):.0f}, and the common tolerance of about "
            f"1e{log_common / math.log(10):.0f} is under the {_MIN_TOLERANCE:g} that rounding "
            "allows; raise epsilon or state tighter Lipschitz constants"
        )
    eta = dict.fromkeys(nodes, math.exp(log_common))
    if optimal:
        laws = [
            _interpolate.size_law(g) if node in grids else (0.0, g.inputs / g.smoothness)
            for node, g in nodes.items()
        ]
        log_c, exponents = np.transpose(laws)
        floor = math.log(_MIN_TOLERANCE)
        log_eta = allocate(log_weights, exponents, epsilon, log_constants=log_c, log_floor=floor)
        better = dict(zip(nodes, np.exp(log_eta).tolist(), strict=True))
        # Grids are whole numbers of cells, and rounding up can undo a small gain.
        if sum(vertices(better).values()) <= sum(vertices(eta).values()):
            eta = better
    if counts := vertices(eta):
        total, largest = sum(counts.values()), max(counts, key=counts.__getitem__)
        with _wide.arithmetic():
            size = f"{Decimal(3 * total):.3g}"
        memory.require(
            total * _PEAK_BYTES_A_VERTEX,
            f"a network of about {size} parameters, the largest share at node {largest!r},",
            "raise epsilon, split that node, or state a higher smoothness or tighter constants",
        )
    return eta
