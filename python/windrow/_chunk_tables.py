"""Tables of regions that lie in many chunks. Each chunk is measured, and the rows are combined."""

import functools
from typing import Any

import numpy as np

import windrow as wr
from windrow._chunks import (
    Box,
    Graph,
    Source,
    blocks_of,
    grown,
    on_worker,
    one_band,
    relative,
    sides_of,
)
from windrow._errors import InvalidArgumentError
from windrow._forms import HostArray


def _labels_of(operation: str, regions: Any, is_volume: bool = False) -> tuple[Any, int | None]:
    """A Dask array, and the rows of its tables if that is known."""
    if isinstance(regions, wr.Regions | wr.Superpixels | wr.Components):
        return one_band(operation, "labels", regions.labels, is_volume), int(regions.count)
    return one_band(operation, "labels", regions, is_volume), None


def _checked(labels: Any, count: int | None) -> HostArray:
    """With 0 for those that are masked, or above the count."""
    known: HostArray = np.ma.filled(labels, 0)
    known = known.view(np.uint8) if known.dtype == bool else known
    if known.dtype.kind == "i" and known.min() < 0:
        raise InvalidArgumentError(f"labels must not be negative, got {known.min()}")
    if count is not None and int(known.max()) > count:
        known = np.where(known > count, 0, known)
    return known


def _compacted(labels: HostArray) -> tuple[wr.Regions[HostArray], HostArray]:
    """The labels counted from 1, so that tables are short, and what each stands for."""
    flat = labels.reshape(-1)
    starts = np.flatnonzero(np.concatenate([[True], flat[1:] != flat[:-1]]))
    names, runs = np.unique(np.append(flat[starts], flat.dtype.type(0)), return_inverse=True)
    compact = np.repeat(runs[:-1].astype(np.uint32), np.diff(starts, append=flat.size))
    return wr.Regions(compact.reshape(labels.shape), len(names) - 1), names[1:].astype(np.int64)


def _narrowest(counts: HostArray) -> HostArray:
    """As uint32, which the library gives, unless that cannot hold them."""
    fits = counts.max(initial=0) <= np.iinfo(np.uint32).max
    return counts.astype(np.uint32 if fits else np.uint64)


def _chunk_stats(mode: str, count: int | None, core: Box, labels: Any, image: Any = None) -> Any:
    """The labels in a chunk, and their rows with the whole image's coordinates."""
    regions, names = _compacted(_checked(labels, count))
    if image is None and regions.labels.shape[2:] == (1,):  # It would pass for an image.
        regions = wr.Regions(np.pad(regions.labels, [(0, 0), (0, 0), (0, 1)]), regions.count)
    stats = on_worker(wr.region_stats, mode, regions, image)
    corner = np.array([axis.start for axis in reversed(core)])
    columns = vars(stats) | {"label": names, "centroid": stats.centroid + corner}
    columns["bounds"] = stats.bounds + np.tile(corner, 2)
    seen = stats.area > 0
    rows = {name: column[seen] for name, column in columns.items() if column is not None}
    return rows, names.max(initial=0)


