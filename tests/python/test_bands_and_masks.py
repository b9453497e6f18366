"""Bands, volumes and masks are honoured or refused, on the host and on a device."""

import copy
import functools
import operator
import pickle
import warnings

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import windrow as wr
import windrow.dask
import windrow.skimage

RANDOM = np.random.default_rng(0)
SCAN = RANDOM.integers(-1000, 1000, (5, 8, 9), np.int16)
GREY = RANDOM.random((24, 32), np.float32)
HOLE = np.add(*np.mgrid[:24, :32]) < 14
LABELS = np.ones(GREY.shape, np.uint32)


def with_hole(image, nodata=-9999):
    hole = np.broadcast_to(HOLE.reshape(HOLE.shape + (1,) * (image.ndim - 2)), image.shape)
    return np.ma.array(np.where(hole, nodata, image), mask=hole)


def test_host_data_stays_a_numpy_array_and_is_not_copied():
    scan = wr.volume(SCAN, spacing=(3, 1, 1))
    assert isinstance(scan, np.ndarray)
    assert np.shares_memory(scan, SCAN)
    assert "spacing=(3.0, 1.0, 1.0)" in repr(scan)


KEEP_THE_FORM = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda scan: pickle.loads(pickle.dumps(scan)),
    "astype": lambda scan: scan.astype(np.float32),
    "numpy's operator": lambda scan: -scan > 3,
    "in place": lambda scan: operator.iadd(scan.copy(), 1),
    "operator": lambda scan: wr.add(SCAN, scan),
    "select": lambda scan: wr.select(SCAN > 0, scan, 7),
    "cast": lambda scan: wr.cast(scan, "i8"),
    "filter": wr.erode,
    "fill_holes": wr.fill_holes,
    "on a device": lambda scan: wr.negative(wr.upload("gpu", scan)),
    "pickle on a device": lambda scan: pickle.loads(pickle.dumps(wr.upload("gpu", scan))),
}


@pytest.mark.parametrize("step", KEEP_THE_FORM)
def test_spacing_and_mask_follow_the_samples(step):
    image = wr.to_image(KEEP_THE_FORM[step](wr.volume(SCAN, spacing=(3, 2, 1), mask=SCAN > -500)))
    assert (image.is_volume, image.is_picture, image.spacing) == (True, False, (3, 2, 1))
    assert (image.depth, image.height, image.width, image.channels) == (*SCAN.shape, 1)
    assert_array_equal(image.mask, SCAN > -500)


def test_a_slice_is_a_bare_array():
    assert wr.to_image(wr.volume(GREY[None], mask=~HOLE[None])[0]).mask is None


def test_masks_add_up(device):
    first, second = wr.bands(GREY, mask=~HOLE), wr.bands(GREY, mask=GREY > 0.2)
    resident = wr.upload(device, first)
    for both in (
        first + second,
        wr.add(first, second),
        wr.add(resident, second),
        wr.add(second, resident),
        wr.masked(first, GREY > 0.2),
        wr.masked(resident, GREY > 0.2),
        wr.bands(with_hole(GREY), mask=wr.upload(device, np.maximum(GREY - 0.2, 0))),
    ):
        assert_array_equal(np.asarray(wr.to_image(both).mask) != 0, ~HOLE & (GREY > 0.2))


def test_int16_is_widened_unless_it_is_an_images(device):
    assert wr.upload(device, SCAN).dtype == wr.add(SCAN, 1).dtype == np.int32
    scan = wr.upload(device, wr.volume(SCAN))
    assert_array_equal(scan.read(), SCAN, strict=True)
    narrow = wr.cast(wr.upload(device, SCAN), np.int16)
    assert_array_equal(pickle.loads(pickle.dumps(narrow)), SCAN, strict=True)
    assert int(wr.reduce(narrow, "min")) == SCAN.min()
    assert_array_equal(wr.gaussian(wr.volume(narrow)), wr.gaussian(wr.volume(SCAN)), strict=True)


