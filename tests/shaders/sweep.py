"""Calls operations with each type, format and option that gives their shaders another variant.

The tests reach every line of a shader, but not every combination of its defines. This is for the
strict driver with STRICT_DRIVER_IDLE, where the results mean nothing and cost little.
"""

import contextlib
from itertools import product

import numpy as np

import windrow as wr

SAMPLES = (np.uint8, np.uint16, np.float32)
ELEMENTS = (*SAMPLES, np.uint32, np.int32, np.float16)
UNARY = "negative abs floor ceil round sqrt exp log sin cos tanh"
BINARY = """add subtract multiply divide floor_divide remainder minimum maximum power bitwise_and
    bitwise_or bitwise_xor equal not_equal less less_equal greater greater_equal"""


def zeros(dtype, *shape):
    return wr.Array.zeros(wr.Device.gpu(), dtype, shape)


def in_windows(image):
    wr.gaussian(image)
    for function in (wr.dilate, wr.erode):
        function(image, radius=12)
        function(image, radius=2, footprint="disc")


def on_heights(dtype):
    for shape, masked in product(((16, 16), (4, 16, 16)), (False, True)):
        mask = zeros(np.uint8, *shape) if masked else None
        heights = zeros(dtype, *shape)
        wr.local_maxima(heights, mask=mask)
        wr.watershed(heights, zeros(np.uint32, *shape), mask=mask)
    in_windows(wr.bands(zeros(dtype, 16, 16), mask=zeros(np.uint8, 16, 16)))


def on_pictures(dtype, channels):
    image = wr.to_image(zeros(dtype, 16, 16, channels))
    for size in (3, 5):
        wr.median(image, size=size)
    for radius, sigma_color in product(range(1, 8), (16, 200)):
        wr.bilateral(image, radius=radius, sigma_color=sigma_color)
    for mask in (None, zeros(np.uint8, 16, 16), zeros(np.uint32, 16, 16)):
        # No kernel runs, so a check of the samples would read what the pool's memory last held.
        image.device.release_memory()
        wr.superpixels(image, count=4, mask=mask)
    regions = wr.Regions(zeros(np.uint32, 16, 16), 1)
    wr.mean_colors(regions, image)
    wr.draw_boundaries(regions.labels, image)
    for width, height in ((4, 32), (32, 4)):  # The axis that shrinks goes first.
        wr.resize(image, width, height)
    if channels != 3:
        in_windows(image)

    for tile, layout, tensor in product((8, 9), wr.Layout, (np.float16, np.float32)):
        grid = wr.TileGrid(16, 16, tile=tile, overlap=2)
        for where, tensor_channels in product((grid, [grid.rect(0)]), (3, 0)):
            wr.cut_tiles(image, where, layout=layout, dtype=tensor, channels=tensor_channels)
        tiles = wr.cut_tiles(image, grid, layout=layout, dtype=tensor)
        for blend in wr.Blend:
            wr.stitch_tiles(
                tiles, grid, layout=layout, dtype=dtype, blend=blend, check_finite=False
            )


def if_it_takes(function, *arguments, **options):
    """A type that an operation refuses has no variant."""
    with contextlib.suppress(ValueError, TypeError):
        function(*arguments, **options)


def on_elements(dtype):
    values, one = zeros(dtype, 64), zeros(dtype, 1)
    for name in UNARY.split():
        if_it_takes(getattr(wr, name), values)
    for name, operands in product(BINARY.split(), ((values, values), (values, 1), (one, values))):
        if_it_takes(getattr(wr, name), *operands)
    for other in ELEMENTS:
        if_it_takes(wr.cast, values, other)
        if_it_takes(wr.select, zeros(other, 64), values, 1)
        if_it_takes(wr.compact, values, zeros(other, 64))
        if_it_takes(wr.sort_by_key, values, zeros(other, 64))
    for function in (wr.scan, wr.sort, wr.compact_indices):
        if_it_takes(function, values)
    for reduction in wr.Reduction:
        if_it_takes(wr.reduce, values, reduction)
    for bins, limits in product((16, 50_000), (None, (0, 7))):
        if_it_takes(wr.histogram, values, bins=bins, range=limits)


if __name__ == "__main__":
    for dtype, channels in product(SAMPLES, (1, 2, 3, 4)):
        on_pictures(dtype, channels)
    for dtype in (*SAMPLES, np.int8, np.int16, np.uint32, np.int32):
        on_heights(dtype)
    for dtype in ELEMENTS:
        on_elements(dtype)
