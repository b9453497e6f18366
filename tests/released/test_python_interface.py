"""Python programs that were written for a release."""

import ast
import contextlib
import pickle

import dask.array as da
import numpy as np
import pytest
from signatures import public_names, released_lines, unreleased_lines

import windrow as wr
import windrow.dask
import windrow.skimage


class Signature:
    def __init__(self, text):
        arguments = ast.parse(f"def f{text}: ...").body[0].args
        self.positional = [one.arg for one in arguments.posonlyargs + arguments.args]
        self.named = {one.arg for one in arguments.args + arguments.kwonlyargs}
        self.takes_any_keyword = arguments.kwarg is not None
        pairs = [
            *zip(reversed(self.positional), reversed(arguments.defaults), strict=False),
            *zip((one.arg for one in arguments.kwonlyargs), arguments.kw_defaults, strict=True),
        ]
        self.defaults = {name: self.value_of(node) for name, node in pairs if node}
        self.required = {*self.positional, *self.named} - self.defaults.keys()

    @staticmethod
    def value_of(node):
        with contextlib.suppress(ValueError):
            return ast.literal_eval(node)
        return ast.unparse(node)


def breaks(old_text, new_text):
    """How a call that fits the old signature could fail with the new one, or change meaning."""
    old, new = Signature(old_text), Signature(new_text)
    found = [f"needs {name}" for name in new.required - old.required]
    if new.positional[: len(old.positional)] != old.positional:
        found.append("has other positional arguments")
    if not new.takes_any_keyword:
        found += [f"lacks {name}" for name in old.named - new.named]
    changed = (
        name for name, value in old.defaults.items() if new.defaults.get(name, value) != value
    )
    return found + [f"has another default for {name}" for name in changed]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("(a, b=1.0, more=0, *, c=(), d=None)", []),
        ("(a, b=1, **options)", []),
        ("(a, b=1, *, c=(), d)", ["needs d"]),
        ("(a, *, b=1, c=())", ["has other positional arguments"]),
        ("(a, /, b=1, *, c=())", ["lacks a"]),
        ("(a, b=2, *, c=())", ["has another default for b"]),
    ],
)
def test_what_counts_as_a_break(new, expected):
    assert breaks("(a, b=1, *, c=())", new) == expected


def test_every_released_name_is_there_and_takes_its_arguments():
    now = dict(public_names())
    problems = []
    for line in released_lines():
        name, bracket, rest = line.partition("(")
        if name not in now or (bracket and not now[name]):
            problems.append(f"{name} is gone")
        elif bracket:
            problems += [f"{name} {problem}" for problem in breaks(bracket + rest, now[name])]
    assert problems == []


def test_every_public_name_and_argument_is_in_a_release():
    assert unreleased_lines() == []


def form(array):
    assert type(array) is np.ndarray
    return array.dtype.name, *array.shape


@pytest.fixture
def picture(photo):
    return photo[:40, :60]


def test_filters_keep_the_form_of_a_picture(picture):
    for function in (wr.median, wr.bilateral, wr.denoise):
        assert form(function(picture)) == ("uint8", 40, 60, 3)
        assert form(function(picture[..., 0] / 255, device="cpu")) == ("float32", 40, 60)
    image = wr.denoise(wr.to_image(wr.upload(wr.Device.cpu(), picture[..., :2])))
    assert (type(image), image.width, image.channels, image.has_alpha) == (wr.Image, 60, 2, True)


def test_superpixels_and_regions(picture):
    parts = wr.superpixels(picture, count=12)
    n = parts.count
    assert (form(parts.labels), type(n)) == (("uint32", 40, 60), int)
    assert (parts.labels.min(), parts.labels.max()) == (1, n)
    assert form(wr.superpixels(picture, count=12, previous=parts).labels) == ("uint32", 40, 60)
    assert wr.value_range(picture) == (picture.min(), picture.max())

    stats = wr.region_stats(parts, picture)
    forms = [form(getattr(stats, name)) for name in ("area", "centroid", "bounds", "mean")]
    assert forms == [("uint32", n), ("float32", n, 2), ("uint32", n, 4), ("float32", n, 3)]
    adjacency = wr.region_adjacency(parts.labels)
    assert form(adjacency.edges) == ("uint32", len(adjacency.lengths), 2)
    merged = wr.merge_regions(wr.Regions(parts.labels, n), picture, count=3)
    assert (form(merged.labels), merged.count) == (("uint32", 40, 60), 3)
    assert form(wr.paint_regions(parts.labels, wr.region_mean(parts, picture))) == (
        "float32",
        40,
        60,
        3,
    )
    assert form(wr.mean_colors(merged, picture)) == ("uint8", 40, 60, 3)
    assert form(wr.draw_boundaries(parts.labels, picture)) == ("uint8", 40, 60, 3)
    components = wr.connected_components(np.eye(3, dtype=bool), connectivity=8)
    assert (components.labels.tolist(), components.count) == (np.eye(3).tolist(), 1)


def test_bands_and_volumes(picture):
    scene = wr.bands(np.dstack([picture, picture]).astype(np.int16), mask=picture[..., 0] > 20)
    assert form(wr.superpixels(scene, count=6, range=wr.band_ranges(scene)).labels)[1:] == (40, 60)
    assert (wr.to_rgb(scene).shape, wr.to_levels(scene).dtype) == ((40, 60, 3), np.uint8)
    scan = wr.volume(picture.transpose(2, 0, 1), spacing=(3, 1, 1))
    parts = wr.superpixels(scan, count=6)
    assert (form(parts.labels), parts.is_volume) == (("uint32", 3, 40, 60), True)
    assert form(wr.region_stats(parts, scan).bounds) == ("uint32", parts.count, 6)
    assert isinstance(wr.median(wr.masked(picture, picture[..., 0] > 20)), np.ma.MaskedArray)


