"""NetworkX's algorithms on a ``Hierarchy``, against the same on a plain ``DiGraph``."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

import cfgraph as cg
from benchmarks._harness import Row, race

DEPTH = 10
ALGORITHMS: dict[str, Callable[[nx.DiGraph], Any]] = {
    "PageRank": nx.pagerank,
    "Topological sort": lambda g: list(nx.topological_sort(g)),
    "Dijkstra": lambda g: nx.single_source_dijkstra_path_length(g, 0),
    "Sparse matrix": lambda g: nx.to_scipy_sparse_array(g).sum(),
    "Degrees": lambda g: dict(g.degree),
    "Weighted degrees": lambda g: dict(g.degree(weight="weight")),
    "Components": lambda g: list(nx.weakly_connected_components(g)),
}


def run(data: Path | None) -> Iterator[Row]:
    whole = cg.fields.ifs("sierpinski").rollout(DEPTH)
    plain = nx.DiGraph()
    plain.add_weighted_edges_from(whole.truncate(DEPTH).edges(data="weight"))
    for name, algorithm in ALGORITHMS.items():
        _check(algorithm(whole.truncate(DEPTH)), algorithm(plain))
        on_fresh = partial(algorithm, whole.truncate(DEPTH))
        (first,) = race(on_fresh, repeats=1)
        ours, theirs = race(on_fresh, partial(algorithm, plain))
        note = f"{first / theirs:.2g}× on a hierarchy's first use"
        yield Row(
            f"{name}, {len(whole):,} nodes", "a plain `DiGraph`", ours, theirs, 1.5, note=note
        )


def _check(ours: Any, theirs: Any) -> None:
    if isinstance(ours, dict):  # Sums of weights may be rounded differently.
        np.testing.assert_allclose(list(ours.items()), list(theirs.items()), rtol=1e-12)
    else:
        assert ours == theirs
