"""The base class of plans, which is all that the rest of callsift knows about them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from callsift.core.campaigns import Campaign, PlanOptions, Stratum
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
    """How far a plan has come, as counts and as a summary for users."""

    done: int
    total: int | None  # It is None if the plan has no end.
    finished: bool
    summary: str


@dataclass(frozen=True)
class FrozenList:
    """The questions that are fixed when a campaign is created, and the design of any sample."""

    questions: list[Question] = field(default_factory=list)
    strata: dict[Target, list[Stratum]] = field(default_factory=dict)


class Plan(ABC):
    """The rule for what a campaign asks next.

    After each round, `rank` lists questions in the background. Whenever a task is needed, `choose`
    picks one from the latest list.

    A plan is a function of the workspace's state, so it can be stopped anywhere. The rest of
    callsift learns how to treat it from the attributes below, and never from its name.
    """

    takes: ClassVar[tuple[str, ...]] = ()
    """The fields of `PlanOptions` that it accepts. Every plan accepts a selection."""
    origin: ClassVar[str]
    """How a report ends the phrase "40 labelled clips were…"."""
    method: ClassVar[str | None] = None
    """Its sentence in a report's methods, with `{options}` for the campaign's options."""

    adapts: ClassVar[bool] = False
    """Verdicts change its ranking, so a long queue would go stale."""
    is_frozen: ClassVar[bool] = False
    """Its list is fixed when the campaign is created."""
    is_blind: ClassVar[bool] = False
    """Its tasks give no hint of their scores."""
    overrides: ClassVar[bool] = False
    """Its verdicts outweigh those of other plans."""
    is_survey: ClassVar[bool] = False
    """It searches every group alike, so rates can come from it."""
    is_random_sample: ClassVar[bool] = False
    """Precision and recall can be estimated from it."""

    seeds: ClassVar[int] = 0
    """The fewest tasks that it queues before the first verdict."""
    tasks_per_turn: ClassVar[int | None] = None
    """The tasks that one target gets before the next has its turn. None means all of them."""

    @classmethod
    def with_defaults(cls, options: PlanOptions) -> PlanOptions:
        """Fill in the options that were not given, and refuse values that make no sense."""
        return options

    @classmethod
    def identifying_options(cls, options: PlanOptions) -> PlanOptions:
        """Return the options that tell one campaign from another.

        Unless the list is frozen, a metric only chooses the first clips, so it is dropped.
        """
        return options if cls.is_frozen else replace(options, metric=None)

    @classmethod
    def freeze(
        cls, states: Sequence[TargetState], grouping: Grouping, options: PlanOptions
    ) -> FrozenList:
        """Draw up the list of a new campaign, if the plan `is_frozen`."""
        return FrozenList()

    def __init__(self, catalogue: Catalogue, campaign: Campaign) -> None:
        self.catalogue = catalogue
        self.campaign = campaign
        self.options = campaign.options
        self._framing = catalogue.framing
        self._grouping: Grouping | None = None

    @abstractmethod
    def rank(self, state: TargetState, pool: Pool) -> list[Question]:
        """Return a target's next questions, in the order in which to ask them. This may be slow.

        Args:
            state: The target, trained already unless the plan `is_frozen`.
            pool: The segments to look among, which may be only a shortlist.
        """

    @abstractmethod
    def progress(self) -> Progress:
        """Work out from the workspace how far the campaign has come."""

    def choose(self, target: Target, ready: Iterator[Question]) -> Question | None:
        """Pick the question to ask now, or None if there is none. This must be quick.

        Args:
            target: The target whose turn it is.
            ready: The unasked questions from `rank`, which may be a verdict or two old.
        """
        return next(ready, None)

    def shortlist_scorers(self, state: TargetState) -> list[Scorer]:
        """Return the scorers whose best segments make up its shortlist, if the plan `adapts`."""
        return [state.scorer(self.options.metric)]

    def measure_progress(self, state: TargetState, abandoned: Callable[[], bool]) -> None:  # noqa: B027
        """Do any slow work that `progress` needs. It runs in the background after each round."""

    @property
    def grouping(self) -> Grouping:
        """The campaign's selection of the archive, divided into its groups."""
        self._grouping = self._grouping or divide(
            self.catalogue, self.options.selection, self.options.per
        )
        return self._grouping

    def regroup(self) -> None:
        """Forget the grouping, because recordings or sites may have changed."""
        self._grouping = None

    def asked(self, target: Target) -> list[Segment]:
        """List the segments whose tasks this plan will not repeat, oldest first."""
        return tasks.asked(self.catalogue, target, self._scope)

    def is_asked(self, question: Question) -> bool:
        """Say whether a question has a task already. If the plan `adapts`, an overlap counts."""
        recording, start_us, _ = question.segment
        near_us = self._framing.length_us if self.adapts else 1
        starts = start_us - near_us + 1, start_us + near_us
        return tasks.is_asked(self.catalogue, question.target, self._scope, recording, starts)

    @property
    def _scope(self) -> Campaign | None:
        """The campaign whose tasks the plan will not repeat, or None for those of any campaign."""
        return self.campaign


def without_segments(pool: Pool, ids: Integers, reach: int) -> Pool:
    """Return a pool without these segments, or any within `reach` segments of one of them."""
    return pool.without(ids - reach, ids + reach + 1)
