"""What is read from a file, held against Pillow and tifffile."""

import io
import json
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

UNFILTERED = ("--median", 0, "--radius", 0)
REFUSED_SAMPLES = {"minisblack-2c-8b-alpha.tiff": "premultiplied alpha in separate planes"}


def as_rgba(samples):
    """In 8-bit levels, and black where nothing shows."""
    white = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
    levels = np.atleast_3d(samples) * (255 / white)
    has_alpha = levels.shape[2] in (2, 4)
    alpha = levels[..., -1:] if has_alpha else np.full((*levels.shape[:2], 1), 255)
    colour = np.broadcast_to(levels[..., :-1] if has_alpha else levels, (*levels.shape[:2], 3))
    return np.dstack([colour * (alpha > 0), alpha])


def independent_decode(path):
    if "float" in path.name or path.name == "rgb-3c-16b.tiff":
        return tifffile.imread(path)
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I;16"):
        grey = np.asarray(image).astype(np.uint16)
        alpha = np.where(grey == image.info.get("transparency"), 0, 65535).astype(np.uint16)
        return np.dstack([grey, alpha])
    if image.mode == "CMYK" and "icc_profile" in image.info:
        image = ImageCms.profileToProfile(
            image,
            io.BytesIO(image.info["icc_profile"]),
            ImageCms.createProfile("sRGB"),
            renderingIntent=ImageCms.Intent.RELATIVE_COLORIMETRIC,
            outputMode="RGB",
        )
    return np.asarray(image.convert("RGBA"))


def test_public_samples_are_read_as_others_read_them_or_refused(windrow, shared_data, tmp_path):
    samples = [p for p in (shared_data / "formats").iterdir() if p.suffix not in (".md", ".txt")]
    (tmp_path / "in").mkdir()
    for sample in samples:
        (tmp_path / "in" / f"{sample.name}.data").symlink_to(sample)
    report = windrow.report("denoise", "in", "-o", "out", "--format", "npy", *UNFILTERED, status=1)

    assert len(report["files"]) == len(samples) == 61
    for entry in report["files"]:
        name = Path(entry["input"]).stem
        if name in REFUSED_SAMPLES:
            assert REFUSED_SAMPLES[name] in entry["error"]
            continue
        assert entry["status"] == "done", entry
        ours = as_rgba(np.load(tmp_path / entry["outputs"]["output"]))
        theirs = as_rgba(independent_decode(shared_data / "formats" / name))
        assert ours.shape == theirs.shape, name
        # Pillow drops the low byte of 16-bit colour.
        assert np.abs(ours - theirs).max() <= 1, name
        is_animated = name in ("anim.webp", "dispose_bgnd.gif")
        assert any("first frame" in note for note in entry["notes"]) == is_animated, name


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.png", {}),
        ("a.jpg", {}),
        ("a.jpg", {"progressive": True}),
        ("a.tif", {"compression": "tiff_lzw"}),
        ("a.tif", {"compression": "jpeg"}),
        ("a.webp", {}),
        ("a.gif", {}),
        ("a.bmp", {}),
        ("a.ppm", {}),
    ],
)
def test_content_decides_the_format(decode, photo, tmp_path, name, options):
    Image.fromarray(photo).save(tmp_path / name, **options)
    shutil.copy(tmp_path / name, tmp_path / "misnamed.SVG")
    with Image.open(tmp_path / name) as expected:
        np.testing.assert_array_equal(decode("misnamed.SVG"), expected.convert("RGB"))


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp"])
def test_orientation_is_applied_once(windrow, photo, tmp_path, extension):
    (tmp_path / "in").mkdir()
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.fromarray(photo).save(tmp_path / f"in/{orientation}.{extension}", exif=exif)
    windrow("denoise", "in", "-o", "out", "--format", "png", *UNFILTERED)
    for source in (tmp_path / "in").iterdir():
        with Image.open(tmp_path / f"out/{source.stem}.png") as result:
            expected = independent_decode(source)[..., :3]
            np.testing.assert_array_equal(ImageOps.exif_transpose(result), expected)


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"tile": (32, 48), "compression": "zlib"},
        {"planarconfig": "separate", "rowsperstrip": 7},
        {"planarconfig": "separate", "byteorder": ">"},
        {"bigtiff": True, "compression": "zlib"},
    ],
    ids=json.dumps,
)
def test_tiff_keeps_every_value(windrow, tmp_path, layout):
    random = np.random.default_rng(1)
    arrays = {}
    for dtype in ("uint8", "uint16", "int16", "uint32", "float32"):
        for channels in (3, 4):
            arrays[f"{dtype}-{channels}"] = (random.random((150, 50, channels)) * 250).astype(dtype)
    for name, array in arrays.items():
        stored = np.moveaxis(array, 2, 0) if "planarconfig" in layout else array
        private_tag = [(65000, "s", 0, "as instruments write", True)]
        tifffile.imwrite(
            tmp_path / f"{name}.tif", stored, photometric="rgb", extratags=private_tag, **layout
        )
    windrow("denoise", ".", "-o", "out", *UNFILTERED)
    for name, array in arrays.items():
        result = tifffile.imread(tmp_path / f"out/{name}.tif")
        assert result.dtype == (array.dtype if array.dtype in ("uint8", "uint16") else "float32")
        np.testing.assert_array_equal(result, array.astype(result.dtype), err_msg=name)


