import struct
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callsift.audio.headers import recording_start
from callsift.audio.names import site_from_name, start_from_name
from tests.helpers import noise, rows_of, shared, write

MOMENTS = st.datetimes(datetime(2001, 1, 1), datetime(2039, 1, 1)).map(
    lambda moment: moment.replace(microsecond=0)
)
OFFSETS = st.sampled_from([-9.5, -4, 0, 5.75, 10, 13]).map(lambda h: timezone(timedelta(hours=h)))
CONVENTIONS = {
    "%Y%m%d_%H%M%S.WAV": None,
    "%Y%m%d_%H%M%ST.WAV": None,
    "24F3190160374BA5_%Y%m%d_%H%M%S.WAV": "24F3190160374BA5",
    "Rail_Pond-%Y%m%d_%H%M%S.wav": "Rail_Pond",
    "2MM01234_%Y%m%d_%H%M%S.wav": "2MM01234",
    "SM301234_0+1_%Y%m%d$%H%M%S.wav": "SM301234",
    "A-6-7_0+1_0_%Y%m%d_%H%M%S.wav": "A-6-7",
    "%Y%m%d_%H%M%S_REC [-27.1 152.2].flac": None,
    "%Y%m%d_%H%M%S_-12.5+130.25.flac": None,
    "park_1192_333354_%Y%m%d_%H%M%S_30_0.wav": "park_1192_333354",
    "20181204.%y%m%d%H%M%S.wav": "20181204",
    "%Y-%m-%d_%H-%M-%S (1).wav": None,
    "55001_%Y-%m-%d_T%H-%M-%S.wav": "55001",
    "Dam 2 %Y-%m-%d %H.%M.%S.mp3": "Dam 2",
    "HB-1_%Y%m%d_%H%M%S%z.WAV": "HB-1",
    "-0000001_%Y%m%dT%H%M%S%z_Rec.flac": "0000001",
    "S%Y%m%dT%H%M%S.000000%z_E20390101T000000.967555+1000_-12.3+78.9.wav": None,
    "%Y%m%dT%H%M%S%z_Range-Dry-B_1088507.flac": "Range-Dry-B",
    "SwiftOne_%Y%m%d_%H%M%S_%z.wav": "SwiftOne",
}


def iso(stamp):
    return stamp and stamp.isoformat()


@pytest.mark.parametrize(("convention", "site"), CONVENTIONS.items())
@given(moment=MOMENTS, offset=OFFSETS)
def test_every_recorders_names(convention, site, moment, offset):
    moment = moment.replace(tzinfo=offset if "%z" in convention else None)
    name = moment.strftime(convention)
    assert (iso(start_from_name(name)), site_from_name(name)) == (iso(moment), site)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("5E000A00.WAV", "2019-12-23T00:27:44+00:00"),
        ("202103 4T095935+1000_REC.flac", "2021-03-04T09:59:35+10:00"),
        ("S1-AMAR1.20200102T030405Z.wav", "2020-01-02T03:04:05+00:00"),
        ("A_20200102_030405_250.wav", "2020-01-02T03:04:05.250000"),
        ("A 2020-01-02 09.04.05 PM.wav", "2020-01-02T21:04:05"),
        ("A_20200102_120405am.wav", "2020-01-02T00:04:05"),
        ("A_20200102_030405_UTC.wav", "2020-01-02T03:04:05+00:00"),
        ("A_20200102_030405-01.wav", "2020-01-02T03:04:05"),
        ("A_20200102_0304.wav", "2020-01-02T03:04:00"),
        *[(name, None) for name in ("61234567.wav", "20200102.wav", "20201302_030405.wav")],
        *[(name, None) for name in ("TASCAM_200102_0012.wav", "sel.01.ch01.201101.153859.04..wav")],
    ],
)
def test_particular_names(name, start):
    assert iso(start_from_name(name)) == start


@given(st.text("0123456789_-+T.$ :ZAF", max_size=40))
def test_no_name_is_an_error(name):
    assert start_from_name(name) or not site_from_name(name)


def test_names_from_the_field():
    for row in rows_of(
        shared("formats/filenames/FileNameParsingFixtures.csv").read_text("utf-8-sig")
    ):
        stated = (row["ExpectedDateTime"] + row["ExpectedTzOffset"]).replace("01T24", "02T00")
        expected = datetime.fromisoformat(stated) if stated else None
        assert iso(start_from_name(row["Filename"])) == iso(expected), row["Filename"]


@pytest.mark.parametrize(
    ("zone", "offset"),
    [("", "+00:00"), (" (UTC)", "+00:00"), (" (UTC-5)", "-05:00"), (" (UTC+10:30)", "+10:30")],
)
def test_audiomoth_comments_come_before_the_name(tmp_path, zone, offset):
    path = write(tmp_path / "20190101_000000.WAV", noise(1), container="wav")
    comment = f"Recorded at 21:30:05 04/03/2021{zone} by AudioMoth 0123 at medium gain."
    assert iso(recording_start(path, {"comment": comment})) == f"2021-03-04T21:30:05{offset}"


@pytest.mark.parametrize(
    ("kind", "content", "start"),
    [
        (b"guan", b"GUANO|Version: 1.0\nTimestamp: 2021-03-04T21:30:05-6:00\n", "-06:00"),
        (b"guan", b"GUANO|Version:1.0\r\nTimestamp:2021-03-04 21:30:05\r\n\0", "+09:00"),
        (b"guan", b"Timestamp: 1970-01-01T00:02:00Z", "+09:00"),
        (b"guan", b"Timestamp: soon", "+09:00"),
        (b"wamd", b"\0\0\2\0\0\0\1\0\5\0\x19\0\0\0002021-03-04 21:30:05+01:00", "+01:00"),
    ],
)
def test_chunks_after_the_audio(tmp_path, kind, content, start):
    path = write(tmp_path / "20210304_213005+0900.wav", noise(1))
    path.write_bytes(path.read_bytes() + struct.pack("<4sI", kind, len(content)) + content)
    assert iso(recording_start(path, {})) == f"2021-03-04T21:30:05{start}"
