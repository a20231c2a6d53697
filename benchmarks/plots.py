"""Pictures of a large tree, against NetworkX's drawing of it."""

import io
from collections.abc import Iterator
from pathlib import Path

import networkx as nx
from matplotlib.figure import Figure

import cfgraph as cg
from benchmarks._harness import Row, race


def run(data: Path | None) -> Iterator[Row]:
    h = cg.fields.ifs("sierpinski", nested=True).rollout(9)
    graph, places, values = nx.Graph(h.edges), dict(enumerate(h.centres)), h.centres[:, 0]

    def ours() -> None:
        figure = Figure()
        cg.plot.hierarchy(h, color=values, edges=True, ax=figure.subplots())
        figure.savefig(io.BytesIO())

    def theirs() -> None:
        figure, colours = Figure(), values[list(graph)]
        nx.draw_networkx(
            graph, places, ax=figure.subplots(), node_color=colours, node_size=1, with_labels=False
        )
        figure.savefig(io.BytesIO())

    mine, page, peer = race(ours, lambda: cg.plot.interactive(h, color=values), theirs)
    size = f"{len(cg.plot.interactive(h, color=values).html) / 1e6:.2g} MB"
    yield Row(f"A coloured PNG of {len(h):,} nodes", "`nx.draw_networkx`", mine, peer, 1)
    yield Row(
        f"An interactive page of {len(h):,} nodes",
        "`nx.draw_networkx`",
        page,
        peer,
        None,
        note=size,
    )
