"""What one `best` campaign found, where and when. Only such a campaign searches all sites alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from enum import IntEnum

from callsift.core.campaigns import Campaign
from callsift.core.errors import CallsiftError, MissingDataError
from callsift.core.nouns import Answer, RecordingRole, Segment, Target
from callsift.core.option_names import command, option
from callsift.core.options import GroupKey
from callsift.core.text import counted, quoted_list
from callsift.learning import plans
from callsift.learning.state import TargetState
from callsift.ranking.groups import divide
from callsift.store import campaigns, recordings
from callsift.store.catalogue import Catalogue

_OCCASIONS = ("night", "day", "week", "month")


class Outcome(IntEnum):
    """What a survey learnt about a target in one place and period.

    The values are ordered so that several outcomes combine to the highest of them.
    """

    NOT_RECORDED = 0
    UNDECIDED = 1  # Every clip was skipped or unsure.
    NOT_FOUND = 2
    NOT_CHECKED = 3
    FOUND = 4

    def __str__(self) -> str:
        names = "not recorded", "not checked", "checked, not found", "not checked", "found"
        return names[self]

    @property
    def is_decided(self) -> bool:
        """Whether the target was either found, or checked for and not found."""
        return self in (Outcome.FOUND, Outcome.NOT_FOUND)


def combined(outcomes: Iterable[Outcome]) -> Outcome:
    """Return the outcome of several occasions, sites or targets taken together."""
    return max(outcomes, default=Outcome.NOT_RECORDED)


# A cell is a site and an occasion. Either is empty if the campaign did not divide by it.
Cell = tuple[str, str]


@dataclass(frozen=True)
class Survey:
    """The outcomes of one `best` campaign, for each target, site and occasion.

    Attributes:
        campaign: The campaign.
        occasion: The period that it asked about separately, such as "night", if there is one.
        hours: The hours that were recorded in each cell.
        outcomes: Each target's outcome in each recorded cell.
        listed: The segments on the campaign's list, for each target.
        unasked: The names of the wanted targets that the campaign does not have.
        untimed: For each site, how many recordings were not searched for lack of a start time.
    """

    campaign: Campaign
    occasion: GroupKey | None
    hours: dict[Cell, float]
    outcomes: dict[Target, dict[Cell, Outcome]]
    listed: dict[Target, set[Segment]]
    unasked: list[str]
    untimed: Counter[str]

    @property
    def sites(self) -> list[str]:
        """The names of the recorded sites, or none if the campaign did not search them apart."""
        return sorted({site for site, _ in self.hours} - {""})

    @property
    def occasions(self) -> list[str]:
        """Every occasion from the first to the last, including those that nobody recorded."""
        if not self.occasion:
            return [""]
        recorded = [occasion for _, occasion in self.hours]
        first, last = min(recorded), max(recorded)
        # A month, like 2024-03, is read as its first day, and dates are cut back to its length.
        begin, end = (date.fromisoformat(f"{occasion}-01"[:10]) for occasion in (first, last))
        days = range(0, (end - begin).days + 1, 7 if self.occasion == "week" else 1)
        names = ((begin + timedelta(day)).isoformat()[: len(first)] for day in days)
        return list(dict.fromkeys(names))

    def by_site(self, target: Target) -> dict[str, list[Outcome]]:
        """Return a target's outcomes at each site, one for each recorded occasion."""
        outcomes = defaultdict(list)
        for (site, _), outcome in self.outcomes[target].items():
            outcomes[site].append(outcome)
        return outcomes

    def caveats(self) -> Iterator[str]:
        """Yield a sentence about the recordings that the survey left out, if there are any."""
        if self.untimed:
            yield (
                f"Left out for lack of a start time: {counted(self.untimed.total(), 'recording')}, "
                f"at {quoted_list(sorted(self.untimed))}."
            )

    def has_sites_of(self, target: Target) -> bool:
        """Return whether the survey searched for this target site by site."""
        return bool(self.sites) and target in self.outcomes

    def require_sites(self) -> None:
        """Raise `MissingDataError` unless the survey searched site by site."""
        if not self.sites:
            raise MissingDataError(
                f"{self.campaign.name} was not per site, so it did not search the sites alike.",
                survey_command(list(self.outcomes)),
            )


