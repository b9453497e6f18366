"""Arrays and images on a device."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Generic, Self, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from windrow import _core, _host, _png
from windrow._device import Device, Where, device_handle
from windrow._errors import InvalidArgumentError, wrong_type
from windrow._forms import Form, host_form
from windrow._host import HostArray, HostData

# DLPack's numbers for the two kinds of device.
_DLPACK_CPU = (1, 0)
_DLPACK_WEBGPU = (15, 0)

Shape: TypeAlias = int | Sequence[int]

Handle = TypeVar("Handle", _core.Array, _core.Image)


def shape_tuple(shape: Shape) -> tuple[int, ...]:
    """A shape as NumPy takes it, where one number is one dimension."""
    return tuple(shape) if isinstance(shape, Sequence | np.ndarray) else (shape,)


class Resident(Generic[Handle]):
    """What arrays and images have in common: a device, and the ways to the host."""

    __slots__ = ("_handle",)
    _handle: Handle

    def __init__(self) -> None:
        raise TypeError(f"use upload(), wrap() or an operation to get an {type(self).__name__}")

    @classmethod
    def _of(cls, handle: Handle) -> Self:
        resident = cls.__new__(cls)
        resident._handle = handle
        return resident

    @property
    def device(self) -> Device:
        """Where it lives."""
        return Device(self._handle.device())

    def _elements(self) -> _core.Array:
        raise NotImplementedError

    def _shaped(self, host: HostArray) -> HostArray:
        return host

    @property
    def dtype(self) -> np.dtype[Any]:
        """The element type."""
        return _host.DTYPES[self._handle.dtype()]

    def to(self, device: Where) -> Self:
        """This if it is on `device`, and otherwise a copy there, which waits."""
        return self._of(self._handle.to(device_handle("to", device)))

    def read(self) -> HostArray:
        """A copy in a new NumPy array. Waits."""
        return self._shaped(self._elements().read())

    def read_into(self, out: HostArray) -> None:
        """Fills a writable NumPy array or CPU tensor of the same type and size. Waits."""
        if not hasattr(out, "__dlpack__"):
            raise wrong_type("read_into", "out", "a NumPy array or CPU tensor", out)
        target = out if isinstance(out, np.ndarray) else _host.array("read_into", "out", out)
        size = Array._of(self._elements()).size
        if target.dtype != self.dtype or target.size != size or not target.flags.writeable:
            raise InvalidArgumentError(
                f"read_into: out must be writable and hold {size} of {self.dtype}, got "
                f"{target.size} of {target.dtype}{'' if target.flags.writeable else ', read-only'}"
            )
        if target.flags.c_contiguous and target.flags.aligned and target.dtype != np.float64:
            self._elements().read_into(target)
        else:
            target[...] = np.asarray(self).reshape(target.shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        """Shares a CPU device's memory, and copies a GPU's."""
        on_gpu = self.device.is_gpu
        if on_gpu and copy is False:
            raise InvalidArgumentError("the memory of a GPU cannot be read without a copy")
        host = self.read() if on_gpu or copy else self._shaped(self._elements().share())
        return host if dtype is None else host.astype(dtype, copy=False)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_WEBGPU if self.device.is_gpu else _DLPACK_CPU

    def __dlpack__(self, **options: Any) -> Any:
        """Shares a CPU device's memory. A GPU's is copied if the consumer asks for the CPU."""
        if self.device.is_gpu and (
            options.get("dl_device") != _DLPACK_CPU or options.get("copy") is False
        ):
            raise BufferError("no other library can share WebGPU memory: use read() or to('cpu')")
        return np.asarray(self).__dlpack__(**options)


class Array(Resident[_core.Array]):
    """A shared handle to a dense, row-major array on a device. numpy.asarray() reads it.

    The first dimension may be a count that lives on the device, as after compact(). Whatever needs
    the shape then waits for the device; Windrow's operations do not.
    """

    __slots__ = ()

    def _elements(self) -> _core.Array:
        return self._handle

    @staticmethod
    def empty(device: Where, dtype: DTypeLike, shape: Shape) -> Array:
        """An array whose contents are unspecified."""
        return Array._of(_core.empty(**layout("empty", device, dtype, shape)))

    @staticmethod
    def zeros(device: Where, dtype: DTypeLike, shape: Shape) -> Array:
        """An array of zeros."""
        return Array._of(_core.zeros(**layout("zeros", device, dtype, shape)))

    @property
    def rank(self) -> int:
        """The number of dimensions."""
        return len(self._handle.capacity_shape())

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each dimension. Waits for the count."""
        shape = self._handle.capacity_shape()
        return (self._handle.length(), *shape[1:]) if self._handle.has_device_count() else shape

    @property
    def size(self) -> int:
        """The number of elements. Waits for the count."""
        return math.prod(self.shape)

    @property
    def capacity(self) -> int:
        """The most that the first dimension can be. Never waits."""
        return math.prod(self._handle.capacity_shape()[:1])

    @property
    def count(self) -> Array:
        """The first dimension as one uint32 on the device, for a kernel to bind. Never waits."""
        return Array._of(self._handle.count())

    def slice(self, begin: int, end: int) -> Array:
        """Entries from `begin` to before `end`, sharing this memory, as `array[begin:end]`."""
        return Array._of(_core.slice(array=self._handle, begin=begin, end=end))

    def reshape(self, shape: Shape) -> Array:
        """The same memory under another shape with as many elements. Waits for the count."""
        return Array._of(_core.reshape(array=self._handle, shape=shape_tuple(shape)))

    def reinterpret(self, dtype: DTypeLike) -> Array:
        """The same bytes as another type. If its size differs, the last dimension changes."""
        name = _host.dtype_name("reinterpret", "dtype", dtype)
        return Array._of(_core.reinterpret(array=self._handle, dtype=name))

    def write(self, data: HostData) -> None:
        """Replaces all elements with as many of the same type, after the work that is queued."""
        host = _host.measurements("write", "data", data)
        if host.dtype != self.dtype:
            with np.errstate(invalid="ignore"):  # What is not finite fails the comparison.
                converted = host.astype(self.dtype)
            if self.dtype.kind != "f" and not np.array_equal(host, converted):
                raise InvalidArgumentError(
                    f"write: data must hold values that fit {self.dtype}, got {host.dtype}"
                )
            host = converted
        self._handle.write(host)

    def item(self) -> Any:
        """The only element, as a Python number. int() and float() give it too. Waits."""
        return self.read().item()

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __bool__(self) -> bool:
        return bool(self.read())

    def __len__(self) -> int:
        if self.rank == 0:
            raise TypeError("an array with no dimensions has no length")
        return self.shape[0]

    def __getitem__(self, entries: Any) -> Array:
        if not isinstance(entries, slice) or entries.step not in (None, 1):
            raise wrong_type("Array", "an index", "a slice with no step, such as [2:5]", entries)
        begin, end, _ = entries.indices(len(self))
        return self.slice(begin, max(begin, end))

    def __repr__(self) -> str:
        shape = self._handle.capacity_shape()
        bound = "at most " if self._handle.has_device_count() else ""
        return f"<windrow.Array {self.dtype} {bound}{shape} on {self.device.info().name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_array, (self.device, np.asarray(self))


