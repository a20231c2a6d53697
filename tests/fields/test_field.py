import numpy as np
import pytest
import torch

import cfgraph as cg
from cfgraph._base import memory
from tests.trees import random_tree


def wavy(x):
    return np.stack([np.sin(x + 1), np.cos(2 * x), -np.tanh(x + 0.5)], axis=1)


class Wavy(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.one = torch.nn.Parameter(torch.ones(1))
        self.noise = torch.nn.Dropout()

    def forward(self, x):
        x = self.noise(x) * self.one
        return torch.stack([(x + 1).sin(), (2 * x).cos(), -(x + 0.5).tanh()], dim=1)


def naive_rollout(field, depth, observed):
    """Centres by address, one node at a time."""
    known = {d["address"]: d["centre"] for _, d in observed.nodes(data=True)}
    grown, pending = {}, [((), field.root)]
    while pending:
        address, centre = pending.pop()
        grown[address] = centre
        if len(address) < depth:
            step = field.scale ** (len(address) + 1)
            slots = [(*address, slot) for slot in range(field.k)]
            children = [(a, known[a]) for a in slots if a in known]
            pending += children or zip(
                slots, centre + step * field.residuals([centre])[0], strict=True
            )
    return grown


def assert_same(h, centres):
    addresses = [address for _, address in h.nodes(data="address")]
    assert addresses == sorted(centres, key=lambda a: (len(a), a))
    np.testing.assert_allclose(h.centres, [centres[a] for a in addresses], atol=1e-12)


@pytest.fixture(params=["whole levels", "tiny chunks"])
def _chunks(request, monkeypatch):
    if request.param == "tiny chunks":
        monkeypatch.setattr(memory, "CHUNK_BYTES", 2000)


@pytest.mark.usefixtures("_chunks")
@pytest.mark.parametrize("rule", [wavy, Wavy()])
def test_rollout_follows_the_definition_in_float64(rule):
    field = cg.Field(rule, [0.1, -0.2], 0.7)
    reference = cg.Field(wavy, [0.1, -0.2], 0.7)
    assert_same(field.rollout(7), naive_rollout(reference, 7, reference.rollout(0)))


def test_the_users_module_is_left_as_it_was():
    module = Wavy()
    cg.Field(module, [0.0], 0.5).rollout(2)
    assert (module.training, module.one.dtype) == (True, torch.float32)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("depth", [0, 2, 7])
def test_anchored_rollout_keeps_what_was_seen_and_grows_every_leaf(seed, depth):
    seen = random_tree(seed, n=15, gaps=True)
    field = cg.fit(seen, "affine")
    assert_same(field.rollout(depth), naive_rollout(field, depth, seen))
    assert len(field.rollout(depth, anchored=False)) == (3 ** (depth + 1) - 1) // 2


@pytest.mark.usefixtures("_chunks")
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("anchored", [True, False])
@pytest.mark.parametrize("inputs", ["position", "family"])
def test_decode_equals_rollout_and_encode_equals_locate(seed, anchored, inputs):
    field = cg.fit(random_tree(seed, n=30, gaps=True, p=1 + seed), "gp", inputs=inputs)
    h = field.rollout(7, anchored=anchored)
    assert (h.scale, h.radius, h.p) == (0.6, field.observed.radius, 1 + seed)
    np.testing.assert_allclose(field.decode(h.addresses, anchored=anchored), h.centres, atol=1e-9)
    points = np.random.default_rng(seed).normal(size=(60, 2))
    addresses = field.encode(points, 7, anchored=anchored)
    np.testing.assert_array_equal(addresses, h.addresses[h.locate(points)])


def test_encode_at_any_depth_and_on_any_rows():
    field = cg.fields.ifs("cantor")
    points = np.random.default_rng(0).random((5, 2))
    np.testing.assert_array_equal(field.encode(points, 200)[:, :9], field.encode(points, 9))
    assert field.encode(points * 1000, 4).shape == (5, 4)
    assert field.encode(points[:1], 4).shape == (1, 4)
    assert field.encode(points[:0], 4).shape == (0, 4)
    assert field.encode(points, 0).shape == (5, 0)
    assert cg.fields.ifs_from_maps([np.negative, np.positive], [1]).encode([[0]], 1) == 0
    assert field.decode([]).shape == (0, 2)
    np.testing.assert_allclose(field.decode([(), (3,)]), [[0.5, 0.5], [5 / 6, 5 / 6]])


@pytest.mark.parametrize("depth", [30, 5000, 10**9])
def test_a_rollout_too_large_is_refused_at_once(depth):
    with pytest.raises(cg.errors.TooLargeError, match=r"nodes\) needs .*B of memory.*encode"):
        cg.fields.matched_cfg(0).rollout(depth)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cg.Field(wavy, [0.0], 0), "scale"),
        (lambda: cg.Field(wavy, [0.0], 1.01), "scale"),
        (lambda: cg.Field(wavy, [np.nan], 0.5), "root must be finite"),
        (lambda: cg.Field(wavy, np.eye(2), 0.5), "one point"),
        (lambda: cg.Field("mlp", [0.0], 0.5), "function or a torch module"),
        (lambda: cg.Field(lambda x: x, [0.0], 0.5), r"returned shape \(1, 1\)"),
        (lambda: cg.Field(lambda x: None, [0.0], 0.5), "array"),
        (lambda: cg.Field(lambda x: x[:, None], [0.0], 0.5), "K >= 2"),
        (lambda: cg.Field(lambda x: np.ones((1, 2, 1)), [0.0], 0.5).rollout(2), r"\(2, 2, 1\)"),
        (
            lambda: cg.Field(lambda x: np.where(x[:, None], np.nan, wavy(x)), [0], 0.5).rollout(2),
            "non-finite.*level 1",
        ),
        (lambda: cg.Field(wavy, [0.0], 0.5).rollout(2.5), "depth"),
        (lambda: cg.Field(wavy, [0.0], 0.5).decode([[0, 3]]), "from 0 to 2"),
        (lambda: cg.Field(wavy, [0.0], 0.5).decode([[-1, 0]]), "padding"),
        (lambda: cg.Field(wavy, [0.0], 0.5).encode([[0.0], [np.nan]], 2), "row 1"),
        (lambda: cg.Field(lambda x: wavy(x) + 2, [0.0], 1).rollout_within(0.1), "radius"),
        (lambda: cg.Field(wavy, [0.0], 0.5).uncertainty(2), "'gp'"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(cg.errors.InputError, match=cause):
        call()


def test_decode_refuses_a_slot_that_the_observed_tree_leaves_empty():
    seen = cg.Hierarchy.from_parents([-1, 0, 0], [[0], [1], [-1]], slots=[0, 0, 2])
    with pytest.raises(cg.CfgraphError, match="empty on level 1"):
        cg.fit(seen, "average").decode([(1,)])


def test_observed_nodes_keep_their_attributes_under_their_new_numbers():
    seen = random_tree(0, n=15)
    for v, address in seen.nodes(data="address"):
        seen.nodes[v]["was"] = address
    grown = cg.fit(seen, "stay").rollout(7)
    kept = [data for _, data in grown.nodes(data=True) if "was" in data]
    assert len(kept) == 15
    assert all(data["was"] == data["address"] for data in kept)


def test_valid_settings_can_be_assigned():
    field = cg.fit(cg.fields.matched_cfg(0).rollout(2), "average")
    field.scale, field.radius, field.residual_bound, field.p = 0.25, 3, 2, 1
    field.root, field.observed, field.reason = [1, 1], None, "mine"
    twin = cg.Field(field.rule, [1, 1], 0.25, radius=3, p=1, residual_bound=2)
    assert dict(field.rollout(3).graph) == dict(twin.rollout(3).graph)
    np.testing.assert_array_equal(field.rollout(3).centres, twin.rollout(3).centres)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("scale", 7), ("scale", None), ("radius", -1), ("residual_bound", np.nan), ("p", 0.5)],
        *[("root", [0, 0, 0]), ("observed", random_tree(0, dim=3)), ("predictor", 3)],
    ],
)
def test_an_invalid_setting_is_refused_and_changes_nothing(name, value):
    field = cg.fields.matched_cfg(0)
    before = getattr(field, name)
    with pytest.raises(cg.errors.InputError, match=name):
        setattr(field, name, value)
    assert getattr(field, name) is before
