"""Labels that cross the borders of chunks. src/large has the logic, and this arranges it in tasks.

A first pass gives each block provisional labels, and tells the client just enough to number them.
The provisional labels then wait in a store, or are made again.
"""

from __future__ import annotations

import functools
import itertools
import math
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.task_spec import Task, TaskRef

import windrow as wr
from windrow import _core
from windrow._call import call
from windrow._chunks import (
    Block,
    Box,
    Chunks,
    Graph,
    Source,
    as_masked_array,
    blocks_of,
    on_worker,
    relative,
    sides_of,
)
from windrow._errors import InvalidArgumentError
from windrow._forms import Form, HostArray
from windrow._inputs import Labels, MeasuredImage

_LOCAL_BITS = 32
"""A provisional superpixel has its block's number above these, and its own in them."""


class _Found(NamedTuple):
    """What a block knows by itself. Runs, claims and the like are bytes that only C++ reads."""

    runs: bytes
    labels: int
    """How many provisional ones the runs have."""
    report: Any
    """For the client."""
    claims: bytes
    """For later neighbours."""
    beyond: bytes = b""


def _painted(runs: bytes, core: Box, table: HostArray) -> HostArray:
    """Provisional label i + 1 becomes table[i]."""
    is_wide = table.dtype == np.uint64
    narrow = np.arange(1, len(table) + 1, dtype=np.uint32) if is_wide else table
    cpu = _core.cpu(threads=1)
    labels: HostArray = _core.paint_runs(
        cpu=cpu, runs=runs, core=core, table=narrow.tobytes()
    ).take()
    return np.insert(table, 0, 0)[labels] if is_wide else labels


def _painted_again(found: _Found, core: Box, table: HostArray) -> HostArray:
    if found.labels != len(table):
        raise wr.Error(f"the image changed at {core} after its labels were counted")
    return _painted(found.runs, core, table)


def _packed_runs(found: _Found, core: Box) -> bytes:
    return zlib.compress(found.runs, 1)


def _painted_from_packed(packed: bytes, core: Box, table: HostArray) -> HostArray:
    return _painted(zlib.decompress(packed), core, table)


def _units(store: Any, core: Box) -> list[Box]:
    """The parts of a core that the store writes whole or not at all."""
    along = [
        [slice(start, min(start + step, axis.stop)) for start in range(axis.start, axis.stop, step)]
        for axis, step in zip(core, store.shards or store.chunks, strict=True)
    ]
    return list(itertools.product(*along))


def _fingerprint(labels: HostArray) -> tuple[int, int]:
    return zlib.crc32(np.ascontiguousarray(labels).data), int(np.count_nonzero(labels))


def _store(store: Any, found: _Found, core: Box) -> list[tuple[int, int]]:
    labels = _painted(found.runs, core, np.arange(1, found.labels + 1, dtype=store.dtype))
    store[core] = labels
    return [_fingerprint(labels[relative(unit, core)]) for unit in _units(store, core)]


def _renumber(store: Any, written: Sequence[tuple[int, int]], core: Box, table: HostArray) -> None:
    """Dask repeats a task whose worker died, so this leaves alone what is no longer provisional."""
    table = np.insert(table, 0, 0)
    for unit, provisional in zip(_units(store, core), written, strict=True):
        labels = store[unit]
        found = _fingerprint(labels)
        if found == provisional:
            store[unit] = table[labels]
        elif found[1] != provisional[1]:
            raise wr.Error(
                f"the store lost the labels at {unit}: every worker must reach the same one"
            )


def _place_of(array: Any) -> tuple[Any, str]:
    """Zarr opens a folder as one kind of store, and Dask as another."""
    folder = getattr(array.store, "root", None) or getattr(array.store, "path", None)
    return os.path.realpath(folder) if folder else id(array.store), array.path


def _opened(operation: str, store: Any, samples: Any, chunks: Chunks) -> Any:
    """The Zarr array that `store` is, or a new one in that place."""
    import zarr  # Only a store needs it.

    if not isinstance(store, zarr.Array):
        shape, units = tuple(map(sum, chunks)), tuple(map(max, chunks))
        return zarr.create_array(store, shape=shape, chunks=units, dtype="uint32")
    # Dask keeps an array that it reads in a layer of its own.
    layers = (layer for name, layer in samples.dask.layers.items() if name.startswith("original-"))
    arrays = (value for layer in layers for value in layer.values())
    if any(isinstance(a, zarr.Array) and _place_of(a) == _place_of(store) for a in arrays):
        raise InvalidArgumentError(f"{operation}: store must not be the array that is labelled")
    return store


