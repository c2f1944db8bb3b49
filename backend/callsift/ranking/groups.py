"""The segments that a selection covers, divided by site, night and so on."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from callsift.core.errors import CallsiftError
from callsift.core.framing import IDS_PER_RECORDING, Framing, segment_id
from callsift.core.nouns import Recording, RecordingRole
from callsift.core.option_names import option
from callsift.core.options import GroupKey
from callsift.core.selection import Selection, night_of
from callsift.core.text import counted, fold, quoted_list
from callsift.store import recordings
from callsift.store.catalogue import Catalogue
from callsift.store.pool import Pool

log = logging.getLogger(__name__)

Group = tuple[str, ...]
"""A group's value for each key, like ("north", "2024-03-01") for site and night."""

_NOON = 12 * 60
_OF_PLACE: dict[GroupKey, Callable[[Recording], str | None]] = {
    "site": lambda recording: recording.site.name,
    "region": lambda recording: recording.site.region,
    "recording": lambda recording: f"{recording.id} {recording.path.name}",
}
_OF_TIME: dict[GroupKey, Callable[[datetime], str]] = {
    "day": lambda local: local.date().isoformat(),
    "night": lambda local: night_of(local).isoformat(),
    # A week is named after its Monday.
    "week": lambda local: (local.date() - timedelta(local.weekday())).isoformat(),
    "month": lambda local: f"{local:%Y-%m}",
}


@dataclass(frozen=True)
class Grouping:
    """A pool of segments, and what each of its groups stands for.

    Attributes:
        groups: The groups in sorted order, indexed by the pool's group numbers.
        untimed: How many recordings were left out for lack of a start time.
    """

    pool: Pool
    groups: list[Group]
    untimed: int

    def announce(self) -> None:
        """Log a warning if any recordings were left out."""
        if self.untimed:
            log.warning(
                "Left out for lack of a start time: %s. `callsift recordings` shows which.",
                counted(self.untimed, "recording"),
            )


def divide(catalogue: Catalogue, selection: Selection, keys: Sequence[GroupKey] = ()) -> Grouping:
    """Find the segments that a selection covers, and group them by these keys.

    The key "example" divides scorers, not segments, so it is passed over here.
    """
    keys = [key for key in keys if key != "example"]
    if selection == Selection() and not keys:
        return Grouping(Pool.everything(), [()], 0)
    chosen = _at_selected_sites(recordings.every(catalogue, RecordingRole.ARCHIVE), selection, keys)
    by_time = selection.needs_time or any(key in _OF_TIME for key in keys)
    usable = [recording for recording in chosen if recording.is_timed or not by_time]
    framing = catalogue.framing

    def group(recording: Recording, local: datetime) -> Group:
        return tuple(
            _OF_TIME[key](local) if key in _OF_TIME else _OF_PLACE[key](recording) or ""
            for key in keys
        )

    if by_time:
        spans = _timed_spans(usable, framing, selection, [_NOON], group)
    else:
        # No key reads the time here, so any time will do.
        firsts = ((segment_id(each.id, 0), each) for each in usable)
        spans = (
            (first, first + IDS_PER_RECORDING, group(each, datetime.min)) for first, each in firsts
        )
    return _grouping(list(spans), len(chosen) - len(usable))


def by_hour(catalogue: Catalogue) -> Grouping:
    """Group all the searchable segments by their local date and hour."""
    archived = recordings.every(catalogue, RecordingRole.ARCHIVE)
    embedded = [each for each in archived if each.duration_us]
    timed = [each for each in embedded if each.is_timed]

    def group(_: Recording, local: datetime) -> Group:
        return local.date().isoformat(), f"{local.hour:02}"

    spans = _timed_spans(timed, catalogue.framing, Selection(), range(0, 24 * 60, 60), group)
    return _grouping(list(spans), len(embedded) - len(timed))


def _grouping(spans: list[tuple[int, int, Group]], untimed: int) -> Grouping:
    """Number the groups of (start, stop, group) spans, and make a pool of the spans."""
    groups = sorted({group for start, stop, group in spans if start < stop})
    numbers = {group: number for number, group in enumerate(groups)}
    pool = Pool.of_spans([(start, stop, numbers.get(group, 0)) for start, stop, group in spans])
    return Grouping(pool, groups, untimed)


def _at_selected_sites(
    candidates: list[Recording], selection: Selection, keys: Sequence[GroupKey]
) -> list[Recording]:
    """Return the embedded recordings at the selected sites and regions.

    An unknown name raises, as does grouping by region when a site has none.
    """
    candidates = [recording for recording in candidates if recording.duration_us]
    sites = {recording.site for recording in candidates}
    for attribute, wanted in (("name", selection.sites), ("region", selection.regions)):
        existing = {fold(name): name for site in sites if (name := getattr(site, attribute))}
        if unknown := [name for name in wanted if fold(name) not in existing]:
            noun = "site" if attribute == "name" else attribute
            if existing:
                remedy = f"Choose from {quoted_list(sorted(existing.values()), 20)}"
            else:
                remedy = "Regions come from `callsift import sites`"
            raise CallsiftError(f"No recording is from the {noun} '{unknown[0]}'. {remedy}.")
    chosen = set(filter(selection.includes, sites))
    without_region = sorted(site.name for site in chosen if not site.region)
    if "region" in keys and without_region:
        raise CallsiftError(
            f"These sites have no region: {quoted_list(without_region)}. Give them one with "
            f"`callsift import sites`, or leave them out with {option('region')}."
        )
    return [recording for recording in candidates if recording.site in chosen]


def _timed_spans(
    timed: list[Recording],
    framing: Framing,
    selection: Selection,
    cuts: Sequence[int],
    group: Callable[[Recording, datetime], Group],
) -> Iterator[tuple[int, int, Group]]:
    """Yield the start id, stop id and group of each selected stretch of these recordings."""
    for recording in timed:
        first = segment_id(recording.id, 0)
        for start_us, end_us, local in selection.stretches(recording, recording.duration_us, cuts):
            start, stop = framing.number_from(start_us), framing.number_from(end_us)
            yield first + start, first + stop, group(recording, local)
