"""Work on a pool, with results in a fixed order and only a few of them in memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager
from functools import cache
from itertools import islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


def bounded_map(
    function: Callable[[T], R], items: Iterable[T], pool: Executor, ahead: int
) -> Iterator[R]:
    """Yield the result for each item in order, with at most `ahead` of them submitted at once.

    `Executor.map` would take in all the items at the start.
    """
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def interleaved(streams: Iterator[Iterator[T]], pool: Executor, width: int) -> Iterator[T]:
    """Yield an item from each of `width` streams in turn, advancing them in parallel.

    When a stream ends, the next one takes its place.
    """
    lanes: deque[tuple[Iterator[T], Future[list[T]]]] = deque()

    def advance(stream: Iterator[T]) -> None:
        lanes.append((stream, pool.submit(list, islice(stream, 1))))

    for stream in islice(streams, width):
        advance(stream)
    while lanes:
        stream, future = lanes.popleft()
        items = future.result()
        for following in [stream] if items else islice(streams, 1):
            advance(following)
        yield from items


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread within a `with` block.

    This suits small products, and work that already has a thread on each core.
    """
    limited: AbstractContextManager[object] = _libraries().limit(limits=1)
    return limited


# Finding the BLAS libraries takes longer than training a round, so it is done once.
_libraries = cache(ThreadpoolController)
