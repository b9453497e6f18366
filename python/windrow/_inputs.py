"""The kinds of array that operations take. A parameter states its kind in its annotation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeAlias

import numpy as np

from windrow import _core, _host
from windrow._array import Array, Image, Resident, image_handle
from windrow._errors import InvalidArgumentError, InvalidTypeError
from windrow._forms import Form, host_form, mask_refused
from windrow._host import HostArray, HostData
from windrow._signature import Converter
from windrow._wrapped import check_one_band, cleared, origin_refused, shape_of, split

Data: TypeAlias = Array | Image | HostData
Ranges: TypeAlias = Sequence[float] | Sequence[Sequence[float]] | HostArray
"""The low and the high end of all bands, or such a pair for each."""


def _cast(array: _core.Array, dtype: str) -> _core.Array:
    return _core.cast(values=array, dtype=dtype)


def _as_samples(array: _core.Array) -> _core.Array:
    return _cast(array, "f32") if array.dtype() == "f16" else array


def _as_elements(array: _core.Array) -> _core.Array:
    return _cast(array, "i32") if array.dtype() in ("i8", "i16") else array


def _as_labels(array: _core.Array) -> _core.Array:
    dtype = array.dtype()
    if dtype == "i32":  # As upload() leaves int64.
        return _core.reinterpret(array=array, dtype="u32")
    return _cast(array, "u32") if dtype in ("u8", "u16", "i8", "i16") else array


def _as_flags(array: _core.Array) -> _core.Array:
    dtype = array.dtype()
    if dtype == "u8":
        return array
    if dtype in ("f16", "f32"):
        # All bits but the sign, since a GPU need not compare NaNs or tiny numbers rightly.
        bits, magnitude = ("u16", 0x7FFF) if dtype == "f16" else ("u32", 0x7FFFFFFF)
        words = _core.reinterpret(array=array, dtype=bits)
        array = _core.elementwise(name="bitwise_and", a=words, b=magnitude)
    return _as_labels(array)


@dataclass(frozen=True)
class Kind:
    """The converter of an array argument."""

    read: Converter
    """Checks and converts host data."""
    adapt: Callable[[_core.Array], _core.Array] = lambda array: array
    """Makes the same conversions of type on a device, so that a chain works in both places."""
    is_image: bool = False
    written: bool = False
    drops_grey_axis: bool = False
    """See without_grey_axes()."""
    pixel_axes: int | None = None
    """For pictures, how many axes come before the channels."""
    one_band: bool = False
    """Whether it has one number a pixel, so that rank 3 is a volume."""
    zero_if_masked: bool = False
    """Otherwise its mask joins the operation's `mask`, and is refused if there is none."""
    only_order_counts: bool = False
    """So that it may be held as differences from an origin."""

    def __call__(self, operation: str, name: str, value: Any) -> "Input":
        if type(value) is np.ndarray:
            return Input(self, self.read(operation, name, value))
        if type(value) is Array and not self.one_band:
            return Input(self, value)
        if self.pixel_axes == 3 and _host.is_list_of_arrays(value):
            forms = [form for form in map(host_form, value) if form]
            for each in forms:
                self._check_form(operation, name, each)
            value = np.ma.stack(value) if forms else value
        value, form = split(value)
        if self.one_band:
            check_one_band(operation, name, value, form)
        mask = None
        if form:
            self._check_form(operation, name, form)
            mask = form.pixel_mask(self.pixel_axes)
        if self.one_band and isinstance(value, Array | np.ndarray) and shape_of(value)[3:] == (1,):
            value = value.reshape(value.shape[:3])
        if self.zero_if_masked:
            value, mask = cleared(operation, name, value, mask), None
        if isinstance(value, Resident):
            return Input(self, value, mask)
        if self.only_order_counts and mask is not None:
            # What is masked must not decide how the rest is converted.
            value = np.where(mask.reshape(value.shape), value, value.flat[mask.argmax()])
        return Input(self, self.read(operation, name, value), mask)

    def _check_form(self, operation: str, name: str, form: Form) -> None:
        if self.pixel_axes and form.meaning in ("bands", "volume"):
            raise InvalidArgumentError(
                f"{operation}: {name} must be a picture, got the result of {form.meaning}()"
            )
        if form.origins and not self.only_order_counts:
            raise origin_refused(operation, name)


