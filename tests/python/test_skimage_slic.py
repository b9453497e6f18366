"""windrow.skimage.slic beside the function that it stands in for."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import measure, segmentation

from windrow.skimage import _gaussian, slic


def border_share(labels):
    return segmentation.find_boundaries(labels).mean()


def test_the_signature_is_scikit_images():
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters if p.name != "device"]

    assert described(slic) == described(segmentation.slic)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_segments": 300, "compactness": 30},
        {"sigma": 2},
        {"sigma": (2, 0)},
        {"spacing": (3, 3), "sigma": 3},
        {"convert2lab": False, "compactness": 0.3},
        {"convert2lab": False},
        {"channel_axis": None, "compactness": 0.1},
        {"channel_axis": None},
        {"enforce_connectivity": False},
        {"min_size_factor": 0.05},
        {"min_size_factor": 0.9},
        {"max_num_iter": 2},
        {"slic_zero": True},
        {"spacing": (1, 2)},
        {"max_size_factor": 0.7, "min_size_factor": 0.2},
    ],
    ids=str,
)
def test_options_mean_what_they_do_there(photo, options):
    image = photo if options.get("channel_axis", -1) else photo[..., 1]
    ours, theirs = slic(image, **options), segmentation.slic(image, **options)
    assert (ours.dtype, ours.shape, ours.min()) == (theirs.dtype, theirs.shape, 1)
    assert ours.max() == pytest.approx(theirs.max(), rel=0.35)
    assert border_share(ours) == pytest.approx(border_share(theirs), rel=0.25)


@pytest.mark.parametrize(
    ("channels", "options"),
    [
        (1, {"compactness": 0.2}),
        (1, {"compactness": 0.2, "sigma": (0, 1, 2), "spacing": (2, 1, 1)}),
        (3, {"compactness": 20}),
        (6, {"compactness": 0.5}),
        (6, {"compactness": 0.5, "enforce_connectivity": False}),
    ],
    ids=str,
)
def test_volumes_and_many_channels_are_like_scikit_images(photo, channels, options):
    wide = np.dstack([photo, 255 - photo])[::3, ::3, :channels]
    scan = np.stack([wide[shift : shift + 32, :48] for shift in range(16)])
    ours, theirs = slic(scan, 48, **options), segmentation.slic(scan, 48, **options)
    assert ours.shape == theirs.shape
    assert_array_equal(np.unique(ours), 1 + np.arange(ours.max()))
    assert ours.max() == pytest.approx(theirs.max(), rel=0.35)
    assert border_share(ours) == pytest.approx(border_share(theirs), rel=0.25)


@pytest.mark.parametrize("start_label", [0, 1])
@pytest.mark.parametrize("factor", [0, 0.1, 0.5, 2])
def test_labels_are_connected_large_enough_and_in_raster_order(photo, start_label, factor):
    labels = slic(photo, 200, start_label=start_label, min_size_factor=factor)
    assert_array_equal(labels, measure.label(labels, -1, connectivity=1) + start_label - 1)
    assert np.bincount(labels.ravel())[start_label:].min() >= int(factor * labels.size / 200)


@pytest.mark.parametrize("start_label", [0, 1])
@pytest.mark.parametrize("options", [{}, {"sigma": 1}, {"enforce_connectivity": False}], ids=str)
def test_masked_pixels_get_the_label_before_the_first(photo, start_label, options):
    y, x = np.ogrid[:150, :200]
    mask = np.hypot(y - 75, x - 100) < 60
    image = np.where(mask[..., None], photo, np.nan)
    labels = slic(image, 50, mask=mask, start_label=start_label, **options)
    assert_array_equal(labels == start_label - 1, ~mask)
    assert_array_equal(np.unique(labels), np.arange(start_label - 1, labels.max() + 1))
    assert len(np.unique(labels[mask])) == pytest.approx(50, rel=0.35)
    assert (slic(photo, mask=mask & False, start_label=start_label) == start_label - 1).all()


@pytest.mark.parametrize("factor", [0.5, 1.2])
def test_large_pieces_are_cut_up(photo, factor):
    labels = slic(photo, 50, min_size_factor=0, max_size_factor=factor)
    assert np.bincount(labels.ravel()).max() == int(factor * labels.size / 50)


def test_the_type_scale_and_place_of_the_channels_do_not_matter(photo):
    expected = slic(photo)
    assert_array_equal(slic(photo / 255), expected)
    assert_array_equal(slic(photo.astype(np.int64) * 4 - 2**40), expected)
    assert_array_equal(slic(np.moveaxis(photo, 2, 0), channel_axis=0), expected)
    opaque = np.dstack([photo, np.full((150, 200), 255, np.uint8)])
    assert_array_equal(
        slic(opaque, compactness=0.2), slic(photo, compactness=0.2, convert2lab=False)
    )
    assert slic(photo[..., :2]).min() == 1


@pytest.mark.parametrize(
    ("shape", "sigmas"),
    [
        *((shape, (2.2, 0.7)) for shape in [(1, 1), (3, 2), (40, 30), (80, 30)]),
        ((80, 30), (0, 0.7)),
        ((9, 8, 7), (1, 0, 2)),
        ((24, 40, 33), (0.7, 1.2, 1)),
    ],
)
def test_the_smoothing_is_scipys(shape, sigmas):
    image = np.random.default_rng(0).integers(1, 256, (*shape, 3), np.uint8)
    expected = ndimage.gaussian_filter(image.astype(float), (*sigmas, 0))
    assert_allclose(_gaussian(image, *sigmas), expected, 1e-5)


@pytest.mark.parametrize("spacing", [None, (1, 2)])
def test_smoothing_hides_no_nan_and_spreads_none_that_is_masked(photo, spacing):
    image = photo[:40, :40] / 255
    image[20, 20] = np.nan
    with pytest.raises(ValueError, match="finite"):
        slic(image, 4, sigma=1, spacing=spacing)
    mask = ~np.isnan(image[..., 0])
    assert_array_equal(slic(image, 4, sigma=1, spacing=spacing, mask=mask) > 0, mask)


@pytest.mark.parametrize(
    "option",
    [
        {"max_size_factor": 0},
        {"spacing": (1, 0)},
        {"sigma": (1, 1, 1, 1)},
        {"sigma": -1},
        {"start_label": 2},
        {"channel_axis": 3},
        {"n_segments": 0},
        {"max_num_iter": 0},
        {"mask": np.ones((3, 3))},
    ],
    ids=lambda option: next(iter(option)),
)
def test_what_cannot_be_honoured_is_named(photo, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        slic(photo, **option)


def test_bad_images_are_refused(photo):
    with pytest.raises(ValueError, match="channel_axis=None"):
        slic(photo[..., 0])
    with pytest.raises(ValueError, match="convert2lab"):
        slic(photo[..., :2], convert2lab=True)
    with pytest.raises(ValueError, match="NaN"):
        slic(np.where(photo == 40, np.nan, photo))
