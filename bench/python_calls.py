"""Times the Python package: a call's fixed cost, and windrow.skimage.slic beside scikit-image.

python bench/python_calls.py [--picture FILE]
"""

import argparse
import functools
import statistics
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from run import load_picture
from skimage import segmentation

import windrow as wr
from windrow.skimage import slic


def median_seconds(call: Callable[[], object], repeat: int, number: int = 1) -> float:
    return statistics.median(timeit.repeat(call, repeat=repeat, number=number)) / number


def time_small_calls(picture: NDArray[np.uint8]) -> None:
    """The library's own work is included, so each time is an upper bound on what Python adds."""
    tiny = picture[:4, :4].copy()
    labels = wr.superpixels(tiny, count=1).labels
    calls: dict[str, Callable[[], object]] = {
        "denoise": lambda: wr.denoise(tiny),
        "superpixels": lambda: wr.superpixels(tiny, count=1),
        "slic": lambda: wr.slic(tiny, count=1),
        "connected_components": lambda: wr.connected_components(labels),
        "region_stats": lambda: wr.region_stats(labels, tiny),
        "cut_tiles": lambda: wr.cut_tiles(tiny, [(0, 0, 4, 4)]),
        "exclusive_scan": lambda: wr.exclusive_scan(labels),
        "add": lambda: wr.add(labels, labels),
    }
    print("| 4x4 pixels, NumPy to NumPy | whole call, µs |\n| --- | --- |")
    for name, call in calls.items():
        print(f"| {name} | {1e6 * median_seconds(call, repeat=15, number=200):.1f} |")


def time_slic(picture: NDArray[np.uint8]) -> None:
    cases: dict[str, tuple[NDArray[Any], dict[str, Any]]] = {
        "uint8, defaults": (picture, {}),
        "uint8, 2000 segments": (picture, {"n_segments": 2000}),
        "float64, 2000 segments, sigma 1": (picture / 255, {"n_segments": 2000, "sigma": 1}),
    }
    print("\n| slic, 3840x2160 | scikit-image, ms | Windrow, ms | ratio |\n|" + " --- |" * 4)
    for name, (image, options) in cases.items():
        theirs = median_seconds(functools.partial(segmentation.slic, image, **options), repeat=1)
        ours = median_seconds(functools.partial(slic, image, device="cpu", **options), repeat=7)
        print(f"| {name} | {1e3 * theirs:.0f} | {1e3 * ours:.1f} | {theirs / ours:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", type=Path, help="a photo of 3840x2160")
    picture, name = load_picture(parser.parse_args().picture)
    print(f"{name}, on {wr.Device.cpu()}\n")
    time_small_calls(picture)
    time_slic(picture)


if __name__ == "__main__":
    main()
