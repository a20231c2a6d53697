"""Hierarchies to and from the objects of other libraries."""

import lazy_loader as _lazy

# The names are listed in __init__.pyi. Each loads only its own library.
__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
