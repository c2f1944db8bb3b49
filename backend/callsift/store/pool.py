"""Sets of segments, held as spans of their ids: at our scale there is no object for each."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from callsift.core.units import Integers

_END = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Pool:
    """Spans in order, none overlapping, each in a group. Their ids need not all be stored."""

    starts: Integers
    stops: Integers
    groups: Integers

    @classmethod
    def of_spans(cls, spans: ArrayLike) -> Self:
        """From rows of start, stop and group."""
        rows: Integers = np.array(spans, np.int64).reshape(-1, 3)
        rows = rows[rows[:, 0] < rows[:, 1]]
        return cls(*np.ascontiguousarray(rows[np.argsort(rows[:, 0])].T))

    @classmethod
    def everything(cls) -> Self:
        return cls.of_spans([0, _END, 0])

    def only(self, ids: Integers) -> Self:
        ids = np.unique(ids)
        return self.within(ids, ids + 1)

    def within(self, starts: Integers, stops: Integers) -> Self:
        mine, _, starts, stops = overlaps(self.starts, self.stops, starts, stops)
        return type(self)(starts, stops, self.groups[mine])

    def without(self, starts: Integers, stops: Integers) -> Self:
        """These spans may overlap, and be in any order."""
        order = np.argsort(starts)
        gap_starts = np.concatenate([[0], np.maximum.accumulate(stops[order])])
        gap_stops = np.concatenate([starts[order], [_END]])
        is_gap = gap_starts < gap_stops
        return self.within(gap_starts[is_gap], gap_stops[is_gap])

    def of_groups(self, groups: ArrayLike) -> Self:
        keep = np.isin(self.groups, groups)
        return type(self)(self.starts[keep], self.stops[keep], self.groups[keep])

    def groups_of(self, ids: Integers) -> Integers:
        """-1 for an id that is not in the pool."""
        span = np.searchsorted(self.stops, ids, side="right")
        inside = np.append(self.starts, _END)[span] <= ids
        return np.where(inside, np.append(self.groups, -1)[span], -1)

    @property
    def size(self) -> int:
        return int((self.stops - self.starts).sum())

    def at(self, places: Integers) -> Integers:
        """The ids that are so far into the pool."""
        ends = np.cumsum(self.stops - self.starts)
        span = np.searchsorted(ends, places, side="right")
        return np.asarray(self.stops[span] - (ends[span] - places))


def overlaps(
    starts: Integers, stops: Integers, other_starts: Integers, other_stops: Integers
) -> tuple[Integers, Integers, Integers, Integers]:
    """Where two ordered lists of spans meet: the index in each, and the start and stop."""
    first = np.searchsorted(other_stops, starts, side="right")
    counts = np.maximum(np.searchsorted(other_starts, stops) - first, 0)
    mine, other = np.repeat(np.arange(len(starts)), counts), ranges(first, counts)
    meeting_starts = np.maximum(starts[mine], other_starts[other])
    return mine, other, meeting_starts, np.minimum(stops[mine], other_stops[other])


def ranges(starts: Integers, counts: Integers) -> Integers:
    """`range(start, start + count)` for each pair, joined."""
    shifts = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return np.asarray(shifts + np.arange(len(shifts)))
