"""Devices, and the choice between them."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

from windrow import _core
from windrow._choice import Choice
from windrow._errors import Error, expect, wrong_type
from windrow._signature import Several, native_arguments


class DeviceKind(Choice):
    """`cpu` is Windrow's SIMD code. `software_gpu` is WebGPU emulated on the host, and is slow."""

    cpu = enum.auto()
    discrete_gpu = enum.auto()
    integrated_gpu = enum.auto()
    software_gpu = enum.auto()
    other_gpu = enum.auto()


class PowerPreference(Choice):
    """Whether a discrete or an integrated GPU comes first."""

    high_performance = enum.auto()
    low_power = enum.auto()


class Mode(Choice):
    """Where a job runs. `automatic` takes whichever finishes sooner, start-up included."""

    automatic = enum.auto()
    cpu = enum.auto()
    gpu = enum.auto()
    hybrid = enum.auto()


@dataclass(frozen=True)
class DeviceLimits:
    """What a WebGPU device allows. All zero on the CPU."""

    max_buffer_bytes: int
    max_binding_bytes: int
    max_workgroups: int
    max_workgroup_threads: int
    max_workgroup_size: tuple[int, int, int]
    max_workgroup_memory_bytes: int
    max_arrays_per_kernel: int
    max_bind_groups: int
    slice_alignment_bytes: int


@dataclass(frozen=True)
class DeviceInfo:
    """What a device is. `reason` says why Device.best() picked it."""

    name: str
    kind: DeviceKind
    backend: str
    driver: str
    reason: str
    threads: int
    subgroups: bool
    timestamps: bool
    f16: bool
    limits: DeviceLimits


@dataclass(frozen=True)
class DeviceCounters:
    """A device's memory now, and its work so far."""

    live_bytes: int
    pooled_bytes: int
    allocations: int
    submits: int
    compiles: int


def _info(fields: tuple[Any, ...]) -> DeviceInfo:
    name, kind, backend, driver, reason, threads, subgroups, timestamps, f16, limits = fields
    return DeviceInfo(
        name,
        DeviceKind(kind),
        backend,
        driver,
        reason,
        threads,
        subgroups,
        timestamps,
        f16,
        DeviceLimits(*limits),
    )


class Device:
    """A CPU or GPU, from best(), cpu() or gpu(). Each is set up once, and any thread may use it.

    Unpickled, a GPU becomes the adapter of the same name, or Device.best() where there is none.
    """

    __slots__ = ("_handle",)

    def __init__(self, handle: _core.Device) -> None:
        if not isinstance(handle, _core.Device):
            raise TypeError("use Device.best(), Device.cpu() or Device.gpu() to get a device")
        self._handle = handle

    @staticmethod
    def best() -> Device:
        """A hardware GPU if there is one, and the CPU otherwise. Never a software adapter."""
        return Device(_core.best())

    @staticmethod
    def cpu(*, threads: int = 0) -> Device:
        """The CPU, with at most this many threads. 0 means all cores."""
        return Device(_core.cpu(threads=threads))

    @staticmethod
    def gpu(*, adapter: str = "", power: PowerPreference | str = "high_performance") -> Device:
        """The best WebGPU adapter whose name contains `adapter`, if need be a software one."""
        return Device(_core.gpu(**native_arguments("gpu", Device.gpu, locals())))

    @property
    def is_gpu(self) -> bool:
        """Whether this is a WebGPU device."""
        return self._handle.is_gpu()

    @property
    def lost(self) -> bool:
        """Whether the device has stopped working. Device.gpu() then opens a new one."""
        return self._handle.lost()

    def info(self) -> DeviceInfo:
        """Its name, features and limits."""
        return _info(self._handle.info())

    def counters(self) -> DeviceCounters:
        """Its memory now, and its work so far."""
        return DeviceCounters(*self._handle.counters())

    def wait(self) -> None:
        """Waits for all submitted work."""
        self._handle.wait()

    def release_memory(self) -> None:
        """Gives the pool's idle memory back to the system."""
        self._handle.release_memory()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._handle.equals(other._handle)

    def __hash__(self) -> int:
        return hash(self.info().name)

    def __repr__(self) -> str:
        info = self.info()
        threads = "" if self.is_gpu else f", threads={info.threads}"
        return f"<windrow.Device {info.name}, {info.backend}{threads}>"

    def __reduce__(self) -> tuple[Any, ...]:
        info = self.info()
        if self.is_gpu:
            return _gpu_or_best, (info.name,)
        has_all_cores = info.threads == Device.cpu().info().threads
        return functools.partial(Device.cpu, threads=0 if has_all_cores else info.threads), ()


def _gpu_or_best(adapter: str) -> Device:
    try:
        return Device.gpu(adapter=adapter)
    except Error:
        return Device.best()


def adapters() -> list[DeviceInfo]:
    """Every WebGPU adapter, best first, without opening any."""
    return [_info(fields) for fields in _core.adapters()]


Where: TypeAlias = Device | Mode | str | None
"""A device, "cpu" or "gpu". None and "automatic" leave the choice to Windrow."""


def named_device(operation: str, device: Where) -> _core.Device | None:
    """The device that a `device` argument names, or None if it leaves the choice open."""
    if isinstance(device, Device):
        return device._handle
    if device is None:
        return None
    if isinstance(device, str):
        if device in ("automatic", "auto"):
            return None
        if device in ("cpu", "gpu"):
            return _core.cpu(threads=0) if device == "cpu" else Device.gpu()._handle
    raise wrong_type(operation, "device", "a windrow.Device, 'cpu', 'gpu' or 'automatic'", device)


def device_handle(operation: str, device: Where) -> _core.Device:
    """The same where there is no job to size the choice by."""
    return named_device(operation, device) or _core.best()


Target: TypeAlias = Annotated[Where, lambda operation, _, device: device_handle(operation, device)]
"""A parameter that C++ takes as a device."""


@dataclass(frozen=True, kw_only=True)
class Workload:
    """A rough size of a job: its time on one CPU thread, and its bytes up and down together."""

    cpu_seconds: float = 0
    transfer_bytes: int = 0


@dataclass(frozen=True)
class RunReport:
    """Which device did a job, and why. After a fallback, `reason` holds the GPU's error."""

    device: Device
    reason: str
    fell_back: bool


def _workload(operation: str, name: str, workload: Workload | None) -> Several:
    return Several(vars(expect(operation, name, workload or Workload(), Workload)))


def run(
    job: Callable[[Device], object],
    *,
    mode: Mode | str = "automatic",
    workload: Annotated[Workload | None, _workload] = None,
    adapter: str = "",
    power: PowerPreference | str = "high_performance",
    threads: int = 0,
) -> RunReport:
    """Calls `job` with the chosen device, and reports which it was.

    In automatic mode, if the GPU runs out of memory or meets a limit, calls it again with the CPU.
    So a job starts from its host input, and reads its results before it returns. If the driver
    resets the GPU, wgpu-native ends the process.
    """
    arguments = native_arguments("run", run, locals())
    arguments["job"] = lambda handle: job(Device(handle))
    device, reason, fell_back = _core.run(**arguments)
    return RunReport(Device(device), reason, fell_back)
