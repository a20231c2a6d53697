"""Functions that are compiled only within their callers."""

import gc

import numpy as np
import pytest
from numba.core.errors import TypingError

from cfgraph._base import compiling
from cfgraph._base.compiling import compiled, subroutine
from cfgraph._base.sweeps import bisect
from cfgraph.metrics.gromov_hausdorff.upper._local_search import _select


@pytest.fixture(autouse=True)
def uncached(monkeypatch):
    def nowhere(_):
        raise RuntimeError

    monkeypatch.setattr(compiling, "KernelCache", nowhere)


def test_one_copy_serves_every_caller_and_constant():
    ratio = subroutine()(lambda a, b: a // b)
    both = compiled(allocates=False)(lambda x: ratio(x, 2) + ratio(x, 3))
    other = compiled()(lambda x: ratio(12, x))
    assert (both(12), other(4), ratio(12, 6)) == (10, 3, 2)
    assert len(ratio.signatures) == 1
    with pytest.raises(ZeroDivisionError):
        other(0)


@pytest.mark.parametrize("collecting", [True, False])
def test_the_collector_is_left_as_it_was_found(collecting):
    def broken():
        return object()

    broken.__module__ = compiling.__name__
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(TypingError):
            compiled()(broken)()
        assert gc.isenabled() == collecting
    finally:
        gc.enable()


def test_searching_and_selecting_agree_with_numpy():
    rng = np.random.default_rng(0)
    for n in range(1, 30):
        values = rng.integers(10, size=n)
        ordered = np.sort(values)
        assert [_select(values.copy(), rank) for rank in range(n)] == ordered.tolist()
        found = [bisect(ordered, wanted, 0, n) for wanted in range(11)]
        assert found == ordered.searchsorted(range(11)).tolist()
