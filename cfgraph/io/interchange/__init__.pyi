from ._frame import to_frame as to_frame
from ._linkage import from_linkage as from_linkage
from ._linkage import to_linkage as to_linkage
from ._networkx import to_networkx as to_networkx
from ._pyg_read import from_pyg as from_pyg
from ._pyg_write import to_pyg as to_pyg
