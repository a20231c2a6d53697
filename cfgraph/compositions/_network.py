"""The torch module: sparse linear layers and ReLUs."""

import warnings
import zlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy import sparse
from torch import Tensor, nn

from cfgraph._base import memory
from cfgraph._base.types import Floats, Ints
from cfgraph.compositions._composition import cube_points
from cfgraph.compositions._kernel import TILE, run_pair
from cfgraph.compositions._layers import Layer

_ACTIVATION_BYTES = 8 * memory.CHUNK_BYTES


class SparseLinear(nn.Module):
    """``y = x @ weight.T + bias``, storing only the non-zero weights.

    The parts of the matrix are ordinary tensors, which torch can copy, save and optimise.
    """

    starts: Tensor
    columns: Tensor

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        weight = layer.weight.sorted_indices()
        self.out_features, self.in_features = weight.shape
        self.register_buffer("starts", torch.tensor(weight.indptr, dtype=torch.int64))
        self.register_buffer("columns", torch.tensor(weight.indices, dtype=torch.int64))
        self.values = nn.Parameter(torch.tensor(weight.data), requires_grad=False)
        self.bias = nn.Parameter(torch.tensor(layer.bias), requires_grad=False)

    @property
    def weight(self) -> Tensor:
        """The matrix ``(out_features, in_features)``, as a sparse CSR tensor."""
        shape = (self.out_features, self.in_features)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
            return torch.sparse_csr_tensor(self.starts, self.columns, self.values, shape)

    def forward(self, x: Tensor) -> Tensor:
        """Map ``(n, in_features)`` to ``(n, out_features)``."""
        return (torch.sparse.mm(self.weight, x.T) + self.bias[:, None]).T

    def extra_repr(self) -> str:
        return f"{self.in_features}, {self.out_features}, weights={len(self.values)}"


