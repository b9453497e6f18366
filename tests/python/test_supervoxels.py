"""Superpixels and merging of bands and volumes."""

import gzip
import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import measure

import windrow as wr

METHODS = {
    "adaptive": wr.superpixels,
    "oversampled": lambda image, **options: wr.superpixels(image, oversample=3, **options),
    "slic": wr.slic,
}


@pytest.fixture(params=METHODS)
def segment(request):
    return METHODS[request.param]


def ball(shape):
    """Off the middle, so that no grid fits it."""
    places = np.meshgrid(*(np.linspace(-0.9, 1.1, side) for side in shape), indexing="ij")
    return np.linalg.norm(places, axis=0) < 0.65


def noisy(flags, bands=1):
    """From 0 to 255 in every band. The flags show in the last one only."""
    samples = np.random.default_rng(0).integers(100, 130, (*flags.shape, bands))
    samples[..., -1] += 70 * flags
    samples.reshape(-1, bands)[:2] = [[0], [255]]
    return samples.astype(np.uint8)


def wrapped(samples, **options):
    return (wr.volume if samples.ndim == 4 else wr.bands)(samples, **options)


def accuracy(labels, truth):
    overlaps = np.zeros((labels.max() + 1, truth.max() + 1), int)
    np.add.at(overlaps, (labels, truth.astype(int)), 1)
    return overlaps.max(axis=1).sum() / labels.size


def assert_partition(result):
    assert np.bincount(result.labels.ravel())[1:].all()
    assert measure.label(result.labels, connectivity=1).max() == result.labels.max() == result.count


def on_both(call, image, **options):
    result = call(image, device="cpu", **options)
    assert_array_equal(call(image, device=wr.Device.gpu(), **options).labels, result.labels)
    assert_partition(result)
    return result


DISC, BALL = ball((61, 83)), ball((21, 34, 43))


@pytest.mark.parametrize(
    ("truth", "bands"), [(DISC, 1), (DISC, 4), (DISC, 11), (BALL, 1), (BALL, 11)]
)
def test_an_edge_in_any_band_is_followed(segment, truth, bands):
    samples = noisy(truth, bands)
    result = on_both(segment, wrapped(samples), count=30)
    assert (result.labels.shape, result.is_volume) == (truth.shape, truth.ndim == 3)
    assert 20 <= result.count <= 33
    assert accuracy(result.labels, truth) > 0.985
    assert accuracy(segment(wrapped(samples[..., ::-1]), count=30).labels, truth) > 0.985


def test_there_may_be_256_bands(segment):
    samples = noisy(DISC, 256)
    samples[..., -8:] = noisy(DISC)
    assert accuracy(segment(wr.bands(samples), count=30, device="cpu").labels, DISC) > 0.99


SAME_LEVELS = {
    "int8": lambda levels: (levels - 128).astype(np.int8),
    "a sliver of uint16": lambda levels: (levels + 300).astype(np.uint16),
    "int16": lambda levels: (levels * 8 - 1024).astype(np.int16),
    "all of uint32": lambda levels: (levels * 0x01010101).astype(np.uint32),
    "a sliver of int32": lambda levels: (levels - 2**31).astype(np.int32),
    "tiny float32": lambda levels: (levels * 1e-30).astype(np.float32),
    "huge float32": lambda levels: ((levels - 128) * 2e36).astype(np.float32),
    "float64 on an offset": lambda levels: levels / 255 + 1e8,
    "a unit for each band": lambda levels: levels * [1e-6, -1 + 1e4] + [1e4, -7],
}


@pytest.mark.parametrize("name", SAME_LEVELS)
def test_the_type_and_the_unit_do_not_matter(device, name):
    levels = noisy(BALL[5:12], 2)
    expected = wr.slic(wr.volume(levels), count=20, device="cpu")
    scan = wr.volume(SAME_LEVELS[name](levels.astype(np.int64)))
    assert_array_equal(wr.slic(scan, count=20, device=device).labels, expected.labels)
    assert_array_equal(
        wr.merge_regions(expected, scan, count=4, device=device).labels,
        wr.merge_regions(expected, wr.volume(levels), count=4, device="cpu").labels,
    )


