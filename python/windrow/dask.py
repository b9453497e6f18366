"""Collections, and images too big for one machine, through Dask: `pip install windrow[dask]`.

Each worker process computes on one device. With `mode="automatic"` that is its hardware GPU if it
has one, and after a GPU failure or without one the CPU, on as many threads as the worker has.
If the driver resets the GPU, the worker ends, and it is for Dask to redo its tasks.
"""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

import windrow as wr
from windrow import _core
from windrow._errors import InvalidArgumentError
from windrow._host import HostArray
from windrow._inputs import Ranges

try:
    import dask.array as da
    import dask.bag
    import dask.threaded

    from windrow import _chunk_labels, _chunk_tables, _chunks
    from windrow._chunks import Source, on_worker
except ImportError as error:
    raise ImportError("windrow.dask needs Dask: pip install 'windrow[dask]'") from error

__all__ = [
    "connected_components",
    "denoise",
    "map",
    "region_adjacency",
    "region_stats",
    "superpixels",
]


class _ThreadedBag(dask.bag.Bag):
    """Without a cluster, a plain bag starts processes. Windrow releases the GIL, and needs none."""

    __dask_scheduler__ = staticmethod(dask.threaded.get)


def _read_and_apply(
    operation: Callable[..., Any], read: Callable[[Any], Any] | None, mode: str, item: Any
) -> Any:
    if read is not None:
        item = read(item)
    elif isinstance(item, str | os.PathLike):
        if not os.fspath(item).lower().endswith(".npy"):
            raise InvalidArgumentError(f"map: give a `read` function for a file such as {item}")
        item = np.load(item)
    if "device" in inspect.signature(operation).parameters:
        return on_worker(operation, mode, item)
    return operation(item)


def map(
    operation: Callable[..., Any],
    items: Iterable[Any],
    *,
    read: Callable[[Any], Any] | None = None,
    mode: wr.Mode | str = "automatic",
    **options: Any,
) -> dask.bag.Bag:
    """A lazy bag of `operation(item, **options)` for each item, in order. compute() gives the list.

    Args:
        operation: One of Windrow's, or any function that pickles. If it has a `device` parameter,
            that gets the worker's device.
        items: Arrays, or file names, or whatever `read` takes.
        read: Turns an item into an array, on the worker. Arrays and .npy files need none.
        mode: "automatic", "cpu" or "gpu".
        options: For the operation.
    """
    _check_mode("map", mode, options)
    task = functools.partial(_read_and_apply, functools.partial(operation, **options), read, mode)
    bag = dask.bag.from_sequence(list(items), partition_size=1).map(task)
    return _ThreadedBag(bag.dask, bag.name, bag.npartitions)


def _check_mode(operation: str, mode: str, options: dict[str, Any]) -> None:
    wr.Mode._checked(mode)
    if "device" in options:
        raise InvalidArgumentError(f"{operation}: each worker has its own device, so give a `mode`")


def _denoised(mode: str, options: dict[str, Any], core: _chunks.Box, image: Any) -> Any:
    """Bands and volumes come back as bare samples, but with the mask of a masked array."""
    result = on_worker(wr.denoise, mode, image, **options)
    return _chunks.as_masked_array(result, len(core))[core].copy()


def _filtered(source: Source, mode: str, options: dict[str, Any]) -> Source:
    axes = source.form.axes
    reach = [_core.denoise_reach(**options)] * axes
    graph = _chunks.Graph("denoise")
    tasks, cores = [], [block.core for block in _chunks.blocks_of(source.chunks)]
    empty = np.asarray(wr.denoise(source.probe(), device="cpu", **options))[:0]
    # A picture that does not suit its type draws a warning. One chunk is enough for that.
    white = np.iinfo(empty.dtype).max if empty.dtype.kind == "u" else 1
    quiet = options | {"range": (0, white)} if options["range"] is None else options
    for i, core in enumerate(cores):
        window = _chunks.grown(core, reach, reach, source.whole)
        inside = _chunks.relative(core, window)
        image = graph.image(source, window)
        own = options if i == len(cores) // 2 else quiet
        tasks.append(graph.add("filter", _denoised, mode, own, inside, image))
    meta = np.ma.MaskedArray(empty) if source.has_mask else empty
    samples = graph.array(tasks, cores, empty.shape[axes:], meta)
    return Source(samples, source.form._replace(mask=None))


