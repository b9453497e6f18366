"""Each option reaches the library. The C++ tests hold the operations against their definitions."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import measure

import windrow as wr


def copy(thing):
    return pickle.loads(pickle.dumps(thing))


def test_the_main_job_equals_the_commands(windrow, tmp_path, photo):
    Image.fromarray(photo).save(tmp_path / "in.png")
    flags = "--median 5 --radius 2 --sigma-space 1.5 --sigma-color 30"
    windrow("denoise", "in.png", "-o", "clean.png", *flags.split())
    clean = wr.denoise(photo, median=5, radius=2, sigma_space=1.5, sigma_color=30)
    assert_array_equal(clean, Image.open(tmp_path / "clean.png"))
    in_turn = wr.bilateral(wr.median(photo, size=5), radius=2, sigma_space=1.5, sigma_color=30)
    assert_array_equal(clean, in_turn)
    for name, method in (("adaptive", wr.superpixels), ("slic", wr.slic)):
        flags = f"--method {name} --count 90 --compactness 20 --iterations 3"
        windrow("segment", "clean.png", "-o", "labels.npy", *flags.split())
        parts = method(clean, count=90, compactness=20, iterations=3)
        assert_array_equal(parts.labels, np.load(tmp_path / "labels.npy"), strict=True)
        assert parts.count == parts.labels.max()


def test_a_chain_stays_on_the_gpu_and_equals_the_numpy_calls(photo, gpu):
    clean = wr.denoise(wr.upload(gpu, photo))
    assert (clean.width, clean.height, clean.channels, clean.has_alpha) == (200, 150, 3, False)
    parts = wr.superpixels(clean, count=60)
    picture = wr.mean_colors(parts, clean)
    assert clean.device == parts.labels.device == picture.device == gpu
    host = wr.denoise(photo)
    assert_array_equal(picture, wr.mean_colors(wr.superpixels(host, count=60).labels, host))


@pytest.mark.parametrize(
    "function",
    [wr.median, wr.bilateral, wr.denoise, wr.superpixels, wr.superpixels_batch, wr.slic, wr.trace],
)
def test_every_option_is_read(photo, function):
    for name, parameter in list(inspect.signature(function).parameters.items())[1:]:
        if not isinstance(parameter.default, bool):
            with pytest.raises(wr.Error, match=f"(?i){name.replace('_', '_?')} must"):
                function(photo[:9, :9], **{name: object()})


def weighted(grey, values):
    return wr.multiply(wr.cast(wr.denoise(grey), "f32"), values)


def flags_of(grey):
    return wr.greater(wr.denoise(grey), 99)


GREY_CHAINS = {
    "operands": weighted,
    "select": lambda grey, values: wr.select(flags_of(grey), values, 0),
    "compact": lambda grey, values: wr.compact(values, flags_of(grey)),
    "compact_into": lambda grey, values: wr.compact_into(
        values, flags_of(grey), wr.exclusive_scan(flags_of(grey)), wr.sort(values.reshape(2000))
    ),
    "float flags": lambda grey, values: wr.compact_indices(weighted(grey, values)),
    "components": lambda grey, _: wr.connected_components(flags_of(grey)).labels,
    "mask of an image": lambda grey, _: wr.slic(wr.median(grey), mask=flags_of(grey)).labels,
    "merge": lambda grey, _: wr.merge_regions(flags_of(grey), wr.median(grey), count=1).labels,
    "lines": lambda grey, _: wr.draw_boundaries(flags_of(grey), wr.median(grey)),
    "paint": lambda grey, _: wr.paint_regions(flags_of(grey), [7]),
    "labels": lambda grey, _: wr.region_stats(flags_of(grey), grey).mean,
    "mask": lambda grey, _: wr.superpixels(grey, count=9, mask=flags_of(grey)).labels,
}


@pytest.mark.parametrize("chain", GREY_CHAINS)
def test_a_chain_from_a_grey_image_works_on_a_device_as_on_numpy(photo, device, chain):
    grey = photo[:40, :50, 1]
    values = np.arange(2000, dtype=np.float32).reshape(40, 50)
    there = GREY_CHAINS[chain](wr.upload(device, grey), wr.upload(device, values))
    assert_array_equal(there, GREY_CHAINS[chain](grey, values), strict=True)


def test_slic_its_steps_batch_and_hybrid_agree(photo, gpu):
    options = {"size": 14, "iterations": 3, "color_space": "rgb", "row_step": 2, "range": (9, 200)}
    expected = wr.slic(photo, **options)
    steps = wr.SlicSteps(photo, **options)
    centers = steps.initial_centers()
    for _ in range(2):
        centers = steps.update(steps.assign(centers), centers.astype(np.float64))
    assert_array_equal(steps.connect(steps.assign(centers), centers).labels, expected.labels)
    assert_array_equal(wr.slic_hybrid(photo, gpu, **options).labels, expected.labels)
    batch = wr.slic_batch([photo[::-1], photo], **options)
    assert_array_equal(batch.labels[1], expected.labels)
    assert batch.count[1] == expected.count
    assert_array_equal(wr.superpixels_batch([photo]).labels[0], wr.superpixels(photo).labels)
    assert wr.value_range(photo // 2 + 3) == (photo.min() // 2 + 3, photo.max() // 2 + 3)


def test_a_warm_start_survives_a_pickle_and_a_change_of_device(photo, gpu):
    first = wr.superpixels(photo, count=60, device=gpu)
    moved = np.roll(photo, 2, axis=1)
    warm = wr.superpixels(moved, previous=first, device=gpu)
    assert warm.count < 100
    assert_array_equal(wr.superpixels(moved, previous=copy(first)).labels, warm.labels)


def test_components_and_regions_agree_with_scikit_image(photo):
    bright = photo[..., 0] > 180
    pieces = wr.connected_components(bright, connectivity=8)
    assert_array_equal(pieces.labels, measure.label(bright, connectivity=2))
    theirs = measure.regionprops(pieces.labels, photo)
    stats = wr.region_stats(pieces, photo)
    assert_array_equal(stats.area, [region.area for region in theirs])
    assert_allclose(stats.centroid[:, ::-1], [region.centroid for region in theirs], 1e-5)
    assert_array_equal(stats.bounds[:, [1, 0, 3, 2]], [region.bbox for region in theirs])
    assert_allclose(stats.mean, [region.intensity_mean for region in theirs], 1e-5)
    assert_allclose(stats.variance[0], photo[pieces.labels == 1].var(axis=0), 1e-4)
    assert_allclose(wr.region_mean(pieces.labels, photo / 255), stats.mean / 255, atol=1e-5)
    assert wr.region_stats(pieces.labels).mean is None


def test_a_merge_tree_cuts_as_merging_would_and_answers_in_kind(photo, gpu):
    parts = wr.superpixels(photo, count=200)
    merged = wr.merge_regions(parts, photo, count=12)
    tree = wr.MergeTree(parts, photo)
    assert (tree.min_count, tree.max_count, tree.cut(12).count) == (1, parts.count, 12)
    assert_array_equal(tree.cut(12).labels, merged.labels, strict=True)
    resident = wr.MergeTree(wr.Regions(wr.upload(gpu, parts.labels)), wr.upload(gpu, photo))
    assert_array_equal(resident.cut(12).labels.read(), merged.labels)

    by_color = wr.merge_regions(parts, photo, count=12, method="color")
    assert_array_equal(
        by_color.labels, wr.merge_regions(parts, photo, count=12, tolerance=999).labels
    )
    assert (by_color.labels != merged.labels).any()


def test_oversampling_gives_the_count_and_survives_a_pickle(photo):
    first = wr.superpixels(photo, count=37, oversample=5)
    again = wr.superpixels(photo, previous=pickle.loads(pickle.dumps(first)))
    assert first.count == again.count == 37
    assert_array_equal(again.labels, first.labels)
    assert wr.superpixels_batch([photo, photo], count=37, oversample=5).count.tolist() == [37, 37]


def test_regions_merge_and_paint():
    labels = np.array([[1, 2, 3], [1, 2, 0]])
    grey = np.uint8([[10, 12, 90], [10, 12, 50]])
    graph = wr.region_adjacency(labels)
    assert (graph.edges.tolist(), graph.lengths.tolist()) == ([[1, 2], [2, 3]], [2, 1])
    merged = wr.merge_regions(labels, grey, tolerance=5)
    assert (merged.count, merged.labels.tolist()) == (2, [[1, 1, 2], [1, 1, 0]])
    assert wr.merge_regions(wr.Regions(labels), grey, count=1).count == 1
    assert_array_equal(wr.mean_colors(merged, grey), [[11, 11, 90], [11, 11, 50]])
    assert_array_equal(wr.paint_regions(merged, np.array([0.5, 2])), [[0.5, 0.5, 2], [0.5, 0.5, 0]])
    assert wr.draw_boundaries(merged, grey, color=(1, 2, 3))[0, :2].tolist() == [
        [10] * 3,
        [1, 2, 3],
    ]


def test_results_with_labels_stand_for_regions(photo, gpu):
    for parts in (wr.slic(wr.upload(gpu, photo)), wr.connected_components(photo[..., 0] > 99)):
        regions = wr.Regions(parts)
        assert regions.labels is parts.labels
        assert len(wr.region_stats(parts).area) == regions.count == int(parts.count)
    with pytest.raises(ValueError, match=r"shape \(2, 150, 200\)"):
        wr.region_shapes(wr.slic_batch([photo, photo]))


def test_tiles_are_numpys_slices(photo, device):
    grid = wr.TileGrid(200, 150, tile=62, overlap=8, tile_height=48, multiple=4)
    assert (grid.columns, grid.rows, grid.rect(6)) == (5, 5, wr.Rect(40, 24, 64, 48))
    form = {
        "layout": "nhwc",
        "range": 255,
        "mean": [1, 2, 3],
        "deviation": 2,
        "swap_red_blue": True,
    }
    tiles = wr.cut_tiles(photo, grid, padding="reflect", device=device, **form)
    padded = np.pad(photo, ((8, 60), (8, 60), (0, 0)), "reflect")
    assert_allclose(tiles[0], (padded[:48, :64, ::-1] - [1, 2, 3]) / 2, atol=1e-4)
    assert_array_equal(wr.stitch_tiles(tiles, grid, blend="gaussian", device=device, **form), photo)
    assert_array_equal(wr.cut_tiles(photo, [grid.rect(6)], device=device, **form)[0], tiles[6])
    outside = wr.cut_tiles(
        photo[..., 0], [(-9, 0, 4, 4)], padding="constant", pad_value=5, channels=3
    )
    assert_array_equal(outside, np.full((1, 3, 4, 4), 5))


def test_map_tiles_takes_any_callable(photo, device):
    batches = []

    def enlarge(tiles):
        batches.append(len(tiles))
        return tiles.astype(np.float64).repeat(2, axis=2).repeat(2, axis=3)

    large = wr.map_tiles(photo, enlarge, tile=64, overlap=7, batch_size=5, device=device)
    assert_array_equal(large, photo.repeat(2, axis=0).repeat(2, axis=1))
    assert batches == [5, 5, 2]
    inverse = wr.map_tiles(wr.upload(device, photo), lambda t: wr.subtract(255, t), range=255)
    assert inverse.device == device
    assert_array_equal(inverse, 255 - photo)


def test_map_tiles_passes_on_what_goes_wrong_in_the_callable(photo):
    with pytest.raises(KeyError, match="mine"):
        wr.map_tiles(photo, lambda _: {}["mine"])
    with pytest.raises(TypeError, match="result must be an array, got None"):
        wr.map_tiles(photo, lambda _: None)
    with pytest.raises(wr.Error, match="NaN"):
        wr.map_tiles(photo, lambda tiles: tiles * np.nan)


def test_yuv_planes_are_checked_and_converted(device):
    y = np.arange(15, dtype=np.uint8).reshape(3, 5)[::-1]
    u, v = np.full((2, 2, 3), 128, np.uint8)
    assert_array_equal(wr.upload_yuv(device, y, u, v, full_range=True), np.dstack([y] * 3))
    planar = wr.upload_yuv(device, y + 99, u - 50, v, matrix="bt601")
    packed = wr.upload_yuv(device, y + 99, np.dstack([u - 50, v]), format="nv12", matrix="bt601")
    assert_array_equal(planar, packed)
    with pytest.raises(ValueError, match=r"v must be uint8 of shape \(2, 3\), got .*\(2, 2\)"):
        wr.upload_yuv(device, y, u, v[:, :2])


def test_a_trace_equals_the_commands_and_can_be_rebuilt(windrow, tmp_path, photo):
    Image.fromarray(photo[:60, :80]).save(tmp_path / "in.png")
    windrow("trace", "in.png", "-o", "out.svg", "--preset", "art")
    drawing = wr.trace(photo[:60, :80], preset=wr.TracePreset.art)
    assert drawing._repr_svg_() == wr.to_svg(drawing) == (tmp_path / "out.svg").read_text()
    assert wr.to_svg(copy(drawing)) == wr.to_svg(drawing)
    assert len(wr.Drawing(80, 60, drawing.paths[:2]).paths) == 2
    flat = wr.trace(photo[::2, ::2], palette=[(0, 0, 0), wr.Rgba(200, 90, 30)], cutout=True)
    assert sorted(path.fill.color for path in flat.paths) == [(0, 0, 0, 255), (200, 90, 30, 255)]


def test_options_and_results_pickle(photo, device):
    for thing in (
        device,
        wr.Device.cpu(threads=1),
        device.info(),
        wr.Padding.wrap,
        wr.slic,
        wr.tanh,
    ):
        assert copy(thing) == thing
    assert copy(wr.TileGrid(99, 50, tile=30, overlap=2, multiple=8)).rect(5) == (26, 26, 32, 32)
    image = copy(wr.to_image(photo[::-1]).to(device))
    assert (type(image), image.device) == (wr.Image, device)
    assert_array_equal(image, photo[::-1])
    for source in (photo, image):
        parts = wr.superpixels(source, count=20)
        assert_array_equal(copy(parts).labels, parts.labels)
        assert copy(wr.Regions(parts.labels)).count == int(parts.count)
        stats, graph = wr.region_stats(parts.labels), wr.region_adjacency(parts.labels)
        assert_array_equal(copy(stats).area, stats.area)
        assert_array_equal(copy(graph).edges, graph.edges)