@dataclass(frozen=True)
class Labelling:
    """Where provisional labels wait, and what becomes of them."""

    operation: str
    chunks: Chunks
    store: Any = None
    packs: bool = False
    """Whether they wait on the client, as runs. That suits only very large regions."""

    @staticmethod
    def of(operation: str, samples: Any, chunks: Chunks, store: Any) -> Labelling:
        """The store is None, a Zarr array, or the place for a new one."""
        shape = tuple(map(sum, chunks))
        if store is not None:
            store = _opened(operation, store, samples, chunks)
        if store is not None and (store.shape != shape or store.dtype not in ("uint32", "uint64")):
            raise InvalidArgumentError(
                f"{operation}: store must hold uint32 or uint64 of shape {shape}, got "
                f"{store.dtype} of shape {store.shape}"
            )
        return Labelling(operation, chunks, store)

    def blocks(self, halo: Sequence[int]) -> list[Block]:
        """No two of them write to one chunk of the store."""
        if self.store is None:
            return blocks_of(self.chunks, halo)
        units = self.store.shards or self.store.chunks
        return blocks_of(da.core.normalize_chunks(units, self.store.shape), halo)

    @property
    def repeats(self) -> bool:
        """Whether they are made again."""
        return self.store is None and not self.packs

    def keep(self, graph: Graph, found: TaskRef, core: Box) -> TaskRef | None:
        """A task whose result finish() needs."""
        if self.repeats:
            return None
        keep = _packed_runs if self.packs else functools.partial(_store, self.store)
        return graph.add("keep", keep, found, core)

    def dtype(self, count: int) -> np.dtype[Any]:
        """Of the final labels."""
        needed = np.dtype(np.uint32 if count <= np.iinfo(np.uint32).max else np.uint64)
        if self.store is not None and self.store.dtype.itemsize < needed.itemsize:
            raise wr.Error(
                f"{self.operation}: {count} labels need a Zarr array of uint64 as the store",
                wr.ErrorCode.limit_exceeded,
            )
        return needed if self.store is None else np.dtype(self.store.dtype)

    def finish(
        self,
        blocks: list[Block],
        kept: Sequence[Any],
        tables: Sequence[Any],
        count: int,
        again: Callable[[Graph, int], TaskRef],
    ) -> Any:
        """The final labels. A table has one for each provisional label, and may be a task."""
        graph = Graph(self.operation)
        cores = [block.core for block in blocks]
        if self.store is not None:
            rows = zip(map(tuple, kept), cores, tables, strict=True)
            graph.compute([graph.add("renumber", _renumber, self.store, *row) for row in rows])
            return da.from_zarr(self.store)
        paint = _painted_again if self.repeats else _painted_from_packed
        tasks = [
            graph.add("paint", paint, again(graph, i) if self.repeats else kept[i], core, tables[i])
            for i, core in enumerate(cores)
        ]
        labels = graph.array(tasks, cores, (), np.empty((0,) * len(self.chunks), self.dtype(count)))
        return labels.rechunk(self.chunks, method="tasks")


def _inputs(image: MeasuredImage | None, labels: Labels | None) -> None:
    """Says how the arrays of a step reach C++."""


def _native(name: str, /, **arguments: Any) -> Any:
    """A step on the CPU, of which `image` and `labels` are host data."""
    given = {"image": arguments.pop("image", None), "labels": arguments.pop("labels", None)}
    return call(_inputs, given, native=name, **arguments)


def _survey(image: Any) -> Any:
    return _native("survey", image=image)


class Survey(NamedTuple):
    """Of the pixels that are neither masked nor transparent. Ranges are as operations take them."""

    area: int
    range: Any
    unusual_range: Any


def survey(operation: str, source: Source) -> Survey:
    """Reads the whole image, chunk by chunk."""
    graph = Graph(operation)
    windows = [graph.image(source, block.core) for block in blocks_of(source.chunks)]
    surveys = graph.compute([graph.add("survey", _survey, window) for window in windows])
    return Survey(*_native("sum_surveys", image=source.probe(), surveys=surveys))


