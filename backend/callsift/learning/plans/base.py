"""What every plan does."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from callsift.core.campaigns import Campaign
from callsift.core.nouns import Question, Segment, Target
from callsift.core.units import Integers
from callsift.learning.state import TargetState
from callsift.ranking.groups import Grouping, divide
from callsift.ranking.scorers import Scorer
from callsift.store import tasks
from callsift.store.catalogue import Catalogue
from callsift.store.pool import Pool


@dataclass(frozen=True)
class Progress:
    done: int
    total: int | None  # None if the plan has no end
    finished: bool
    summary: str


class Planner(ABC):
    """A plan is a function of the workspace's state, so it can be stopped anywhere."""

    adapts = False  # whether verdicts change its ranking, so that a long queue would go stale
    turn: int | None = None  # tasks of one target before the next has its turn; None for all

    def __init__(self, catalogue: Catalogue, campaign: Campaign) -> None:
        self.catalogue = catalogue
        self.campaign = campaign
        self.options = campaign.options
        self._framing = catalogue.framing
        self._grouping: Grouping | None = None

    @abstractmethod
    def rank(self, state: TargetState, pool: Pool) -> list[Question]:
        """The next questions, in order. It may be slow. `pool` is where to look."""

    @abstractmethod
    def progress(self) -> Progress: ...

    def choose(self, target: Target, ready: Iterator[Question]) -> Question | None:
        """Quickly, from a ranking that may be a verdict or two old."""
        return next(ready, None)

    def scorer(self, state: TargetState) -> Scorer:
        """What draws up its shortlist, if it `adapts`."""
        return state.scorer(self.options.metric)

    @property
    def grouping(self) -> Grouping:
        self._grouping = self._grouping or divide(
            self.catalogue, self.options.selection, self.options.per
        )
        return self._grouping

    def regroup(self) -> None:
        """After recordings or sites have changed."""
        self._grouping = None

    def asked(self, target: Target) -> list[Segment]:
        return tasks.asked(self.catalogue, target, self._scope)

    def is_asked(self, question: Question) -> bool:
        recording, start_us, _ = question.segment
        near_us = self._framing.length_us if self.adapts else 1
        starts = start_us - near_us + 1, start_us + near_us
        return tasks.is_asked(self.catalogue, question.target, self._scope, recording, starts)

    @property
    def _scope(self) -> Campaign | None:
        """Whose tasks it will not repeat."""
        return self.campaign


def clear_of(pool: Pool, ids: Integers, reach: int) -> Pool:
    """Less these segments and all that overlap them."""
    return pool.without(ids - reach, ids + reach + 1)
