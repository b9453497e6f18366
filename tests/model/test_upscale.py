"""windrow upscale, with models small enough to state in NumPy, and two real ones."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from scipy import ndimage
from skimage import data, metrics
from tiny_models import doubler, foreign, needs_multiple, noise, repeated, resize, step, write_model


def grey_video(width, height, frames):
    frame = b"FRAME\n" + bytes([128]) * (width * height * 3 // 2)
    return f"YUV4MPEG2 W{width} H{height} F25:1 C420\n".encode() + frame * frames


@pytest.fixture
def upscale(windrow, tmp_path):
    def run(picture, model, *options):
        colour = picture.ndim == 3 and picture.shape[2] >= 3
        alpha = ["unassalpha"] if picture.ndim == 3 and picture.shape[2] % 2 == 0 else None
        photometric = "rgb" if colour else "minisblack"
        tifffile.imwrite(tmp_path / "in.tif", picture, photometric=photometric, extrasamples=alpha)
        windrow("upscale", "in.tif", "-o", "out.tif", "--model", model, *options)
        return tifffile.imread(tmp_path / "out.tif")

    return run


@pytest.mark.parametrize(
    ("shape", "dtype", "scales"),
    [
        (("n", "h", "w", 3), "float32", (1, 3, 3, 1)),
        (("n", "a", "b", "c"), "float32", (1, 1, 2, 2)),
        (("n", 3, "h", "w"), "float16", (1, 1, 2, 2)),
        ((1, "h", "w", 3), "uint8", (1, 2, 2, 1)),
        ((4, 3, 20, 28), "float32", (1, 1, 4, 4)),
        ((1, 1, "h", "w"), "float32", (1, 1, 1, 1)),
    ],
)
def test_reads_layout_type_size_and_scale_from_the_model(upscale, tmp_path, shape, dtype, scales):
    model = write_model(tmp_path / "m.onnx", [resize(*scales)], shape, dtype)
    picture = noise(45, 70, 3)
    result = upscale(picture, model, "--batch-size", 3)
    assert np.array_equal(result, repeated(picture, scales[2]))


@pytest.mark.parametrize("mode", ["cpu", "gpu"])
@pytest.mark.parametrize("blend", ["trim", "gaussian"])
def test_tiles_leave_no_trace(upscale, tmp_path, mode, blend):
    picture = noise(37, 61, 3, dtype=np.uint16)
    options = ["--tile", 21, "--overlap", 4, "--blend", blend, "--mode", mode]
    assert np.array_equal(upscale(picture, doubler(tmp_path), *options), repeated(picture))


def test_overlap_gives_a_filter_its_context(upscale, tmp_path):
    blur = step("AveragePool", kernel_shape=[5, 5], pads=[2, 2, 2, 2])
    picture = noise(40, 50, 3)
    result = upscale(picture, write_model(tmp_path / "m.onnx", [blur]), "--tile=32", "--overlap=2")
    expected = ndimage.uniform_filter(picture.astype(float), (5, 5, 1), mode="nearest")
    assert np.abs(result - expected).max() < 0.5


def test_range_mean_and_channel_order_reach_the_model(upscale, tmp_path):
    add = step("Add", np.float32([5, 0, 0]).reshape(3, 1, 1))
    picture = noise(9, 9, 3) // 2
    options = ["--range", 255, "--mean", 100, "--deviation", 2, "--swap-red-blue"]
    model = write_model(tmp_path / "m.onnx", [step("Mul", np.float32(-1)), add])
    assert np.array_equal(upscale(picture, model, *options), 200 - picture + [0, 0, 10])
    options = ["--range", 255, "--mean", "110,100,90", "--deviation", "3,2,1", "--swap-red-blue"]
    assert np.array_equal(upscale(picture, model, *options), [180, 200, 235] - picture)


@pytest.mark.parametrize("flags", [[], ["--multiple", 8], ["--multiple", 3]])
def test_pads_to_the_multiple_that_a_model_needs(upscale, tmp_path, flags):
    model = write_model(tmp_path / "m.onnx", needs_multiple(8))
    picture = noise(50, 50, 3)
    assert np.array_equal(upscale(picture, model, "--tile", 43, "--overlap", 2, *flags), picture)


@pytest.mark.parametrize("picture", [noise(1, 1), noise(20, 9, dtype=np.uint16)])
def test_grey_stays_grey(upscale, tmp_path, picture):
    result = upscale(picture, doubler(tmp_path))
    assert result.dtype == picture.dtype
    assert np.array_equal(result, repeated(picture))


def test_floats_are_not_clamped(upscale, tmp_path):
    picture = noise(8, 8, 3).astype(np.float32) / 64 - 1
    assert np.array_equal(upscale(picture, doubler(tmp_path)), repeated(picture))


@pytest.mark.parametrize("channels", [2, 4])
def test_alpha_is_enlarged_and_hidden_colour_stays_hidden(upscale, tmp_path, channels):
    y, x = np.mgrid[:40, :48]
    alpha = np.clip((14 - np.hypot(x - 24, y - 20)) * 128, 0, 255).astype(np.uint8)
    picture = np.dstack([np.where(alpha > 0, 200, 0).astype(np.uint8)] * (channels - 1) + [alpha])
    result = upscale(picture, doubler(tmp_path), "--tile", 32, "--overlap", 4)
    cubic = Image.fromarray(alpha.astype(np.float32)).resize((96, 80), Image.Resampling.BICUBIC)
    assert np.abs(result[..., -1] - np.clip(cubic, 0, 255)).max() < 0.51
    assert np.all(result[result[..., -1] > 0, :-1] == 200)


def test_keeps_the_colour_profile(windrow, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(noise(8, 8, 3)).save(tmp_path / "in.png", icc_profile=profile)
    windrow("upscale", "in.png", "-o", "out.png", "--model", doubler(tmp_path))
    with Image.open(tmp_path / "out.png") as result:
        assert result.info["icc_profile"] == profile


@pytest.mark.parametrize(
    ("steps", "flags", "runtime", "notes"),
    [
        ([], ["--mode", "cpu"], "onnxruntime", ""),
        ([], ["--mode", "gpu"], "windrow", ""),
        ([], ["--mode", "gpu", "--provider", "cpu"], "onnxruntime", ""),
        ([foreign()], ["--mode", "gpu"], "onnxruntime", "Shrink"),
        ([foreign()], [], "onnxruntime", "Shrink"),
        ([], ["--mode", "cpu", "--precision", "f16"], "onnxruntime", "did not run in f16"),
    ],
)
def test_reports_what_ran_the_model(windrow, tmp_path, steps, flags, runtime, notes):
    picture = noise(50, 70, 3)
    Image.fromarray(picture).save(tmp_path / "in.png")
    model = write_model(tmp_path / "m.onnx", [*steps, resize(1, 1, 2, 2)])
    flags = [*flags, "--model", model, "--tile", 48, "--overlap", 4]
    (result,) = windrow.report("upscale", "in.png", "-o", "out.png", *flags)["files"]
    assert np.array_equal(Image.open(tmp_path / "out.png"), repeated(picture))
    assert (result["model_runtime"], result["tiles"]) == (runtime, 4)
    assert (result["tile_width"], result["tile_height"]) == (48, 48)
    assert 0 < result["model_seconds"] < result["upscale_seconds"]
    assert [notes in note for note in result.get("notes", [])] == [True] * bool(notes)


def test_a_video_reports_its_runtime_and_each_note_once(windrow, tmp_path):
    (tmp_path / "in.y4m").write_bytes(grey_video(32, 16, frames=3))
    model = write_model(tmp_path / "m.onnx", [foreign(), resize(1, 1, 2, 2)])
    report = windrow.report("upscale", "in.y4m", "-o", "out.mkv", "--model", model)
    (result,) = report["files"]
    assert (result["model_runtime"], result["frames"]) == ("onnxruntime", 3)
    assert sum("Shrink" in note for note in result["notes"]) == 1


@pytest.mark.parametrize(("scale", "size"), [(1.5, (50, 32)), (0.01, (1, 1)), (3, (99, 63))])
def test_scale_gives_any_size_and_keeps_the_printed_size(windrow, tmp_path, scale, size):
    picture = Image.fromarray(noise(21, 33, 3) // 2 + 64)
    picture.save(tmp_path / "in.tif", dpi=(330, 210))
    windrow("upscale", "in.tif", "-o", "out.tif", "--model", doubler(tmp_path), "--scale", scale)
    expected = Image.fromarray(repeated(np.asarray(picture))).resize(size, Image.Resampling.LANCZOS)
    with Image.open(tmp_path / "out.tif") as result:
        assert result.size == size
        assert np.abs(np.int16(result) - expected).max() <= 1
        assert np.allclose(np.float64(result.info["dpi"]), np.multiply(size, 10))


@pytest.mark.parametrize("raster_type", [1, 2], ids=["areas", "points"])
def test_a_scene_keeps_its_bands_ground_and_nodata(windrow, tmp_path, raster_type):
    samples = np.dstack([noise(12, 10, 3), noise(12, 10, 2)]).astype("i2") - 99
    samples[:4] = -9999
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, raster_type, 3072, 0, 1, 32618)
    tags = [(33550, "d", 3, (30, 20, 0)), (33922, "d", 6, (0, 0, 0, 5000, 8000, 0))]
    tags += [(34735, "H", len(keys), keys), (42113, "s", 0, "-9999")]
    layout = {"photometric": "minisblack", "planarconfig": "contig"}
    tifffile.imwrite(tmp_path / "in.tif", samples, extratags=tags, **layout)
    windrow("upscale", "in.tif", "-o", "out.tif", "--model", doubler(tmp_path))
    with tifffile.TiffFile(tmp_path / "out.tif") as result:
        np.testing.assert_array_equal(result.asarray(), repeated(samples), strict=True)
        written = result.pages[0].tags
        assert (written[34735].value, written[42113].value) == (keys, "-9999")
        assert written[33550].value == (15, 10, 0)
        # A point is the centre of the first pixel, which moves towards the corner.
        assert written[33922].value[3:5] == ((5000, 8000) if raster_type == 1 else (4992.5, 8005))


@pytest.mark.parametrize(
    ("source", "flags", "words"),
    [
        ("in.png", [], "the result would be 81920x46080"),
        ("in.png", ["--scale", 1], "before it is resized"),
        ("in.png", ["--scale", 1000, "--max-pixels", 10**10], "past the limit of 10000000000"),
        ("in.y4m", [], "the result would be 81920x46080"),
    ],
)
def test_holds_the_output_to_the_pixel_limit(windrow, tmp_path, source, flags, words):
    Image.new("L", (1280, 720)).save(tmp_path / "in.png")
    (tmp_path / "in.y4m").write_bytes(grey_video(1280, 720, frames=1))
    model = write_model(tmp_path / "m.onnx", [resize(1, 1, 64, 64)])
    output = "out.png" if source == "in.png" else "out.mkv"
    line = windrow.error("upscale", source, "-o", output, "--model", model, *flags)
    assert words in line
    assert line.count("--max-pixels") == 1


@pytest.mark.parametrize(
    ("steps", "shape", "words"),
    [
        ([step("Identity")], ("n", 10), "not an image-to-image model"),
        ([step("Identity")], ("n", 7, "h", "w"), "1 or 3 channels"),
        ([step("GlobalAveragePool")], None, "not an image-to-image model"),
        ([step("Flatten")], None, "not an image-to-image model"),
        ([resize(1, 1, 1.5, 1.5)], None, "whole scale"),
        ([resize(1, 1, 2, 3)], None, "whole scale"),
        ([step("Resize", None, None, np.int64([1, 3, 192, 192]))], None, "and (1, 3, 192, 192)"),
        ([resize(1, 1, 0.5, 0.5)], None, "whole scale"),
        ([resize(1, 1, 0.5, 0.5)], (1, 3, 64, 64), "whole scale"),
        ([resize(1, 1, 1.5, 1.5)], (1, 3, 64, 64), "whole scale"),
        ([step("Pad", np.int64([0, 0, 32, 32] * 2))], None, "must have the shape"),
        ([step("Sub", np.float32(0.1)), step("Sqrt")], None, "NaN"),
    ],
)
def test_refuses_an_unusable_model_and_keeps_the_old_output(windrow, tmp_path, steps, shape, words):
    Image.fromarray(noise(70, 70, 3)).save(tmp_path / "in.png")
    (tmp_path / "out.png").write_text("old")
    model = write_model(tmp_path / "m.onnx", steps, shape or ("n", 3, "h", "w"))
    assert words in windrow.error("upscale", "in.png", "-o", "out.png", "--model", model)
    assert (tmp_path / "out.png").read_text() == "old"


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--model", "absent.onnx"], 1, "absent.onnx"),
        (["--model", "in.png"], 1, "cannot load the model"),
        (["--model", "double.onnx", "--tile", 32], 2, "leaves no stride"),
        (["--model", "double.onnx", "--provider", "abacus"], 2, "cpu"),
        (["--model", "double.onnx", "--provider-options", "a=b"], 2, "takes no options"),
        (["--model", "double.onnx", "--batch-size", 0], 2, "at least 1"),
        (["--model", "double.onnx", "--tile", 0], 2, "at least 1"),
        (["--model", "double.onnx", "--scale", 0], 2, "above 0"),
        (["--model", "double.onnx", "--precision", "f8"], 2, "f16"),
        ([], 2, "--model"),
    ],
)
def test_names_a_wrong_option(windrow, tmp_path, options, status, words):
    Image.fromarray(noise(8, 8, 3)).save(tmp_path / "in.png")
    doubler(tmp_path)
    assert words in windrow.error("upscale", "in.png", "-o", "out.png", *options, status=status)


def test_waifu2x_in_tiles_equals_the_whole_picture(upscale, shared_data):
    model = shared_data / "models/waifu2x_upconv7_photo_x2.onnx"
    picture = data.astronaut()[60:110, 180:240]
    whole = upscale(picture, model, "--tile", 1024, "--overlap", 0)
    assert np.array_equal(upscale(picture, model, "--tile", 40, "--overlap", 7), whole)
    assert not np.array_equal(upscale(picture, model, "--tile", 40, "--overlap", 2), whole)


def test_rlfn_beats_bicubic_and_survives_small_inputs(upscale, shared_data):
    model = shared_data / "models/rlfn_s_x2.onnx"
    truth = data.astronaut()[40:168, 160:288]
    small = Image.fromarray(truth).resize((64, 64), Image.Resampling.BICUBIC)
    cubic = np.asarray(small.resize((128, 128), Image.Resampling.BICUBIC))
    score = metrics.peak_signal_noise_ratio
    assert score(truth, upscale(np.asarray(small), model)) > score(truth, cubic) + 1
    assert upscale(truth[:8, :8], model, "--tile", 8, "--overlap", 0).shape == (16, 16, 3)


@pytest.mark.parametrize(("dtype", "scale"), [(np.uint8, 8), (np.int16, 5.3)])
def test_a_streamed_result_is_that_of_the_whole(windrow, tmp_path, dtype, scale):
    samples = np.kron(noise(150, 160), np.ones((5, 5), dtype)).astype(dtype)
    samples[:, 400:] //= 8
    tags = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0,) * 6), (42113, "s", 0, "0")]
    tifffile.imwrite(tmp_path / "in.tif", samples, extratags=tags)
    model = write_model(tmp_path / "x8.onnx", [resize(1, 1, 8, 8)], ("n", 1, "h", "w"))
    flags = ("upscale", "in.tif", "--model", model, "--scale", scale, "--mode", "cpu")
    assert windrow.report(*flags, "-o", "a.tif")["files"][0]["blocks"] > 1
    windrow(*flags, "-o", "whole.npy")
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert file.pages[0].tags[33550].value[0] == pytest.approx(30 / scale)
        found = file.asarray()
    whole = np.load(tmp_path / "whole.npy")
    shown = found != 0
    assert shown.mean() > 0.9
    assert np.abs(found[shown].astype(np.int16) - whole[shown]).max() <= 1
    assert "past the limit of 9000000" in windrow.error(
        *flags, "-o", "b.tif", "--max-pixels", 9_000_000
    )
