"""What a campaign asks, and of whom."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self, get_args

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Target
from callsift.core.option_names import option
from callsift.core.options import GroupKey, Metric, parse_choice, whole_number
from callsift.core.selection import Selection

MOST_ANNOTATORS = 20


@dataclass(frozen=True)
class PlanOptions:
    """A plan's name and its options. Each plan says which of them it takes."""

    plan: str
    selection: Selection = field(default_factory=Selection)
    metric: Metric | None = None
    round: int | None = None
    per: tuple[GroupKey, ...] = ()
    top: int | None = None
    give_up: int | None = None
    size: int | None = None

    @classmethod
    def parse(
        cls,
        plan: str,
        selection: Selection,
        *,
        metric: str | None = None,
        round: int | None = None,
        per: str | Iterable[str] = (),
        top: int | None = None,
        give_up: int | None = None,
        size: int | None = None,
    ) -> Self:
        """Read options as they were typed. `plans.completed` then checks them against the plan."""
        return cls(
            plan=plan.strip().lower(),
            selection=selection,
            metric=parse_choice(Metric, metric, "metric") if metric else None,
            round=whole_number(round, "round"),
            per=_parse_group_keys(per),
            top=whole_number(top, "top"),
            give_up=whole_number(give_up, "give_up"),
            size=whole_number(size, "size"),
        )

    def given(self) -> dict[str, object]:
        """Return the options that have a value, apart from the plan and the selection."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("plan", "selection") and value not in (None, ())
        }

    def __str__(self) -> str:
        parts = (
            self.per and f"per {','.join(self.per)}",
            self.top not in (None, 1) and f"top {self.top}",
            self.give_up and f"giving up after {self.give_up}",
            self.size and f"of {self.size}",
            self.metric and f"by {self.metric} distance",
            self.round and f"by round {self.round}",
            str(self.selection),
        )
        return ", ".join(part for part in parts if part)

    def to_json(self) -> str:
        """Return the options as the catalogue stores them, without the plan's name."""
        selection = self.selection
        limits = (
            selection.sites,
            selection.regions,
            selection.since,
            selection.until,
            str(selection.hours or ""),
        )
        return json.dumps({"selection": limits, **self.given()}, default=str)

    @classmethod
    def from_json(cls, plan: str, text: str) -> Self:
        """Rebuild the options from a plan's name and the text that `to_json` returned."""
        stored = json.loads(text)
        return cls.parse(plan, Selection.parse(*stored.pop("selection")), **stored)


@dataclass(frozen=True)
class Team:
    """The number of annotators who answer a share of the tasks. One annotator answers the rest."""

    annotators: int = 1
    share: float = 1

    def __post_init__(self) -> None:
        if not 1 <= self.annotators <= MOST_ANNOTATORS:
            raise CallsiftError(f"{option('annotators')} must be from 1 to {MOST_ANNOTATORS}.")
        if not 0 < self.share <= 1:
            raise CallsiftError(f"{option('fraction')} must be above 0 and at most 1, like 0.2.")

    @classmethod
    def parse(cls, annotators: int | None, fraction: float | None) -> Self | None:
        """Build a team from the user's options, or return None if neither was given."""
        if annotators is None and fraction is not None:
            raise CallsiftError(
                f"{option('fraction')} says how many tasks go to {option('annotators')}. Give both."
            )
        people = whole_number(annotators, "annotators")
        return None if people is None else cls(people, 1 if fraction is None else float(fraction))

    def opinions(self, task_number: int) -> int:
        """Return how many annotators should answer a task. Shared tasks are evenly spaced."""
        is_shared = int((task_number + 1) * self.share) > int(task_number * self.share)
        return self.annotators if is_shared else 1


@dataclass(frozen=True)
class Campaign:
    """A Label Studio project's targets, its plan and the team that answers it."""

    id: int
    name: str
    options: PlanOptions
    targets: tuple[Target, ...]
    team: Team
    closed: bool


@dataclass(frozen=True)
class Project:
    """A campaign's project on one Label Studio server.

    Attributes:
        id: Its id in the catalogue.
        studio_id: Its id in Label Studio.
        created: When Label Studio made it. With `studio_id`, this tells it from a project on
            another server.
    """

    id: int
    studio_id: int
    created: str


@dataclass(frozen=True)
class TableChange:
    """How much a target's table of detections changed over a campaign's latest verdicts.

    Attributes:
        round: The round at which it was measured.
        last_verdict: The id of the newest verdict then.
        detections: The size of the table.
        share: The share of it that changed over the last 25 verdicts.
        long_window: The number of verdicts for which it must be steady to settle.
        long_share: The share of it that changed over those.
        is_settled: Whether more verdicts are likely to change little.
    """

    round: int
    last_verdict: int
    detections: int
    share: float
    long_window: int
    long_share: float
    is_settled: bool


@dataclass(frozen=True)
class Stratum:
    """One band of a ranking, from which an audit draws at random.

    Attributes:
        number: Its place among the strata, from 0 at the top of the ranking.
        lowest: The merit at its lower edge.
        segments: How many segments it holds.
        probability: The chance that each of them had of being drawn.
    """

    number: int
    lowest: float
    segments: int
    probability: float


ALREADY_LABELLED = -1
"""The number of the stratum for segments that had labels before the audit."""


def _parse_group_keys(typed: str | Iterable[str]) -> tuple[GroupKey, ...]:
    """Read keys such as "sites, night", and return them once each in a fixed order."""
    names = (typed if isinstance(typed, str) else " ".join(typed)).replace(",", " ").split()
    chosen = {parse_choice(GroupKey, name.lower().removesuffix("s"), "per") for name in names}
    return tuple(key for key in get_args(GroupKey) if key in chosen)