@pytest.mark.parametrize("count", [2, 4, 7])
def test_no_band_is_alpha(device, count):
    scene = RANDOM.random((9, 11, count), np.float32)
    expected = ndimage.gaussian_filter(scene, 1, mode="nearest", axes=(0, 1))
    for given in (scene, wr.upload(device, scene)):
        assert_allclose(wr.gaussian(wr.bands(given), device=device), expected, atol=1e-6)


def test_float64_keeps_its_contrast_on_an_offset(device):
    there = {"device": device}
    near = np.float64(GREY)
    far = near + 1e8
    scene = np.dstack([far, near, -far])
    expected = ndimage.gaussian_filter(scene, 2, mode="nearest", axes=(0, 1))
    resident = wr.upload(device, wr.bands(scene))
    for given in (scene, wr.bands(scene), resident, pickle.loads(pickle.dumps(resident))):
        smooth = np.asarray(wr.gaussian(given, sigma=2, **there))
        assert_allclose(smooth, expected, rtol=0, atol=1e-5, strict=True)
    assert_allclose(wr.dilate(far, **there) - 1e8, wr.dilate(near), atol=1e-6)
    assert wr.otsu_threshold(far, **there) - 1e8 == pytest.approx(wr.otsu_threshold(near), abs=1e-5)
    peaks = wr.local_maxima(near, mask=~HOLE)
    assert_array_equal(wr.local_maxima(with_hole(far), **there).labels, peaks.labels)
    assert_array_equal(wr.watershed(-far, peaks, **there), wr.watershed(-near, peaks))
    assert_array_equal(wr.greater(far, 1e8 + 0.5), near > 0.5)
    with pytest.raises(ValueError, match="add: an operand holds float64 on a large offset"):
        wr.add(resident, 1)
    with pytest.raises(ValueError, match="offset"):
        wr.to_array(resident)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_filters_leave_masked_samples_out_and_unchanged(device, dtype):
    image = with_hole(GREY.astype(dtype), np.finfo(dtype).min)
    weight = ndimage.gaussian_filter(1.0 - HOLE, 1, mode="nearest")
    total = ndimage.gaussian_filter(image.filled(0), 1, mode="nearest")
    smooth = wr.gaussian(image, device=device)
    assert_array_equal(smooth.mask, HOLE)
    assert_array_equal(smooth.data[HOLE], image.data[HOLE], strict=True)
    assert_allclose(smooth.data[~HOLE], total[~HOLE] / weight[~HOLE], atol=1e-5)
    least = ndimage.minimum_filter(image.filled(9), 3)
    assert_array_equal(wr.erode(image, device=device).compressed(), least[~HOLE])
    assert wr.otsu_threshold(image) == wr.otsu_threshold(image.compressed()[None])


def test_one_masked_band_leaves_its_pixel_out():
    image = np.ma.array(np.ones((3, 3, 3), np.uint8), mask=False)
    image[1, 1] = 200
    image[1, 1, 2] = np.ma.masked
    spread = wr.dilate(image)
    assert (spread.max(), spread.mask.sum()) == (1, 3)


def test_masked_flags_are_clear_and_masked_labels_are_no_region():
    flags = with_hole(np.ones(HOLE.shape, bool), True)
    assert_allclose(wr.distance_transform(flags).data, ndimage.distance_transform_edt(~HOLE))
    assert_array_equal(wr.fill_holes(flags).filled(False), ~HOLE, strict=True)
    assert_array_equal(wr.connected_components(flags).labels, ~HOLE)
    assert_array_equal(wr.drop_regions(with_hole(np.int32(LABELS))).labels, ~HOLE)
    assert_array_equal(wr.superpixels(GREY, mask=flags).labels != 0, ~HOLE)


