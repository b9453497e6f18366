"""Denoising. Each filter keeps an image's shape and type; float64 comes back as float32."""

from typing import Any

from windrow import _core
from windrow._array import Image
from windrow._call import Data, call, gives
from windrow._device import Where
from windrow._host import HostArray


@gives(Image, HostArray)
def median(image: Data, *, size: int = 3, device: Where = None) -> Any:
    """The median of each channel in a window of side 3 or 5, which is clipped at the border."""
    return call(_core.median, device, _core.denoise_ns(size, 0), image=image, size=size)


@gives(Image, HostArray)
def bilateral(
    image: Data,
    *,
    radius: int = 3,
    sigma_space: float = 2,
    sigma_color: float = 16,
    device: Where = None,
) -> Any:
    """Smooths within edges: the mean of each window, weighted by nearness in place and colour.

    `radius` is 1 to 7. `sigma_space` is in pixels, and `sigma_color` in 8-bit levels, whatever the
    image's type.
    """
    return call(
        _core.bilateral,
        device,
        _core.denoise_ns(0, radius),
        image=image,
        radius=radius,
        sigma_space=sigma_space,
        sigma_color=sigma_color,
    )


@gives(Image, HostArray)
def denoise(
    image: Data,
    *,
    median: int = 3,
    radius: int = 3,
    sigma_space: float = 2,
    sigma_color: float = 16,
    device: Where = None,
) -> Any:
    """median() of size `median`, then bilateral(). A `median` or `radius` of 0 leaves that out."""
    return call(
        _core.denoise,
        device,
        _core.denoise_ns(median, radius),
        image=image,
        median=median,
        radius=radius,
        sigma_space=sigma_space,
        sigma_color=sigma_color,
    )
