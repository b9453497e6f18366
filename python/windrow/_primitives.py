"""Scan, reduce, compact, sort and histogram."""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from windrow import _core
from windrow._array import Array
from windrow._call import Data, call, gives
from windrow._choice import Choice
from windrow._device import Where
from windrow._errors import wrong_type
from windrow._host import DTYPES, HostArray


class Reduction(Choice):
    """How reduce() combines elements."""

    sum = enum.auto()
    min = enum.auto()
    max = enum.auto()


class Scan[Sums, Total](NamedTuple):
    """Running sums of the input's shape, and the sum of everything."""

    sums: Sums
    total: Total


class Sorted[Elements](NamedTuple):
    """Keys in order, and the values that moved with them."""

    keys: Elements
    values: Elements


def _scalar(single: Array | HostArray) -> Any:
    return single if isinstance(single, Array) else single[0]


@gives(Scan[Array, Array], Scan[HostArray, np.number[Any]])
def scan(values: Data, *, inclusive: bool = False, device: Where = None) -> Any:
    """Running sums in row-major order, and their total. Integer sums wrap at 32 bits.

    With `inclusive`, a sum includes the element at its own position.
    """
    sums, total = call(_core.scan, device, values=values, inclusive=inclusive)
    return Scan(sums, _scalar(total))


@gives(Array, HostArray)
def exclusive_scan(values: Data, *, device: Where = None) -> Any:
    """The sums of scan(): 3 1 4 gives 0 3 4."""
    return call(_core.exclusive_scan, device, values=values)


@gives(Array, HostArray)
def inclusive_scan(values: Data, *, device: Where = None) -> Any:
    """The sums of scan(): 3 1 4 gives 3 4 8."""
    return call(_core.inclusive_scan, device, values=values)


@gives(Array, np.number[Any])  # type: ignore[type-abstract]
def reduce(values: Data, reduction: Reduction | str = "sum", *, device: Where = None) -> Any:
    """All elements combined: into a NumPy scalar, or on a device into an array of shape (1,).

    Integer sums wrap at 32 bits. Any NaN gives NaN.
    """
    position = Reduction._position(reduction)
    return _scalar(call(_core.reduce, device, values=values, reduction=position))


@gives(Array, HostArray)
def compact(values: Data, flags: Data, *, device: Where = None) -> Any:
    """The entries whose flag is not zero, in order, as NumPy's `values[flags]` gives them.

    An entry is 4, 8, 12 or 16 bytes. On a GPU the count stays on the device, so nothing waits.
    """
    return call(_core.compact, device, values=values, flags=flags)


@gives(Array, HostArray)
def compact_indices(flags: Data, *, device: Where = None) -> Any:
    """The row-major positions of the flags that are not zero, in order, as uint32."""
    return call(_core.compact_indices, device, flags=flags)


def _into(operation: Callable[..., object], device: Where, output: Data, **inputs: Data) -> Any:
    if isinstance(output, Array):
        return call(operation, device, output=output, **inputs)
    if not isinstance(output, np.ndarray) or output.dtype not in DTYPES:
        raise wrong_type(operation.__name__, "output", "an array of a device's type", output)
    written = np.asarray(call(operation, device, output=output, **inputs))
    output[: len(written)] = written
    return output[: len(written)]


def compact_into[Output: (Array, HostArray)](
    values: Data, flags: Data, offsets: Data, output: Output, *, device: Where = None
) -> Output:
    """Writes each entry whose flag is not zero to `output[offsets[i]]`, if that exists.

    The offsets are usually an exclusive scan of the flags. Returns the part of `output` that is
    in use.
    """
    used: Output = _into(
        _core.compact_into, device, output, values=values, flags=flags, offsets=offsets
    )
    return used


def compact_indices_into[Output: (Array, HostArray)](
    flags: Data, offsets: Data, output: Output, *, device: Where = None
) -> Output:
    """compact_into() for the flags' positions."""
    used: Output = _into(_core.compact_indices_into, device, output, flags=flags, offsets=offsets)
    return used


@gives(Array, HostArray)
def sort(keys: Data, *, key_bits: int = 32, device: Where = None) -> Any:
    """One dimension of uint32, int32 or float32 in ascending order. Stable, with NaNs last.

    `key_bits` orders uint32 keys by only that many low bits, which is faster.
    """
    return call(_core.sort, device, _core.sort_ns, keys=keys, key_bits=key_bits)


@gives(Sorted[Array], Sorted[HostArray])
def sort_by_key(keys: Data, values: Data, *, key_bits: int = 32, device: Where = None) -> Any:
    """sort(), with one 32-bit value moving along with each key."""
    return Sorted(
        *call(
            _core.sort_by_key,
            device,
            2 * _core.sort_ns,
            keys=keys,
            values=values,
            key_bits=key_bits,
        )
    )


@gives(Array, HostArray)
def histogram(
    values: Data, *, bins: int = 256, range: tuple[float, float] | None = None, device: Where = None
) -> Any:
    """How many elements fall in each bin, as uint32. The rest, and NaNs, are not counted.

    `range` is cut into equal bins, as in NumPy. Floats need one. Without it, bin i counts the
    integer i, as `numpy.bincount` does.
    """
    return call(_core.histogram, device, values=values, bins=bins, range=range)
