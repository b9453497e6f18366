"""windrow segment and denoise, from files to files."""

import csv
import json

import numpy as np
import pytest
import skimage.measure
import tifffile
from PIL import Image
from scipy import ndimage
from scorers import superpixels

MODES = [
    ("--mode", "cpu", "--threads", 1),
    ("--mode", "cpu", "--threads", 2),
    ("--mode", "gpu"),
    ("--mode", "hybrid"),
    ("--mode", "auto"),
]


@pytest.fixture
def segment(windrow):
    """The labels of a file."""

    def segment(source, *flags):
        windrow("segment", source, "-o", "labels.npy", *flags)
        return np.load(windrow.folder / "labels.npy")

    return segment


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def assert_dense_and_connected(labels):
    assert np.unique(labels[labels > 0]).size == labels.max()
    assert skimage.measure.label(labels, connectivity=1).max() == labels.max()


def results_in_every_mode(windrow, arguments, outputs):
    results = set()
    for mode in MODES:
        (entry,) = windrow.report(*arguments, *mode)["files"]
        assert (entry["device"]["kind"] != "cpu") == (mode[1] in ("gpu", "hybrid"))
        results.add(tuple((windrow.folder / name).read_bytes() for name in outputs))
    return results


@pytest.mark.parametrize("method", ["adaptive", "slic"])
def test_every_output_is_the_same_bytes_in_every_mode(windrow, photo_file, method):
    outputs = {"-o": "a.npy", "--overlay": "b.png", "--mean": "c.png", "--table": "d.csv"}
    arguments = ["segment", photo_file, "--method", method, "--denoise", "--count", 60]
    arguments += ["--merge", 8, *(word for pair in outputs.items() for word in pair)]
    assert len(results_in_every_mode(windrow, arguments, outputs.values())) == 1


def test_merging_by_variance_is_the_same_bytes_in_every_mode(windrow, photo_file, tmp_path):
    arguments = ["segment", photo_file, "--count", 60, "--oversample", 4, "--merge-count", 11]
    assert len(results_in_every_mode(windrow, [*arguments, "-o", "a.npy"], ["a.npy"])) == 1
    assert np.load(tmp_path / "a.npy").max() == 11


def test_denoising_is_the_same_bytes_in_every_mode(windrow, photo_file):
    arguments = ("denoise", photo_file, "-o", "a.png")
    assert len(results_in_every_mode(windrow, arguments, ["a.png"])) == 1


def test_denoising_flags_reach_their_filters(windrow, photo, photo_file, tmp_path):
    def denoise(*flags):
        windrow("denoise", photo_file, "-o", "a.npy", *flags)
        return np.load(tmp_path / "a.npy")[2:-2, 2:-2]

    median = ndimage.median_filter(photo, size=(5, 5, 1))
    np.testing.assert_array_equal(denoise("--median", 5, "--radius", 0), median[2:-2, 2:-2])
    # With no regard for colour, the bilateral filter is a Gaussian blur.
    blur = ndimage.gaussian_filter(photo.astype(float), (1.5, 1.5, 0), radius=(2, 2, 0))
    flags = ("--median", 0, "--radius", 2, "--sigma-space", 1.5, "--sigma-color", 1e5)
    np.testing.assert_allclose(denoise(*flags), blur[2:-2, 2:-2], atol=1)


def test_denoise_does_what_the_denoise_command_does(windrow, segment, photo_file):
    windrow("denoise", photo_file, "-o", "smooth.png", "--median", 5)
    np.testing.assert_array_equal(segment(photo_file, "--median", 5), segment("smooth.png"))


def test_each_option_changes_the_labels(segment, photo_file):
    slic = ("--method", "slic")
    variants = [(), ("--denoise",), ("--range", "0,100"), ("--merge", 20), slic]
    variants += [(*m, *o) for m in ((), slic) for o in (("--iterations", 1), ("--compactness", 40))]
    variants += [(*slic, "--color-space", "rgb"), ("--oversample", 3)]
    variants += [("--merge-count", 9), ("--merge-count", 9, "--merge-method", "color")]
    results = [segment(photo_file, "--size", 12, *flags) for flags in variants]
    for labels in results:
        assert_dense_and_connected(labels)
    assert len({labels.tobytes() for labels in results}) == len(variants)
    assert results[0].max() == pytest.approx(150 * 100 / 12**2, rel=0.15)


