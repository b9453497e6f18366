"""ONNX models from image to image."""

from __future__ import annotations

import enum
import functools
import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from windrow import _core, _onnx_runtime
from windrow._array import Image
from windrow._call import call, gives
from windrow._choice import Choice
from windrow._device import Where
from windrow._errors import InvalidArgumentError, expect, wrong_type
from windrow._host import DType, HostArray
from windrow._inputs import Pixels
from windrow._signature import native_arguments
from windrow._tiles import Blend, Layout, Padding, PerChannel


class Precision(Choice):
    """What a GPU computes in. `automatic` is f16 where that is faster, unless values overflow."""

    automatic = enum.auto()
    f32 = enum.auto()
    f16 = enum.auto()


@dataclass(frozen=True)
class ModelInfo:
    """What a model takes, and what it makes of it.

    `width` and `height` are 0 unless the model fixes them. `crop` is the pixels that its output
    lacks on each side, and `multiple` the step between the sides that it takes.
    """

    layout: Layout
    dtype: np.dtype[Any]
    channels: int
    width: int
    height: int
    scale: int
    crop: int
    multiple: int


def model_providers() -> list[str]:
    """The execution providers of the installed onnxruntime, such as "cpu". Without it, none."""
    return list(_onnx_runtime.providers()) if _onnx_runtime.is_installed() else []


def _path(operation: str, name: str, path: Any) -> bytes:
    if not isinstance(path, str | bytes | os.PathLike):
        raise wrong_type(operation, name, "a path", path)
    if b"\0" in os.fsencode(path):
        raise InvalidArgumentError(f"{operation}: {name} holds a null character")
    return os.fsencode(path)


class Model:
    """An ONNX model from image to image, for upscale(). Any number of threads may share one.

    On a GPU, Windrow runs it. On the CPU, with a `provider`, or if Windrow lacks one of its
    operators, it needs ONNX Runtime: `pip install 'windrow[onnx]'`. It keeps the GPU memory of its
    last use until it is dropped.

    The model takes and gives (brightness * range - mean) / deviation, with brightness from 0 to 1.

    Args:
        path: The .onnx file.
        precision: "auto", "f32" or "f16", on a GPU.
        provider: One of model_providers(), which means ONNX Runtime on every device.
        provider_options: Passed on to it.
        threads: Of ONNX Runtime. 0 means the cores that the process may use.
        range: By default 255 for a model that takes bytes, and 1 for any other.
        mean: One for all channels, or one for each.
        deviation: Likewise.
        swap_red_blue: For a BGR image and an RGB model, or the other way round.
        multiple: Pads the model's input to a multiple of this. What it needs is found without.
    """

    def __init__(
        self,
        path: Annotated[str | os.PathLike[str], _path],
        *,
        precision: Precision | str = "auto",
        provider: str | None = None,
        provider_options: Mapping[str, str] | None = None,
        threads: int = 0,
        range: float | None = None,
        mean: PerChannel = (),
        deviation: PerChannel = (),
        swap_red_blue: bool = False,
        multiple: int = 1,
    ) -> None:
        arguments = native_arguments("Model", Model.__init__, locals())
        if not isinstance(provider_options, Mapping | None):
            raise wrong_type("Model", "provider_options", "a dict", provider_options)
        if provider_options and not provider:
            raise InvalidArgumentError("Model: provider_options need a provider")
        open_session = functools.partial(_onnx_runtime.Session, dict(provider_options or {}))
        self._handle = _core.model(
            open_session=open_session if _onnx_runtime.is_installed() else None, **arguments
        )
        self._path = os.path.abspath(path)
        self._options = {name: value for name, value in arguments.items() if name != "path"}

    def info(self) -> ModelInfo:
        """Its input, scale and crop."""
        layout, dtype, *numbers = self._handle.info()
        return ModelInfo(Layout(layout), getattr(DType, dtype), *numbers)

    def unsupported(self) -> str:
        """What Windrow lacks to run it on a GPU, such as "the operator LSTM". Usually empty."""
        return self._handle.unsupported()

    def __repr__(self) -> str:
        return f"Model({self._path!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Model, self._path, **self._options), ()


def _model(operation: str, name: str, model: object) -> _core.Model:
    return expect(operation, name, model, Model)._handle


@gives(Image, HostArray)
def upscale(
    image: Pixels,
    model: Annotated[Model, _model],
    *,
    scale: float | None = None,
    tile: int | None = None,
    overlap: int | None = None,
    blend: Blend | str = "trim",
    padding: Padding | str = "edge",
    batch_size: int = 1,
    max_pixels: int | None = 500_000_000,
    progress: Callable[[int, int], object] | None = None,
    device: Where = None,
) -> Any:
    """Runs a model over an image in tiles. The result has the image's channels and type.

    Whatever was not done as you would expect is a RuntimeWarning, such as the operator that sent
    the model to ONNX Runtime.

    Args:
        image: Grey or colour. Alpha is enlarged by cubic interpolation.
        model: A Model.
        scale: Of the result, if not the model's, whose result is then resized.
        tile: The whole side of a tile. By default, whatever wastes least within memory.
        overlap: The context on each side within a tile: 16, less what the model crops.
        blend: "trim" or "gaussian", as in stitch_tiles().
        padding: What lies beyond the image, as in cut_tiles(). The constant is black.
        batch_size: Tiles in one run of the model.
        max_pixels: A larger result is refused before any work.
        progress: Called with the tiles that are done, and their number in all.
        device: Where host data is processed. By default a hardware GPU, if there is one.
    """
    if progress is not None and not callable(progress):
        raise wrong_type("upscale", "progress", "callable", progress)
    notes: list[str] = []
    result = call(upscale, locals(), take_note=notes.append)
    for note in notes:
        warnings.warn(f"upscale: {note}", RuntimeWarning, stacklevel=2)
    return result
