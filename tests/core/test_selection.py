from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callsift import CallsiftError
from callsift.core.nouns import Recording, RecordingRole, Site
from callsift.core.selection import Hours, Selection, night_of
from callsift.core.units import HOUR, SECOND
from callsift.core.zones import zone_name

# Each is a day before its clocks change.
CHANGES = [
    ("Australia/Sydney", datetime(2024, 4, 5, 12)),
    ("Australia/Lord_Howe", datetime(2024, 10, 4, 12)),
    ("America/Santiago", datetime(2024, 9, 7)),  # at midnight
    ("Europe/London", datetime(2024, 10, 26)),
]


@given(
    st.sampled_from(CHANGES),
    st.integers(0, 36 * 3600),
    st.lists(st.integers(0, 47), min_size=2, max_size=2, unique=True),
)
def test_hours_and_nights_are_those_of_a_wall_clock(change, delay_s, half_hours):
    zone, eve = change
    start, hours = (
        (eve + timedelta(seconds=delay_s)).replace(tzinfo=UTC),
        Hours(*(30 * h for h in half_hours)),
    )
    site = Site("s", timezone=zone)
    recording = Recording(
        1, "", Path(), site, start, False, 1, 30 * HOUR, True, (), RecordingRole.ARCHIVE, None
    )
    stretches = list(Selection(hours=hours).stretches(recording, 30 * HOUR, [12 * 60]))

    edges = [edge + shift for each in stretches for edge in each[:2] for shift in (-1, 0)]
    for at_us in [*range(0, 30 * HOUR, 599 * SECOND), *(e for e in edges if 0 <= e < 30 * HOUR)]:
        wall = (start + timedelta(microseconds=at_us)).astimezone(ZoneInfo(zone))
        after, before = (60 * wall.hour + wall.minute >= edge for edge in hours)
        is_inside = (after and not before) if hours.start < hours.end else (after or not before)
        night = (wall.replace(tzinfo=None) - timedelta(hours=12)).date()
        found = [night_of(local) for begin, end, local in stretches if begin <= at_us < end]
        assert found == [night] * is_inside


@pytest.mark.parametrize(
    "typed", ["18:00-06:00", "18-6", "1800-0600", "6pm - 6AM", "18.00\N{EN DASH}06.00", "18h to 6h"]
)
def test_hours_as_people_type_them(typed):
    assert str(Hours.parse(typed)) == "18:00-06:00"


@pytest.mark.parametrize("typed", ["18", "6-6", "25-3", "18:70-3", "13pm-2am", "dusk-dawn"])
def test_hours_that_are_not(typed):
    with pytest.raises(CallsiftError, match="like 18:00-06:00"):
        Hours.parse(typed)


def test_dates_as_people_type_them():
    assert {Selection.parse(since=d).since for d in ("2024-03-01", "2024/3/1", "20240301")} == {
        date(2024, 3, 1)
    }
    for ambiguous in ("01/03/2024", "2024-02-30", "March"):
        with pytest.raises(CallsiftError, match="like 2024-03-01"):
            Selection.parse(until=ambiguous)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("america/new york ", "America/New_York"),
        ("utc", "UTC"),
        ("+0", "UTC"),
        ("GMT+10", "UTC+10:00"),
        ("\N{MINUS SIGN}03:30", "UTC-03:30"),
        ("9,5", "UTC+09:30"),
    ],
)
def test_zones_as_people_type_them(typed, name):
    assert zone_name(typed) == name


@pytest.mark.parametrize(("typed", "hint"), [("EST", "UTC"), ("Perth", "mean Australia/Perth")])
def test_zones_that_could_be_anywhere(typed, hint):
    with pytest.raises(CallsiftError, match=hint):
        zone_name(typed)
