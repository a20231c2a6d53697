"""Repeatable torch work that neither depends on the user's global settings nor changes them."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from cfgraph._base.types import Device

#: Layers draw from torch's one global generator, so threads must take turns with it.
_TURN = threading.RLock()


@contextmanager
def seeded(seed: int, device: Device = None) -> Iterator[None]:
    """Seed torch on the CPU and on a CUDA ``device``, with its usual defaults, for one block."""
    on_gpu = device is not None and device.type == "cuda"
    with _TURN, ExitStack() as restore:
        restore.enter_context(torch.random.fork_rng(devices=[device] if on_gpu else []))
        restore.enter_context(torch.inference_mode(False))
        restore.enter_context(torch.autocast("cuda" if on_gpu else "cpu", enabled=False))
        restore.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        if torch.empty(0).device.type != "cpu":  # Overriding it slows every operation.
            restore.enter_context(torch.device("cpu"))
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield
