"""Sets of segments, held as spans of their ids because there are too many for an object each."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from callsift.core.units import Integers

_END = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Pool:
    """A set of segment ids, as sorted spans that do not overlap. The ids need not all be stored.

    Attributes:
        starts: (spans,), the first id of each.
        stops: (spans,), the id just after each one's last.
        groups: (spans,), the number of each one's group.
    """

    starts: Integers
    stops: Integers
    groups: Integers

    @classmethod
    def of_spans(cls, spans: ArrayLike) -> Self:
        """Build a pool from rows of (start, stop, group) in any order, dropping the empty ones."""
        rows: Integers = np.array(spans, np.int64).reshape(-1, 3)
        rows = rows[rows[:, 0] < rows[:, 1]]
        return cls(*np.ascontiguousarray(rows[np.argsort(rows[:, 0])].T))

    @classmethod
    def everything(cls) -> Self:
        """Return the pool of all possible ids, in group 0."""
        return cls.of_spans([0, _END, 0])

    def only(self, ids: Integers) -> Self:
        """Return the part of the pool that has these ids."""
        ids = np.unique(ids)
        return self.within(ids, ids + 1)

    def within(self, starts: Integers, stops: Integers) -> Self:
        """Return the part of the pool inside these spans, which must be sorted and not overlap."""
        spans, _, starts, stops = overlaps(self.starts, self.stops, starts, stops)
        return type(self)(starts, stops, self.groups[spans])

    def without(self, starts: Integers, stops: Integers) -> Self:
        """Return the part of the pool outside these spans, which may overlap and be unsorted."""
        order = np.argsort(starts)
        gap_starts = np.concatenate([[0], np.maximum.accumulate(stops[order])])
        gap_stops = np.concatenate([starts[order], [_END]])
        is_gap = gap_starts < gap_stops
        return self.within(gap_starts[is_gap], gap_stops[is_gap])

    def of_groups(self, groups: ArrayLike) -> Self:
        """Return the part of the pool that is in these groups."""
        keep = np.isin(self.groups, groups)
        return type(self)(self.starts[keep], self.stops[keep], self.groups[keep])

    def groups_of(self, ids: Integers) -> Integers:
        """Return the group of each id, or -1 for an id that is not in the pool."""
        span = np.searchsorted(self.stops, ids, side="right")
        inside = np.append(self.starts, _END)[span] <= ids
        return np.where(inside, np.append(self.groups, -1)[span], -1)

    @property
    def size(self) -> int:
        """The number of ids in the pool."""
        return int((self.stops - self.starts).sum())

    def at(self, positions: Integers) -> Integers:
        """Return the ids at these positions in the pool, counting from 0."""
        ends = np.cumsum(self.stops - self.starts)
        span = np.searchsorted(ends, positions, side="right")
        return np.asarray(self.stops[span] - (ends[span] - positions))


def overlaps(
    starts: Integers, stops: Integers, other_starts: Integers, other_stops: Integers
) -> tuple[Integers, Integers, Integers, Integers]:
    """Find where two sorted lists of spans overlap.

    Returns:
        Four arrays with an entry for each overlap: the index of its span in the first list, the
        index in the other list, its start and its stop.
    """
    first = np.searchsorted(other_stops, starts, side="right")
    counts = np.maximum(np.searchsorted(other_starts, stops) - first, 0)
    indices = np.repeat(np.arange(len(starts)), counts)
    other_indices = ranges(first, counts)
    overlap_starts = np.maximum(starts[indices], other_starts[other_indices])
    overlap_stops = np.minimum(stops[indices], other_stops[other_indices])
    return indices, other_indices, overlap_starts, overlap_stops


def ranges(starts: Integers, counts: Integers) -> Integers:
    """Concatenate `range(start, start + count)` for each start and count."""
    shifts = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return np.asarray(shifts + np.arange(len(shifts)))
