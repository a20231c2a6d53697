"""Finding a tree's rule, refusing noise, and resampling. No default was tuned on these seeds."""

import itertools
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import ks_2samp

import cfgraph as cg
from benchmarks._data import load
from benchmarks._harness import Row
from cfgraph._base.types import Floats
from cfgraph.fields import BENCHMARKS

_FIRST_SEED = 1000
_NOISES = [*itertools.product(("normal", "exponential"), (2, 3, 4)), ("uniform", 3)]
#: Numbers of points, and the depths to which they are clustered.
_SIZES = [(1000, 3), (5000, 4), (20_000, 5)]


def run(data: Path | None) -> Iterator[Row]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "edges grow with depth")
        yield from _shuffled()
        yield from _verdicts(data)
        yield from _nearer()
        yield from _resampled(data)


def _seeds(count: int) -> range:
    return range(_FIRST_SEED, _FIRST_SEED + count)


def _shuffle(h: cg.Hierarchy, seed: int) -> cg.Hierarchy:
    return cg.reorder_slots(h, np.random.default_rng(seed).random(len(h)))


def _chamfer(true: cg.Hierarchy, seen: cg.Hierarchy) -> float:
    scores = cg.score(true, cg.fit(seen).rollout(true.depth))
    return float(scores["chamfer"].iloc[seen.depth + 1 :].mean())


def nested_field(seed: int, k: int, dim: int) -> cg.Field:
    """Random affine contractions, with random weights."""
    rng = np.random.default_rng(seed)
    matrices = rng.normal(size=(k, dim, dim))
    matrices *= (rng.uniform(0.3, 0.7, k) / np.linalg.norm(matrices, 2, axis=(1, 2)))[:, None, None]
    maps = list(zip(matrices, rng.uniform(-1, 1, (k, dim)), strict=True))
    return cg.fields.nested_ifs(maps, weights=rng.uniform(0.5, 1, k))


def _shuffled() -> Iterator[Row]:
    errors = []
    for seed, k, dim in itertools.product(_seeds(5), range(2, 6), (2, 3)):
        true = nested_field(seed, k, dim).rollout(5)
        errors.append(_chamfer(true, _shuffle(true.truncate(3), seed)))
    exact = [error for error in errors if error < 1e-20]
    work, note = (
        "Nested trees, 3 shuffled levels: not exact",
        f"largest other error {max(exact):.0e}",
    )
    yield Row(work, "trials", len(errors) - len(exact), len(errors), 0, "", note)

    for name, trials in (("the paper's 9", range(9)), ("30 other", _seeds(30))):
        pairs = []
        for trial in trials:
            true = cg.fields.matched_cfg(trial).rollout(7)
            seen = true.truncate(4)
            pairs.append([_chamfer(true, _shuffle(seen, trial)), _chamfer(true, seen)])
        ratios = np.divide(*np.transpose(pairs))
        shuffled, ordered = np.exp(np.log(pairs).mean(axis=0))
        work = f"Chamfer error on {name} generators, 4 shuffled levels"
        note = f"geometric means; {np.sum(ratios > 1.5)} over 1.5×, the worst {ratios.max():.2f}×"
        yield Row(work, "ordered", shuffled, ordered, 1.5, "", note)


def _rate(work: str, trees: Iterable[cg.Hierarchy], wanted: bool, target: float) -> Row:
    verdicts = [cg.fit(h).verdict for h in trees]
    evidence = [verdict.evidence for verdict in verdicts if verdict is not None]
    wrong = sum(bool(verdict) != wanted for verdict in verdicts)
    note = f"median lift {np.nanmedian(evidence):.2f}"
    return Row(work, "trials", wrong, len(verdicts), target, "", note)


def _verdicts(data: Path | None) -> Iterator[Row]:
    settings = itertools.product(_NOISES, (1, 2, 3), _SIZES, range(5))
    noise = (
        cg.cluster(getattr(np.random.default_rng(seed), kind)(size=(n, dim)), k, depth, seed=seed)
        for seed, ((kind, k), dim, (n, depth), _) in enumerate(settings, _FIRST_SEED)
    )
    yield _rate("Trees of noise: a rule found", noise, False, 0.01)
    for name in ("cities", "earthquakes"):
        if (points := load(data, name)) is not None:
            shapes = enumerate(itertools.product((2, 3, 4), (3, 4, 5), range(2)), _FIRST_SEED)
            trees = (cg.cluster(points, k, depth, seed=seed) for seed, (k, depth, _) in shapes)
            yield _rate(f"Trees of {name}: a rule found", trees, False, 0.01)

    papers = [cg.fields.matched_cfg(trial) for trial in range(9)] + [
        cg.fields.ifs(name, nonlinear=warped, trial=trial)
        for name, warped in itertools.product(BENCHMARKS, (False, True))
        for trial in range(5 if name == "random" else 1)
    ]
    others = [cg.fields.matched_cfg(trial) for trial in _seeds(60)]
    for name, fields in (
        ("The paper's generators and fractals", papers),
        ("Other generators", others),
    ):
        yield _rate(f"{name}, 4 levels: no rule found", (f.rollout(4) for f in fields), True, 0.05)


