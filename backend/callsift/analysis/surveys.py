"""What one `best` campaign found, where and when. Only such a campaign searches all sites alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from enum import IntEnum

from callsift.core.campaigns import Campaign
from callsift.core.errors import CallsiftError, MissingDataError
from callsift.core.nouns import Answer, RecordingRole, Segment, Target
from callsift.core.option_names import Command, option
from callsift.core.options import GroupKey
from callsift.core.text import counted, quoted_list
from callsift.learning import plans
from callsift.learning.state import TargetState
from callsift.ranking.groups import divide
from callsift.store import campaigns, recordings
from callsift.store.catalogue import Catalogue

_OCCASIONS = ("night", "day", "week", "month")


class Outcome(IntEnum):
    """Several together have the highest of their states."""

    NOT_RECORDED = 0
    UNDECIDED = 1  # every clip was skipped or unsure
    NOT_FOUND = 2
    NOT_CHECKED = 3
    FOUND = 4

    def __str__(self) -> str:
        names = "not recorded", "not checked", "checked, not found", "not checked", "found"
        return names[self]

    @property
    def is_decided(self) -> bool:
        return self in (Outcome.FOUND, Outcome.NOT_FOUND)


def combined(outcomes: Iterable[Outcome]) -> Outcome:
    return max(outcomes, default=Outcome.NOT_RECORDED)


# A site and an occasion; either is empty if the campaign did not divide by it.
Cell = tuple[str, str]


@dataclass(frozen=True)
class Survey:
    campaign: Campaign
    occasion: GroupKey | None
    hours: dict[Cell, float]  # recorded
    outcomes: dict[Target, dict[Cell, Outcome]]
    listed: dict[Target, set[Segment]]
    unasked: list[str]  # targets that the campaign does not have
    untimed: Counter[str]  # by site, the recordings that it could not search for lack of a time

    @property
    def sites(self) -> list[str]:
        return sorted({site for site, _ in self.hours} - {""})

    @property
    def occasions(self) -> list[str]:
        """From the first to the last, with those between that nobody recorded."""
        if not self.occasion:
            return [""]
        first, *_, last = sorted(2 * [when for _, when in self.hours])
        begin, end = (date.fromisoformat(f"{when}-01"[:10]) for when in (first, last))
        days = range(0, (end - begin).days + 1, 7 if self.occasion == "week" else 1)
        return list(
            dict.fromkeys((begin + timedelta(day)).isoformat()[: len(first)] for day in days)
        )

    def by_site(self, target: Target) -> dict[str, list[Outcome]]:
        """Over its recorded occasions."""
        outcomes = defaultdict(list)
        for (site, _), outcome in self.outcomes[target].items():
            outcomes[site].append(outcome)
        return outcomes

    def caveats(self) -> Iterator[str]:
        if self.untimed:
            yield (
                f"Left out for lack of a start time: {counted(self.untimed.total(), 'recording')}, "
                f"at {quoted_list(sorted(self.untimed))}."
            )

    def has_sites_of(self, target: Target) -> bool:
        return bool(self.sites) and target in self.outcomes

    def require_sites(self) -> None:
        if not self.sites:
            raise MissingDataError(
                f"{self.campaign.name} was not per site, so it did not search the sites alike.",
                survey_command(list(self.outcomes)),
            )


def read(catalogue: Catalogue, states: Sequence[TargetState], name: str | None) -> Survey:
    campaign = _chosen(catalogue, [state.target for state in states], name)
    per, archive = campaign.options.per, states[0].archive
    occasion = next((key for key in _OCCASIONS if key in per), None)
    keys = ["site", *filter(None, [occasion])]
    grouping = divide(catalogue, campaign.options.selection, keys)
    by_site = "site" in per or "recording" in per or len({g[0] for g in grouping.groups}) == 1
    cells = [(group[0] * by_site, group[-1] * bool(occasion)) for group in grouping.groups]
    hours: defaultdict[Cell, float] = defaultdict(float)
    for cell, recorded in zip(
        cells, archive.hours(grouping.pool, len(cells)).tolist(), strict=True
    ):
        if recorded:
            hours[cell] += recorded

    outcomes, lists = {}, {}
    for state in (each for each in states if each.target in campaign.targets):
        asked = [each.segment for each in campaigns.questions(catalogue, campaign, state.target)]
        answered = {
            v.segment for v in state.verdicts if v.campaign == campaign.id
        } | state.labels.keys()
        found = defaultdict(list)
        for segment, group in zip(asked, grouping.pool.groups_of(archive.ids(asked)), strict=True):
            if group >= 0:
                found[cells[group]].append(_outcome(state.labels.get(segment), segment in answered))
        outcomes[state.target] = {
            cell: combined(found[cell] or [Outcome.NOT_CHECKED]) for cell in sorted(hours)
        }
        lists[state.target] = set(asked)
    unasked = [state.target.name for state in states if state.target not in outcomes]
    untimed = Counter(
        each.site.name
        for each in (recordings.every(catalogue, RecordingRole.ARCHIVE) if grouping.untimed else [])
        if each.duration_us and not each.is_timed and campaign.options.selection.includes(each.site)
    )
    return Survey(campaign, occasion, dict(hours), outcomes, lists, unasked, untimed)


def read_if_any(
    catalogue: Catalogue, states: Sequence[TargetState], name: str | None
) -> Survey | None:
    targets = [state.target for state in states]
    return read(catalogue, states, name) if name or _candidates(catalogue, targets, None) else None


def _outcome(label: Answer | None, is_answered: bool) -> Outcome:
    decided = {Answer.POSITIVE: Outcome.FOUND, Answer.NEGATIVE: Outcome.NOT_FOUND}
    return decided.get(
        label or Answer.UNSURE, Outcome.UNDECIDED if is_answered else Outcome.NOT_CHECKED
    )


def _candidates(catalogue: Catalogue, targets: list[Target], name: str | None) -> list[Campaign]:
    """Closed ones only if none is open."""
    found = [
        each
        for each in ([campaigns.named(catalogue, name)] if name else campaigns.every(catalogue))
        if plans.named(each.options.plan).is_survey and set(targets) & set(each.targets)
    ]
    return [each for each in found if not each.closed] or found


def _chosen(catalogue: Catalogue, targets: list[Target], name: str | None) -> Campaign:
    surveys = _candidates(catalogue, targets, name)
    if len(surveys) == 1:
        return surveys[0]
    if name:
        raise CallsiftError(
            f"{name} is not a `best` campaign for these targets. See `callsift campaigns`."
        )
    if surveys:
        raise MissingDataError(
            "Rates come from one `best` campaign, and there are "
            f"{quoted_list([s.name for s in surveys])}. Repeat your command with the name of one, "
            f"such as {option('campaign', surveys[-1].name)}."
        )
    raise MissingDataError(
        "Rates, histories and richness need a `best` campaign, which searches all sites alike.",
        survey_command(targets),
    )


def survey_command(targets: list[Target]) -> Command:
    if len(targets) > 1:
        return Command("label", all_targets=True, plan="best", per="site,example")
    return Command("label", targets[0].name, plan="best", per="site,night")
