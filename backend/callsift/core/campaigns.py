"""What a campaign asks, and of whom."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self, get_args

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Target
from callsift.core.option_names import option
from callsift.core.options import GroupKey, Metric, parse_choice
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
        chosen = parse_choice(Metric, metric, "metric") if metric else None
        return cls(plan.strip().lower(), selection, chosen, round, _keys(per), top, give_up, size)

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
        where = self.selection
        selection = where.sites, where.regions, where.since, where.until, str(where.hours or "")
        return json.dumps({"selection": selection, **self.given()}, default=str)

    @classmethod
    def from_json(cls, plan: str, text: str) -> Self:
        stored = json.loads(text)
        return cls.parse(plan, Selection.parse(*stored.pop("selection")), **stored)


@dataclass(frozen=True)
class Team:
    """How many people are asked about what share of the tasks. One is asked about the rest."""

    annotators: int = 1
    share: float = 1

    def __post_init__(self) -> None:
        if not 1 <= self.annotators <= MOST_ANNOTATORS:
            raise CallsiftError(f"{option('annotators')} must be from 1 to {MOST_ANNOTATORS}.")
        if not 0 < self.share <= 1:
            raise CallsiftError(f"{option('fraction')} must be above 0 and at most 1, like 0.2.")

    @classmethod
    def parse(cls, annotators: int | None, fraction: float | None) -> Self | None:
        if annotators is None and fraction is not None:
            raise CallsiftError(
                f"{option('fraction')} says how many tasks go to {option('annotators')}. Give both."
            )
        return None if annotators is None else cls(annotators, 1 if fraction is None else fraction)

    def opinions(self, task_number: int) -> int:
        is_shared = int((task_number + 1) * self.share) > int(task_number * self.share)
        return self.annotators if is_shared else 1


@dataclass(frozen=True)
class Campaign:
    id: int
    name: str
    options: PlanOptions
    targets: tuple[Target, ...]
    team: Team
    closed: bool


@dataclass(frozen=True)
class Project:
    """A campaign's place in one Label Studio."""

    id: int
    studio_id: int
    created: str  # with the id, this tells our project from one on another server


@dataclass(frozen=True)
class TableChange:
    """How much a target's table of detections changed over a campaign's latest verdicts."""

    round: int  # This and the next say when it was measured.
    last_verdict: int
    detections: int
    share: float
    is_settled: bool


@dataclass(frozen=True)
class Stratum:
    number: int  # from 0 at the top
    lowest: float  # merit
    segments: int
    probability: float


ALREADY_LABELLED = -1  # the number of their stratum


def _keys(typed: str | Iterable[str]) -> tuple[GroupKey, ...]:
    names = (typed if isinstance(typed, str) else " ".join(typed)).replace(",", " ").split()
    chosen = {parse_choice(GroupKey, name.lower().removesuffix("s"), "per") for name in names}
    return tuple(key for key in get_args(GroupKey) if key in chosen)
