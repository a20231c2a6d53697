"""The protocol that every rule follows, and the built-in rules. Learning them is not done here."""

import lazy_loader as _lazy

# The names are listed in __init__.pyi. Only modules and networks need torch.
__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