class Network(nn.Module):
    """A ReLU network that approximates a composition. :func:`build_network` makes one.

    Calling it on points ``(n, d)`` of the unit cube, an array or a tensor, gives a tensor ``(n,)``.
    It is ``layers(x)[:, 0]``, computed in chunks. The parameters are float64 and frozen; ``error``
    and ``table`` describe them as built, and no longer apply once they are trained or rounded.

    Parameters
    ----------
    layers : sequence of (scipy.sparse.csr_array, ndarray)
        The ``weight`` and ``bias`` of each linear layer, as named tuples. A ReLU follows each.
    table : pandas.DataFrame
        How each node was approximated, as described below.
    error : float
        The error of the whole network, as described below.

    Attributes
    ----------
    layers : torch.nn.Sequential
        The whole network: linear layers, each with a sparse ``weight`` and a ``bias``, alternating
        with ``torch.nn.ReLU``.
    error : float
        ``sum(weight * error)`` over the nodes, which is at most the ``epsilon`` asked for.
    guaranteed : bool
        If true, ``error`` bounds the error on the whole cube, given the stated constants; it allows
        1e-11 a node for rounding. If false, some local errors were only measured, or the weights
        have since been rounded or changed.
    table : pandas.DataFrame
        One row for each internal node: ``method``, ``guaranteed``, ``weight``, ``tolerance`` (NaN
        if supplied), local ``error``, and ``size`` without clipping and routing.

    Examples
    --------
    >>> import numpy as np
    >>> from cfgraph.compositions import Node, build_network
    >>> network = build_network(Node(np.sin, 0, lipschitz=1), 0.06)
    >>> network
    Network(30 non-zero parameters, 4 linear layers, guaranteed error 0.0556)
    >>> network.layers[0].weight.shape
    torch.Size([9, 1])
    """

    def __init__(self, layers: Sequence[Layer], table: pd.DataFrame, error: float) -> None:
        super().__init__()
        self.layers = nn.Sequential(*(m for one in layers for m in (SparseLinear(one), nn.ReLU())))
        self.table = table
        self.error = error
        self._built = self._checksum()

    def _checksum(self) -> int:
        crc = 0
        for parameter in self.parameters():
            crc = zlib.crc32(parameter.detach().cpu().double().numpy().data, crc)
        return crc

    @property
    def _as_built(self) -> bool:
        is_double = all(parameter.dtype == torch.float64 for parameter in self.parameters())
        return is_double and self._checksum() == self._built

    @property
    def guaranteed(self) -> bool:
        """Whether ``error`` is proved, and the weights are still those that it was proved for."""
        return bool(self.table["guaranteed"].all()) and self._as_built

    @property
    def size(self) -> int:
        """The number of non-zero weights and biases, clipping and routing included."""
        return sum(int(parameter.count_nonzero()) for parameter in self.parameters())

    def forward(self, points: ArrayLike | Tensor) -> Tensor:
        """Evaluate the network. Calling the network itself does this.

        Parameters
        ----------
        points : array_like or torch.Tensor of shape (n, d)
            The points, one a row, with every coordinate in [0, 1].

        Returns
        -------
        torch.Tensor of shape (n,)
            The value at each point, with the type and device of the network's weights.

        Raises
        ------
        InputError
            If the points have the wrong shape, or one lies outside the unit cube.

        Examples
        --------
        >>> import numpy as np
        >>> from cfgraph.compositions import Node, build_network
        >>> network = build_network(Node(np.square, 0, lipschitz=2), 0.01)
        >>> abs(network([[0.5]]).item() - 0.25) <= 0.01
        True
        """
        linear = [module for module in self.layers if isinstance(module, SparseLinear)]
        checked, like = cube_points(points, linear[0].in_features), linear[0].values
        x = (points if isinstance(points, Tensor) else torch.tensor(checked)).to(like)
        tracked = torch.is_grad_enabled() and any(t.requires_grad for t in (x, *self.parameters()))
        as_built = list(map(type, self.layers)) == [SparseLinear, nn.ReLU] * (len(linear) // 2 * 2)
        if as_built and x.is_cpu and x.dtype == torch.float64 and not tracked:
            return torch.from_numpy(_infer(linear, checked))
        result = x.new_empty(len(x))
        row_bytes = 8 * max(module.out_features for module in linear)
        for rows in memory.chunks(len(x), row_bytes, _ACTIVATION_BYTES):
            result[rows] = self.layers(x[rows])[:, 0]
        return result

    def __repr__(self) -> str:
        kind = "guaranteed error" if self.guaranteed else "measured, not guaranteed, error"
        if not self._as_built:
            kind = "changed since it was built with error"
        return (
            f"Network({self.size:,} non-zero parameters, {len(self.layers) // 2} linear layers, "
            f"{kind} {self.error:.3g})"
        )


def _infer(linear: list[SparseLinear], points: Floats) -> Floats:
    """Run the layers through the compiled kernel, in pairs.

    Every stage has an even number of layers and ends with its widest, its output and two to clip,
    so the widest is the first of a pair and is never stored.
    """
    pairs = []
    for first, second in zip(linear[::2], linear[1::2], strict=True):
        a, b = _parts(first), _parts(second)
        shape = (second.out_features, second.in_features)
        by_column = sparse.csr_array(b[2::-1], shape=shape).tocsc()
        starts, rows = by_column.indptr.astype(np.int64), by_column.indices.astype(np.int64)
        pairs.append((a[:3], a[3], (starts, rows, by_column.data), b[3]))
    result = np.empty(len(points))
    stored = max(module.out_features for module in linear[1::2])
    for tile in memory.chunks(len(points), 8 * stored, min(8 * stored * TILE, _ACTIVATION_BYTES)):
        x = points[tile].T.copy()
        for pair in pairs:
            x = run_pair(x, *pair)
        result[tile] = x[0]
    return result


def _parts(m: SparseLinear) -> tuple[Ints, Ints, Floats, Floats]:
    return m.starts.numpy(), m.columns.numpy(), m.values.detach().numpy(), m.bias.detach().numpy()
