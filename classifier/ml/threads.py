"""Work spread over the cores. The kernels release the interpreter's lock, so threads do."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], most: int = 64
) -> Iterator[Result]:
    """The results in order. If the caller stops early, work that has not begun is dropped."""
    if len(items) < 2:
        yield from map(work, items)
        return
    # A pool that outlived the call would be left without its threads by a fork.
    with ThreadPoolExecutor(min(core_count(), most)) as pool:
        yield from pool.map(work, items)
