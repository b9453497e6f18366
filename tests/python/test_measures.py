"""Statistics and shapes of regions, in images and volumes, against SciPy and scikit-image."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.measure import regionprops_table

import windrow as wr

AXES = ("axis_major_length", "axis_minor_length")


def blobs(shape, sigma):
    """Ragged objects with holes, which touch each other and the border."""
    noise = np.random.default_rng(0).normal(size=(2, *shape))
    first, second = (ndimage.gaussian_filter(each, sigma) > 0 for each in noise)
    left, count = ndimage.label(first & second)
    right = ndimage.label(first & ~second, np.ones((3,) * len(shape)))[0]
    return np.where(right > 0, right + count, left)


@pytest.mark.parametrize("sigma", [0.4, 3])
@pytest.mark.parametrize("spacing", [None, (0.5, 0.5), (3, 1.25)])
def test_shapes_are_scikit_images(device, sigma, spacing):
    labels = blobs((70, 90), sigma)
    names = (*AXES, "eccentricity", *(() if spacing == (3, 1.25) else ("perimeter",)))
    theirs = regionprops_table(labels, properties=(*names, "orientation"), spacing=spacing)
    ours = wr.region_shapes(labels, spacing=spacing, device=device)
    for name in names:
        assert_allclose(getattr(ours, name), theirs[name], rtol=1e-6, atol=1e-6, err_msg=name)
    assert (ours.perimeter is None) == ("perimeter" not in names)
    # Their rounding decides between -pi/2 and pi/2, and the direction of what has none.
    turn = np.sin(ours.orientation - theirs["orientation"])
    assert_allclose(turn[ours.eccentricity > 0], 0, atol=1e-6)


def test_a_volumes_shapes_take_its_spacing(device):
    labels = blobs((20, 30, 40), 1)
    theirs = regionprops_table(labels, properties=AXES, spacing=(3, 1, 0.5))
    ours = wr.region_shapes(wr.volume(labels, spacing=(3, 1, 0.5)), device=device)
    for name in AXES:
        assert_allclose(getattr(ours, name), theirs[name], rtol=1e-6, atol=1e-5)
    assert ours.perimeter is ours.eccentricity is ours.orientation is None


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.float32, np.float64])
def test_statistics_of_a_masked_volume(device, dtype):
    labels = blobs((10, 20, 30), 1)
    scan = np.random.default_rng(1).integers(-1000, 1000, labels.shape).astype(dtype)
    mask = scan > -900
    if dtype is np.float64:
        scan += 1e8
    stats = wr.region_stats(labels, wr.volume(scan, mask=mask), device=device)
    kept = labels * mask
    present = np.unique(kept)[1:]
    assert_array_equal(stats.area, np.bincount(kept.ravel(), minlength=labels.max() + 1)[1:])
    for name in ("minimum", "maximum", "mean"):
        expected = getattr(ndimage, name)(scan, kept, present)
        assert_allclose(getattr(stats, name)[present - 1, 0], expected, rtol=0, atol=1e-3)
    centres = ndimage.center_of_mass(mask, kept, present)
    assert_allclose(stats.centroid[present - 1, ::-1], centres, rtol=1e-6)


def test_a_volume_is_measured_on_its_device(device):
    scan = np.zeros((5, 6, 7), np.int16)
    scan[0, 0, 0], scan[1:3, 2:4, 3:6] = 5, 9
    body = wr.upload(device, wr.volume(scan))
    inner = wr.drop_regions(
        wr.connected_components(wr.greater(body, 0), connectivity=26), border=True
    )
    stats = wr.region_stats(inner, body)
    assert_array_equal(stats.bounds, [[3, 2, 1, 6, 4, 3]])
    assert_array_equal(stats.maximum, [[9]])
    assert_array_equal(wr.paint_regions(inner, stats.area), (scan == 9) * 12)
    assert_array_equal(wr.region_mean(inner, body), [9])


def test_signed_and_masked_pictures_are_measured():
    labels = np.array([[1, 1, 1]])
    heights = np.array([[-9999, -5, 7]], np.int16)
    assert wr.region_stats(labels, heights).minimum == -9999
    assert wr.region_stats(labels, np.ma.masked_equal(heights, -9999)).mean == 1
    assert wr.region_mean(labels, heights) == np.float32(-9997 / 3)
