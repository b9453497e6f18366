"""Outlines, as GEOS sees them."""

import dataclasses
import json

import numpy as np
import pytest
import shapely
from numpy.testing import assert_array_equal
from scipy import ndimage
from shapely.geometry import shape

import windrow as wr


def noise(shares, size=(24, 70), seed=0):
    return np.random.default_rng(seed).choice(len(shares), size, p=shares).astype(np.uint32)


def patches(seed=0):
    """Smooth areas of four labels, with specks in them."""
    random = np.random.default_rng(seed)
    labels = ndimage.gaussian_filter(random.random((4, 60, 140)), (0, 4, 4)).argmax(0) + 1
    return np.where(random.random(labels.shape) < 0.01, 5, labels).astype(np.uint32)


def spiral(side=48):
    y, x = np.mgrid[:side, :side] - side / 2
    return ((np.hypot(x, y) / 2 + np.arctan2(y, x) / np.pi) % 2 + 1).astype(np.uint32)


PICTURES = {
    "sparse noise": noise([0.6, 0.4]),
    "dense noise": noise([0.25, 0.75]),
    "three labels": noise([0, 0.6, 0.2, 0.2]),
    "chequers": np.indices((7, 8)).sum(0).astype(np.uint32) % 2 + 1,
    "nested frames": abs(np.indices((15, 15)) - 7).max(0).astype(np.uint32) % 2,
    "patches": patches(),
    "spiral": spiral(),
    "one row": noise([0.3, 0.3, 0.4], (1, 20)),
}


def shapes_of(polygons):
    features = polygons.__geo_interface__["features"]
    return {feature["properties"]["label"]: shape(feature["geometry"]) for feature in features}


def holes(region):
    return shapely.get_num_interior_rings(shapely.get_parts(region)).tolist()


@pytest.mark.parametrize("name", PICTURES)
def test_exact_outlines_are_the_unions_of_the_pixels(name):
    labels = PICTURES[name]
    shapes = shapes_of(wr.region_polygons(labels))
    assert list(shapes) == np.unique(labels[labels != 0]).tolist()
    for label, region in shapes.items():
        y, x = np.nonzero(labels == label)
        assert shapely.is_valid_reason(region) == "Valid Geometry"
        assert region.equals(shapely.union_all(shapely.box(x, y, x + 1, y + 1)))
        assert region.equals_exact(shapely.orient_polygons(region), 0)


@pytest.mark.parametrize("tolerance", [0.75, 1.5, 4, 1000])
@pytest.mark.parametrize("name", PICTURES)
def test_simplified_outlines_stay_valid_near_and_without_gaps(name, tolerance):
    labels = PICTURES[name]
    exact = shapes_of(wr.region_polygons(labels))
    simple = shapes_of(wr.region_polygons(labels, tolerance=tolerance))
    for label, region in exact.items():
        assert shapely.is_valid_reason(simple[label]) == "Valid Geometry"
        assert holes(simple[label]) == holes(region)
        assert region.boundary.hausdorff_distance(simple[label].boundary) <= tolerance + 1e-9
    regions = list(simple.values())
    assert shapely.coverage_is_valid(regions)
    if labels.all():
        assert shapely.area(regions).sum() == shapely.union_all(regions).area == labels.size


def test_a_tolerance_straightens_stairs_and_keeps_corners():
    y, x = np.indices((100, 100))
    labels = np.uint32((np.hypot(x - 50, y - 50) < 40) + (np.maximum(x, y) < 10) * 2)
    exact, simple = (shapes_of(wr.region_polygons(labels, tolerance=t)) for t in (0, 1))
    assert len(simple[1].exterior.coords) < len(exact[1].exterior.coords) / 5
    assert simple[2].equals(shapely.box(0, 0, 10, 10))


def test_the_text_and_the_arrays_hold_the_same_regions(device):
    labels = np.pad(patches() * 2, 1, constant_values=1)
    polygons = wr.region_polygons(wr.upload(device, labels))
    assert json.loads(wr.to_geojson(polygons)) == json.loads(json.dumps(polygons.__geo_interface__))
    points, *offsets = dataclasses.astuple(polygons)
    regions = shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, points * 1.0, offsets)
    assert_array_equal(shapely.area(regions), np.bincount(labels.ravel())[1:])


def test_no_regions_make_an_empty_collection():
    polygons = wr.region_polygons(np.zeros((3, 4), np.uint8))
    empty = {"type": "FeatureCollection", "features": []}
    assert polygons.__geo_interface__ == json.loads(wr.to_geojson(polygons)) == empty


def test_bad_arguments_are_named():
    with pytest.raises(wr.Error, match="volume"):
        wr.region_polygons(np.ones((2, 3, 4), np.uint32))
    with pytest.raises(wr.Error, match="tolerance"):
        wr.region_polygons(spiral(), tolerance=-1)
    polygons = wr.region_polygons(spiral())
    with pytest.raises(wr.Error, match="points must be int32"):
        wr.to_geojson(dataclasses.replace(polygons, points=polygons.points / 2))
