"""Images that are not plain pictures: any number of bands, volumes, and whatever has a mask."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from windrow import _core, _host
from windrow._array import Array, Image, Resident
from windrow._call import call, gives
from windrow._errors import InvalidArgumentError
from windrow._forms import Form, HostArray, over_samples
from windrow._inputs import MASK, Data, holds_other_integers, raster_input
from windrow._wrapped import check_mask_shape, chunked, cleared, is_chunked, joined, shape_of, split

_MAX_BANDS = 256


def check_shape(operation: str, name: str, shape: tuple[int, ...], form: Form) -> None:
    if form.meaning == "picture":
        _host.check_picture_shape(operation, name, shape)
    elif 0 in shape or len(shape) - form.axes not in (0, 1):
        sides = "depth, height, width" if form.axes == 3 else "height, width"
        raise InvalidArgumentError(
            f"{operation}: {name} must have shape ({sides}) or ({sides}, bands), and at least one "
            f"pixel, got {shape}"
        )
    elif shape[form.axes :] > (_MAX_BANDS,):
        raise InvalidArgumentError(
            f"{operation}: at most {_MAX_BANDS} bands, got shape {shape}; bands are the last axis"
        )


def _wrapped(operation: str, name: str, value: Any, form: Form, mask: Data | None) -> Any:
    """The samples under a new form. What they left out before stays out."""
    if is_chunked(value):
        return chunked("_chunks").wrapped(operation, value, form, mask)
    samples, before = split(value)
    if not isinstance(samples, Resident):
        samples = _host.numbers(operation, name, _host.colors(samples))
    shape = shape_of(samples)
    check_shape(operation, name, shape, form)
    pixels = shape[: form.axes]
    if before and before.origins:
        if before.axes != form.axes:
            raise InvalidArgumentError(f"{operation}: {name} must keep its {before.axes} axes")
        form = form._replace(origins=before.origins)
    flags = before.pixel_mask(form.axes) if before else None
    if mask is not None:
        given = MASK(operation, "mask", mask)
        check_mask_shape(operation, "mask", given.shape, pixels)
        data = given.data
        if isinstance(data, Resident):
            data = Array._of(given.kind.adapt(data._elements()))
        flags = cleared(operation, "mask", data.reshape(pixels), flags)
    elif flags is not None:
        check_mask_shape(operation, f"the mask of {name}", shape_of(flags), pixels)
    return joined(operation, samples, form._replace(mask=flags))


@gives(Image, HostArray)
def bands(samples: Data, *, mask: Data | None = None) -> Any:
    """Marks samples of shape (height, width) or (height, width, bands) as plain measurements.

    There are 1 to 256 bands of any integers or floats, and none of them is alpha. Pixels where
    `mask` is 0 are left out. Nothing is copied: an Array gives an Image, and host data a NumPy
    array that remembers this, which upload() turns into an Image. A Dask or Zarr array stays lazy,
    for windrow.dask.
    """
    return _wrapped("bands", "samples", samples, Form("bands"), mask)


@gives(Image, HostArray)
def volume(samples: Data, *, spacing: Sequence[float] = (1, 1, 1), mask: Data | None = None) -> Any:
    """The same as bands(), for shape (depth, height, width) or (depth, height, width, bands).

    `spacing` is the distance between neighbours along those three axes. Sigmas, radii and distances
    are in its unit, except that the windows of median() and bilateral() count voxels.
    """
    form = Form("volume", _core.checked_spacing(spacing=spacing))
    return _wrapped("volume", "samples", samples, form, mask)


@gives(Image, HostArray)
def masked(image: Data, mask: Data) -> Any:
    """The image without the pixels where `mask` is 0, beside those that it leaves out already.

    Filters leave those pixels out and unchanged, and their result has the same mask. A picture on
    the host gives a NumPy masked array.
    """
    if is_chunked(image):
        return chunked("_chunks").wrapped("masked", image, None, mask)
    _, form = split(image)
    if form is None or form.meaning == "masked_array":
        form = Form("picture")
    return _wrapped("masked", "image", image, form, mask)


def filtered(function: Callable[..., Any], values: dict[str, Any], *, averages: bool) -> Any:
    """The body of a filter of any `image`. Host data comes back in its own shape, type and form.

    Flags are floats to a filter that `averages`, and to any other a volume if their rank is 3.
    """
    operation, image = function.__name__, values["image"]
    if isinstance(image, Resident):
        return call(function, values)
    given, form = split(image)
    given = _host.numbers(operation, "image", _host.colors(given))
    samples, read_as = given, form
    if given.dtype == bool and averages:
        samples = given.astype(np.float32)
    elif given.dtype == bool and given.ndim == 3 and (form is None or form.meaning != "bands"):
        read_as = Form("volume", form.spacing, form.mask) if form else Form("volume")
    source = raster_input(operation, "image", samples, read_as)
    assert source.form is not None

    result = call(function, values | {"image": source})
    if isinstance(result, Resident):  # As another argument is.
        return result
    result = np.asarray(result).reshape(given.shape)
    if given.dtype.kind == "f" or result.dtype.kind != "f":
        result = result.astype(given.dtype, copy=False)
    mask = source.form.mask
    if mask is not None and source.data.dtype != given.dtype:  # The conversion may have rounded.
        np.copyto(result, given, where=over_samples(~mask, given))
    return joined(operation, result, form and form._replace(mask=mask))


def filtered_or_picture(
    function: Callable[..., Any], values: dict[str, Any], *, averages: bool
) -> Any:
    """As filtered(), but a plain picture is converted as pictures are: True is 255."""
    image = values["image"]
    if split(image)[1] or holds_other_integers(image):
        return filtered(function, values, averages=averages)
    return call(function, values)