def test_a_picture_of_float64_keeps_its_contrast(segment):
    picture = noisy(DISC)[..., 0] / 255 + 1e8
    result = segment(picture, count=30)
    assert accuracy(result.labels, DISC) > 0.985
    assert accuracy(wr.merge_regions(result, picture, count=2).labels, DISC) > 0.985


def test_each_band_is_clamped_to_its_range(segment):
    levels = noisy(DISC, 2)
    samples = levels * np.int32([1, 10]) + np.int32([0, 500])
    samples[0, :2] = [[-9999], [30000]]
    expected = segment(wr.bands(levels), count=30).labels
    ranges = [(0, 255), (500, 3050)]
    assert_array_equal(segment(wr.bands(samples), count=30, range=ranges).labels, expected)
    far = wr.bands(samples + 1e8)
    assert_array_equal(segment(far, count=30, range=np.add(ranges, 1e8)).labels, expected)


def test_a_nodata_value_that_is_not_masked_is_named(segment):
    samples = np.random.default_rng(0).random((40, 50, 3), np.float32)
    with warnings.catch_warnings(action="error"):
        segment(wr.bands(samples))
        samples[:4, :, 2] = -9999
        segment(wr.bands(samples), range=(0, 1))
        segment(np.ma.masked_equal(samples, -9999))
    for image in (wr.bands(samples), wr.volume(-samples[None]), samples[..., 2]):
        with pytest.warns(RuntimeWarning, match="samples of -?9999 lie so far from the others"):
            segment(image)


@pytest.mark.parametrize("shape", [(48, 60), (14, 24, 30)])
def test_what_is_masked_has_no_label_and_no_effect(segment, shape):
    samples = noisy(ball(shape), 2).astype(np.float32)
    mask = np.ones(shape, bool)
    mask[..., 15] = mask[..., -9:, :] = False
    result = on_both(segment, wrapped(samples, mask=mask), count=24)
    assert_array_equal(result.labels != 0, mask)
    assert result.count == pytest.approx(24, rel=0.35)
    samples[~mask] = -9999, np.nan
    assert_array_equal(segment(wrapped(samples), mask=mask, count=24).labels, result.labels)
    hidden = wrapped(np.ma.masked_invalid(samples))
    assert_array_equal(segment(hidden, count=24).labels, result.labels)
    nothing = on_both(segment, wrapped(samples, mask=mask & False))
    assert nothing.count == 0


def test_supervoxels_are_cubes_in_the_unit_of_the_spacing(segment):
    flat = wr.volume(np.zeros((8, 32, 16), np.int16), spacing=(2, 0.5, 1))
    for options in ({"size": 8}, {"count": 8}):
        result = segment(flat, **options)
        assert result.count == 8
        if segment is not METHODS["oversampled"]:
            bounds = wr.region_stats(result).bounds
            assert_allclose(bounds[:, 3:] - bounds[:, :3], [[8, 16, 4]] * 8, rtol=0.1)


def test_edges_within_thick_slices_are_followed():
    z, y, x = np.ogrid[:9, :80, :80]
    truth = np.sin(x / 7 + 2 * z) + np.sin(y / 9 - z) > 0.5
    scan = wr.volume(noisy(truth), spacing=(10, 1, 1))
    assert accuracy(on_both(wr.superpixels, scan, size=10).labels, truth) > 0.999


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 9, 7), (40, 1, 1), (9, 7, 1), (2, 1, 70)])
@pytest.mark.parametrize("count", [1, 5, 1000])
def test_thin_volumes_and_tiny_cells(segment, shape, count):
    samples = np.random.default_rng(1).integers(0, 255, shape, np.uint8)
    result = on_both(segment, wr.volume(samples), count=count)
    assert result.labels.shape == shape


def test_oversampling_gives_exactly_the_count():
    for truth in (DISC, BALL):
        assert wr.superpixels(wrapped(noisy(truth, 3)), count=17, oversample=4).count == 17


def test_a_volumes_result_is_not_taken_for_a_batch():
    result = pickle.loads(pickle.dumps(wr.superpixels(wr.volume(noisy(BALL)), count=20)))
    assert wr.region_stats(result).centroid.shape == (result.count, 3)


