"""The interactive page, in Bokeh's terms. Only this package imports Bokeh.

Bokeh reads TeX in titles and HTML in some widgets. So a user's text goes only into ``PlainText``,
legends and columns of data, and a column is never named after it.
"""

from cfgraph.plot._web._page import render

__all__ = ["render"]
