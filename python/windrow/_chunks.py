"""Images in chunks, and graphs of tasks over their windows. Importing this needs Dask."""

import bisect
import contextlib
import itertools
import operator
import sys
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import windrow as wr
from windrow import _core, _host
from windrow._bands import check_shape
from windrow._errors import InvalidArgumentError, InvalidTypeError
from windrow._forms import Form, HostArray, host_form, with_form
from windrow._inputs import holds_other_integers
from windrow._wrapped import check_mask_shape

try:
    import dask.array as da
    from dask.delayed import Delayed
    from dask.highlevelgraph import HighLevelGraph
    from dask.task_spec import List, Task, TaskRef
except ImportError as error:
    raise ImportError("windrow.dask needs Dask: pip install 'windrow[dask]'") from error

Box: TypeAlias = tuple[slice, ...]
"""A start and a stop along each axis that locates a pixel."""
Chunks: TypeAlias = tuple[tuple[int, ...], ...]

# A worker runs task after task, so the time that a GPU takes to start does not count.
_LONG_JOB = wr.Workload(cpu_seconds=1e6)


def on_worker(operation: Callable[..., Any], mode: str, /, *inputs: Any, **options: Any) -> Any:
    """operation(*inputs, **options), with `device=` this worker's."""
    threads = 0  # For one of Dask's local schedulers.
    if distributed := sys.modules.get("distributed"):
        with contextlib.suppress(ValueError):
            threads = distributed.get_worker().state.nthreads
    results = []
    wr.run(
        lambda device: results.append(operation(*inputs, device=device, **options)),
        mode=mode,
        workload=_LONG_JOB,
        threads=threads,
    )
    return results[-1]


def sides_of(box: Box) -> tuple[int, ...]:
    return tuple(axis.stop - axis.start for axis in box)


def relative(part: Box, window: Box) -> Box:
    """The slices that take `part` from an array of `window`."""
    pairs = zip(part, window, strict=True)
    return tuple(slice(own.start - of.start, own.stop - of.start) for own, of in pairs)


def grown(box: Box, before: Sequence[int], after: Sequence[int], whole: Box) -> Box:
    """With margins, as far as they lie within `whole`."""
    return tuple(
        slice(max(axis.start - less, 0), min(axis.stop + more, limit.stop))
        for axis, less, more, limit in zip(box, before, after, whole, strict=True)
    )


def _cuts(chunks: Chunks) -> list[list[int]]:
    return [[0, *itertools.accumulate(sizes)] for sizes in chunks]


class Block(NamedTuple):
    """As in src/large/lattice.hpp."""

    core: Box
    window: Box
    earlier: tuple[int, ...]
    mirrors: tuple[bool, ...]

    @property
    def turn(self) -> Box:
        """The slices that apply the mirrors."""
        return tuple(slice(None, None, -1 if mirror else 1) for mirror in self.mirrors)


def blocks_of(chunks: Chunks, halo: Sequence[int] | None = None) -> list[Block]:
    """The chunks, in raster order. Those too small for the halos of their neighbours are joined."""
    halo = halo or [0] * len(chunks)
    return [Block(*block) for block in _core.lattice(cuts=_cuts(chunks), halo=halo)]


class ChunkedImage(da.Array):
    """A Dask array that bands(), volume() or masked() has given a form.

    Whatever is computed from it is a bare array again.
    """

    _form: Form

    @staticmethod
    def of(samples: da.Array, form: Form | None) -> da.Array:
        """The same tasks under a form, whose mask is a Dask array too."""
        if form is None:
            return samples
        kind: Any = ChunkedImage
        image: ChunkedImage = kind(samples.dask, samples.name, samples.chunks, meta=samples._meta)
        image._form = form
        return image

    def _bare(self) -> Any:
        return da.Array(self.dask, self.name, self.chunks, meta=self._meta)

    def compute(self, **options: Any) -> Any:
        """The whole image in memory, with its form."""
        return _formed(self._form, *da.compute(self._bare(), self._form.mask, **options))

    def __reduce__(self) -> tuple[Any, ...]:
        return ChunkedImage.of, (self._bare(), self._form)


def as_dask(value: Any) -> Any:
    """A Zarr array keeps its own chunks, and a masked array its mask."""
    if isinstance(value, da.Array):
        return value
    if isinstance(value, np.ma.MaskedArray):
        return da.from_array(value, asarray=False)
    chunks = getattr(value, "chunks", None)
    if isinstance(chunks, tuple) and not hasattr(value, "__dask_graph__"):
        return da.from_array(value, chunks)
    return da.asarray(np.asarray(value) if isinstance(value, np.ndarray) else value)


