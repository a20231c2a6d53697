import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image

import cfgraph as cg
from cfgraph.errors import InputError
from cfgraph.images._encoder import Encoder

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 20, 24, 3), dtype=np.uint8)
TINY = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = {**TINY, "image_size": 16, "patch_size": 8}


def save(folder, model):
    processor = hf.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size=16)
    model.eval().save_pretrained(folder)
    processor.save_pretrained(folder)
    return processor([Image.fromarray(p) for p in PIXELS], return_tensors="pt")["pixel_values"]


def new_clip():
    return hf.CLIPModel(hf.CLIPConfig(text_config=TINY, vision_config=VISION, projection_dim=5))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    save(folder, new_clip())
    return folder


@pytest.mark.parametrize(
    ("build", "reference"),
    [
        (new_clip, lambda m, x: m.visual_projection(m.vision_model(x).pooler_output)),
        (
            lambda: hf.CLIPVisionModelWithProjection(hf.CLIPVisionConfig(**VISION)),
            lambda m, x: m(x).image_embeds,
        ),
        (lambda: hf.Dinov2Model(hf.Dinov2Config(**VISION)), lambda m, x: m(x).pooler_output),
        (
            lambda: hf.ViTForImageClassification(hf.ViTConfig(**VISION)),
            lambda m, x: m.vit(x).last_hidden_state[:, 0],
        ),
        (
            lambda: hf.ResNetModel(hf.ResNetConfig(hidden_sizes=[8], depths=[1])),
            lambda m, x: m(x).last_hidden_state.mean((2, 3)),
        ),
    ],
    ids=["CLIP", "CLIP's image half", "DINOv2", "a classifier without a pooler", "ResNet"],
)
def test_embeddings_equal_the_models_own(tmp_path, build, reference):
    model = build()
    inputs = save(tmp_path, model)
    state = torch.get_rng_state()
    found = cg.images.embed(PIXELS, tmp_path, batch_size=4)
    assert torch.equal(state, torch.get_rng_state())
    np.testing.assert_allclose(found, reference(model, inputs).detach(), atol=1e-4)
    assert cg.images.embed(PIXELS, tmp_path, size=32).shape == found.shape


def test_views_depend_on_the_seed_and_the_image_alone(clip):
    views = cg.images.embed(PIXELS, clip, views=2)
    assert views.shape == (2, 6, 5)
    assert (views[0] != views[1]).any(axis=1).all()
    rows = [4, 1, 1]
    again = cg.images.embed(PIXELS[rows], clip, views=2, batch_size=1)
    np.testing.assert_allclose(again, views[:, rows], atol=1e-4)
    assert not np.allclose(cg.images.embed(PIXELS, clip, views=2, seed=1), views, atol=1e-3)


def test_min_max_is_shared_by_the_views(clip):
    raw = cg.images.embed(PIXELS, clip, views=2)
    expected = (raw - raw.min(axis=(0, 1))) / np.ptp(raw, axis=(0, 1))
    np.testing.assert_allclose(cg.images.embed(PIXELS, clip, views=2, min_max=True), expected)
    assert not cg.images.embed(PIXELS[:1], clip, min_max=True).any()


def test_an_interrupted_run_goes_on(clip, tmp_path, monkeypatch):
    whole = cg.images.embed(PIXELS, clip, batch_size=2)
    run, batches = Encoder.__call__, []

    def stop_at_third_batch(self, images):
        batches.append(len(images))
        if len(batches) == 3:
            raise KeyboardInterrupt
        return run(self, images)

    monkeypatch.setattr(Encoder, "__call__", stop_at_third_batch)
    with pytest.raises(KeyboardInterrupt):
        cg.images.embed(PIXELS, clip, batch_size=2, cache=tmp_path)
    np.testing.assert_array_equal(cg.images.embed(PIXELS[1:], clip, cache=tmp_path), whole[1:])
    assert batches == [2, 2, 2, 2]


def test_the_cache_is_never_stale(tmp_path):
    model, cache = tmp_path / "model", tmp_path / "cache"
    for _ in range(2):
        save(model, new_clip())
        for options in ({}, {"size": 24}, {"views": 2}, {"views": 2, "seed": 1}):
            cached = cg.images.embed(PIXELS, model, cache=cache, **options)
            np.testing.assert_array_equal(cached, cg.images.embed(PIXELS, model, **options))


def test_precision_is_pinned_and_put_back(clip, monkeypatch):
    plain, seen, pool = cg.images.embed(PIXELS, clip), [], hf.CLIPModel.get_image_features

    def watched(model, **inputs):
        seen.append((torch.get_float32_matmul_precision(), torch.backends.cudnn.allow_tf32))
        return pool(model, **inputs)

    monkeypatch.setattr(hf.CLIPModel, "get_image_features", watched)
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast("cpu", torch.bfloat16):
            np.testing.assert_array_equal(cg.images.embed(PIXELS, clip), plain)
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")
    assert set(seen) == {("highest", False)}


@pytest.mark.skipif(torch.__version__ < "2.9", reason="needs a precision for each operation")
def test_a_precision_for_one_operation_is_set_aside_too(clip, monkeypatch):
    plain, seen, pool = cg.images.embed(PIXELS, clip), [], hf.CLIPModel.get_image_features
    products = torch.backends.cuda.matmul

    def watched(model, **inputs):
        seen.append((products.fp32_precision, torch.backends.cudnn.conv.fp32_precision))
        return pool(model, **inputs)

    monkeypatch.setattr(hf.CLIPModel, "get_image_features", watched)
    before, products.fp32_precision = products.fp32_precision, "tf32"
    try:
        np.testing.assert_array_equal(cg.images.embed(PIXELS, clip), plain)
        assert products.fp32_precision == "tf32"
    finally:
        products.fp32_precision = before
    assert set(seen) == {("ieee", "ieee")}


def test_the_default_device_does_not_matter(clip):
    with torch.device("meta"):
        found = cg.images.embed(PIXELS, clip)
    np.testing.assert_array_equal(found, cg.images.embed(PIXELS, clip))


def test_the_device_is_in_the_caches_key(clip):
    encoder = Encoder(clip, None, None)
    on_host, encoder._device = encoder.fingerprint(), torch.device("cuda")
    assert encoder.fingerprint() != on_host


def test_a_damaged_cache_is_made_again(clip, tmp_path):
    first = cg.images.embed(PIXELS, clip, cache=tmp_path)
    (part,) = tmp_path.iterdir()
    part.write_bytes(part.read_bytes()[:100])
    with pytest.warns(cg.CfgraphWarning, match="damaged"):
        np.testing.assert_array_equal(cg.images.embed(PIXELS, clip, cache=tmp_path), first)


def test_unusable_models_and_sizes(clip, tmp_path):
    with pytest.raises(InputError, match=r"cannot load model.*--model"):
        cg.images.embed(PIXELS, tmp_path)
    with pytest.raises(InputError, match="--size"):
        cg.images.embed(PIXELS, clip, size=4)
    save(tmp_path, hf.Dinov2Model(hf.Dinov2Config(**VISION)))
    hf.Dinov2Config(**VISION | {"num_hidden_layers": 2}).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="lacks"):
        cg.images.embed(PIXELS, tmp_path)
