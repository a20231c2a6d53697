"""The official CIFAR-10 and CIFAR-100 downloads, in their Python and binary versions."""

import io
import pickle
import re
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from cfgraph._base import files
from cfgraph._base.types import Ints
from cfgraph.errors import InputError

#: Images ``(n, 32, 32, 3)`` and their classes.
Batch: TypeAlias = tuple[NDArray[np.uint8], Ints]

_TRAINING = re.compile(r"(data_batch_\d|train)(\.bin)?")
_PIXELS = 3 * 32 * 32


def training_files(folder: Path) -> list[Path]:
    """The training batches in an unpacked download, if the folder is one."""
    return sorted(p for p in folder.iterdir() if _TRAINING.fullmatch(p.name) and p.is_file())


def read_files(paths: list[Path]) -> Batch:
    """The images of some batches, in order."""
    batches = []
    for path in paths:
        with files.reading(path) as stream:
            batches.append(_parse(stream.read(), str(path)))
    return _join(batches)


def read_archive(path: Path) -> Batch:
    """The training images of a download that is still packed. Nothing is written to disk."""
    batches = {}
    with files.reading(path) as stream:
        try:
            with tarfile.open(fileobj=stream) as archive:
                for member in archive:
                    name = PurePosixPath(member.name).name
                    content = archive.extractfile(member) if member.isfile() else None
                    if content and _TRAINING.fullmatch(name):
                        batches[name] = _parse(content.read(), f"{path}/{name}")
        except (tarfile.TarError, EOFError, zlib.error) as error:
            raise InputError(f"{path} is cut short or damaged; download it again") from error
    if not batches:
        raise InputError(f"{path} holds no CIFAR training batches; unpack it and give the folder")
    return _join([batches[name] for name in sorted(batches)])


def _join(batches: list[Batch]) -> Batch:
    images, labels = zip(*batches, strict=True)
    return np.concatenate(images), np.concatenate(labels)


def _parse(data: bytes, name: str) -> Batch:
    try:
        rows, labels = _from_binary(data) if name.endswith(".bin") else _from_pickle(data)
    except Exception as error:  # pickle documents no bound on what a damaged stream raises
        raise InputError(
            f"{name} is not a CIFAR batch ({error}); give a folder of images, "
            "a .npy or .npz array of them, or a whole CIFAR download or batch"
        ) from error
    return rows.reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), labels


def _from_binary(data: bytes) -> Batch:
    """A record is a class and the pixels; CIFAR-100 puts a coarse class first."""
    for classes in ((10,), (20, 100)):
        width = len(classes) + _PIXELS
        if data and len(data) % width == 0:
            records = np.frombuffer(data, np.uint8).reshape(-1, width)
            if (records[:, : len(classes)] < classes).all():
                return records[:, len(classes) :], records[:, len(classes) - 1].astype(np.int64)
    raise ValueError(f"its {len(data):,} bytes are not whole records")


def _from_pickle(data: bytes) -> Batch:
    loaded = _Unpickler(io.BytesIO(data), encoding="bytes").load()
    batch = {_text(key): value for key, value in loaded.items()}
    rows, labels = batch["data"].array, batch.get("labels", batch.get("fine_labels"))
    labels = labels.array if isinstance(labels, _Array) else np.array(labels, dtype=np.int64)
    if rows.dtype != np.uint8 or rows.shape[1:] != (_PIXELS,) or labels.shape != rows.shape[:1]:
        raise ValueError(f"it holds {rows.dtype} {rows.shape} and labels {labels.shape}")
    return rows, labels.astype(np.int64)


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value


class _Dtype:
    """Stands in for a pickled ``numpy.dtype``, of integers only."""

    def __init__(self, code: str | bytes, *_flags: object) -> None:
        if not re.fullmatch("[iu][1248]", _text(code)):
            raise pickle.UnpicklingError(f"it holds an array of type {code!r}")
        self.dtype = np.dtype(_text(code))

    def __setstate__(self, state: tuple[int, str | bytes, *tuple[object, ...]]) -> None:
        self.dtype = self.dtype.newbyteorder(">" if _text(state[1]) == ">" else "<")


class _Array:
    """Stands in for a pickled ``numpy.ndarray``, whose own loader trusts its input."""

    def __init__(self, *_placeholder: object) -> None:
        self.array: NDArray[np.generic] = np.empty(0)

    def __setstate__(self, state: tuple[int, tuple[int, ...], _Dtype, bool, bytes]) -> None:
        _, shape, kind, fortran, data = state
        self.array = np.frombuffer(data, kind.dtype).reshape(shape, order="F" if fortran else "C")


def _array_from_buffer(data: bytes, kind: _Dtype, shape: tuple[int, ...], order: str) -> _Array:
    array = _Array()
    array.__setstate__((1, shape, kind, order == "F", data))
    return array


class _Unpickler(pickle.Unpickler):
    """Builds containers and the stand-ins above. It imports nothing, so a file cannot run code."""

    def find_class(self, module: str, name: str) -> Callable[..., object]:
        match module.partition(".")[0], name:
            case "numpy", "_reconstruct" | "ndarray":
                return _Array
            case "numpy", "_frombuffer":
                return _array_from_buffer
            case "numpy", "dtype":
                return _Dtype
            case "_codecs", "encode":  # how Python 3 writes bytes in the older protocols
                return lambda text, _codec: text.encode("latin-1")
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, which was not loaded")