def _known_rules() -> Iterator[tuple[cg.Hierarchy, Floats | None, Floats]]:
    """Trees of a known field, the points behind those that were clustered, and the true limit."""
    for seed in _seeds(40):
        rng, k = np.random.default_rng(seed), 2 + seed % 3
        depth = {2: 6, 3: 4, 4: 4}[k]
        for true in (nested_field(seed, k, 2 + seed % 2), cg.fields.matched_cfg(seed, k=k)):
            h = true.rollout(depth)
            blur = rng.choice([0, 0.02, 0.1]) * np.median(_lengths(h, depth))
            seen = cg.Hierarchy.from_parents(h.parents, rng.normal(h.centres, blur))
            yield _shuffle(seen, seed), None, true.rollout(depth + 3).centres_at(depth + 3)
        name, k, depth = [("sierpinski", 3, 4), ("cantor", 4, 3)][seed % 2]
        limit = cg.fields.ifs(name, nested=True).sample(40_000, seed=seed)
        points = rng.normal(
            limit[: rng.choice([2000, 5000, 20_000])], rng.choice([0, 0.002, 0.005])
        )
        yield cg.cluster(points, k, depth, seed=seed), points, limit[20_000:]


def _nearer() -> Iterator[Row]:
    """Whether three grown levels are nearer to the truth than the tree's leaves were.

    The distance is the mean of both directions, as for clouds. The direction to the truth has a row
    of its own but no target, since exact points of a limit are at 0 that way, however few they are.
    """

    def apart(ours: Floats, truth: Floats) -> Floats:
        there, back = (KDTree(b).query(a)[0].mean() for a, b in ((ours, truth), (truth, ours)))
        return np.array([(there + back) / 2, back, there])

    ratios, trials = [], 0
    for h, points, truth in _known_rules():
        trials += 1
        if (field := cg.fit(h, points=points)).verdict:
            grown = field.rollout(h.depth + 3).centres_at(h.depth + 3)
            ratios.append(apart(grown, truth) / apart(h.centres_at(h.depth), truth))
    ways = {"both ways": 0.01, "from the truth alone": 0.01, "to the truth alone": None}
    for (way, target), column in zip(ways.items(), np.transpose(ratios), strict=True):
        note = (
            f"of {trials} trees with a rule; median distance {np.median(column):.2f} of the "
            f"input's, the worst {column.max():.2f}"
        )
        work = f"Rules found that are no nearer than their tree, {way}"
        yield Row(work, "rules found", np.sum(column >= 1), len(column), target, "", note)


def _lengths(h: cg.Hierarchy, level: int) -> Floats:
    return np.linalg.norm(h.centres - h.centres[h.parents], axis=1)[h.node_levels == level]


def _percolation(depth: int, seed: int) -> cg.Hierarchy:
    """Each quarter of a square is kept with probability 3/4."""
    corners = [(np.eye(2) / 2, corner) for corner in itertools.product((-1, 1), repeat=2)]
    whole = cg.fields.nested_ifs(corners).rollout(depth)
    kept = np.random.default_rng(seed).random(len(whole)) < 0.75
    kept[0] = True
    for level in range(1, depth + 1):
        nodes = whole.node_levels == level
        kept[nodes] &= kept[whole.parents[nodes]]
    parents = np.append(-1, (np.cumsum(kept) - 1)[whole.parents[kept][1:]])
    return cg.Hierarchy.from_parents(parents, whole.centres[kept])


def _resampled(data: Path | None) -> Iterator[Row]:
    for name in ("cities", "earthquakes", "CIFAR-10"):
        if (points := load(data, name)) is None:
            continue
        distances = np.empty((2, 7))
        for i, seed in enumerate(_seeds(7)):
            true = cg.cluster(points, 3, 6, seed=seed)
            for j, predictor in enumerate(("resample", "auto")):
                grown = cg.fit(true.truncate(4), predictor, seed=seed).rollout(6)
                distances[j, i] = ks_2samp(_lengths(true, 6), _lengths(grown, 6)).statistic
        ours, auto = distances.mean(axis=1)
        note = f"mean of 7 trees, the worst {distances[0].max():.2f}; auto {auto:.2f}"
        yield Row(
            f"`resample` on {name}: KS distance on level 6", "the target", ours, 0.2, 1, "", note
        )

    misses = []
    for seed in _seeds(20):
        if (true := _percolation(8, seed)).depth == 8:
            grown = cg.fit(true.truncate(5), "resample", seed=seed).rollout(8)
            misses.append(abs(len(grown.centres_at(8)) / len(true.centres_at(8)) - 1))
    work = "`resample` on percolation: error in the nodes of level 8"
    note = f"mean of {len(misses)} trees seen to level 5, the worst {max(misses):.2f}"
    yield Row(work, "the target", float(np.mean(misses)), 0.25, 1, "", note)