def denoise(image: Any, *, mode: wr.Mode | str = "automatic", **options: Any) -> da.Array:
    """windrow.denoise() of a Dask or Zarr array, lazily and with the same options.

    Each chunk is filtered with as much of its neighbours as the filters reach, so the result is
    exactly that of the whole image. It keeps the image's chunks, form and mask. Where the filter
    adapts to the samples, as for bands, and no `range` is given, this call reads the image.
    """
    _check_mode("denoise", mode, options)
    source = Source.of("denoise", image)
    wr.denoise(source.probe(), device="cpu", **options)
    options = wr.denoise.__kwdefaults__ | options
    del options["device"]
    if options["range"] is None and options["radius"] != 0 and not source.is_picture:
        medians = _filtered(source, mode, options | {"radius": 0}) if options["median"] else source
        options["range"] = _chunk_labels.survey("denoise", medians).range
    result = _filtered(source, mode, options)
    form = None if result.form.meaning == "picture" else result.form
    return _chunks.ChunkedImage.of(result.samples, form)


def superpixels(
    image: Any,
    *,
    count: int = 512,
    size: float = 0,
    method: Callable[..., Any] = wr.superpixels,
    mask: Any = None,
    range: Ranges | None = None,
    mode: wr.Mode | str = "automatic",
    store: Any = None,
    **options: Any,
) -> wr.Superpixels[da.Array, int]:
    """Superpixels of a Dask or Zarr array, which cross the borders of its chunks.

    The labels are a Dask array with the image's chunks. They run from 1 to `count` with no gaps,
    and each is one piece. This call does the work, after a pass for the image's range and visible
    area unless `range` and `size` are given.

    Args:
        image: A picture, or the result of bands() or volume(). Masked arrays keep their masks.
        count: About how many to make, in the whole image.
        size: If not 0, the side of a grid cell, in place of `count`.
        method: windrow.superpixels or windrow.slic.
        mask: A flag for each pixel. Those where it is 0 get label 0.
        range: As for the method. By default the whole image's.
        mode: "automatic", "cpu" or "gpu".
        store: A path or Zarr store for a new array of labels, or a Zarr array to overwrite. Each
            chunk is then segmented once. Otherwise the labels are lazy, and segment it again.
        options: For the method.
    """
    _check_mode("superpixels", mode, options)
    if options.get("previous") is not None:
        raise InvalidArgumentError("superpixels: previous is not supported for an image in chunks")
    source = Source.of("superpixels", image, mask)
    options |= {"count": count, "size": size, "range": range}
    method(source.probe(), device="cpu", **options)
    labelling = _chunk_labels.Labelling.of("superpixels", source.samples, source.chunks, store)
    labels, total = _chunk_labels.superpixels(source, method, mode, options, labelling)
    return wr.Superpixels(labels, total, is_volume=source.form.axes == 3)


def connected_components(
    values: Any, *, connectivity: int = 4, store: Any = None, mode: wr.Mode | str = "automatic"
) -> wr.Components[da.Array, int]:
    """windrow.connected_components() of a Dask or Zarr array, with the very same labels.

    They are a Dask array with the same chunks. `store` is as for superpixels().
    """
    name = "connected_components"
    wr.Mode._checked(mode)
    values = _chunks.one_band(name, "values", values, connectivity in (6, 18, 26))
    probe = np.zeros([min(side, 2) for side in values.shape], bool)
    wr.connected_components(probe, connectivity=connectivity, device="cpu")
    labelling = _chunk_labels.Labelling.of(name, values, values.chunks, store)
    return wr.Components(*_chunk_labels.components(values, connectivity, mode, labelling))


def region_stats(
    regions: Any, image: Any = None, *, mode: wr.Mode | str = "automatic"
) -> wr.RegionStats[HostArray]:
    """windrow.region_stats() of labels and an image in chunks. Only the table is gathered."""
    wr.Mode._checked(mode)
    return _chunk_tables.region_stats(regions, image, mode)


def region_adjacency(regions: Any, *, mode: wr.Mode | str = "automatic") -> wr.Adjacency[HostArray]:
    """windrow.region_adjacency() of labels in chunks. Only the table is gathered."""
    wr.Mode._checked(mode)
    return _chunk_tables.region_adjacency(regions, mode)
