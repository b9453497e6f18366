"""The outlines of regions, for GIS programs and QuPath."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from windrow import _core
from windrow._array import Array
from windrow._call import call
from windrow._device import Where
from windrow._errors import InvalidArgumentError
from windrow._regions import Labelled


@dataclass(frozen=True, eq=False, repr=False)
class Polygons:
    """Outlines in NumPy arrays, laid out as GeoArrow's multipolygons.

    Item i of a list of offsets reaches from offset i up to offset i + 1 of the list before.
    """

    points: NDArray[np.int32]
    """(n, 2): x and y. The top left pixel reaches from (0, 0) to (1, 1)."""
    ring_offsets: NDArray[np.int32]
    """A ring ends with its first point. Its signed area is positive, or negative for a hole."""
    polygon_offsets: NDArray[np.int32]
    """A polygon is an outer ring, and then its holes."""
    region_offsets: NDArray[np.int32]
    """Region i is label i + 1. It has a polygon for each piece whose pixels join by their sides."""

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A FeatureCollection of the regions that have a pixel, each with the property "label"."""
        rings = _core.ring_tuples(**_native("Polygons", self))
        polygons = [rings[begin:end] for begin, end in pairwise(self.polygon_offsets.tolist())]
        offsets = self.region_offsets.tolist()
        features = []
        for row in np.flatnonzero(np.diff(self.region_offsets)).tolist():
            pieces = polygons[offsets[row] : offsets[row + 1]]
            geometry = (
                {"type": "Polygon", "coordinates": pieces[0]}
                if len(pieces) == 1
                else {"type": "MultiPolygon", "coordinates": pieces}
            )
            features.append(
                {"type": "Feature", "geometry": geometry, "properties": {"label": row + 1}}
            )
        return {"type": "FeatureCollection", "features": features}

    def __repr__(self) -> str:
        regions = np.count_nonzero(np.diff(self.region_offsets))
        return f"<windrow.Polygons, of {regions} regions and {len(self.points)} points>"


def _native(operation: str, polygons: Polygons) -> dict[str, _core.Array]:
    arrays = {}
    for name, given in vars(polygons).items():
        array = np.ascontiguousarray(given)
        row, shape = ((2,), "(n, 2)") if name == "points" else ((), "(n,)")
        if array.dtype != np.int32 or array.shape[1:] != row:
            raise InvalidArgumentError(
                f"{operation}: {name} must be int32 of shape {shape}, "
                f"got {array.dtype} of shape {array.shape}"
            )
        arrays[name] = _core.wrap(_core.cpu(threads=0), array)
    return arrays


def region_polygons(regions: Labelled, *, tolerance: float = 0, device: Where = None) -> Polygons:
    """The outlines of an image's regions, with their holes. It runs on the host, and so waits.

    At any tolerance each region is valid for GEOS, and neighbours neither part nor overlap.

    Args:
        regions: What to outline.
        tolerance: How far an outline may stray from the pixels' edges, in pixels. 0 is exact.
        device: Where host data is processed. By default, the CPU.
    """
    parts = call(region_polygons, locals())
    return Polygons(*(part.read() if isinstance(part, Array) else part for part in parts))


def to_geojson(polygons: Polygons) -> str:
    """The text of a GeoJSON file that holds `polygons.__geo_interface__`."""
    if not isinstance(polygons, Polygons):
        raise TypeError(f"to_geojson: polygons must be Polygons, got {type(polygons).__name__}")
    return _core.to_geojson(**_native("to_geojson", polygons))