def region_stats(regions: Any, image: Any, mode: str) -> wr.RegionStats[HostArray]:
    """Of labels in chunks, and any image."""
    source = None if image is None else Source.of("region_stats", image)
    is_volume = source is not None and source.form.axes == 3
    labels, count = _labels_of("region_stats", regions, is_volume)
    if source and sides_of(source.whole) != labels.shape:
        raise InvalidArgumentError(
            f"region_stats: image must have the labels' shape {labels.shape}, got "
            f"{sides_of(source.whole)}"
        )
    graph = Graph("region_stats")
    tasks = []
    for core, *_ in blocks_of(labels.chunks):
        windows = [graph.window(labels, core), *([graph.image(source, core)] if source else [])]
        tasks.append(graph.add("measure", _chunk_stats, mode, count, core, *windows))
    parts, largest = zip(*graph.compute(tasks), strict=True)
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    total = int(max(largest)) if count is None else count

    order = np.argsort(rows["label"], kind="stable")
    rows = {name: column[order] for name, column in rows.items()}
    names, starts, repeats = np.unique(rows["label"], return_index=True, return_counts=True)

    def reduced(function: np.ufunc, values: HostArray) -> HostArray:
        combined: HostArray = function.reduceat(values, starts)
        return combined

    def table(values: HostArray, dtype: Any) -> HostArray:
        column = np.zeros((total, *values.shape[1:]), dtype)
        column[names - 1] = values
        return column

    area = reduced(np.add, rows["area"].astype(np.int64))
    shares = (rows["area"] / np.repeat(area, repeats))[:, None]
    least, greatest = np.hsplit(rows["bounds"], 2)
    bounds = np.hstack([reduced(np.minimum, least), reduced(np.maximum, greatest)])
    columns = {
        "area": _narrowest(table(area, np.int64)),
        "centroid": table(reduced(np.add, shares * rows["centroid"]), np.float32),
        "bounds": table(bounds, np.uint32),
    }
    if source:
        mean = reduced(np.add, shares * rows["mean"])
        # The variance within the parts, and that between their means (Chan, Golub and LeVeque).
        spread = rows["variance"] + (rows["mean"] - np.repeat(mean, repeats, axis=0)) ** 2
        units = rows["mean"].dtype
        columns |= {
            "mean": table(mean, units),
            "variance": table(reduced(np.add, shares * spread), np.float32),
            "minimum": table(reduced(np.minimum, rows["minimum"]), units),
            "maximum": table(reduced(np.maximum, rows["maximum"]), units),
        }
    return wr.RegionStats(**columns)


def _summed(edges: list[HostArray], lengths: list[HostArray]) -> tuple[HostArray, HostArray]:
    """Each pair once, in ascending order."""
    pairs = np.concatenate(edges)
    order = np.lexsort(pairs.T[::-1])
    pairs = pairs[order]
    is_new = np.ones(len(pairs), bool)
    is_new[1:] = (pairs[1:] != pairs[:-1]).any(axis=1)
    starts = np.flatnonzero(is_new)
    return pairs[starts], np.add.reduceat(np.concatenate(lengths, dtype=np.int64)[order], starts)


def _chunk_adjacency(mode: str, count: int | None, core: Box, labels: Any) -> Any:
    """`labels` go on for a pixel after the core, where there is one."""
    known = _checked(labels, count)
    regions, names = _compacted(known[core])
    inner = on_worker(wr.region_adjacency, mode, regions)
    edges, lengths = [names[inner.edges - 1]], [inner.lengths]
    for axis, own in enumerate(core):
        if own.stop < known.shape[axis]:
            across = (*core[:axis], slice(own.stop - 1, own.stop + 1), *core[axis + 1 :])
            pairs = np.sort(np.moveaxis(known[across], axis, -1).reshape(-1, 2)).astype(np.int64)
            edges.append(pairs[(pairs[:, 0] != 0) & (pairs[:, 0] != pairs[:, 1])])
            lengths.append(np.ones(len(edges[-1]), np.int64))
    return _summed(edges, lengths)


def region_adjacency(regions: Any, mode: str) -> wr.Adjacency[HostArray]:
    """Of labels in chunks."""
    labels, count = _labels_of("region_adjacency", regions)
    graph = Graph("region_adjacency")
    whole = tuple(slice(0, side) for side in labels.shape)
    measure = functools.partial(_chunk_adjacency, mode, count)
    tasks = []
    for core, *_ in blocks_of(labels.chunks):
        window = grown(core, [0] * labels.ndim, [1] * labels.ndim, whole)
        tasks.append(
            graph.add("measure", measure, relative(core, window), graph.window(labels, window))
        )
    parts = graph.compute(tasks)
    edges, lengths = _summed([part[0] for part in parts], [part[1] for part in parts])
    return wr.Adjacency(_narrowest(edges), _narrowest(lengths))
