"""The network of ``FieldClustering`` in version 1 files, which is loaded but no longer trained."""

import torch
from torch import Tensor, nn

from cfgraph.quantisation._network import nearest_code, residual_block
from cfgraph.rules import Network, Nodes


class PointsNetwork(Network):
    """A stored tree for the first ``top`` levels, and a network for all below.

    Below the stored tree, the step from ``x`` to its child ``k`` is::

        reach(x) * gain[stage] * (codebook[head, k] + features(x, head) @ weights[head, k])

    where ``stage = level - top``, and ``reach`` is the size of the stored leaf that holds ``x``.
    Each of the first ``heads`` stages has a head of its own, and later ones take turns with the
    last few. Past the last of the ``stages`` gains, steps shrink by ``scale`` a level.

    Only ``forward`` works in the data's units. All else is relative to ``origin`` and ``unit``.
    ``depth`` is the depth that was asked for.
    """

    kind = "points"

    origin: Tensor
    unit: Tensor
    scale: Tensor
    #: ``(nodes, K, d)``: the steps to the children of each stored parent, in level order.
    table: Tensor
    reach: Tensor
    gains: Tensor

    def __init__(
        self, dim: int, k: int, depth: int, top: int, heads: int, stages: int, width: int
    ) -> None:
        super().__init__()
        sizes = {"top": top, "heads": heads, "stages": stages, "width": width}
        self.config = {"dim": dim, "k": k, "depth": depth, **sizes}
        self.dim, self.k, self.top, self.heads = dim, k, top, heads
        self.row_bytes = 8 * (4 * width + 2 * k * dim)

        self.register_buffer("origin", torch.zeros(dim, dtype=torch.float64))
        self.register_buffer("unit", torch.ones((), dtype=torch.float64))
        self.register_buffer("scale", torch.ones((), dtype=torch.float64))
        self.register_buffer("table", torch.zeros((k**top - 1) // (k - 1), k, dim))
        self.register_buffer("reach", torch.zeros(k**top))
        self.register_buffer("gains", torch.zeros(stages))

        self.entry = nn.Linear(2 * dim, width)
        self.embeddings = nn.Parameter(torch.zeros(heads, width))
        self.blocks = nn.ModuleList(residual_block(width) for _ in range(2))
        self.norm = nn.LayerNorm(width)
        self.codebooks = nn.ParameterList(torch.zeros(k, dim) for _ in range(heads))
        self.weights = nn.ParameterList(torch.zeros(k, dim, width) for _ in range(heads))

    def arguments(self, nodes: Nodes) -> tuple[Tensor, int]:
        return nodes.centres, nodes.level

    def forward(self, centres: Tensor, level: int) -> Tensor:
        """The residuals ``(n, K, d)`` of parents on one level."""
        x = (centres - self.origin) / self.unit
        if level < self.top:
            steps = self.table[self._first(level) + self.locate(x, level)[0]]
        else:
            head = self.head(level - self.top)
            level = min(level, self.top + len(self.gains) - 1)
            features, reach = self.features(x, head)
            steps = self.codes(features, head) * (reach * self.gains[level - self.top])[..., None]
        return steps * (self.unit / self.scale ** (level + 1))

    def head(self, stage: int) -> int:
        """The head that serves a stage."""
        turns = min(self.heads, 4)
        return stage if stage < self.heads else self.heads - turns + (stage - self.heads) % turns

    def locate(self, x: Tensor, depth: int) -> tuple[Tensor, Tensor]:
        """Each row's place on a level of the stored tree, and its offset from the centre there."""
        places = torch.zeros(len(x), dtype=torch.int64, device=x.device)
        for level in range(depth):
            steps = self.table[self._first(level) : self._first(level + 1)]
            around = steps.index_select(0, places) if level else steps[0]
            places = places * self.k + nearest_code(x, around)
            x = x - steps.view(-1, self.dim).index_select(0, places)
        return places, x

    def features(self, x: Tensor, head: int) -> tuple[Tensor, Tensor]:
        """What the network makes of parents, ``(n, width)``, and their reach ``(n, 1)``."""
        leaves, offsets = self.locate(x, self.top)
        reach = self.reach[leaves, None]
        local = (offsets / reach.clamp(min=1e-20)).clamp(-4, 4)
        hidden = self.entry(torch.cat([x, local], dim=1)) + self.embeddings[head]
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.norm(hidden) * (3 / hidden.shape[1] ** 0.5), reach

    def codes(self, features: Tensor, head: int) -> Tensor:
        """The unscaled steps ``(n, K, d)`` to every child."""
        weights, codebook = self.weights[head].flatten(0, 1), self.codebooks[head].flatten()
        return nn.functional.linear(features, weights, codebook).view(-1, self.k, self.dim)

    def _first(self, level: int) -> int:
        return (self.k**level - 1) // (self.k - 1)
