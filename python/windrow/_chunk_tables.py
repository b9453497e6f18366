"""Tables of regions that lie in many chunks. Each chunk is measured, and the rows are combined."""

import functools
import math
from typing import Any

import numpy as np

import windrow as wr
from windrow import _core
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
    """The labels in a chunk, their columns in the whole image's coordinates, and the largest."""
    regions, names = _compacted(_checked(labels, count))
    if image is None and regions.labels.shape[2:] == (1,):  # It would pass for an image.
        regions = wr.Regions(np.pad(regions.labels, [(0, 0), (0, 0), (0, 1)]), regions.count)
    stats = on_worker(wr.region_stats, mode, regions, image)
    corner = np.array([axis.start for axis in reversed(core)])
    columns = vars(stats) | {"centroid": stats.centroid + corner}
    columns["bounds"] = stats.bounds + np.tile(corner, 2)
    seen = stats.area > 0
    kept = {name: column[seen] for name, column in columns.items() if column is not None}
    return names[seen], kept, names.max(initial=0)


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
    seen, parts, largest = zip(*graph.compute(tasks), strict=True)
    names, places = np.unique(np.concatenate(seen), return_inverse=True)
    rows = np.concatenate([np.column_stack(list(part.values())) for part in parts], dtype=float)
    summed = _core.sum_stats_rows(
        parts=rows.tobytes(),
        places=places.astype(np.int64).tobytes(),
        count=len(names),
        width=rows.shape[1],
        axes=labels.ndim,
    )
    sums = np.frombuffer(summed).reshape(len(names), rows.shape[1])

    total = int(max(largest)) if count is None else count
    # A chunk's means and extremes keep their type, which is float64 for float64 samples.
    dtypes = {"area": np.int64, "centroid": np.float32, "bounds": np.uint32}
    columns = {}
    for name, part in parts[0].items():
        own, sums = np.hsplit(sums, [math.prod(part.shape[1:])])
        columns[name] = np.zeros((total, *part.shape[1:]), dtypes.get(name, part.dtype))
        columns[name][names - 1] = own.reshape(len(names), *part.shape[1:])
    return wr.RegionStats(**columns | {"area": _narrowest(columns["area"])})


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
