"""Embedding images, a batch at a time."""

import hashlib

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cfgraph._base import checks, devices, memory
from cfgraph._base.notices import needs_extra, progress
from cfgraph._base.types import DeviceLike, FilePath
from cfgraph.errors import InputError
from cfgraph.images._cache import Cache
from cfgraph.images._pictures import augment
from cfgraph.images._sources import Source, collect

#: Decoded pixels to hold at once: a batch of full-size photographs would take gigabytes.
_BATCH_PIXELS = 32_000_000


def embed(
    images: Source,
    model: FilePath = "openai/clip-vit-base-patch32",
    *,
    views: int = 1,
    size: int | None = None,
    min_max: bool = False,
    seed: int = 0,
    batch_size: int = 32,
    device: DeviceLike = None,
    cache: FilePath | None = None,
) -> NDArray[np.float32]:
    """Turn images into points with a frozen vision model.

    Parameters
    ----------
    images : path, array, sequence or ImageSet
        Anything that :func:`collect` takes. Row ``i`` of the result is its image ``i``.
    model : str or path-like
        A Hugging Face vision model, by name or folder. The default is the paper's. Code that
        comes with a model is never run.
    views : {1, 2}
        One embeds the images as they are. Two embeds two random crops of each, mirrored and
        blurred at random, for ``cluster(..., splitter="scp")``.
    size : int, optional
        Show the model each image's central square at this many pixels. By default the model's own
        resizing is used. Smaller is much faster.
    min_max : bool
        Scale each feature to [0, 1], as the paper does. Both views share one scaling.
    seed : int
        Fixes the views. An image's views depend on the seed and its pixels alone.
    batch_size : int
        The most images to pass through the model at once.
    device : str or torch.device, optional
        ``"cuda"`` or ``"cuda:N"``; the CPU by default.
    cache : path-like, optional
        A folder in which to keep embeddings as they are made. A later call reuses those whose
        pixels, model weights and settings are the same, so an interrupted run goes on.

    Returns
    -------
    ndarray of float32, shape (n, d), or (2, n, d) for two views
        A row for each image, with as many columns as the model has features.

    Raises
    ------
    InputError
        If an image is unreadable, or the model cannot be loaded or run.

    Examples
    --------
    A tiny untrained model stands in for one that would be downloaded.

    >>> import numpy as np, transformers as hf
    >>> import cfgraph as cg
    >>> hf.ResNetModel(hf.ResNetConfig(hidden_sizes=[8], depths=[1])).save_pretrained("tiny")
    >>> _ = hf.ConvNextImageProcessor().save_pretrained("tiny")
    >>> pixels = np.random.default_rng(0).random((5, 32, 32, 3))
    >>> cg.images.embed(pixels, "tiny", views=2, size=32).shape
    (2, 5, 8)
    """
    views = checks.integer("views", views, 1, 2)
    size = None if size is None else checks.integer("size", size, 1, 4096)
    seed, batch_size = checks.integer("seed", seed), checks.integer("batch_size", batch_size, 1)
    target = devices.resolve(device)
    images = collect(images)
    with needs_extra("images"):
        from cfgraph.images._encoder import Encoder
    encoder = Encoder(model, size, target)
    store = None
    if cache is not None:
        settings = encoder.fingerprint() + (f"views {seed}".encode() if views == 2 else b"")
        store = Cache(cache, hashlib.sha256(settings).hexdigest()[:16])
    known: dict[bytes, NDArray[np.float32]] = {} if store is None else store
    waiting: dict[bytes, Image.Image] = {}

    def embed_waiting() -> None:
        vectors = [encoder(batch) for batch in _views(waiting, views, seed)]
        if not known:
            need = 2 * len(images) * views * vectors[0][0].nbytes
            memory.require(need, f"embedding {len(images):,} images", "embed them in parts")
        known.update(zip(waiting, np.stack(vectors, axis=1), strict=True))
        waiting.clear()
        if store is not None:
            store.save(only_if_due=True)

    keys = []
    try:
        for row in progress(range(len(images)), "embedding"):
            image = images[row]
            keys.append(hashlib.sha256(repr(image.size).encode() + image.tobytes()).digest())
            if keys[-1] not in known:
                waiting[keys[-1]] = image
            pixels = sum(image.width * image.height for image in waiting.values())
            if len(waiting) == batch_size or pixels > _BATCH_PIXELS:
                embed_waiting()
        if waiting:
            embed_waiting()
    finally:
        if store is not None:
            store.save()
    points = np.stack([known[key] for key in keys], axis=1)
    if not (finite := np.isfinite(points).all(axis=(0, 2))).all():
        name = images.names[int(finite.argmin())]
        raise InputError(f"model {model!r} gives NaN or infinity for image {name}; use another")
    if min_max:
        points -= points.min(axis=(0, 1))
        points /= np.maximum(points.max(axis=(0, 1)), np.finfo(np.float32).tiny)
    return points if views == 2 else points[0]


def _views(images: dict[bytes, Image.Image], views: int, seed: int) -> list[list[Image.Image]]:
    if views == 1:
        return [list(images.values())]
    rngs = {key: np.random.default_rng([seed, int.from_bytes(key)]) for key in images}
    return [[augment(image, rngs[key]) for key, image in images.items()] for _ in range(views)]