def _segmented(segment: Callable[..., Any], turn: Box, image: Any) -> bytes:
    labels = segment(image).labels[turn]
    runs: bytes = _native("runs_of", labels=labels, width=labels.shape[-1])
    return runs


def _settled(turn: dict[str, Any], runs: bytes, claims: list[bytes]) -> _Found:
    own, count, borrowed, left = _core.settle(
        runs=runs, claims=[zlib.decompress(each) for each in claims], **turn
    )
    others = np.frombuffer(borrowed, np.uint64)
    return _Found(own, count + len(others), (count, others), zlib.compress(left, 1))


def _table(first: int, count: int, borrowed: HostArray) -> HostArray:
    return np.concatenate([np.arange(first + 1, first + count + 1, dtype=borrowed.dtype), borrowed])


def _settle_blocks(
    source: Source,
    segment: Callable[..., Any],
    halo: Sequence[int],
    cell_pixels: float,
    labelling: Labelling,
) -> tuple[Any, int]:
    blocks = labelling.blocks(halo)

    def find(graph: Graph, i: int, claims: list[Any]) -> TaskRef:
        # Segmenting waits for no neighbour, and what it leaves waiting is small.
        core, window, earlier, _ = blocks[i]
        image = graph.image(source, window, blocks[i].turn)
        runs = graph.add("segment", _segmented, segment, blocks[i].turn, image)
        turn = {
            "core": core,
            "window": window,
            "earlier_cores": [blocks[j].core for j in earlier],
            "cell_pixels": cell_pixels,
            "last_label": i << _LOCAL_BITS,
        }
        return graph.add("settle", functools.partial(_settled, turn), runs, claims)

    graph = Graph(labelling.operation)

    @functools.cache
    def found(i: int) -> TaskRef:
        return find(graph, i, [claims(j) for j in blocks[i].earlier])

    @functools.cache
    def claims(i: int) -> TaskRef:
        return graph.item(found(i), "claims")

    results = graph.compute(
        [
            graph.add(
                "summary",
                tuple,
                [
                    graph.item(found(i), "report"),
                    labelling.keep(graph, found(i), core) or claims(i),
                ],
            )
            for i, (core, *_) in enumerate(blocks)
        ]
    )
    reports, kept = zip(*results, strict=True)
    firsts = np.cumsum([0, *(count for count, _ in reports)], dtype=np.uint64)
    total = int(firsts[-1])
    dtype = labelling.dtype(total)
    tables = []
    for first, (count, borrowed) in zip(firsts.tolist(), reports, strict=False):
        owner, number = np.divmod(borrowed, np.uint64(1 << _LOCAL_BITS))
        tables.append(Task(None, _table, first, count, (firsts[owner] + number).astype(dtype)))

    def again(graph: Graph, i: int) -> TaskRef:
        return find(graph, i, [kept[j] for j in blocks[i].earlier])

    return labelling.finish(blocks, kept, tables, total, again), total


def _shrunk(coarsening: dict[str, Any], part: Box, image: Any) -> HostArray:
    shrunk = as_masked_array(_native("shrink", image=image, part=part, **coarsening), len(part))
    # A chunk of float64 stays so only if it has a large offset, and all must be of one type.
    return shrunk.astype(np.float64) if image.dtype.type is np.float64 else shrunk


def _refined(coarsening: dict[str, Any], ranges: bytes, part: Box, labels: Any, image: Any) -> Any:
    return _native("refine", image=image, labels=labels, ranges=ranges, part=part, **coarsening)


def _coarse_source(operation: str, source: Source, factors: Sequence[int]) -> Source:
    coarsening = {"whole": source.whole, "factors": factors}
    graph = Graph(operation)
    tasks, cores = [], []
    for block in blocks_of(source.chunks):
        within, under, _, _ = _core.coarse_boxes(part=block.core, **coarsening)
        if 0 not in sides_of(within):
            shrink = functools.partial(_shrunk, coarsening, within)
            tasks.append(graph.add("shrink", shrink, graph.image(source, under)))
            cores.append(within)
    pixel = (slice(0, 1),) * len(factors)
    probe = np.asarray(_shrunk({"whole": pixel, "factors": factors}, pixel, source.probe()))
    samples = graph.array(tasks, cores, probe.shape[len(factors) :], probe[:0])
    spacing = source.form.spacing
    if source.form.axes == 3:
        spacing = tuple(step * factor for step, factor in zip(spacing, factors, strict=True))
    return Source(samples, Form(source.form.meaning, spacing))


