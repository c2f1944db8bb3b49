"""Whether a target was confirmed at each site, and with how much effort."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from callsift.analysis.surveys import Outcome, Survey, combined
from callsift.analysis.tables import DataTable
from callsift.core.nouns import Answer, RecordingRole, Segment, Site
from callsift.core.text import fold
from callsift.learning.state import TargetState
from callsift.store import recordings, sites
from callsift.store.catalogue import Catalogue


@dataclass(frozen=True)
class SitePresence:
    site: Site
    outcome: Outcome
    clips_checked: int  # in any plan
    incidental: int = 0  # positives that the survey did not ask about
    recorded: int | None = None  # this and the next two count the survey's occasions
    checked: int | None = None
    detected: int | None = None

    @property
    def share(self) -> float | None:
        return (self.detected or 0) / self.checked if self.checked else None


def places(catalogue: Catalogue) -> dict[Site, bool]:
    """The sites with recordings or a position, and whether each has recordings."""
    recorded = {
        each.site for each in recordings.every(catalogue, RecordingRole.ARCHIVE) if each.duration_us
    }
    placed = {site for site in sites.by_id(catalogue).values() if site.latitude is not None}
    return {
        site: site in recorded for site in sorted(recorded | placed, key=lambda s: fold(s.name))
    }


def at_sites(
    catalogue: Catalogue, state: TargetState, places: dict[Site, bool], survey: Survey | None
) -> list[SitePresence]:
    """`places` says whether each has recordings. Without a survey, any plan's labels count."""
    sources = recordings.by_id(catalogue, (segment.recording for segment in state.labels))

    def tally(segments: Iterable[Segment]) -> Counter[Site]:
        held = (sources[segment.recording] for segment in segments)
        return Counter(source.site for source in held if source.role != RecordingRole.CLIP)

    checked = tally(at for at, label in state.labels.items() if label != Answer.UNSURE)
    positives = {at for at, label in state.labels.items() if label == Answer.POSITIVE}
    if not survey:
        found = tally(positives)
        outcomes = dict.fromkeys(places, Outcome.NOT_RECORDED)
        outcomes |= {
            site: Outcome.NOT_CHECKED for site, is_recorded in places.items() if is_recorded
        }
        outcomes |= {
            site: Outcome.FOUND if found[site] else Outcome.NOT_FOUND
            for site in places
            if checked[site]
        }
        return [
            SitePresence(site, outcome, checked[site], found[site])
            for site, outcome in outcomes.items()
        ]
    incidental = tally(positives - survey.listed[state.target])
    by_site, rows = survey.by_site(state.target), []
    for site, is_recorded in places.items():
        its = by_site.get(site.name, [])
        is_searched = (
            survey.campaign.options.selection.includes(site) and not survey.untimed[site.name]
        )
        is_left_out = is_recorded and not its and not is_searched
        counts = len(its), sum(outcome.is_decided for outcome in its), its.count(Outcome.FOUND)
        outcome = Outcome.NOT_CHECKED if is_left_out else combined(its)
        rows.append(
            SitePresence(
                site,
                outcome,
                checked[site],
                incidental[site],
                *(counts if survey.occasion and not is_left_out else ()),
            )
        )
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
