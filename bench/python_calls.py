"""Times the Python package: a call's fixed cost, and windrow.skimage.slic beside scikit-image."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from case import Call, Picture, Row, expect_equal
from numpy.typing import NDArray
from operations.segment import expect_superpixels
from skimage import segmentation
from timing import isolated, measure

import windrow as wr
from windrow.skimage import slic

SEGMENTS = 2000


def small_calls() -> dict[str, tuple[Call, NDArray[Any]]]:
    """With what each must give. The library's work is included, so Python adds less than this."""
    flat = np.full((4, 4, 3), 51, np.uint8)
    ones = np.ones((4, 4), np.uint32)
    return {
        "exclusive_scan": (lambda: wr.exclusive_scan(ones), np.arange(16)),
        "denoise": (lambda: wr.denoise(flat), flat),
        "superpixels": (lambda: wr.superpixels(flat, count=1).labels, ones),
        "region_stats": (lambda: wr.region_stats(ones, flat).mean, flat[0, 0]),
    }


def time_small_call(name: str, call: Call, expected: NDArray[Any]) -> Row:
    times, result = measure(call)
    row = Row(name, "python", times)
    row.check("the definition", expect_equal, result, expected)
    return row


def time_slic(name: str, picture: Picture, floats: bool) -> Row:
    image = picture / 255 if floats else picture
    options: dict[str, Any] = {"n_segments": SEGMENTS, "sigma": int(floats)}
    times, labels = measure(partial(slic, image, device="cpu", **options))
    peer_times, _ = measure(partial(segmentation.slic, image, **options))
    row = Row(name, "python", times, {"scikit-image": peer_times})
    row.check("the definition", expect_superpixels, labels, picture, SEGMENTS)
    return row


def run(picture: Picture, wanted: Callable[[str], bool]) -> Iterator[Row]:
    jobs: dict[str, Callable[[str], Row]] = {
        f"{name} of 4x4 pixels": partial(time_small_call, call=call, expected=expected)
        for name, (call, expected) in small_calls().items()
    }
    jobs["skimage.slic, uint8"] = partial(time_slic, picture=picture, floats=False)
    jobs["skimage.slic, float64, sigma 1"] = partial(time_slic, picture=picture, floats=True)
    for name, job in jobs.items():
        if wanted(f"{name}/python"):
            print(f"Timing {name}", file=sys.stderr)
            yield isolated(partial(job, name))
