"""The filters by their definitions, on strips of the picture, and OpenCV's."""

from typing import Any

import numpy as np
from case import ON_CPU, Call, Case, Peer, Picture, Result, expect_equal
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

RADIUS = 3
SIGMA_SPACE = 2
SIGMA_COLOR = 16
# Each strip, and the part of it that its cut edges do not reach. The last crosses every row.
STRIPS = (
    (np.s_[:12], np.s_[:8]),
    (np.s_[-12:], np.s_[-8:]),
    (np.s_[:, 1000:1016], np.s_[:, 4:-4]),
)

Samples = NDArray[Any]


def windows(image: Samples, radius: int) -> Samples:
    """(height, width, channels, taps), with NaN beyond the image."""
    padded = np.pad(image.astype(float), [(radius, radius)] * 2 + [(0, 0)], constant_values=np.nan)
    return sliding_window_view(padded, (2 * radius + 1,) * 2, (0, 1)).reshape(*image.shape, -1)


def median(image: Samples, size: int) -> Samples:
    taps = np.sort(windows(image, size // 2))
    middle = np.isfinite(taps).sum(-1, keepdims=True) // 2
    return np.take_along_axis(taps, middle, -1)[..., 0]


def bilateral(image: Samples, sigma_color: float) -> Samples:
    taps = windows(image, RADIUS)
    offsets = np.arange(-RADIUS, RADIUS + 1) ** 2
    space = np.add.outer(offsets, offsets).ravel() / (2 * SIGMA_SPACE**2)
    color = ((taps - image[..., None]) ** 2).sum(2, keepdims=True) / (2 * sigma_color**2)
    weights = np.exp(-space - color)
    return np.asarray(np.nansum(weights * taps, -1) / np.nansum(weights, -1))


def cases(picture: Picture) -> dict[str, Case]:
    def case(size: int, sigma_color: float) -> Case:
        """0 leaves out the median, or the bilateral filter."""

        def check(result: Result) -> None:
            for strip, inner in STRIPS:
                expected = median(picture[strip], size) if size else picture[strip]
                expected = bilateral(expected, sigma_color).round() if sigma_color else expected
                ours = result[0].reshape(picture.shape)[strip]
                expect_equal(ours[inner], expected[inner], tolerance=1 if sigma_color else 0)

        def opencv(_: Result, threads: int) -> Call:
            import cv2

            cv2.setNumThreads(threads)
            between, output = np.empty_like(picture), np.empty_like(picture)

            def call() -> object:
                image = cv2.medianBlur(picture, size, between) if size else picture
                if not sigma_color:
                    return image
                return cv2.bilateralFilter(image, 2 * RADIUS + 1, sigma_color, SIGMA_SPACE, output)

            return call

        def same_inside(ours: Result, theirs: Samples) -> None:
            expect_equal(ours[0].reshape(picture.shape)[2:-2, 2:-2], theirs[2:-2, 2:-2])

        # Its bilateral window is a disc, and its colour distance a sum, so only medians agree.
        return Case(check, (Peer("OpenCV", ON_CPU, opencv, None if sigma_color else same_inside),))

    return {
        "median, 3x3": case(3, 0),
        "median, 5x5": case(5, 0),
        "bilateral": case(0, SIGMA_COLOR),
        "bilateral, sigma_color 50": case(0, 50),
        "denoise": case(3, SIGMA_COLOR),
    }
