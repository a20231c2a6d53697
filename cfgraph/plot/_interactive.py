"""A hierarchy to explore in a browser."""

import dataclasses
from html import escape

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from cfgraph._base import checks, files
from cfgraph._base.notices import needs_extra
from cfgraph._base.types import FilePath, Ints
from cfgraph.hierarchy import NodeValues
from cfgraph.plot._cloud import Cloud
from cfgraph.plot._looks import Looks
from cfgraph.plot._part import Part
from cfgraph.plot._view import view_of


@dataclasses.dataclass(frozen=True)
class Page:
    """A web page that needs no other file. A notebook shows it in a frame of its own."""

    html: str = dataclasses.field(repr=False)
    #: The room that it needs, in pixels.
    height: int = dataclasses.field(repr=False)
    summary: str

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{escape(self.html)}" title="{escape(self.summary)}" '
            f'style="width:100%;height:{self.height}px;border:0;background:white"></iframe>'
        )


def interactive(
    h: nx.DiGraph,
    path: FilePath | None = None,
    *,
    points: ArrayLike | None = None,
    color: NodeValues | None = None,
    size: NodeValues | None = None,
    labels: NodeValues | None = None,
    point_color: ArrayLike | None = None,
    max_nodes: int = 50_000,
) -> Page:
    """Draw a hierarchy as a web page, with pan, zoom, a depth slider and each node's attributes.

    Nodes lie where :func:`hierarchy` puts them. Pointing at one shows its address, size and other
    attributes. The page holds all that it needs, so it works offline. This function needs Bokeh,
    from the "interactive" extra.

    Parameters
    ----------
    h : Hierarchy or networkx.DiGraph
        A hierarchy, or an ordinary rooted tree.
    path : str or path-like, optional
        An HTML file to write the page to.
    points : array_like of shape (n, d), optional
        Points to draw underneath.
    color, size, labels : str, array_like or mapping, optional
        The name of a node attribute, a value for each node, or a mapping from nodes to values, as
        in :func:`hierarchy`.
    point_color : array_like of shape (n,) or str, optional
        A class or an amount for each of ``points``, or one colour for all.
    max_nodes : int, default 50000
        The most nodes to draw, and the most points. Beyond it the page has the levels that fit and
        an even sample of the next, and says what it leaves out.

    Returns
    -------
    Page
        An object that a notebook displays. Its ``html`` is the text of the page, and its
        ``summary`` says what is shown.

    Raises
    ------
    MissingDependencyError
        If Bokeh is not installed.

    Examples
    --------
    >>> import cfgraph as cg
    >>> h = cg.fields.admissible_cfg().rollout(4)
    >>> cg.plot.interactive(h, "tree.html")
    Page(summary='121 nodes.')
    """
    with needs_extra("interactive"):
        from cfgraph.plot import _web

    limit = checks.integer("max_nodes", max_nodes, 1)
    whole = Part.of(h)
    part, cloud = _thinned(whole, limit), Cloud.read(whole, points)
    summary = _summary(whole, part, len(cloud.rows), limit)
    kept = _evenly(len(cloud.rows), limit)
    cloud = dataclasses.replace(cloud, points=cloud.points[kept], rows=cloud.rows[kept])
    looks = Looks(h, part.rows, color, size, labels, cloud, point_color)
    view = view_of(part, cloud)
    page = Page(*_web.render(part, view, cloud, looks, summary), summary)
    if path is not None:
        with files.writing(path) as stream:
            stream.write(page.html.encode())
    return page


def _evenly(count: int, limit: int) -> Ints:
    """At most ``limit`` of ``count`` places, evenly spaced."""
    return np.arange(count) if count <= limit else np.arange(limit) * count // limit


def _thinned(whole: Part, limit: int) -> Part:
    """The levels that fit within ``limit`` nodes, and a sample of the next."""
    if len(whole.nodes) <= limit:
        return whole
    cut = whole.tree.level(whole.tree.node_levels[limit])
    sample = cut.start + _evenly(cut.stop - cut.start, limit - cut.start)
    return whole.keep(np.append(np.arange(cut.start), sample))


def _summary(whole: Part, part: Part, n_points: int, limit: int) -> str:
    total, where = len(whole.nodes), f" {whole.remark}".rstrip()
    sentences = [f"{total:,} node{'s' if total > 1 else ''}{where}."]
    if total > limit:
        level, deepest = whole.levels[[limit, -1]]
        missing = np.sum(whole.levels == level) - np.sum(part.levels == level)
        deeper = f", and all deeper ones, down to level {deepest}" if deepest > level else ""
        sentences = [
            f"{limit:,} of {total:,} nodes{where}.",
            f"Left out: {missing:,} on level {level}{deeper}.",
            "To see them, use h.zoom(node) or raise max_nodes.",
        ]
    if n_points > limit:
        sentences.append(f"{limit:,} of {n_points:,} points, taken at even steps.")
    return " ".join(sentences)
