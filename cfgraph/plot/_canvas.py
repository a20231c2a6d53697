"""What all the pictures share: axes, colours, legends, and marks that stay quick in bulk."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Colormap, ListedColormap, Normalize
from matplotlib.ticker import MaxNLocator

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
_SEGMENTS_PER_PATH = 500


def axes(ax: Axes | None) -> Axes:
    """The user's axes, or those of a new figure."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(layout="constrained")[1]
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


def segments(ax: Axes, starts: Floats, ends: Floats, **style: Any) -> Artist:
    """Draw straight lines, many to a path, with NaN to lift the pen between them."""
    strokes = np.stack([starts, ends, np.full_like(starts, np.nan)], axis=1).reshape(-1, 2)
    step = 3 * _SEGMENTS_PER_PATH
    paths = [strokes[start : start + step] for start in range(0, len(strokes), step)]
    lines = LineCollection(paths, rasterized=len(starts) > VECTOR_LIMIT, **style)
    ax.update_datalim(np.concatenate([starts, ends]))
    return ax.add_collection(lines, autolim=False)


def note(ax: Axes, xy: Floats | tuple[float, float], text: str, colour: str) -> None:
    """Write a few characters just right of a point."""
    place: dict[str, Any] = {"xytext": (6, 0), "textcoords": "offset points", "va": "center"}
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0.5}
    ax.annotate(text, (xy[0], xy[1]), color=colour, fontsize="small", bbox=box, **place, **LITERAL)


def legend(ax: Axes, entries: Sequence[tuple[Artist, object]], loc: Any) -> None:
    """A legend of (handle, label) pairs, whose labels are shown literally."""
    # Some versions of matplotlib drop a label that starts with "_", so they are filled in later.
    handles, blanks = [handle for handle, _ in entries], [" "] * len(entries)
    box = ax.legend(handles, blanks, loc=loc, fontsize="small", framealpha=0.85, edgecolor="none")
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set(text=str(label), **LITERAL)


def colour_bar(ax: Axes, norm: Normalize, colours: Colormap, label: str) -> Colorbar:
    """A slim bar that belongs to ``ax``, and takes no room from other axes."""
    inset = ax.inset_axes((1.02, 0.2, 0.025, 0.6))
    bar = ax.figure.colorbar(ScalarMappable(norm, colours), cax=inset, label=label)
    inset.spines[:].set_visible(False)
    return bar


def level_colours(ax: Axes, depth: int) -> Floats:
    """The colour of each level, explained by a bar beside the axes."""
    colours = LEVELS(np.linspace(0, 1, depth + 1))
    bar = colour_bar(ax, Normalize(-0.5, depth + 0.5), ListedColormap(colours), "level")
    bar.ax.invert_yaxis()
    whole_ticks(bar.ax.yaxis)
    return colours


def whole_ticks(axis: Axis) -> None:
    """Tick only whole numbers."""
    axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
