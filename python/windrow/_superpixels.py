"""Superpixels and connected components."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, NamedTuple, TypeAlias, TypedDict, TypeVar, Unpack

import numpy as np

from windrow import _core
from windrow._array import Array, Resident, upload
from windrow._call import call, gives
from windrow._choice import Choice
from windrow._contrast import SegmentedImage, warn_of_nodata
from windrow._device import Device, Target, Where
from windrow._errors import InvalidArgumentError, expect
from windrow._host import HostArray
from windrow._inputs import Labels, Mask, Measurements, Pixels, PixelValues, Ranges, Stack

LabelArray = TypeVar("LabelArray", covariant=True)
Count = TypeVar("Count", covariant=True)


class ColorSpace(Choice):
    """Where SLIC measures the distance between colours."""

    lab = enum.auto()
    rgb = enum.auto()


class ValueRange(NamedTuple):
    """The two ends of a range of values, in the data's own units."""

    low: float = 0
    high: float = 1


@dataclass(frozen=True, eq=False)
class _WarmStart:
    """What a later call needs of a result."""

    handle: _core.Superpixels

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_warm_start, (self.handle.state(),)


def _restore_warm_start(state: dict[str, Any]) -> _WarmStart:
    for name, value in state.items():
        if isinstance(value, np.ndarray):
            state[name] = upload("cpu", value)._handle
    return _WarmStart(_core.warm_start(**state))


@dataclass(frozen=True, eq=False)
class Superpixels(Generic[LabelArray, Count]):
    """Labels, and how many there are."""

    labels: LabelArray
    """uint32 (height, width): 1 to n with no gaps, each one 4-connected piece. 0 is masked out.

    Those of a volume have shape (depth, height, width), and are 6-connected.
    """
    count: Count
    """n: an int beside NumPy labels, and one uint32 beside those on a device."""
    is_volume: bool = field(default=False, kw_only=True)
    """Whether the labels are a volume's. Any others of rank 3 are a batch's."""
    _warm_start: _WarmStart | None = field(default=None, repr=False, kw_only=True)


@dataclass(frozen=True, eq=False)
class Components(Generic[LabelArray, Count]):
    """Connected pieces, and how many there are."""

    labels: LabelArray
    """uint32, one for each pixel: 1 to n in the order of each piece's first pixel, or 0."""
    count: Count
    """n: an int beside NumPy labels, and one uint32 beside those on a device."""


def _number(count: Array | HostArray) -> Any:
    return count if isinstance(count, Array) else count.item()


def _single(
    labels: Array | HostArray,
    count: Array | HostArray,
    warm_start: _core.Superpixels | None,
    is_volume: bool,
) -> Superpixels[Any, Any]:
    start = None if warm_start is None else _WarmStart(warm_start)
    return Superpixels(labels, _number(count), is_volume=is_volume, _warm_start=start)


def _warm_start(operation: str, name: str, previous: object) -> _core.Superpixels:
    warm_start = expect(operation, name, previous, Superpixels)._warm_start
    if warm_start is None:
        raise InvalidArgumentError(f"{operation}: {name} must be the result for a single picture")
    return warm_start.handle


Previous: TypeAlias = Annotated[Superpixels[Any, Any], _warm_start]


def value_range(
    image: SegmentedImage, mask: Mask | None = None, *, device: Where = None
) -> ValueRange:
    """The least and greatest colour sample of the pixels that are neither masked nor transparent.

    If they are equal it is the type's whole range. Superpixels of a picture use it where no range
    is given. Of bands it is the least range that holds all their band_ranges().
    """
    return ValueRange(*call(value_range, locals()))


@gives(Superpixels[Array, Array], Superpixels[HostArray, int])
def superpixels(
    image: SegmentedImage,
    *,
    count: int = 512,
    size: float = 0,
    compactness: float = 8,
    iterations: int = 6,
    mask: Mask | None = None,
    range: Ranges | None = None,
    previous: Previous | None = None,
    oversample: int = 1,
    device: Where = None,
) -> Any:
    """Small connected regions that follow edges, by the adaptive method: the more accurate one.

    Args:
        image: A picture, bands() or a volume().
        count: About how many to make, of the pixels that are not masked.
        size: If not 0, the side of a grid cell in place of `count`: in pixels, or in a spacing's
            unit.
        compactness: Higher gives squarer shapes; lower follows colour more closely.
        iterations: Rounds of clustering, before the boundaries are refined.
        mask: Of the labels' shape. Pixels where it or the image's own is 0 get label 0, as do
            those of alpha 0.
        range: The samples that stand for black and white, or such a pair for each band. By default
            a picture's value_range(), and each band's own.
        previous: The result for the frame before. Superpixels then hold still where the picture
            does. Only pictures take it.
        oversample: Above 1, makes this many times as many, and merges them down to exactly
            `count`, which follows edges better and takes longer. 6 is a good choice.
        device: Where host data is processed. By default, wherever is faster.
    """
    result = _single(*call(superpixels, locals()))
    warn_of_nodata("superpixels", image, mask, range)
    return result


