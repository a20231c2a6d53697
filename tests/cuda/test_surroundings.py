"""What a user of a GPU already has: tensors and modules on it, and torch set up to suit it."""

import contextlib

import numpy as np
import pytest
import torch
import transformers as hf

import cfgraph as cg
from cfgraph.compositions import Node, build_network
from tests.rules.examples import MAKERS, module

POINTS = np.random.default_rng(0).uniform(size=(300, 2))
TREE = cg.cluster(POINTS, 3, 3)
FIELD = cg.fields.matched_cfg(0)


def tensor(array):
    return torch.tensor(np.array(array), device="cuda")


def quantiser(points):
    return cg.FieldClustering(3, 3, method="local", random_state=0).fit(points)


CALLS = {
    "cluster": lambda to: cg.cluster(to(POINTS), 3, 2, sample_weight=to(POINTS[:, 0])).centres,
    "locate": lambda to: TREE.locate(to(POINTS)),
    "aggregate": lambda to: TREE.aggregate(to(POINTS[:, 0]), "mean", points=to(POINTS)),
    "purity": lambda to: cg.purity(TREE, to(POINTS[:, 0] > 0.5)).to_numpy(),
    "distance": lambda to: cg.distance(TREE, to([1, 2]), to([5, 9]), "pt"),
    "from_parents": lambda to: cg.Hierarchy.from_parents(to([-1, 0, 0]), to(POINTS[:3])).centres,
    "encode": lambda to: FIELD.encode(to(POINTS), 4),
    "encode there": lambda to: FIELD.encode(to(POINTS), 4, device="cuda"),
    "decode": lambda to: FIELD.decode(to([[0, 1], [2, -1]])),
    "nested_ifs": lambda to: (
        cg.fields.nested_ifs([(to([[0.5]]), to([b])) for b in (0.0, 1.0)]).root
    ),
    "FieldClustering": lambda to: quantiser(to(POINTS)).transform(to(POINTS)),
    "quantisation_error": lambda to: cg.quantisation_error(FIELD, to(POINTS), 3),
}


@pytest.mark.parametrize("name", CALLS)
def test_tensors_on_the_gpu_are_taken_like_arrays(name):
    np.testing.assert_array_equal(CALLS[name](tensor), CALLS[name](np.array))


def test_a_module_on_the_gpu_is_copied_and_left_there(tmp_path):
    own = module()
    expected = cg.Field(own, [0.1, 0.2], 0.6).rollout(3).centres
    cg.save(field := cg.Field(own.cuda(), [0.1, 0.2], 0.6), tmp_path / "field.cfgraph")
    for twin in (field, cg.load(tmp_path / "field.cfgraph", rule=module().cuda())):
        np.testing.assert_array_equal(twin.rollout(3).centres, expected)
    assert all(parameter.is_cuda for parameter in own.parameters())


def test_a_pyg_graph_on_the_gpu():
    back = cg.from_pyg(cg.to_pyg(TREE).cuda())
    np.testing.assert_array_equal(back.addresses, TREE.addresses)
    np.testing.assert_array_equal(back.centres, TREE.centres)


def test_a_compositions_network_moves_to_the_gpu():
    network = build_network(Node(np.square, 0, lipschitz=2), 0.01)
    expected = network(POINTS[:, :1])
    for points in (POINTS[:, :1], tensor(POINTS[:, :1])):
        found = network.cuda()(points)
        assert found.is_cuda
        torch.testing.assert_close(found.cpu(), expected)


@contextlib.contextmanager
def tensor_cores():
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


SETTINGS = {
    "default device": lambda: torch.device("cuda"),
    "autocast": lambda: torch.autocast("cuda"),
}


@pytest.fixture(params=SETTINGS)
def setting(request):
    return SETTINGS[request.param]


@pytest.mark.parametrize("name", ["mlp", "gnn", "memoriser", "points"])
def test_a_setting_for_the_gpu_changes_nothing_on_the_cpu(name, setting, tmp_path):
    def results():
        cg.save(MAKERS[name](), tmp_path / "field.cfgraph")
        field = cg.load(tmp_path / "field.cfgraph")
        return field.rollout(5).centres, field.decode(field.encode(POINTS, 5))

    with setting():
        found = results()
    for mine, expected in zip(found, results(), strict=True):
        np.testing.assert_array_equal(mine, expected)


@pytest.mark.parametrize(
    "learn",
    [
        lambda: cg.fit(FIELD.rollout(4), "mlp", epochs=20, device="cuda").rollout(5, device="cuda"),
        lambda: cg.cluster(POINTS, 3, 2, splitter="scp", scale=0.5, device="cuda"),
    ],
    ids=["fit", "scp"],
)
def test_nor_on_the_gpu(learn, setting):
    with setting():
        found = learn()
    np.testing.assert_array_equal(found.centres, learn().centres)


@pytest.mark.parametrize("setting", [*SETTINGS.values(), tensor_cores], ids=[*SETTINGS, "TF32"])
def test_images_are_embedded_as_on_the_cpu(setting, on_gpu, tmp_path):
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    hf.Dinov2Model(hf.Dinov2Config(**sizes, image_size=32, patch_size=8)).save_pretrained(tmp_path)
    hf.BitImageProcessor(size={"shortest_edge": 32}, crop_size=32).save_pretrained(tmp_path)
    pixels = np.random.default_rng(0).integers(0, 256, (6, 40, 48, 3), dtype=np.uint8)
    with setting():
        found = on_gpu(cg.images.embed, tensor(pixels), tmp_path, views=2, cache=tmp_path / "cache")
    np.testing.assert_allclose(found, cg.images.embed(pixels, tmp_path, views=2), atol=2e-5)
