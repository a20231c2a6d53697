"""Strict equality for what goes through a file, and awkward things to send through one."""

import datetime
import math

import numpy as np

import cfgraph as cg
from cfgraph.cells import Cell
from cfgraph.hierarchy import Arrays, Axes, Extras, arrays_of, assemble

#: The committed files of version 1 hold exactly these.
VALUES = [
    *(None, True, False, 0, -7, 2**53 + 1, -(2**63), 10**30),
    *(0.1, -0.0, 5e-324, 1.7976931348623157e308, math.inf, -math.inf, math.nan, 1 - 2j),
    *("", " padded ", "a<b & \"c\" ]]> 'é' 🌳", "one\r\ntwo\t", "\x00\x1b", "\ud800", "=1+1"),
    *("null", "(1,)", b"\x00\xff", (), (11,), (1, 1), (1.5, "a", (None,)), [], [1, [2.0]]),
    *({}, {"tuple": 1, (1, 2): [3]}, {1, "a"}, frozenset({(1, 2)})),
    *(datetime.date(2020, 2, 29), datetime.datetime(2020, 2, 29, 1, 2, 3, 4, datetime.UTC)),
    *(np.array([0.1, np.nan]), np.empty(0), np.array(3), np.arange(6, dtype="u1").reshape(2, 3)),
    *(np.array([0.1], "f4"), np.array([True]), np.array(["é", "b"]), np.array([None, 1])),
]


def assert_same(a, b):
    """The same types and the same bits."""
    assert type(a) is type(b), (a, b)
    if isinstance(a, np.ndarray):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        assert_same(a.tolist(), b.tolist())
    elif isinstance(a, Cell):
        assert_same(a.halfspaces(), b.halfspaces())
    elif isinstance(a, dict):
        assert a.keys() == b.keys()
        for key in a:
            assert_same(a[key], b[key])
    elif isinstance(a, list | tuple):
        for x, y in zip(a, b, strict=True):
            assert_same(x, y)
    else:
        assert repr(a) == repr(b) if isinstance(a, float) else a == b


def assert_same_graph(a, b):
    assert type(a) is type(b)
    assert_same(list(a), list(b))
    assert set(a.edges) == set(b.edges)
    assert_same(dict(a.graph), dict(b.graph))
    hidden = {"cell"} if isinstance(a, cg.Hierarchy) else set()  # These follow from the rest.
    for v in a:
        assert_same(*({k: x for k, x in g.nodes[v].items() if k not in hidden} for g in (a, b)))
    for edge in a.edges:
        assert_same(dict(a.edges[edge]), dict(b.edges[edge]))


def assert_same_tree(a, b):
    """The same graph, and the same parts that no attribute shows."""
    assert_same_graph(a, b)
    for name in ("sizes", "given_lengths", "observed", "node_of_row", "focus", "axes"):
        x, y = (getattr(arrays_of(h), name) for h in (a, b))
        assert_same(*(part.tolist() if isinstance(part, np.ndarray) else part for part in (x, y)))


def decorate(g, seed):
    """Give a graph attributes of every type: uniform, mixed, sparse and oddly named."""
    rng = np.random.default_rng(seed)
    names = ["rank", "x", "centre_0", "tree_weight", "id", "cfgraph", "", "a b<", 3, ("t", 1)]
    for rows in ([g.graph], list(g.nodes.values()), list(g.edges.values())):
        for i in rng.choice(len(names), 4, replace=False):
            pool = rng.choice(len(VALUES), rng.choice([1, 3]))
            if {type(VALUES[j]) for j in pool} >= {int, float}:
                continue  # GraphML gives these back as floats.
            for row in rows:
                if rng.random() < 0.7:
                    row[names[i]] = VALUES[rng.choice(pool)]
    return g


def sized_tree():
    """A small ragged tree with sizes."""
    points = np.array([[0, 0], [0, 1], [0.5, 3], [9, 9], [9, 8.5], [20, 0]])
    return cg.from_linkage([[0, 1], [3, 4], [6, 2], [8, 7], [9, 5]], points)


def small_tree(centres=((0, 0), (-2, 1), (2, 1), (-3, 2), (-1, 2.5)), columns=None, **parts):
    """Five nodes, with any of the optional parts of a hierarchy."""
    arrays, _ = Arrays.build([-1, 0, 0, 1, 1], centres, scale=0.5, radius=512, **parts)
    return assemble(arrays, Extras(columns=columns or {}))


def _hiding():
    h = small_tree(**_GROWN, given_lengths=_LENGTHS)
    h.nodes[3].update(size=25, observed="twice")
    h.edges[0, 1]["length"] = "long"
    return h


_LENGTHS = [0, 0.1, np.nan, 3, 2]
_GROWN = {"sizes": [9, 5, 4, -1, -1], "observed": [True, True, True, False, False]}
_PLACES = [[179, -17], [178, -18], [-179.5, -16], [177.5, -18], [178.5, -19]]
#: Trees with each of the optional parts. The committed files of version 2 hold some of them.
TREES = {
    "bare": lambda: small_tree(None),
    "no centres": lambda: small_tree(None, given_lengths=_LENGTHS),
    "lengths": lambda: small_tree(given_lengths=_LENGTHS),
    "grown": lambda: small_tree(**_GROWN),
    "zoomed": lambda: small_tree(focus=1, node_of_row=[4, 2, 2, 3, 4, 3, 2]),
    "globe": lambda: small_tree(
        Axes(lonlat=True).read(_PLACES), axes=Axes(("lon", "lat"), True), sizes=[9, 5, 4, 3, 2]
    ),
    "columns": lambda: small_tree(
        columns={
            "radius": np.array([1, 0.5, np.nan, 0.25, 2]),
            "label": np.array([None, None, "c", "a", "b"]),
            "kind": np.array([1, 3, 3, 2, 2]),
        }
    ),
    "hiding": _hiding,
}
