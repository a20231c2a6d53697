"""Compiled inference for a stack of sparse layers.

Nearly all the units of a network lie in a few very wide layers, and storing their activations
costs far more than computing them. So layers are taken in pairs: each unit of the first is
computed for a tile of points and at once added into the second.
"""

import numpy as np

from cfgraph._base.compiling import compiled
from cfgraph._base.types import Floats, Ints

TILE = 128


@compiled()
def run_pair(
    x: Floats,
    first: tuple[Ints, Ints, Floats],
    first_bias: Floats,
    second: tuple[Ints, Ints, Floats],
    second_bias: Floats,
) -> Floats:
    """``relu(B relu(A x + a) + b)`` for ``x`` ``(inputs, n)``, with A in CSR form and B in CSC."""
    a_starts, a_inputs, a_values = first
    b_starts, b_outputs, b_values = second
    n = x.shape[1]
    y, unit = np.empty((len(second_bias), n)), np.empty(n)
    for row in range(len(y)):
        for i in range(n):
            y[row, i] = second_bias[row]
    for u in range(len(first_bias)):
        a, b, bias = a_starts[u], b_starts[u], first_bias[u]
        if a_starts[u + 1] - a == 2 and b_starts[u + 1] - b == 1:  # a grid vertex, in one pass
            p, q, out = a_inputs[a], a_inputs[a + 1], b_outputs[b]
            wp, wq, weight = a_values[a], a_values[a + 1], b_values[b]
            for i in range(n):
                y[out, i] += weight * max(bias + wp * x[p, i] + wq * x[q, i], 0.0)
            continue
        for i in range(n):
            unit[i] = bias
        for at in range(a, a_starts[u + 1]):
            p, weight = a_inputs[at], a_values[at]
            for i in range(n):
                unit[i] += weight * x[p, i]
        for at in range(b, b_starts[u + 1]):
            out, weight = b_outputs[at], b_values[at]
            for i in range(n):
                y[out, i] += weight * max(unit[i], 0.0)
    for row in range(len(y)):
        for i in range(n):
            y[row, i] = max(y[row, i], 0.0)
    return y