@dataclass(slots=True)
class Input:
    """An array argument, before it is known where the operation runs."""

    kind: Kind
    data: Resident[Any] | HostArray
    mask: Array | HostArray | None = None
    """What it leaves out by itself. See with_masks_joined()."""
    form: Form | None = None
    """If it has one, C++ takes an image of that form."""

    @property
    def shape(self) -> tuple[int, ...]:
        """As C++ would see it. Never waits."""
        if isinstance(self.data, np.ndarray):
            return tuple(self.data.shape)
        if isinstance(self.data, Image):
            return self.data.height, self.data.width, self.data.channels
        return shape_of(self.data)

    def handle(self, device: _core.Device) -> object:
        """What C++ takes. Host data goes to `device`, where a CPU borrows what it only reads."""
        kind, data, form = self.kind, self.data, self.form
        if isinstance(data, np.ndarray):
            borrow = not (device.is_gpu() or kind.written)
            if kind.is_image:
                return (_core.wrap_image if borrow else _core.upload_image)(device, data)
            array = (_core.wrap if borrow else _core.upload)(device, data)
        elif kind.is_image and isinstance(data, Image):
            return data._handle
        else:
            array = kind.adapt(data._elements())
        if form:
            return image_handle(array, form)
        return _core.to_image(array) if kind.is_image else array


def with_masks_joined(
    operation: str, inputs: dict[str, Input], takes_mask: bool
) -> dict[str, Input]:
    """An input's own mask becomes the operation's `mask`, or a part of it."""
    for name, value in inputs.items():
        if value.mask is None:
            continue
        if not takes_mask:
            raise mask_refused(operation, name)
        given = inputs["mask"].data if "mask" in inputs else None
        both = cleared(operation, "mask", given, value.mask)
        inputs = inputs | {"mask": MASK(operation, "mask", both)}
    return inputs


def without_grey_axes(inputs: dict[str, Input]) -> dict[str, Input]:
    """On a device a grey image, and whatever is computed from it, has shape (height, width, 1).

    NumPy's has no last axis, so it is dropped beside another array of that height and width.
    """
    flattened = {}
    for name, value in inputs.items():
        kind, data = value.kind, value.data
        if not (kind.drops_grey_axis and isinstance(data, Resident)):
            continue
        if (shape := value.shape)[2:] != (1,):
            continue
        shapes = [other.shape for other in inputs.values()]
        if any(s[:2] == shape[:2] and s[:3] != shape for s in shapes):
            flattened[name] = Input(kind, Array._of(data._elements()).reshape(shape[:2]))
    return inputs | flattened


def _heights(operation: str, name: str, value: object) -> HostArray:
    data = _host.numbers(operation, name, value)
    return _host.band_samples(operation, name, data, data.ndim)[0]


_WRAP_IT = "; wrap it in bands() or volume()"


def raster_input(operation: str, name: str, samples: Any, form: Form | None) -> Input:
    """Bare samples as an image of any form, which without one is a picture."""
    if not isinstance(samples, Resident):
        samples = _host.numbers(operation, name, _host.colors(samples))
    has_alpha = False
    if form is None or form.meaning == "masked_array":
        shape = shape_of(samples)
        _host.check_picture_shape(operation, name, shape, _WRAP_IT)
        has_alpha = shape[2:] in ((2,), (4,))
        if has_alpha and samples.dtype.kind in "iu" and samples.dtype not in _host.PICTURE_TYPES:
            raise InvalidTypeError(
                f"{operation}: {name} must hold uint8, uint16 or floats if it has alpha, got "
                f"{samples.dtype} of shape {shape}{_WRAP_IT}"
            )
        form = Form("picture", mask=form and form.pixel_mask(2))
    if not isinstance(samples, Resident):
        samples, origins = _host.band_samples(
            operation, name, samples, form.axes, form.mask, has_alpha
        )
        form = form._replace(origins=origins)
    return Input(Kind(_host.array), samples, form=form)


