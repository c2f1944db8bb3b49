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

# Each example gets this much of an equal share, and the rest goes by merit.
_GUARANTEED_SHARE = 2 / 3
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
        self._asked_count = len(asked)
        self._counts = self._count_by_example(asked[-_RECENT:])
        self._has_positive = (
            self._count_by_example(state.newest_labelled(is_target=True, count=_RECENT)) > 0
        )

    def scorers(self) -> list[Scorer]:
        """Return a scorer of nearness for each of the examples that are furthest behind."""
        if len(self._counts) == 1:
            return []
        # The due examples take turns, because one that is no segment's nearest is always due.
        behind = np.argsort(self._counts, kind="stable")
        due = self._due(self._counts)
        behind[: len(due)] = np.roll(due, -self._asked_count)
        by_example = self._state.nearness(self._metric).split()
        return [by_example[example] for example in behind[:_SEARCHED_AT_ONCE]]

    def order(self, ids: Integers, priorities: Floats, search_priorities: Floats) -> Iterator[int]:
        """Yield indices into `ids` by priority, but let an example that is due go first.

        Args:
            ids: (candidates,), the segments to put in order.
            priorities: (candidates,), of which the highest goes first.
            search_priorities: (candidates,), used in the turn of an example with no positive.
        """
        owners = self._state.nearest_examples(ids, self._metric)
        counts = self._counts.copy()
        overall = deque(np.argsort(-priorities, kind="stable").tolist())
        in_turn = np.argsort(-np.where(self._has_positive[owners], priorities, search_priorities))
        by_example = {
            example: deque(in_turn[owners[in_turn] == example].tolist()) for example in set(owners)
        }
        while overall:
            due = [by_example[example] for example in self._due(counts) if by_example.get(example)]
            index = due[0][0] if due and len(counts) > 1 else overall[0]
            overall.remove(index)
            by_example[owners[index]].remove(index)
            counts[owners[index]] += 1
            yield index

    def _count_by_example(self, ids: Integers) -> Integers:
        """Count, for each example, the segments in `ids` that are nearest to it."""
        owners = self._state.nearest_examples(ids[self._state.archive.holds(ids)], self._metric)
        return np.bincount(owners, minlength=len(self._state.examples))

    @staticmethod
    def _due(counts: Integers) -> Integers:
        """List the examples that are short of their share, the furthest behind first."""
        share = _GUARANTEED_SHARE * (counts.sum() + 1) / len(counts)
        behind = np.argsort(counts, kind="stable")
        return np.asarray(behind[counts[behind] + 0.5 < share])
