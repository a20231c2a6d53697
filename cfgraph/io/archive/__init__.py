"""Fields and hierarchies saved whole, without pickle."""

from cfgraph.io.archive._container import is_archive
from cfgraph.io.archive._saved import load, save

__all__ = ["is_archive", "load", "save"]
