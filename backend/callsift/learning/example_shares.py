"""Giving each of a target's examples its share of the questions.

A segment belongs to its nearest example. Left alone, the call type that is found first would take
every question, and the recogniser would never learn the others.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from callsift.core.options import Metric
from callsift.core.units import Floats, Integers
from callsift.learning.state import TargetState
from callsift.ranking.scorers import Scorer

_SURE_SHARE = 2 / 3  # Each example gets this much of an equal share, and the rest goes by merit.
_RECENT = 300  # Shares are of this many questions, so an example that comes late soon catches up.
_SEARCHED_AT_ONCE = 3  # Each example that is searched for costs a dot product a segment.


class ExampleShares:
    """How a target's latest questions have fallen among its examples.

    Args:
        state: The target's examples and labels.
        asked: The segments that have been asked about, oldest first.
        metric: How nearness to an example is measured.
    """

    def __init__(self, state: TargetState, asked: Integers, metric: Metric | None) -> None:
        self._state = state
        self._metric = metric
        self._asked = len(asked)
        self._counts = self._count(asked[-_RECENT:])
        self._has_positive = self._count(state.newest(True, _RECENT)) > 0

    def scorers(self) -> list[Scorer]:
        """Return a scorer of nearness for each of the examples that are furthest behind."""
        if len(self._counts) == 1:
            return []
        # Examples that are due take turns, for one that is nobody's nearest is always due.
        behind = np.argsort(self._counts, kind="stable")
        due = self._due(self._counts)
        behind[: len(due)] = np.roll(due, -self._asked)
        each = self._state.nearness(self._metric).split()
        return [each[example] for example in behind[:_SEARCHED_AT_ONCE]]

    def order(self, ids: Integers, priorities: Floats, if_unfound: Floats) -> Iterator[int]:
        """Yield the places of candidates by priority, but let an example that is due go first.

        Args:
            ids: The candidates.
            priorities: A value for each, and the highest goes first.
            if_unfound: The priorities that are used in the turn of an example with no positive.
        """
        owners, counts = self._state.nearest_examples(ids, self._metric), self._counts.copy()
        overall = deque(np.argsort(-priorities, kind="stable").tolist())
        in_turn = np.argsort(-np.where(self._has_positive[owners], priorities, if_unfound))
        own = {each: deque(in_turn[owners[in_turn] == each].tolist()) for each in set(owners)}
        while overall:
            due = [own[each] for each in self._due(counts) if own.get(each)]
            place = due[0][0] if due and len(counts) > 1 else overall[0]
            overall.remove(place)
            own[owners[place]].remove(place)
            counts[owners[place]] += 1
            yield place

    def _count(self, ids: Integers) -> Integers:
        owners = self._state.nearest_examples(ids[self._state.archive.holds(ids)], self._metric)
        return np.bincount(owners, minlength=len(self._state.examples))

    @staticmethod
    def _due(counts: Integers) -> Integers:
        """List the examples that are short of their share, the furthest behind first."""
        share = _SURE_SHARE * (counts.sum() + 1) / len(counts)
        behind = np.argsort(counts, kind="stable")
        return np.asarray(behind[counts[behind] + 0.5 < share])
