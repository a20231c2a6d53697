"""Fields and hierarchies saved whole, without pickle."""

from cfgraph.io.archive._saved import load, save

__all__ = ["load", "save"]
