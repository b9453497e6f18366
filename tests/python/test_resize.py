"""Resizing of bands. The C++ tests hold pictures against the definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import windrow as wr


@pytest.mark.parametrize(("dtype", "count"), [(np.uint8, 4), (np.int8, 5), (np.int16, 7)])
@pytest.mark.parametrize("size", [(21, 5), (6, 14)])
def test_each_band_is_resized_as_a_grey_picture(device, dtype, count, size):
    unsigned = np.dtype(f"u{np.dtype(dtype).itemsize}")
    levels = np.random.default_rng(0).integers(0, np.iinfo(unsigned).max, (9, 11, count), unsigned)
    lowest = np.iinfo(dtype).min
    expected = np.dstack(
        [wr.resize(band, *size, device="cpu") for band in levels.transpose(2, 0, 1)]
    )
    resized = wr.resize(wr.bands(dtype(np.int32(levels) + lowest)), *size, device=device)
    assert resized.dtype == dtype
    assert_array_equal(resized, np.int32(expected) + lowest)


def test_float64_bands_keep_their_contrast(device):
    samples = np.random.default_rng(0).random((9, 11, 6))
    resized = wr.resize(wr.bands(samples + 1e8), 5, 13, device=device)
    assert_allclose(resized[..., 5] - 1e8, wr.resize(samples[..., 5], 5, 13), atol=1e-5)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (wr.volume(np.ones((2, 3, 4))), "volumes are not supported"),
        (np.ma.masked_equal(np.eye(3), 0), "masks are not supported"),
        (np.full((3, 3), 70_000, np.int32), "cast them to f32"),
    ],
)
def test_what_cannot_be_resized_is_named(image, message):
    with pytest.raises(ValueError, match=message):
        wr.resize(image, 2, 2)
