"""HEIC, AVIF, JPEG XL, JPEG 2000, and BMP whose channels are not bytes."""

import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

FORMATS = ["heic", "avif", "jxl", "jp2"]


def encode(folder, pixels, name, options="", **png_options):
    """By way of a PNG and libvips' own command. The pixels are what is held against."""
    Image.fromarray(pixels).save(folder / "source.png", **png_options)
    fast = {"avif": ",effort=0", "jxl": ",effort=1"}.get(name.split(".")[1], "")
    target = f"{name}[lossless,{options}{fast}]".replace(",,", ",").replace(",]", "]")
    subprocess.run(
        [Path(sys.executable).parent / "vips", "copy", "source.png", target], cwd=folder, check=True
    )
    (folder / "source.png").unlink()
    return folder / name


@pytest.mark.parametrize("extension", FORMATS)
def test_colour_and_alpha_are_read_by_content(decode, photo, tmp_path, extension):
    pixels = np.dstack([photo, np.tile(np.arange(100, 250, dtype=np.uint8), (100, 1))])
    encode(
        tmp_path, pixels, f"a.{extension}", "bitdepth=8" * (extension in ("heic", "avif"))
    ).rename(tmp_path / "a.mp4")
    np.testing.assert_allclose(decode("a.mp4").astype(int), pixels, atol=2)


@pytest.mark.parametrize("name", ["10.heic", "12.avif", "16.jxl", "16.jp2"])
def test_white_stays_white_in_deep_samples(decode, tmp_path, name):
    ramp = np.tile(np.linspace(0, 65535, 64).astype(np.uint16), (64, 1))
    bits = int(name[:2])
    samples = np.atleast_3d(decode(encode(tmp_path, ramp, name, f"bitdepth={bits}" * (bits < 16))))
    assert samples.dtype == np.uint16
    assert samples.max() == 65535
    np.testing.assert_allclose(samples[..., 0].astype(int), ramp, atol=2 ** (16 - bits))


@pytest.mark.parametrize("extension", ["heic", "avif"])
def test_a_phone_picture_is_turned_once_and_keeps_its_profile(convert, photo, tmp_path, extension):
    exif = Image.Exif()
    exif[0x0112] = 6
    source = encode(tmp_path, photo, f"a.{extension}", "profile=p3", exif=exif)
    with Image.open(convert(source, "b.png")) as result:
        assert np.abs(np.asarray(result).astype(int) - np.rot90(photo, -1)).mean() < 2
        profile = ImageCms.core.profile_frombytes(result.info["icc_profile"])
    assert profile.red_colorant[0][0] == pytest.approx(0.515, abs=0.005)  # That of sRGB is 0.436.


@pytest.mark.parametrize("extension", FORMATS)
def test_a_cut_or_oversized_file_is_refused(windrow, photo, tmp_path, extension):
    source = encode(tmp_path, photo, f"a.{extension}")
    message = windrow.error("denoise", source, "-o", "b.png", "--max-pixels", 9000)
    assert "more than the limit of 9000 pixels" in message
    data = source.read_bytes()
    for kept in (0.95, 0.5, 0.005):
        source.write_bytes(data[: int(len(data) * kept)])
        assert "damaged" in windrow.error("denoise", source, "-o", "b.png")


def test_jpeg_2000_of_another_writer(decode, photo, tmp_path):
    for name, pixels in (("a.j2k", photo), ("a.jp2", photo[..., 0]), ("b.jp2", photo[..., :2])):
        Image.fromarray(pixels).save(tmp_path / name, tile_size=(64, 64))
        np.testing.assert_array_equal(decode(name), pixels)


@pytest.mark.parametrize("name", ["a.jp2", "a.j2k"])
def test_subsampled_jpeg_2000_needs_even_sides(windrow, decode, tmp_path, name):
    def write(size):
        source = f"-v error -y -f lavfi -i color=0x4080c0,scale={size} -frames 1 -pix_fmt yuv420p"
        coding = ["-c:v", "jpeg2000", "-format", name[2:]]
        command = [Path(sys.executable).parent / "ffmpeg", *source.split(), *coding, name]
        subprocess.run(command, cwd=tmp_path, check=True)
        return name

    assert decode(write("48x32")).shape == (32, 48, 3)
    for size, side, got in (("47x32", "width", 47), ("48x31", "height", 31)):
        error = windrow.error("denoise", write(size), "-o", "b.png")
        assert f"{side} that is a multiple of 2, got {got}" in error


def bmp(words, bits, masks, header_bytes, top_down):
    height, width = words.shape
    rows = words.astype(f"<u{bits // 8}")[:: 1 if top_down else -1]
    pixels = b"".join(row.tobytes() + bytes(-row.nbytes % 4) for row in rows)
    fields = (header_bytes, width, -height if top_down else height, 1, bits, 3 if masks else 0)
    header = struct.pack("<IiiHHI20x", *fields) + struct.pack(f"<{len(masks)}I", *masks)
    header = header.ljust(header_bytes, b"\0")
    offset = 14 + len(header)
    return b"BM" + struct.pack("<III", offset + len(pixels), 0, offset) + header + pixels


@pytest.mark.parametrize("top_down", [False, True])
@pytest.mark.parametrize(
    ("bits", "masks", "header_bytes"),
    [
        (16, (), 40),
        (16, (0xF800, 0x07E0, 0x001F), 40),
        (16, (0x0F00, 0x00F0, 0x000F, 0xF000), 108),
        (16, (0x7C00, 0x03E0, 0x001F, 0x8000), 56),
        (32, (0xFF000000, 0x00000FF0, 0x00FF0000), 40),
        (32, (0x3FF00000, 0x000FFC00, 0x000003FF, 0xC0000000), 124),
    ],
)
def test_bmp_fields_are_scaled_to_white(decode, tmp_path, bits, masks, header_bytes, top_down):
    words = np.random.default_rng(1).integers(0, 2**bits, (5, 7))
    (tmp_path / "a.bmp").write_bytes(bmp(words, bits, masks, header_bytes, top_down))
    masks = masks or (0x7C00, 0x03E0, 0x001F)
    white = 65535 if max(mask.bit_count() for mask in masks) > 8 else 255
    expected = np.dstack([np.round((words & mask) / mask * white) for mask in masks])
    np.testing.assert_array_equal(decode("a.bmp"), expected)


def test_a_bmp_with_bad_fields_or_too_few_rows_is_damaged(windrow, tmp_path):
    words = np.ones((5, 7))
    for data in (
        bmp(words, 16, (0xF801, 0x07E0, 0x001E), 40, False),
        bmp(words, 16, (), 40, False)[:-9],
    ):
        (tmp_path / "a.bmp").write_bytes(data)
        assert "damaged BMP" in windrow.error("denoise", "a.bmp", "-o", "b.png")
