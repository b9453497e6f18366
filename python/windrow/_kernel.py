"""Users' own WGSL kernels, and compiling ahead."""

from __future__ import annotations

import enum
import functools
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeAlias, TypeVar, cast

import numpy as np

from windrow import _core
from windrow._array import Array
from windrow._choice import Choice
from windrow._device import Device, Target, Where, device_handle
from windrow._errors import expect, wrong_type
from windrow._host import ElementType
from windrow._signature import native_arguments

if sys.version_info >= (3, 12):
    from collections.abc import Buffer
else:
    Buffer: TypeAlias = bytes | bytearray | memoryview | np.ndarray[Any, Any]

Params: TypeAlias = Buffer | np.generic

Result = TypeVar("Result")


def _on_a_thread(work: Callable[[], Result]) -> Future[Result]:
    thread = ThreadPoolExecutor(1)
    future = thread.submit(work)
    thread.shutdown(wait=False)
    return future


class Builtin(Choice):
    """Built-in operations, with their default options. Later releases may add more."""

    denoise = enum.auto()
    superpixels = enum.auto()
    slic = enum.auto()
    regions = enum.auto()
    tiles = enum.auto()
    scan = enum.auto()
    reduce = enum.auto()
    compact = enum.auto()
    sort = enum.auto()


def _builtins(operation: str, name: str, operations: Iterable[object]) -> list[Builtin]:
    if isinstance(operations, str):
        raise wrong_type(operation, name, "a list", operations)
    return [Builtin._checked(builtin) for builtin in operations]


def compile_ahead(
    device: Target,
    operations: Annotated[Iterable[Builtin | str], _builtins],
    *,
    channels: int = 3,
    sample_dtype: ElementType = np.uint8,
    element_dtype: ElementType = np.uint32,
) -> Future[None]:
    """Compiles built-in kernels now, on other threads, and not on their first use.

    `channels` and `sample_dtype` describe the images to come, and `element_dtype` the arrays.
    """
    arguments = native_arguments("compile_ahead", compile_ahead, locals())
    return _on_a_thread(lambda: _core.compile_builtins(**arguments))


class Kernel:
    """A compiled WGSL compute shader. It needs a WebGPU device; a software adapter will do.

    It takes arrays through `var<storage>` variables, and parameters through at most one
    `var<uniform>`. `constants` gives values to `override` declarations. Bad WGSL raises an Error
    with the line and column. A device compiles the same source only once.

    Workgroup memory is NOT zeroed, whatever the WGSL specification says: write before you read.
    """

    def __init__(
        self,
        device: Target,
        wgsl: str,
        *,
        entry_point: str = "",
        constants: Mapping[str, float] | None = None,
    ) -> None:
        self._source = native_arguments("Kernel", Kernel.__init__, locals())
        self._source["constants"] = dict(constants or {})
        pairs = list(self._source["constants"].items())
        self._handle = _core.kernel(**self._source | {"constants": pairs})
        del self._source["device"]

    @staticmethod
    def compile_ahead(
        device: Where,
        wgsl: str,
        *,
        entry_point: str = "",
        constants: Mapping[str, float] | None = None,
    ) -> Future[Kernel]:
        """The same, on another thread."""
        return _on_a_thread(
            lambda: Kernel(device, wgsl, entry_point=entry_point, constants=constants)
        )

    @property
    def device(self) -> Device:
        """Where it was compiled."""
        return Device(self._handle.device())

    @property
    def workgroup_size(self) -> tuple[int, int, int]:
        """The threads of a workgroup along x, y and z."""
        return self._handle.workgroup_size()

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Kernel, **self._source), (self.device,)


class DispatchSize:
    """How much work a dispatch does. Make one with workgroups(), threads() or indirect()."""

    def __init__(self, handle: _core.DispatchSize) -> None:
        if not isinstance(handle, _core.DispatchSize):
            raise TypeError("use workgroups(), threads() or indirect() to get a DispatchSize")
        self._handle = handle


def workgroups(x: int, y: int = 1, z: int = 1) -> DispatchSize:
    """This many workgroups. Zero does nothing."""
    return DispatchSize(_core.workgroups(x=x, y=y, z=z))


def threads(x: int, y: int = 1, z: int = 1) -> DispatchSize:
    """This many threads, rounded up to whole workgroups: the kernel must test its own bounds."""
    return DispatchSize(_core.threads(x=x, y=y, z=z))


def indirect(counts: Array) -> DispatchSize:
    """Workgroup counts from three uint32, read on the device when the command runs."""
    return DispatchSize(_core.indirect(expect("indirect", "counts", counts, Array)._handle))


@dataclass(frozen=True)
class Timing:
    """One command's time on the GPU."""

    label: str
    seconds: float


class Batch:
    """Commands that run in order, in one pass and one submit. The label names it in errors."""

    def __init__(self, device: Where, *, label: str = "") -> None:
        self._handle = _core.batch(device=device_handle("Batch", device), label=label)
        self._lock = threading.Lock()

    def dispatch(
        self,
        kernel: Kernel,
        arrays: Sequence[Array],
        size: DispatchSize,
        params: Params = b"",
        *,
        label: str = "",
    ) -> Self:
        """Adds a command, and returns the batch.

        `arrays` has one array for each `var<storage>`, in order of group and then binding.
        `params` holds the bytes of the `var<uniform>`: from struct.pack(), or a NumPy scalar, array
        or record. A command that does not fit its kernel raises, and fails the whole batch.
        """
        try:
            uniform = memoryview(cast(bytes, params)).tobytes()
        except TypeError:
            expected = "bytes, or a NumPy scalar or array"
            raise wrong_type("dispatch", "params", expected, params) from None
        if not isinstance(arrays, Sequence):
            raise wrong_type("dispatch", "arrays", "a list of windrow.Array", arrays)
        with self._lock:
            _core.dispatch(
                batch=self._handle,
                kernel=expect("dispatch", "kernel", kernel, Kernel)._handle,
                arrays=[expect("dispatch", "each array", a, Array)._handle for a in arrays],
                size=expect("dispatch", "size", size, DispatchSize)._handle,
                params=uniform,
                label=label,
            )
        return self

    def submit(self) -> None:
        """Queues the commands and returns at once. The batch is then empty."""
        with self._lock:
            self._handle.submit()

    def submit_timed(self) -> list[Timing]:
        """Submits, waits, and gives each command's time. Needs DeviceInfo.timestamps."""
        with self._lock:
            return [Timing(*timing) for timing in self._handle.submit_timed()]


def dispatch(
    kernel: Kernel,
    arrays: Sequence[Array],
    size: DispatchSize,
    params: Params = b"",
    *,
    label: str = "",
) -> None:
    """A batch of one command."""
    device = expect("dispatch", "kernel", kernel, Kernel).device
    Batch(device).dispatch(kernel, arrays, size, params, label=label).submit()