def _set_flags(mask: HostArray) -> HostArray:
    flags: HostArray = np.ma.filled(mask, 0) != 0
    return flags


def with_mask(operation: str, form: Form, samples: Any, mask: Any) -> Form:
    """A form that also leaves out what `mask` does."""
    if mask is None:
        return form
    pixels = samples.shape[: form.axes]
    flags = as_dask(mask)
    check_mask_shape(operation, "mask", flags.shape, pixels)
    flags = flags.reshape(pixels).map_blocks(_set_flags, meta=np.empty((0,) * form.axes, bool))
    return form._replace(mask=flags if form.mask is None else form.mask & flags)


def split(value: Any) -> tuple[Any, Form | None]:
    """A Dask array of samples, and their form. A masked array's mask stays with the samples."""
    samples = as_dask(value)
    if any(np.isnan(samples.shape)):
        raise InvalidArgumentError("the array's chunks are of unknown size: compute_chunk_sizes()")
    if isinstance(value, ChunkedImage):
        return samples, value._form
    form = host_form(value)
    if form is None or form.meaning == "masked_array":
        return samples, None
    return samples, form._replace(mask=None if form.mask is None else as_dask(form.mask))


def one_band(operation: str, name: str, value: Any, is_volume: bool = False) -> Any:
    """Integers of rank 2 or 3, with 0 where the form's mask is."""
    values, form = split(value)
    if values.dtype.kind not in "biu":
        raise InvalidTypeError(f"{operation}: {name} must hold integers, got {values.dtype}")
    axes = form.axes if form else 3 if is_volume or values.shape[2:] not in ((), (1,)) else 2
    if values.ndim < axes or values.shape[axes:] not in ((), (1,)) or 0 in values.shape:
        raise InvalidArgumentError(
            f"{operation}: {name} must have one number for each pixel of an image or a volume, "
            f"got shape {values.shape}"
        )
    values = values[..., 0] if values.ndim > axes else values
    if form is None or form.mask is None:
        return values
    return da.map_blocks(np.multiply, values, form.mask.rechunk(values.chunks), dtype=values.dtype)


def wrapped(operation: str, value: Any, form: Form | None, mask: Any) -> Any:
    """The body of bands(), volume() and masked(), which gives no form and so keeps any."""
    samples, before = split(value)
    form = form or before or Form("picture")
    if before and before.mask is not None:
        form = with_mask(operation, form._replace(mask=None), samples, before.mask)
    check_shape(operation, "samples", samples.shape, form)
    return ChunkedImage.of(samples, with_mask(operation, form, samples, mask))


def _formed(form: Form, samples: HostArray, mask: HostArray | None = None) -> Any:
    if form.meaning == "volume":
        return wr.volume(samples, spacing=form.spacing, mask=mask)
    if form.meaning == "bands":
        return wr.bands(samples, mask=mask)
    return samples if mask is None else wr.masked(samples, mask)


def as_masked_array(image: HostArray, axes: int) -> HostArray:
    """The samples of an image, with any mask in the one form that slices keep."""
    form = host_form(image)
    mask = form.pixel_mask(axes) if form else None
    return with_form(np.asarray(image), Form("picture", mask=mask))


@dataclass(frozen=True)
class Source:
    """An image of any form, as tasks read it."""

    samples: Any
    form: Form

    @staticmethod
    def of(operation: str, image: Any, mask: Any = None) -> "Source":
        """Without a form it is a picture."""
        samples, form = split(image)
        if form is None:
            advice = "; wrap it in bands() or volume()"
            _host.check_picture_shape(operation, "image", samples.shape, advice)
        return Source(samples, with_mask(operation, form or Form("picture"), samples, mask))

    @property
    def chunks(self) -> Chunks:
        """Along the axes that locate a pixel."""
        return tuple(self.samples.chunks[: self.form.axes])

    @property
    def whole(self) -> Box:
        return tuple(slice(0, sum(sizes)) for sizes in self.chunks)

    @property
    def is_picture(self) -> bool:
        """Other integers than those of pictures count as bands."""
        return self.form.meaning == "picture" and not holds_other_integers(self.probe())

    @property
    def has_mask(self) -> bool:
        """As far as that is known before any chunk is read."""
        return self.form.mask is not None or np.ma.isMaskedArray(self.samples._meta)

    def probe(self) -> Any:
        """One pixel of its kind, on which wrong options fail at once and not on a worker."""
        axes = self.form.axes
        shape = (1,) * axes + self.samples.shape[axes:]
        mask = np.ones(shape[:axes], bool) if self.has_mask else None
        return _formed(self.form, np.zeros(shape, self.samples.dtype), mask)