TAKE_A_MASK = {
    "superpixels": lambda image, **mask: wr.superpixels(image, count=9, **mask).labels,
    "slic": lambda image, **mask: wr.slic(image, count=9, **mask).labels,
    "slic_hybrid": lambda image, **mask: wr.slic_hybrid(image, count=9, **mask).labels,
    "SlicSteps": lambda image, **mask: wr.SlicSteps(image, count=9, **mask).initial_centers(),
    "batch": lambda image, mask: wr.slic_batch([image], count=9, mask=mask[None]).labels,
    "value_range": wr.value_range,
    "unusual_range": lambda image, **mask: wr.unusual_range(image * 500, **mask),
    "to_levels": lambda image, **mask: wr.to_levels(image * 500, **mask)[~HOLE],
    "skimage": lambda image, **mask: windrow.skimage.slic(image, 9, **mask),
    "dask": lambda image, **mask: (
        windrow.dask.superpixels(da.from_array(image, 16), count=9, mode="cpu", **mask).labels
    ),
}


@pytest.mark.parametrize("name", TAKE_A_MASK)
def test_a_masked_array_joins_the_mask_option(name):
    image, call = with_hole(np.dstack([GREY] * 3)), TAKE_A_MASK[name]
    right = np.mgrid[:24, :32][1] > 3
    assert_array_equal(call(image, mask=right), call(image.data, mask=right & ~HOLE))
    if name != "batch":
        assert_array_equal(call(image), call(image.data, mask=~HOLE))


def test_an_images_mask_joins_the_mask_option(device):
    image = wr.masked(wr.upload(device, GREY), ~HOLE)
    assert_array_equal(wr.superpixels(image).labels, wr.superpixels(GREY, mask=~HOLE).labels)


def test_masked_elements_are_in_no_sum_count_or_mean():
    image = with_hole(GREY)
    assert wr.reduce(image, "min") == image.min()
    assert wr.histogram(image, bins=1, range=(-1e4, 1)) == image.count()
    assert_array_equal(wr.compact_indices(image), np.flatnonzero(~HOLE))
    features = np.ma.dstack([GREY, image])
    means = wr.region_mean(LABELS + HOLE, features)
    assert_allclose(means, [[image.mean()] * 2, [0, 0]], rtol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wr.upload("cpu", with_hole(GREY)), "upload: data has a mask"),
        (lambda: wr.upload("cpu", [GREY, with_hole(GREY)]), "upload: data has a mask"),
        (lambda: wr.wrap("cpu", wr.bands(GREY)), "wrap: data must be a bare array"),
        (lambda: wr.SlicSteps(wr.upload("cpu", wr.volume(SCAN))), "image must be a picture"),
        (lambda: wr.trace(wr.bands(GREY)), r"trace: image must be a picture, got .* bands\(\)"),
        (lambda: wr.slic_batch([wr.bands(GREY)]), "slic_batch: images must be a picture"),
        (lambda: wr.gaussian(SCAN), r"wrap it in bands\(\) or volume\(\)"),
        (lambda: wr.gaussian(SCAN[..., :4]), "if it has alpha, got int16"),
        (lambda: wr.gaussian([[0, 1e300]]), "must span what float32 can"),
        (lambda: wr.volume(GREY), r"volume: samples must have shape \(depth, height, width\)"),
        (lambda: wr.volume(SCAN, spacing=(1, 1)), "volume: spacing must be a sequence of 3"),
        (lambda: wr.volume(SCAN, spacing=(1, 0, 1)), "volume: a spacing must be above 0"),
        (lambda: wr.volume(SCAN, mask=SCAN[0]), r"mask must have shape \(5, 8, 9\), got \(8, 9\)"),
        (lambda: wr.bands(np.zeros((2, 2, 257))), "at most 256 bands"),
        (lambda: wr.bands(GREY * 1j), "booleans or numbers, got complex64"),
        (lambda: wr.fill_holes(wr.bands(SCAN)), "flags must have one channel, got 9"),
        (lambda: wr.fill_holes(wr.to_image(np.ones((4, 4, 3)))), "one channel, got 3"),
        (lambda: wr.add(wr.volume(SCAN), wr.volume(SCAN, spacing=(2, 1, 1))), "one spacing"),
    ],
)
def test_a_refusal_names_its_cause(call, message):
    with pytest.raises(wr.Error, match=message):
        call()


