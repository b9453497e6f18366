"""The kinds of array that operations take. A parameter states its kind in its annotation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from windrow import _core, _host
from windrow._array import Array, Image, Resident
from windrow._host import HostArray, HostData
from windrow._signature import Converter

type Data = Array | Image | HostData


def _cast(array: _core.Array, dtype: str) -> _core.Array:
    return _core.cast(values=array, dtype=dtype)


def _as_samples(array: _core.Array) -> _core.Array:
    return _cast(array, "f32") if array.dtype() == "f16" else array


def _as_labels(array: _core.Array) -> _core.Array:
    if array.dtype() == "i32":  # As upload() leaves int64.
        return _core.reinterpret(array=array, dtype="u32")
    return _cast(array, "u32") if array.dtype() in ("u8", "u16") else array


def _as_flags(array: _core.Array) -> _core.Array:
    if array.dtype() in ("f16", "f32"):
        # All bits but the sign, since a GPU need not compare NaNs or tiny numbers rightly.
        bits, magnitude = ("u16", 0x7FFF) if array.dtype() == "f16" else ("u32", 0x7FFFFFFF)
        words = _core.reinterpret(array=array, dtype=bits)
        array = _core.elementwise(name="bitwise_and", a=words, b=magnitude)
    return array if array.dtype() == "u8" else _as_labels(array)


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

    def __call__(self, operation: str, name: str, value: object) -> "Input":
        return Input(
            self, value if isinstance(value, Resident) else self.read(operation, name, value)
        )


class Input(NamedTuple):
    """An array argument, before it is known where the operation runs."""

    kind: Kind
    data: Resident[Any] | HostArray

    @property
    def shape(self) -> tuple[int, ...]:
        """As C++ would see it. Never waits."""
        if isinstance(self.data, Image):
            return self.data.height, self.data.width, self.data.channels
        if isinstance(self.data, Resident):
            return tuple(self.data._elements().capacity_shape())
        return tuple(self.data.shape)

    def handle(self, device: _core.Device) -> object:
        """What C++ takes. Host data goes to `device`, where a CPU borrows what it only reads."""
        kind, data = self
        if not isinstance(data, Resident):
            borrow = not (device.is_gpu() or kind.written)
            if kind.is_image:
                return (_core.wrap_image if borrow else _core.upload_image)(device, data)
            return (_core.wrap if borrow else _core.upload)(device, data)
        if kind.is_image and isinstance(data, Image):
            return data._handle
        array = kind.adapt(data._elements())
        return _core.to_image(array) if kind.is_image else array


def without_grey_axes(inputs: dict[str, Input]) -> dict[str, Input]:
    """On a device a grey image, and whatever is computed from it, has shape (height, width, 1).

    NumPy's has no last axis, so it is dropped beside another array of that height and width.
    """
    shapes = {name: value.shape for name, value in inputs.items()}
    flattened = {}
    for name, (kind, data) in inputs.items():
        shape = shapes[name]
        if not (kind.drops_grey_axis and isinstance(data, Resident) and shape[2:] == (1,)):
            continue
        if any(s[:2] == shape[:2] and s[:3] != shape for s in shapes.values()):
            flattened[name] = Input(kind, Array._of(data._elements()).reshape(shape[:2]))
    return inputs | flattened


OPERAND = Kind(_host.elements, drops_grey_axis=True)
LABELS = Kind(_host.labels, _as_labels, drops_grey_axis=True)
FLAGS = Kind(_host.flags, _as_flags, drops_grey_axis=True)

type Pixels = Annotated[Data, Kind(_host.pixels, _as_samples, is_image=True)]
"""One picture."""
type Samples = Annotated[Data, Kind(_host.samples, _as_samples)]
"""An array of any shape, of the types that pictures have."""
type Elements = Annotated[Data, Kind(_host.elements)]
"""Values that must not change on their way, so float64 is refused."""
type Measurements = Annotated[Data, Kind(_host.measurements)]
"""The same, but float64 is rounded to float32."""
type Labels = Annotated[Data, LABELS]
"""Integers that are not negative, as uint32."""
type Flags = Annotated[Data, FLAGS]
"""Flags or a mask: whatever is not zero is set."""
