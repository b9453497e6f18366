"""Collections, and images too big for one machine, through Dask: `pip install windrow[dask]`.

Each worker process computes on one device. With `mode="automatic"` that is its hardware GPU if it
has one, and after a GPU failure or without one the CPU, on as many threads as the worker has.
If the driver resets the GPU, the worker ends, and it is for Dask to redo its tasks.
"""

import functools
import inspect
import math
import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

import windrow as wr
from windrow import _core, _host
from windrow._call import call
from windrow._errors import InvalidArgumentError
from windrow._host import HostArray
from windrow._inputs import Mask, Pixels

try:
    import dask.array as da
    import dask.bag
    import dask.threaded
    import distributed
    from dask.base import compute
    from dask.delayed import delayed
except ImportError as error:
    raise ImportError("windrow.dask needs Dask: pip install 'windrow[dask]'") from error

__all__ = ["denoise", "map", "superpixels"]

# A worker runs task after task, so the time that a GPU takes to start does not count.
_LONG_JOB = wr.Workload(cpu_seconds=1e6)


def _on_worker(operation: Callable[..., Any], mode: str, /, *inputs: Any, **options: Any) -> Any:
    """operation(*inputs, **options), with `device=` this worker's."""
    try:
        threads = distributed.get_worker().state.nthreads
    except ValueError:
        threads = 0  # One of Dask's local schedulers.
    results = []
    wr.run(
        lambda device: results.append(operation(*inputs, device=device, **options)),
        mode=mode,
        workload=_LONG_JOB,
        threads=threads,
    )
    return results[-1]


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
        return _on_worker(operation, mode, item)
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


def _chunked(operation: str, image: Any) -> Any:
    """A Dask array whose chunks hold whole pixels."""
    image = da.asarray(image)
    _host.check_picture_shape(operation, "image", image.shape)
    return image.rechunk({2: -1}) if image.ndim == 3 else image


def _sample(image: Any) -> HostArray:
    """One pixel of its type, on which wrong options fail at once and not on a worker."""
    return np.zeros((1, 1, *image.shape[2:]), image.dtype)


def denoise(image: Any, *, mode: wr.Mode | str = "automatic", **options: Any) -> da.Array:
    """windrow.denoise() of a Dask or Zarr array, lazily and with the same options.

    Each chunk is filtered with as much of its neighbours as the filters reach, so the result is
    exactly that of the whole image.
    """
    _check_mode("denoise", mode, options)
    image = _chunked("denoise", image)
    dtype = wr.denoise(_sample(image), device="cpu", **options).dtype
    reach = _core.denoise_reach(**wr.denoise.__kwdefaults__ | options)
    # Dask merges chunks that are thinner than the reach, but refuses an axis that is.
    image = image.rechunk({axis: -1 for axis in (0, 1) if image.shape[axis] <= reach})
    filtered: da.Array = image.map_overlap(
        functools.partial(_on_worker, wr.denoise, mode, **options),
        depth={axis: reach if image.numblocks[axis] > 1 else 0 for axis in (0, 1)},
        boundary="none",
        meta=np.empty((0,) * image.ndim, dtype),
    )
    return filtered


def _survey(image: Pixels, mask: Mask | None) -> tuple[int, float, float]:
    """A chunk's visible pixels: how many, and their least and greatest colour sample."""
    survey: tuple[int, float, float] = call(_survey, locals(), native="survey")
    return survey


def _count(segment: Callable[..., Any], pixels: HostArray, mask: HostArray | None) -> int:
    return int(segment(pixels, mask=mask).count)


def _labels(
    segment: Callable[..., Any],
    counts: HostArray,
    dtype: np.dtype[Any],
    pixels: HostArray,
    mask: HostArray | None = None,
    block_id: tuple[int, int] = (0, 0),
) -> HostArray:
    result = segment(pixels, mask=None if mask is None else mask.reshape(pixels.shape[:2]))
    position = np.ravel_multi_index(block_id[:2], counts.shape)
    if result.count != counts.flat[position]:
        raise wr.Error(f"superpixels: chunk {block_id} changed after its labels were counted")
    labels: HostArray = result.labels.astype(dtype, copy=False)
    earlier = int(counts.ravel()[:position].sum())
    return np.add(labels, earlier, out=labels, where=labels != 0)


def superpixels(
    image: Any,
    *,
    count: int = 512,
    size: float = 0,
    method: Callable[..., Any] = wr.superpixels,
    mask: Any = None,
    range: tuple[float, float] | None = None,
    mode: wr.Mode | str = "automatic",
    **options: Any,
) -> wr.Superpixels[da.Array, int]:
    """Superpixels of a Dask or Zarr array. The labels are a lazy array with the image's chunks.

    They run from 1 to `count` with no gaps, chunk after chunk, and each is one 4-connected piece.
    Every chunk is segmented on its own, so no superpixel crosses a chunk's border.

    This call reads the image at once, chunk by chunk: to find its range and visible area, unless
    `range` and `size` are given, and then to count each chunk's labels.

    Args:
        image: Of shape (height, width) or (height, width, channels).
        count: About how many to make, in the whole image.
        size: If not 0, the side of a grid cell in pixels, in place of `count`.
        method: windrow.superpixels or windrow.slic.
        mask: Of shape (height, width). Pixels where it is 0 get label 0.
        range: The samples that stand for black and white. By default the whole image's.
        mode: "automatic", "cpu" or "gpu".
        options: For the method.
    """
    _check_mode("superpixels", mode, options)
    image = _chunked("superpixels", image)
    method(_sample(image), count=count, size=size, range=range, device="cpu", **options)
    inputs = [image]
    masks = [None] * image.npartitions
    if mask is not None:
        mask = da.asarray(mask)
        if mask.shape != image.shape[:2]:
            raise InvalidArgumentError(
                f"superpixels: mask must have the image's shape {image.shape[:2]}, got {mask.shape}"
            )
        mask = mask.rechunk(image.chunks[:2])
        inputs.append(mask if image.ndim == 2 else mask[..., None])
        masks = mask.to_delayed().ravel()

    def each_chunk(function: Callable[..., Any]) -> HostArray:
        task = delayed(function)
        pairs = zip(image.to_delayed().ravel(), masks, strict=True)
        return np.array(compute(*(task(*pair) for pair in pairs)))

    if range is None or size == 0:
        areas, lows, highs = each_chunk(_survey).T
        size = size or max(1, math.sqrt(areas.sum() / count))
        if range is None and lows.min() < highs.max():
            range = (lows.min(), highs.max())

    segment = functools.partial(_on_worker, method, mode, size=size, range=range, **options)
    # Holding the labels until all counts are known would hold the whole image. Labels are the same
    # on every run, so they are made twice instead.
    counts = each_chunk(functools.partial(_count, segment)).reshape(image.numblocks[:2])
    total = int(counts.sum())
    dtype = np.dtype(np.uint32 if total <= np.iinfo(np.uint32).max else np.uint64)
    labels = da.map_blocks(
        functools.partial(_labels, segment, counts, dtype),
        *inputs,
        drop_axis=[2] if image.ndim == 3 else [],
        meta=np.empty((0, 0), dtype),
    )
    return wr.Superpixels(labels, total)
