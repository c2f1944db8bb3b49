"""The segments that a selection covers, divided by site, night and so on."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from callsift.core.errors import CallsiftError
from callsift.core.framing import IDS_A_RECORDING, Framing, segment_id
from callsift.core.nouns import Recording, Role
from callsift.core.options import Key
from callsift.core.selection import Selection, night_of
from callsift.core.text import counted, fold, listed
from callsift.store import recordings
from callsift.store.catalogue import Catalogue
from callsift.store.pool import Pool

log = logging.getLogger(__name__)

Group = tuple[str, ...]  # a value for each key

_NOON = 12 * 60
_OF_PLACE: dict[Key, Callable[[Recording], str | None]] = {
    Key.SITE: lambda recording: recording.site.name,
    Key.REGION: lambda recording: recording.site.region,
    Key.RECORDING: lambda recording: f"{recording.id} {recording.path.name}",
}
_OF_TIME: dict[Key, Callable[[datetime], str]] = {
    Key.DAY: lambda local: local.date().isoformat(),
    Key.NIGHT: lambda local: night_of(local).isoformat(),
    Key.WEEK: lambda local: (local.date() - timedelta(local.weekday())).isoformat(),  # its Monday
    Key.MONTH: lambda local: f"{local:%Y-%m}",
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


def divide(catalogue: Catalogue, selection: Selection, keys: Sequence[Key] = ()) -> Grouping:
    """`Key.EXAMPLE` divides scorers, not segments, so it is passed over here."""
    keys = [key for key in keys if key != Key.EXAMPLE]
    if selection == Selection() and not keys:
        return Grouping(Pool.everything(), [()], 0)
    chosen = _at_places(recordings.every(catalogue, Role.ARCHIVE), selection, keys)
    by_time = selection.needs_time or any(key in _OF_TIME for key in keys)
    usable = [recording for recording in chosen if recording.is_timed or not by_time]
    framing = catalogue.framing
    spans = [
        span
        for recording in usable
        for span in (
            _timed_spans(recording, framing, selection, keys)
            if by_time
            else _whole(recording, keys)
        )
    ]
    groups = sorted({group for _, _, group in spans})
    numbers = {group: number for number, group in enumerate(groups)}
    pool = Pool.of_spans([(start, stop, numbers[group]) for start, stop, group in spans])
    return Grouping(pool, groups, len(chosen) - len(usable))


def _at_places(
    every: list[Recording], selection: Selection, keys: Sequence[Key]
) -> list[Recording]:
    every = [recording for recording in every if recording.duration_us]
    sites = chosen = {recording.site for recording in every}
    for kind, wanted in (("name", selection.sites), ("region", selection.regions)):
        known = {fold(name): name for site in sites if (name := getattr(site, kind))}
        if unknown := [name for name in wanted if fold(name) not in known]:
            noun = "site" if kind == "name" else kind
            remedy = f"Choose from {listed(sorted(known.values()), 20)}"
            raise CallsiftError(
                f"No recording is from the {noun} '{unknown[0]}'. "
                f"{remedy if known else 'Regions come from `callsift import sites`'}."
            )
        if folded := set(map(fold, wanted)):
            chosen = {site for site in chosen if fold(getattr(site, kind) or "") in folded}
    if Key.REGION in keys and (homeless := sorted(s.name for s in chosen if not s.region)):
        raise CallsiftError(
            f"These sites have no region: {listed(homeless)}. Give them one with "
            "`callsift import sites`, or leave them out with --region."
        )
    return [recording for recording in every if recording.site in chosen]


def _whole(recording: Recording, keys: Sequence[Key]) -> Iterator[tuple[int, int, Group]]:
    first = segment_id(recording.id, 0)
    yield first, first + IDS_A_RECORDING, tuple(_OF_PLACE[key](recording) or "" for key in keys)


def _timed_spans(
    recording: Recording, framing: Framing, selection: Selection, keys: Sequence[Key]
) -> Iterator[tuple[int, int, Group]]:
    for start_us, end_us, local in selection.stretches(recording, recording.duration_us, [_NOON]):
        group = tuple(
            _OF_TIME[key](local) if key in _OF_TIME else _OF_PLACE[key](recording) or ""
            for key in keys
        )
        start, stop = (segment_id(recording.id, framing.number_from(t)) for t in (start_us, end_us))
        yield start, stop, group
