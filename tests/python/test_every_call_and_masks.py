"""Each public call that takes samples honours masks, bands and volumes, or refuses them by name."""

import dataclasses
import inspect

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from tiny_models import doubler

import windrow as wr
import windrow.skimage

RANDOM = np.random.default_rng(0)
GREY = RANDOM.integers(1, 250, (12, 16), np.uint8)
HOLE = np.add(*np.mgrid[:12, :16]) < 7
LABELS = np.uint32(np.add(*np.mgrid[:12, :16]) // 5 + 1)


def labels_over(image):
    return np.stack([LABELS] * 3) if wr.to_image(image).is_volume else LABELS


def words(image):
    return wr.cast(image, "u32")


def over_labels(function, **options):
    return lambda image: function(labels_over(image), image, **options)


def offsets():
    return np.arange(GREY.size).reshape(GREY.shape), np.zeros(GREY.size, np.uint32)


ANY_IMAGE = {
    name: getattr(wr, name)
    for name in (
        "median",
        "bilateral",
        "denoise",
        "gaussian",
        "dilate",
        "erode",
        "band_ranges",
        "to_levels",
        "to_rgb",
        "unusual_range",
        "value_range",
        "to_image",
    )
} | {
    "superpixels": lambda image: wr.superpixels(image, count=4),
    "slic": lambda image: wr.slic(image, count=4),
    "region_stats": over_labels(wr.region_stats),
    "region_mean": over_labels(wr.region_mean),
    "mean_colors": over_labels(wr.mean_colors),
    "draw_boundaries": over_labels(wr.draw_boundaries),
    "merge_regions": over_labels(wr.merge_regions, count=2),
    "MergeTree": lambda image: over_labels(wr.MergeTree)(image).cut(2),
    "cast": words,
    "select": lambda image: wr.select(wr.greater(image, 99), image, 3),
    "elementwise": lambda image: wr.elementwise("add", [image, image]),
    "masked": lambda image: wr.masked(image, labels_over(image) > 2),
}
for name in (
    "negative",
    "abs",
    "floor",
    "ceil",
    "round",
    "sqrt",
    "exp",
    "log",
    "sin",
    "cos",
    "tanh",
):
    ANY_IMAGE[name] = lambda image, name=name: getattr(wr, name)(wr.cast(image, "f32"))
for name in ("divide", "power"):
    ANY_IMAGE[name] = lambda image, name=name: getattr(wr, name)(wr.cast(image, "f32"), 2)
for name in (
    "add",
    "subtract",
    "multiply",
    "floor_divide",
    "remainder",
    "minimum",
    "maximum",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "equal",
    "not_equal",
    "less",
    "less_equal",
    "greater",
    "greater_equal",
):
    ANY_IMAGE[name] = lambda image, name=name: getattr(wr, name)(image, 99)

ONE_BAND = {
    name: getattr(wr, name)
    for name in (
        "otsu_threshold",
        "fill_holes",
        "distance_transform",
        "local_maxima",
        "connected_components",
        "Regions",
        "region_shapes",
        "region_adjacency",
        "drop_regions",
    )
} | {
    "watershed": lambda image: wr.watershed(image, labels_over(image) == 3),
    "paint_regions": lambda image: wr.paint_regions(image, np.arange(255)),
}

PICTURES = {
    "SlicSteps": lambda image: wr.SlicSteps(image, count=4).initial_centers(),
    "slic_hybrid": lambda image: wr.slic_hybrid(image, count=4),
}

OTHERS = {
    "bands": wr.bands,
    "volume": lambda image: wr.volume(np.ma.stack([image] * 2)),
    "superpixels_batch": lambda image: wr.superpixels_batch([image], count=4),
    "slic_batch": lambda image: wr.slic_batch([image], count=4),
    "region_polygons": lambda image: wr.region_polygons(image).__geo_interface__,
    "reduce": wr.reduce,
    "histogram": wr.histogram,
    "compact": lambda image: wr.compact(LABELS, image),
    "compact_indices": wr.compact_indices,
    "compact_into": lambda image: wr.compact_into(LABELS, image, *offsets()),
    "compact_indices_into": lambda image: wr.compact_indices_into(image, *offsets()),
    "skimage": lambda image: windrow.skimage.slic(image, 4, channel_axis=None),
}

WHOLE_PICTURES = {
    "trace": wr.trace,
    "cut_tiles": lambda image: wr.cut_tiles(image, [(0, 0, 4, 4)]),
    "map_tiles": lambda image: wr.map_tiles(image, lambda tiles: tiles, tile=32, overlap=2),
}

WHOLE_ARRAYS = {
    "upload": lambda image: wr.upload("cpu", image),
    "wrap": lambda image: wr.wrap("cpu", image),
    "scan": lambda image: wr.scan(words(image)),
    "exclusive_scan": lambda image: wr.exclusive_scan(words(image)),
    "inclusive_scan": lambda image: wr.inclusive_scan(words(image)),
    "sort": lambda image: wr.sort(words(image).ravel()),
    "sort_by_key": lambda image: wr.sort_by_key(LABELS.ravel(), words(image).ravel()),
    "stitch_tiles": lambda image: wr.stitch_tiles(
        image.astype(np.float32)[None, None, :, :12], wr.TileGrid(12, 12, tile=12, overlap=0)
    ),
    "upload_yuv": lambda image: wr.upload_yuv("cpu", image, GREY[:6, :8], GREY[:6, :8]),
}

# They take no samples, or only an Array or Image that they show as it is.
NO_SAMPLES = {
    "adapters",
    "compile_ahead",
    "dispatch",
    "indirect",
    "model_providers",
    "register_operator",
    "run",
    "threads",
    "to_array",
    "to_dxf",
    "to_geojson",
    "to_svg",
    "workgroups",
}

OWN_TESTS = {"resize", "upscale"}

HONOUR_MASKS = ANY_IMAGE | ONE_BAND | PICTURES | OTHERS


def test_no_function_is_missing_here():
    functions = {name for name in wr.__all__ if inspect.isfunction(getattr(wr, name))}
    assert functions - {*HONOUR_MASKS, *WHOLE_PICTURES, *WHOLE_ARRAYS, *NO_SAMPLES} == OWN_TESTS


def visible(result):
    """As plain data, without what is masked."""
    if isinstance(result, wr.Array):
        return np.asarray(result)
    if isinstance(result, wr.Regions):
        return visible(result.labels)
    if dataclasses.is_dataclass(result):
        return [visible(part) for name, part in vars(result).items() if name[0] != "_"]
    if isinstance(result, np.ma.MaskedArray):
        return [np.ma.getmaskarray(result), result.compressed()]
    if isinstance(result, wr.Image) or type(result).__name__ == "HostImage":
        image = wr.to_image(result)
        if image.mask is not None:
            mask = np.asarray(image.mask) != 0
            return [mask, np.asarray(result)[mask]]
        return np.asarray(result)
    return result


def masked_array(nodata):
    return np.ma.array(np.where(HOLE, nodata, GREY), mask=HOLE)


MASKED = {
    "masked array": masked_array,
    "bands": lambda nodata: wr.bands(masked_array(nodata).data, mask=~HOLE),
    "volume": lambda nodata: wr.volume(np.ma.stack([masked_array(nodata)] * 3)),
    "Image": lambda nodata: wr.to_image(masked_array(nodata)),
}


@pytest.mark.parametrize("name", HONOUR_MASKS)
def test_what_is_masked_has_no_effect(name):
    forms = ["masked array"] if name in OTHERS else ["masked array", "Image"]
    for form in MASKED if name in ANY_IMAGE | ONE_BAND else forms:
        first, second = (visible(HONOUR_MASKS[name](MASKED[form](nodata))) for nodata in (0, 255))
        assert_equal(first, second, err_msg=form)


# These two show the first three.
@pytest.mark.parametrize("name", sorted(ANY_IMAGE.keys() - {"to_rgb", "draw_boundaries"}))
def test_the_last_of_four_bands_is_no_alpha_and_no_less_than_the_first(name):
    flat = np.zeros_like(GREY)
    first, last = (
        visible(ANY_IMAGE[name](wr.bands(np.dstack(planes))))
        for planes in ([GREY, flat, flat, flat], [flat, flat, flat, GREY])
    )
    assert_equal(in_any_order(first), in_any_order(last))


def in_any_order(result):
    """Of the bands, which are the last axis of length 4."""
    if isinstance(result, list):
        return sorted(result) if isinstance(result[0], tuple) else list(map(in_any_order, result))
    return np.sort(result) if np.shape(result)[-1:] == (4,) else result


@pytest.mark.parametrize("name", ONE_BAND)
def test_bands_do_not_pass_for_a_volume(name):
    with pytest.raises(ValueError, match=f"(?i){name}: .*one (channel|band)"):
        ONE_BAND[name](wr.bands(np.dstack([GREY] * 5)))


def expect_refusals(name, call, images):
    for image in images:
        with pytest.raises(wr.Error, match=f"^{name}: .*(has a mask|must be a picture|bare array)"):
            call(image)


@pytest.mark.parametrize("name", WHOLE_PICTURES | WHOLE_ARRAYS)
def test_a_mask_that_cannot_be_honoured_is_refused(name):
    call = (WHOLE_PICTURES | WHOLE_ARRAYS)[name]
    expect_refusals(name, call, [masked_array(0)])
    if name != "wrap":
        call(np.ma.array(GREY, mask=False))


NO_PICTURES = [
    place(wrap(samples))
    for place in (lambda image: image, wr.to_image)
    for wrap, samples in ((wr.bands, GREY), (wr.volume, np.dstack([GREY] * 3)))
]


@pytest.mark.parametrize("name", WHOLE_PICTURES | PICTURES)
def test_what_needs_a_picture_refuses_bands_and_volumes(name):
    title = "slic_steps" if name == "SlicSteps" else name
    masks = [MASKED["Image"](0)] if name in WHOLE_PICTURES else []
    expect_refusals(title, (WHOLE_PICTURES | PICTURES)[name], NO_PICTURES + masks)


def test_resize_takes_bands_but_no_mask_or_volume():
    flat = np.zeros_like(GREY)
    small = wr.resize(wr.bands(np.dstack([GREY, flat])), 4, 4)
    assert_array_equal(small[..., 0], wr.resize(GREY, 4, 4))
    for form, make in MASKED.items():
        with pytest.raises(
            ValueError, match="^resize: " + ("volumes" if form == "volume" else "masks")
        ):
            wr.resize(make(0), 4, 4)


def test_upscale_needs_a_whole_picture(tmp_path):
    model = wr.Model(doubler(tmp_path))
    images = [*NO_PICTURES, masked_array(0), MASKED["Image"](0)]
    expect_refusals("upscale", lambda image: wr.upscale(image, model), images)


def test_an_array_is_not_written_with_what_is_masked():
    array = wr.upload("cpu", GREY)
    with pytest.raises(ValueError, match="has a mask"):
        array.write(masked_array(0))
    assert_array_equal(array, GREY)
