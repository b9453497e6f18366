"""The printed size stays, as Pillow reads it."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from tiny_models import doubler

X_RESOLUTION, Y_RESOLUTION, UNIT, ORIENTATION = 0x011A, 0x011B, 0x0128, 0x0112


def exif_with(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif


def dpi(path):
    with Image.open(path) as image:
        exif = image.getexif()
        if X_RESOLUTION in exif:
            assert exif[UNIT] == 2
            return float(exif[X_RESOLUTION]), float(exif[Y_RESOLUTION])
        return image.info.get("dpi")


@pytest.mark.parametrize("extension", ["png", "jpg", "tif", "bmp", "webp"])
def test_resolution_goes_from_any_format_to_any_other(windrow, tmp_path, extension):
    picture = Image.new("RGB", (8, 6))
    (tmp_path / "in").mkdir()
    for kind in ("png", "jpg", "tif", "bmp"):
        picture.save(tmp_path / f"in/{kind}.{kind}", dpi=(300, 150))
    exif = exif_with({X_RESOLUTION: 300, Y_RESOLUTION: 150, UNIT: 2})
    picture.save(tmp_path / "in/webp.webp", exif=exif)
    picture.save(tmp_path / "in/exif.jpg", exif=exif)
    stale = exif_with({X_RESOLUTION: 72, Y_RESOLUTION: 72, UNIT: 2})
    picture.save(tmp_path / "in/edited.jpg", dpi=(300, 150), exif=stale)
    picture.save(tmp_path / "in/turned.jpg", dpi=(150, 300), exif=exif_with({ORIENTATION: 6}))
    metric = {"resolution": (300 / 2.54, 150 / 2.54), "resolutionunit": "centimeter"}
    tifffile.imwrite(tmp_path / "in/metric.tif", np.asarray(picture), **metric)

    for entry in windrow.report("denoise", "in", "-o", "out", "--format", extension)["files"]:
        assert dpi(tmp_path / entry["outputs"]["output"]) == pytest.approx((300, 150), abs=0.02), (
            entry
        )


@pytest.mark.parametrize("extension", ["png", "jpg", "tif", "webp"])
@pytest.mark.parametrize("stated", [118.5, 254_000])
def test_an_unusual_resolution_is_not_rounded(convert, tmp_path, extension, stated):
    Image.new("L", (8, 6)).save(tmp_path / "a.tif", dpi=(stated, stated))
    assert dpi(convert("a.tif", f"b.{extension}")) == pytest.approx((stated, stated), rel=1e-4)


def test_no_resolution_is_made_up(windrow, tmp_path):
    picture = Image.new("RGB", (8, 6))
    (tmp_path / "in").mkdir()
    for kind in ("png", "jpg", "tif", "gif", "webp", "ppm"):
        picture.save(tmp_path / f"in/{kind}.{kind}")
    picture.save(tmp_path / "in/exif.jpg", exif=exif_with({ORIENTATION: 3}))
    tifffile.imwrite(tmp_path / "in/unitless.tif", np.asarray(picture))
    windrow("denoise", "in", "-o", "out", "--format", "png")
    assert [dpi(path) for path in (tmp_path / "out").iterdir()] == [None] * 8


def test_labels_and_overlays_keep_the_resolution(windrow, photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "a.png", dpi=(600, 600))
    windrow("segment", "a.png", "-o", "b.tif", "--overlay", "c.jpg")
    assert dpi(tmp_path / "b.tif") == dpi(tmp_path / "c.jpg") == (600, 600)


def test_upscale_keeps_the_printed_size(windrow, tmp_path):
    Image.new("RGB", (8, 6)).save(tmp_path / "a.png", dpi=(300, 150))
    windrow("upscale", "a.png", "-o", "b.tif", "--model", doubler(tmp_path))
    assert dpi(tmp_path / "b.tif") == (600, 300)
