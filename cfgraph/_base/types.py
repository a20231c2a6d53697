"""Type aliases."""

from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]
#: A NumPy array or a torch tensor, in code that runs on either.
Array: TypeAlias = Any
FilePath: TypeAlias = str | PathLike[str]
#: What a user may pass as ``device=``.
DeviceLike: TypeAlias = "str | torch.device | None"
#: A checked device. ``None`` is the host, with NumPy.
Device: TypeAlias = "torch.device | None"
