"""The kinds of array that operations take. A parameter states its kind in its annotation."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from windrow import _core, _host
from windrow._array import Array, Image, Resident
from windrow._host import DType, HostArray, HostData
from windrow._signature import Converter

type Data = Array | Image | HostData


@dataclass(frozen=True)
class Kind:
    """The converter of an array argument."""

    read: Converter
    """Checks and converts host data."""
    is_image: bool = False
    unsigned: bool = False
    """Whether int32 on a device stands for uint32, as upload() leaves int64."""
    written: bool = False

    def __call__(self, operation: str, name: str, value: object) -> "Input":
        return Input(
            self, value if isinstance(value, Resident) else self.read(operation, name, value)
        )


class Input(NamedTuple):
    """An array argument, before it is known where the operation runs."""

    kind: Kind
    data: Resident[Any] | HostArray

    def handle(self, device: _core.Device) -> object:
        """What C++ takes. Host data goes to `device`, where a CPU borrows what it only reads."""
        kind, data = self
        if not isinstance(data, Resident):
            borrow = not (device.is_gpu() or kind.written)
            if kind.is_image:
                return (_core.wrap_image if borrow else _core.upload_image)(device, data)
            return (_core.wrap if borrow else _core.upload)(device, data)
        if kind.is_image != isinstance(data, Image):
            return (_core.to_image if kind.is_image else _core.to_array)(data._handle)
        if kind.unsigned and isinstance(data, Array) and data.dtype == DType.i32:
            return data.reinterpret(DType.u32)._handle
        return data._handle


ELEMENTS = Kind(_host.elements)
LABELS = Kind(_host.labels, unsigned=True)
FLAGS = Kind(_host.flags, unsigned=True)

type Pixels = Annotated[Data, Kind(_host.pixels, is_image=True)]
"""One picture."""
type Samples = Annotated[Data, Kind(_host.samples)]
"""An array of any shape, of the types that pictures have."""
type Elements = Annotated[Data, ELEMENTS]
"""Values that must not change on their way, so float64 is refused."""
type Measurements = Annotated[Data, Kind(_host.measurements)]
"""The same, but float64 is rounded to float32."""
type Labels = Annotated[Data, LABELS]
"""Integers that are not negative, as uint32."""
type Flags = Annotated[Data, FLAGS]
"""Flags or a mask: whatever is not zero is set."""
