"""A frozen Hugging Face vision model, as a function from images to vectors."""

import hashlib
import inspect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image, ImageOps

from cfgraph._base import files
from cfgraph._base.seeding import seeded
from cfgraph._base.types import FilePath
from cfgraph.errors import InputError


class Encoder:
    """A model and its own preprocessing. ``size`` replaces the resizing with a square crop."""

    def __init__(self, model: FilePath, size: int | None, device: torch.device | None) -> None:
        folder = files.as_path(model)
        self._name = str(folder if folder.is_dir() else model)
        self._size, self._device = size, device
        self._processor, self._model, missing = _load(self._name)
        # A classifier's checkpoint has no pooler, and the library would fill one with noise.
        self._pooled = not any("pooler" in key for key in missing)
        if lost := [key for key in missing if "pooler" not in key and "mask_token" not in key]:
            raise InputError(
                f"model {self._name!r} lacks {len(lost)} of its weights, such as {lost[0]}; "
                "give a complete checkpoint"
            )
        self._missing = set(missing)
        self._forward = getattr(self._model, "get_image_features", self._model.forward)
        self._model.to(device or "cpu")

    def fingerprint(self) -> bytes:
        """A digest of everything that decides the output, the weights included."""
        digest = hashlib.sha256(f"{self._size} {self._processor.to_json_string()}".encode())
        digest.update(self._model.config.to_json_string().encode())
        if self._device is not None:  # Its arithmetic differs in the last digits.
            digest.update(self._device.type.encode())
        for key, weights in self._model.state_dict().items():
            if key not in self._missing:
                digest.update(weights.cpu().numpy().tobytes())
        return digest.digest()

    def __call__(self, images: list[Image.Image]) -> NDArray[np.float32]:
        resizing, options = {}, {}
        if self._size:
            square = (self._size, self._size)
            images = [ImageOps.fit(image, square, Image.Resampling.BICUBIC) for image in images]
            resizing = {"do_resize": False}
            if hasattr(self._processor, "do_center_crop"):
                resizing["do_center_crop"] = False
            if "interpolate_pos_encoding" in inspect.signature(self._forward).parameters:
                options = {"interpolate_pos_encoding": True}
        try:
            with seeded(0, self._device), torch.inference_mode(), _in_float32():
                pixels = self._processor(images, return_tensors="pt", **resizing)["pixel_values"]
                output = self._forward(pixel_values=pixels.to(self._device or "cpu"), **options)
        except (RuntimeError, TypeError, ValueError) as error:
            raise InputError(
                f"model {self._name!r} failed on these images ({_first_line(error)}); "
                "try another size= (--size), a smaller batch_size= (--batch-size) or another model"
            ) from error
        return self._pool(output).float().cpu().numpy()

    def _pool(self, output: Any) -> torch.Tensor:
        """The model's own image vector; else its class token; else the mean over positions."""
        if isinstance(output, torch.Tensor):
            return output
        for name in ("image_embeds", "pooler_output") if self._pooled else ():
            if (vector := getattr(output, name, None)) is not None:
                return vector.flatten(1)
        states = output.last_hidden_state
        if states.ndim == 4:
            return states.mean(dim=(2, 3))
        has_token = any(key.endswith("cls_token") for key, _ in self._model.named_parameters())
        return states[:, 0] if has_token else states.mean(dim=1)


def _load(name: str) -> tuple[Any, Any, list[str]]:
    """The preprocessor, the model, and the names of the weights that its checkpoint lacks."""
    try:
        with _quietly(), seeded(0):
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            if hasattr(config, "mask_ratio"):
                config.mask_ratio = 0.0  # a masked autoencoder would hide patches at random
            projected = config.architectures == ["CLIPVisionModelWithProjection"]
            kind: Any = (
                transformers.CLIPVisionModelWithProjection if projected else transformers.AutoModel
            )
            processor = transformers.AutoImageProcessor.from_pretrained(
                name, trust_remote_code=False
            )
            model, report = kind.from_pretrained(
                name, config=config, trust_remote_code=False, output_loading_info=True
            )
    except Exception as error:  # the hub's, the file format's or the model's
        raise InputError(
            f"cannot load model {name!r} ({_first_line(error)}); set model= (--model) to the name "
            "of a vision model that you can download, or to a folder that holds one"
        ) from error
    return processor, model.float().eval(), sorted(report["missing_keys"])


@contextmanager
def _in_float32() -> Iterator[None]:
    """Keep torch from the faster, coarser arithmetic that it or the user may have turned on."""
    backends: Any = torch.backends
    with ExitStack() as restore:
        try:
            products, convolutions = torch.get_float32_matmul_precision(), backends.cudnn.allow_tf32
        except RuntimeError:  # They cannot be read once torch 2.9's finer settings have been used.
            cpu = backends.mkldnn
            for operation in (backends.cuda.matmul, backends.cudnn.conv, cpu.matmul, cpu.conv):
                restore.callback(setattr, operation, "fp32_precision", operation.fp32_precision)
                operation.fp32_precision = "ieee"
        else:
            restore.callback(torch.set_float32_matmul_precision, products)
            restore.callback(setattr, backends.cudnn, "allow_tf32", convolutions)
            torch.set_float32_matmul_precision("highest")
            backends.cudnn.allow_tf32 = False
        yield


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the report on unused and missing weights, which :class:`Encoder` acts on itself."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