def _any_image(operation: str, name: str, value: object) -> Input:
    if type(value) is Input:
        return value
    if isinstance(value, Image):
        return Input(PIXELS, value)
    return raster_input(operation, name, *split(value))


def holds_other_integers(samples: object) -> bool:
    """Than those of pictures."""
    return (
        isinstance(samples, np.ndarray | Array)
        and samples.dtype.kind in "iu"
        and samples.dtype.newbyteorder("=") not in _host.PICTURE_TYPES
    )


def measured_image(operation: str, name: str, value: Any) -> Input:
    """As any image, but a plain picture is converted as pictures are: True is 255.

    Float64 becomes float32, unless that would lose its contrast.
    """
    if type(value) is Input:
        return value
    if _host.is_plain_picture(value):
        return Input(PIXELS, value)
    if isinstance(value, Image):
        return Input(PIXELS, value)
    samples, form = split(value)
    if form and form.meaning == "masked_array" and samples.dtype.kind == "b":
        samples = samples * np.uint8(255)
    is_double = isinstance(samples, np.ndarray) and samples.dtype.type is np.float64
    if form or holds_other_integers(samples) or (is_double and _host.loses_contrast(samples)):
        return raster_input(operation, name, samples, form)
    if isinstance(samples, np.ndarray) and samples.ndim > 2:
        _host.check_picture_shape(operation, name, samples.shape, _WRAP_IT)
    return PIXELS(operation, name, value)


_ELEMENTS = Kind(_host.elements, _as_elements)


def _population(operation: str, name: str, value: object) -> Input:
    samples, form = split(value)
    if form and isinstance(form.mask, np.ndarray):
        value = samples[form.mask]
    return _ELEMENTS(operation, name, value)


def _features(operation: str, name: str, value: object) -> HostArray:
    read = _host.elements if holds_other_integers(value) else _host.samples
    return read(operation, name, value)


PIXELS = Kind(_host.pixels, _as_samples, is_image=True, pixel_axes=2)
OPERAND = Kind(_host.elements, _as_elements, drops_grey_axis=True)
LABELS = Kind(_host.labels, _as_labels, drops_grey_axis=True)
FLAGS = Kind(_host.flags, _as_flags, drops_grey_axis=True, zero_if_masked=True)
PIXEL_LABELS = replace(LABELS, one_band=True, zero_if_masked=True)
MASK = replace(FLAGS, one_band=True)

Pixels: TypeAlias = Annotated[Data, PIXELS]
"""One picture."""
AnyImage: TypeAlias = Annotated[Data, _any_image]
"""A picture, bands or a volume, with any mask, for an operation that honours them all."""
MeasuredImage: TypeAlias = Annotated[Data, measured_image]
"""The same for an operation that gives numbers in the image's units."""
Features: TypeAlias = Annotated[Data, Kind(_features, _as_samples)]
"""An array of any shape, of integers or floats."""
Stack: TypeAlias = Annotated[Data, Kind(_host.samples, _as_samples, pixel_axes=3)]
"""Pictures of one size."""
Elements: TypeAlias = Annotated[Data, _ELEMENTS]
"""Values that must not change on their way, so float64 is refused."""
Population: TypeAlias = Annotated[Data, _population]
"""The same where their places do not matter, so that masked ones on the host can be left out."""
Measurements: TypeAlias = Annotated[Data, Kind(_host.measurements, _as_elements)]
"""The same, but float64 is rounded to float32."""
Labels: TypeAlias = Annotated[Data, LABELS]
"""Integers that are not negative, as uint32."""
Flags: TypeAlias = Annotated[Data, FLAGS]
"""Whatever is not zero, and not masked, is set."""
Mask: TypeAlias = Annotated[Data, MASK]
"""A flag for each pixel. One that is itself masked is not set."""
PixelLabels: TypeAlias = Annotated[Data, PIXEL_LABELS]
"""A label for each pixel. One that is masked is 0."""
PixelValues: TypeAlias = Annotated[Data, Kind(_host.elements, one_band=True, zero_if_masked=True)]
"""The same for any integers."""
Heights: TypeAlias = Annotated[
    Data, Kind(_heights, _as_samples, one_band=True, only_order_counts=True)
]
"""A number for each pixel. Float64 loses any large offset, and keeps its contrast."""
