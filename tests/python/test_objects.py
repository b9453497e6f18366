"""The steps from an image to objects, beside SciPy's and scikit-image's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from scorers.objects import f1
from skimage import filters, morphology, segmentation

import windrow as wr

TYPES = [np.uint8, np.int8, np.uint16, np.int16, np.float16, np.float32, np.float64]
WIDE_INTEGERS = [np.int32, np.uint32, np.int64]
SPACING = (2.5, 1, 1)


def hills(shape, dtype=np.float32, seed=0):
    """Smooth noise from 0 to 120, or from -60 if the type has a sign."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), 1.5)
    lowest = 0 if np.dtype(dtype).kind == "u" else -60
    return ((noise - noise.min()) / np.ptp(noise) * 120 + lowest).astype(dtype)


def blobs(shape):
    return hills(shape) > -5


@pytest.mark.parametrize("dtype", [*TYPES, *WIDE_INTEGERS])
def test_gaussian_is_scipys_in_the_callers_type(device, dtype):
    image = hills((30, 41), dtype)
    smooth = wr.gaussian(image, sigma=1.7, device=device)
    assert (type(smooth), smooth.dtype, smooth.shape) == (np.ndarray, dtype, image.shape)
    error = {"i": 0.51, "u": 0.51}.get(image.dtype.kind, 0.04 if dtype == np.float16 else 1e-3)
    expected = ndimage.gaussian_filter(image.astype(float), 1.7, mode="nearest")
    assert_allclose(smooth, expected, rtol=0, atol=error)


def test_gaussian_of_flags_gives_floats():
    image = blobs((12, 9))
    expected = ndimage.gaussian_filter(np.float32(image), 1, mode="nearest")
    assert_allclose(wr.gaussian(image), expected, atol=1e-6, strict=True)


@pytest.mark.parametrize("shape", [(9, 14, 11), (9, 14, 11, 1), (9, 14, 1, 5), (9, 14, 1)])
def test_gaussian_of_a_volume_is_in_the_unit_of_its_spacing(device, shape):
    scan = hills(shape, np.int16)
    smooth = wr.gaussian(wr.volume(scan, spacing=SPACING), sigma=2, device=device)
    assert (smooth.dtype, smooth.shape) == (np.int16, shape)
    expected = ndimage.gaussian_filter(scan / 1, (0.8, 2, 2), mode="nearest", axes=(0, 1, 2))
    assert_allclose(smooth, expected, rtol=0, atol=0.51)


@pytest.mark.parametrize("dtype", [bool, *TYPES, *WIDE_INTEGERS])
def test_dilate_and_erode_are_scipys_in_the_callers_type(device, dtype):
    image = blobs((20, 27)) if dtype is bool else hills((20, 27), dtype)
    for ours, theirs in ((wr.dilate, ndimage.maximum_filter), (wr.erode, ndimage.minimum_filter)):
        for name, window in (("square", np.ones((7, 7))), ("disc", morphology.disk(3))):
            result = ours(image, radius=3, footprint=name, device=device)
            expected = theirs(image.astype(float), footprint=window, mode="nearest")
            assert result.dtype == dtype
            assert_allclose(result / 1, expected, rtol=1e-7)


def test_bare_flags_of_rank_3_are_a_volume(device):
    flags = blobs((10, 12, 4))
    there = {"device": device}
    cube = np.ones((3, 3, 3))
    assert_array_equal(wr.dilate(flags, **there), ndimage.binary_dilation(flags, cube), strict=True)
    assert_allclose(wr.distance_transform(flags, **there), ndimage.distance_transform_edt(flags))
    for connectivity, steps in ((4, 1), (6, 1), (18, 2), (26, 3)):
        speckle = np.random.default_rng(0).random(flags.shape) < 0.15
        ours = wr.connected_components(speckle, connectivity=connectivity, **there)
        labels, count = ndimage.label(speckle, ndimage.generate_binary_structure(3, steps))
        assert ours.count == count
        assert_array_equal(ours.labels, labels)


@pytest.mark.parametrize("shape", [(30, 40), (9, 12, 14)])
def test_fill_holes_is_scipys(device, shape):
    flags = np.random.default_rng(0).random(shape) < 0.75
    expected = ndimage.binary_fill_holes(flags)
    assert (expected != flags).any()
    assert_array_equal(wr.fill_holes(flags, device=device), expected, strict=True)
    assert_array_equal(wr.fill_holes(flags * 0.5, device=device), np.uint8(expected), strict=True)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_volume_one_voxel_thick_is_all_border(device, axis):
    ring = np.pad(np.zeros((2, 3), bool), 1, constant_values=True)
    flags = np.expand_dims(ring, axis)
    for given in (wr.volume(flags), wr.upload(device, wr.volume(flags))):
        assert_array_equal(wr.fill_holes(given, device=device), flags)
    assert wr.fill_holes(ring[..., None], device=device).all()  # An image's comparison.


