"""Tables, graphs and pictures from labels. 0 is no region, and row i of a table is label i + 1."""

import math
from dataclasses import dataclass
from typing import Any, SupportsInt, overload

from windrow import _core, _host
from windrow._array import Array, Image
from windrow._call import Data, call, gives
from windrow._device import Where
from windrow._host import HostArray
from windrow._superpixels import Components, Superpixels


class Regions[Labels]:
    """Labels of shape (height, width), with the number of rows that their tables have.

    Without a `count` it is the largest label, and on a GPU finding that waits. Pixels with a label
    above it belong to no region. Whatever takes regions takes bare labels, superpixels and
    components too.
    """

    @overload
    def __init__(self, labels: "Labelling[Labels]", count: SupportsInt | None = None) -> None: ...
    @overload
    def __init__(self, labels: Labels, count: SupportsInt | None = None) -> None: ...

    def __init__(self, labels: Any, count: SupportsInt | None = None) -> None:
        self.labels: Labels = _labels(labels)
        self.count: int = (
            call(_core.regions, None, **_regions(labels)) if count is None else int(count)
        )

    def __repr__(self) -> str:
        return f"<windrow.Regions, {self.count} of them>"


type Labelling[Labels] = Regions[Labels] | Superpixels[Labels, Any] | Components[Labels, Any]
type Labelled = Labelling[Any] | Data


def _labels(regions: Labelled) -> Any:
    return regions.labels if isinstance(regions, Regions | Superpixels | Components) else regions


def _regions(regions: Labelled) -> dict[str, object]:
    """The native arguments. A batch goes without its counts, and is refused for its shape."""
    arguments = {"labels": _labels(regions)}
    if isinstance(regions, Regions | Superpixels | Components):
        if isinstance(regions.count, int):
            arguments["rows"] = regions.count
        elif regions.count.size == 1:
            arguments["rows"] = regions.count.item()
    return arguments


@dataclass(frozen=True, eq=False)
class RegionStats[Column]:
    """One row for each label. A label that no pixel has gets a row of zeros."""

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


@dataclass(frozen=True, eq=False)
class Adjacency[Column]:
    """Which regions touch."""

    edges: Column
    """uint32 (m, 2): two labels, the smaller first, in ascending order."""
    lengths: Column
    """uint32 (m,): the pixel sides that the two share."""


@gives(RegionStats[Array], RegionStats[HostArray])
def region_stats(regions: Labelled, image: Data | None = None, *, device: Where = None) -> Any:
    """Each region's area, centroid and bounds, and with an image its mean colour and variance."""
    colors = {} if image is None else {"image": image}
    return RegionStats(*call(_core.region_stats, device, **_regions(regions), **colors))


@gives(Adjacency[Array], Adjacency[HostArray])
def region_adjacency(regions: Labelled, *, device: Where = None) -> Any:
    """The pairs of regions that share a border, and the length of each border."""
    return Adjacency(*call(_core.region_adjacency, device, **_regions(regions)))


@gives(Regions[Array], Regions[HostArray])
def merge_regions(
    regions: Labelled,
    image: Data,
    *,
    tolerance: float = math.inf,
    count: int = 0,
    device: Where = None,
) -> Any:
    """Merges the two most alike neighbours, again and again. Waits.

    It stops when no mean colours are within `tolerance`, in 8-bit levels, or at `count` regions.
    Give at least one of the two. The new labels run from 1 without gaps.
    """
    options = {"image": image, "tolerance": tolerance, "count": count}
    return Regions(*call(_core.merge_regions, device, **_regions(regions), **options))


@gives(Array, HostArray)
def region_mean(regions: Labelled, features: Data, *, device: Where = None) -> Any:
    """Each region's mean of `features`, of shape (height, width, ...), as float32 (n, ...)."""
    return call(_core.region_mean, device, **_regions(regions), features=features)


@gives(Array, HostArray)
def paint_regions(labels: Labelled, values: Data, *, device: Where = None) -> Any:
    """Gives each pixel its region's row of `values`, and zero where there is no region."""
    if not isinstance(values, Array):
        values = _host.measurements("paint_regions", "values", values)
    return call(_core.paint_regions, device, labels=_labels(labels), values=values)


@gives(Image, HostArray)
def mean_colors(regions: Labelled, image: Data, *, device: Where = None) -> Any:
    """The image with each region in its mean colour. Other pixels keep theirs."""
    return call(_core.mean_colors, device, **_regions(regions), image=image)


@gives(Image, HostArray)
def draw_boundaries(
    labels: Labelled,
    image: Data,
    *,
    color: tuple[int, int, int] = (255, 255, 0),
    device: Where = None,
) -> Any:
    """The image in colour, with a line where labels differ. `color` is in 8-bit levels."""
    return call(_core.draw_boundaries, device, labels=_labels(labels), image=image, color=color)