def test_the_steps_to_objects(picture):
    grey = wr.gaussian(picture[..., 0], sigma=1.5)
    assert form(grey) == form(wr.erode(wr.dilate(grey))) == ("uint8", 40, 60)
    assert form(wr.resize(grey, 30, 20)) == ("uint8", 20, 30)
    flags = wr.fill_holes(grey > wr.otsu_threshold(grey))
    depths = wr.distance_transform(flags)
    assert (form(flags), form(depths)) == (("bool", 40, 60), ("float32", 40, 60))
    labels = wr.watershed(-depths, wr.local_maxima(depths, radius=3, mask=flags), mask=flags)
    objects = wr.drop_regions(labels, min_area=2)
    assert form(wr.region_shapes(objects).perimeter) == ("float32", objects.count)
    features = wr.region_polygons(objects).__geo_interface__["features"]
    assert (len(features), features[0]["properties"]) == (objects.count, {"label": 1})
    parts = wr.superpixels(picture, count=12, oversample=2)
    assert wr.MergeTree(parts, picture).cut(3).count == 3


def test_dask_gives_lazy_labels_and_whole_tables(picture):
    pieces = windrow.dask.connected_components(da.from_array(picture[..., 0] > 99, 32), mode="cpu")
    assert (type(pieces.labels), pieces.labels.dtype) == (da.Array, np.uint32)
    stats = windrow.dask.region_stats(pieces, da.from_array(picture, (32, 32, 3)), mode="cpu")
    assert form(stats.mean) == ("float32", int(pieces.count), 3)
    assert form(windrow.dask.region_adjacency(pieces, mode="cpu").edges) == ("uint32", 0, 2)


def test_scikit_images_slic_takes_a_volume(picture):
    labels = windrow.skimage.slic(picture, 6, spacing=(1, 1, 3), channel_axis=None)
    assert (labels.shape, labels.min()) == ((40, 60, 3), 1)


def test_the_variants_of_slic_take_its_options(picture):
    options = {"count": 12, "size": 0, "compactness": 20, "iterations": 2, "color_space": "rgb"}
    options |= {"row_step": 1, "mask": None, "range": (0, 255)}
    labels = wr.slic(picture, **options).labels
    assert np.array_equal(wr.slic_batch(picture[None], **options).labels[0], labels)
    assert np.array_equal(wr.slic_hybrid(picture, "gpu", **options).labels, labels)
    steps = wr.SlicSteps(picture, **options)
    centers = steps.initial_centers()
    assignment = steps.assign(centers)
    assert form(steps.connect(assignment, steps.update(assignment, centers)).labels) == form(labels)


def test_tiles_take_the_options_of_a_tensor(picture):
    tensor = {"layout": "nhwc", "range": 255, "mean": 1, "deviation": [1, 2, 3]}
    tensor |= {"swap_red_blue": True}
    cut = tensor | {"dtype": "f32", "channels": 3, "padding": wr.Padding.constant, "pad_value": 1}
    grid = wr.TileGrid(60, 40, tile=32, overlap=4)
    tiles = wr.cut_tiles(picture, grid, **cut)
    assert form(tiles) == ("float32", 6, 32, 32, 3)
    assert grid.rect(0) == (-4, -4, 32, 32)
    assert np.array_equal(wr.stitch_tiles(tiles, grid, **tensor), picture)
    assert np.array_equal(wr.map_tiles(picture, np.copy, tile=32, overlap=4, **cut), picture)


def test_primitives():
    values = np.uint32([3, 1, 2])
    sums, total = wr.scan(values)
    assert (sums.tolist(), total) == ([0, 3, 4], 6)
    keys, moved = wr.sort_by_key(values, np.uint32([0, 1, 2]))
    assert (keys.tolist(), moved.tolist()) == ([1, 2, 3], [1, 2, 0])
    assert form(wr.greater(values, 1)) == ("uint8", 3)
    on_device = wr.upload(wr.Device.cpu(), values)
    assert int(wr.reduce(on_device[1:], "max")) == 2
    assert np.asarray(pickle.loads(pickle.dumps(on_device))).tolist() == [3, 1, 2]


def test_a_drawing_can_be_taken_apart_and_put_together():
    picture = np.full((24, 24), 255, np.uint8)
    picture[6:18, 6:18] = 0
    drawing = wr.trace(picture, preset="art", palette=[(0, 0, 0), wr.Rgba(255, 255, 255)])
    path = drawing.paths[-1]
    assert (path.fill.kind, path.fill.color) == ("solid", (0, 0, 0, 255))
    curves = [wr.Curve(curve.kind, curve.end) for curve in path.contours[0].curves]
    copy = wr.Path(wr.Fill("solid", path.fill.color), [wr.Contour(path.contours[0].start, curves)])
    assert wr.to_svg(wr.Drawing(24, 24, [copy])).count("<path") == 1


def test_errors_have_a_code_and_a_built_in_base(picture):
    with pytest.raises(ValueError, match="size") as caught:
        wr.median(picture, size=4)
    assert isinstance(caught.value, wr.Error)
    assert isinstance(caught.value, RuntimeError)
    assert caught.value.code == wr.ErrorCode.invalid_argument
    with pytest.raises(TypeError):
        wr.median("picture")
