"""From points to a tree."""

from cfgraph.clustering._cluster import cluster

__all__ = ["cluster"]
