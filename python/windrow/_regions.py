"""Tables, graphs and pictures from labels. 0 is no region, and row i of a table is label i + 1."""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Generic, SupportsInt, TypeAlias, TypeVar, overload

import numpy as np

from windrow._array import Array, Image, Resident
from windrow._bands import filtered_or_picture, volume
from windrow._call import call, gives, run_native
from windrow._choice import Choice
from windrow._contrast import SegmentedImage
from windrow._device import Where
from windrow._errors import InvalidArgumentError, out_of_range
from windrow._forms import host_form
from windrow._host import HostArray, colors
from windrow._inputs import (
    LABELS,
    PIXEL_LABELS,
    Data,
    Features,
    Input,
    MeasuredImage,
    Measurements,
    Ranges,
    measured_image,
)
from windrow._signature import Several, native_arguments
from windrow._superpixels import Components, Superpixels
from windrow._wrapped import (
    check_mask_shape,
    chunked,
    is_chunked,
    origin_refused,
    own_spacing,
    split,
)

Labels = TypeVar("Labels")
Column = TypeVar("Column", covariant=True)


class Regions(Generic[Labels]):
    """Labels of an image or a volume, with the number of rows that their tables have.

    Without a `count` it is the largest label, and on a GPU finding that waits. Pixels with a label
    above it belong to no region. Whatever takes regions takes bare labels, superpixels and
    components too.

    The labels of a batch count on from one image to the next, so that one table holds all its
    regions, and one graph all its borders.
    """

    _batch: Superpixels[Any, Any] | None = None

    @overload
    def __init__(self, labels: Labelling[Labels], count: SupportsInt | None = None) -> None: ...
    @overload
    def __init__(self, labels: Labels, count: SupportsInt | None = None) -> None: ...

    def __init__(self, labels: Any, count: SupportsInt | None = None) -> None:
        self.labels: Labels = _labels(labels)
        if batch := _batch_of(labels):
            if count is not None:
                raise InvalidArgumentError("Regions: a batch has its own count for each image")
            self._batch = batch
            self.labels, count = run_native("batch_regions", None, _regions("regions", "", batch))
        if count is None:
            count = run_native("regions", None, _regions("regions", "labels", labels))
        try:
            self.count: int = int(count)
        except (OverflowError, ValueError):
            raise out_of_range("Regions", "count", count) from None
        if abs(self.count) >= 2**63:
            raise out_of_range("Regions", "count", count)

    @property
    def is_batch(self) -> bool:
        """Only region_stats(), region_adjacency(), region_mean() and paint_regions() take one."""
        return self._batch is not None

    def __repr__(self) -> str:
        return f"<windrow.Regions, {self.count} of them>"


Labelling: TypeAlias = Regions[Labels] | Superpixels[Labels, Any] | Components[Labels, Any]


_LABELLINGS = (Regions, Superpixels, Components)


def _labels(regions: object) -> Any:
    return regions.labels if isinstance(regions, _LABELLINGS) else regions


def _batch_of(regions: object) -> Superpixels[Any, Any] | None:
    if isinstance(regions, Superpixels) and not regions.is_volume:
        return regions if len(getattr(regions.labels, "shape", ())) == 3 else None
    return regions._batch if isinstance(regions, Regions) else None


def _bare_labels(operation: str, name: str, regions: object) -> Input:
    labels = PIXEL_LABELS(operation, "labels", _labels(regions))
    if _batch_of(regions):
        raise InvalidArgumentError(
            f"{operation}: labels must be of one image, got a batch of shape {labels.shape}"
        )
    return labels


def _regions(operation: str, name: str, regions: object) -> Several:
    if type(regions) is np.ndarray:
        return Several(labels=PIXEL_LABELS(operation, "labels", regions))
    if batch := _batch_of(regions):
        labels = PIXEL_LABELS(operation, "labels", batch.labels)
        return Several(labels=labels, counts=LABELS(operation, "count", batch.count))
    arguments = Several(labels=_bare_labels(operation, name, regions))
    if isinstance(regions, _LABELLINGS):
        if isinstance(regions.count, int):
            arguments["rows"] = regions.count
        elif regions.count.size == 1:
            arguments["rows"] = regions.count.item()
    return arguments


Labelled: TypeAlias = Annotated[Labelling[Any] | Data, _regions]
"""Labels, and the number of rows that their tables have if that is known."""
OnlyLabels: TypeAlias = Annotated[Labelling[Any] | Data, _bare_labels]
"""The same for an operation that has no use for the number, and so does not wait for it."""


