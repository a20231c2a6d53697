"""Local networks with a guaranteed error: linear interpolation on Kuhn's simplicial grid.

**The error.** Let ``x`` have barycentric coordinates ``λ`` in a simplex of a grid with spacing
``h``. Its vertex ``k`` is within ``(1 - λ[k]) h`` of ``x`` in the sup norm. The error is the
``λ``-mean of the Taylor remainders at the vertices, each at most ``K/s * distance**s``: here
``K = lipschitz`` for ``s = 1`` and ``K = holder`` for ``1 < s <= 2``, where the linear terms
cancel. As ``sum(λ (1 - λ)**2) <= ρ**2`` with ``ρ = r / (r + 1)``, Jensen's inequality bounds the
error by ``K/s * (ρ h)**s``.

**The network.** With the ramps ``t[j](x) = clip(x/h - j + 1, 0, 1)``, the interpolant of the step
``[z >= m]`` on the grid is ``min_k t[m[k]](x[k])``. Any function on the grid is a sum of such
steps, with its mixed differences as coefficients. Since ``min(a, b) = a - relu(a - b)``, the last
minimum takes one unit and three weights a vertex, and everything before it is of lower order.
"""

import math

import numpy as np
from scipy import sparse

from cfgraph._base import memory
from cfgraph._base.types import Floats
from cfgraph.compositions._layers import Layer, layer
from cfgraph.compositions._local import ROUNDING, Local

#: Counted in each node's error for the rounding of its layers, which is about 1e-13 on fine grids.
_ALLOWANCE = 1e-11


def _laws(local: Local) -> list[tuple[float, float]]:
    """The pairs ``(K, s)`` for which the error bound holds."""
    return [(local.lipschitz, 1.0)] + (
        [] if local.holder is None else [(local.holder, local.order)]
    )


def error_bound(local: Local, cells: int) -> float:
    """The largest error on a grid with ``cells`` intervals an axis."""
    reach = local.inputs / (local.inputs + 1) / cells
    return _ALLOWANCE + min(constant / order * reach**order for constant, order in _laws(local))


def cells_needed(local: Local, tolerance: float) -> int:
    """The fewest intervals an axis that meet ``tolerance``."""
    inverse_reach = min((k / s / (tolerance - _ALLOWANCE)) ** (1 / s) for k, s in _laws(local))
    return max(math.ceil(min(local.inputs / (local.inputs + 1) * inverse_reach, 1e300)), 1)


def size_law(local: Local) -> tuple[float, float]:
    """``(log C, p)`` such that the network for an error ``eta`` has about ``C eta**-p`` weights."""
    (constant, order), r = _laws(local)[-1], local.inputs
    log_cells = math.log(r / (r + 1)) + math.log(max(constant / order, ROUNDING)) / order
    return math.log(3) + r * log_cells, r / order


def interpolate(local: Local, tolerance: float) -> tuple[list[Layer], float]:
    """The layers of the coarsest interpolant that meets ``tolerance``, and its guaranteed error."""
    cells = cells_needed(local, tolerance)
    r, n = local.inputs, cells + 1
    coefficients = _grid_values(local, cells)
    for axis in range(r):
        coefficients = np.diff(coefficients, axis=axis, prepend=0)
    error = error_bound(local, cells)

    # Each axis has units relu(x/h - j), and its ramps are their differences; t[0] is 1.
    each_axis = sparse.eye_array(r)
    knots = layer(sparse.kron(each_axis, np.full((cells, 1), cells)), np.tile(-np.arange(cells), r))
    slopes = sparse.eye_array(n, cells, k=-1) - sparse.eye_array(n, cells)
    slopes = sparse.diags_array(np.arange(n) > 0, dtype=float) @ slopes
    ramps = layer(sparse.kron(each_axis, slopes), np.tile(np.arange(n) == 0, r))
    if r == 1:
        return [knots, layer(coefficients[None] @ ramps.weight, coefficients[0])], error

    # The units are now the minima over the first axes, then the ramps of the axes that remain.
    layers = [knots, ramps]
    for done in range(1, r - 1):
        count, waiting = n**done, n * (r - done - 1)
        first, second = np.divmod(np.arange(count * n), n)
        units = sparse.eye_array(count + n + waiting, format="csr")
        gaps = units[first] - units[count + second]
        layers.append(layer(sparse.vstack([units[:count], gaps, units[count + n :]])))
        units = sparse.eye_array(count + count * n + waiting, format="csr")
        minima = units[first] - units[count : count + count * n]
        layers.append(layer(sparse.vstack([minima, units[count + count * n :]])))

    # Where the function is additive a coefficient is only rounding. Its unit is in [0, 1], so
    # leaving it out costs at most the coefficient.
    coefficients = coefficients.reshape(-1, n)
    magnitudes = np.abs(coefficients)
    kept = magnitudes > 2**r * np.finfo(float).eps
    dropped = magnitudes[~kept].sum()
    if error + dropped > tolerance:
        kept, dropped = magnitudes > 0, 0.0
    first, second = np.nonzero(kept)
    count = len(coefficients)
    units = sparse.eye_array(count + n, format="csr")
    rows = np.flatnonzero(kept.any(axis=1) | (np.arange(count) == 0))
    layers.append(layer(sparse.vstack([units[rows], units[first] - units[count + second]])))
    output = np.concatenate([coefficients.sum(axis=1, where=kept)[rows], -coefficients[kept]])
    return [*layers, layer(output[None])], error + dropped


def _grid_values(local: Local, cells: int) -> Floats:
    """The function on the grid, which is also a further test of its constants."""
    shape = (cells + 1,) * local.inputs
    values = np.empty(math.prod(shape))
    for rows in memory.chunks(len(values), 8 * local.inputs):
        vertices = np.unravel_index(np.arange(rows.start, rows.stop), shape)
        values[rows] = local(np.transpose(vertices) / cells)
    grid = values.reshape(shape)
    for axis in range(local.inputs):
        local.refute(np.diff(grid, axis=axis), 1 / cells, bend=False)
        local.refute(np.diff(grid, 2, axis=axis), 1 / cells, bend=True)
    diagonal = grid[(slice(1, None),) * local.inputs] - grid[(slice(-1),) * local.inputs]
    local.refute(diagonal, 1 / cells, bend=False)
    return grid
