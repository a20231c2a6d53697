"""What all the pictures share: axes, colours, legends, and marks that stay quick in bulk."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Colormap, ListedColormap, Normalize, to_rgba_array
from matplotlib.legend import Legend
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from cfgraph._base.types import Floats
from cfgraph.errors import InputError

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
BLUE, RED = COLOURS[:2]
INK, GREY = "#222222", "#999999"
#: From the root to the deepest level. The palest end of viridis is lost on white.
LEVELS = ListedColormap(colormaps["viridis"](np.linspace(0, 0.82, 256)))
#: Keywords that show a user's text as it is, with no meaning for ``$`` or ``\``.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
#: More marks than this become one image in a PDF or SVG. Axes and text stay vectors.
VECTOR_LIMIT = 5000
#: Edges that would have to be more transparent than this are too crowded to tell anything.
FAINTEST = 0.12
#: The edges of a tree that was predicted or grown.
DASHES = (0, (3, 2))
_SEGMENTS_PER_PATH = 500
_LEGEND_ROWS = 22


def axes(ax: Axes | None) -> Axes:
    """The user's axes, or those of a new figure."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(layout="compressed")[1]
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes; got {type(ax).__name__}")
    return ax


def styles() -> Iterator[dict[str, Any]]:
    """A colour and a marker for each of any number of series. The first 42 pairs differ."""
    for colour, marker in zip(itertools.cycle(COLOURS), itertools.cycle("osD^PX*")):
        yield {"color": colour, "marker": marker, "markersize": 4.5, "linewidth": 1.5}


def marker_size(count: int) -> float:
    """The width, in points, at which one of ``count`` markers can still be told from the rest."""
    return max(9 * count**-0.21, 0.7)


def dots(ax: Axes, xy: Floats, **style: Any) -> Artist:
    """Draw identical markers, which matplotlib stamps far faster than it draws a scatter."""
    style = {"marker": "o", "markeredgewidth": 0, "linestyle": "none", **style}
    return ax.plot(*xy.T, rasterized=len(xy) > VECTOR_LIMIT, **style)[0]


def marks(
    ax: Axes,
    xy: Floats,
    color: Floats | str,
    markersize: Floats | float,
    *,
    hollow: bool = False,
    ringed: bool = False,
    **style: Any,
) -> None:
    """Draw discs or hollow triangles. Colour and width are each one for all, or one apiece.

    A dark ring makes a disc stand out from points of its own colour.
    """
    widths = np.asarray(markersize)
    line = np.minimum(widths / 6, 1.5)
    if hollow:
        widths, style = widths * (1 if widths.ndim else 1.6), {"marker": "^", **style}
    if np.ndim(color) < 2 and not widths.ndim:
        if hollow:
            style |= {"fillstyle": "none", "markeredgewidth": float(line)}
        dots(ax, xy, color=color, markersize=float(widths), **style)
        return
    colours = to_rgba_array(color)
    if hollow:
        style |= {"facecolors": "none", "edgecolors": colours, "linewidths": line}
    elif ringed:
        style |= {"c": colours, "edgecolors": INK, "linewidths": np.clip(line, 0.5, 1)}
    else:  # A white rim parts markers of different sizes where they overlap.
        style |= {"c": colours, "edgecolors": "white", "linewidths": line / 3 if widths.ndim else 0}
    ax.scatter(xy[:, 0], xy[:, 1], s=widths**2, rasterized=len(xy) > VECTOR_LIMIT, **style)


def segments(ax: Axes, starts: Floats, ends: Floats, **style: Any) -> Artist:
    """Draw straight lines, many to a path, with NaN to lift the pen between them."""
    strokes = np.stack([starts, ends, np.full_like(starts, np.nan)], axis=1).reshape(-1, 2)
    step = 3 * _SEGMENTS_PER_PATH
    paths = [strokes[start : start + step] for start in range(0, len(strokes), step)]
    lines = LineCollection(paths, rasterized=len(starts) > VECTOR_LIMIT, **style)
    ax.update_datalim(np.concatenate([starts, ends]))
    return ax.add_collection(lines, autolim=False)


def page(ax: Axes) -> Floats:
    """The width and height of the axes, in points."""
    return np.multiply(ax.get_position().size, ax.figure.bbox.size) * 72 / ax.figure.dpi


def note(
    ax: Axes,
    xy: Floats | tuple[float, float],
    text: str,
    colour: str,
    *,
    left: bool = False,
    width: float = 0,
) -> None:
    """Write a few characters just right, or left, of a point whose marker is ``width`` wide."""
    gap = max(6, width / 2 + 2)
    place: dict[str, Any] = {"xytext": (gap, 0), "textcoords": "offset points", "va": "center"}
    if left:
        place |= {"xytext": (-gap, 0), "ha": "right"}
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0.5}
    ax.annotate(text, (xy[0], xy[1]), color=colour, fontsize="small", bbox=box, **place, **LITERAL)


def remark(ax: Axes, text: str, side: Literal["left", "right"]) -> None:
    """Say in small print, over one corner of the axes, what the picture leaves out."""
    if text:
        ax.set_title(text, loc=side, fontsize="small", color="#555555", **LITERAL)


def legend(ax: Axes, entries: Sequence[tuple[Artist, object]], loc: Any, **style: Any) -> Legend:
    """A legend of (handle, label) pairs, whose labels are shown literally."""
    # Some versions of matplotlib drop a label that starts with "_", so they are filled in later.
    handles, blanks = [handle for handle, _ in entries], [" "] * len(entries)
    style |= {"fontsize": "small", "framealpha": 0.85, "edgecolor": "none"}
    box = ax.legend(handles, blanks, loc=loc, **style)
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set(text=str(label), **LITERAL)
    return box


def legend_beside(ax: Axes, entries: Sequence[tuple[Artist, object]], title: str) -> None:
    """A legend to the right of the axes, and of their colour bar if they have one."""
    past_bar = ScaledTranslation(0.85 if ax.child_axes else 0, 0, ax.figure.dpi_scale_trans)
    place = {"bbox_to_anchor": (1, 0.5), "bbox_transform": ax.transAxes + past_bar}
    columns = -(-len(entries) // _LEGEND_ROWS)
    box = legend(ax, entries, "center left", ncols=columns, title=title, alignment="left", **place)
    box.get_title().set(fontsize="small", **LITERAL)


def colour_bar(
    ax: Axes, norm: Normalize, colours: Colormap, label: str, extend: str = "neither"
) -> Colorbar:
    """A slim bar that belongs to ``ax``, and takes no room from other axes."""
    inset = ax.inset_axes((1.02, 0.2, 0.025, 0.6))
    bar = ax.figure.colorbar(ScalarMappable(norm, colours), cax=inset, extend=extend)
    bar.set_label(label, **LITERAL)
    inset.spines[:].set_visible(False)
    return bar


def level_colours(ax: Axes, first: int, last: int) -> Floats:
    """The colour of each level from ``first`` to ``last``, explained by a bar beside the axes."""
    colours = LEVELS(np.linspace(0, 1, last - first + 1))
    bar = colour_bar(ax, Normalize(first - 0.5, last + 0.5), ListedColormap(colours), "level")
    bar.ax.invert_yaxis()
    whole_ticks(bar.ax.yaxis)
    return colours


def whole_ticks(axis: Axis) -> None:
    """Tick only whole numbers."""
    axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
