"""Host memory that a device transfers as it is, without the copy that upload() and read() make."""

from __future__ import annotations

import threading
import weakref

from numpy.typing import DTypeLike

from windrow import _core, _host
from windrow._array import Array, Image, Shape, layout, shape_tuple, to_array
from windrow._device import Where, device_handle
from windrow._errors import expect
from windrow._host import HostArray


class Staging:
    """Host memory to fill in place and then upload, any number of times."""

    def __init__(self, device: Where, dtype: DTypeLike, shape: Shape) -> None:
        self._device = device_handle("Staging", device)
        self._dtype = _host.DTYPES[_host.dtype_name("Staging", "dtype", dtype)]
        self._shape = shape_tuple(shape)
        self._handle = _core.staging(**layout("Staging", device, dtype, shape))
        self._lent: weakref.ref[HostArray] | None = None
        self._lock = threading.Lock()

    def _bytes_in_use(self) -> HostArray | None:
        return self._lent() if self._lent else None

    def _typed(self, memory: HostArray) -> HostArray:
        return memory.view(self._dtype).reshape(self._shape)

    def data(self) -> HostArray:
        """The memory to write. Waits for the previous upload.

        Write all of it each time, and avoid reading it: it may be uncached. Let go of the array
        before upload(), as `staging.data()[...] = frame` does.
        """
        with self._lock:
            memory = self._bytes_in_use()
            if memory is None:
                memory = self._handle.bytes()
                self._lent = weakref.ref(memory)  # Every view of it keeps it alive.
            return self._typed(memory)

    def upload(self) -> Array:
        """Queues the transfer to a new array, and returns at once.

        While an array from data() is still held, its memory cannot be given away and is copied.
        """
        with self._lock:
            memory = self._bytes_in_use()
            if memory is None:
                return Array._of(self._handle.upload())
            return Array._of(_core.upload(self._device, self._typed(memory)))


class Readback:
    """A read that starts when it is made, and is collected later, in place."""

    def __init__(self, array: Array | Image) -> None:
        array = to_array(array) if isinstance(array, Image) else array
        self._dtype = expect("Readback", "array", array, Array).dtype
        self._shape = array._handle.capacity_shape()
        if array._handle.has_device_count():
            self._shape = (-1, *self._shape[1:])
        self._handle = _core.readback(array._handle)
        self._lock = threading.Lock()

    def ready(self) -> bool:
        """Whether data() would return without waiting."""
        with self._lock:
            return self._handle.ready()

    def data(self) -> HostArray:
        """The elements, read-only. Waits."""
        with self._lock:
            return self._handle.bytes().view(self._dtype).reshape(self._shape)
