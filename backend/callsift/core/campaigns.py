"""What a campaign asks, and of whom."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Target
from callsift.core.options import Key, Metric, Plan, one_of
from callsift.core.selection import Selection
from callsift.core.text import fold

MOST_ANNOTATORS = 20

_TAKEN_BY = {
    "per": (Plan.BEST, Plan.PRESENCE),
    "top": (Plan.BEST,),
    "give_up": (Plan.PRESENCE,),
    "size": (Plan.AUDIT,),
    "round": (Plan.BEST, Plan.AUDIT),
    "metric": (Plan.BUILD, Plan.BEST, Plan.PRESENCE, Plan.AUDIT),
}
_SMALLEST_AUDIT = 50


@dataclass(frozen=True)
class PlanOptions:
    """A plan and its options."""

    plan: Plan = Plan.BUILD
    selection: Selection = field(default_factory=Selection)
    metric: Metric | None = None
    round: int | None = None
    per: tuple[Key, ...] = ()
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
        chosen = one_of(Metric, metric, "--metric") if metric else None
        given = cls(
            one_of(Plan, plan, "--plan"), selection, chosen, round, _keys(per), top, give_up, size
        )
        given._check()
        match given.plan:
            case Plan.BEST:
                return replace(given, top=top or (1 if given.per else 100))
            case Plan.PRESENCE:
                return replace(given, per=given.per or (Key.SITE,), give_up=give_up or 20)
            case Plan.AUDIT:
                return replace(given, size=size or 300)
        return given

    @property
    def is_frozen(self) -> bool:
        return self.plan in (Plan.BEST, Plan.AUDIT)

    def is_like(self, other: Self) -> bool:
        """Whether the two make the same campaign. Other plans only start from their metric."""

        def essence(options: PlanOptions) -> PlanOptions:
            places = options.selection.sites, options.selection.regions
            sites, regions = (tuple(sorted(set(map(fold, names)))) for names in places)
            selection = replace(options.selection, sites=sites, regions=regions)
            return replace(
                options, selection=selection, metric=options.metric if options.is_frozen else None
            )

        return essence(self) == essence(other)

    def __str__(self) -> str:
        parts = (
            self.per and f"per {','.join(self.per)}",
            self.top not in (None, 1) and f"top {self.top}",
            self.give_up and f"giving up after {self.give_up}",
            self.size and f"of {self.size}",
            self.is_frozen and self.metric and f"by {self.metric} distance",
            self.round and f"by round {self.round}",
            str(self.selection),
        )
        return ", ".join(part for part in parts if part)

    def to_json(self) -> str:
        where = self.selection
        selection = where.sites, where.regions, where.since, where.until, str(where.hours or "")
        stored = {name: getattr(self, name) for name in _TAKEN_BY}
        return json.dumps({"selection": selection, **stored}, default=str)

    @classmethod
    def from_json(cls, plan: str, text: str) -> Self:
        stored = json.loads(text)
        return cls.parse(plan, Selection.parse(*stored.pop("selection")), **stored)

    def _check(self) -> None:
        for name, plans in _TAKEN_BY.items():
            option, value = f"--{name.replace('_', '-')}", getattr(self, name)
            if value not in (None, ()) and self.plan not in plans:
                raise CallsiftError(f"{option} goes with --plan {' or '.join(plans)}.")
            least = _SMALLEST_AUDIT if name == "size" else 1
            if isinstance(value, int) and not least <= value < 2**31:
                raise CallsiftError(f"{option} must be at least {least}, and under two billion.")
        if Key.EXAMPLE in self.per and (self.plan != Plan.BEST or self.round):
            raise CallsiftError(
                "--per example ranks by distance, in `search` and --plan best only."
            )


@dataclass(frozen=True)
class Team:
    """How many people are asked about what share of the tasks. One is asked about the rest."""

    annotators: int = 1
    share: float = 1

    def __post_init__(self) -> None:
        if not 1 <= self.annotators <= MOST_ANNOTATORS:
            raise CallsiftError(f"--annotators must be from 1 to {MOST_ANNOTATORS}.")
        if not 0 < self.share <= 1:
            raise CallsiftError("--fraction must be above 0 and at most 1, like 0.2.")

    @classmethod
    def parse(cls, annotators: int | None, fraction: float | None) -> Self | None:
        if annotators is None and fraction is not None:
            raise CallsiftError("--fraction says how many tasks go to --annotators. Give both.")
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
class Stratum:
    number: int  # from 0 at the top
    lowest: float  # merit
    segments: int
    probability: float


ALREADY_LABELLED = -1  # the number of their stratum


def _keys(typed: str | Iterable[str]) -> tuple[Key, ...]:
    names = (typed if isinstance(typed, str) else " ".join(typed)).replace(",", " ").split()
    chosen = {one_of(Key, name.lower().removesuffix("s"), "--per") for name in names}
    return tuple(key for key in Key if key in chosen)