@dataclass(frozen=True, eq=False)
class RegionStats(Generic[Column]):
    """One row for each label. A label that no pixel has gets a row of zeros.

    In a volume a centroid is x, y and z, and bounds are left, top, front, right, bottom and back.
    These and the area count voxels, whatever the spacing.
    """

    area: Column
    """uint32 (n,): in pixels."""
    centroid: Column
    """float32 (n, 2): x and y, with the top left pixel at (0, 0)."""
    bounds: Column
    """uint32 (n, 4): left, top, right and bottom, the last two exclusive."""
    mean: Column | None = None
    """float32 (n, channels): in the image's own units. None without an image."""
    variance: Column | None = None
    """float32 (n, channels): about the mean, divided by the area. None without an image."""
    minimum: Column | None = None
    """float32 (n, channels): the least sample, or NaN if any is. None without an image."""
    maximum: Column | None = None
    """float32 (n, channels): the greatest."""
    batch: Column | None = None
    """uint32 (n,): the index of the region's image. None unless the regions are a batch's."""


@dataclass(frozen=True, eq=False)
class RegionShapes(Generic[Column]):
    """Each is float32 (n,), as scikit-image defines it, and 0 for a label that no pixel has."""

    axis_major_length: Column
    """Of the ellipse or ellipsoid with the same second moments, in the spacing's unit."""
    axis_minor_length: Column
    eccentricity: Column | None
    """Of that ellipse: 0 for a circle, and 1 for a line. None in a volume."""
    orientation: Column | None
    """From the y axis to the major axis, in radians from -pi/2 to pi/2. None in a volume."""
    perimeter: Column | None
    """Through the centres of border pixels. None in a volume, or if pixels are not square."""


@dataclass(frozen=True, eq=False)
class Adjacency(Generic[Column]):
    """Which regions touch."""

    edges: Column
    """uint32 (m, 2): two labels, the smaller first, in ascending order."""
    lengths: Column
    """uint32 (m,): the pixel sides, or voxel faces, that the two share."""


def _as_slices(images: Any) -> Any:
    """The images of a batch as one volume, which is how C++ takes them."""
    if isinstance(images, list | tuple):
        images = [colors(image) for image in images]
        if len(shapes := {np.shape(image) for image in images}) != 1:
            raise InvalidArgumentError(f"region_stats: images must have one shape, got {shapes}")
        meanings = {form.meaning for form in map(host_form, images) if form}
        images = np.ma.stack(images) if meanings <= {"masked_array"} else images
    if getattr(images, "dtype", None) == np.dtype(bool):
        images = images * np.uint8(255)
    return volume(images)


@gives(RegionStats[Array], RegionStats[HostArray])
def region_stats(
    regions: Labelled, image: MeasuredImage | None = None, *, device: Where = None
) -> Any:
    """Each region's area, centroid and bounds, and an image's mean, variance and extremes there.

    The image may be a picture, bands() or a volume(), and pixels that it masks belong to no region.
    Where it holds float64 on a large offset, the mean and extremes are float64 too.

    A batch's result takes the stack of its images. Its rows come image after image, and places are
    those within each image.
    """
    if type(regions) is not np.ndarray:
        in_chunks = image is None or isinstance(image, np.ndarray) or is_chunked(image)
        if is_chunked(_labels(regions)) and in_chunks and device is None:
            return chunked("_chunk_tables").region_stats(regions, image, "automatic")
        if image is not None and _batch_of(regions):
            image = _as_slices(image)
    given = None if image is None else measured_image("region_stats", "image", image)
    form = given and (given.data._form() if isinstance(given.data, Image) else given.form)
    origins = form.origins if form else ()
    if origins and isinstance(_labels(regions), Resident):
        raise origin_refused("region_stats", "image")
    stats = RegionStats(*call(region_stats, {"regions": regions, "image": given, "device": device}))
    if not origins:
        return stats
    offsets = np.outer(stats.area > 0, origins)
    shifted = {name: getattr(stats, name) + offsets for name in ("mean", "minimum", "maximum")}
    return replace(stats, **shifted)


@gives(RegionShapes[Array], RegionShapes[HostArray])
def region_shapes(
    regions: Labelled, *, spacing: Sequence[float] | None = None, device: Where = None
) -> Any:
    """Each region's axis lengths, eccentricity, orientation and perimeter. Waits.

    `spacing` has a number for each axis. By default it is 1, or that of labels wrapped in volume().
    """
    spacing = own_spacing(_labels(regions)) if spacing is None else spacing
    return RegionShapes(*call(region_shapes, locals()))


@gives(Adjacency[Array], Adjacency[HostArray])
def region_adjacency(regions: Labelled, *, device: Where = None) -> Any:
    """The pairs of regions that share a border, and the length of each border.

    A batch's result gives one graph, whose labels count on from one image to the next.
    """
    if is_chunked(_labels(regions)) and device is None:
        return chunked("_chunk_tables").region_adjacency(regions, "automatic")
    return Adjacency(*call(region_adjacency, locals()))


class MergeMethod(Choice):
    """What decides which neighbours merge."""

    variance = enum.auto()
    color = enum.auto()


