"""A number that is huge or infinite works, or gives our own error, which names the argument."""

import concurrent.futures
import inspect
import math
import re
import tempfile
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from tiny_models import doubler

import windrow as wr
import windrow.dask as wd
import windrow.skimage

RGB = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
LABELS = np.arange(12 * 16, dtype=np.uint32).reshape(12, 16) // 50 + 1
WORDS = np.arange(8, dtype=np.uint32)
FLOATS = np.float32(WORDS)
SHADER = "override n: u32 = 1; @compute @workgroup_size(1) fn main() { _ = n; }"
GRID = wr.TileGrid(16, 12, tile=8, overlap=1)
SIZES = {"tile": 8, "overlap": 1}
FORMAT = {"range": 1, "mean": [0], "deviation": [1]}
SEGMENT = {"range": (0, 255)}
SLIC = {"count": 4, "size": 0, "compactness": 9, "iterations": 2, "row_step": 0, **SEGMENT}


def array():
    return wr.upload("cpu", WORDS)


def square(x, radius, offset, red):
    color = wr.Rgba(red, 0, 0)
    stops = (wr.GradientStop(offset, color),)
    curve = wr.Curve("arc", wr.Point(x, 0), radius=radius)
    path = wr.Path(wr.Fill("linear", color, stops=stops), (wr.Contour(wr.Point(), (curve,)),))
    return wr.to_svg(wr.Drawing(1, 1, [path]))


def model(**options):
    with tempfile.TemporaryDirectory() as folder:
        return wr.Model(doubler(Path(folder)), **options)


def run_with_workload(cpu_seconds, transfer_bytes):
    return wr.run(id, workload=wr.Workload(cpu_seconds=cpu_seconds, transfer_bytes=transfer_bytes))


