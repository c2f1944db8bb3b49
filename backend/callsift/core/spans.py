"""Spans of integers, each from its start up to but not including its end."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

Span = tuple[int, int]


def merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Sort spans, join those that overlap or touch, and drop the empty ones."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        elif start < end:
            result.append((start, end))
    return tuple(result)


def covers(spans: Iterable[Span], start: int, end: int) -> bool:
    """Say whether spans, which must be merged, hold everything from `start` up to `end`."""
    return start >= end or any(first <= start and end <= last for first, last in spans)


def difference(spans: Iterable[Span], taken: Iterable[Span]) -> tuple[Span, ...]:
    """Return the parts of `spans` outside `taken`. Both must be merged, and the result is too."""
    edges = [-math.inf, *chain.from_iterable(taken), math.inf]
    gaps = list(zip(edges[::2], edges[1::2], strict=True))
    parts = (
        (max(start, gap_start), min(end, gap_end))
        for start, end in spans
        for gap_start, gap_end in gaps
    )
    return tuple((int(start), int(end)) for start, end in parts if start < end)


def merged_with_scores(
    scored: Iterable[tuple[int, int, float]],
) -> Iterator[tuple[int, int, float]]:
    """Join sorted (start, end, score) spans that overlap or touch, keeping the higher score."""
    current: tuple[int, int, float] | None = None
    for start, end, score in scored:
        if current and start <= current[1]:
            current = current[0], max(end, current[1]), max(score, current[2])
            continue
        if current:
            yield current
        current = start, end, score
    if current:
        yield current