def _turned(form: Form, turn: Box, samples: HostArray, mask: HostArray | None) -> Any:
    return _formed(form, samples[turn], None if mask is None else mask[turn])


def _copied(chunk: Any, part: Box) -> Any:
    """A view would keep the whole chunk in memory."""
    return chunk[part].copy()


def _assembled(shape: tuple[int, ...], places: tuple[Box, ...], *parts: Any) -> Any:
    if len(parts) == 1:
        return np.asanyarray(parts[0])
    window: Any = np.empty(shape, parts[0].dtype)
    if any(np.ma.isMaskedArray(part) for part in parts):
        window = np.ma.MaskedArray(window, False)
    for place, part in zip(places, parts, strict=True):
        window[place] = part
    return window


class Graph:
    """Tasks, which are computed at once or become the blocks of a lazy array."""

    def __init__(self, operation: str) -> None:
        self._operation = operation
        self._token = uuid.uuid4().hex
        self._tasks: dict[Any, Task] = {}
        self._inputs: dict[str, tuple[Any, list[list[int]]]] = {}

    def add(self, step: str, function: Callable[..., Any], *arguments: Any) -> TaskRef:
        """An argument may be another task, a window, or a list of those."""
        key = f"{self._operation}-{step}-{self._token}", len(self._tasks)
        nested = (List(*value) if isinstance(value, list) else value for value in arguments)
        self._tasks[key] = Task(key, function, *nested)
        return TaskRef(key)

    def item(self, task: TaskRef, name: str) -> TaskRef:
        """One member of a task's result, so that others need not wait with all of it."""
        return self.add(name, operator.attrgetter(name), task)

    def window(self, array: Any, box: Box) -> Task:
        """Part of a Dask array, with all of any further axes. The task that uses it joins it."""
        if array.name not in self._inputs:
            self._inputs[array.name] = array, _cuts(array.chunks)
        cuts = self._inputs[array.name][1]
        box += tuple(slice(0, side) for side in array.shape[len(box) :])
        spans = [
            range(bisect.bisect_right(along, axis.start) - 1, bisect.bisect_left(along, axis.stop))
            for along, axis in zip(cuts, box, strict=True)
        ]
        places, parts = [], []
        for index in itertools.product(*spans):
            chunk = tuple(slice(*along[i : i + 2]) for along, i in zip(cuts, index, strict=True))
            shared = tuple(
                slice(max(a.start, b.start), min(a.stop, b.stop))
                for a, b in zip(chunk, box, strict=True)
            )
            part = TaskRef((array.name, *index))
            if shared != chunk:
                part = self.add("halo", _copied, part, relative(shared, chunk))
            places.append(relative(shared, box))
            parts.append(part)
        return Task(None, _assembled, sides_of(box), tuple(places), *parts)

    def image(self, source: Source, box: Box, turn: Box = ()) -> Task:
        """The same, as an image that operations take, with the slices of Block.turn applied."""
        mask = None if source.form.mask is None else self.window(source.form.mask, box)
        form = source.form._replace(mask=None)
        return Task(None, _turned, form, turn, self.window(source.samples, box), mask)

    def _layers(self, name: str) -> HighLevelGraph:
        inputs = [array for array, _ in self._inputs.values()]
        return HighLevelGraph.from_collections(name, self._tasks, inputs)

    def compute(self, tasks: list[TaskRef]) -> list[Any]:
        """Runs on the current scheduler."""
        key: Any = self.add("gather", list, tasks).key
        results: list[Any] = Delayed(key, self._layers(key[0]), layer=key[0]).compute()
        return results

    def array(self, tasks: list[TaskRef], cores: list[Box], bands: Sequence[int], meta: Any) -> Any:
        """`cores` say where the results lie, in raster order. `bands` is any last axis."""
        name = f"{self._operation}-{self._token}"
        chunks = [
            tuple(stop - start for start, stop in sorted({(s.start, s.stop) for s in along}))
            for along in zip(*cores, strict=True)
        ] + [(count,) for count in bands]
        for index, task in zip(np.ndindex(*map(len, chunks)), tasks, strict=True):
            self._tasks[name, *index] = self._tasks.pop(task.key).substitute({}, (name, *index))
        return da.Array(self._layers(name), name, chunks, meta=meta)
