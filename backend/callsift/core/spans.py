"""Stretches of a line, each from its start up to but not including its end."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

Span = tuple[int, int]


def merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    """In order, with none empty and none touching."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        elif start < end:
            result.append((start, end))
    return tuple(result)


def covers(spans: Iterable[Span], start: int, end: int) -> bool:
    """`spans` are merged."""
    return start >= end or any(first <= start and end <= last for first, last in spans)


def difference(spans: Iterable[Span], taken: Iterable[Span]) -> tuple[Span, ...]:
    """Both are merged, and so is the result."""
    edges = [-math.inf, *chain.from_iterable(taken), math.inf]
    gaps = list(zip(edges[::2], edges[1::2], strict=True))
    parts = ((max(start, a), min(end, b)) for start, end in spans for a, b in gaps)
    return tuple((int(start), int(end)) for start, end in parts if start < end)


def merged_with_scores(
    scored: Iterable[tuple[int, int, float]],
) -> Iterator[tuple[int, int, float]]:
    """Spans in order, with those that touch made one, under the higher score."""
    held: tuple[int, int, float] | None = None
    for start, end, score in scored:
        if held and start <= held[1]:
            held = held[0], max(end, held[1]), max(score, held[2])
            continue
        if held:
            yield held
        held = start, end, score
    if held:
        yield held
