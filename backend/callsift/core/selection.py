"""Which part of an archive a question is about: sites, regions, dates and local hours."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple, Self

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Recording, Site
from callsift.core.text import fold, normalised
from callsift.core.units import SECOND

_MINUTE = 60 * SECOND
_DAY = 24 * 60 * _MINUTE
_TIME = re.compile(r"(\d\d?)(?:[:.h]?([0-5]\d)(?::00)?|h)?(am|pm)?")
_DATE = re.compile(r"(\d{4})(?:[-/. ](\d\d?)[-/. ](\d\d?)|(\d\d)(\d\d))")


class Hours(NamedTuple):
    """Minutes after local midnight. The end is not included, and may be on the next day."""

    start: int
    end: int

    @classmethod
    def parse(cls, typed: str) -> Self:
        ends = [_minutes(part) for part in re.split("-|to", fold(typed).replace(" ", ""))]
        match ends:
            case [int(start), int(end)] if start != end:
                return cls(start % 1440, end % 1440)
        raise CallsiftError(f"'{typed}' is not a range of hours. Write it like 18:00-06:00.")

    def __str__(self) -> str:
        ends = (0, 1440) if self.start == self.end else self
        return "-".join(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in ends)

    def hold(self, local: datetime) -> bool:
        since_start = (local.hour * 60 + local.minute - self.start) % 1440
        return since_start < ((self.end - self.start) % 1440 or 1440)


class Stretch(NamedTuple):
    """Part of a recording, and the local time at which it starts."""

    start_us: int
    end_us: int
    local: datetime


@dataclass(frozen=True)
class Selection:
    """A segment belongs if its start does. Both dates are included."""

    sites: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    hours: Hours | None = None

    @classmethod
    def parse(
        cls,
        site: str | Iterable[str] = (),
        region: str | Iterable[str] = (),
        since: str | date | None = None,
        until: str | date | None = None,
        hours: str | None = None,
    ) -> Self:
        first, last = _date(since), _date(until)
        if first and last and last < first:
            raise CallsiftError(f"The dates run backwards, from {first} to {last}. Swap them.")
        return cls(_names(site), _names(region), first, last, Hours.parse(hours) if hours else None)

    def __str__(self) -> str:
        dates = self.since and f"from {self.since}", self.until and f"to {self.until}"
        return " ".join(str(p) for p in (*self.sites, *self.regions, *dates, self.hours) if p)

    @property
    def needs_time(self) -> bool:
        return bool(self.since or self.until or self.hours)

    def includes(self, site: Site) -> bool:
        wanted = (self.sites, site.name), (self.regions, site.region or "")
        return all(not names or fold(its) in map(fold, names) for names, its in wanted)

    def stretches(
        self, recording: Recording, end_us: int, cuts: Iterable[int] = ()
    ) -> Iterator[Stretch]:
        """What belongs of a recording, cut at midnight and at these minutes of each local day."""
        for stretch in _stretches(recording, end_us, {0, *cuts, *(self.hours or ())}):
            day = stretch.local.date()
            in_dates = (self.since or day) <= day <= (self.until or day)
            if in_dates and (not self.hours or self.hours.hold(stretch.local)):
                yield stretch


def night_of(local: datetime) -> date:
    """A night runs from noon to noon, and is named after its evening."""
    return local.date() - timedelta(days=local.hour < 12)


def _stretches(recording: Recording, end_us: int, cuts: set[int]) -> Iterator[Stretch]:
    start_us = 0
    while start_us < end_us:
        local = recording.local_time(start_us)
        seconds = local.hour * 3600 + local.minute * 60 + local.second
        now_us = seconds * SECOND + local.microsecond
        stop_us = min(end_us, *(start_us + (c * _MINUTE - now_us - 1) % _DAY + 1 for c in cuts))
        if recording.local_time(stop_us - 1).utcoffset() != local.utcoffset():
            stop_us = _clock_change(recording, start_us, stop_us - 1)
        yield Stretch(start_us, stop_us, local)
        start_us = stop_us


def _clock_change(recording: Recording, before_us: int, after_us: int) -> int:
    offset = recording.local_time(before_us).utcoffset()
    while after_us - before_us > 1:
        middle = (before_us + after_us) // 2
        if recording.local_time(middle).utcoffset() == offset:
            before_us = middle
        else:
            after_us = middle
    return after_us


def _minutes(typed: str) -> int | None:
    if not (time := _TIME.fullmatch(typed)) or (time[3] and not 1 <= int(time[1]) <= 12):
        return None
    hour = int(time[1]) % 12 + 12 * (time[3] == "pm") if time[3] else int(time[1])
    minutes = hour * 60 + int(time[2] or 0)
    return minutes if minutes <= 1440 else None


def _date(typed: str | date | None) -> date | None:
    if not isinstance(typed, str):
        return typed.date() if isinstance(typed, datetime) else typed
    numbers = found.groups() if (found := _DATE.fullmatch(normalised(typed))) else ()
    try:
        return date.fromisoformat("-".join(number.zfill(2) for number in numbers if number))
    except ValueError:
        raise CallsiftError(
            f"'{typed}' is not a date. Write year, month and day, like 2024-03-01."
        ) from None


def _names(typed: str | Iterable[str]) -> tuple[str, ...]:
    return (typed,) if isinstance(typed, str) else tuple(typed)