def test_premultiplied_alpha_is_undone(decode, tmp_path):
    pixels = np.full((4, 4, 4), (100, 50, 0, 128), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
    np.testing.assert_allclose(decode("a.tif")[0, 0], (199, 100, 0, 128), atol=1)


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "cause"),
    [
        ((3, 32, 32), "u1", {"photometric": "cielab", "planarconfig": 2}, "separate planes"),
        ((32, 32, 2), "f4", {"planarconfig": 1, "extrasamples": [1]}, "premultiplied"),
        ((32, 32, 3), "u1", {"photometric": "ycbcr", "subsampling": (1, 1)}, "YCbCr"),
        ((32, 32, 3), "u1", {"photometric": "rgb", "subfiletype": 1}, "camera raw"),
        ((32, 32), "c8", {}, "complex"),
    ],
)
def test_tiffs_that_would_be_misread_are_refused(windrow, tmp_path, shape, dtype, options, cause):
    tifffile.imwrite(tmp_path / "a.tif", np.ones(shape, dtype), **options)
    assert cause in windrow.error("denoise", "a.tif", "-o", "b.tif")


def test_pnm_is_scaled_to_its_stated_white(decode, tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 3 1 1023\n" + struct.pack(">3H", 0, 341, 1023))
    assert decode("a.pgm").tolist() == [[0, 21845, 65535]]


def test_cmyk_and_lab_become_rgb(decode, photo, tmp_path):
    Image.fromarray(photo).convert("CMYK").save(tmp_path / "cmyk.tif")
    np.testing.assert_array_equal(decode("cmyk.tif"), photo)
    Image.fromarray(photo).convert("LAB").save(tmp_path / "lab.tif")
    assert np.abs(decode("lab.tif").astype(int) - photo).mean() < 4


@pytest.mark.parametrize("extension", ["gif", "png", "tif", "webp"])
def test_only_the_first_frame_is_used_and_that_is_said(windrow, tmp_path, extension):
    first, *rest = (Image.new("RGB", (8, 8), colour) for colour in ("red", "lime", "blue"))
    first.save(tmp_path / f"a.{extension}", save_all=True, append_images=rest, lossless=True)
    result = windrow("denoise", f"a.{extension}", "-o", "b.npy")
    assert "only the first frame of 3" in result.stderr
    assert np.load(tmp_path / "b.npy")[4, 4, :3].tolist() == [255, 0, 0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.4\n1 0 obj\n<<>>\nendobj\n", "PDF"),
        (b"%!PS-Adobe-3.0\nshowpage\n", "PostScript"),
        (b'<?xml version="1.0"?>\n<svg width="4" height="4"/>', "SVG"),
        (b"#EXTM3U\n#EXTINF:1,\nclip.ts\n", "playlist"),
        (b"8BPS\0\1", "Photoshop"),
        (b"BMW and other words\n", "not a PNG"),
        (b"", "empty"),
    ],
)
def test_other_kinds_of_file_are_refused_by_name(windrow, tmp_path, content, cause):
    (tmp_path / "a.png").write_bytes(content)
    assert cause in windrow.error("denoise", "a.png", "-o", "b.png")


def write_variants(photo, folder):
    """One whole file of each kind whose decoder fails in its own way."""
    folder.mkdir()
    image = Image.fromarray(photo)
    for extension in ("png", "jpg", "webp", "gif", "bmp", "ppm", "tif"):
        image.save(folder / f"{extension}.{extension}")
    image.save(folder / "progressive.jpg", progressive=True)
    image.save(folder / "lossless.webp", lossless=True)
    image.save(folder / "lzw.tif", compression="tiff_lzw")
    image.save(folder / "jpeg.tif", compression="jpeg")
    tifffile.imwrite(folder / "strips.tif", photo, compression="zlib", rowsperstrip=8)
    tifffile.imwrite(folder / "tiles.tif", photo, tile=(32, 32))
    tifffile.imwrite(folder / "packed-tiles.tif", photo, tile=(32, 32), compression="zlib")
    return sorted(folder.iterdir())


