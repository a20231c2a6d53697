"""Where arrays live. ``None`` is the host, with NumPy; anything else is a torch device."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfgraph._base import memory
from cfgraph._base.types import Array, Device, DeviceLike
from cfgraph.errors import InputError


def resolve(device: DeviceLike) -> Device:
    """Check a user's ``device=``. The CPU becomes ``None``, without loading torch."""
    if device is None or str(device).partition(":")[0] == "cpu":
        return None
    import torch

    try:
        chosen = torch.device(device)
    except (RuntimeError, TypeError):
        chosen = None
    if chosen is None or chosen.type != "cuda":
        raise InputError(f"device must be 'cpu', 'cuda' or 'cuda:N'; got {device!r}")
    if (count := torch.cuda.device_count()) <= (chosen.index or 0):
        raise InputError(
            f"device is {str(device)!r}, but torch {torch.__version__} finds "
            f"{count or 'no'} CUDA device{'s' * (count != 1)}; leave device unset to use the CPU"
        )
    return chosen


def put(array: Array, device: DeviceLike) -> Array:
    """A NumPy array, on ``device``."""
    if device is None:
        return array
    import torch

    return torch.tensor(np.ascontiguousarray(array), device=device)


def fetch(array: Array) -> NDArray[Any]:
    """An array or tensor, as a NumPy array on the host."""
    return array if isinstance(array, np.ndarray) else array.detach().cpu().numpy()


def free_bytes(device: Device) -> int:
    """The memory that ``device`` has left."""
    if device is None or device.type != "cuda":
        return memory.available()
    import torch

    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


def chunk_bytes(device: Device) -> int:
    """The working memory to give one chunk on ``device``."""
    if device is None or device.type != "cuda":
        return memory.CHUNK_BYTES
    return free_bytes(device) // 64
