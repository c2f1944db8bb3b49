"""Time zones, by the names that people give them."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from callsift.core.errors import CallsiftError
from callsift.core.text import fold

_OFFSET = re.compile(r"(?:utc|gmt)?([+-]?)(\d\d?)(?::?([0-5]\d)|[.,](0|5|75))?")


def zone_name(typed: str) -> str:
    """Return the stored form of a typed time zone, like Australia/Brisbane, UTC or UTC+10:00."""
    wanted = fold(typed)
    if wanted in ("utc", "gmt", "z"):
        return "UTC"
    if offset := _OFFSET.fullmatch(wanted.replace(" ", "")):
        sign, hours, minutes, fraction = offset.groups("0")
        shift = timedelta(hours=float(f"{hours}.{fraction}"), minutes=int(minutes))
        if shift <= timedelta(hours=14):
            return str(timezone(-shift if sign == "-" else shift))
    wanted = wanted.replace(" ", "_")
    if name := _places().get(wanted):
        return name
    cities = sorted(place for place in _places() if place.endswith(f"/{wanted}"))
    close = cities or get_close_matches(wanted, _places(), 1, cutoff=0.8)
    hint = f"Did you mean {_places()[close[0]]}? " if close else ""
    raise CallsiftError(
        f"'{typed}' is not a time zone. {hint}Write it like Australia/Brisbane, or like UTC+10."
    )


@cache
def zone(name: str) -> tzinfo:
    """Return the time zone for a name that came from `zone_name`."""
    if name == "UTC":
        return UTC
    if name.startswith("UTC"):
        shift = timedelta(hours=int(name[4:6]), minutes=int(name[7:]))
        return timezone(-shift if name[3] == "-" else shift)
    return ZoneInfo(name)


@cache
def _places() -> dict[str, str]:
    # Abbreviations are left out, because EST is in both America and Australia.
    return {name.lower(): name for name in available_timezones() if "/" in name}