@pytest.mark.parametrize("dtype", [*TYPES[:4], np.int64, np.float32, np.float64])
def test_otsus_threshold_is_scikit_images(device, dtype):
    image = hills((40, 50), dtype)
    expected = pytest.approx(filters.threshold_otsu(image), abs=1e-4)
    assert wr.otsu_threshold(image, device=device) == expected
    assert wr.otsu_threshold(wr.volume(image.reshape(4, 10, 50)), device=device) == expected


@pytest.mark.parametrize("shape", [(8, 13, 17), (8, 13, 1)])
def test_a_volumes_spacing_counts_unless_another_is_given(device, shape):
    flags = blobs(shape)
    scan = wr.volume(flags, spacing=SPACING)
    for given in (scan, wr.upload(device, scan)):
        distance = wr.distance_transform(given, device=device)
        assert distance.dtype == np.float32
        assert_allclose(distance, ndimage.distance_transform_edt(flags, SPACING), rtol=1e-6)
    other = wr.distance_transform(wr.volume(blobs((5, 6, 7)), spacing=SPACING), spacing=(1, 2, 3))
    assert_allclose(other, ndimage.distance_transform_edt(blobs((5, 6, 7)), (1, 2, 3)), rtol=1e-6)


def test_peaks_are_the_highest_in_their_window(device):
    heights = hills((9, 20, 24))
    for given, size in ((heights, 7), (wr.volume(heights, spacing=SPACING), (3, 7, 7))):
        peaks = wr.local_maxima(given, radius=3, device=device)
        labels, count = ndimage.label(heights == ndimage.maximum_filter(heights, size))
        assert peaks.count == count > 1
        assert_array_equal(peaks.labels, labels)
    corners = np.eye(4, dtype=np.int64)
    assert wr.local_maxima(corners, mask=corners).count == 4
    assert wr.local_maxima(corners, mask=corners, connectivity=8).count == 1
    with pytest.raises(ValueError, match=r"connectivity must be 4 or 8 for shape \(4, 4\), got 6"):
        wr.local_maxima(corners, connectivity=6)


@pytest.mark.parametrize("shape", [(50, 60), (10, 20, 20)])
def test_the_watershed_is_like_scikit_images(device, shape):
    heights, inside = hills(shape), hills(shape, seed=1) > -30
    seeds = wr.local_maxima(-heights, mask=inside)
    ours = wr.watershed(heights, seeds, mask=inside, device=device)
    theirs = segmentation.watershed(heights, seeds.labels, mask=inside)
    assert ours.dtype == np.uint32
    assert_array_equal(ours == 0, theirs == 0)
    assert (ours == theirs).mean() > 0.97


def test_dropping_regions_renumbers_the_rest(device):
    pieces = wr.connected_components(hills((60, 70)) > 15)
    area = np.bincount(pieces.labels.ravel())[pieces.labels]
    inner = segmentation.clear_border(pieces.labels) * (area >= 4) * (area <= 30)
    kept = wr.drop_regions(pieces, min_area=4, max_area=30, border=True, device=device)
    assert 0 < kept.count == len(np.unique(inner)) - 1 < pieces.count
    assert_array_equal(kept.labels, np.searchsorted(np.unique(inner), inner))


def objects_in(image):
    smooth = wr.gaussian(image, sigma=1)
    inside = wr.fill_holes(wr.greater(smooth, wr.otsu_threshold(smooth)))
    depth = wr.gaussian(wr.distance_transform(inside), sigma=1.5)
    seeds = wr.local_maxima(depth, radius=5, mask=inside)
    return wr.watershed(wr.negative(depth), seeds, mask=inside)


FORMS = {
    "picture": lambda: hills((40, 50), np.uint16),
    "float64": lambda: wr.bands(hills((40, 50), np.float64) + 1e8),
    "masked": lambda: wr.masked(hills((40, 50), np.uint8), hills((40, 50), seed=1) > -30),
    "volume": lambda: wr.volume(
        hills((8, 20, 30), np.int16), spacing=SPACING, mask=hills((8, 20, 30), seed=1) > -30
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_chain_works_on_a_device_as_on_numpy(device, form):
    image = FORMS[form]()
    on_host = objects_in(image)
    on_device = objects_in(wr.to_image(image).to(device))
    assert (type(on_host), type(on_device), on_device.device) == (np.ndarray, wr.Array, device)
    assert on_host.shape == image.shape
    assert on_host.max() > 2
    assert_array_equal(on_device, on_host, strict=True)
    if form in ("masked", "volume"):
        assert not on_host[hills(image.shape, seed=1) <= -30].any()


def test_the_nuclei_are_found_with_an_f1_of_74_percent(shared_data):
    image, truth = (
        np.asarray(Image.open(shared_data / f"science/nuclei{part}.tif")) for part in ("", ".truth")
    )
    labels = wr.drop_regions(objects_in(np.float32(image)), min_area=20).labels
    assert f1(labels, truth) >= 0.74
