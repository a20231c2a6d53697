"""Every test in this folder needs a CUDA device."""

import pytest
import torch


def pytest_runtest_setup():
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture
def on_gpu():
    """Call a function with ``device="cuda"``, and see that it did not fall back to the CPU."""

    def call(function, *arguments, **options):
        before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
        result = function(*arguments, device="cuda", **options)
        assert torch.cuda.memory_stats()["allocation.all.allocated"] > before
        return result

    return call
