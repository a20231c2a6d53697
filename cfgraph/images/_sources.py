"""Finding images: in folders, arrays, array files and CIFAR downloads."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from cfgraph._base import checks, files
from cfgraph._base.notices import progress, warn
from cfgraph._base.types import FilePath
from cfgraph.errors import InputError
from cfgraph.images import _cifar, _pictures

#: Photographs that Pillow reads only with a plugin. They are reported, not passed over.
_NEED_PLUGIN = {".heic", ".heif", ".avif", ".jxl"}
#: Pillow registers these, but in a folder of pictures they are documents or data.
_NOT_PICTURES = {".pdf", ".eps", ".ps", ".h5", ".hdf", ".mpg", ".mpeg", ".bufr", ".grib"}


@dataclass(frozen=True, eq=False, repr=False)
class ImageSet:
    """Images in a fixed order, each decoded to an RGB PIL image when it is indexed.

    Make one with :func:`collect`. Its ``names`` and ``labels`` are attributes.

    Parameters
    ----------
    _items : sequence or ndarray
        The images as they were found, which is for :func:`collect` to fill in.
    names : list of str
        Each image's path within its folder, or its row in its array.
    labels : ndarray, optional
        Each image's class, if the source is CIFAR or a ``.npz`` file with ``labels``.
    _gain : int, optional
        The factor that brings an array's pixels to 0..255, which is also for :func:`collect`.

    Examples
    --------
    >>> import cfgraph as cg, numpy as np
    >>> images = cg.images.collect(np.zeros((2, 8, 16), dtype=np.uint8))
    >>> images.names, images[0].size
    (['0', '1'], (16, 8))
    """

    _items: Sequence[_pictures.Picture] | NDArray[np.generic]
    names: list[str]
    labels: NDArray[np.generic] | None = None
    _gain: int | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, row: int) -> Image.Image:
        item = self._items[row]
        if self._gain:
            item = _pictures.to_bytes(np.asarray(item), self._gain)
        name = str(item) if isinstance(item, str | os.PathLike) else f"image {self.names[row]}"
        return _pictures.to_rgb(item, name)

    def __repr__(self) -> str:
        return f"<ImageSet of {len(self):,} image{'s' * (len(self) != 1)}>"


Source: TypeAlias = ImageSet | FilePath | ArrayLike | Iterable[_pictures.Picture]


def collect(source: Source, *, skip_unreadable: bool = False) -> ImageSet:
    """Gather images in the order in which :func:`embed` returns them.

    Parameters
    ----------
    source : path, array or sequence
        A folder, searched with its subfolders and sorted by path; one image file; an array
        ``(n, h, w)``, ``(n, h, w, c)`` or ``(n, c, h, w)``, or a ``.npy`` or ``.npz`` file of one;
        a CIFAR download (its training images) or one of its batches; or a sequence of file
        names, PIL images or arrays.
    skip_unreadable : bool
        Leave out files that cannot be decoded, with a warning that names them.

    Returns
    -------
    ImageSet
        The images with their ``names``, and their ``labels`` if the source has any.

    Raises
    ------
    InputError
        If there are no images, or if some are unreadable. Every file is decoded once here, so
        that a damaged one is named before a long run and not in the middle of it.

    Examples
    --------
    >>> import numpy as np
    >>> import cfgraph as cg
    >>> images = cg.images.collect(np.zeros((5, 28, 28), dtype=np.uint8))
    >>> images, images[0].mode
    (<ImageSet of 5 images>, 'RGB')
    """
    if isinstance(source, ImageSet):
        return source
    if isinstance(source, str | os.PathLike):
        return _from_path(files.as_path(source), skip_unreadable)
    if getattr(source, "ndim", 1) != 1:
        return _from_array(checks.array("images", source), "images")
    if not isinstance(source, Iterable):
        raise InputError(
            f"images must be a path, an array or a list of images; got {type(source).__name__}"
        )
    items = list(source)
    names = [str(x if isinstance(x, str | os.PathLike) else row) for row, x in enumerate(items)]
    return _checked(ImageSet(items, names), "images", skip_unreadable)


def _from_path(path: Path, skip_unreadable: bool) -> ImageSet:
    suffix = path.suffix.lower()
    pictures = (set(Image.registered_extensions()) | _NEED_PLUGIN) - _NOT_PICTURES
    if path.is_dir():
        if batches := _cifar.training_files(path):
            pixels, classes = _cifar.read_files(batches)
            return _from_array(pixels, str(path), classes)
        found = sorted(_visible_files(path))
        paths = [file for file in found if file.suffix.lower() in pictures]
        if others := [str(f.relative_to(path)) for f in found if f.suffix.lower() not in pictures]:
            warn(f"{path}: left out files without an image's extension: {_some(others)}")
        names = [file.relative_to(path).as_posix() for file in paths]
        return _checked(ImageSet(paths, names), str(path), skip_unreadable)
    if suffix in pictures:
        return _checked(ImageSet([path], [path.name]), str(path), skip_unreadable)
    if suffix in (".npy", ".npz"):
        images, labels = _read_arrays(path)
    elif suffix in (".gz", ".tgz", ".tar"):
        images, labels = _cifar.read_archive(path)
    else:
        images, labels = _cifar.read_files([path])
    return _from_array(images, str(path), labels)


def _visible_files(folder: Path) -> Iterable[Path]:
    """Files below a folder, through links but never twice, without hidden files and folders."""

    def fail(error: OSError) -> None:
        raise InputError(f"cannot list {error.filename}: {error.strerror}") from error

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        real = Path(parent).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _checked(images: ImageSet, where: str, skip_unreadable: bool) -> ImageSet:
    readable, faults = [], []
    for row in progress(range(len(images)), "checking images"):
        try:
            images[row]
        except InputError as error:
            faults.append(str(error))
        else:
            readable.append(row)
    count = f"{len(faults):,} of {len(images):,} images"
    if faults and not (skip_unreadable and readable):
        raise InputError(
            f"{count} cannot be used: {_some(faults)}; replace them, or leave them out with "
            "collect(..., skip_unreadable=True) (--skip-unreadable)"
        )
    if not readable:
        raise InputError(f"there are no images in {where}; give at least one")
    if faults:
        warn(f"left out {count}: {', '.join(faults)}")
    return ImageSet([images._items[i] for i in readable], [images.names[i] for i in readable])


def _some(items: list[str]) -> str:
    shown = ", ".join(items[:10])
    return shown if len(items) <= 10 else f"{shown} and {len(items) - 10:,} more"


def _read_arrays(path: Path) -> tuple[NDArray[np.generic], NDArray[np.generic] | None]:
    """The images of a ``.npy`` or ``.npz`` file, and their labels if it has them."""
    with files.reading(path):
        try:
            loaded = np.load(path, mmap_mode="r", allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return loaded, None
            with loaded:
                keys = [key for key in ("images", "labels") if key in loaded]
                arrays = {key: loaded[key] for key in (keys if "images" in keys else loaded)}
        except Exception as error:  # NumPy's, zipfile's or zlib's
            raise InputError(
                f"{path} is cut short, damaged or holds Python objects; "
                "save an array of pixels with numpy.save"
            ) from error
    stacks = [a for key, a in arrays.items() if key == "images" or np.ndim(a) in (3, 4)]
    if len(stacks) != 1:
        raise InputError(
            f"{path} holds {', '.join(arrays) or 'nothing'}; call the array to embed 'images'"
        )
    labels = arrays.get("labels")
    return stacks[0], labels if getattr(labels, "shape", None) == stacks[0].shape[:1] else None


def _from_array(
    array: NDArray[np.generic], name: str, labels: NDArray[np.generic] | None = None
) -> ImageSet:
    one_image = array.ndim == 3 and array.shape[2] in (3, 4)
    if one_image or not _pictures.is_image_shape(array.shape[1:]) or not len(array):
        hint = "; [None] makes one image a stack" if one_image else ""
        raise InputError(
            f"{name} must have shape (n, h, w), (n, h, w, c) or (n, c, h, w), with at least one "
            f"image and 1, 3 or 4 channels; got shape {array.shape}{hint}"
        )
    # One range for the whole stack, or a dark image of floats would be brightened.
    gain = _pictures.pixel_gain(array, name)
    return ImageSet(array, [str(row) for row in range(len(array))], labels, _gain=gain)