def read(catalogue: Catalogue, states: Sequence[TargetState], name: str | None) -> Survey:
    """Return the survey of the named `best` campaign, or else of the targets' only one."""
    campaign = _chosen(catalogue, [state.target for state in states], name)
    per = campaign.options.per
    archive = states[0].archive
    occasion = next((key for key in _OCCASIONS if key in per), None)
    keys: list[GroupKey] = ["site", occasion] if occasion else ["site"]
    grouping = divide(catalogue, campaign.options.selection, keys)
    has_one_site = len({group[0] for group in grouping.groups}) == 1
    is_by_site = "site" in per or "recording" in per or has_one_site
    cells = [
        (group[0] if is_by_site else "", group[-1] if occasion else "") for group in grouping.groups
    ]
    hours: defaultdict[Cell, float] = defaultdict(float)
    group_hours = archive.hours(grouping.pool, len(cells)).tolist()
    for cell, recorded in zip(cells, group_hours, strict=True):
        if recorded:
            hours[cell] += recorded

    outcomes, listed = {}, {}
    for state in (each for each in states if each.target in campaign.targets):
        asked = [each.segment for each in campaigns.questions(catalogue, campaign, state.target)]
        answered = {each.segment for each in state.verdicts if each.campaign == campaign.id}
        answered.update(state.labels)
        by_cell = defaultdict(list)
        for segment, group in zip(asked, grouping.pool.groups_of(archive.ids(asked)), strict=True):
            if group >= 0:
                outcome = _outcome(state.labels.get(segment), segment in answered)
                by_cell[cells[group]].append(outcome)
        outcomes[state.target] = {
            cell: combined(by_cell[cell] or [Outcome.NOT_CHECKED]) for cell in sorted(hours)
        }
        listed[state.target] = set(asked)
    unasked = [state.target.name for state in states if state.target not in outcomes]
    untimed = Counter(
        each.site.name
        for each in (recordings.every(catalogue, RecordingRole.ARCHIVE) if grouping.untimed else [])
        if each.duration_us and not each.is_timed and campaign.options.selection.includes(each.site)
    )
    return Survey(
        campaign=campaign,
        occasion=occasion,
        hours=dict(hours),
        outcomes=outcomes,
        listed=listed,
        unasked=unasked,
        untimed=untimed,
    )


def read_if_any(
    catalogue: Catalogue, states: Sequence[TargetState], name: str | None
) -> Survey | None:
    """Return what `read` does, or None if no campaign is named and the targets have no survey."""
    targets = [state.target for state in states]
    return read(catalogue, states, name) if name or _candidates(catalogue, targets, None) else None


def _outcome(label: Answer | None, is_answered: bool) -> Outcome:
    if label == Answer.POSITIVE:
        return Outcome.FOUND
    if label == Answer.NEGATIVE:
        return Outcome.NOT_FOUND
    return Outcome.UNDECIDED if is_answered else Outcome.NOT_CHECKED


def _candidates(catalogue: Catalogue, targets: list[Target], name: str | None) -> list[Campaign]:
    """Return the targets' open `best` campaigns, or the closed ones if none is open."""
    found = [
        each
        for each in ([campaigns.named(catalogue, name)] if name else campaigns.every(catalogue))
        if plans.named(each.options.plan).is_survey and set(targets) & set(each.targets)
    ]
    return [each for each in found if not each.closed] or found


def _chosen(catalogue: Catalogue, targets: list[Target], name: str | None) -> Campaign:
    """Return the one campaign to read, or raise an error that says how to get or choose one."""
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
            f"{quoted_list([each.name for each in surveys])}. Repeat your command with the "
            f"name of one, such as {option('campaign', surveys[-1].name)}."
        )
    raise MissingDataError(
        "Rates, histories and richness need a `best` campaign, which searches all sites alike.",
        survey_command(targets),
    )


def survey_command(targets: list[Target]) -> str:
    """Return the command that would start a survey of these targets."""
    if len(targets) > 1:
        return command("label", all_targets=True, plan="best", per="site,example")
    return command("label", targets[0].name, plan="best", per="site,night")
