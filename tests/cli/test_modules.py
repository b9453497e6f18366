"""The command loads a large library only for a file that needs it."""

import os
import re
import shutil

import pytest
from PIL import Image


@pytest.mark.parametrize(
    ("line", "loaded"),
    [
        ("segment turned.jpg -o a.png --overlay b.jpg --mean c.png --table d.csv", set()),
        ("trace photo.png -o a.svg", set()),
        ("trace photo.png -o a.pdf", {"cairo"}),
        ("denoise photo.png -o a.webp", {"vips"}),
    ],
)
def test_only_the_modules_that_are_needed_are_loaded(windrow, photo_file, tmp_path, line, loaded):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(tmp_path / photo_file).save(tmp_path / "turned.jpg", exif=exif)
    log = windrow(*line.split(), env=os.environ | {"LD_DEBUG": "files"}).stderr
    assert set(re.findall(r"windrow-(\w+)\.so", log)) == loaded
    assert ("libvips" in log) == ("vips" in loaded)
    assert ("libglib" in log) <= bool(loaded)


def test_a_missing_module_is_named_and_never_taken_from_the_working_folder(
    windrow, photo_file, tmp_path
):
    (tmp_path / "bin").mkdir()
    shutil.copy(windrow.path.with_name("windrow-vips.so"), tmp_path)
    windrow.path = shutil.copy(windrow.path, tmp_path / "bin")
    windrow("denoise", photo_file, "-o", "a.jpg")
    assert "needs windrow-vips.so" in windrow.error("denoise", photo_file, "-o", "a.webp")
