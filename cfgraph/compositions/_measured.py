"""Local networks whose error is measured, not guaranteed: trained here, or supplied."""

from collections.abc import Iterator

import numpy as np

from cfgraph._base import checks
from cfgraph._base.notices import progress
from cfgraph._base.types import Floats
from cfgraph.compositions._layers import Layer, evaluate, layer
from cfgraph.compositions._local import Local, sample_cube
from cfgraph.errors import InputError

_TEST_POINTS = 1 << 16
_MARGIN = 0.9  # a largest error on samples is an underestimate, so stop short of the tolerance
_MAX_PARAMETERS = 1100
_STEPS = 30


def measure(local: Local, layers: list[Layer], rng: np.random.Generator) -> float:
    """The largest error on fresh points of the cube, its faces and its corners."""
    points = sample_cube(local.inputs, _TEST_POINTS, rng)
    return float(np.abs(evaluate(layers, points) - local(points)).max())


def train(local: Local, tolerance: float, rng: np.random.Generator) -> tuple[list[Layer], float]:
    """Widen and refit one hidden layer until its measured error meets ``tolerance``."""
    r = local.inputs
    widths = [w for w in (2**k for k in range(1, 10)) if w == 2 or w * (r + 2) <= _MAX_PARAMETERS]
    hidden, best = np.empty((0, r + 1)), np.inf  # a row is a unit's weights, then its bias
    for width in progress(widths, f"training {local.name}"):
        points = sample_cube(r, max(2000, 10 * width * (r + 2)), rng)
        directions = rng.normal(size=(width - len(hidden), r))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        offsets = -(directions * rng.random(directions.shape)).sum(axis=1)  # kinks cross the cube
        hidden = np.vstack([hidden, np.column_stack([directions, offsets])])
        hidden, output = _fit(hidden, points, local(points))
        layers = [layer(hidden[:, :-1], hidden[:, -1]), layer(output[None, :-1], output[-1])]
        error = measure(local, layers, rng)
        if error <= _MARGIN * tolerance:
            return layers, error
        best = min(best, error)
    raise InputError(
        f"training node {local.name!r} with up to {widths[-1]} units reached an error of "
        f"{best:.3g}, but needs {_MARGIN * tolerance:.3g}; raise epsilon, or pass "
        f"local={{{local.name!r}: ...}} with 'interpolate' or a network of your own"
    )


def _fit(hidden: Floats, points: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Least squares by Levenberg-Marquardt, on the normal equations: MINPACK is far slower."""
    x = np.column_stack([points, np.ones(len(points))])

    def features(hidden: Floats) -> Floats:
        return np.column_stack([np.maximum(x @ hidden.T, 0), x[:, -1]])

    def solve(gram: Floats, target: Floats, damping: float) -> Floats:
        ridge = damping * np.trace(gram) / len(gram)
        return np.linalg.solve(gram + ridge * np.eye(len(gram)), target)

    units = features(hidden)
    output = solve(units.T @ units, units.T @ values, 1e-8)
    residual, damping = values - units @ output, 1e-4
    for _ in range(_STEPS):
        slopes = ((units[:, :-1] > 0) * output[:-1])[:, :, None] * x[:, None, :]
        jacobian = np.hstack([slopes.reshape(len(x), -1), units])
        gram, gradient = jacobian.T @ jacobian, jacobian.T @ residual
        while damping < 1e3:
            step = solve(gram, gradient, damping)
            new_hidden = hidden + step[: hidden.size].reshape(hidden.shape)
            new_output, new_units = output + step[hidden.size :], features(new_hidden)
            new_residual = values - new_units @ new_output
            if new_residual @ new_residual < residual @ residual:
                hidden, output, units, residual = new_hidden, new_output, new_units, new_residual
                damping = max(damping / 5, 1e-12)
                break
            damping *= 4
        else:
            break
    return hidden, output


def supplied(local: Local, module: object) -> list[Layer]:
    """Copy the weights of a user's stack of ``Linear`` and ``ReLU`` modules."""
    from torch import nn

    def flatten(part: object) -> Iterator[object]:
        if type(part) is nn.Sequential:
            for inner in part:
                yield from flatten(inner)
        else:
            yield part

    what = f"the network for node {local.name!r}"
    layers, weight, bias = [], np.eye(local.inputs), np.zeros(local.inputs)
    pending = True  # whether weight and bias hold a map that is not yet in layers
    for part in flatten(module):
        if type(part) is nn.ReLU:
            if pending:
                layers.append(layer(weight, bias))
            bias, pending = np.zeros(len(bias)), False
        elif type(part) is nn.Linear:
            if part.in_features != len(bias):
                raise InputError(f"{what} passes {len(bias)} values to {part}; match the sizes")
            matrix = checks.floats(f"a weight of {what}", part.weight)
            shift = 0 if part.bias is None else checks.floats(f"a bias of {what}", part.bias)
            weight, bias = matrix @ weight if pending else matrix, matrix @ bias + shift
            pending = True
        else:
            raise InputError(
                f"{what} must be a torch.nn.Sequential of Linear and ReLU modules only; "
                f"got {type(part).__name__}"
            )
    if len(bias) != 1:
        raise InputError(f"{what} must have 1 output; got {len(bias)}")
    return [*layers, layer(weight, bias)] if pending else layers
