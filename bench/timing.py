"""Times a Python call in the way that support.cpp times one in C++."""

import multiprocessing
import time
from collections.abc import Callable
from typing import Any, TypeVar

from case import Call

REPETITIONS = 9
QUEUED_MS = 10
MAX_QUEUED_CALLS = 256
WAKE_MS = 1200
BUDGET_MS = 1000  # A slow call gets fewer repetitions.

T = TypeVar("T")


def ms_per_call(call: Call, calls: int = 1, wait: Call | None = None) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        call()
    if wait:
        wait()
    return (time.perf_counter() - start) * 1e3 / calls


def measure(call: Call, queued: bool = True, wait: Call | None = None) -> tuple[list[float], Any]:
    """The times, and the first call's result. That call counts only if it uses up the budget."""
    first: list[Any] = []
    ms = ms_per_call(lambda: first.append(call()))
    if ms > BUDGET_MS and not wait:
        return [ms], first[0]
    awake = time.perf_counter() + WAKE_MS / 1e3
    while wait and time.perf_counter() < awake:
        ms = ms_per_call(call, 20, wait)
    if ms < BUDGET_MS / REPETITIONS:
        ms = ms_per_call(call, 1, wait)
    calls = int(min(max(QUEUED_MS / ms, 1), MAX_QUEUED_CALLS)) if queued else 1
    times: list[float] = []
    while len(times) < REPETITIONS and sum(times) < BUDGET_MS:
        times.append(ms_per_call(call, calls, wait))
    return times, first[0]


def isolated(work: Callable[[], T]) -> T:
    """Runs `work` in a process of its own, so that no library's threads or settings outlive it.
    After a run on one thread, for one, fast-slic stays as slow on many."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=lambda: sender.send(work()))
    process.start()
    sender.close()
    result: T = receiver.recv()
    process.join()
    return result
