"""OpenCV's filters. Its bilateral window is the disc within the square: 29 of our 49 taps."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray


def cases(
    picture: NDArray[np.uint8], threads: int
) -> Iterator[tuple[str, str, Callable[[], object]]]:
    import cv2

    suffix = "cpu1" if threads == 1 else "cpu"
    cv2.setNumThreads(threads)
    yield f"median 3x3/{suffix}", "OpenCV", lambda: cv2.medianBlur(picture, 3)
    yield f"median 5x5/{suffix}", "OpenCV", lambda: cv2.medianBlur(picture, 5)
    yield f"bilateral/{suffix}", "OpenCV", lambda: cv2.bilateralFilter(picture, 7, 16, 2)
