"""Reading back what a picture holds."""

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex


def dots(ax, marker="o"):
    """The places of all markers of one shape, in the order that they were added."""
    found = [line.get_xydata() for line in ax.lines if line.get_marker() == marker]
    return np.concatenate([np.empty((0, 2)), *found])


def strokes(collections):
    """The two ends of each straight line, as rows (x0, y0, x1, y1)."""
    vertices = [path.vertices for lines in collections for path in lines.get_paths()]
    return np.concatenate([np.empty((0, 2)), *vertices]).reshape(-1, 6)[:, :4]


def painted(ax):
    """The colour and the area of each marker that has its own, by its place."""
    found = {}
    for marks in ax.findobj(PathCollection):
        colours = marks.get_facecolors() if len(marks.get_facecolors()) else marks.get_edgecolors()
        places = marks.get_offsets().tolist()
        for i, place in enumerate(places):
            colour, area = colours[i % len(colours)], marks.get_sizes()[i % len(marks.get_sizes())]
            found[tuple(place)] = (to_hex(colour), area)
    return found


def swatches(ax):
    """The colour of each entry of the legend, by its label."""
    handles = ax.get_legend().legend_handles
    return {text: to_hex(key.get_color()) for text, key in zip(legend(ax), handles, strict=True)}


def notes(ax):
    """The place of each label."""
    return {text.get_text(): tuple(text.xy) for text in ax.texts}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]
