"""VTracer with its defaults, from an uncompressed file in memory to SVG text. It has one thread."""

import importlib
import io
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

ART_SIDE = 768
ART_FINENESS = 4
ART_COLORS = [
    (255, 255, 255),
    (20, 20, 30),
    (220, 50, 47),
    (250, 200, 40),
    (38, 110, 210),
    (60, 160, 90),
]


def art() -> NDArray[np.uint8]:
    """What bench/trace_bench.cpp draws."""
    y, x = np.ogrid[: ART_SIDE * ART_FINENESS, : ART_SIDE * ART_FINENESS]
    rings = ((x - 1100) ** 2 + (y - 1300) ** 2) // 900_000
    fine = np.array(ART_COLORS, np.uint8)[(rings + 2 * ((3 * x + y) // 2600)) % len(ART_COLORS)]
    sums = fine.reshape(ART_SIDE, ART_FINENESS, ART_SIDE, ART_FINENESS, 3).sum(axis=(1, 3))
    return np.asarray(sums // ART_FINENESS**2, np.uint8)


def cases(
    picture: NDArray[np.uint8], threads: int
) -> Iterator[tuple[str, str, Callable[[], object]]]:
    try:
        convert = importlib.import_module("vtracer").convert_raw_image_to_svg
    except ImportError:
        return
    if threads != 1:
        return
    for name, pixels in (("trace_art", art()), ("trace_photo", picture)):
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "BMP")
        yield f"{name}/cpu1", "VTracer", partial(convert, file.getvalue(), "bmp")
