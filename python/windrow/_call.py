"""How every operation takes either host data or data on a device, and answers in kind."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

import numpy as np

from windrow import _core
from windrow._array import Array, Image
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


def _on_host(result: Any, inputs: dict[str, Input]) -> Any:
    kind = type(result)
    if kind is _core.Image:
        return _host_image(result, inputs)
    if kind is not tuple:
        return result.take() if kind is _core.Array else result
    return tuple(
        [part.take() if type(part) is _core.Array else _on_host(part, inputs) for part in result]
    )


def _host_image(image: _core.Image, inputs: dict[str, Input]) -> HostArray:
    """The samples in the image's form, with their origins added."""
    samples: HostArray = _core.to_array(image).take()
    if origins := _core.origins(image):
        samples = samples + np.array(origins)
    if samples.shape[-1] == 1 and _has_flat_grey(inputs):
        samples = samples[..., 0]
    if image.is_picture() and image.mask() is None:
        return samples
    form = Image._of(image)._form()
    mask = None if form.mask is None else np.asarray(form.mask) != 0
    return with_form(samples, form._replace(mask=mask, origins=()))


def _has_flat_grey(inputs: dict[str, Input]) -> bool:
    """Whether the first image from the host, or else the first input, has no axis for channels."""
    for image in inputs.values():
        if isinstance(image.data, np.ndarray) and (image.kind.is_image or image.form):
            break
    else:
        image = next(iter(inputs.values()))
    return len(image.shape) != (image.form.axes if image.form else 2) + 1


def call(
    function: Any, values: Mapping[str, Any], /, *, native: str = "", like: Any = None, **more: Any
) -> Any:
    """The body of a public operation: `return call(median, locals())`.

    It converts the arguments as `function` declares, and calls the native operation of the same
    name, or else `native`. `like` is as in native_arguments(). `more` goes to C++ as it is.
    """
    operation = native or function.__name__
    arguments = native_arguments(operation, function, values, like)
    if more:
        arguments |= more
    return run_native(operation, arguments.pop("device", None), arguments)


def run_native(native: str, device: Where, arguments: dict[str, Any], title: str = "") -> Any:
    """Calls a native operation, which errors call `title` if that is not its name.

    It runs where its inputs live, or else on `device`, or else on whichever is faster. The results
    are NumPy arrays if the first input is host data. `arguments` is used up.
    """
    title = title or native
    inputs: dict[str, Input] = {}
    has_masks = False
    for name, value in arguments.items():
        if type(value) is Input:
            inputs[name] = value
            has_masks = has_masks or value.mask is not None
    if has_masks:
        inputs = with_masks_joined(title, inputs, "mask" in arguments)
    home, to_host = None, False
    for value in inputs.values():
        if not isinstance(value.data, np.ndarray):
            home = value.data._handle.device()
            break
        to_host = True

    asked = None if device is None else named_device(title, device)
    if home and asked and not home.equals(asked):
        raise InvalidArgumentError(
            f"{title}: device is {Device(asked)}, but an input is on {Device(home)}; "
            "move it with to()"
        )
    if home and len(inputs) > 1:
        inputs = without_grey_axes(inputs)
    where = home or asked
    if where or native not in _core.workloads:
        return _run_on(where or _core.host(), native, arguments, inputs, to_host)
    return _run_where_faster(native, arguments, inputs)


def _run_on(
    device: _core.Device,
    native: str,
    arguments: dict[str, Any],
    inputs: dict[str, Input],
    to_host: bool,
) -> Any:
    for name, value in inputs.items():
        arguments[name] = value.handle(device)
    result = getattr(_core, native)(**arguments)
    return _on_host(result, inputs) if to_host else _on_device(result)


def _run_where_faster(native: str, arguments: dict[str, Any], inputs: dict[str, Input]) -> Any:
    """All the inputs are host data."""
    elements, input_bytes = None, 0
    for value in inputs.values():
        data: Any = value.data
        input_bytes += data.nbytes
        if elements is None:
            elements = data.shape[0] * data.shape[1] if value.kind.is_image else data.size
    cpu_seconds, transfer_bytes = _core.workloads[native](elements, input_bytes, **arguments)
    if not _core.gpu_would_finish_sooner(cpu_seconds, transfer_bytes):
        return _run_on(_core.host(), native, arguments, inputs, True)
    results = []
    _core.run(
        job=lambda where: results.append(_run_on(where, native, arguments, inputs, True)),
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