# Each function that takes a number, with good values for what has no number for a default.
CALLS = [
    (wr.Device.cpu, {}),
    (wr.run, {"job": id}),
    (run_with_workload, {"cpu_seconds": 0, "transfer_bytes": 0}),
    (wr.Array.empty, {"device": "cpu", "dtype": "u8", "shape": (2, 2)}),
    (wr.Staging, {"device": "cpu", "dtype": "u8", "shape": (2, 2)}),
    (wr.Array.slice, {"self": array, "begin": 0, "end": 2}),
    (wr.Array.reshape, {"self": array, "shape": (2, 4)}),
    (wr.Array.write, {"self": array, "data": list(range(8))}),
    (wr.Kernel, {"device": "gpu", "wgsl": SHADER, "constants": {"n": 2}}),
    (wr.compile_ahead, {"device": "cpu", "operations": ["denoise"]}),
    (wr.workgroups, {"x": 1}),
    (wr.threads, {"x": 1}),
    (wr.register_operator, {"name": "first", "wgsl": "a"}),
    (wr.add, {"a": WORDS, "b": 1}),
    (wr.power, {"a": 2.0, "b": FLOATS}),
    (wr.select, {"flags": WORDS, "a": 1, "b": 2}),
    (wr.sort, {"keys": WORDS}),
    (wr.sort_by_key, {"keys": WORDS, "values": WORDS}),
    (wr.histogram, {"values": FLOATS, "range": (0, 9)}),
    (wr.upload_yuv, {"device": "cpu", "y": RGB[:2, :2, 0], "u": RGB[:1, 0, :2], "format": "nv12"}),
    (wr.median, {"image": RGB}),
    (wr.bilateral, {"image": RGB, **SEGMENT}),
    (wr.denoise, {"image": RGB, **SEGMENT}),
    (wr.volume, {"samples": RGB}),
    (wr.gaussian, {"image": RGB}),
    (wr.dilate, {"image": RGB}),
    (wr.erode, {"image": RGB, "footprint": "disc"}),
    (wr.distance_transform, {"flags": LABELS - 1, "spacing": (1, 2)}),
    (wr.local_maxima, {"heights": LABELS, "spacing": (1, 2)}),
    (wr.drop_regions, {"regions": LABELS}),
    (wr.to_levels, {"image": RGB, **SEGMENT}),
    (wr.resize, {"image": RGB, "width": 5, "height": 7}),
    (wr.superpixels, {"image": RGB, **SEGMENT}),
    (wr.superpixels_batch, {"images": RGB[None], **SEGMENT}),
    (wr.slic, {"image": RGB, **SEGMENT}),
    (wr.slic_batch, {"images": RGB[None], **SLIC}),
    (wr.slic_hybrid, {"image": RGB, **SLIC}),
    (wr.SlicSteps, {"image": RGB, **SLIC}),
    (wr.connected_components, {"values": LABELS}),
    (wr.Regions, {"labels": LABELS, "count": 4}),
    (wr.merge_regions, {"regions": LABELS, "image": RGB, "tolerance": 9, **SEGMENT}),
    (wr.MergeTree, {"regions": LABELS, "image": RGB, **SEGMENT}),
    (wr.draw_boundaries, {"labels": LABELS, "image": RGB}),
    (wr.TileGrid, {"width": 9, "height": 9}),
    (wr.TileGrid.rect, {"self": GRID, "index": 0}),
    (wr.cut_tiles, {"frame": RGB, "grid": [(0, 0, 4, 4)], "padding": "constant", **FORMAT}),
    (wr.stitch_tiles, {"tiles": wr.cut_tiles(RGB, GRID), "grid": GRID, **FORMAT}),
    (
        wr.map_tiles,
        {"frame": RGB, "function": abs, "channels": 0, "pad_value": 0, **SIZES, **FORMAT},
    ),
    (model, {"threads": 1, "multiple": 1, **FORMAT}),
    (
        wr.upscale,
        {"image": RGB, "model": model(), "scale": 2, "tile": 40, "overlap": 1, "device": "cpu"},
    ),
    (wr.trace, {"image": RGB, "palette": [(0, 0, 0)]}),
    (wr.Drawing, {"width": 1, "height": 1, "paths": []}),
    (square, {"x": 0, "radius": 1, "offset": 0, "red": 0}),
    (windrow.skimage.slic, {"image": RGB, "spacing": (1, 1)}),
    (windrow.skimage.slic, {"image": RGB, "sigma": (1, 1), "enforce_connectivity": False}),
    (wd.denoise, {"image": RGB, "median": 3, "radius": 1, "sigma_space": 1, "sigma_color": 9}),
    (wd.superpixels, {"image": RGB, "compactness": 9, **SEGMENT}),
]
HUGE = [math.inf, -math.inf, 1e308, 2**31 - 1, 2**63 - 1, 2**63, -(2**63), 10**400, -(10**5000)]
HUGE += [np.float32("inf"), np.uint64(2**64 - 1), Fraction(10**400), Decimal("inf")]


def good_arguments(function, given):
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty} | given


def with_each_number_replaced(value, number):
    if isinstance(value, dict):
        yield from ({**value, key: number} for key in value)
    elif isinstance(value, list | tuple):
        for i, item in enumerate(value[:4]):
            for changed in with_each_number_replaced(item, number):
                yield [*value[:i], changed, *value[i + 1 :]]
    elif type(value) in (int, float):
        yield number


def finish(function, arguments):
    if arguments.get("self") is array:
        arguments = arguments | {"self": array()}
    result = function(**arguments)
    return result.result() if isinstance(result, concurrent.futures.Future) else result


# What the library's own checks call an argument, where that is not its name.
ALSO_CALLED = {
    wr.Array.slice: "is not within",
    wr.Array.reshape: "shapes",
    wr.Kernel: "constant",
    wr.add: "a number",
    wr.select: "a number",
    wr.cut_tiles: "a rectangle",
    square: "end|color|numbers",
}


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize(("function", "given"), CALLS, ids=[f.__qualname__ for f, _ in CALLS])
def test_each_number_of_each_call(function, given):
    good = good_arguments(function, given)
    finish(function, good)
    faults = []
    for name, value in good.items():
        for position, number in enumerate(HUGE):
            for huge in with_each_number_replaced(value, number):
                try:
                    finish(function, good | {name: huge})
                except wr.Error as error:
                    if not re.search(
                        rf": .*\b({name}|{ALSO_CALLED.get(function, name)})\b", str(error)
                    ):
                        faults.append(f"{name}, HUGE[{position}]: {error}")
                except Exception as error:
                    faults.append(f"{name}, HUGE[{position}]: {error!r}")
    assert not faults, "\n".join(faults)