def test_denoising_keeps_a_volumes_form_and_type(device):
    scan = wr.volume(SCAN, spacing=(3, 1, 1), mask=SCAN > -900)
    clean = wr.denoise(scan, device=device)
    assert_array_equal(clean, wr.bilateral(wr.median(scan)), strict=True)
    assert_array_equal(clean, wr.denoise(wr.upload(device, scan)), strict=True)
    assert_array_equal(clean[SCAN <= -900], SCAN[SCAN <= -900])
    assert wr.to_image(clean).spacing == (3, 1, 1)
    inside = np.s_[1:-1, 1:-1, 1:-1]
    assert_array_equal(wr.median(wr.volume(SCAN))[inside], ndimage.median_filter(SCAN, 3)[inside])


def test_each_band_has_its_own_range_even_on_an_offset(device):
    near = np.dstack([GREY, GREY[::-1]]).astype(float)
    far = wr.bands(near * [1, 1000] + [1e8, 0])
    ranges = [(1e8, 1e8 + 1), (0, 1000)]
    assert_allclose(wr.band_ranges(far, device=device), ranges, atol=10, rtol=0)
    for theirs, ours in ((None, None), ((0, 1), ranges), ((0, 1), np.array(ranges))):
        expected = wr.bilateral(wr.bands(near), range=theirs)
        smooth = wr.bilateral(far, range=ours, device=device)
        assert_allclose((smooth - [1e8, 0]) / [1, 1000], expected, atol=1e-5)
        levels = wr.to_levels(far, range=ours, device=device)
        assert_allclose(levels, wr.to_levels(wr.bands(near), range=theirs), atol=1)
    assert_allclose(
        wr.mean_colors(LABELS, far)[0, 0], np.asarray(far).mean((0, 1)), atol=1e-3, rtol=0
    )


@pytest.mark.parametrize(
    "picture", [GREY * 900, np.uint16(GREY * 4095), np.where(HOLE, np.nan, GREY * 900)]
)
def test_a_picture_that_does_not_suit_its_type_is_warned_of(picture):
    with pytest.warns(RuntimeWarning, match=r"denoise: .* give range=\("):
        wr.denoise(picture)
    with warnings.catch_warnings(action="error"):
        wr.denoise(picture, range=(0, 900))
        wr.denoise(wr.bands(picture))
        wr.denoise(GREY)


def test_a_masked_array_stays_one_through_filters_and_drawing(device):
    halves = LABELS + (np.arange(32) > 5)
    for step in (
        wr.denoise,
        wr.to_rgb,
        functools.partial(wr.mean_colors, halves),
        functools.partial(wr.draw_boundaries, halves),
    ):
        first, second = (step(with_hole(GREY, nodata), device=device) for nodata in (-9999, 0.5))
        assert_array_equal(np.atleast_3d(first.mask)[..., 0], HOLE)
        assert_array_equal(first.compressed(), second.compressed())


def test_a_bare_picture_of_float64_keeps_its_contrast_too():
    near = np.float64(GREY)
    far = near + 1e8
    assert_allclose(wr.median(far) - 1e8, wr.median(near), atol=1e-6)
    smooth = wr.denoise(far, range=(1e8, 1e8 + 1))
    assert_allclose(smooth - 1e8, wr.denoise(near), atol=1e-5)
    assert np.ptp(wr.to_levels(far)) == 255
    for means in (
        wr.region_stats(LABELS, far).mean,
        wr.region_mean(LABELS, wr.bands(far)),
        wr.mean_colors(LABELS, far),
    ):
        assert_allclose(means - 1e8, near.mean(), atol=1e-5)


def test_denoising_warns_of_nodata_that_has_no_mask():
    with pytest.warns(RuntimeWarning, match="denoise: samples of -9999") as said:
        wr.denoise(wr.bands(with_hole(GREY).data))
    assert said[0].filename == __file__
