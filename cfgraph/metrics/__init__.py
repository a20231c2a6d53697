"""Path metrics on hierarchies: distances, quotients, Gromov-Hausdorff bounds and scores."""

import lazy_loader as _lazy

# The public names are listed in __init__.pyi, so that a distance does not wait for pandas.
__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
