"""The tables and the graph of a batch are those of its images, one after the other."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import windrow as wr

COLUMNS = ("area", "centroid", "bounds", "mean", "variance", "minimum", "maximum")


@pytest.fixture(scope="module")
def images(photo):
    return np.stack([photo[top : top + 30, 60:101] for top in (0, 40, 80, 120)])


@pytest.fixture(scope="module")
def batch(images):
    mask = np.ones(images.shape[:3], bool)
    mask[1] = False
    mask[2, :9] = False
    return wr.superpixels_batch(images, count=12, mask=mask)


def on(device, batch):
    return wr.Superpixels(wr.upload(device, batch.labels), wr.upload(device, batch.count))


def test_statistics_come_image_after_image(device, images, batch):
    alone = list(map(wr.region_stats, batch.labels, images))
    for stats in (
        wr.region_stats(batch, list(images), device=device),
        wr.region_stats(wr.Regions(on(device, batch)), wr.upload(device, images)),
    ):
        for name in COLUMNS:
            expected = np.concatenate([getattr(each, name) for each in alone])
            assert_array_equal(np.asarray(getattr(stats, name)), expected, strict=True)
        assert_array_equal(stats.batch, np.repeat(range(4), batch.count))
    assert alone[0].batch is None


def test_the_graph_joins_no_two_images(device, batch):
    alone = list(map(wr.region_adjacency, batch.labels))
    starts = np.cumsum(batch.count) - batch.count
    graph = wr.region_adjacency(on(device, batch))
    edges = [each.edges + start for each, start in zip(alone, starts, strict=True)]
    assert_array_equal(graph.edges, np.concatenate(edges))
    assert_array_equal(graph.lengths, np.concatenate([each.lengths for each in alone]))


def test_features_go_to_nodes_and_back(device, images, batch):
    nodes = wr.region_mean(on(device, batch), images)
    assert_array_equal(nodes, wr.region_stats(batch, images).mean)
    painted = [
        wr.paint_regions(*each)
        for each in zip(
            batch.labels, np.split(np.asarray(nodes), np.cumsum(batch.count)[:-1]), strict=True
        )
    ]
    assert_array_equal(wr.paint_regions(on(device, batch), nodes), painted)


def test_masked_images_leave_their_pixels_out(images, batch):
    dark = np.ma.masked_greater(images[..., 0], 99)
    expected = np.count_nonzero((batch.labels > 0) & ~dark.mask)
    assert wr.region_stats(batch, dark).area.sum() == expected
    assert wr.region_stats(batch, list(dark)).area.sum() == expected


def test_regions_of_a_batch_stay_a_batch(batch):
    regions = pickle.loads(pickle.dumps(wr.Regions(batch)))
    assert regions.is_batch
    assert wr.Regions(regions).count == regions.labels.max() == batch.count.sum()
    assert wr.region_stats(regions).centroid.shape == (regions.count, 2)


def test_a_batch_may_have_no_region(device, images):
    empty = wr.superpixels_batch(images, mask=np.zeros(images.shape[:3], bool))
    assert wr.region_stats(on(device, empty), images).bounds.shape == (0, 4)


@pytest.mark.parametrize(
    "name", ["region_shapes", "region_polygons", "drop_regions", "mean_colors", "draw_boundaries"]
)
def test_other_calls_do_not_take_a_batch_for_a_volume(name, images, batch):
    image = [wr.volume(images)] if name in ("mean_colors", "draw_boundaries") else []
    with pytest.raises(ValueError, match=f"{name}: labels must be of one image, got a batch"):
        getattr(wr, name)(batch, *image)


def test_a_batch_is_not_merged(images, batch):
    with pytest.raises(ValueError, match="merge_regions: labels must be of one image"):
        wr.merge_regions(batch, wr.volume(images), count=2)


def test_counts_must_fit_the_labels(batch):
    with pytest.raises(ValueError, match="needs a count for each image, got 3"):
        wr.region_stats(wr.Superpixels(batch.labels, batch.count[:3]))
