"""Superpixels and connected components."""

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np

from windrow import _core
from windrow._array import Array, Resident, upload
from windrow._call import Data, call, gives, with_defaults
from windrow._choice import Choice
from windrow._device import Device, Where, device_handle
from windrow._errors import InvalidArgumentError, expect
from windrow._host import HostArray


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
class Superpixels[Labels, Count]:
    """Labels, and how many there are."""

    labels: Labels
    """uint32 (height, width): 1 to n with no gaps, each one 4-connected piece. 0 is masked out."""
    count: Count
    """n: an int beside NumPy labels, and one uint32 beside those on a device."""
    _warm_start: _WarmStart | None = field(default=None, repr=False, kw_only=True)


@dataclass(frozen=True, eq=False)
class Components[Labels, Count]:
    """Connected pieces, and how many there are."""

    labels: Labels
    """uint32 (height, width): 1 to n in the order of each piece's first pixel, or 0."""
    count: Count
    """n: an int beside NumPy labels, and one uint32 beside those on a device."""


def _number(count: Array | HostArray) -> Any:
    return count if isinstance(count, Array) else count.item()


def _segment(
    operation: Callable[..., object],
    device: Where,
    previous: Superpixels[Any, Any] | None = None,
    **arguments: object,
) -> Superpixels[Any, Any]:
    if previous is not None:
        name = operation.__name__
        warm_start = expect(name, "previous", previous, Superpixels)._warm_start
        if warm_start is None:
            raise InvalidArgumentError(f"{name}: previous must be the result for a single image")
        arguments["previous"] = warm_start.handle
    labels, count, native = call(operation, device, _core.superpixels_ns, **arguments)
    if "images" in arguments:
        return Superpixels(labels, count)
    return Superpixels(labels, _number(count), _warm_start=native and _WarmStart(native))


def value_range(image: Data, mask: Data | None = None, *, device: Where = None) -> ValueRange:
    """The least and greatest colour sample of the pixels that are neither masked nor transparent.

    If they are equal it is the type's whole range. Superpixels use it where no range is given.
    """
    return ValueRange(*call(_core.value_range, device, image=image, mask=mask))


@gives(Superpixels[Array, Array], Superpixels[HostArray, int])
def superpixels(
    image: Data,
    *,
    count: int = 512,
    size: float = 0,
    compactness: float = 8,
    iterations: int = 6,
    mask: Data | None = None,
    range: tuple[float, float] | None = None,
    previous: Superpixels[Any, Any] | None = None,
    device: Where = None,
) -> Any:
    """Small connected regions that follow edges, by the adaptive method: the more accurate one.

    Args:
        image: Grey or colour, with or without alpha.
        count: About how many to make, of the pixels that are not masked.
        size: If not 0, the side of a grid cell in pixels, in place of `count`.
        compactness: Higher gives squarer shapes; lower follows colour more closely.
        iterations: Rounds of clustering, before the boundaries are refined.
        mask: Of shape (height, width). Pixels where it is 0 get label 0, as do those of alpha 0.
        range: The samples that stand for black and white. By default value_range().
        previous: The result for the frame before. Superpixels then hold still where the picture
            does.
        device: Where host data is processed. By default, wherever is faster.
    """
    return _segment(
        _core.superpixels,
        device,
        previous,
        image=image,
        count=count,
        size=size,
        compactness=compactness,
        iterations=iterations,
        mask=mask,
        range=range,
    )


@gives(Superpixels[Array, Array], Superpixels[HostArray, HostArray])
def superpixels_batch(
    images: Data,
    *,
    count: int = 512,
    size: float = 0,
    compactness: float = 8,
    iterations: int = 6,
    mask: Data | None = None,
    range: tuple[float, float] | None = None,
    device: Where = None,
) -> Any:
    """superpixels() of each image of a stack of shape (images, height, width[, channels]).

    The mask and the labels have shape (images, height, width), and the count (images,).
    """
    return _segment(
        _core.superpixels_batch,
        device,
        images=images,
        count=count,
        size=size,
        compactness=compactness,
        iterations=iterations,
        mask=mask,
        range=range,
    )


