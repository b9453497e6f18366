"""windrow objects, from files to files."""

import csv
import json

import numpy as np
import pytest
import shapely.geometry
import tifffile
from PIL import Image
from scorers.objects import f1
from skimage.measure import regionprops_table

# The first two touch.
CENTRES = np.array([(20, 20), (20, 35), (50, 24), (44, 62), (14, 70)])
RADIUS = 9


def balls(shape, centres, spacing=1):
    """Samples on a slope with noise, and the true labels."""
    places = np.moveaxis(np.indices(shape), 0, -1)[..., None, :] * spacing
    distances = np.linalg.norm(places - centres, axis=-1)
    truth = (distances.argmin(-1) + 1) * (distances.min(-1) <= RADIUS)
    noise = np.random.default_rng(0).normal(0, 8, shape)
    return np.uint16(300 + np.arange(shape[-1]) + 150 * (truth > 0) + noise), truth


@pytest.fixture
def cells(tmp_path):
    samples, truth = balls((66, 84), CENTRES)
    tifffile.imwrite(tmp_path / "cells.tif", samples)
    return samples, truth


@pytest.fixture
def objects(windrow):
    """The labels of a file."""

    def objects(source, *flags, diameter=2 * RADIUS):
        windrow("objects", source, "-o", "labels.npy", "--diameter", diameter, *flags)
        return np.load(windrow.folder / "labels.npy")

    return objects


def test_all_outputs_describe_the_same_objects_on_cpu_and_gpu(objects, cells, tmp_path):
    samples, truth = cells
    files = {"--table": "table.csv", "--overlay": "overlay.png", "--polygons": "cells.geojson"}
    results = set()
    for mode in ("gpu", "cpu"):
        labels = objects("cells.tif", "--mode", mode, *sum(files.items(), ()))
        results.add((labels.tobytes(), *((tmp_path / f).read_bytes() for f in files.values())))
    assert len(results) == 1
    assert f1(labels, truth) == 1

    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    names = {"mean_gray": "intensity_mean", "maximum_gray": "intensity_max"} | {
        name: name for name in ("area", "perimeter", "axis_major_length", "eccentricity")
    }
    expected = regionprops_table(labels, samples, tuple(names.values()))
    for ours, theirs in names.items():
        assert [float(row[ours]) for row in rows] == pytest.approx(expected[theirs], rel=1e-4)

    lines = (np.asarray(Image.open(tmp_path / "overlay.png")) == (255, 255, 0)).all(-1)
    assert set(labels[lines]) >= {1, 2, 3, 4, 5}
    assert not lines[tuple(CENTRES.T)].any()

    # QuPath takes the kind of an object from objectType, and its numbers from measurements.
    features = json.loads((tmp_path / "cells.geojson").read_text())["features"]
    for feature, row in zip(features, rows, strict=True):
        assert feature["properties"]["objectType"] == "detection"
        measurements = feature["properties"]["measurements"]
        assert measurements == pytest.approx({name: float(row[name]) for name in measurements})
        outline = shapely.geometry.shape(feature["geometry"])
        assert outline.is_valid
        assert outline.area == measurements["area"]
        assert outline.centroid.x == pytest.approx(measurements["centroid_x"] + 0.5)


def test_dark_objects_are_those_of_the_negative(objects, cells, tmp_path):
    tifffile.imwrite(tmp_path / "dark.tif", 1000 - cells[0])
    assert (objects("dark.tif", "--dark") == objects("cells.tif")).mean() > 0.999


def test_a_band_is_chosen_or_all_are_averaged(objects, cells, tmp_path):
    samples, truth = cells
    stack = np.stack([samples, samples[::-1], *[np.full_like(samples, 300)] * 3], -1)
    tifffile.imwrite(tmp_path / "bands.tif", stack, photometric="minisblack", planarconfig="contig")
    assert f1(objects("bands.tif", "--bands", 2), truth[::-1]) == 1
    both = objects("bands.tif", "--overlay", "overlay.png", "--table", "table.json")
    assert both[tuple(CENTRES.T)].all()
    assert both[::-1][tuple(CENTRES.T)].all()


def test_a_volume_is_split_and_measured_in_the_unit_of_its_spacing(objects, tmp_path):
    centres = np.array([(15, 14, 14), (30, 14, 14), (21, 16, 42)])
    samples, truth = balls((16, 30, 56), centres, (3, 1, 1))
    tifffile.imwrite(tmp_path / "stack.tif", samples)
    outputs = "--table", "table.csv", "--overlay", "overlay.tif"
    labels = objects("stack.tif", "--volume", "--spacing", "3,1,1", *outputs)
    assert f1(labels, truth) == 1
    assert tifffile.imread(tmp_path / "overlay.tif").shape == (*truth.shape, 3)
    for row in csv.DictReader((tmp_path / "table.csv").read_text().splitlines()):
        assert float(row["axis_minor_length"]) == pytest.approx(2 * RADIUS, rel=0.2)


def test_an_empty_field_gives_empty_outputs_and_a_note(windrow, tmp_path):
    tifffile.imwrite(tmp_path / "empty.tif", np.full((20, 30), 7, np.uint8))
    outputs = "--table", "table.csv", "--polygons", "none.geojson", "--overlay", "overlay.png"
    (entry,) = windrow.report("objects", "empty.tif", *outputs)["files"]
    assert entry["objects"] == 0
    assert "--dark" in entry["notes"][0]
    assert len((tmp_path / "table.csv").read_text().splitlines()) == 1
    assert json.loads((tmp_path / "none.geojson").read_text())["features"] == []


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--diameter 0", "--diameter"),
        ("--sigma -1", "sigma"),
        ("--min-area 9 --max-area 3", "max_area"),
        ("--volume --polygons a.geojson", "--polygons"),
    ],
)
def test_bad_flags_are_named(windrow, cells, flags, named):
    assert named in windrow.error("objects", "cells.tif", "-o", "a.npy", *flags.split(), status=2)


@pytest.mark.parametrize("diameter", [18, 24, 30])
def test_the_nuclei_are_found_with_an_f1_of_74_percent(objects, shared_data, diameter):
    truth = np.asarray(Image.open(shared_data / "science/nuclei.truth.tif"))
    assert f1(objects(shared_data / "science/nuclei.tif", diameter=diameter), truth) >= 0.74
