"""A picture for a notebook to show, made without an image library."""

import struct
import zlib

import numpy as np

from windrow._host import HostArray

# A notebook stores what it shows, and shows it no larger than a screen.
_MAX_SIDE = 2048
# The bits of PNG's colour type.
_COLOR = 2
_ALPHA = 4


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def preview(samples: HostArray, has_alpha: bool) -> bytes:
    """An 8-bit PNG of samples of shape (height, width, channels), thinned out if they are many."""
    step = -(-max(samples.shape[:2]) // _MAX_SIDE)
    samples = samples[::step, ::step]
    white = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
    levels = np.rint(np.clip(np.nan_to_num(samples) / white, 0, 1) * 255).astype(np.uint8)
    height, width, channels = levels.shape
    color_type = _COLOR * (channels - has_alpha > 1) | _ALPHA * has_alpha
    unfiltered_rows = np.pad(levels.reshape(height, -1), ((0, 0), (1, 0)))
    return (
        b"\x89PNG\r\n\x1a\n"
        + _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, color_type, 0, 0, 0))
        + _chunk(b"IDAT", zlib.compress(unfiltered_rows.tobytes(), 1))
        + _chunk(b"IEND", b"")
    )
