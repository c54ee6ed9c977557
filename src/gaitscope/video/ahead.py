"""Work in threads of its own, so that one recording uses several cores."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import cv2

MAX_THREADS = 4  # each holds frames, or a window of the fit, of its own

Item = TypeVar("Item")
Value = TypeVar("Value")


def own_cores() -> int:
    """How many cores one piece of work may use: one in a worker process, since the other workers fill the rest."""
    return min(max(cv2.getNumThreads(), 1), MAX_THREADS)


def in_threads(function: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    """The function of each item, as many at a time as this process has cores to itself."""
    if min(len(items), own_cores()) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(own_cores()) as threads:
        return list(threads.map(function, items))


@contextmanager
def meanwhile(prepare: Callable[[], object]) -> Iterator[None]:
    """Do something that only saves time later, such as a slow import, beside the block if a core is free for it."""
    with ThreadPoolExecutor(1) as thread:
        if own_cores() > 1:
            thread.submit(prepare)  # whatever fails here fails again, and is reported, when it is needed
        yield


def read_ahead(items: Iterator[Item], most: int) -> Iterator[Item]:
    """The same items and errors, of which at most `most` are held before they are asked for."""
    if own_cores() < 2:
        yield from items
        return
    thread = ThreadPoolExecutor(1)
    try:
        coming = deque(thread.submit(next, items, None) for _ in range(most))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item
    finally:
        thread.shutdown(cancel_futures=True)
