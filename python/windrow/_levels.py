"""The ranges of an image's samples, and its copies in 8 bits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from windrow._array import Image
from windrow._call import call, gives
from windrow._device import Where
from windrow._host import HostArray
from windrow._inputs import Mask, MeasuredImage, Ranges
from windrow._superpixels import ValueRange


def band_ranges(image: MeasuredImage, *, device: Where = None) -> list[ValueRange]:
    """The least and greatest finite sample of each channel, of the pixels that are not masked.

    Bands and volumes are scaled by these, unless a call is given a `range`. A flat channel's range
    starts at its value.
    """
    return [ValueRange(*ends) for ends in call(band_ranges, locals())]


def unusual_range(
    image: MeasuredImage, mask: Mask | None = None, *, device: Where = None
) -> ValueRange | None:
    """The value_range() of a 16-bit or float picture that does not suit its type, or else None.

    One does not if it spans less than a quarter of the type's range and is not an 8-bit picture in
    a deeper type, or if it is floats well outside 0 to 1. No type but uint8 suits bands.
    """
    ends = call(unusual_range, locals())
    return None if ends is None else ValueRange(*ends)


@gives(Image, HostArray)
def to_levels(
    image: MeasuredImage,
    *,
    mask: Mask | None = None,
    range: Ranges | None = None,
    device: Where = None,
) -> Any:
    """The 8-bit copy on which `windrow segment` denoises and merges, whatever the picture's depth.

    Args:
        image: A picture, bands or a volume. Alpha is not stretched, and is 0 only where it was.
        mask: A flag for each pixel. Those where it is 0 have no say in the range.
        range: The samples that become 0 and 255, or such a pair for each band. By default uint8
            stays as it is, other bands have their band_ranges(), and other pictures
            unusual_range(), or else their type's.
        device: Where host data is processed.
    """
    return call(to_levels, locals())


@gives(Image, HostArray)
def to_rgb(
    image: MeasuredImage,
    *,
    bands: Sequence[int] | None = None,
    range: Ranges | None = None,
    device: Where = None,
) -> Any:
    """Any image for the eye: the to_levels() of some of its bands, as uint8 RGB with any alpha.

    A volume gives a volume of three bands. Masked pixels are black, and stay masked.

    Args:
        image: A picture, bands or a volume.
        bands: From 0: one to show as grey, two as magenta and green, or three as red, green and
            blue. By default the first three, or as many as there are.
        range: As for to_levels(): one pair, or one for each of the image's bands, shown or not.
        device: Where host data is processed.
    """
    return call(to_rgb, locals())
