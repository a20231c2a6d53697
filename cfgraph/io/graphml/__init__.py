"""GraphML, for Gephi, Cytoscape, igraph and NetworkX."""

from cfgraph.io.graphml._read import read_graphml
from cfgraph.io.graphml._write import write_graphml

__all__ = ["read_graphml", "write_graphml"]
