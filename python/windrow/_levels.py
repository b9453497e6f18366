"""The 8-bit copy of a picture on which the command denoises and merges."""

from dataclasses import dataclass
from typing import Any

from windrow._array import Image
from windrow._call import call, gives
from windrow._device import Where
from windrow._host import HostArray
from windrow._inputs import Mask, Pixels
from windrow._superpixels import ValueRange


@dataclass(frozen=True, eq=False)
class Levels[Picture]:
    """A picture in 8 bits."""

    image: Picture
    """uint8, with the source's shape."""
    stretched: ValueRange | None
    """The samples that became 0 and 255, if a range was given or was unusual."""


def _range(ends: tuple[float, float] | None) -> ValueRange | None:
    return None if ends is None else ValueRange(*ends)


def unusual_range(
    image: Pixels, mask: Mask | None = None, *, device: Where = None
) -> ValueRange | None:
    """The value_range() of a 16-bit or float picture that does not suit its type, or else None.

    One does not if it spans less than a quarter of the type's range and is not an 8-bit picture in
    a deeper type, or if it is floats well outside 0 to 1.
    """
    return _range(call(unusual_range, locals()))


@gives(Levels[Image], Levels[HostArray])
def to_levels(
    image: Pixels,
    *,
    mask: Mask | None = None,
    range: tuple[float, float] | None = None,
    device: Where = None,
) -> Any:
    """The 8-bit copy on which `windrow segment` denoises and merges, whatever the picture's depth.

    Args:
        image: Grey or colour. Alpha is not stretched, and is 0 only where it was.
        mask: Of shape (height, width). Pixels where it is 0 have no say in the range.
        range: The samples that become 0 and 255. By default unusual_range(), or else the type's.
        device: Where host data is processed.
    """
    levels, stretched = call(to_levels, locals())
    return Levels(levels, _range(stretched))
