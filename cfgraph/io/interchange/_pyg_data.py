"""How a hierarchy is laid out in a PyG graph."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np
import torch

from cfgraph._base.notices import quiet_import
from cfgraph._base.types import Ints
from cfgraph.hierarchy import MASS, SETTINGS

with quiet_import():
    from torch_geometric.data import Data

COORDINATES = ("centre", "pos", "x")
#: JSON text for what no tensor holds.
NOTES = "cfgraph"
#: ``node_of_row``, under a name that makes PyG renumber it in a batch.
ROWS = "node_index_of_row"
#: The keys that are to be batched as they are.
VERBATIM = "verbatim_keys"
STRUCTURE = (
    *("edge_index", "address", "level", "slot", "num_points", "num_nodes", *SETTINGS),
    *(MASS, NOTES, ROWS, VERBATIM),
)


def fingerprint(parents: Ints, slots: Ints, node_of_row: Ints) -> int:
    """A number that changes if a transform reorders or drops the nodes that the notes name."""
    return zlib.crc32(np.concatenate([parents, slots, node_of_row]).astype("<i8").tobytes())


def is_taken_for_index(key: str) -> bool:
    """Whether PyG would batch this key's values as node numbers, adding to them."""
    return "index" in key or "batch" in key


class VerbatimData(Data):
    """A ``Data`` whose ``verbatim_keys`` are batched row after row, whatever they are called."""

    def __inc__(self, key: str, value: object, *args: Any, **kwargs: Any) -> int | torch.Tensor:
        return 0 if self._is_verbatim(key) else super().__inc__(key, value, *args, **kwargs)

    def __cat_dim__(self, key: str, value: object, *args: Any, **kwargs: Any) -> int | None:
        return 0 if self._is_verbatim(key) else super().__cat_dim__(key, value, *args, **kwargs)

    def _is_verbatim(self, key: str) -> bool:
        keys = getattr(self, VERBATIM, ())
        return key in (keys[0] if isinstance(keys, list) else keys)  # A batch has a set a graph.
