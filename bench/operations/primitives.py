"""The primitives in NumPy. Their peers, std and CUB, are in C++."""

from collections.abc import Callable
from typing import Any

import numpy as np
from case import Case, Picture, Result, expect_equal
from numpy.typing import NDArray

Words = NDArray[np.uint32]


def random_values(size: int) -> Words:
    """As random_input.hpp. In pieces that the cache holds, which is several times as fast."""
    values = np.arange(1, size + 1, dtype=np.uint32)
    for bits in np.split(values, max(size >> 16, 1)):
        for _ in range(3):
            bits *= np.uint32(0x9E3779B1)
            bits ^= bits >> 15
    return values


def flags_of(values: Words) -> NDArray[np.bool_]:
    return values.view(np.uint8)[::4] >= 128


DEFINITIONS: dict[str, Callable[[Words], NDArray[Any]]] = {
    "copy": lambda values: values,
    "reduce": lambda values: values.sum(dtype=np.uint32, keepdims=True),
    "scan": lambda values: values.cumsum(dtype=np.uint32) - values,
    "compact": lambda values: values[flags_of(values)],
    "sort": np.sort,
    "add": lambda values: values + flags_of(values),
    "histogram of bytes": lambda values: np.bincount(
        values.view(np.uint8)[: values.size], minlength=256
    ),
}


def cases(_: Picture) -> dict[str, Case]:
    def case(name: str, size: int) -> Case:
        def check(result: Result) -> None:
            expect_equal(result[0], DEFINITIONS[name](random_values(size)))

        return Case(check)

    return {
        f"{name} 2^{power}": case(name, 1 << power) for name in DEFINITIONS for power in range(28)
    }
