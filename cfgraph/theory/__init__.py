"""The paper's closed forms, as small functions.

A field is an infinite tree of centres. Its truncation at a depth is its levels down to that one,
and its completion is the whole tree with the limit of every endless branch added. At scale 1 the
steps do not shrink, so bounds on a completion are infinite.

Numbers in brackets are the paper's equations. Its ``λ_max`` is ``radius`` here wherever cells are
concerned, and ``residual_bound`` wherever centres are.
"""

from cfgraph.theory._bounds import domination, tail_bound, tree_gap
from cfgraph.theory._networks import (
    NetworkOrders,
    NetworkSize,
    depth_within,
    growth_exponent,
    memorising_size,
    network_orders,
    window_size,
)
from cfgraph.theory._separation import (
    aspect_ratio,
    cell_separation,
    level_separation,
    lipschitz_constant,
    packing_capacity,
    packing_probability,
    stays_separated,
)

__all__ = [
    "NetworkOrders",
    "NetworkSize",
    "aspect_ratio",
    "cell_separation",
    "depth_within",
    "domination",
    "growth_exponent",
    "level_separation",
    "lipschitz_constant",
    "memorising_size",
    "network_orders",
    "packing_capacity",
    "packing_probability",
    "stays_separated",
    "tail_bound",
    "tree_gap",
    "window_size",
]