@gives(Superpixels[Array, Array], Superpixels[HostArray, HostArray])
def superpixels_batch(
    images: Stack,
    *,
    count: int = 512,
    size: float = 0,
    compactness: float = 8,
    iterations: int = 6,
    mask: Mask | None = None,
    range: tuple[float, float] | None = None,
    oversample: int = 1,
    device: Where = None,
) -> Any:
    """superpixels() of each image of a stack of shape (images, height, width[, channels]).

    The mask and the labels have shape (images, height, width), and the count (images,).
    """
    labels, counts, *_ = call(superpixels_batch, locals())
    return Superpixels(labels, counts)


class SlicOptions(TypedDict, total=False):
    """The options of slic() that its variants take too."""

    count: int
    size: float
    compactness: float
    iterations: int
    color_space: ColorSpace | str
    row_step: int
    mask: Mask | None
    range: Ranges | None


@gives(Superpixels[Array, Array], Superpixels[HostArray, int])
def slic(
    image: SegmentedImage,
    *,
    count: int = 512,
    size: float = 0,
    compactness: float = 18,
    iterations: int = 10,
    color_space: ColorSpace | str = "lab",
    row_step: int = 0,
    mask: Mask | None = None,
    range: Ranges | None = None,
    previous: Previous | None = None,
    device: Where = None,
) -> Any:
    """SLIC superpixels (Achanta et al., 2012). The options of superpixels() mean the same here.

    Args:
        iterations: Rounds of assignment, with an update of the centres between them.
        color_space: "lab" or "rgb", for a picture. Bands are measured as they are.
        row_step: Centres move to the mean of their pixels in every row_step-th row. By default it
            grows with the cells.
    """
    result = _single(*call(slic, locals()))
    warn_of_nodata("slic", image, mask, range)
    return result


@gives(Superpixels[Array, Array], Superpixels[HostArray, HostArray])
def slic_batch(images: Stack, *, device: Where = None, **options: Unpack[SlicOptions]) -> Any:
    """slic() of each image of a stack, as in superpixels_batch()."""
    labels, counts, *_ = call(slic_batch, locals(), like=slic)
    return Superpixels(labels, counts)


@gives(Superpixels[Array, Array], Superpixels[HostArray, int])
def slic_hybrid(image: Pixels, gpu: Target = "gpu", **options: Unpack[SlicOptions]) -> Any:
    """slic() with assignment on `gpu` and updates on the CPU, where the image must be."""
    home = None if isinstance(image, Resident) else "cpu"
    return _single(*call(slic_hybrid, locals(), like=slic, device=home))


class SlicSteps:
    """The steps of slic() on one image, for starting from one's own centres. slic() equals

        centers = steps.initial_centers()
        for _ in range(iterations - 1):
            centers = steps.update(steps.assign(centers), centers)
        steps.connect(steps.assign(centers), centers)

    Centres are float32 of shape (rows, columns, 5), one for each cell of an even grid: x and y in
    pixels, then L, a and b, or R, G and B from 0 to 255. One whose x is negative or NaN is unused.
    Results are NumPy arrays if the image is one.
    """

    def __init__(
        self, image: Pixels, *, device: Where = None, **options: Unpack[SlicOptions]
    ) -> None:
        self._handle, home = call(SlicSteps.__init__, locals(), native="slic_steps", like=slic)
        self._device = Device(home)
        self._gives_numpy = not isinstance(image, Resident)

    def _step(self, step: Callable[..., object], values: dict[str, Any]) -> Any:
        return call(step, values, steps=self._handle, device=self._device)

    def initial_centers(self) -> Any:
        """The mean of each cell."""
        centers = self._step(SlicSteps.initial_centers, locals())
        return centers.read() if self._gives_numpy else centers

    def assign(self, centers: Measurements) -> Any:
        """For each pixel, 1 + the index of the nearest centre of the 3x3 cells around it, or 0."""
        return self._step(SlicSteps.assign, locals())

    def update(self, assignment: Labels, centers: Measurements) -> Any:
        """Each centre moved to the mean of its pixels.

        One that has none stays where it is, and takes the colour of the pixel there.
        """
        return self._step(SlicSteps.update, locals())

    def connect(self, assignment: Labels, centers: Measurements) -> Superpixels[Any, Any]:
        """Joins each small fragment to the neighbour nearest in colour, and numbers the rest."""
        return _single(*self._step(SlicSteps.connect, locals()))


@gives(Components[Array, Array], Components[HostArray, int])
def connected_components(
    values: PixelValues, *, connectivity: int = 4, device: Where = None
) -> Any:
    """Numbers the connected pieces of equal value in integers or booleans, of rank 2 or 3.

    Zero is the background, and gets label 0, as does what is masked. A `connectivity` of 8 joins
    diagonal neighbours too. In a volume it is 6, which 4 stands for, 18 or 26.
    """
    labels, count = call(connected_components, locals())
    return Components(labels, _number(count))
