"""The network's training: what it gains, and what a step asks of a device."""

from collections import Counter

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

import cfgraph as cg
from cfgraph._base import devices
from cfgraph.quantisation import _training
from tests.quantisation.test_codebooks import curve

#: These make the host wait for a GPU, to read a value or the size of a result, or to send one.
WAITS = {
    *("item", "tolist", "numpy", "cpu", "__bool__", "__float__", "__int__", "__index__"),
    *("bincount", "nonzero", "unique", "masked_select", "repeat_interleave", "tensor", "to"),
}


class Calls(TorchFunctionMode):
    """Counts calls to torch by name, but not the reading of attributes such as ``shape``."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        if name == "to" and all(
            isinstance(x, torch.dtype | bool) for x in (*args[1:], *kwargs.values())
        ):
            name = "cast"
        if name not in ("__get__", "__set__"):
            self.counts[name] += 1
        return function(*args, **kwargs)


def test_a_step_makes_few_calls_and_never_waits(monkeypatch):
    points, counts = np.random.default_rng(0).standard_normal((20_000, 4)), []
    model = cg.FieldClustering(16, 6, smoothing=0, max_epochs=1, random_state=0)
    monkeypatch.setattr("cfgraph.quantisation._codebooks._MOST_PASSES", 1)
    for steps in (8, 18):
        monkeypatch.setattr(_training, "_EPOCH_ROWS", steps * _training._BATCH)
        with Calls() as calls:
            model.fit(points)
        counts.append(calls.counts)
    ten_steps = counts[1] - counts[0]
    assert len(model.field_.rule.adapted) == 3
    assert 0 < ten_steps.total() <= 10 * 220
    assert not WAITS & ten_steps.keys()


def test_the_network_lowers_the_error_of_its_codebooks(monkeypatch):
    def error():
        model = cg.FieldClustering(2, 6, max_epochs=25, random_state=0).fit(curve(250, 0))
        return -model.score(curve(1000, 1))

    trained = error()
    monkeypatch.setattr(_training, "_LEARNING_RATE", 0.0)
    assert trained < 0.95 * error()


def test_training_measures_the_error_that_the_field_has(monkeypatch):
    seen, train = [], _training.train

    def watched(*arguments, validate, **options):
        done = train(*arguments, validate=validate, **options)
        with torch.no_grad():
            seen.append(validate())
        return done

    monkeypatch.setattr(_training, "train", watched)
    points = np.random.default_rng(0).standard_normal((9, 2))  # So few that none is held out.
    field = cg.FieldClustering(2, 2, smoothing=0, random_state=0).fit(points).field_
    errors = cg.quantisation_error(field, points, 3)["relative"]
    assert seen == [pytest.approx(np.log(errors[3]), abs=1e-4)]


def test_training_makes_its_tensors_on_its_device(monkeypatch):
    """The meta device refuses to mix with the CPU, as a GPU does, and holds no values to read."""

    class Stepped(Exception):
        pass

    def one_step(network, loss, batches, **_):
        loss(next(batches())).backward()
        assert all(parameter.grad.is_meta for parameter in network.parameters())
        raise Stepped

    monkeypatch.setattr(devices, "resolve", lambda _: torch.device("meta"))
    monkeypatch.setattr(_training, "train", one_step)
    with pytest.raises(Stepped):
        cg.FieldClustering(4, 4, device="cuda").fit(curve(1000, 0))