def assert_all_fail(windrow):
    report = windrow.report("denoise", "in", "-o", "out", status=1)
    assert [entry["input"] for entry in report["files"] if entry["status"] != "failed"] == []
    assert list((windrow.folder / "out").iterdir()) == []


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.98])
def test_a_truncated_file_is_an_error(windrow, photo, tmp_path, kept):
    for path in write_variants(photo, tmp_path / "in"):
        data = path.read_bytes()
        path.write_bytes(data[: int(len(data) * kept)])
    assert_all_fail(windrow)


def test_a_bad_file_among_others_gets_its_own_cause(windrow, photo, tmp_path):
    def errors(*arguments):
        report = windrow.report("denoise", *arguments, "-o", "out/", status=1)
        return [entry.get("error") for entry in report["files"]]

    paths = write_variants(photo, tmp_path / "in")
    for path in paths:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    alone = [errors(path)[0] for path in paths]
    assert any(error.endswith("JPEG: premature end of JPEG image") for error in alone)
    for threads in (1, 8):
        assert errors(*paths, "--threads", threads) == alone


def test_a_file_with_a_damaged_middle_is_an_error(windrow, photo, tmp_path):
    checked = {"png", "jpg", "progressive", "jpeg", "lzw", "strips", "gif"}
    for path in write_variants(photo, tmp_path / "in"):
        data = path.read_bytes()
        middle = len(data) // 2
        path.write_bytes(data[:middle] + b"\xff\xd3" * 100 + data[middle + 200 :])
        if path.stem not in checked:  # Their formats cannot tell damage from pixels.
            path.unlink()
    assert_all_fail(windrow)


def test_a_damaged_jpeg_tile_is_an_error(windrow, shared_data, tmp_path):
    data = (shared_data / "formats/tiff_tiled_ycbcr_jpeg_2x2_sampling.tif").read_bytes()
    (tmp_path / "a.tif").write_bytes(data[:5000] + b"\xff\xd9" + data[5002:])
    assert "tile 0 cannot be decoded" in windrow.error("denoise", "a.tif", "-o", "b.png")


def test_a_jpeg_that_ends_early_in_its_last_rows_is_an_error(windrow, photo, tmp_path):
    Image.fromarray(photo[:96]).save(tmp_path / "a.jpg", subsampling=0)
    data = (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(data[:-100] + data[-2:])
    assert "premature end" in windrow.error("denoise", "a.jpg", "-o", "b.png")


def test_harmless_faults_in_a_jpeg_header_are_let_pass(decode, photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "a.jpg")
    data = (tmp_path / "a.jpg").read_bytes()
    tables = data.index(b"\xff\xdb")
    (tmp_path / "padded.jpg").write_bytes(data[:tables] + b"\0\0" + data[tables:])
    spectral_end = data.index(b"\xff\xda") + 12
    (tmp_path / "phone.jpg").write_bytes(data[:spectral_end] + b"\0" + data[spectral_end + 1 :])
    for name in ("padded.jpg", "phone.jpg"):
        np.testing.assert_array_equal(decode(name), independent_decode(tmp_path / "a.jpg")[..., :3])


def write_huge_header(photo, path, side):
    """A small file that claims to be `side` pixels square."""
    Image.fromarray(photo).save(path)
    data = bytearray(path.read_bytes())
    if path.suffix == ".png":
        struct.pack_into(">II", data, 16, side, side)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif path.suffix == ".jpg":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    elif path.suffix == ".bmp":
        struct.pack_into("<ii", data, 18, side, -side)
    elif path.suffix == ".gif":
        struct.pack_into("<HH", data, 6, side, side)
    elif path.suffix == ".ppm":
        data = data.replace(b"150 100", b"%d %d" % (side, side), 1)
    path.write_bytes(data)
    if path.suffix == ".tif":
        with tifffile.TiffFile(path, mode="r+") as tiff:
            for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                tiff.pages[0].tags[tag].overwrite(side)


@pytest.mark.parametrize("extension", ["png", "jpg", "bmp", "gif", "ppm", "tif"])
def test_a_huge_picture_is_refused_from_its_header(windrow, photo, tmp_path, extension):
    write_huge_header(photo, tmp_path / f"a.{extension}", 30_000)
    message = windrow.error("segment", f"a.{extension}", "-o", "b.npy")
    assert "30000x30000 is more than the limit of 500000000 pixels" in message
    assert "--max-pixels" in message


def test_max_pixels_moves_the_limit(windrow, photo_file):
    assert "150x100" in windrow.error("denoise", photo_file, "-o", "b.png", "--max-pixels", 14_999)
    windrow("denoise", photo_file, "-o", "b.png", "--max-pixels", 15_000)
