"""fast-slic's AVX2 class, with its defaults: 10 rounds on every third row, Lab and connectivity."""

import importlib
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

CELL_SIZE = 32


def cases(
    picture: NDArray[np.uint8], threads: int
) -> Iterator[tuple[str, str, Callable[[], object]]]:
    try:
        slic_avx2 = importlib.import_module("fast_slic.avx2").SlicAvx2
    except ImportError:
        return
    count = picture.shape[0] * picture.shape[1] // CELL_SIZE**2
    writable = picture.copy()

    def with_fast_slic() -> object:
        # A new object each time, since one that has run would start from its last centres.
        return slic_avx2(num_components=count, num_threads=threads).iterate(writable)

    for name in ("slic", "slic_every_row", "superpixels"):
        yield f"{name}/{'cpu1' if threads == 1 else 'cpu'}", "fast-slic", with_fast_slic
