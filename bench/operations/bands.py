"""The filters of bands and volumes, by their definitions on a part. CuPy's median is the peer."""

from functools import partial
from typing import Any

import numpy as np
from case import Call, Case, Peer, Picture, Result, expect_equal
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage

from .filters import RADIUS, SIGMA_COLOR, SIGMA_SPACE
from .objects import wait_for_cuda

VOLUME, SCENE = (-1, 512, 512, 1), (1, 2160, 3840, 8)
LEVEL = 4095 / 255
PART = np.s_[-12:, 200:224, :120]


def inside(samples: NDArray[Any], margin: int) -> NDArray[Any]:
    """Without the pixels near a border, where windows are clipped."""
    samples = samples[:, margin:-margin, margin:-margin]
    return samples[margin:-margin] if len(samples) > 1 else samples


def median(samples: NDArray[Any]) -> NDArray[Any]:
    return inside(ndimage.median_filter(samples, (min(len(samples), 3), 3, 3, 1)), 1)


def bilateral(samples: NDArray[Any]) -> NDArray[Any]:
    reach = (RADIUS if len(samples) > 1 else 0, RADIUS, RADIUS)
    space = (np.mgrid[[slice(-side, side + 1) for side in reach]] ** 2).sum(0)
    taps = sliding_window_view(samples.astype(float), space.shape, (0, 1, 2))
    taps = taps.reshape(*taps.shape[:4], -1)
    apart = (taps - inside(samples, RADIUS)[..., None]) / LEVEL
    color = (apart**2).mean(3, keepdims=True)
    weights = np.exp(-space.ravel() / (2 * SIGMA_SPACE**2) - color / (2 * SIGMA_COLOR**2))
    return np.asarray((weights * taps).sum(-1) / weights.sum(-1))


def check_median(result: Result) -> None:
    source, ours = (array.reshape(VOLUME)[PART] for array in result)
    expect_equal(inside(ours, 1), median(source))


def check_denoise(shape: tuple[int, ...], result: Result) -> None:
    source, ours = (array.reshape(shape)[PART] for array in result)
    expect_equal(inside(ours, 1 + RADIUS), bilateral(median(source)), tolerance=0.51)


def cupy_median(ours: Result, _: int) -> Call:
    import cupy
    from cupyx.scipy import ndimage

    return partial(ndimage.median_filter, cupy.asarray(ours[0].reshape(VOLUME[:3])), 3)


def same_inside(ours: Result, theirs: Any) -> None:
    expect_equal(inside(ours[1].reshape(VOLUME[:3]), 1), inside(theirs.get(), 1))


def cases(_: Picture) -> dict[str, Case]:
    medians = Case(check_median, (Peer("CuPy", ("gpu",), cupy_median, same_inside, wait_for_cuda),))
    return {
        "median of a volume": medians,
        "median of a volume, int16": medians,
        "denoise of a volume": Case(partial(check_denoise, VOLUME)),
        "denoise of bands": Case(partial(check_denoise, SCENE)),
    }
