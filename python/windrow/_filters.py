"""Smoothing. Filters keep an image's shape and type, but denoising makes float64 float32."""

from typing import Any

from windrow._array import Image
from windrow._bands import filtered
from windrow._call import call, gives
from windrow._device import Where
from windrow._host import HostArray
from windrow._inputs import AnyImage, Pixels


@gives(Image, HostArray)
def median(image: Pixels, *, size: int = 3, device: Where = None) -> Any:
    """The median of each channel in a window of side 3 or 5, which is clipped at the border."""
    return call(median, locals())


@gives(Image, HostArray)
def bilateral(
    image: Pixels,
    *,
    radius: int = 3,
    sigma_space: float = 2,
    sigma_color: float = 16,
    range: tuple[float, float] | None = None,
    device: Where = None,
) -> Any:
    """Smooths within edges: the mean of each window, weighted by nearness in place and colour.

    `radius` is 1 to 7. `sigma_space` is in pixels, and `sigma_color` in 8-bit levels: 1/255 of
    `range`, which is the samples that stand for black and white, and by default the type's. Give
    one for data such as 12 bits in 16, or Hounsfield units; unusual_range() suggests it.
    """
    return call(bilateral, locals())


@gives(Image, HostArray)
def denoise(
    image: Pixels,
    *,
    median: int = 3,
    radius: int = 3,
    sigma_space: float = 2,
    sigma_color: float = 16,
    range: tuple[float, float] | None = None,
    device: Where = None,
) -> Any:
    """median() of size `median`, then bilateral(). A `median` or `radius` of 0 leaves that out.

    Give a `range`, as for bilateral(), for data such as 12 bits in 16.
    """
    return call(denoise, locals())


@gives(Image, HostArray)
def gaussian(image: AnyImage, *, sigma: float = 1, device: Where = None) -> Any:
    """The Gaussian mean of the pixels within 4 sigma along each axis. Edges repeat.

    `sigma` is in pixels, or in the unit of a volume's spacing. Alpha weighs the colours. The result
    has the image's type, except that bool gives float32.
    """
    return filtered(gaussian, locals(), averages=True)
