"""One local function with its stated constants, and the sampling that can refute them."""

import itertools
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks
from cfgraph._base.types import Floats
from cfgraph.errors import InputError

#: What rounding may add to one value in [0, 1].
ROUNDING = 1e-12
_PROBES = 2048


@dataclass(frozen=True)
class Local:
    """The function at an internal node. Every error that it raises names the node."""

    name: Hashable
    children: tuple[Hashable, ...]
    function: Callable[..., ArrayLike]
    lipschitz: float
    smoothness: float
    holder: float | None

    @classmethod
    def read(cls, name: Hashable, children: tuple[Hashable, ...], data: Mapping) -> "Local":
        """Check the attributes of a graph's node."""
        of = f"of node {name!r}"
        function, holder = data.get("function"), data.get("holder")
        if not callable(function):
            raise InputError(f"function {of} must be callable; got {function!r}")
        # A ufunc would take a spare argument for its output, and silently ignore that child.
        if isinstance(function, np.ufunc) and function.nin != len(children):
            raise InputError(
                f"function {of} takes {function.nin} arguments, but the node has "
                f"{len(children)} children; give it one child an argument"
            )
        lipschitz = checks.non_negative(f"lipschitz {of}", data.get("lipschitz"))
        smoothness = checks.positive(f"smoothness {of}", data.get("smoothness", 1))
        if holder is not None:
            holder = checks.non_negative(f"holder {of}", holder)
            if smoothness <= 1:
                raise InputError(
                    f"holder {of} describes the gradient, so it needs a smoothness above 1; "
                    f"got {smoothness:g}. Raise the smoothness or leave holder out"
                )
        return cls(name, children, function, lipschitz, smoothness, holder)

    @property
    def inputs(self) -> int:
        """The local dimension ``r``."""
        return len(self.children)

    @property
    def order(self) -> float:
        """The smoothness that linear interpolation can use. Being Lipschitz, any has 1."""
        return min(max(self.smoothness, 1.0), 2.0)

    def __call__(self, z: Floats) -> Floats:
        """Values ``(n,)`` at points ``(n, r)``, checked to lie in [0, 1]."""
        of = f"of node {self.name!r}"
        try:
            result = self.function(*z.T.copy())
        except Exception as error:
            raise InputError(
                f"function {of} failed on {self.inputs} arrays of shape ({len(z)},), one a "
                f"child: {error!r}. It must work on whole arrays; see numpy.vectorize"
            ) from error
        values = checks.floats(f"the output {of}", result)
        if values.shape not in ((), (len(z),)):
            raise InputError(f"the output {of} must have shape ({len(z)},); got {values.shape}")
        values = np.broadcast_to(values, len(z))
        outside = np.abs(values - 0.5) > 0.5 + ROUNDING
        if outside.any():
            at = outside.argmax()
            raise InputError(
                f"function {of} leaves [0, 1]: it gives {values[at]:.12g} at {_show(z[at])}; "
                "rescale or clip it"
            )
        return values.clip(0, 1)

    def probe(self) -> None:
        """Test the constants on segments of many lengths, most of them diagonal.

        Diagonals point to the corners of the sup norm's ball, where a linear change is largest.
        """
        rng = np.random.default_rng(0)
        start = sample_cube(self.inputs, _PROBES, rng)
        direction = rng.uniform(-3, 3, start.shape).clip(-1, 1)
        # With many inputs no random diagonal is near the steepest, so aim some at it.
        steps = 0.5 + 0.25 * np.eye(self.inputs)
        uphill = np.sign(self(steps) - self(1 - steps))
        direction[::8], direction[1::8] = uphill, -uphill
        start[2::8] = start[2::8].round()  # convex functions are steepest at a corner
        end = (start + direction * 10 ** rng.uniform(-4, 0, (len(start), 1))).clip(0, 1)
        middle = (start + end) / 2
        first, centre, last = self(start), self(middle), self(end)
        step = np.abs(end - middle).max(axis=1)
        self.refute(np.maximum(abs(last - centre), abs(centre - first)), step, bend=False)
        self.refute(first - 2 * centre + last, step, bend=True)

    def refute(self, differences: Floats, step: Floats | float, *, bend: bool) -> None:
        """Raise if first differences, or second ones for ``bend``, are more than is stated.

        Over a step ``h`` they are at most ``L h`` and ``H 2**(s - 1) h**s / s``.
        """
        name, stated = ("holder", self.holder) if bend else ("lipschitz", self.lipschitz)
        if stated is None:
            return
        unit = step**self.order * 2 ** (self.order - 1) / self.order if bend else step
        noise = 4 * (ROUNDING + np.finfo(float).eps * self.lipschitz)  # of outputs and of inputs
        needed = ((np.abs(differences) - noise) / np.maximum(unit, ROUNDING)).max(initial=0)
        if needed > stated:
            raise InputError(
                f"{name} of node {self.name!r} is {stated:.10g}, but sampling shows that it must "
                f"be at least {needed:.7g} in the sup norm; state a larger constant"
                + (" or a lower smoothness" if bend else "")
            )


def sample_cube(dim: int, count: int, rng: np.random.Generator) -> Floats:
    """Random points of the cube, some of them on its faces, then its corners if they are few."""
    points = rng.uniform(-0.02, 1.02, (count, dim)).clip(0, 1)
    if dim > 10:
        return np.vstack([points, rng.integers(2, size=(1024, dim)), np.outer([0, 1], [1] * dim)])
    return np.vstack([points, list(itertools.product((0, 1), repeat=dim))])


def _show(point: Floats) -> str:
    return f"({', '.join(f'{x:.6g}' for x in point)})"
