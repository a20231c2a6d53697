"""Training a field so that points end up close to the centres that they descend to."""

import dataclasses
import math

import numpy as np

from cfgraph._base import memory
from cfgraph._base.geometry import centroid
from cfgraph._base.types import Device, Floats
from cfgraph.errors import InputError
from cfgraph.fields import Field, Provenance, learned
from cfgraph.hierarchy import Axes, enclosing_radius
from cfgraph.quantisation._augment import Augmenter, with_scatter
from cfgraph.quantisation._books import in_eight_bits
from cfgraph.quantisation._codebooks import learn_codebooks, specialise
from cfgraph.quantisation._local import LocalRule
from cfgraph.quantisation._tail import with_tail
from cfgraph.quantisation._top import stored_tree, top_depth
from cfgraph.rules import RuleLike

METHODS = ("network", "local")
_HELD_OUT, _SAMPLE = 1024, 2048
#: The points that the children of a cell must average, to be given codebooks of their own.
_OWN_FROM = 8


def learn(
    points: Floats,
    axes: Axes,
    k: int,
    depth: int,
    *,
    method: str,
    smoothing: float,
    width: int | None,
    epochs: int,
    seed: int,
    device: Device,
    show_progress: bool,
) -> tuple[Field, int]:
    """A field trained on ``points``, and the number of epochs or passes that it took."""
    (n, dim), rng, with_network = points.shape, np.random.default_rng(seed), method == "network"
    levels = top_depth(n, dim, k, depth)
    stages = max(depth - levels, 2)  # Untrained levels gain little from one codebook alone.
    with_own = with_network and stages > 2 and n >= _OWN_FROM * k ** (levels + 1)
    width = width or 16 * min(math.isqrt(n) // 16 + 1, 4)
    books = k**levels * (stages + k * with_own) + _SAMPLE
    weights = with_network * width * (2 * width + k**levels + stages * (k + 2 * dim))
    memory.require(
        24 * (books * k * dim + weights + n * (dim + 12)),
        f"training {stages:,} levels of {k:,} children on {n:,} points of {dim:,} coordinates",
        "lower k, depth or width, or fit a sample of the points",
    )
    root, unit, standard = _standardised(points)
    radius = unit * enclosing_radius(standard, np.zeros(dim), 2) * (1 + 1e-12)
    standard = rng.permutation(with_scatter(standard, k, depth, smoothing, seed))
    top = stored_tree(standard, k, levels, seed)

    held = min(n // 10, _HELD_OUT) if with_network else 0
    augment = Augmenter(standard[held:], top.cells[held:], top.reach, rng)
    codebooks, done = learn_codebooks(top, stages, augment, rng, show_progress)
    own = np.empty((0, k, dim), dtype=np.float32)
    if with_own:
        codebooks, own = specialise(top, codebooks, augment, 3 * done, show_progress)
    plain = LocalRule(depth, levels, top.table, *in_eight_bits(codebooks), np.ones(stages))
    plain = dataclasses.replace(with_tail(plain, standard[:_SAMPLE]), unit=unit)

    rule: RuleLike = plain
    if with_network:
        from cfgraph.quantisation._training import trained_network  # Only this needs torch.

        rule, done = trained_network(
            plain,
            own,
            root,
            augment,
            standard[: held or n],
            width=width,
            epochs=epochs,
            seed=seed,
            device=device,
            show_progress=show_progress,
        )
    provenance = Provenance(predictor="points", axes=axes)
    return learned(provenance, rule, root, scale=plain.scale, radius=radius), done


def _standardised(points: Floats) -> tuple[Floats, float, Floats]:
    """The mean, the root mean square about it, and the points in those terms."""
    root = centroid(points)
    standard = points - root
    largest = float(np.abs(standard).max()) or 1.0
    if not 1e-140 < largest < 1e140:
        raise InputError(
            f"X spreads over about {largest:.0e}, so squared distances do not fit in a float; "
            "rescale it"
        )
    unit = math.sqrt(np.square(standard).mean()) or 1.0
    standard /= unit
    return root, unit, standard