@pytest.mark.parametrize("options", [{"count": 2}, {"tolerance": 30}], ids=str)
@pytest.mark.parametrize("truth", [DISC, BALL], ids=["bands", "volume"])
def test_merging_finds_an_object_in_the_last_band(truth, options):
    mask = np.ones(truth.shape, bool)
    mask[..., -3:] = False
    samples = noisy(truth, 5).astype(np.uint16) + 1000
    parts = wr.slic(wrapped(samples), count=40)
    merged = on_both(
        lambda image, **more: wr.merge_regions(parts, image, **more),
        wrapped(samples, mask=mask),
        **options,
    )
    assert_array_equal(merged.labels != 0, mask)
    assert merged.count == 2
    assert accuracy(merged.labels, truth) > 0.98


def test_merging_stretches_a_sliver_of_the_types_range_or_takes_a_range():
    labels = np.repeat([[1, 2]], 16, axis=1).repeat(8, axis=0)
    picture = np.where(labels == 1, 200, 4000).astype(np.uint16)
    assert wr.merge_regions(labels, picture, tolerance=20).count == 2
    assert wr.merge_regions(labels, picture, tolerance=20, range=(0, 65535)).count == 1
    scene = wr.bands(np.dstack([picture, picture]))
    assert wr.merge_regions(labels, scene, tolerance=25, range=[(0, 65535)] * 2).count == 1
    assert wr.merge_regions(labels, scene, tolerance=25, range=[(0, 65535), (0, 9000)]).count == 2


def test_a_tree_of_supervoxels_cuts_as_merging_would():
    scan = wr.volume(noisy(BALL, 2), spacing=(3, 1, 1))
    parts = wr.superpixels(scan, count=60)
    merged = wr.merge_regions(parts, scan, count=7)
    assert_array_equal(wr.MergeTree(parts, scan).cut(7).labels, merged.labels)


SCENE = wr.bands(np.zeros((4, 4, 3), np.float32))


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (SCENE + np.nan, {}, "must be finite outside the mask"),
        (SCENE + np.inf, {"range": (0, 1)}, "must be finite outside the mask"),
        (SCENE, {"range": [(0, 1)] * 2}, "has 3 bands, got 2 ranges"),
        (SCENE, {"range": (1, 1)}, "range"),
        (SCENE, {"mask": np.ones((3, 3))}, "mask must have"),
        (wr.volume(np.zeros((4, 4, 4)), spacing=(3, 2, 2)), {"size": 1}, "the least spacing"),
        (wr.volume(np.zeros((2**20 + 1, 1, 1), np.uint8)), {}, "at most 1048576 pixels a side"),
    ],
)
def test_a_refusal_names_its_cause(segment, image, options, message):
    with pytest.raises(wr.Error, match=message):
        segment(image, **options)


def test_only_pictures_follow_a_frame_before():
    with pytest.raises(wr.Error, match="previous is only for pictures"):
        wr.slic(SCENE, previous=wr.slic(np.asarray(SCENE)))


def nifti_voxels(path):
    """Of a little-endian NIfTI-1 file of uint8 or int16, as (depth, height, width)."""
    raw = gzip.decompress(path.read_bytes())
    header = np.frombuffer(raw, "<i2", 60)
    start = int(np.frombuffer(raw, "<f4", 1, 108)[0])
    return np.frombuffer(raw, {2: "u1", 4: "<i2"}[header[35]], offset=start).reshape(
        header[23:20:-1]
    )


def test_accuracy_on_a_ct_scan_and_a_hyperspectral_scene(shared_data):
    folder = shared_data / "science"
    scan = wr.volume(nifti_voxels(folder / "ct.nii.gz"))
    result = wr.superpixels(scan, count=1000, range=(-200, 300))
    assert result.count <= 1025
    assert accuracy(result.labels, nifti_voxels(folder / "ct.truth.nii.gz")) >= 0.915
    with np.load(folder / "indian_pines.npz") as pines:
        result = wr.superpixels(wr.bands(pines["bands"]), count=300)
        assert result.count <= 300
        assert accuracy(result.labels, pines["truth"]) >= 0.872
