"""What is written, as Pillow and tifffile read it back."""

import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

EVERY_FORMAT = ["png", "jpg", "tif", "webp", "bmp"]


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def swapped_profile():
    """sRGB with its red and blue primaries exchanged: far from sRGB, and easy to predict."""
    return (
        srgb_profile().replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    )


def linear_grey_profile():
    """A profile with one tag: a tone curve with no points, which is the identity."""
    header = bytearray(srgb_profile()[:128])
    header[16:20] = b"GRAY"
    body = struct.pack(">I4sII4sII", 1, b"kTRC", 144, 12, b"curv", 0, 0)
    struct.pack_into(">I", header, 0, len(header) + len(body))
    return bytes(header) + body


def as_seen(path):
    """In sRGB, as a viewer that honours profiles shows it."""
    with Image.open(path) as image:
        if profile := image.info.get("icc_profile"):
            srgb = ImageCms.createProfile("sRGB")
            seen = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
            return np.asarray(seen).astype(int)
        return np.asarray(image.convert("RGB")).astype(int)


@pytest.mark.parametrize("extension", EVERY_FORMAT)
def test_the_extension_picks_the_format(convert, photo, photo_file, extension):
    with Image.open(convert(photo_file, f"a.{extension.upper()}", "--quality", 100)) as result:
        assert result.format == Image.registered_extensions()[f".{extension}"]
        np.testing.assert_allclose(result, photo, atol=4 if extension == "jpg" else 0)


@pytest.mark.parametrize("extension", EVERY_FORMAT)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_colours_look_the_same_afterwards(convert, photo, tmp_path, mode, extension):
    source = Image.fromarray(photo).convert(mode)
    profile = swapped_profile() if mode == "RGB" else linear_grey_profile()
    source.save(tmp_path / "a.png", icc_profile=profile)
    before = as_seen(tmp_path / "a.png")
    assert np.abs(before - source.convert("RGB")).mean() > 20
    after = as_seen(convert("a.png", f"b.{extension}", "--quality", 100))
    assert np.abs(after - before).mean() < 1


@pytest.mark.parametrize("padding", [1, 4])
def test_a_padded_profile_goes_into_png(convert, photo, tmp_path, padding):
    Image.fromarray(photo).save(tmp_path / "a.jpg", icc_profile=swapped_profile() + bytes(padding))
    assert np.abs(as_seen(convert("a.jpg", "b.png")) - as_seen(tmp_path / "a.jpg")).mean() < 1


@pytest.mark.parametrize("length", [130, -8])
def test_a_profile_that_was_cut_short_is_dropped(convert, photo, tmp_path, length):
    Image.fromarray(photo).save(tmp_path / "a.jpg", icc_profile=swapped_profile()[:length])
    with Image.open(convert("a.jpg", "b.png")) as result:
        assert "icc_profile" not in result.info


@pytest.mark.parametrize("profile", [srgb_profile(), swapped_profile()], ids=["srgb", "swapped"])
def test_a_format_without_profiles_gets_srgb(windrow, tmp_path, profile):
    Image.new("RGB", (16, 16), (200, 100, 3)).save(tmp_path / "a.png", icc_profile=profile)
    windrow("tiles", "a.png", "-o", "b.npy", "--tile", 16, "--overlap", 0, "--range", 255)
    seen = as_seen(tmp_path / "a.png")[0, 0]
    np.testing.assert_allclose(np.load(tmp_path / "b.npy")[0, :, 0, 0], seen, atol=1)


def test_an_overlay_on_a_grey_profile_keeps_its_tones(windrow, tmp_path):
    Image.new("L", (16, 16), 64).save(tmp_path / "a.png", icc_profile=linear_grey_profile())
    windrow("segment", "a.png", "--overlay", "b.png", "--count", 4)
    overlay = as_seen(tmp_path / "b.png")
    np.testing.assert_allclose(overlay[0, 0], as_seen(tmp_path / "a.png")[0, 0], atol=1)
    assert (overlay == (255, 255, 0)).all(axis=2).any()


@pytest.mark.parametrize("extension", ["jpg", "bmp"])
@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_alpha_is_flattened_on_white(convert, tmp_path, extension, dtype, white):
    pixels = np.zeros((16, 48, 4))
    pixels[..., 3] = np.repeat([0, 0.4, 1], 16) * white
    tifffile.imwrite(tmp_path / "a.tif", pixels.astype(dtype), photometric="rgb")
    result = as_seen(convert("a.tif", f"b.{extension}"))
    np.testing.assert_allclose(result[8, 8::16], [[255] * 3, [153] * 3, [0] * 3], atol=1)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_depth_goes_to_the_deepest_that_the_format_has(convert, decode, tmp_path, channels):
    deep = np.random.default_rng(1).integers(0, 65536, (9, 11, channels), np.uint16).squeeze()
    layout = {"photometric": "rgb" if channels > 2 else "minisblack", "planarconfig": "contig"}
    layout["extrasamples"] = ["unassalpha"] if channels % 2 == 0 else None
    tifffile.imwrite(tmp_path / "a.tif", (deep / 65535).astype(np.float32), **layout)
    np.testing.assert_array_equal(decode(convert("a.tif", "b.png")), deep)
    with Image.open(convert("b.png", "c.webp", "--quality", 100)) as shallow:
        green = np.atleast_3d(deep)[..., 1 if channels > 2 else 0]
        np.testing.assert_array_equal(np.asarray(shallow)[..., 1], np.round(green / 257))


def test_floats_that_a_format_would_clip_are_refused(windrow, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((4, 4), 250, np.float32))
    assert "from 0 to 1, got 250" in windrow.error("denoise", "a.tif", "-o", "b.png")


def test_a_picture_too_wide_for_its_format_is_refused(windrow, tmp_path):
    Image.new("L", (16_384, 1)).save(tmp_path / "a.png")
    assert "at most 16383 pixels a side" in windrow.error("denoise", "a.png", "-o", "b.webp")


def test_labels_are_the_same_in_every_format(windrow, photo_file, tmp_path):
    for extension in ("npy", "png", "tif"):
        windrow("segment", photo_file, "-o", f"labels.{extension}", "--count", 600)
    labels = np.load(tmp_path / "labels.npy")
    assert (labels.dtype, labels.shape) == (np.uint32, (100, 150))
    assert labels.max() > 255
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "labels.tif"), labels, strict=True)
    with Image.open(tmp_path / "labels.png") as png:
        np.testing.assert_array_equal(png, labels)


def test_png_refuses_more_labels_than_it_holds(windrow, tmp_path):
    # Every island of a mask needs a label, however few are asked for.
    islands = np.zeros((520, 520), np.uint8)
    islands[::2, ::2] = 255
    Image.fromarray(islands).save(tmp_path / "a.png")
    for flags in (("--count", 70_000), ("--size", 1.5), ("--mask", "a.png")):
        message = windrow.error("segment", "a.png", "-o", "b.png", "--mean", "c.png", *flags)
        assert "at most 65535 labels" in message
    windrow("segment", "a.png", "-o", "b.tif", "--mask", "a.png")
    assert tifffile.imread(tmp_path / "b.tif").max() == 260 * 260
