"""What the benchmark knows of a case beforehand, and the row that it makes of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
Result = list[NDArray[Any]]  # The arrays that a call in windrow-bench returned, each flat.
Call = Callable[[], Any]

ON_CPU = ("cpu1", "cpu")


class WrongResult(Exception):
    pass


def expect(holds: object, fault: str) -> None:
    if not holds:
        raise WrongResult(fault)


def expect_equal(actual: NDArray[Any], expected: NDArray[Any], tolerance: float = 0) -> None:
    expect(actual.size == expected.size, f"{actual.size} elements, not {expected.size}")
    actual = actual.reshape(expected.shape)
    near = (
        abs(actual.astype(np.float32) - expected) <= tolerance if tolerance else actual == expected
    )
    expect(near.all(), f"{near.size - np.count_nonzero(near)} of {near.size} elements differ")


@dataclass(frozen=True)
class Peer:
    """`prepare` takes our result and a number of threads, and returns the call to time. It raises
    ImportError if the peer is absent. `compare` takes our result and the call's."""

    name: str
    places: tuple[str, ...]
    prepare: Callable[[Result, int], Call]
    compare: Callable[[Result, Any], None] | None = None
    wait: Call | None = None  # For a peer that queues work on the GPU.


@dataclass(frozen=True)
class Case:
    """`check` raises WrongResult. `items` is what one call handles, such as (32, "frames")."""

    check: Callable[[Result], None]
    peers: tuple[Peer, ...] = ()
    items: tuple[int, str] | None = None


@dataclass
class Row:
    """A case in one place. Times are in milliseconds, one for each repetition."""

    name: str
    place: str
    times: list[float] = field(default_factory=list)
    peers: dict[str, list[float]] = field(default_factory=dict)  # An absent one has no times.
    faults: list[str] = field(default_factory=list)
    bytes_moved: float | None = None
    items: tuple[int, str] | None = None

    def check(self, what: str, check: Callable[..., None], *results: object) -> None:
        try:
            check(*results)
        except Exception as fault:  # Wrong data can also trip a check in other ways.
            self.faults.append(f"against {what}: {fault}")
