"""Both methods of ``FieldClustering`` beside faiss's residual quantiser, on held-out points."""

import dataclasses
import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np

import cfgraph as cg
from benchmarks._data import load
from benchmarks._harness import Row, race
from cfgraph._base.types import Floats

HELD_OUT, BEAM, BEYOND = 4000, 5, 4
#: Shuffles the rows. No default was tuned on this split; tune on another seed.
SPLIT = 2718
#: The data set, K and the depth.
CASES = (("Fashion-MNIST", 16, 6), ("CIFAR-10", 16, 4), ("cities", 4, 8))
#: How faiss can train each codebook: on more and more of the dimensions, as it does unless told
#: otherwise, or by plain k-means, which is quicker.
PROGRESSIVE = faiss.ResidualQuantizer.Train_progressive_dim
PLAIN = faiss.ResidualQuantizer.Train_default
#: The most that a figure of ours should be, over that of faiss.
TARGETS = {
    ("Fashion-MNIST", "local"): {"error": 0.46, "fit": 10.0, "encode": 1.0},
    ("Fashion-MNIST", "network"): {"error": 0.38},
    ("CIFAR-10", "network"): {"error": 0.88},
    ("cities", "network"): {"error": 1.0},
}


@dataclasses.dataclass(frozen=True)
class Quantiser:
    """One that has been fitted, and the type of number that it encodes without converting."""

    dtype: type
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]
    fit_seconds: float
    megabytes: float

    def error(self, new: Floats) -> float:
        """The held-out squared error, as a share of the held-out variance."""
        centres = self.decode(self.job(new)())
        return float(np.square(new - centres).mean() / new.var(axis=0).mean())

    def job(self, points: Floats) -> Callable[[], Any]:
        """The encoding of some points, ready to be timed."""
        return functools.partial(self.encode, np.ascontiguousarray(points, dtype=self.dtype))


def run(data: Path | None) -> Iterator[Row]:
    """Compare on each data set that is at hand, holding out some rows at random."""
    for name, k, depth in CASES:
        if (points := load(data, name)) is not None:
            new, seen = np.split(np.random.default_rng(SPLIT).permutation(points), [HELD_OUT])
            yield from compare(name, seen, new, k, depth)


def compare(name: str, seen: Floats, new: Floats, k: int, depth: int) -> Iterator[Row]:
    """The rows for one data set. A greedy search meets a greedy one, and a beam a beam."""
    peer, searching = (_faiss(seen, k, depth, beam) for beam in (1, BEAM))
    plain, kmeans = _faiss(seen, k, depth, 1, PLAIN), "faiss, greedy, `Train_default`"
    tree = cg.quantisation_error(cg.cluster(seen, k, depth, scale=1), new, depth)["relative"][depth]
    greedy, case = "faiss, greedy", f"{name}, K = {k}, depth {depth}"
    yield Row(f"{case}, a k-means tree: held-out error", greedy, tree, peer.error(new), None, "")
    for method in ("local", "network"):
        model = cg.FieldClustering(k, depth, method=method, random_state=0, verbose=False)
        ours, work = _ours(model, seen), f"{case}, {method}"
        target = TARGETS.get((name, method), {}).get
        errors = cg.quantisation_error(model.field_, new, depth + BEYOND)["relative"].to_numpy()
        np.testing.assert_allclose(ours.error(new), errors[depth], rtol=1e-9)
        searched = cg.quantisation_error(model.field_, new, beam=BEAM)["relative"][depth]
        deeper = ", ".join(f"{error:.3g}" for error in errors[depth + 1 :])

        held_out, note = f"{work}: held-out error", f"untrained levels: {deeper}"
        yield Row(held_out, greedy, errors[depth], peer.error(new), target("error"), "", note)
        yield Row(held_out, kmeans, errors[depth], plain.error(new), target("error"), "")
        beam = f"beam {BEAM}"
        yield Row(f"{held_out}, {beam}", f"faiss, {beam}", searched, searching.error(new), None, "")
        yield Row(f"{work}: fit", greedy, ours.fit_seconds, peer.fit_seconds, target("fit"))
        yield Row(f"{work}: fit", kmeans, ours.fit_seconds, plain.fit_seconds, target("fit"))
        for points in (new, seen):
            mine, theirs = race(ours.job(points), peer.job(points), repeats=5)
            encoding = f"{work}: encode {len(points):,} points"
            yield Row(encoding, greedy, mine, theirs, target("encode"))
        yield Row(f"{work}: model size", greedy, ours.megabytes, peer.megabytes, None, "MB")


def _ours(model: cg.FieldClustering, seen: Floats) -> Quantiser:
    model.fit(seen[:100])  # Compiling and importing happen once, and are not timed.
    seconds = _timed(lambda: model.fit(seen))
    rule: Any = model.field_.rule
    parts = rule.parameters() if model.method == "local" else rule.state_dict()
    megabytes = sum(getattr(part, "nbytes", 0) for part in parts.values()) / 1e6
    return Quantiser(np.float64, model.transform, model.inverse_transform, seconds, megabytes)


def _faiss(seen: Floats, k: int, depth: int, beam: int, training: int = PROGRESSIVE) -> Quantiser:
    quantiser = faiss.ResidualQuantizer(seen.shape[1], depth, k.bit_length() - 1)
    quantiser.max_beam_size, quantiser.train_type = beam, training
    points = np.ascontiguousarray(seen, dtype=np.float32)
    seconds = _timed(lambda: quantiser.train(points))
    megabytes = faiss.vector_to_array(quantiser.codebooks).nbytes / 1e6
    return Quantiser(np.float32, quantiser.compute_codes, quantiser.decode, seconds, megabytes)


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
