"""Fields trained on the points themselves, and the error with which a tree quantises points."""

import lazy_loader as _lazy

# The names are listed in __init__.pyi. Measuring an error loads neither torch nor scikit-learn.
__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