def _refine_chunks(
    operation: str, source: Source, factors: Sequence[int], coarse: Any, range: Any
) -> Any:
    coarsening = {"whole": source.whole, "factors": factors}
    refine = functools.partial(_refined, coarsening, np.array(range, np.float64).tobytes())
    graph = Graph(operation)
    tasks, cores = [], [block.core for block in blocks_of(source.chunks)]
    for core in cores:
        _, _, around, between = _core.coarse_boxes(part=core, **coarsening)
        windows = graph.window(coarse, around), graph.image(source, between)
        tasks.append(graph.add("refine", refine, core, *windows))
    return graph.array(tasks, cores, (), np.empty((0,) * len(factors), np.uint32))


def superpixels(
    source: Source,
    method: Callable[..., Any],
    mode: str,
    options: dict[str, Any],
    labelling: Labelling,
) -> tuple[Any, int]:
    """The labels and their count. `options` are the method's, with `count`, `size` and `range`."""
    operation, options = labelling.operation, dict(options)
    count, size, range = options.pop("count"), options.pop("size"), options.pop("range")
    measured = functools.cache(lambda: survey(operation, source))
    whole = {"image": source.probe(), "whole": source.whole}
    size = size or _native("size_for_count", area=measured().area, count=count, **whole)
    range = measured().range if range is None else range
    factors, size_there, halo, cell_pixels = _native(
        "plan_superpixels", size=size, oversample=options.get("oversample", 1), **whole
    )
    segment = functools.partial(on_worker, method, mode, range=range, **options)
    if max(factors) == 1:
        return _settle_blocks(
            source, functools.partial(segment, size=size), halo, cell_pixels, labelling
        )

    coarse = _coarse_source(operation, source, factors)
    found, total = _settle_blocks(
        coarse,
        functools.partial(segment, size=size_there),
        halo,
        cell_pixels,
        Labelling(operation, coarse.chunks, packs=True),
    )
    labels = _refine_chunks(operation, source, factors, found, range)
    if measured().area < math.prod(labels.shape):
        # Shrinking closes thin gaps in a mask, and no label may span one.
        return components(labels, 6 if labels.ndim == 3 else 4, mode, labelling)
    if labelling.store is None:
        return labels, total
    units = labelling.store.shards or labelling.store.chunks
    da.store(labels.rechunk(units, method="tasks"), labelling.store, lock=False)
    return da.from_zarr(labelling.store), total


def _pieces(place: dict[str, Any], connectivity: int, mode: str, values: Any) -> _Found:
    parts = on_worker(wr.connected_components, mode, values, connectivity=connectivity)
    return _Found(*_native("find_pieces", labels=parts.labels, count=parts.count, **place))


def _links(window: Box, beyond: bytes, rims: list[bytes]) -> bytes:
    links: bytes = _core.find_links(beyond=beyond, rims=rims, window=window)
    return links


def components(values: Any, connectivity: int, mode: str, labelling: Labelling) -> tuple[Any, int]:
    """The labels and their count, of a Dask array with one number a pixel."""
    blocks = labelling.blocks([1] * values.ndim)
    whole = tuple(slice(0, side) for side in values.shape)

    def find(graph: Graph, i: int) -> TaskRef:
        place = {"block": i, "core": blocks[i].core, "whole": whole}
        label = functools.partial(_pieces, place, connectivity, mode)
        return graph.add("label", label, graph.window(values, blocks[i].window))

    graph = Graph(labelling.operation)
    found = [find(graph, i) for i in range(len(blocks))]
    rims = [graph.item(each, "claims") for each in found]
    summaries = []
    for (core, window, earlier, _), own in zip(blocks, found, strict=True):
        beyond = graph.item(own, "beyond")
        links = graph.add("links", _links, window, beyond, [rims[j] for j in earlier])
        parts = [graph.item(own, "report"), links, labelling.keep(graph, own, core)]
        summaries.append(graph.add("summary", tuple, parts))
    pieces, all_links, kept = zip(*graph.compute(summaries), strict=True)
    packed, total = _core.number_pieces(pieces=pieces, links=all_links)
    dtype = labelling.dtype(total)
    tables = [np.frombuffer(table, np.uint64).astype(dtype) for table in packed]
    return labelling.finish(blocks, kept, tables, total, find), total
