"""How every operation takes either host data or data on a device, and answers in kind."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

import numpy as np

from windrow import _core
from windrow._array import Array, Image, Resident
from windrow._device import Device, Mode, PowerPreference, Where, named_device
from windrow._errors import InvalidArgumentError
from windrow._forms import with_form
from windrow._host import HostArray, HostData
from windrow._inputs import Input, with_masks_joined, without_grey_axes
from windrow._signature import native_arguments

if TYPE_CHECKING:
    from windrow._regions import Labelling

Options = ParamSpec("Options")
OnDevice = TypeVar("OnDevice", covariant=True)
OnHost = TypeVar("OnHost", covariant=True)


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
        return _host_image(result, flat_grey)
    if isinstance(result, tuple):
        return tuple(_on_host(part, flat_grey) for part in result)
    return result


def _host_image(image: _core.Image, flat_grey: bool) -> HostArray:
    """The samples in the image's form, with their origins added."""
    form = Image._of(image)._form()
    samples: HostArray = _core.to_array(image).take()
    if form.origins:
        samples = samples + np.array(form.origins)
    if flat_grey and samples.shape[-1] == 1:
        samples = samples[..., 0]
    mask = None if form.mask is None else np.asarray(form.mask) != 0
    return with_form(samples, form._replace(mask=mask, origins=()))


def _is_host_image(value: Input) -> bool:
    return isinstance(value.data, np.ndarray) and (value.kind.is_image or value.form is not None)


def call(
    function: Any, values: Mapping[str, Any], /, *, native: str = "", like: Any = None, **more: Any
) -> Any:
    """The body of a public operation: `return call(median, locals())`.

    It converts the arguments as `function` declares, and calls the native operation of the same
    name, or else `native`. `like` is as in native_arguments(). `more` goes to C++ as it is.
    """
    operation = native or function.__name__
    arguments = native_arguments(operation, function, values, like) | more
    return run_native(operation, arguments.pop("device", None), arguments)


def run_native(native: str, device: Where, arguments: dict[str, Any], title: str = "") -> Any:
    """Calls a native operation, which errors call `title` if that is not its name.

    It runs where its inputs live, or else on `device`, or else on whichever is faster. The results
    are NumPy arrays if the first input is host data.
    """
    title = title or native
    inputs = {name: value for name, value in arguments.items() if type(value) is Input}
    inputs = with_masks_joined(title, inputs, "mask" in arguments)
    first = next(iter(inputs.values()), None)
    home = None
    hosted: list[tuple[bool, HostArray]] = []
    for kind, data, _, _ in inputs.values():
        if isinstance(data, Resident):
            home = home or data._handle.device()
        else:
            hosted.append((kind.is_image, data))

    def attempt(where: _core.Device) -> Any:
        handles = {name: value.handle(where) for name, value in inputs.items()}
        result = getattr(_core, native)(**arguments | handles)
        if first is None or not isinstance(first.data, np.ndarray):
            return _on_device(result)
        image = next((value for value in inputs.values() if _is_host_image(value)), first)
        axes = image.form.axes if image.form else 2
        return _on_host(result, flat_grey=len(image.shape) != axes + 1)

    asked = named_device(title, device)
    if home and asked and not home.equals(asked):
        raise InvalidArgumentError(
            f"{title}: device is {Device(asked)}, but an input is on {Device(home)}; "
            "move it with to()"
        )
    if home and len(inputs) > 1:
        inputs = without_grey_axes(inputs)
    if where := home or asked:
        return attempt(where)
    if native not in _core.workloads:
        return attempt(_core.cpu(threads=0))

    is_image, lead = hosted[0]
    elements = lead.shape[0] * lead.shape[1] if is_image else lead.size
    input_bytes = sum(data.nbytes for _, data in hosted)
    cpu_seconds, transfer_bytes = _core.workloads[native](elements, input_bytes, **arguments)
    results = []
    _core.run(
        job=lambda where: results.append(attempt(where)),
        mode=Mode.automatic,
        power=PowerPreference.high_performance,
        threads=0,
        cpu_seconds=cpu_seconds,
        transfer_bytes=transfer_bytes,
    )
    return results[-1]


class Operation(Protocol[Options, OnDevice, OnHost]):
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


class _Gives(Protocol[OnDevice, OnHost]):
    def __call__(
        self, function: Callable[Concatenate[Any, Options], Any], /
    ) -> Operation[Options, OnDevice, OnHost]: ...


def gives(on_device: type[OnDevice], on_host: type[OnHost]) -> _Gives[OnDevice, OnHost]:
    """States a function's two result types, in place of two overloads that repeat its options."""

    def annotate(function: Callable[..., Any]) -> Callable[..., Any]:
        function.__annotations__["return"] = cast(Any, on_device) | on_host
        return function

    return cast(_Gives[OnDevice, OnHost], annotate)