class Image(Resident[_core.Image]):
    """A shared handle to a picture, bands or a volume on a device. A notebook shows a picture.

    numpy.asarray() gives its samples with shape (height, width, channels), after the depth of a
    volume, and without the last axis if there is one channel. Kernels bind arrays: to_array() and
    to_image() convert on the device.
    """

    __slots__ = ()

    def _elements(self) -> _core.Array:
        return _core.to_array(self._handle)

    def _shaped(self, host: HostArray) -> HostArray:
        if origins := _core.origins(self._handle):
            host = host + np.array(origins)
        return host[..., 0] if self.channels == 1 else host

    def _form(self) -> Form:
        handle = self._handle
        return Form(
            "picture" if handle.is_picture() else "volume" if handle.is_volume() else "bands",
            handle.spacing(),
            self.mask,
            _core.origins(handle),
        )

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its samples: float64 if they are held as differences from a large offset."""
        return np.dtype(np.float64) if _core.origins(self._handle) else super().dtype

    @property
    def width(self) -> int:
        """In pixels."""
        return self._handle.width()

    @property
    def height(self) -> int:
        """In pixels."""
        return self._handle.height()

    @property
    def channels(self) -> int:
        """In a picture 1 is grey, 2 grey and alpha, 3 RGB and 4 RGBA, not premultiplied."""
        return self._handle.channels()

    @property
    def has_alpha(self) -> bool:
        """Whether the last channel is opacity."""
        return self._handle.has_alpha()

    @property
    def is_picture(self) -> bool:
        """Whether the channels are grey or RGB, with or without alpha, and not plain bands."""
        return self._handle.is_picture()

    @property
    def is_volume(self) -> bool:
        """Whether it has three axes."""
        return self._handle.is_volume()

    @property
    def depth(self) -> int:
        """The slices of a volume, and otherwise 1."""
        return self._handle.depth()

    @property
    def spacing(self) -> tuple[float, float, float]:
        """The distance between neighbours along depth, height and width."""
        return self._handle.spacing()

    @property
    def mask(self) -> Array | None:
        """A uint8 for each pixel, which is 0 where the pixel is left out, or None."""
        flags = self._handle.mask()
        return None if flags is None else Array._of(flags)

    def __repr__(self) -> str:
        depth = f"x{self.depth}" if self.is_volume else ""
        size = f"{self.width}x{self.height}{depth}, {self.channels} x {self.dtype}"
        return f"<windrow.Image {size} on {self.device.info().name}>"

    def _repr_png_(self) -> bytes | None:
        if not self.is_picture:
            return None
        return _png.preview(np.atleast_3d(np.asarray(self)), self.has_alpha)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_image, (Array._of(self._elements()), self._form())


def _restore_array(device: Device, host: HostArray) -> Array:
    return Array._of(_core.upload(device._handle, _host.dense(host)))


def _restore_image(samples: Array, form: Form) -> Image:
    return Image._of(image_handle(samples._handle, form))


def image_handle(samples: _core.Array, form: Form) -> _core.Image:
    """Samples in a form, whose mask joins them. Types that no picture has are plain bands."""
    device = samples.device()
    mask = None
    if isinstance(form.mask, Array):
        mask = form.mask._handle.to(device)
    elif form.mask is not None:
        mask = _core.upload(device, _host.flags("masked", "mask", form.mask))
    if samples.dtype() == "f16":
        samples = _core.cast(values=samples, dtype="f32")

    image: _core.Image
    if form.meaning == "volume":
        image = _core.volume(samples=samples, spacing=form.spacing, mask=mask)
    elif form.meaning == "bands" or _host.DTYPES[samples.dtype()] not in _host.PICTURE_TYPES:
        image = _core.bands(samples=samples, mask=mask)
    else:
        image = _core.masked(image=_core.to_image(samples), mask=mask)
    return _core.with_origins(image=image, origins=form.origins) if form.origins else image


def layout(operation: str, device: Where, dtype: DTypeLike, shape: Shape) -> dict[str, object]:
    """The native arguments that describe new memory."""
    return {
        "device": device_handle(operation, device),
        "dtype": _host.dtype_name(operation, "dtype", dtype),
        "shape": shape_tuple(shape),
    }


def upload(device: Where, data: HostData) -> Array:
    """Copies host data to a new array. Every operation on images takes such an array too.

    Devices have no 64-bit types. So float64 is rounded to float32, wide integers become int32 or
    uint32 if they fit, and bool becomes uint8. A Pillow image gives its colours, not its palette's
    indices.

    What bands() or volume() gave becomes an Image, with its type, spacing and mask.
    """
    if (form := host_form(data)) and form.meaning != "masked_array":
        host, origins = _host.band_samples("upload", "data", np.asarray(data), form.axes, form.mask)
        samples = _core.upload(device_handle("upload", device), host)
        return cast(Array, Image._of(image_handle(samples, form._replace(origins=origins))))
    host = _host.measurements("upload", "data", _host.colors(data))
    return Array._of(_core.upload(device_handle("upload", device), host))


def wrap(device: Where, data: HostData) -> Array:
    """Borrows host memory as a read-only array on a CPU device, and keeps it alive.

    Data that is not dense, or that upload() would convert, is an error: it cannot be borrowed.
    Booleans that are stored as other bytes than 0 and 1, as Pillow's are, are copied.
    """
    if (form := host_form(data)) and form.meaning != "masked_array":
        raise InvalidArgumentError(
            f"wrap: data must be a bare array; give {form.meaning}() the result, or use upload()"
        )
    given = _host.array("wrap", "data", _host.colors(data))
    host = _host.measurements("wrap", "data", given)
    is_dense_bool = given.dtype == bool and given.flags.c_contiguous
    if host.size and not (is_dense_bool or np.may_share_memory(host, given)):
        raise InvalidArgumentError(
            f"wrap: data must be in C order and of a type that devices have, got {given.dtype} "
            f"with strides {given.strides}; use upload()"
        )
    return Array._of(_core.wrap(device_handle("wrap", device), host))


def to_array(image: Image | Array | HostData) -> Array:
    """The samples with shape (height, width, channels). They may share the image's memory."""
    handle = to_image(image)._handle
    if _core.origins(handle):
        raise InvalidArgumentError(
            "to_array: the image holds float64 on a large offset, which no Array can; use read()"
        )
    return Array._of(_core.to_array(handle))


def to_image(samples: Image | Array | HostData) -> Image:
    """An image from samples of shape (height, width) or (height, width, channels).

    It may share their memory. Host data gives an image on the CPU, which a notebook shows.
    """
    if isinstance(samples, Image):
        return samples
    if isinstance(samples, Array):
        return Image._of(_core.to_image(samples._handle))
    if (form := host_form(samples)) and form.meaning != "masked_array":
        return cast(Image, upload("cpu", samples))
    if form and form.mask is not None:
        picture = to_image(np.asarray(samples))._elements()
        return Image._of(image_handle(picture, Form("picture", mask=form.pixel_mask(2))))
    pixels = _host.pixels("to_image", "samples", samples)
    return Image._of(_core.wrap_image(_core.cpu(threads=0), pixels))
