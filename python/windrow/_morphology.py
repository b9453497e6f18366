"""The steps from an image to separate objects.

Flags, heights, seeds and masks have shape (height, width), or (depth, height, width) for a volume.
They may be wrapped in bands() or volume(), whose spacing and mask then count.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from windrow._array import Array, Image
from windrow._bands import filtered
from windrow._call import call, gives
from windrow._choice import Choice
from windrow._device import Where
from windrow._host import HostArray
from windrow._inputs import AnyImage, Heights, Mask, PixelLabels
from windrow._regions import Labelling, _labels
from windrow._superpixels import Components, _number
from windrow._wrapped import cleared, joined, own_spacing, shape_of, split


class Footprint(Choice):
    """A window's shape, which in a volume is a cube or a ball. A square is fast at any radius."""

    square = enum.auto()
    disc = enum.auto()


def _in_form_of(operation: str, flags: object, result: Any) -> Any:
    samples, form = split(flags)
    if form is None:
        return result
    axes = None if form.meaning == "masked_array" else form.axes
    return joined(operation, result.reshape(shape_of(samples)[:axes]), form)


@gives(Image, HostArray)
def dilate(
    image: AnyImage,
    *,
    radius: float = 1,
    footprint: Footprint | str = "square",
    device: Where = None,
) -> Any:
    """The greatest sample of each channel in a window, which is clipped at the border.

    `radius` is in pixels, or in the unit of a volume's spacing. The result has the image's type, so
    bool gives bool. A bare bool array of rank 3 is a volume. NaN is greatest.
    """
    return filtered(dilate, locals(), averages=False)


@gives(Image, HostArray)
def erode(
    image: AnyImage,
    *,
    radius: float = 1,
    footprint: Footprint | str = "square",
    device: Where = None,
) -> Any:
    """The same as dilate(), for the least sample, which NaN is here."""
    return filtered(erode, locals(), averages=False)


def otsu_threshold(image: AnyImage, *, device: Where = None) -> float:
    """The threshold that best parts an image of one channel in two: the foreground is above it.

    It is scikit-image's, with floats counted in 256 bins. Waits.
    """
    threshold: float = call(otsu_threshold, locals())
    return threshold


@gives(Array, HostArray)
def fill_holes(flags: Mask, *, device: Where = None) -> Any:
    """The flags, also set wherever no path of clear pixels leads to the border. Waits.

    bool gives bool, and anything else uint8. Masked pixels count as clear.
    """
    values = dict(locals())
    samples, form = split(flags)
    if form and form.meaning == "volume" and shape_of(samples)[2:] in ((1,), (1, 1)):
        # Bare flags of this shape would be an image's. One slice is all border, as these are.
        bare = cleared("fill_holes", "flags", samples, form.pixel_mask(3))
        values["flags"] = bare.reshape((1, *shape_of(samples)[:2]))
    filled = call(fill_holes, values)
    if isinstance(filled, np.ndarray) and np.asarray(flags).dtype == bool:
        filled = filled.view(bool)
    return _in_form_of("fill_holes", flags, filled)


@gives(Array, HostArray)
def distance_transform(
    flags: Mask, *, spacing: Sequence[float] | None = None, device: Where = None
) -> Any:
    """The exact Euclidean distance to the nearest zero as float32, or infinity if there is none.

    `spacing` has a number for each axis, and is by default the volume's own, or 1. Masked pixels
    count as zeros.
    """
    spacing = own_spacing(flags) if spacing is None else spacing
    return _in_form_of("distance_transform", flags, call(distance_transform, locals()))


@gives(Components[Array, Array], Components[HostArray, int])
def local_maxima(
    heights: Heights,
    *,
    radius: float = 1,
    mask: Mask | None = None,
    spacing: Sequence[float] | None = None,
    connectivity: int = 4,
    device: Where = None,
) -> Any:
    """Labels the peaks from 1, in raster order. A whole plateau is one peak. Waits.

    Args:
        heights: Any numbers.
        radius: Of the square in which a peak has nothing higher. It holds the neighbours.
        mask: Pixels where it is 0 are left out.
        spacing: The unit of the radius along each axis. By default the volume's own, or 1.
        connectivity: Of a plateau, as for connected_components().
        device: Where host data is processed. By default, wherever is faster.
    """
    spacing = own_spacing(heights) if spacing is None else spacing
    labels, count = call(local_maxima, locals())
    return Components(labels, _number(count))


@gives(Array, HostArray)
def watershed(
    heights: Heights,
    seeds: PixelLabels | Labelling[Any],
    *,
    mask: Mask | None = None,
    device: Where = None,
) -> Any:
    """Floods the heights from the seeds, and gives each pixel the label that reaches it first.

    `seeds` are labels, or the result of local_maxima(). The result is uint32, and 0 outside the
    mask and where no seed has a path. It does not depend on the order of the work. Waits.
    """
    seeds = _labels(seeds)
    return call(watershed, locals())
