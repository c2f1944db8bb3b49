"""A table of sites: position, time zone and region."""

import re
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Site
from callsift.core.text import checked_name, fold, normalised
from callsift.core.zones import zone_name
from callsift.formats import tables
from callsift.formats.tables import BadRowError, Row

_SITE = ("site", "sitename", "siteid", "sitecode", "station", "location", "name")
_UNITS = ("", "dd", "deg", "degrees", "decimaldegrees", "wgs84")
_LATITUDE = (*(name + unit for name in ("latitude", "lat") for unit in _UNITS), "decimallatitude")
_LONGITUDE = (
    *(name + unit for name in ("longitude", "lon", "long", "lng") for unit in _UNITS),
    "decimallongitude",
)
_ZONE = ("timezone", "tz", "utcoffset")
_REGION = ("region",)
_PART = r"(\d{1,3}(?:\.\d+)?)"
_DEGREES = re.compile(
    rf"([-+NSEW]?) ?{_PART}(?:[° ]+(?:{_PART}['\u2032\u2019 ]*(?:{_PART}\W*)?)?)?([NSEW]?)"
)


def read(path: Path) -> list[Site]:
    """Return the sites that a table describes, each once."""
    details = {*_LATITUDE, *_LONGITUDE, *_ZONE, *_REGION}
    table = tables.read(path, lambda header: bool(header & set(_SITE) and header & details))
    if not table:
        raise CallsiftError(
            f"{path} has no header row that callsift knows. It needs a 'site' column, and any of "
            "'latitude', 'longitude', 'timezone' and 'region'."
        )
    columns = [table.column(*names) for names in (_SITE, _LATITUDE, _LONGITUDE, _ZONE, _REGION)]
    table.announce_unread(columns)
    sites: dict[str, Site] = {}
    for row in table.rows():
        if len(row.cells) == 1 or not any(map(row.optional, columns[1:])):
            continue  # This is a note under the table, or a site with no details.
        site = _site(row, *columns)
        if sites.setdefault(fold(site.name), site) != site:
            raise row.error(f"'{site.name}' is listed above with other values. Keep one row.")
    if not sites:
        raise CallsiftError(f"{path} has no sites under its header.")
    return list(sites.values())


def _site(
    row: Row,
    name_column: int | None,
    latitude_column: int | None,
    longitude_column: int | None,
    zone_column: int | None,
    region_column: int | None,
) -> Site:
    latitude = _degrees(row, latitude_column, "NS", 90)
    longitude = _degrees(row, longitude_column, "EW", 180)
    if (latitude is None) != (longitude is None):
        raise row.error("it needs both a latitude and a longitude, or neither.")
    try:
        timezone, region = row.optional(zone_column), row.optional(region_column)
        return Site(
            name=checked_name(row.text(name_column), "site"),
            latitude=latitude,
            longitude=longitude,
            timezone=timezone and zone_name(timezone),
            region=region and checked_name(region, "region"),
        )
    except CallsiftError as error:
        raise BadRowError(row.table.path, row.line, str(error)) from None


def _degrees(row: Row, column: int | None, poles: str, most: int) -> float | None:
    """Parse a coordinate like -27.47, -27,47, 27.47 S or 27°28'12"S. A blank gives None.

    Args:
        row, column: The cell to read.
        poles: The letters of the positive and the negative side, "NS" or "EW".
        most: The largest size allowed, in degrees.
    """
    if not (typed := row.optional(column)):
        return None
    # An o may stand for °, but not at the end, where it is west in Spanish and east in German.
    text = normalised(re.sub(r"º|o(?= ?[\dNSEW])", "°", typed))
    found = _DEGREES.fullmatch(text.replace(",", ".").upper())
    if not found:
        value = row.number(column)
    else:
        before, degrees, minutes, seconds, after = found.groups("")
        sides = {before, after} - {""}
        value = float(degrees) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
        if sides & {"-", poles[1]}:
            value = -value
        if sides - {"+", "-", *poles} or max(float(minutes or 0), float(seconds or 0)) >= 60:
            value = float("inf")
    if not abs(value) <= most:
        kind = "latitude" if most == 90 else "longitude"
        raise row.error(f"'{typed}' is not a {kind}. Give degrees from -{most} to {most}.")
    return value
