"""The rule of a field whose codebooks a network adapts to each node."""

import numpy as np
import torch
from torch import Tensor, nn

from cfgraph._base import memory
from cfgraph._base.types import Floats, Ints
from cfgraph.quantisation._books import Books
from cfgraph.quantisation._local import LocalRule
from cfgraph.quantisation._tail import TAIL
from cfgraph.rules import Network, Nodes

#: A typical coordinate of a code, in eight bits.
_TYPICAL = 32


class CodebookNetwork(Network):
    """The stored tree and codebooks of a :class:`LocalRule`, adapted to each node.

    The first ``stored`` levels have a codebook for every node. They are those of the stored tree,
    the first stage, and with ``own`` the second. On each other trained level, a node ``x`` makes
    its cell's codebook into::

        gain(x)[k] * stretch(x) * codes[k] + shift(x)

    It keeps no state, so a node's cell is the one that its centre descends to. Only ``forward``
    works in the data's units. All else is relative to ``origin`` and ``unit``.
    """

    kind = "codebooks"

    origin: Tensor
    unit: Tensor
    scale: Tensor
    table: Tensor
    codes: Tensor
    sizes: Tensor
    gains: Tensor
    own_codes: Tensor
    own_sizes: Tensor

    def __init__(
        self, dim: int, k: int, depth: int, top: int, stages: int, own: bool, width: int
    ) -> None:
        super().__init__()
        sizes = {"top": top, "stages": stages, "own": own, "width": width}
        self.config = {"dim": dim, "k": k, "depth": depth, **sizes}
        self.dim, self.k, self.top, self.stored = dim, k, top, top + 1 + own
        #: The levels whose codebooks are adapted.
        self.adapted = range(self.stored, top + stages)
        self.row_bytes = 8 * (4 * width + 3 * k * dim)

        cells, nodes = k**top, own * k ** (top + 1)
        self.register_buffer("origin", torch.zeros(dim))
        self.register_buffer("unit", torch.ones(()))
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("table", torch.zeros((cells - 1) // (k - 1), k, dim))
        self.register_buffer("codes", torch.zeros(stages, cells, k, dim, dtype=torch.int8))
        self.register_buffer("sizes", torch.zeros(stages, cells))
        self.register_buffer("gains", torch.zeros(stages + TAIL))
        self.register_buffer("own_codes", torch.zeros(nodes, k, dim, dtype=torch.int8))
        self.register_buffer("own_sizes", torch.zeros(nodes))

        self.entry = nn.Linear(2 * dim, width)
        self.embeddings = nn.Parameter(torch.zeros(cells, width))
        self.block = residual_block(width)
        self.heads = nn.ModuleList(nn.Linear(width, k + 2 * dim) for _ in self.adapted)
        for parameter in self.heads.parameters():  # It starts by leaving the codebooks as they are.
            nn.init.zeros_(parameter)

    def plain(self) -> LocalRule:
        """The cells' codebooks as they are, on this module's tensors."""
        arrays = self.table, self.codes, self.sizes, self.gains
        return LocalRule(self.config["depth"], self.top, *arrays)

    def books(self) -> list[Books]:
        """The codebooks of each level until the gains run out, before they are adapted."""
        books = self.plain().books
        if self.config["own"]:
            books[self.top + 1] = Books(self.own_codes, self.own_sizes)
        return books

    def arguments(self, nodes: Nodes) -> tuple[Tensor, int]:
        return nodes.centres, nodes.level

    def forward(self, centres: Tensor, level: int) -> Tensor:
        """The residuals ``(n, K, d)`` of parents on one level."""
        x, books = (centres - self.origin) / self.unit, self.books()
        level = self.plain().original(level)
        places, offsets = locate(books[: self._filed_under(level)], x)
        steps = self._steps(books[level], x, offsets, places, level)
        return steps.mul_(self.unit / self.scale ** (level + 1))

    @torch.no_grad()
    def descend_greedily(self, root: Nodes, points: Floats, depth: int) -> Ints:
        """Each point's address. All but the network itself is compiled."""
        plain, books, unit = self.plain(), self.books(), float(self.unit)
        addresses = np.empty((len(points), depth), dtype=np.int64)
        for rows in memory.chunks(len(points), 8 * self.k * self.dim, memory.CHUNK_BYTES // 2):
            targets = (points[rows] - self.origin.numpy()) / unit
            left = np.ascontiguousarray((points[rows] - root.centres) / unit)
            for level in range(depth):
                original, x = plain.original(level), targets - left
                factor = root.scale ** (level + 1) / float(self.scale) ** (original + 1)
                places, offsets = locate_on_host(books[: self._filed_under(original)], x)
                level_books = books[original]
                if original in self.adapted:
                    parents, around, cells = map(torch.from_numpy, (x, offsets, places))
                    steps = self._steps(level_books, parents, around, cells, original)
                    level_books, places = Books(steps, np.ones(len(x))), np.arange(len(x))
                addresses[rows, level] = level_books.take_nearest(left, places, factor)
        return addresses

    def _filed_under(self, level: int) -> int:
        """The level whose nodes have a codebook each for this one."""
        return level if level < self.stored else self.top

    def _steps(
        self, books: Books, x: Tensor, offsets: Tensor, places: Tensor, level: int
    ) -> Tensor:
        steps = books.steps(places)
        if level not in self.adapted:
            return steps
        gains, stretch, shift = self.changes(x, offsets, places, level)
        return steps.mul_(gains[..., None]).mul_(stretch[:, None]).add_(shift[:, None])

    def changes(
        self, x: Tensor, offsets: Tensor, cells: Tensor, level: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The gains ``(n, K)``, stretch ``(n, d)`` and shift ``(n, d)`` for some parents."""
        sizes = _TYPICAL * self.sizes[:, cells, None]
        local = (offsets / sizes[0].clamp(min=1e-20)).clamp(-8, 8)
        # The gradient of index_select would be added up in no fixed order on a GPU.
        of_cells = nn.functional.embedding(cells, self.embeddings)
        hidden = self.entry(torch.cat([x, local], dim=1)) + of_cells
        hidden = nn.functional.normalize(hidden + self.block(hidden))
        head = self.heads[level - self.stored]
        gains, stretch, shift = head(hidden).split([self.k, self.dim, self.dim], dim=1)
        return 1 + gains, 1 + stretch, shift * sizes[level - self.top]


def locate(books: list[Books], x: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's place after some stored levels, and its offset from the centre there."""
    places = torch.zeros(len(x), dtype=torch.int64, device=x.device)
    for level_books in books:
        steps = level_books.steps(places)
        slots = nearest_code(x, steps)
        places, x = places * steps.shape[1] + slots, x - chosen(steps, slots)
    return places, x


def locate_on_host(books: list[Books], x: Floats, start: Ints | int = 0) -> tuple[Ints, Floats]:
    """The same as :func:`locate`, compiled. It can ``start`` from places below the root."""
    places, offsets = np.full(len(x), start, dtype=np.int64), x.copy()
    for level_books in books:
        places = places * level_books.codes.shape[1] + level_books.take_nearest(offsets, places)
    return places, offsets


def nearest_code(targets: Tensor, codes: Tensor) -> Tensor:
    """The nearest to each row ``(n, d)`` of shared codes ``(K, d)`` or its own ``(n, K, d)``."""
    products = (targets[:, None] @ codes.mT)[:, 0]
    return (torch.linalg.vector_norm(codes, dim=-1).square() - 2 * products).argmin(dim=1)


def chosen(table: Tensor, slots: Tensor) -> Tensor:
    """Each row's entry, in its slot, of a table ``(n, K, ...)``."""
    return table[torch.arange(len(slots), device=slots.device), slots]


def residual_block(width: int) -> nn.Module:
    """Two layers, whose result is to be added to their input."""
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width)
    )
