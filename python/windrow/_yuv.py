"""Video frames in YUV 4:2:0."""

from __future__ import annotations

import enum

from windrow import _core, _host
from windrow._array import Image
from windrow._choice import Choice
from windrow._device import Target
from windrow._errors import InvalidArgumentError
from windrow._host import DType, HostArray, HostData
from windrow._signature import native_arguments


class YuvFormat(Choice):
    """i420 has three planes of bytes, and nv12 has U and V in turn in its second.

    i010 and p010 are the same in the low and the high 10 bits of 16-bit words.
    """

    i420 = enum.auto()
    nv12 = enum.auto()
    i010 = enum.auto()
    p010 = enum.auto()


class YuvMatrix(Choice):
    """The standard that gives the conversion to RGB."""

    bt601 = enum.auto()
    bt709 = enum.auto()
    bt2020 = enum.auto()


def upload_yuv(
    device: Target,
    y: HostData,
    u: HostData,
    v: HostData | None = None,
    *,
    format: YuvFormat | str = "i420",
    matrix: YuvMatrix | str = "bt709",
    full_range: bool = False,
) -> Image:
    """Sends a frame's planes to the device, and converts them there to RGB of uint8 or uint16.

    `u` and `v` have half the width and height of `y`, rounded up. For nv12 and p010, `u` holds
    both, with shape (rows, columns, 2) or (rows, 2 * columns), and there is no `v`.
    """
    arguments = native_arguments("upload_yuv", upload_yuv, locals())
    dtype = DType.u8 if format in (YuvFormat.i420, YuvFormat.nv12) else DType.u16

    def plane(name: str, value: object, *shapes: tuple[int, ...]) -> HostArray:
        data = _host.array("upload_yuv", name, value)
        if data.dtype != dtype or data.shape not in shapes:
            raise InvalidArgumentError(
                f"upload_yuv: for {format}, {name} must be {dtype} of shape {shapes[0]}, "
                f"got {data.dtype} of shape {data.shape}"
            )
        return _host.dense_rows(data)

    luma = _host.pixels("upload_yuv", "y", y)
    height, width = luma.shape[:2]
    rows, columns = (height + 1) // 2, (width + 1) // 2
    if format in (YuvFormat.nv12, YuvFormat.p010):
        arguments |= {"u": plane("u", u, (rows, columns, 2), (rows, 2 * columns)), "v": None}
    else:
        arguments |= {"u": plane("u", u, (rows, columns)), "v": plane("v", v, (rows, columns))}
    arguments["y"] = plane("y", luma, (height, width))
    return Image._of(_core.upload_yuv(**arguments, width=width, height=height))
