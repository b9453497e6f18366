"""A frame to tensor tiles, and tiles back to a frame."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias, TypedDict, Unpack

import numpy as np

from windrow import _core, _host
from windrow._array import Array, Image, Resident
from windrow._call import call, gives
from windrow._choice import Choice
from windrow._device import Where
from windrow._errors import expect, wrong_type
from windrow._host import ElementType, HostArray
from windrow._inputs import Data, Measurements, Pixels
from windrow._signature import native_arguments


class Layout(Choice):
    """The order of a tensor's dimensions: tiles, channels, height and width."""

    nchw = enum.auto()
    nhwc = enum.auto()


class Padding(Choice):
    """What lies beyond a frame whose row is a b c: a a, c b, b c, or `pad_value`."""

    edge = enum.auto()
    reflect = enum.auto()
    wrap = enum.auto()
    constant = enum.auto()


class Blend(Choice):
    """`trim` drops each tile's context, and `gaussian` takes a weighted mean of the tiles."""

    trim = enum.auto()
    gaussian = enum.auto()


class Rect(NamedTuple):
    """In pixels. It may lie partly or wholly outside the frame."""

    x: int
    y: int
    width: int
    height: int


class TileGrid:
    """Tiles that cover a frame of this width and height, numbered row by row.

    `tile` is the whole side of a tile, and `overlap` the context on each side within it. So the
    stride is tile - 2 * overlap, and tile i starts at i * stride - overlap. If `tile_height` is not
    0, tiles are that high. Both sides are first rounded up to a `multiple`.
    """

    def __init__(
        self,
        width: int,
        height: int,
        *,
        tile: int = 192,
        overlap: int = 16,
        tile_height: int = 0,
        multiple: int = 1,
    ) -> None:
        arguments = native_arguments("TileGrid", TileGrid.__init__, locals())
        self._handle = _core.tile_grid(**arguments)

    @property
    def width(self) -> int:
        """Of the frame."""
        return self._handle.width()

    @property
    def height(self) -> int:
        """Of the frame."""
        return self._handle.height()

    @property
    def tile_width(self) -> int:
        """Context included."""
        return self._handle.tile_width()

    @property
    def tile_height(self) -> int:
        """Context included."""
        return self._handle.tile_height()

    @property
    def overlap(self) -> int:
        """The context on each side."""
        return self._handle.overlap()

    @property
    def columns(self) -> int:
        """The tiles in a row."""
        return self._handle.columns()

    @property
    def rows(self) -> int:
        """The tiles in a column."""
        return self._handle.rows()

    @property
    def count(self) -> int:
        """All the tiles."""
        return self.columns * self.rows

    def rect(self, index: int) -> Rect:
        """Where a tile lies in the frame."""
        return Rect(*self._handle.rect(index))

    def _options(self) -> dict[str, int]:
        sizes = {"tile": self.tile_width, "overlap": self.overlap, "tile_height": self.tile_height}
        return {"width": self.width, "height": self.height, **sizes}

    def __repr__(self) -> str:
        return f"TileGrid({', '.join(f'{name}={n}' for name, n in self._options().items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(TileGrid, **self._options()), ()


class TensorFormat(TypedDict, total=False):
    """How a tensor holds pixels. cut_tiles() describes the options."""

    layout: Layout | str
    range: float
    mean: float | Sequence[float]
    deviation: float | Sequence[float]
    swap_red_blue: bool


class CutOptions(TensorFormat, total=False):
    """The options of cut_tiles() that map_tiles() takes too."""

    dtype: ElementType
    channels: int
    padding: Padding | str
    pad_value: float


def _grid(operation: str, name: str, grid: object) -> _core.TileGrid:
    return expect(operation, name, grid, TileGrid)._handle


def _places(operation: str, name: str, grid: object) -> object:
    if isinstance(grid, tuple) and grid and np.isscalar(grid[0]):
        raise wrong_type(operation, name, "a TileGrid or a list of rectangles", grid)
    return grid._handle if isinstance(grid, TileGrid) else grid


