"""Whatever a picture loses between its file and the output is named."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

PIXELS = np.random.default_rng(1).integers(0, 256, (8, 8, 4), np.uint8)


def pillow(mode="RGB", **options):
    return lambda path: Image.fromarray(PIXELS).convert(mode).save(path, **options)


def tiff(samples, **options):
    return lambda path: tifffile.imwrite(path, samples, **options)


def png_with(kind, data):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(kind, data)
    return pillow(pnginfo=chunks)


def exif_with(tag, value):
    exif = Image.Exif()
    exif[tag] = value
    return pillow(exif=exif)


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
CHANNELS = {"axes": "CYX"}
LINEAR = (100_000).to_bytes(4, "big")


@pytest.mark.parametrize(
    ("source", "write", "result", "words"),
    [
        ("a.jpg", pillow("CMYK"), "b.png", "CMYK was converted"),
        ("a.jpg", exif_with(0x010F, "Maker"), "b.png", "its EXIF was left out"),
        ("a.jpg", pillow(icc_profile=SRGB[:200]), "b.png", "profile is cut short"),
        ("a.png", png_with(b"gAMA", LINEAR), "b.png", "gamma"),
        ("a.png", png_with(b"cICP", bytes([9, 16, 0, 1])), "b.png", "HDR"),
        ("a.png", pillow("RGBA"), "b.jpg", "flattened on white"),
        ("a.png", pillow(), "b.gif", "256 colours"),
        ("a.png", pillow(dpi=(300, 300)), "b.npy", "no resolution"),
        ("a.tif", tiff(PIXELS[..., 0] * np.uint16(200)), "b.jpg", "8 bits a sample"),
        ("a.tif", tiff(PIXELS[..., 0].astype("i8")), "b.tif", "taken as floats"),
        ("a.tif", tiff(PIXELS[..., :3], imagej=True, metadata=CHANNELS), "b.tif", "for bands"),
        (
            "a.tif",
            tiff(PIXELS[..., 0], extratags=[(33922, "d", 6, [0] * 6)]),
            "b.png",
            "georeferencing",
        ),
    ],
)
def test_a_loss_is_named(windrow, tmp_path, source, write, result, words):
    write(tmp_path / source)
    (note,) = windrow.report("denoise", source, "-o", result, "--radius", 0)["files"][0]["notes"]
    assert words in note


def test_labels_name_the_georeferencing_that_they_lack(windrow, tmp_path):
    tiff(PIXELS[..., 0], extratags=[(34264, "d", 16, [0] * 16)])(tmp_path / "a.tif")
    assert "georeferencing" in windrow("segment", "a.tif", "-o", "b.png", "--count", 4).stderr


def test_what_makes_a_picture_of_a_tiff_is_named(windrow, tmp_path):
    tiff(PIXELS[..., 0] + np.uint32(2**30))(tmp_path / "a.tif")
    assert "rounded to floats" in windrow("tiles", "a.tif", "-o", "a.npy").stderr
    tiff(PIXELS, photometric="rgb", extrasamples=[0])(tmp_path / "a.tif")
    assert "taken for alpha" in windrow("tiles", "a.tif", "-o", "a.npy").stderr


def test_nodata_that_a_command_cannot_honour_is_named(windrow, tmp_path):
    tiff(PIXELS[..., 0], extratags=[(42113, "s", 0, str(PIXELS[0, 0, 0]))])(tmp_path / "a.tif")
    assert "nodata or mask was passed over" in windrow("tiles", "a.tif", "-o", "a.npy").stderr


def test_converting_to_srgb_is_named(windrow, tmp_path):
    redder = bytearray(SRGB)
    red = int.from_bytes(SRGB[SRGB.index(b"rXYZ") + 4 :][:4])
    redder[red + 8 : red + 12] = (33_000).to_bytes(4)
    for profile, is_converted in ((SRGB, False), (bytes(redder), True)):
        pillow(icc_profile=profile)(tmp_path / "a.png")
        assert ("to sRGB" in windrow("tiles", "a.png", "-o", "b.npy").stderr) == is_converted


@pytest.mark.parametrize(
    ("write", "result"),
    [
        (pillow("RGBA"), "b.webp"),
        (pillow(icc_profile=SRGB), "b.bmp"),
        (exif_with(0x0112, 6), "b.jpg"),
        (png_with(b"gAMA", (45_455).to_bytes(4, "big")), "b.tif"),
    ],
)
def test_no_loss_is_no_note(windrow, tmp_path, write, result):
    write(tmp_path / "a.png")
    assert windrow.report("denoise", "a.png", "-o", result)["files"][0]["notes"] == []
