"""Takes the form off an image, on the host or on a device, and puts it on a result."""

import importlib.util
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from windrow import _core, _host
from windrow._array import Array, Image, Resident, image_handle
from windrow._errors import InvalidArgumentError
from windrow._forms import Form, host_form, mask_refused, with_form


def _is_array_of(module: str, value: object) -> bool:
    return module in sys.modules and isinstance(value, sys.modules[module].Array)


def is_chunked(value: object) -> bool:
    """Whether it is an array that windrow.dask would read chunk by chunk."""
    if _is_array_of("zarr", value):
        return importlib.util.find_spec("dask") is not None
    return _is_array_of("dask.array", value)


def chunked(module: str) -> Any:
    """One of the modules that need Dask."""
    return importlib.import_module(f"windrow.{module}")


def split(value: Any) -> tuple[Any, Form | None]:
    """Bare samples and their form, or else the value and None. One band has no axis of its own."""
    if type(value) is np.ndarray or type(value) is Array:
        return value, None
    if isinstance(value, Image):
        form = value._form()
        if form.meaning == "picture" and form.mask is None:
            return value, None
        samples = Array._of(value._elements())
        return samples.reshape(samples.shape[:-1]) if value.channels == 1 else samples, form
    if _is_array_of("dask.array", value):
        value = value.compute()  # NumPy would do that too, but drop any mask.
    found = host_form(value)
    return (value, None) if found is None else (np.asarray(value), found)


def joined(operation: str, samples: Any, form: Form | None) -> Any:
    """The reverse of split()."""
    if form is None:
        return samples
    if not isinstance(samples, Resident):
        mask = None if form.mask is None else np.asarray(form.mask).astype(bool, copy=False)
        return with_form(samples, form._replace(mask=mask))
    if form.meaning != "masked_array":
        return Image._of(image_handle(samples._elements(), form))
    if form.mask is not None:
        raise mask_refused(operation, "a NumPy array beside one on a device")
    return samples


def shape_of(data: Any) -> tuple[int, ...]:
    """As C++ would see it. Never waits."""
    if isinstance(data, Resident):
        return tuple(data._elements().capacity_shape())
    return tuple(data.shape)


def own_spacing(values: object) -> Sequence[float] | None:
    """That of wrapped flags, heights or labels, with a number for each axis that C++ sees."""
    samples, form = split(values)
    if form is None or form.meaning != "volume":
        return None
    # To C++, a volume that is one pixel wide is an image.
    return form.spacing[:2] if shape_of(samples)[2:] == (1,) else form.spacing


def check_mask_shape(
    operation: str, name: str, shape: tuple[int, ...], pixels: tuple[int, ...]
) -> None:
    """Either may have one more axis of length 1."""
    if shape not in (pixels, (*pixels, 1)) and (*shape, 1) != pixels:
        raise InvalidArgumentError(f"{operation}: {name} must have shape {pixels}, got {shape}")


def cleared(operation: str, name: str, values: Any, mask: Any) -> Any:
    """The values, with 0 wherever the mask is. They are on a device if either is."""
    if values is None or mask is None:
        return mask if values is None else values
    shape = shape_of(values)
    check_mask_shape(operation, name, shape, shape_of(mask))
    resident = next((data for data in (values, mask) if isinstance(data, Resident)), None)
    if resident is None:
        return np.where(mask.reshape(shape), values, values.dtype.type(0))
    device = resident._handle.device()
    kept, flags = (
        data._elements()
        if isinstance(data, Resident)
        else _core.upload(device, _host.elements(operation, name, data))
        for data in (values, mask)
    )
    flags = _core.reshape(array=flags, shape=shape)
    return Array._of(_core.elementwise(name="select", a=flags, b=kept, c=0))


def check_one_band(operation: str, name: str, samples: Any, form: Form | None) -> None:
    """Refuses channels that would pass for the last axis of a volume."""
    if isinstance(samples, Image) or (form and form.meaning != "masked_array"):
        bands = shape_of(samples)[form.axes if form else 2 :]
        if bands not in ((), (1,)):
            raise InvalidArgumentError(f"{operation}: {name} must have one channel, got {bands[0]}")


def origin_refused(operation: str, name: str) -> InvalidArgumentError:
    """For an operation that would take the differences for the values."""
    return InvalidArgumentError(
        f"{operation}: {name} holds float64 on a large offset, which this call cannot keep on a "
        "device; subtract the offset before the upload"
    )