@gives(Regions[Array], Regions[HostArray])
def merge_regions(
    regions: Labelled,
    image: SegmentedImage,
    *,
    tolerance: float = math.inf,
    count: int = 0,
    range: Ranges | None = None,
    method: MergeMethod | str | None = None,
    device: Where = None,
) -> Any:
    """Merges neighbours, down to a count or up to a tolerance. Waits.

    The new labels run from 1 without gaps.

    Args:
        regions: What to merge.
        image: The picture, bands() or volume() that they lie over. What it masks gets label 0.
        tolerance: Stop when no neighbours' mean colours are this close, in 8-bit levels.
        count: Stop at this many regions. Give at least one of the two.
        range: The samples that stand for black and white, or such a pair for each band. By default
            each band has its own within the regions. A picture has its value_range() there for
            "variance". For "color" it has its type's range, unless it spans under an eighth of
            that or lies outside it: then its unusual_range().
        method: "variance" weighs size, variance and shared border, so that regions follow objects.
            "color" merges the most alike mean colours. By default "color" with a tolerance, which
            only it takes, and otherwise "variance".
        device: Where host data is processed. By default, the CPU.
    """
    return Regions(*call(merge_regions, locals()))


class MergeTree:
    """All the merges of merge_regions() by variance, in their order, for trying many counts.

    Making one waits. Its cuts are NumPy arrays if the labels are, and it keeps the labels.
    """

    def __init__(
        self,
        regions: Labelled,
        image: SegmentedImage,
        *,
        range: Ranges | None = None,
        device: Where = None,
    ) -> None:
        self._handle, least, most = call(MergeTree.__init__, locals(), native="merge_tree")
        self._counts: tuple[int, int] = least, most
        self._gives_numpy = not isinstance(_labels(regions), Resident)

    @property
    def min_count(self) -> int:
        """The groups of regions that do not touch each other."""
        return self._counts[0]

    @property
    def max_count(self) -> int:
        """The regions that have a pixel."""
        return self._counts[1]

    def cut(self, count: int) -> Regions[Any]:
        """What merge_regions() gives for this count. Cuts at lower counts are unions of these."""
        labels, found = call(MergeTree.cut, locals(), tree=self._handle)
        return Regions(labels.read() if self._gives_numpy else labels, found)

    def __repr__(self) -> str:
        return f"<windrow.MergeTree, of {self.min_count} to {self.max_count} regions>"


@gives(Array, HostArray)
def region_mean(regions: Labelled, features: Features, *, device: Where = None) -> Any:
    """Each region's mean of `features`, of the labels' shape and more axes, as float32 (n, ...).

    A pixel of which any feature is masked belongs to no region. For bands() or a volume() of
    float64 on a large offset, the means are float64.
    """
    samples, form = split(features)
    if form and form.meaning in ("bands", "volume") and samples.dtype.type is np.float64:
        means: Any = region_stats(regions, features, device=device).mean
        return means.reshape((means.shape[0], *samples.shape[form.axes :]))
    arguments = native_arguments("region_mean", region_mean, locals())
    pixels, mask = arguments["labels"].shape, arguments["features"].mask
    pixels = pixels[:2] if pixels[2:] == (1,) else pixels
    if isinstance(mask, np.ndarray):
        mask = mask.all(axis=tuple(range(len(pixels), mask.ndim)))
    if mask is not None:
        check_mask_shape("region_mean", "the mask of features", mask.shape, pixels)
        arguments |= {"features": replace(arguments["features"], mask=mask), "mask": None}
    return run_native("region_mean", arguments.pop("device"), arguments)


@gives(Array, HostArray)
def paint_regions(labels: OnlyLabels, values: Measurements, *, device: Where = None) -> Any:
    """Gives each pixel its region's row of `values`, and zero where there is no region."""
    labels = Regions(labels).labels if _batch_of(labels) else labels
    return call(paint_regions, locals())


@gives(Regions[Array], Regions[HostArray])
def drop_regions(
    regions: Labelled,
    *,
    min_area: int = 0,
    max_area: int = 0,
    border: bool = False,
    device: Where = None,
) -> Any:
    """Gives label 0 to the regions that are too small or too large, and renumbers the rest. Waits.

    Areas are in pixels, and a `max_area` of 0 is no limit. With `border`, those that touch the
    border go too.
    """
    return Regions(*call(drop_regions, locals()))


@gives(Image, HostArray)
def mean_colors(regions: Labelled, image: MeasuredImage, *, device: Where = None) -> Any:
    """The image with each region in its mean colour. Other pixels keep theirs.

    Bands and volumes get the mean of each band. Masked pixels belong to no region.
    """
    return filtered_or_picture(mean_colors, locals(), averages=True)


@gives(Image, HostArray)
def draw_boundaries(
    labels: OnlyLabels,
    image: MeasuredImage,
    *,
    color: tuple[int, int, int] = (255, 255, 0),
    device: Where = None,
) -> Any:
    """The image in colour, with a line where labels differ. `color` is in 8-bit levels.

    Bands and volumes are drawn as to_rgb() shows them, slice by slice. Masked pixels get no line.
    """
    return call(draw_boundaries, locals())