def test_a_leading_zero_is_not_octal(segment, photo_file):
    assert segment(photo_file, "--count", "0100", "--merge-count", "010").max() == 10


@pytest.mark.parametrize("flags", [(), ("--denoise", "--merge", 12), ("--merge-count", 9)])
def test_depth_and_range_do_not_change_the_labels(segment, photo, tmp_path, flags):
    assert (photo.min(), photo.max()) == (0, 255)
    pictures = {
        "8.tif": photo,
        "16.tif": photo * np.uint16(257),
        "12-of-16.tif": photo * np.uint16(16),
        "offset.tif": photo * np.uint16(4) + np.uint16(28000),
        "offset-float.tif": photo * np.float32(0.1 / 255) + np.float32(0.6),
        "float.tif": photo / np.float32(255),
        "kelvin.tif": photo * np.float32(100 / 255) + np.float32(200),
    }
    results = []
    for name, pixels in pictures.items():
        tifffile.imwrite(tmp_path / name, pixels, photometric="rgb")
        results.append(segment(name, "--count", 60, "--overlay", "seen.jpg", *flags))
        np.testing.assert_array_equal(results[-1], results[0], err_msg=name)
        assert abs(read(tmp_path / "seen.jpg")[..., 2].mean() - photo[..., 2].mean()) < 15, name


@pytest.mark.parametrize("flags", [("--merge", 10), ("--denoise",)])
def test_a_dark_picture_is_the_same_at_every_depth(segment, photo, tmp_path, flags):
    dark = photo // 5
    inside = np.indices(dark.shape[:2])[1] > 20
    np.save(tmp_path / "mask.npy", inside)
    results = set()
    for pixels in (dark, dark * np.uint16(257), dark / np.float32(255)):
        if "--merge" in flags:  # What the mask hides has no say.
            pixels[~inside] = 7
        tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb")
        labels = segment("a.tif", "--mask", "mask.npy", "--overlay", "seen.png", *flags)
        results.add(labels.tobytes())
        assert np.median(read(tmp_path / "seen.png")[inside][:, 2]) <= dark.max()
    assert len(results) == 1


def test_a_narrow_deep_picture_is_the_same_as_16_bits_and_floats(segment, photo, tmp_path):
    deep = photo.sum(2, dtype=np.uint16) + photo[..., 0] + np.uint16(28000)
    deep[0, :2] = 28000, 29020  # A quarter of the samples then lie halfway between two levels.
    tifffile.imwrite(tmp_path / "16.tif", deep)
    tifffile.imwrite(tmp_path / "float.tif", deep / np.float32(65535))
    flags = ("--denoise", "--merge", 10)
    np.testing.assert_array_equal(segment("16.tif", *flags), segment("float.tif", *flags))


@pytest.mark.parametrize(
    ("dtype", "low", "high"), [(np.uint16, 0, 4080), (np.uint16, 28000, 29020), ("f4", 200, 300)]
)
def test_denoising_suggests_a_range_and_follows_it(windrow, photo, tmp_path, dtype, low, high):
    level = (high - low) / 255
    pictures = {"8.tif": photo, "deep.tif": (photo * level + low).astype(dtype)}
    for name, pixels in pictures.items():
        tifffile.imwrite(tmp_path / name, pixels, photometric="rgb")
    windrow("denoise", "8.tif", "-o", "8.npy")
    command = ("denoise", "deep.tif", "-o", "deep.npy")
    assert f"try --range {low},{high}" in windrow(*command).stderr
    assert "--range" not in windrow(*command, "--range", f"{low},{high}").stderr
    levels = (np.load(tmp_path / "deep.npy") - low) / level
    np.testing.assert_allclose(levels, np.load(tmp_path / "8.npy"), atol=1.5)


