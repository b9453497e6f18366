"""Scan, reduce, compact, sort and histogram."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from windrow import _host
from windrow._array import Array
from windrow._call import call, gives, run_native
from windrow._choice import Choice
from windrow._device import Where
from windrow._errors import wrong_type
from windrow._host import HostArray
from windrow._inputs import Elements, Flags, Kind, Labels, Population
from windrow._signature import native_arguments

Column = TypeVar("Column", covariant=True)
Total = TypeVar("Total", covariant=True)
Output = TypeVar("Output", Array, HostArray)


class Reduction(Choice):
    """How reduce() combines elements."""

    sum = enum.auto()
    min = enum.auto()
    max = enum.auto()


class Scan(NamedTuple, Generic[Column, Total]):
    """Running sums of the input's shape, and the sum of everything."""

    sums: Column
    total: Total


class Sorted(NamedTuple, Generic[Column]):
    """Keys in order, and the values that moved with them."""

    keys: Column
    values: Column


def _scalar(single: Array | HostArray) -> Any:
    return single if isinstance(single, Array) else single[0]


@gives(Scan[Array, Array], Scan[HostArray, np.number[Any]])
def scan(values: Elements, *, inclusive: bool = False, device: Where = None) -> Any:
    """Running sums in row-major order, and their total. Integer sums wrap at 32 bits.

    With `inclusive`, a sum includes the element at its own position.
    """
    sums, total = call(scan, locals())
    return Scan(sums, _scalar(total))


@gives(Array, HostArray)
def exclusive_scan(values: Elements, *, device: Where = None) -> Any:
    """The sums of scan(): 3 1 4 gives 0 3 4."""
    return call(exclusive_scan, locals())


@gives(Array, HostArray)
def inclusive_scan(values: Elements, *, device: Where = None) -> Any:
    """The sums of scan(): 3 1 4 gives 3 4 8."""
    return call(inclusive_scan, locals())


@gives(Array, np.number[Any])  # type: ignore[type-abstract]
def reduce(values: Population, reduction: Reduction | str = "sum", *, device: Where = None) -> Any:
    """All elements combined: into a NumPy scalar, or on a device into an array of shape (1,).

    Integer sums wrap at 32 bits. Any NaN gives NaN. What a NumPy array masks is left out.
    """
    return _scalar(call(reduce, locals()))


@gives(Array, HostArray)
def compact(values: Elements, flags: Flags, *, device: Where = None) -> Any:
    """The entries whose flag is not zero, in order, as NumPy's `values[flags]` gives them.

    An entry is 4, 8, 12 or 16 bytes. On a GPU the count stays on the device, so nothing waits.
    """
    return call(compact, locals())


@gives(Array, HostArray)
def compact_indices(flags: Flags, *, device: Where = None) -> Any:
    """The row-major positions of the flags that are not zero, in order, as uint32."""
    return call(compact_indices, locals())


_OUTPUT = Kind(_host.elements, written=True)


def _into(function: Callable[..., object], values: dict[str, Any], output: Output) -> Output:
    name = function.__name__
    is_host = isinstance(output, np.ndarray) and output.dtype in _host.ELEMENT_TYPES
    if not (is_host or isinstance(output, Array)):
        raise wrong_type(name, "output", "an array of a device's type", output)
    arguments = native_arguments(name, function, values)
    del arguments["output"]  # It comes first, so that the result is of its kind.
    device = arguments.pop("device")
    used: Output = run_native(name, device, {"output": _OUTPUT(name, "output", output)} | arguments)
    if isinstance(output, Array):
        return used
    output[: len(used)] = used
    return output[: len(used)]


def compact_into(
    values: Elements, flags: Flags, offsets: Labels, output: Output, *, device: Where = None
) -> Output:
    """Writes each entry whose flag is not zero to `output[offsets[i]]`, if that exists.

    The offsets are usually an exclusive scan of the flags. Returns the part of `output` that is
    in use.
    """
    return _into(compact_into, locals(), output)


def compact_indices_into(
    flags: Flags, offsets: Labels, output: Output, *, device: Where = None
) -> Output:
    """compact_into() for the flags' positions."""
    return _into(compact_indices_into, locals(), output)


@gives(Array, HostArray)
def sort(keys: Elements, *, key_bits: int = 32, device: Where = None) -> Any:
    """One dimension of uint32, int32 or float32 in ascending order. Stable, with NaNs last.

    `key_bits` orders uint32 keys by only that many low bits, which is faster.
    """
    return call(sort, locals())


@gives(Sorted[Array], Sorted[HostArray])
def sort_by_key(
    keys: Elements, values: Elements, *, key_bits: int = 32, device: Where = None
) -> Any:
    """sort(), with one 32-bit value moving along with each key."""
    return Sorted(*call(sort_by_key, locals()))


@gives(Array, HostArray)
def histogram(
    values: Population,
    *,
    bins: int = 256,
    range: tuple[float, float] | None = None,
    device: Where = None,
) -> Any:
    """How many elements fall in each bin, as uint32. The rest, and NaNs, are not counted.

    `range` is cut into equal bins, as in NumPy. Floats need one. Without it, bin i counts the
    integer i, as `numpy.bincount` does. What a NumPy array masks is left out.
    """
    return call(histogram, locals())
