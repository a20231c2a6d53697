"""Single images: from files and arrays to RGB, and their augmented views."""

from os import PathLike
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageFilter, ImageOps

from cfgraph._base import checks, files
from cfgraph._base.types import FilePath
from cfgraph.errors import InputError

#: One image, as a user may give it.
Picture: TypeAlias = FilePath | Image.Image | ArrayLike

_CHANNELS = (1, 3, 4)


def to_rgb(item: Picture, name: str) -> Image.Image:
    """An upright 8-bit RGB image from a file name, a PIL image or an array."""
    if not isinstance(item, str | PathLike | Image.Image):
        return _flatten(_from_array(checks.array(name, item), name))
    try:
        if isinstance(item, Image.Image):
            return _flatten(ImageOps.exif_transpose(item))
        with Image.open(files.as_path(item)) as image:
            return _flatten(ImageOps.exif_transpose(image))
    except Exception as error:  # each of Pillow's decoders fails in its own way
        why = "not an image" if isinstance(error, Image.UnidentifiedImageError) else error
        raise InputError(f"cannot read {name} ({why})") from error


def _flatten(image: Image.Image) -> Image.Image:
    # Pillow would clip deep grey images at 255, and show the colour under transparent pixels.
    if image.mode.startswith("I;16"):
        image = _from_array(np.asarray(image) / 65535, "it")
    elif image.mode in ("I", "F"):
        image = _from_array(np.asarray(image), "it")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def is_image_shape(shape: tuple[int, ...]) -> bool:
    """Whether a shape is ``(h, w)``, ``(h, w, c)`` or ``(c, h, w)``."""
    coloured = len(shape) == 3 and (shape[2] in _CHANNELS or shape[0] in _CHANNELS)
    return (coloured or len(shape) == 2) and 0 not in shape


def pixel_gain(pixels: NDArray[np.generic], name: str) -> int:
    """What brings pixels to 0..255: integers are there already, and floats may be in [0, 1]."""
    if pixels.dtype == np.uint8:
        return 1
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold pixel values; got {pixels.dtype}")
    low, high = float(pixels.min()), float(pixels.max())
    if not 0 <= low <= high <= 255:
        raise InputError(
            f"{name} has values from {low:g} to {high:g}; give pixels from 0 to 255, "
            "or floats from 0 to 1, as the model's own normalisation is applied to them"
        )
    return 255 if pixels.dtype.kind in "bf" and high < 1.001 else 1


def to_bytes(pixels: NDArray[np.generic], gain: int) -> NDArray[np.uint8]:
    """Scale and round pixels to 8 bits."""
    if pixels.dtype == np.uint8:
        return pixels.astype(np.uint8, copy=False)
    return np.rint(pixels.astype(np.float32) * gain).astype(np.uint8)


def _from_array(pixels: NDArray[np.generic], name: str) -> Image.Image:
    if not is_image_shape(pixels.shape):
        raise InputError(
            f"{name} must have shape (h, w), (h, w, c) or (c, h, w), with 1, 3 or 4 channels; "
            f"got shape {pixels.shape}"
        )
    if pixels.ndim == 3:
        pixels = pixels if pixels.shape[2] in _CHANNELS else pixels.transpose(1, 2, 0)
        pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels
    return Image.fromarray(to_bytes(pixels, pixel_gain(pixels, name)))


def augment(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Crop to 50-100% of the area; then mirror, and blur, each half of the time."""
    width, height = image.size
    area, aspect = rng.uniform(0.5, 1), (4 / 3) ** rng.uniform(-1, 1)
    shares = np.minimum(np.sqrt([area * aspect, area / aspect]), 1)
    extent = shares * (width, height)
    corner = rng.random(2) * ((width, height) - extent)
    box = (*corner, *np.minimum(corner + extent, (width, height)))
    view = image.resize(image.size, Image.Resampling.BICUBIC, box)
    if rng.random() < 0.5:
        view = ImageOps.mirror(view)
    if rng.random() < 0.5:
        # The usual range, 0.1 to 2 pixels in 224, kept in proportion at any resolution.
        view = view.filter(ImageFilter.GaussianBlur(rng.uniform(0.1, 2) * min(image.size) / 224))
    return view