def test_denoising_suggests_no_range_for_ordinary_pictures(windrow, photo, tmp_path):
    holed = photo / np.float32(255)
    holed[5, 5] = np.nan
    for pixels in (photo // 5, photo * np.uint16(256), photo // 5 * np.uint16(257), holed):
        tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb")
        assert "--range" not in windrow("denoise", "a.tif", "-o", "a.npy").stderr


@pytest.mark.parametrize("flags", [(), ("--denoise",), ("--denoise", "--range", "0,1")])
def test_nan_is_an_error_unless_it_is_masked(windrow, segment, photo, tmp_path, flags):
    grey = photo[..., 1] / np.float32(255)
    grey[10:20, 30:50] = np.nan
    tifffile.imwrite(tmp_path / "a.tif", grey)
    np.save(tmp_path / "mask.npy", np.isfinite(grey))
    assert "NaN" in windrow.error("segment", "a.tif", "-o", "b.npy", *flags)
    outputs = ("--overlay", "b.png", "--mean", "c.png", "--table", "d.json")
    labels = segment("a.tif", "--mask", "mask.npy", *outputs, *flags)
    np.testing.assert_array_equal(labels == 0, np.isnan(grey))


@pytest.mark.parametrize("dtype", ["u1", "i2"])
def test_what_a_mask_hides_is_not_spread_by_denoising(segment, photo, tmp_path, dtype):
    inside = np.random.default_rng(0).random(photo.shape[:2]) < 0.8
    np.save(tmp_path / "mask.npy", inside)
    results = []
    for hidden in (0, 255):
        samples = np.where(inside, photo[..., 1], hidden).astype(dtype)
        tifffile.imwrite(tmp_path / "a.tif", samples)
        results.append(segment("a.tif", "--mask", "mask.npy", "--denoise", "--count", 30))
    np.testing.assert_array_equal(*results)


def test_a_mask_may_be_an_image_an_array_or_transparency(segment, photo, photo_file, tmp_path):
    y, x = np.indices(photo.shape[:2])
    inside = np.hypot(x - 60, y - 50) < 40
    Image.fromarray(inside).save(tmp_path / "bits.png")
    Image.fromarray(inside.astype(np.uint8)).convert("RGB").save(tmp_path / "ones.tif")
    np.save(tmp_path / "bool.npy", inside)
    np.save(tmp_path / "wide.npy", np.asfortranarray(inside * 2**40))
    np.save(tmp_path / "float.npy", np.where(inside, 2, -0.0).astype(">f4"))
    Image.fromarray(np.dstack([photo, inside * np.uint8(255)])).save(tmp_path / "cut-out.png")

    expected = segment("cut-out.png", "--count", 30)
    np.testing.assert_array_equal(expected > 0, inside)
    for mask in ("bits.png", "ones.tif", "bool.npy", "wide.npy", "float.npy"):
        np.testing.assert_array_equal(segment(photo_file, "--count", 30, "--mask", mask), expected)


def test_a_mask_that_does_not_fit_is_an_error(windrow, photo_file, tmp_path):
    command = ("segment", photo_file, "-o", "a.npy", "--mask", "mask.npy")
    np.save(tmp_path / "mask.npy", np.ones((33, 44), bool))
    message = windrow.error(*command)
    assert all(size in message for size in ("33", "44", "100", "150"))
    (tmp_path / "mask.npy").write_bytes((tmp_path / "mask.npy").read_bytes()[:-1])
    assert "cut short" in windrow.error(*command)
    np.save(tmp_path / "mask.npy", np.ones((2, 100, 150), bool))
    assert "(2, 100, 150)" in windrow.error(*command)


def test_a_mask_that_hides_everything_gives_no_regions(segment, photo_file, tmp_path):
    np.save(tmp_path / "mask.npy", np.zeros((100, 150), bool))
    outputs = ("--table", "a.json", "--mean", "a.png", "--merge", 5)
    assert not segment(photo_file, "--mask", "mask.npy", *outputs).any()
    assert json.loads((tmp_path / "a.json").read_text()) == []


def test_a_folder_of_masks_is_matched_by_stem(windrow, photo, tmp_path):
    (tmp_path / "masks").mkdir()
    for name in ("left", "right", "bare"):
        Image.fromarray(photo).save(tmp_path / f"{name}.jpg")
    left = np.indices(photo.shape[:2])[1] < 70
    np.save(tmp_path / "masks/left.npy", left)
    Image.fromarray(~left).save(tmp_path / "masks/right.png")
    result = windrow("segment", ".", "-o", "out", "--mask", "masks", status=1)
    assert "no mask named bare" in result.stderr
    np.testing.assert_array_equal(np.load(tmp_path / "out/left.npy") > 0, left)
    np.testing.assert_array_equal(np.load(tmp_path / "out/right.npy") > 0, ~left)


def test_the_pictures_show_the_labels(segment, photo, photo_file, tmp_path):
    flags = ("--overlay", "a.png", "--mean", "b.png", "--boundary-color", "010203")
    labels = segment(photo_file, "--count", 40, "--denoise", *flags)
    edge = np.zeros(labels.shape, bool)
    edge[:, :-1] |= labels[:, :-1] != labels[:, 1:]
    edge[:-1] |= labels[:-1] != labels[1:]
    overlay = np.where(edge[..., None], (1, 2, 3), photo)
    np.testing.assert_array_equal(read(tmp_path / "a.png"), overlay)
    means = np.array([photo[labels == label].mean(0) for label in range(1, labels.max() + 1)])
    np.testing.assert_allclose(read(tmp_path / "b.png"), means[labels - 1], atol=0.501)


def test_the_table_describes_the_labels(segment, photo, photo_file, tmp_path):
    segment(photo_file, "--count", 40, "--table", "a.csv")
    labels = segment(photo_file, "--count", 40, "--table", "a.json")
    regions = json.loads((tmp_path / "a.json").read_text())
    header, *rows = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert [region["label"] for region in regions] == list(range(1, labels.max() + 1))

    pairs = [(labels[:, :-1], labels[:, 1:]), (labels[:-1], labels[1:])]
    for region, row in zip(regions, rows, strict=True):
        label = region["label"]
        y, x = np.nonzero(labels == label)
        across = [b[a == label] for pair in pairs for a, b in (pair, pair[::-1])]
        others = np.concatenate(across)
        neighbors, lengths = np.unique(others[others != label], return_counts=True)
        expected = {
            "label": label,
            "area": x.size,
            "centroid": [x.mean(), y.mean()],
            "bounds": [x.min(), y.min(), x.max() + 1, y.max() + 1],
            "mean": photo[y, x].mean(0),
            "variance": photo[y, x].var(0),
            "neighbors": neighbors,
            "border_lengths": lengths,
        }
        for name, value in expected.items():
            np.testing.assert_allclose(region[name], value, rtol=1e-5, err_msg=name)
        assert len(row) == len(header)
        numbers = [float(word) for cell in row for word in cell.split()]
        np.testing.assert_allclose(numbers, np.hstack(list(expected.values())), rtol=1e-5)


@pytest.mark.parametrize("size", [(1, 1), (1, 37), (37, 1)])
def test_tiny_pictures_work(segment, tmp_path, size):
    Image.linear_gradient("L").resize(size).save(tmp_path / "a.png")
    outputs = ("--overlay", "b.png", "--mean", "c.jpg", "--table", "d.csv")
    labels = segment("a.png", "--denoise", *outputs)
    assert labels.shape == size[::-1]
    assert_dense_and_connected(labels)


@pytest.mark.parametrize(
    ("flags", "most", "asa", "compactness"),
    [
        (("--method", "slic", "--count", 400), 410, 0.9540, 0.25),
        (("--count", 400), 410, 0.9610, 0.35),
        (("--count", 1000), 1025, 0.9715, 0.40),
        (("--oversample", 6, "--count", 400), 400, 0.9650, 0.33),
        (("--oversample", 6, "--count", 1000), 1000, 0.9732, 0.38),
        (("--count", 2500, "--merge-count", 100), 100, 0.9450, 0.26),
        (("--count", 2500, "--merge-count", 25), 25, 0.8920, 0.23),
    ],
    ids=["slic-400", "adaptive-400", "adaptive-1000", "over-400", "over-1000", "to-100", "to-25"],
)
def test_accuracy_on_bsds(windrow, shared_data, tmp_path, flags, most, asa, compactness):
    photos = sorted((shared_data / "bsds").glob("*.jpg"))
    report = windrow.report("segment", *photos, "-o", "labels", *flags)
    scores = superpixels.score_folder(shared_data / "bsds", tmp_path / "labels")
    assert scores["count"] <= most
    assert scores["asa"] >= asa
    assert scores["compactness"] >= compactness
    assert scores["disconnected"] == 0
    if "slic" not in flags:
        assert all(entry["regions"] == pytest.approx(flags[-1], 0.1) for entry in report["files"])


@pytest.mark.parametrize("folder", ["art", "signs"])
def test_few_labels_of_flat_graphics_are_slivers(windrow, shared_data, tmp_path, folder):
    pictures = [p for p in (shared_data / folder).glob("*.png") if "photo" not in p.name]
    windrow("segment", *pictures, "-o", "labels", "--count", 400)
    areas = [np.bincount(np.load(path).ravel())[1:] for path in (tmp_path / "labels").iterdir()]
    assert len(areas) == len(pictures)
    assert np.mean([np.mean(area < area.sum() / 400 / 4) for area in areas]) < 0.10
