"""The segments that a selection covers, divided by site, night and so on."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from callsift.core.errors import CallsiftError
from callsift.core.framing import IDS_A_RECORDING, Framing, segment_id
from callsift.core.nouns import Recording, RecordingRole
from callsift.core.option_names import option
from callsift.core.options import GroupKey
from callsift.core.selection import Selection, night_of
from callsift.core.text import counted, fold, quoted_list
from callsift.store import recordings
from callsift.store.catalogue import Catalogue
from callsift.store.pool import Pool

log = logging.getLogger(__name__)

Group = tuple[str, ...]  # a value for each key

_NOON = 12 * 60
_OF_PLACE: dict[GroupKey, Callable[[Recording], str | None]] = {
    "site": lambda recording: recording.site.name,
    "region": lambda recording: recording.site.region,
    "recording": lambda recording: f"{recording.id} {recording.path.name}",
}
_OF_TIME: dict[GroupKey, Callable[[datetime], str]] = {
    "day": lambda local: local.date().isoformat(),
    "night": lambda local: night_of(local).isoformat(),
    "week": lambda local: (local.date() - timedelta(local.weekday())).isoformat(),  # its Monday
    "month": lambda local: f"{local:%Y-%m}",
}


@dataclass(frozen=True)
class Grouping:
    pool: Pool
    groups: list[Group]  # by the pool's group numbers, in order
    untimed: int  # recordings left out for lack of a time

    def announce(self) -> None:
        if self.untimed:
            log.warning(
                "Left out for lack of a start time: %s. `callsift recordings` shows which.",
                counted(self.untimed, "recording"),
            )


def divide(catalogue: Catalogue, selection: Selection, keys: Sequence[GroupKey] = ()) -> Grouping:
    """`"example"` divides scorers, not segments, so it is passed over here."""
    keys = [key for key in keys if key != "example"]
    if selection == Selection() and not keys:
        return Grouping(Pool.everything(), [()], 0)
    chosen = _at_places(recordings.every(catalogue, RecordingRole.ARCHIVE), selection, keys)
    by_time = selection.needs_time or any(key in _OF_TIME for key in keys)
    usable = [recording for recording in chosen if recording.is_timed or not by_time]
    framing = catalogue.framing

    def group(recording: Recording, local: datetime) -> Group:
        return tuple(
            _OF_TIME[k](local) if k in _OF_TIME else _OF_PLACE[k](recording) or "" for k in keys
        )

    if by_time:
        spans = _timed_spans(usable, framing, selection, [_NOON], group)
    else:
        firsts = ((segment_id(each.id, 0), each) for each in usable)
        spans = (
            (first, first + IDS_A_RECORDING, group(each, datetime.min)) for first, each in firsts
        )
    return _grouping(list(spans), len(chosen) - len(usable))


def by_hour(catalogue: Catalogue) -> Grouping:
    """By local date and hour."""
    every = [
        each for each in recordings.every(catalogue, RecordingRole.ARCHIVE) if each.duration_us
    ]
    timed = [each for each in every if each.is_timed]

    def group(_: Recording, local: datetime) -> Group:
        return local.date().isoformat(), f"{local.hour:02}"

    spans = _timed_spans(timed, catalogue.framing, Selection(), range(0, 24 * 60, 60), group)
    return _grouping(list(spans), len(every) - len(timed))


def _grouping(spans: list[tuple[int, int, Group]], untimed: int) -> Grouping:
    groups = sorted({group for start, stop, group in spans if start < stop})
    numbers = {group: number for number, group in enumerate(groups)}
    pool = Pool.of_spans([(start, stop, numbers.get(group, 0)) for start, stop, group in spans])
    return Grouping(pool, groups, untimed)


def _at_places(
    every: list[Recording], selection: Selection, keys: Sequence[GroupKey]
) -> list[Recording]:
    every = [recording for recording in every if recording.duration_us]
    sites = {recording.site for recording in every}
    for kind, wanted in (("name", selection.sites), ("region", selection.regions)):
        known = {fold(name): name for site in sites if (name := getattr(site, kind))}
        if unknown := [name for name in wanted if fold(name) not in known]:
            noun = "site" if kind == "name" else kind
            remedy = f"Choose from {quoted_list(sorted(known.values()), 20)}"
            raise CallsiftError(
                f"No recording is from the {noun} '{unknown[0]}'. "
                f"{remedy if known else 'Regions come from `callsift import sites`'}."
            )
    chosen = set(filter(selection.includes, sites))
    if "region" in keys and (homeless := sorted(s.name for s in chosen if not s.region)):
        raise CallsiftError(
            f"These sites have no region: {quoted_list(homeless)}. Give them one with "
            f"`callsift import sites`, or leave them out with {option('region')}."
        )
    return [recording for recording in every if recording.site in chosen]


def _timed_spans(
    timed: list[Recording],
    framing: Framing,
    selection: Selection,
    cuts: Sequence[int],
    group: Callable[[Recording, datetime], Group],
) -> Iterator[tuple[int, int, Group]]:
    for recording in timed:
        first = segment_id(recording.id, 0)
        for start_us, end_us, local in selection.stretches(recording, recording.duration_us, cuts):
            start, stop = framing.number_from(start_us), framing.number_from(end_us)
            yield first + start, first + stop, group(recording, local)
