"""Pictures of more than 8 bits: Python can get what the command gives."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

import windrow as wr

DEPTHS = {
    "12 bits": lambda photo: photo.astype(np.uint16) * 16 + 7,
    "16 bits": lambda photo: photo.astype(np.uint16) * 250 + 99,
    "hounsfield": lambda photo: photo[..., 1] * np.float32(3.3) - 400,
}


@pytest.fixture(params=DEPTHS)
def deep(request, photo, tmp_path):
    """A picture that is also deep.tif in the command's folder."""
    pixels = DEPTHS[request.param](photo[:60, :80])
    tifffile.imwrite(tmp_path / "deep.tif", pixels)
    return pixels


def test_levels_give_the_commands_labels(windrow, deep, device):
    windrow("segment", "deep.tif", "-o", "labels.npy", "--denoise", "--count", 60, "--merge", 20)
    levels = wr.to_levels(deep, device=device)
    assert (levels.shape, levels.dtype) == (deep.shape, np.uint8)
    parts = wr.superpixels(wr.denoise(levels), count=60)
    merged = wr.merge_regions(parts, levels, tolerance=20)
    assert 1 < merged.count < parts.count
    assert_array_equal(merged.labels, np.load(windrow.folder / "labels.npy"))


def test_a_range_gives_the_commands_denoising(windrow, deep):
    low, high = wr.value_range(deep)
    windrow("denoise", "deep.tif", "-o", "clean.npy", f"--range={low},{high}", "--mode", "cpu")
    clean = wr.denoise(deep, range=(low, high), device="cpu")
    assert_array_equal(clean, np.load(windrow.folder / "clean.npy").reshape(deep.shape))
    assert_array_equal(clean, wr.bilateral(wr.median(deep), range=(low, high), device="cpu"))
    white = 1 if deep.dtype.kind == "f" else 65535
    assert not np.array_equal(clean, wr.denoise(deep, range=(0, white)))


def test_a_range_keeps_the_edges_of_12_bits():
    step = np.uint16([[200] * 8 + [4000] * 8] * 8)
    assert wr.unusual_range(step) == wr.ValueRange(200, 4000)
    assert_array_equal(wr.denoise(step, range=wr.unusual_range(step)), step)
    with pytest.warns(RuntimeWarning, match=r"range=\(200, 4000\)"):
        assert wr.denoise(step)[0, 7] > 1000
    halves = (step > 200) + 1
    assert wr.merge_regions(halves, step, tolerance=20, range=(0, 4095)).count == 2
    assert wr.merge_regions(halves, step, tolerance=20, range=(0, 65535)).count == 1
