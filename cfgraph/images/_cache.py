"""Embeddings kept on disk, so that a run that stops can go on."""

import secrets
import time
import zipfile

import numpy as np
from numpy.typing import NDArray

from cfgraph._base import files
from cfgraph._base.notices import warn
from cfgraph._base.types import FilePath
from cfgraph.errors import FileError

_SAVE_EVERY_SECONDS = 20.0


class Cache(dict[bytes, NDArray[np.float32]]):
    """Vectors by a digest of their image's pixels.

    Files are named after a digest of the settings. So a vector is reused exactly when it would be
    computed again, even if images have since been renamed, added or removed.
    """

    def __init__(self, folder: FilePath, settings: str) -> None:
        self._folder, self._settings = files.as_path(folder), settings
        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise FileError(f"cannot make the folder {folder}: {error.strerror}") from error
        for path in sorted(self._folder.glob(f"{settings}-*.npz")):
            try:
                with files.reading(path) as stream, np.load(stream, allow_pickle=False) as part:
                    self.update(zip(map(bytes, part["keys"]), part["vectors"], strict=True))
            except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
                warn(f"{path} is damaged, so its images are embedded again; delete it")
        self._saved, self._saved_at = len(self), time.monotonic()

    def save(self, *, only_if_due: bool = False) -> None:
        """Write the vectors that were added since the last time."""
        if only_if_due and time.monotonic() - self._saved_at < _SAVE_EVERY_SECONDS:
            return
        if keys := list(self)[self._saved :]:
            digests = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), -1)
            path = self._folder / f"{self._settings}-{secrets.token_hex(8)}.npz"
            with files.writing(path) as stream:
                np.savez(stream, keys=digests, vectors=np.stack([self[key] for key in keys]))
        self._saved, self._saved_at = len(self), time.monotonic()
