"""The door to the optional package onnxruntime, which is imported only once a model needs it."""

import contextlib
import importlib.util
import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from windrow import _core
from windrow._errors import Error, ErrorCode, InvalidArgumentError, OutOfMemoryError

_DTYPES = {"tensor(float)": "f32", "tensor(float16)": "f16", "tensor(uint8)": "u8"}
_ONLY_FATAL_LOGS = 4  # The others would repeat what its exceptions say.

Declared: TypeAlias = tuple[str, list[int]]


def is_installed() -> bool:
    return importlib.util.find_spec("onnxruntime") is not None


def providers() -> dict[str, str]:
    """By their short names: "cuda" is "CUDAExecutionProvider"."""
    import onnxruntime

    names = onnxruntime.get_available_providers()
    return {name.removesuffix("ExecutionProvider").lower(): name for name in names}


@contextlib.contextmanager
def _as_our_errors() -> Iterator[None]:
    """Its exceptions share no class, and tell of a failed allocation only in words."""
    try:
        yield
    except Exception as error:
        if any(words in str(error) for words in ("Failed to allocate", "bad_alloc")):
            raise OutOfMemoryError(str(error), ErrorCode.out_of_memory) from None
        raise Error(str(error), ErrorCode.model) from None


def _declared(tensor: Any) -> Declared:
    sides = [max(side, 0) if isinstance(side, int) else 0 for side in tensor.shape]
    return _DTYPES.get(tensor.type, ""), sides


class Session:
    """What the library calls a HostSession."""

    def __init__(
        self, settings: Mapping[str, str], model: bytes, folder: bytes, provider: str, threads: int
    ) -> None:
        import onnxruntime

        present = providers()
        name = present.get(provider.removesuffix("ExecutionProvider").lower())
        if name is None:
            raise InvalidArgumentError(
                "model: provider must be one that this ONNX Runtime has "
                f"({', '.join(present)}), got {provider}"
            )
        if settings and name == present["cpu"]:
            raise InvalidArgumentError("model: the provider cpu takes no options")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _ONLY_FATAL_LOGS
        # Between runs, the cores belong to stitching.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        with _as_our_errors():
            options.add_session_config_entry(
                "session.model_external_initializers_file_folder_path", os.fsdecode(folder)
            )
            self._session = onnxruntime.InferenceSession(
                model, options, [(name, dict(settings))], enable_fallback=False
            )

    def inputs(self) -> list[Declared]:
        return [_declared(tensor) for tensor in self._session.get_inputs()]

    def outputs(self) -> list[Declared]:
        return [_declared(tensor) for tensor in self._session.get_outputs()]

    def run(self, tiles: _core.Array) -> _core.Array:
        feed = {self._session.get_inputs()[0].name: tiles.take()}
        with _as_our_errors():
            (result,) = self._session.run([self._session.get_outputs()[0].name], feed)
        return _core.wrap(_core.cpu(threads=0), np.ascontiguousarray(result))
