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
_MINUTES_A_DAY = 24 * 60
_TIME = re.compile(r"(\d\d?)(?:[:.h]?([0-5]\d)(?::00)?|h)?(am|pm)?")
_DATE = re.compile(r"(\d{4})(?:[-/. ](\d\d?)[-/. ](\d\d?)|(\d\d)(\d\d))")


class Hours(NamedTuple):
    """A range of local times of day, in minutes after midnight.

    The end is not included, and may be on the next day. Equal ends mean the whole day.
    """

    start: int
    end: int

    @classmethod
    def parse(cls, typed: str) -> Self:
        """Read a range such as "18:00-06:00" or "6pm to 6am"."""
        ends = [_parse_minutes(part) for part in re.split("-|to", fold(typed).replace(" ", ""))]
        match ends:
            case [int(start), int(end)] if start != end:
                return cls(start % _MINUTES_A_DAY, end % _MINUTES_A_DAY)
        raise CallsiftError(f"'{typed}' is not a range of hours. Write it like 18:00-06:00.")

    def __str__(self) -> str:
        ends = (0, _MINUTES_A_DAY) if self.start == self.end else self
        return "-".join(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in ends)

    def contains(self, local: datetime) -> bool:
        """Say whether a local time falls within these hours."""
        since_start = (local.hour * 60 + local.minute - self.start) % _MINUTES_A_DAY
        return since_start < ((self.end - self.start) % _MINUTES_A_DAY or _MINUTES_A_DAY)


class Stretch(NamedTuple):
    """Part of a recording, and the local time at which it starts."""

    start_us: int
    end_us: int
    local: datetime


@dataclass(frozen=True)
class Selection:
    """Limits on place and time. A segment is selected if its start is. Both dates are included."""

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
        """Build a selection from options as the user typed them."""
        first, last = _parse_date(since), _parse_date(until)
        if first and last and last < first:
            raise CallsiftError(f"The dates run backwards, from {first} to {last}. Swap them.")
        return cls(
            sites=_as_names(site),
            regions=_as_names(region),
            since=first,
            until=last,
            hours=Hours.parse(hours) if hours else None,
        )

    def __str__(self) -> str:
        dates = self.since and f"from {self.since}", self.until and f"to {self.until}"
        parts = (*self.sites, *self.regions, *dates, self.hours)
        return " ".join(str(part) for part in parts if part)

    @property
    def needs_time(self) -> bool:
        """Whether it limits dates or hours, and so applies only to recordings with a start time."""
        return bool(self.since or self.until or self.hours)

    def includes(self, site: Site) -> bool:
        """Say whether a site is among the selected sites and regions."""
        wanted = (self.sites, site.name), (self.regions, site.region or "")
        return all(not names or fold(name) in map(fold, names) for names, name in wanted)

    def stretches(
        self, recording: Recording, end_us: int, cuts: Iterable[int] = ()
    ) -> Iterator[Stretch]:
        """Yield the parts of a recording that lie within the selected dates and hours.

        Args:
            recording: A recording that has a start time.
            end_us: How far into the recording to go.
            cuts: Minutes after local midnight at which to start a new part. Midnight always starts
                one.
        """
        for stretch in _stretches(recording, end_us, {0, *cuts, *(self.hours or ())}):
            day = stretch.local.date()
            in_dates = (self.since or day) <= day <= (self.until or day)
            if in_dates and (not self.hours or self.hours.contains(stretch.local)):
                yield stretch


def night_of(local: datetime) -> date:
    """Return the night that a time is in. It runs from noon to noon, and has its evening's date."""
    return local.date() - timedelta(days=1 if local.hour < 12 else 0)


def _stretches(recording: Recording, end_us: int, cuts: set[int]) -> Iterator[Stretch]:
    """Split a recording at these minutes of each local day, and wherever the clocks change."""
    start_us = 0
    while start_us < end_us:
        local = recording.local_time(start_us)
        seconds = local.hour * 3600 + local.minute * 60 + local.second
        now_us = seconds * SECOND + local.microsecond
        until_next_cut_us = min((cut * _MINUTE - now_us - 1) % _DAY + 1 for cut in cuts)
        stop_us = min(end_us, start_us + until_next_cut_us)
        if recording.local_time(stop_us - 1).utcoffset() != local.utcoffset():
            stop_us = _clock_change(recording, start_us, stop_us - 1)
        yield Stretch(start_us, stop_us, local)
        start_us = stop_us


def _clock_change(recording: Recording, before_us: int, after_us: int) -> int:
    """Find by bisection the first microsecond that has the new UTC offset."""
    offset = recording.local_time(before_us).utcoffset()
    while after_us - before_us > 1:
        middle = (before_us + after_us) // 2
        if recording.local_time(middle).utcoffset() == offset:
            before_us = middle
        else:
            after_us = middle
    return after_us


def _parse_minutes(typed: str) -> int | None:
    """Return a time of day as minutes after midnight, or None if the text is not one."""
    if not (time := _TIME.fullmatch(typed)):
        return None
    hour = int(time[1])
    if am_or_pm := time[3]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if am_or_pm == "pm" else 0)
    minutes = hour * 60 + int(time[2] or 0)
    return minutes if minutes <= _MINUTES_A_DAY else None


def _parse_date(typed: str | date | None) -> date | None:
    if not isinstance(typed, str):
        return typed.date() if isinstance(typed, datetime) else typed
    numbers = found.groups() if (found := _DATE.fullmatch(normalised(typed))) else ()
    try:
        return date.fromisoformat("-".join(number.zfill(2) for number in numbers if number))
    except ValueError:
        raise CallsiftError(
            f"'{typed}' is not a date. Write year, month and day, like 2024-03-01."
        ) from None


def _as_names(typed: str | Iterable[str]) -> tuple[str, ...]:
    return (typed,) if isinstance(typed, str) else tuple(typed)
