"""Images to embeddings, ready for :func:`cfgraph.cluster`. Needs the ``images`` extra."""

from cfgraph._base.notices import needs_extra as _needs_extra

with _needs_extra("images"):
    from cfgraph.images._embed import embed
    from cfgraph.images._sources import ImageSet, collect

__all__ = ["ImageSet", "collect", "embed"]
