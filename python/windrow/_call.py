"""How every operation takes either host data or data on a device, and answers in kind."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Concatenate, Protocol, cast, overload

import numpy as np

from windrow import _core, _host
from windrow._array import Array, Image, Resident
from windrow._device import Device, Mode, Where, named_device
from windrow._errors import InvalidArgumentError
from windrow._host import HostArray, HostData

if TYPE_CHECKING:
    from windrow._regions import Labelling

type Data = Array | Image | HostData
type Reader = Callable[[str, str, Any], Any]


def _optional_flags(operation: str, name: str, value: object) -> HostArray | None:
    return None if value is None else _host.flags(operation, name, value)


def _operand(operation: str, name: str, value: object) -> HostArray | float:
    if isinstance(value, np.generic):
        value = value.item()
    return value if isinstance(value, int | float) else _host.elements(operation, name, value)


# An argument's name says what it holds, and so how host data is read. Other names are options.
_READERS: dict[str, Reader] = {
    **dict.fromkeys(("image", "frame"), _host.pixels),
    **dict.fromkeys(("images", "features"), _host.samples),
    **dict.fromkeys(("values", "keys", "output"), _host.elements),
    **dict.fromkeys(("tiles", "centers"), _host.measurements),
    **dict.fromkeys(("labels", "assignment", "offsets"), _host.labels),
    **dict.fromkeys(("a", "b", "c"), _operand),
    "flags": _host.flags,
    "mask": _optional_flags,
}

_UNSIGNED = (_host.labels, _host.flags)
_AUTOMATIC = Mode._position(Mode.automatic)


def _native(value: Resident[Any], reader: Reader | None) -> object:
    """The handle of something on a device, in the form that its argument takes."""
    if reader is _host.pixels and isinstance(value, Array):
        return _core.to_image(value._handle)
    if reader is not _host.pixels and isinstance(value, Image):
        return _core.to_array(value._handle)
    if reader in _UNSIGNED and isinstance(value, Array) and value.dtype == _host.DType.i32:
        return value.reinterpret(_host.DType.u32)._handle  # As upload() leaves int64.
    return value._handle


def _placed(device: _core.Device, name: str, data: HostArray) -> object:
    """A CPU borrows what it only reads."""
    borrow = not device.is_gpu() and name != "output"
    if _READERS[name] is _host.pixels:
        return (_core.wrap_image if borrow else _core.upload_image)(device, data)
    return (_core.wrap if borrow else _core.upload)(device, data)


def _on_device(result: object) -> Any:
    if isinstance(result, _core.Array):
        return Array._of(result)
    if isinstance(result, _core.Image):
        return Image._of(result)
    return tuple(map(_on_device, result)) if isinstance(result, tuple) else result


def _on_host(result: object, flat_grey: bool) -> Any:
    if isinstance(result, _core.Array):
        return result.take()
    if isinstance(result, _core.Image):
        samples = _core.to_array(result).take()
        return samples[..., 0] if flat_grey and samples.shape[2] == 1 else samples
    if isinstance(result, tuple):
        return tuple(_on_host(part, flat_grey) for part in result)
    return result


def call(
    operation: Callable[..., object],
    device: Where,
    ns_per_element: float = 0,
    /,
    **arguments: Any,
) -> Any:
    """Calls a native operation. The results are NumPy arrays if its first array is host data.

    It runs where its arguments live, or else on `device`, or else on whichever is faster. That is
    judged by `ns_per_element`: the time on one CPU thread for each pixel or element of the first
    array. 0 is for work that costs less than the transfers to a GPU would.
    """
    title = arguments.get("name") or operation.__name__
    home = None
    first: Resident[Any] | HostArray | None = None
    hosted: dict[str, HostArray] = {}
    for name, value in arguments.items():
        reader = _READERS.get(name)
        if isinstance(value, Resident):
            home = home or value._handle.device()
            arguments[name] = _native(value, reader)
        elif reader is None:
            continue
        elif isinstance(value := reader(title, name, value), np.ndarray):
            hosted[name] = value
        else:
            arguments[name] = value
            continue
        first = value if first is None else first

    def attempt(where: _core.Device) -> Any:
        for name, data in hosted.items():
            arguments[name] = _placed(where, name, data)
        result = operation(**arguments)
        if isinstance(first, np.ndarray):
            return _on_host(result, flat_grey=hosted.get("image", first).ndim != 3)
        return _on_device(result)

    asked = named_device(title, device)
    if home and asked and not home.equals(asked):
        raise InvalidArgumentError(
            f"{title}: device is {Device(asked)}, but an input is on {Device(home)}; "
            "move it with to()"
        )
    if where := home or asked:
        return attempt(where)
    if ns_per_element == 0 or not isinstance(first, np.ndarray):
        return attempt(_core.cpu(threads=0))

    is_image = _READERS[next(iter(hosted))] is _host.pixels
    elements = first.shape[0] * first.shape[1] if is_image else first.size
    sent = sum(data.nbytes for data in hosted.values())
    results = []
    _core.run(
        job=lambda where: results.append(attempt(where)),
        mode=_AUTOMATIC,
        power=0,
        threads=0,
        cpu_seconds=1e-9 * ns_per_element * elements,
        transfer_bytes=2 * sent,  # About as much comes back.
    )
    return results[-1]


def with_defaults(
    operation: str, options: Mapping[str, object], source: Any, known: type
) -> dict[str, Any]:
    """Options that several functions share: those in `known`, with the defaults of `source`."""
    names = known.__annotations__
    if unknown := options.keys() - names:
        raise TypeError(f"{operation}() got an unexpected keyword argument {min(unknown)!r}")
    return {name: options.get(name, source.__kwdefaults__[name]) for name in names}


class Operation[**Options, OnDevice, OnHost](Protocol):
    """To a type checker, a function whose result is on a device if its first argument is."""

    __name__: str
    __kwdefaults__: dict[str, Any]

    @overload
    def __call__(
        self,
        data: "Array | Image | Labelling[Array]",
        /,
        *arguments: Options.args,
        **options: Options.kwargs,
    ) -> OnDevice: ...

    @overload
    def __call__(
        self,
        data: "HostData | Labelling[HostArray]",
        /,
        *arguments: Options.args,
        **options: Options.kwargs,
    ) -> OnHost: ...


class _Gives[OnDevice, OnHost](Protocol):
    def __call__[**Options](
        self, function: Callable[Concatenate[Any, Options], Any], /
    ) -> Operation[Options, OnDevice, OnHost]: ...


def gives[OnDevice, OnHost](
    on_device: type[OnDevice], on_host: type[OnHost]
) -> _Gives[OnDevice, OnHost]:
    """States a function's two result types, in place of two overloads that repeat its options."""

    def annotate(function: Callable[..., Any]) -> Callable[..., Any]:
        function.__annotations__["return"] = cast(Any, on_device) | on_host
        return function

    return cast(_Gives[OnDevice, OnHost], annotate)
