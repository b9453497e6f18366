"""PNG is compressed in strips, which must join into one stream that is no larger than need be."""

import struct
import zlib

import numpy as np
import pytest
import skimage.data
import tifffile
from PIL import Image


def inflated(path):
    """The rows with their filters' numbers, by zlib, with every checksum verified."""
    data = path.read_bytes()[8:]
    pieces = []
    while data:
        (length,) = struct.unpack_from(">I", data)
        chunk = data[4 : 8 + length]
        assert struct.unpack_from(">I", data, 8 + length) == (zlib.crc32(chunk),)
        pieces += [chunk[4:]] if chunk.startswith(b"IDAT") else []
        data = data[12 + length :]
    return zlib.decompress(b"".join(pieces)), len(pieces)


def size_by_runs(samples):
    """Of what zlib makes of each row less the one above, looking only for runs."""
    rows = samples.view(np.uint8).reshape(len(samples), -1)
    lines = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    return len(compressor.compress(lines.tobytes()) + compressor.flush())


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_strips_join_up_and_do_not_depend_on_threads(convert, decode, tmp_path, channels, dtype):
    photo = np.tile(skimage.data.coffee(), (2, 1, 2))[:797, :599, :channels].astype(dtype)
    # Noise does not shrink, and is stored.
    photo[:300] = np.random.default_rng(1).integers(np.iinfo(dtype).max, size=photo[:300].shape)
    tifffile.imwrite(
        tmp_path / "a.tif",
        photo.squeeze(),
        photometric="rgb" if channels > 2 else "minisblack",
        extrasamples=["unassalpha"] * (1 - channels % 2),
    )
    lines, strips = inflated(convert("a.tif", "b.png"))
    assert strips > 1
    assert len(lines) == photo.nbytes + len(photo)
    np.testing.assert_array_equal(decode("b.png"), photo.squeeze())
    alone = convert("a.tif", "c.png", "--threads", 1)
    assert alone.read_bytes() == (tmp_path / "b.png").read_bytes()


@pytest.mark.parametrize("shape", [(1, 1), (300_000, 1), (3, 300_000)])
def test_a_strip_may_be_one_row_or_a_great_many(convert, tmp_path, shape):
    pixels = np.random.default_rng(2).integers(4, size=shape, dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    np.testing.assert_array_equal(Image.open(convert("a.png", "b.png")), pixels)


@pytest.mark.parametrize(("kind", "share"), [("photo", 1), ("pattern", 0.2)])
def test_a_picture_gets_the_method_that_suits_it(convert, photo, tmp_path, kind, share):
    pixels = skimage.data.astronaut() if kind == "photo" else np.tile(photo[:40, :30], (10, 20, 1))
    Image.fromarray(pixels).save(tmp_path / "a.png", compress_level=0)
    assert convert("a.png", "b.png").stat().st_size <= share * size_by_runs(pixels)


def test_labels_are_small_and_the_same_file_from_a_gpu(windrow, tmp_path):
    Image.fromarray(skimage.data.astronaut()[:511, :509]).save(tmp_path / "a.jpg")
    for output, mode in (("cpu.npy", "cpu"), ("cpu.png", "cpu"), ("gpu.png", "gpu")):
        windrow("segment", "a.jpg", "-o", output, "--count", 400, "--mode", mode)
    labels = np.load(tmp_path / "cpu.npy")
    assert labels.max() > 256
    np.testing.assert_array_equal(Image.open(tmp_path / "cpu.png"), labels)
    assert (tmp_path / "gpu.png").read_bytes() == (tmp_path / "cpu.png").read_bytes()
    assert (tmp_path / "cpu.png").stat().st_size <= size_by_runs(labels.astype(">u2"))


def spoil_checksum(path, chunk):
    data = bytearray(path.read_bytes())
    start = data.index(chunk)
    data[start + 4 + int.from_bytes(data[start - 4 : start])] ^= 1
    path.write_bytes(data)


def test_a_bad_checksum_loses_neither_the_turn_nor_transparency(windrow, decode, photo, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 3
    Image.fromarray(photo).save(tmp_path / "turned.png", exif=exif)
    spoil_checksum(tmp_path / "turned.png", b"eXIf")
    np.testing.assert_array_equal(decode("turned.png"), photo[::-1, ::-1])
    Image.fromarray(photo).quantize(16).save(tmp_path / "clear.png", transparency=3)
    spoil_checksum(tmp_path / "clear.png", b"tRNS")
    assert "tRNS: CRC error" in windrow.error("denoise", "clear.png", "-o", "a.png")