class SlicOptions(TypedDict, total=False):
    """The options of slic() that its variants take too."""

    count: int
    size: float
    compactness: float
    iterations: int
    color_space: ColorSpace | str
    row_step: int
    mask: Data | None
    range: tuple[float, float] | None


@gives(Superpixels[Array, Array], Superpixels[HostArray, int])
def slic(
    image: Data,
    *,
    count: int = 512,
    size: float = 0,
    compactness: float = 18,
    iterations: int = 10,
    color_space: ColorSpace | str = "lab",
    row_step: int = 0,
    mask: Data | None = None,
    range: tuple[float, float] | None = None,
    previous: Superpixels[Any, Any] | None = None,
    device: Where = None,
) -> Any:
    """SLIC superpixels (Achanta et al., 2012). The options of superpixels() mean the same here.

    Args:
        iterations: Rounds of assignment, with an update of the centres between them.
        color_space: "lab" or "rgb".
        row_step: Centres move to the mean of their pixels in every row_step-th row. By default it
            grows with the cells.
    """
    return _segment(
        _core.slic,
        device,
        previous,
        image=image,
        count=count,
        size=size,
        compactness=compactness,
        iterations=iterations,
        color_space=ColorSpace._position(color_space),
        row_step=row_step,
        mask=mask,
        range=range,
    )


@gives(Superpixels[Array, Array], Superpixels[HostArray, HostArray])
def slic_batch(images: Data, *, device: Where = None, **options: Unpack[SlicOptions]) -> Any:
    """slic() of each image of a stack, as in superpixels_batch()."""
    return _segment(_core.slic_batch, device, images=images, **_slic("slic_batch", options))


@gives(Superpixels[Array, Array], Superpixels[HostArray, int])
def slic_hybrid(image: Data, gpu: Where = "gpu", **options: Unpack[SlicOptions]) -> Any:
    """slic() with assignment on `gpu` and updates on the CPU, where the image must be."""
    home = None if isinstance(image, Resident) else "cpu"
    arguments = _slic("slic_hybrid", options)
    return _segment(
        _core.slic_hybrid, home, image=image, gpu=device_handle("slic_hybrid", gpu), **arguments
    )


def _slic(operation: str, options: SlicOptions) -> dict[str, Any]:
    merged = with_defaults(operation, options, slic, SlicOptions)
    return merged | {"color_space": ColorSpace._position(merged["color_space"])}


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
        self, image: Data, *, device: Where = None, **options: Unpack[SlicOptions]
    ) -> None:
        self._handle, home = call(
            _core.slic_steps, device, image=image, **_slic("SlicSteps", options)
        )
        self._device = Device(home)
        self._gives_numpy = not isinstance(image, Resident)

    def _step(self, operation: Callable[..., object], **arrays: Data) -> Any:
        return call(operation, self._device, steps=self._handle, **arrays)

    def initial_centers(self) -> Any:
        """The mean of each cell."""
        centers = self._step(_core.initial_centers)
        return centers.read() if self._gives_numpy else centers

    def assign(self, centers: Data) -> Any:
        """For each pixel, 1 + the index of the nearest centre of the 3x3 cells around it, or 0."""
        return self._step(_core.assign, centers=centers)

    def update(self, assignment: Data, centers: Data) -> Any:
        """Each centre moved to the mean of its pixels. One that has none stays where it is."""
        return self._step(_core.update, assignment=assignment, centers=centers)

    def connect(self, assignment: Data, centers: Data) -> Superpixels[Any, Any]:
        """Joins each small fragment to the neighbour nearest in colour, and numbers the rest."""
        return _segment(
            _core.connect, self._device, steps=self._handle, assignment=assignment, centers=centers
        )


@gives(Components[Array, Array], Components[HostArray, int])
def connected_components(values: Data, *, connectivity: int = 4, device: Where = None) -> Any:
    """Numbers the connected pieces of equal value in integers or booleans of shape (height, width).

    Zero is the background, and gets label 0. A `connectivity` of 8 joins diagonal neighbours too.
    """
    labels, count = call(
        _core.connected_components,
        device,
        _core.components_ns,
        values=values,
        connectivity=connectivity,
    )
    return Components(labels, _number(count))
