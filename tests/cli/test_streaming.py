"""Images that go through the commands block by block. They are just large enough for that."""

import csv
import json
import os
import pty
import subprocess

import numpy as np
import pytest
import shapely
import tifffile
from numpy.testing import assert_array_equal
from scipy import ndimage
from test_peak_memory import peak_bytes

import windrow as wr

HEIGHT, WIDTH = 4400, 7700
UTM_18N = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32618)
PLACE = [
    (33550, "d", 3, (30, 30, 0)),
    (33922, "d", 6, (0, 0, 0, 500_000, 4_100_000, 0)),
    (34735, "H", 16, UTM_18N),
]
ON_CPU = ("--mode", "cpu")


def repeated(patch):
    reps = (HEIGHT // len(patch) + 1, WIDTH // patch.shape[1] + 1, 1)[: patch.ndim]
    return np.ascontiguousarray(np.tile(patch, reps)[:HEIGHT, :WIDTH])


@pytest.fixture(scope="module")
def scene():
    """One band that never is 0, but for a corner."""
    noise = ndimage.gaussian_filter(np.random.default_rng(0).random((701, 907)), 6, mode="wrap")
    samples = repeated(np.uint8(1 + 254 * (noise - noise.min()) / np.ptp(noise)))
    samples[:300, :500] = 0
    return samples


@pytest.fixture(scope="module")
def tiled(scene, tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "tiled.tif"
    tifffile.imwrite(path, scene, tile=(512, 512), extratags=[*PLACE, (42113, "s", 0, "0")])
    return path


def sparse(path, width, height):
    """A TIFF of any size, in which only one tile is stored."""
    tiles = [np.ones((1024, 1024), "u1")] + [None] * (-(-width // 1024) * -(-height // 1024) - 1)
    tifffile.imwrite(path, iter(tiles), shape=(height, width), dtype="u1", tile=(1024, 1024))


def read_tiled(path, is_map=False):
    with tifffile.TiffFile(path) as file:
        assert file.pages[0].is_tiled
        if is_map:
            assert [file.pages[0].tags[tag].value for tag, *_ in PLACE] == [t[3] for t in PLACE]
        return file.asarray()


def test_segment_gives_every_output_without_seams(windrow, scene, tiled, tmp_path):
    outputs = ("-o", "labels.tif", "--overlay", "a.tif", "--mean", "b.tif", "--table", "c.json")
    report = windrow.report("segment", tiled, "--size", 40, *outputs, *ON_CPU)["files"][0]
    assert report["blocks"] == 2
    labels = read_tiled(tmp_path / "labels.tif", is_map=True)
    assert_array_equal(labels != 0, scene != 0)
    boundaries = np.mean(labels[:, 1:] != labels[:, :-1], axis=0)
    assert boundaries[4096 - 1] < 1.5 * boundaries.mean()  # Where the blocks meet.
    assert wr.connected_components(labels, device="cpu").count == report["regions"]

    table = json.loads((tmp_path / "c.json").read_text())
    stats = wr.region_stats(labels, scene, device="cpu")
    assert len(table) == report["regions"]
    assert stats.area.min() > 0
    assert_array_equal([row["area"] for row in table], stats.area)
    assert np.abs([row["mean"] for row in table] - stats.mean).max() < 1e-3
    edges = wr.region_adjacency(labels, device="cpu").edges
    assert sum(len(row["neighbors"]) for row in table) == 2 * len(edges)
    means = wr.mean_colors(labels, scene, device="cpu")
    assert np.mean(read_tiled(tmp_path / "b.tif", is_map=True) != means) < 1e-4
    lines = wr.draw_boundaries(labels, wr.masked(scene, scene), color=(255, 255, 1), device="cpu")
    assert_array_equal(read_tiled(tmp_path / "a.tif", is_map=True), np.asarray(lines))


def test_strips_and_a_masks_file_give_the_labels_of_tiles(windrow, scene, tiled, tmp_path):
    strips = {"compression": "zlib", "compressionargs": {"level": 0}}
    tifffile.imwrite(tmp_path / "strip.tif", scene, rowsperstrip=HEIGHT, **strips)
    tifffile.imwrite(tmp_path / "mask.tif", scene, rowsperstrip=7, **strips)
    flags = ("--count", 100, *ON_CPU)
    windrow("segment", tiled, "-o", "a.tif", *flags)
    report = windrow.report("segment", "strip.tif", "--mask", "mask.tif", "-o", "b.tif", *flags)
    assert report["files"][0]["regions"] == pytest.approx(100, rel=0.25)
    assert_array_equal(read_tiled(tmp_path / "b.tif"), read_tiled(tmp_path / "a.tif"))


def test_objects_are_those_of_the_whole(windrow, tmp_path):
    seeds = np.random.default_rng(0).random((701, 907)) < 1e-4
    cells = repeated(np.uint8(ndimage.distance_transform_edt(~seeds) < 12) * 150 + 20)
    tifffile.imwrite(tmp_path / "in.tif", cells, extratags=PLACE)
    flags = ("objects", "in.tif", "--diameter", 24, *ON_CPU)
    windrow(*flags, "-o", "whole.npy", "--table", "whole.csv")
    windrow(*flags, "-o", "a.tif", "--table", "a.csv", "--polygons", "a.geojson")
    whole = wr.connected_components(np.load(tmp_path / "whole.npy"), device="cpu")
    assert_array_equal(read_tiled(tmp_path / "a.tif", is_map=True), whole.labels)

    def shapes(name):
        with open(tmp_path / name) as file:
            return sorted((row["area"], row["perimeter"]) for row in csv.DictReader(file))

    assert shapes("a.csv") == shapes("whole.csv")
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert len(features) == whole.count > 3000
    for feature in features:
        assert (
            shapely.geometry.shape(feature["geometry"]).area == 900 * feature["properties"]["area"]
        )


def test_denoise_of_bands_is_that_of_the_whole_with_progress(windrow, scene, tmp_path):
    samples = scene.astype(np.int16)
    samples[:, -500:] *= 3  # Only the last block has the whole range.
    tifffile.imwrite(tmp_path / "in.tif", samples)
    screen, terminal = pty.openpty()
    command = [windrow.path, "denoise", "in.tif", "-o", "a.tif", "--radius", "1", *ON_CPU]
    subprocess.run(command, cwd=tmp_path, stderr=terminal, check=True)
    assert "denoising [------------------------] 0/2 blocks" in os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    expected = wr.denoise(wr.bands(samples), radius=1, device="cpu")
    assert_array_equal(read_tiled(tmp_path / "a.tif"), expected)


def test_channels_keep_their_names_and_the_size_of_a_pixel(windrow, scene, tmp_path):
    metadata = {"axes": "CYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25}
    metadata["Channel"] = {"Name": ["DAPI", "GFP"]}
    tifffile.imwrite(tmp_path / "in.ome.tif", np.stack([scene, scene]), metadata=metadata)
    windrow("denoise", "in.ome.tif", "-o", "a.tif", "--median", 0, "--radius", 0, *ON_CPU)
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert file.pages[0].is_tiled
        assert file.pages[0].resolution == (50_800, 101_600)
        assert ">GFP<" in file.pages[0].tags["GDAL_METADATA"].value


def test_memory_does_not_grow_with_the_image(windrow, tmp_path):
    shape = (18_000, 30_000)  # More than may be read whole.
    sparse(tmp_path / "in.tif", *shape)
    peak = peak_bytes(windrow, "denoise", "in.tif", "-o", "a.tif", "--radius", "0", *ON_CPU)
    assert peak < 0.6 * np.prod(shape)


def write_slide(path, pixels):
    """As Aperio's scanners do."""
    text = "Aperio Image Library v12\n|AppMag = 20|MPP = 0.5"
    tifffile.imwrite(path, pixels, tile=(224, 224), description=text, metadata=None)


def test_a_slide_is_read_in_blocks_or_whole(windrow, photo, tmp_path):
    pixels = repeated(photo)
    write_slide(tmp_path / "large.svs", pixels)
    write_slide(tmp_path / "small.svs", photo)
    plain = ("--median", 0, "--radius", 0, *ON_CPU)
    windrow("denoise", "large.svs", "small.svs", "-o", "out", *plain)
    assert_array_equal(read_tiled(tmp_path / "out/large.tif"), pixels)
    assert_array_equal(tifffile.imread(tmp_path / "out/small.tif"), photo)
    with tifffile.TiffFile(tmp_path / "out/large.tif") as file:
        assert file.pages[0].resolution == (50_800, 50_800)
    windrow("denoise", "small.svs", "-o", "green.npy", "--bands", 2, *plain)
    assert_array_equal(np.load(tmp_path / "green.npy"), photo[..., 1])
    os.truncate(tmp_path / "large.svs", pixels.size // 3)
    result = windrow("denoise", "large.svs", "-o", "a.tif", *plain, status=1)
    assert "large.svs: the slide cannot be read" in result.stderr
    assert not (tmp_path / "a.tif").exists()


@pytest.mark.parametrize(
    ("side", "flags", "words"),
    [
        (30_000, "segment -o a.npy", "500000000 pixels, which --max-pixels moves. It could be"),
        (30_000, "segment -o a.tif --overlay b.jpg", "but --overlay is .jpg and not .tif"),
        (30_000, "segment -o a.tif --merge-count 9", "but merging takes the whole image"),
        (30_000, "segment --polygons a.geojson --simplify 1", "but --simplify takes the whole"),
        (30_000, "objects -o a.tif --diameter 300", "but with objects 300 pixels across"),
        (30_000, "denoise -o a.tif --max-pixels 800000000", "limit of 800000000 pixels"),
        (6_000, "denoise -o a.tif --max-pixels 1000", "limit of 1000 pixels"),
        (300_000, "denoise -o a.tif", "limit of 50000000000 pixels, which --max-pixels moves"),
    ],
)
def test_refusals_name_the_cause(windrow, tmp_path, side, flags, words):
    sparse(tmp_path / "in.tif", side, side)
    assert words in windrow.error(*flags.split(), "in.tif")


def test_what_cannot_be_streamed_is_read_whole_if_it_may_be(windrow, tiled):
    flags = ("-o", "a.tif", "--merge-count", 5, "--iterations", 1, *ON_CPU)
    report = windrow.report("segment", tiled, *flags)["files"][0]
    assert report["notes"] == ["it was read whole, since merging takes the whole image"]
    assert report["regions"] == 5
