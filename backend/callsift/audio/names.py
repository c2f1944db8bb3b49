"""What a recording's file name says about it."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_UTC = r"Z(?![A-Za-z])|[_ ]?(?:UTC|GMT)(?![A-Za-z+-])"
# A bare -01 is likelier the first part of a file that was split.
_OFFSET = r"_?(?:\+|-(?=\d\d[:_]?\d\d))(?:0\d|1[0-4])(?:[:_]?(?:00|30|45))?(?!\d|\.\d|[+-]\d)"
_AM_OR_PM = r"(?:\s?(?P<am_or_pm>(?i:[AP]M))(?![A-Za-z\d]))?"
# An offset of one digit may or may not be an offset, so the time is unknown.
_END = rf"(?!\d|[+-]\d(?:_|\.\D|$)){_AM_OR_PM}(?P<zone>{_UTC}|{_OFFSET})?"
_STAMPS = [
    re.compile(rf"(?<!\d){pattern}")
    for pattern in (
        # Nearly every recorder writes this. One BAR-LT firmware has a space for a leading zero.
        rf"{_YEAR}(?P<month>[\d ]\d)(?P<day>[\d ]\d)(?:_T|[_T$ -])?"
        rf"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)"
        rf"(?:\.(?P<fraction>\d{{1,6}})(?=[_Z.+-]|$)|_(?P<millis>\d{{3}})(?=\.\D|$))?{_END}",
        # Titley, OwlSense, BirdWeather and people put marks between the numbers.
        rf"{_YEAR}[-_.]?(?P<month>\d\d)[-_.]?(?P<day>\d\d)(?:_T|[_T -])"
        rf"(?P<hour>\d\d)(?P<mark>[-_.:h])(?P<minute>\d\d)(?:(?P=mark)|m)(?P<second>\d\d){_END}",
        rf"{_YEAR}(?P<mark>[-_]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)[_T -]"
        rf"(?P<hour>\d\d)[-h:]?(?P<minute>\d\d)(?P<second>\d\d)?(?![-.]\d){_END}",
        # SoundTrap writes serial.yymmddHHMMSS.
        r"\d+\.(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)"
        r"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?!\d)",
        # Hand-held recorders write yymmdd_HHMM. TASCAM and Zoom put a counter there, from 0001.
        r"(?<=_)(?P<year>[0-3]\d)(?P<month>\d\d)(?P<day>\d\d)_"
        r"(?P<hour>(?!00)\d\d)(?P<minute>\d\d)(?!\d)",
        rf"(?P<hour>\d\d)(?P<minute>\d\d)-(?P<day>\d\d)(?P<month>\d\d){_YEAR}(?!\d)",
    )
]
_HEX_SECONDS = re.compile(r"(?:00|5[89A-F]|6[\dA-F])[\dA-F]{6}(?=\.\w+$|$)", re.IGNORECASE)
_AFTER_A2O_STAMP = re.compile(r"\d{8}T\d{6}[+-]\d{4}_(.+)_\d+\.\w+")
_CHANNELS = re.compile(r"_+(?:0\+1|_0_|_1_)(?:_\d)?_*$")  # Song Meter 3 writes these.


def start_from_name(name: str) -> datetime | None:
    """Return the start time in a file's name, or None if it has none."""
    for _, stamp in _find_stamps(name):
        return stamp
    # Early AudioMoths count seconds since 1970. All digits is far likelier a serial number.
    if (seconds := _HEX_SECONDS.match(name)) and not seconds[0].strip("0").isdigit():
        return datetime.fromtimestamp(int(seconds[0], 16), UTC)
    return None


def site_from_name(name: str) -> str | None:
    """Return the recorder or the site that a file's name gives beside its time, if any."""
    if observatory := _AFTER_A2O_STAMP.fullmatch(name):
        return observatory[1]
    for found, _ in _find_stamps(name):
        prefix = name[: min(found.start("year"), found.start("hour"))]
        prefix = _CHANNELS.sub("", prefix).strip(" _-.")
        # A lone S marks a start time that an end time follows.
        return prefix if prefix not in ("", "S") else None
    return None


def _find_stamps(name: str) -> Iterator[tuple[re.Match[str], datetime]]:
    """Yield each valid time in a name with its match, trying the patterns in order."""
    for pattern in _STAMPS:
        position = 0
        while found := pattern.search(name, position):
            position = found.start() + 1
            parts = {part: text for part, text in found.groupdict().items() if text}
            if stamp := _parse_stamp(parts):
                yield found, stamp


def _parse_stamp(parts: dict[str, str]) -> datetime | None:
    year, month, day, hour, minute, second = (
        int(parts.get(name, 0)) for name in ("year", "month", "day", "hour", "minute", "second")
    )
    if "am_or_pm" in parts and hour <= 12:
        hour = hour % 12 + (12 if parts["am_or_pm"].upper() == "PM" else 0)
    is_end_of_day = (hour, minute, second) == (24, 0, 0)
    microsecond = int(parts.get("fraction", parts.get("millis", "0")).ljust(6, "0"))
    if year < 100:
        year += 2000
    try:
        stamp = datetime(
            year, month, day, 0 if is_end_of_day else hour, minute, second, microsecond
        )
    except ValueError:
        return None
    if is_end_of_day:
        stamp += timedelta(days=1)
    return stamp.replace(tzinfo=_parse_zone(parts.get("zone")))


def _parse_zone(text: str | None) -> timezone | None:
    if not text:
        return None
    digits = re.sub(r"\D", "", text).ljust(4, "0")
    shift = timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
    return timezone(-shift if "-" in text else shift)
