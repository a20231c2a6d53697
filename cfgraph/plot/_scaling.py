"""The scaling behind the dimension of a cloud."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from cfgraph.metrics.dimension import Scaling
from cfgraph.plot import _canvas

#: Radii within this factor of each other may span only one power of ten, so they get more ticks.
_NARROW = 100


def scaling(points: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw how the share of a cloud in a ball grows with its radius, as :func:`dimension` sees it.

    Both axes are logarithmic, so a cloud with one dimension gives a line with that slope. Filled
    dots are the scales that the estimate rests on, and the line has the estimated slope. Each
    number is the slope over the four dots about it. Noise steepens the fine end, and the cloud's
    edge flattens the coarse one.

    Parameters
    ----------
    points : (n, d) numbers
        An array or a DataFrame, with one row for each point.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import cfgraph as cg
    >>> cg.plot.scaling(cg.fields.ifs("koch", nested=True).sample(2000)).get_xlabel()
    'radius of a ball'
    """
    measured = Scaling.of(points)
    found, used = measured.estimate(), measured.region
    radii, masses = np.exp(measured.log_radii), np.exp(measured.log_masses)
    offset = np.mean((measured.log_masses - found.value * measured.log_radii)[used])
    ax = _canvas.axes(ax)
    (every,) = ax.loglog(radii, masses, "o", color=_canvas.GREY, markerfacecolor="none")
    (chosen,) = ax.loglog(radii[used], masses[used], "o", color=_canvas.BLUE)
    fitted = np.exp(offset + found.value * measured.log_radii)
    (line,) = ax.loglog(radii, fitted, color=_canvas.RED, linewidth=1, zorder=1)
    for slope, *place in zip(measured.slopes, *measured.middles, strict=True):
        ax.annotate(f"{slope:.2f}", tuple(place), (10, -12), textcoords="offset points", size=8)
    ax.set(xlabel="radius of a ball", ylabel="share of the points in it")
    if radii.max() < _NARROW * radii.min():
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(alpha=0.25)
    slope = f"slope {found.value:.3g}, within [{found.lower:.3g}, {found.upper:.3g}]"
    keys = [(line, slope), (chosen, "scales used"), (every, "other scales")]
    _canvas.legend(ax, keys[: 2 + (len(radii[used]) < len(radii))], loc="upper left")
    return ax
