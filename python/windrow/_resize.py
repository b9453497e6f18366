"""An image at another size."""

from __future__ import annotations

import enum
from typing import Any

from windrow._array import Image
from windrow._call import call, gives
from windrow._choice import Choice
from windrow._device import Where
from windrow._host import HostArray
from windrow._inputs import MeasuredImage


class ResizeMethod(Choice):
    """`area` never overshoots. `cubic` is Catmull-Rom, and `lanczos` is sharper and rings more."""

    area = enum.auto()
    cubic = enum.auto()
    lanczos = enum.auto()


@gives(Image, HostArray)
def resize(
    image: MeasuredImage,
    width: int,
    height: int,
    *,
    method: ResizeMethod | str = "cubic",
    device: Where = None,
) -> Any:
    """The image at another size, with its channels and type. It may be bands(), with no mask.

    When shrinking, the filter widens so that fine detail does not alias. Colour is weighted by
    alpha. Integers are rounded and clamped, and are the same on every device; floats are neither.
    """
    return call(resize, locals())
