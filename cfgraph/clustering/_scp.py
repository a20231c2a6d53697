"""The paper's splitter: a softmax head trained to agree on two views of each point.

The method is SCP (Li, Sáez de Ocáriz Borde, Kratsios and McNicholas, arXiv 2502.04226).
"""

import math
from itertools import chain, pairwise
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from cfgraph._base import devices, memory
from cfgraph._base.seeding import seeded
from cfgraph._base.training import train
from cfgraph._base.types import DeviceLike, Floats, Ints

_MIN_POINTS = 50
_EPOCHS, _BATCH, _LEARNING_RATE = 30, 512, 1e-3
_HIDDEN = (128, 128, 128, 128)
#: The standard deviation, over a batch, of each cluster's score.
_SHARPNESS = 2.0
#: With one view, a point's partner is one of this many nearest neighbours, among this many points.
_NEIGHBOURS, _CANDIDATES = 5, 2048

_Head: TypeAlias = list[tuple[torch.Tensor, torch.Tensor]]


def scp_labels(
    first: Floats, second: Floats | None, k: int, *, seed: int, device: DeviceLike = None
) -> Ints:
    """Split one node: a label in ``0..k-1`` for each row of ``first``, or all zeros for a leaf.

    ``first`` and ``second`` are two views ``(n, d)`` of the same points. Without ``second``, a
    near neighbour, drawn afresh at every step, stands in for it. A node is a leaf if it has under
    50 points, or if the trained head leaves a child empty.
    """
    leaf = np.zeros(len(first), dtype=np.int64)
    if len(first) < max(_MIN_POINTS, k) or (first == first[0]).all():
        return leaf
    device = devices.resolve(device)
    rng = np.random.default_rng(seed)
    views = _standardise([first] if second is None else [first, second])
    partners = _neighbours(views[0], rng) if second is None else np.arange(len(first))[:, None]
    with seeded(seed, device):
        tensors = [torch.as_tensor(view, device=device) for view in views]
        head = _train(tensors[0], tensors[-1], partners, k, rng)
        with torch.no_grad():
            scores = torch.cat([_scores(head, block) for block in tensors[0].split(16 * _BATCH)])
            labels = devices.fetch(_log_probabilities(scores).argmax(1))
    return labels if len(np.unique(labels)) == k else leaf


def _standardise(views: list[Floats]) -> list[NDArray[np.float32]]:
    """Centre the node and give it unit variance, with one factor so that its shape is kept."""
    centre = views[0].mean(axis=0, dtype=np.float64)
    extent = np.ptp(views[0].astype(np.float64, copy=False), axis=0).max()  # squares may overflow
    scaled = [((view - centre) / extent).astype(np.float32) for view in views]
    spread = scaled[0].std()
    return [view / spread for view in scaled]


def _neighbours(points: NDArray[np.float32], rng: np.random.Generator) -> Ints:
    """Each point's nearest others among a sample, which keeps the cost linear in their number."""
    sample = rng.permutation(len(points))[:_CANDIDATES]
    candidates = points[sample]
    half_norms = (candidates**2).sum(axis=1) / 2
    nearest = np.empty((len(points), _NEIGHBOURS), dtype=np.int64)
    for rows in memory.chunks(len(points), 16 * len(sample)):
        distances = half_norms - points[rows] @ candidates.T
        distances[np.arange(rows.start, rows.stop)[:, None] == sample] = np.inf
        nearest[rows] = sample[distances.argpartition(_NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]]
    return np.sort(nearest, axis=1)


def _train(
    first: torch.Tensor, second: torch.Tensor, partners: Ints, k: int, rng: np.random.Generator
) -> _Head:
    """Fit a head so that row ``i`` of ``first`` agrees with rows ``partners[i]`` of ``second``."""
    head = _new_head((first.shape[1], *_HIDDEN, k), rng, first.device)
    count = math.ceil(len(first) / _BATCH)
    # Even batches: the entropy term would force a short last one to fill every cluster.
    shuffled = (np.array_split(rng.permutation(len(first)), count) for _ in range(_EPOCHS))
    batches = chain.from_iterable(shuffled)

    def loss(rows: Ints) -> torch.Tensor:
        others = partners[rows, rng.integers(partners.shape[1], size=len(rows))]
        scores = _scores(head, torch.cat([first[rows], second[others]]))
        return scp_loss(*_log_probabilities(scores).chunk(2))

    # One batch to each of the loop's epochs, so that the rate decays at every step.
    train(
        torch.nn.ParameterList(chain.from_iterable(head)),
        loss,
        lambda: [next(batches)],
        epochs=_EPOCHS * count,
        learning_rate=_LEARNING_RATE,
        final_rate=0.0,
        show_progress=False,
    )
    return head


def scp_loss(log_p: torch.Tensor, log_q: torch.Tensor) -> torch.Tensor:
    """``mean(-q·log p) + mean(-log(p·q)) - H(mean p) - H(mean q)``, from log-probabilities."""
    consistency = -(log_q.exp() * log_p).sum(1).mean()
    confidence = -(log_p + log_q).logsumexp(1).mean()
    log_means = torch.stack([log_p, log_q]).logsumexp(1) - math.log(len(log_p))
    return consistency + confidence + (log_means.exp() * log_means).sum()


def _new_head(widths: tuple[int, ...], rng: np.random.Generator, device: torch.device) -> _Head:
    """Weights drawn from ``rng``, so that they are the same on any device."""

    def parameter(values: Floats) -> torch.Tensor:
        return torch.nn.Parameter(torch.tensor(values, dtype=torch.float32, device=device))

    return [
        (parameter(rng.normal(0, (3 * n_in) ** -0.5, (n_out, n_in))), parameter(np.zeros(n_out)))
        for n_in, n_out in pairwise(widths)
    ]


def _scores(head: _Head, points: torch.Tensor) -> torch.Tensor:
    *hidden, last = head
    for layer in hidden:
        points = functional.linear(points, *layer).relu()
    return functional.linear(points, *last)


def _log_probabilities(scores: torch.Tensor) -> torch.Tensor:
    """A softmax of batch-normalised scores.

    A small node gets only 30 steps, and a plain softmax loses a cluster in them more often than
    not, even on well-separated blobs. Normalised, every cluster stays in the running.
    """
    normalised = functional.batch_norm(scores, None, None, training=True, eps=1e-12)
    return (_SHARPNESS * normalised).log_softmax(1)
