"""windrow tiles, against NumPy."""

import numpy as np
import pytest
from PIL import Image


def plain_tiles(picture, tile, overlap, mode="edge"):
    stride = tile - 2 * overlap
    margins = [(overlap, overlap + -side % stride) for side in picture.shape[:2]]
    padded = np.pad(np.atleast_3d(picture), [*margins, (0, 0)], mode=mode)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (tile, tile), axis=(0, 1))
    return np.concatenate(windows[::stride, ::stride]).astype(np.float32)


@pytest.fixture
def picture(tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (700, 901, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "in.bmp")
    return pixels


@pytest.mark.parametrize("mode", ["cpu", "gpu"])
def test_writes_the_grid_row_by_row(windrow, tmp_path, picture, mode):
    windrow("tiles", "in.bmp", "-o", "out.npy", "--mode", mode)
    tiles = np.load(tmp_path / "out.npy")
    assert tiles.dtype == np.float32
    np.testing.assert_allclose(tiles, plain_tiles(picture, 192, 16) / 255, rtol=0, atol=1e-7)


def test_options_reach_the_tensor(windrow, tmp_path, picture):
    options = (
        "--tile 500 --multiple 64 --overlap 9 --range 255 --mean 1,2,3 --deviation 2 "
        "--layout nhwc --dtype f16 --padding reflect --swap-red-blue"
    )
    windrow("tiles", "in.bmp", "-o", "out.npy", *options.split())
    expected = plain_tiles(picture[..., ::-1], 512, 9, "reflect").transpose(0, 2, 3, 1)
    tiles = np.load(tmp_path / "out.npy")
    assert tiles.dtype == np.float16
    assert np.array_equal(tiles, (expected - [1, 2, 3]) / 2)


def test_one_grey_pixel_gives_a_whole_tile(windrow, tmp_path):
    Image.new("L", (1, 1), 7).save(tmp_path / "in.png")
    windrow("tiles", "in.png", "-o", "out.npy", "--range", 255)
    assert np.array_equal(np.load(tmp_path / "out.npy"), np.full((1, 1, 192, 192), 7))


@pytest.mark.usefixtures("picture")
@pytest.mark.parametrize(
    ("options", "words"),
    [("--tile 32", "no stride"), ("--range 7", "1|255"), ("--deviation 0", "deviation")],
)
def test_names_a_wrong_option(windrow, options, words):
    assert words in windrow.error("tiles", "in.bmp", "-o", "out.npy", *options.split(), status=2)