def _per_channel(operation: str, name: str, value: object) -> object:
    return value if hasattr(value, "__len__") else (value,)


Grid: TypeAlias = Annotated[TileGrid, _grid]
Places: TypeAlias = Annotated[TileGrid | Sequence[tuple[int, int, int, int]], _places]
PerChannel: TypeAlias = Annotated[float | Sequence[float], _per_channel]


@gives(Array, HostArray)
def cut_tiles(
    frame: Pixels,
    grid: Places,
    *,
    layout: Layout | str = "nchw",
    range: float = 1,
    mean: PerChannel = (),
    deviation: PerChannel = (),
    swap_red_blue: bool = False,
    dtype: ElementType = np.float32,
    channels: int = 0,
    padding: Padding | str = "edge",
    pad_value: float = 0,
    device: Where = None,
) -> Any:
    """Every tile of a grid, or rectangles of one size, as one new array of rank 4.

    A value is (brightness * range - mean) / deviation, where brightness runs from 0 to 1.

    Args:
        frame: An image.
        grid: A TileGrid, or a list of (x, y, width, height).
        layout: "nchw" or "nhwc".
        range: Usually 1 or 255.
        mean: One for all channels, or one for each.
        deviation: Likewise.
        swap_red_blue: For a BGR frame and an RGB model, or the other way round.
        dtype: float32 or float16.
        channels: 0 keeps the frame's. 3 repeats grey and drops alpha. 1 drops grey's alpha.
        padding: What lies beyond the frame: "edge", "reflect", "wrap" or "constant".
        pad_value: The constant, as it goes into the tensor.
        device: Where host data is processed.
    """
    return call(cut_tiles, locals())


@gives(Image, HostArray)
def stitch_tiles(
    tiles: Measurements,
    grid: Grid,
    *,
    dtype: ElementType = np.uint8,
    blend: Blend | str = "trim",
    check_finite: bool = True,
    device: Where = None,
    **format: Unpack[TensorFormat],
) -> Any:
    """The frame that all the tiles of a grid make up. They may be a whole number of times its size.

    `dtype` is the frame's: uint8 and uint16 are rounded and clamped, and float32 is neither. With
    `check_finite`, a NaN or infinity that would reach the frame is an error. `layout`, `range`,
    `mean`, `deviation` and `swap_red_blue` describe the tiles, as in cut_tiles().
    """
    return call(stitch_tiles, locals(), like=cut_tiles)


@gives(Image, HostArray)
def map_tiles(
    frame: Pixels,
    function: Callable[[Any], Data],
    *,
    tile: int = 192,
    overlap: int = 16,
    tile_height: int = 0,
    multiple: int = 1,
    blend: Blend | str = "trim",
    batch_size: int = 8,
    check_finite: bool = True,
    device: Where = None,
    **options: Unpack[CutOptions],
) -> Any:
    """Cuts a frame, calls `function` on each batch of tiles in order, and stitches the results.

    The function gets up to `batch_size` tiles: a NumPy array if the frame is host data, and
    otherwise an Array on the frame's device. It returns as many, as a NumPy array, a CPU tensor or
    an Array, and may change their scale and channels. The result has the frame's sample type.

    The other options are those of TileGrid, cut_tiles() and stitch_tiles().
    """
    if not callable(function):
        raise wrong_type("map_tiles", "function", "callable", function)

    def apply(tiles: _core.Array) -> _core.Array:
        result = function(Array._of(tiles) if isinstance(frame, Resident) else tiles.take())
        if isinstance(result, Array):
            return result._handle
        host = _host.measurements("map_tiles", "the function's result", result)
        return _core.wrap(_core.cpu(threads=0), host)

    return call(map_tiles, locals(), like=cut_tiles, function=apply)
