"""Reading trees from SWC and Newick files."""

from cfgraph.io.trees._read import TREE_SUFFIXES, read_tree

__all__ = ["TREE_SUFFIXES", "read_tree"]
