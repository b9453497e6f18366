"""What a type checker must make of the package. `make lint` checks this file; nothing runs it."""

from typing import Any, TypeAlias, assert_type

import numpy as np
from numpy.typing import NDArray

import windrow as wr

Host: TypeAlias = np.ndarray[Any, Any]


def results_follow_the_first_argument(rgb: NDArray[np.uint8], array: wr.Array) -> None:
    assert_type(wr.denoise(rgb, radius=2), Host)
    assert_type(wr.denoise(array), wr.Image)
    assert_type(wr.superpixels(rgb, count=9).count, int)
    assert_type(wr.superpixels(wr.denoise(array)).labels, wr.Array)
    assert_type(wr.region_stats(wr.Regions(array)).area, wr.Array)
    assert_type(wr.region_stats(wr.merge_regions(rgb, rgb, count=2)).area, Host)
    assert_type(wr.region_stats(wr.superpixels(rgb)).area, Host)
    assert_type(wr.region_adjacency(wr.connected_components(array)).edges, wr.Array)
    assert_type(wr.Regions(wr.slic(array)).labels, wr.Array)
    assert_type(wr.gaussian(wr.volume(rgb), sigma=2), Host)
    assert_type(wr.dilate(wr.bands(array)), wr.Image)
    assert_type(wr.watershed(array, wr.local_maxima(array)), wr.Array)
    assert_type(wr.add(1, array), wr.Array)
    assert_type(wr.sort([3, 1]), Host)


def mistakes_are_seen(rgb: NDArray[np.uint8]) -> None:
    wr.denoise(rgb, radius="2")  # type: ignore[call-overload]
    wr.map_tiles(rgb, abs, paddding="wrap")  # type: ignore[call-overload]
