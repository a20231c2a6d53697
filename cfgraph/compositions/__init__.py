"""Functions built as trees of small functions: error budgets, and ReLU networks that meet them.

The analysis follows "Hierarchical Compositions and Network Approximation Rates".
"""

import lazy_loader as _lazy

# The names are listed in __init__.pyi. Only `Network` needs torch.
__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
__all__.remove("as_composition")  # It serves the other packages, and is not public.
