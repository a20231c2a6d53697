"""Classification fields: cluster hierarchies of unlimited depth, grown by one local rule.

::

    points --cluster--> Hierarchy --fit--> Field --rollout--> Hierarchy --> metrics, files, plots
"""

import lazy_loader as _lazy

from cfgraph import _moved  # noqa: F401 (It lets old pickles load.)

# The public names are listed in __init__.pyi. Each is imported on first use, so that nobody
# waits for torch, scikit-learn or matplotlib before they need it.
__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)

__version__ = "0.3.0"
