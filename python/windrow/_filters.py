"""Smoothing. Filters keep an image's shape, type, spacing and mask.

From denoising, a plain picture of bool comes back as uint8. One of float64 comes back as float32,
unless that would lose its contrast.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from windrow._array import Image
from windrow._bands import filtered, filtered_or_picture
from windrow._call import call, gives
from windrow._contrast import warn_of_nodata
from windrow._device import Where
from windrow._errors import Error, ErrorCode, InvalidArgumentError
from windrow._host import DType, HostArray, is_plain_picture
from windrow._inputs import AnyImage, MeasuredImage, Ranges, holds_other_integers, measured_image
from windrow._levels import unusual_range
from windrow._superpixels import ValueRange
from windrow._wrapped import split


def _unusual_range_of_finite(picture: Any, converted: Any) -> ValueRange | None:
    try:
        return unusual_range(converted)
    except InvalidArgumentError:
        return unusual_range(converted, np.isfinite(np.atleast_3d(np.asarray(picture))).all(-1))
    except Error as error:
        if error.code != ErrorCode.limit_exceeded:
            raise
        return None  # The filters take larger pictures than can be measured.


def _smoothed(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    """The body of a filter with a `range`. It warns if a picture's type does not give a fit one."""
    operation, image = function.__name__, values["image"]
    if is_plain_picture(image) and image.dtype == DType.u8:  # No range is unusual for it.
        return call(function, values)
    form = split(image)[1]
    are_bands = holds_other_integers(image) or (form and form.meaning in ("bands", "volume"))
    converted = image if form or are_bands else measured_image(operation, "image", image)
    result = filtered_or_picture(function, values | {"image": converted}, averages=True)
    if values["range"] is not None or not values["radius"]:
        return result
    if are_bands:
        warn_of_nodata(operation, image, None, None, stacklevel=4)
    elif used := _unusual_range_of_finite(image, converted):
        warnings.warn(
            f"{operation}: sigma_color is in levels of the type's whole range, which does not suit "
            f"these samples; give range=({used.low:.10g}, {used.high:.10g}), or use bands()",
            RuntimeWarning,
            stacklevel=3,
        )
    return result


@gives(Image, HostArray)
def median(image: MeasuredImage, *, size: int = 3, device: Where = None) -> Any:
    """The median of each channel in a square or cube of side 3 or 5, less what is masked.

    The window is clipped at the border. Its side counts voxels, whatever the spacing.
    """
    return filtered_or_picture(median, locals(), averages=False)


@gives(Image, HostArray)
def bilateral(
    image: MeasuredImage,
    *,
    radius: int = 3,
    sigma_space: float = 2,
    sigma_color: float = 16,
    range: Ranges | None = None,
    device: Where = None,
) -> Any:
    """Smooths within edges: the mean of each window, weighted by nearness in place and colour.

    Args:
        image: A picture, bands or a volume.
        radius: How far the window reaches, in pixels or voxels: 1 to 7.
        sigma_space: In pixels, or in the unit of a volume's spacing.
        sigma_color: In 8-bit levels, of which one is 1/255 of `range`.
        range: The samples that stand for black and white, or such a pair for each band. Bands and
            volumes have their band_ranges() by default. A picture has its type's, and a warning
            comes if it has an unusual_range(). On a GPU, finding either waits.
        device: Where host data is processed.
    """
    return _smoothed(bilateral, locals())


@gives(Image, HostArray)
def denoise(
    image: MeasuredImage,
    *,
    median: int = 3,
    radius: int = 3,
    sigma_space: float = 2,
    sigma_color: float = 16,
    range: Ranges | None = None,
    device: Where = None,
) -> Any:
    """median() of size `median`, then bilateral(). A `median` or `radius` of 0 leaves that out."""
    return _smoothed(denoise, locals())


@gives(Image, HostArray)
def gaussian(image: AnyImage, *, sigma: float = 1, device: Where = None) -> Any:
    """The Gaussian mean of the pixels within 4 sigma along each axis. Edges repeat.

    `sigma` is in pixels, or in the unit of a volume's spacing. Alpha weighs the colours. The result
    has the image's type, except that bool gives float32.
    """
    return filtered(gaussian, locals(), averages=True)
