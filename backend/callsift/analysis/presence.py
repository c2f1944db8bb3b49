"""Whether a target was confirmed at each site, and with how much effort."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from callsift.analysis.surveys import Outcome, Survey, combined
from callsift.analysis.tables import DataTable
from callsift.core.nouns import Answer, RecordingRole, Segment, Site
from callsift.core.text import fold
from callsift.learning.state import TargetState
from callsift.store import recordings, sites
from callsift.store.catalogue import Catalogue


@dataclass(frozen=True)
class SitePresence:
    """What is known of one target at one site.

    Attributes:
        site: The site.
        outcome: Whether the target was found there.
        clips_checked: The clips that were labelled positive or negative, in any plan.
        incidental: The positives that the survey did not ask about, or all if there is no survey.
        recorded: The survey's occasions, such as nights, that were recorded at the site. This and
            the next two are None unless a survey asked about the site occasion by occasion.
        checked: The recorded occasions on which the target was found or not found.
        detected: The occasions on which it was found.
    """

    site: Site
    outcome: Outcome
    clips_checked: int
    incidental: int = 0
    recorded: int | None = None
    checked: int | None = None
    detected: int | None = None

    @property
    def share(self) -> float | None:
        """The share of the checked occasions with a detection, or None if none was checked."""
        return (self.detected or 0) / self.checked if self.checked else None


def recorded_by_site(catalogue: Catalogue) -> dict[Site, bool]:
    """Return each site that has recordings or a position, with whether it has recordings."""
    recorded = {
        each.site for each in recordings.every(catalogue, RecordingRole.ARCHIVE) if each.duration_us
    }
    placed = {site for site in sites.by_id(catalogue).values() if site.latitude is not None}
    in_order = sorted(recorded | placed, key=lambda site: fold(site.name))
    return {site: site in recorded for site in in_order}


def at_sites(
    catalogue: Catalogue, state: TargetState, places: dict[Site, bool], survey: Survey | None
) -> list[SitePresence]:
    """Return a target's presence at each site.

    Args:
        catalogue: Supplies the site of each labelled segment.
        state: The target and its labels.
        places: The sites, with whether each has recordings, from `recorded_by_site`.
        survey: The survey that decides the outcomes. Without one, the labels of any plan count.
    """
    sources = recordings.by_id(catalogue, (segment.recording for segment in state.labels))

    def count_by_site(segments: Iterable[Segment]) -> Counter[Site]:
        holders = (sources[segment.recording] for segment in segments)
        return Counter(source.site for source in holders if source.role != RecordingRole.CLIP)

    checked = count_by_site(
        segment for segment, label in state.labels.items() if label != Answer.UNSURE
    )
    positives = {segment for segment, label in state.labels.items() if label == Answer.POSITIVE}
    rows = []
    if not survey:
        found = count_by_site(positives)
        for site, is_recorded in places.items():
            if checked[site]:
                outcome = Outcome.FOUND if found[site] else Outcome.NOT_FOUND
            else:
                outcome = Outcome.NOT_CHECKED if is_recorded else Outcome.NOT_RECORDED
            rows.append(SitePresence(site, outcome, checked[site], incidental=found[site]))
        return rows
    incidental = count_by_site(positives - survey.listed[state.target])
    by_site = survey.by_site(state.target)
    for site, is_recorded in places.items():
        outcomes = by_site.get(site.name, [])
        is_searched = (
            survey.campaign.options.selection.includes(site) and not survey.untimed[site.name]
        )
        is_left_out = is_recorded and not outcomes and not is_searched
        row = SitePresence(
            site=site,
            outcome=Outcome.NOT_CHECKED if is_left_out else combined(outcomes),
            clips_checked=checked[site],
            incidental=incidental[site],
        )
        if survey.occasion and not is_left_out:
            row = replace(
                row,
                recorded=len(outcomes),
                checked=sum(each.is_decided for each in outcomes),
                detected=outcomes.count(Outcome.FOUND),
            )
        rows.append(row)
    return rows


def table(presences: Iterable[SitePresence], survey: Survey | None) -> DataTable:
    """Return a row for each site, with rates if the survey asked occasion by occasion."""
    unit = survey and survey.occasion
    columns = ["site", "region", "presence"]
    if unit:
        columns += [f"{unit}s recorded", f"{unit}s checked", f"{unit}s with a detection", "share"]
    columns += ["incidental positives" if survey else "positives", "clips checked in all"]
    rows = []
    for each in presences:
        row: list[object] = [each.site.name, each.site.region, str(each.outcome)]
        if unit:
            row += [each.recorded, each.checked, each.detected, each.share]
        rows.append([*row, each.incidental, each.clips_checked])
    return DataTable(columns, rows)
