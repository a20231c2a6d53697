"""A field gives on a GPU what it gives with NumPy, its errors included."""

import dask.array
import numpy as np
import pytest
import torch

import cfgraph as cg
from cfgraph._base import devices
from cfgraph.errors import InputError, TooLargeError
from tests.rules.examples import MAKERS, example

POINTS = np.random.default_rng(0).normal(size=(200, 70))


@pytest.fixture(params=MAKERS)
def field(request):
    return example(request.param)


@pytest.fixture(params=["whole levels", "small chunks"])
def _chunks(request, monkeypatch):
    if request.param == "small chunks":
        monkeypatch.setattr(devices, "chunk_bytes", lambda _: 1 << 12)


def assert_same_tree(got, expected):
    np.testing.assert_array_equal(got.addresses, expected.addresses)
    np.testing.assert_allclose(got.centres, expected.centres, rtol=0, atol=1e-10)


@pytest.mark.usefixtures("_chunks")
@pytest.mark.parametrize("anchored", [True, False])
def test_rollouts(field, anchored, on_gpu):
    for depth in (0, 7):
        expected = field.rollout(depth, anchored=anchored)
        assert_same_tree(on_gpu(field.rollout, depth, anchored=anchored), expected)


def test_a_rollout_under_an_address(field, on_gpu):
    under = field.rollout(3).addresses[-1]
    assert_same_tree(on_gpu(field.rollout, 7, under=under), field.rollout(7, under=under))


@pytest.mark.parametrize("name", ["nested", "affine", "gp", "mlp"])
def test_a_rollout_to_a_tolerance(name, on_gpu):
    field = example(name)
    eps = 1.1 * field.tail(5).upper
    expected = field.rollout_within(eps, metric="pt")
    assert_same_tree(on_gpu(field.rollout_within, eps, metric="pt"), expected)


@pytest.mark.usefixtures("_chunks")
@pytest.mark.parametrize("beam", [1, 3])
def test_encoding_and_decoding(field, beam, on_gpu):
    points = POINTS[:, : field.dim]
    addresses = field.encode(points, 7, beam=beam)
    np.testing.assert_array_equal(on_gpu(field.encode, points, 7, beam=beam), addresses)
    np.testing.assert_allclose(on_gpu(field.decode, addresses), field.decode(addresses), atol=1e-10)
    np.testing.assert_allclose(
        on_gpu(cg.quantisation_error, field, points, 4, beam=beam),
        cg.quantisation_error(field, points, 4, beam=beam),
    )


def test_no_points_and_no_addresses(field):
    assert field.encode(np.empty((0, field.dim)), 3, device="cuda").shape == (0, 3)
    assert field.decode([], device="cuda").shape == (0, field.dim)
    np.testing.assert_array_equal(field.decode([()], device="cuda"), field.decode([()]))


@pytest.mark.parametrize("p", [1, 3, np.inf])
def test_other_norms(p, on_gpu):
    field = cg.Field(example("matched").rule, [0, 0], 0.5, p=p)
    points = POINTS[:, :2] / 4
    np.testing.assert_array_equal(on_gpu(field.encode, points, 4), field.encode(points, 4))


@pytest.mark.parametrize("beam", [1, 2])
def test_ties_go_to_the_lowest_slot(beam, on_gpu):
    stay = cg.fit(cg.fields.ifs("cantor").rollout(2), "stay")
    assert not on_gpu(stay.encode, POINTS[:, :2], 5, anchored=False, beam=beam).any()


def test_a_dask_array(on_gpu):
    field, points = example("matched"), POINTS[:, :2]
    lazy = dask.array.from_array(points, chunks=30)
    found = on_gpu(lambda device: field.encode(lazy, 5, device=device).compute())
    np.testing.assert_array_equal(found, field.encode(points, 5))


def test_a_field_leaves_nothing_on_the_gpu(field):
    field.rollout(3, device="cuda")  # cuBLAS keeps the workspace of its first call.
    before = torch.cuda.memory_allocated()
    grown = field.rollout(6, device="cuda")
    assert torch.cuda.memory_allocated() <= before
    assert isinstance(grown.centres, np.ndarray)


class Roots(torch.nn.Module):
    def forward(self, centres):
        return torch.stack([centres.sqrt(), -8 * centres.sqrt()], dim=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda **on: cg.Field(Roots(), [1.0], 0.5).rollout(3, **on), "non-finite.* level 1"),
        (
            lambda **on: cg.Field(Roots(), [1.0], 0.5, residual_bound=2).rollout(1, **on),
            "length 8 at",
        ),
        (lambda **on: example("user's pruning").decode([(0,), (2,)], **on), "empty"),
    ],
    ids=["NaN", "a wrong bound", "an empty slot"],
)
def test_errors_read_as_on_the_cpu(call, message):
    with pytest.raises(InputError, match=message) as on_cpu:
        call()
    with pytest.raises(InputError) as on_cuda:
        call(device="cuda")
    assert str(on_cuda.value) == str(on_cpu.value)


class WithNumPy(cg.Rule):
    def residuals(self, nodes):
        return np.stack([np.cos(nodes.centres), np.sin(nodes.centres)], axis=1)


class Constant(cg.Rule):
    def residuals(self, nodes):
        return np.tile([[1.0], [-1.0]], (len(nodes), 1, 1))


@pytest.mark.parametrize("rule", [WithNumPy(), Constant(), lambda x: np.stack([x, -x], axis=1)])
def test_a_rule_that_needs_numpy_is_refused(rule):
    with pytest.raises(InputError, match="leave device unset"):
        cg.Field(rule, [1.0], 0.5).rollout(2, device="cuda")


def test_a_rollout_that_the_gpu_cannot_hold_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (0, 0))
    torch.cuda.empty_cache()
    with pytest.raises(TooLargeError, match="on cuda"):
        example("ifs").rollout(11, device="cuda")


def test_devices_are_numbered_from_zero():
    field, count = example("ifs"), torch.cuda.device_count()
    assert_same_tree(field.rollout(3, device=torch.device("cuda", count - 1)), field.rollout(3))
    with pytest.raises(InputError, match=f"finds {count} CUDA device"):
        field.rollout(3, device=f"cuda:{count}")
