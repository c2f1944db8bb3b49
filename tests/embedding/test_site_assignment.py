"""Sites, local time and the filters that depend on them."""

from itertools import count

import openpyxl
import pytest

from callsift import CallsiftError
from callsift.core.nouns import Site
from tests.helpers import noise, rows_of, shared, write

_seeds = count()


@pytest.fixture
def embed(workspace, tmp_path):
    def embed(*names, under="", **choices):
        for name in names:
            write(tmp_path / "audio" / name, noise(6, 8000, next(_seeds)), 8000)
        return workspace.embed(tmp_path / "audio" / under, model="spectral", **choices)

    return embed


def sites(workspace):
    return [each.site for each in workspace.recordings()]


def starts(workspace):
    return [each.start and each.start.isoformat() for each in workspace.recordings()]


def test_every_sample_gives_its_expected_answer(workspace):
    folder = shared("formats")
    result = workspace.embed(folder, model="spectral")
    assert [path.suffix for path in result.unreadable] == [".wac"]
    assert not result.damaged
    listed = {each.file: each for each in workspace.recordings()}
    expected = [row for row in rows_of((folder / "expected.csv").read_text()) if row["encoding"]]
    assert len(listed) == len(expected)
    for row in expected:
        found = listed[folder / row["file"]]
        assert (found.start.isoformat() if found.start else "") == row["start_time"].replace(
            "Z", "+00:00"
        )
        assert (str(found.sample_rate or ""), str(found.duration_s or "")) == (
            row["sample_rate"],
            row["duration_s"],
        )


def test_a_flat_folder_goes_by_prefix_and_then_by_its_own_name(workspace, embed):
    embed("20240301_000000.wav", "S4A1_20240301_000000.wav", "s4a1_20240302_000000.wav")
    assert sites(workspace) == ["audio", "S4A1", "S4A1"]


def test_a_card_embedded_later_joins_the_site_of_its_folder(workspace, embed):
    embed("dam/card 1/a.wav")
    embed("dam/card 2/Data/b.wav", under="dam/card 2")
    assert sites(workspace) == ["dam", "dam"]


@pytest.mark.parametrize(
    "pattern", ["*/{site}/*", "*/{site}", "{site}-*", "^([a-z]+)-", r"\d/(?P<site>\w+)/"]
)
def test_sites_are_corrected_without_embedding_again(workspace, embed, pattern):
    embed("2023/dam/dam-1.wav", "2024/dam/dam-2.wav", "2024/hill/hill-1.wav", timezone="Asia/Tokyo")
    assert sites(workspace) == ["2023", "2024", "2024"]
    assert embed(site_pattern=pattern).segments == 0
    embed("2025/pond/pond-1.wav")
    assert sites(workspace) == ["dam", "dam", "hill", "pond"]
    assert [site.timezone for site in workspace.sites()] == ["Asia/Tokyo", "Asia/Tokyo", None]
    embed(under="2024/hill", site="ridge")
    assert sites(workspace) == ["dam", "dam", "ridge", "pond"]


def test_a_pattern_that_fits_nothing_changes_nothing(workspace, embed):
    embed("dam/a.wav")
    for pattern, cause in (
        ("{site}_x_*", "fits no file, such as dam/a.wav"),
        ("*_(", "not a regular"),
    ):
        with pytest.raises(CallsiftError, match=cause):
            embed(site_pattern=pattern)
    assert sites(workspace) == ["dam"]


def test_local_time_is_known_or_refused(workspace, embed, tmp_path):
    embed("a/20240101_090000Z.wav", "a/20240701_090000Z.wav", "b/20240101_090000.wav")
    workspace.add("call", tmp_path / "audio/b/20240101_090000.wav")
    assert starts(workspace)[1:] == ["2024-07-01T09:00:00+00:00", "2024-01-01T09:00:00"]
    assert len(workspace.search("call", site="B", hours="9-10")) == 2
    with pytest.raises(CallsiftError, match=r"site 'a'.*timezone="):
        workspace.search("call", hours="18-6")
    with pytest.raises(CallsiftError, match="timezone="):
        embed(hours="18-6")

    embed(timezone="Australia/Sydney")
    assert starts(workspace) == [
        "2024-01-01T20:00:00+11:00",
        "2024-07-01T19:00:00+10:00",
        "2024-01-01T09:00:00+11:00",
    ]
    assert {match.site for match in workspace.search("call", hours="18-6")} == {"a"}
    embed(clock="utc")
    embed("b/20240102_090000.wav")
    assert starts(workspace)[2:] == ["2024-01-01T20:00:00+11:00", "2024-01-02T20:00:00+11:00"]
    embed(clock="local")
    assert starts(workspace)[3] == "2024-01-02T09:00:00+11:00"


def test_filters_go_by_segment_and_count_what_has_no_time(workspace, embed, tmp_path, caplog):
    embed(
        "a/20240301_235957.wav",
        "a/x.wav",
        "b/20000101_000500.wav",
        "b/20000109_200000.wav",
        "c/20000601_200000.wav",
    )
    workspace.add("call", tmp_path / "audio/a/x.wav")
    (tmp_path / "sites.csv").write_text("site,region\nA,North\nb,north\nc,South\n")
    workspace.import_sites(tmp_path / "sites.csv")

    def found(**where):
        return sorted((match.site, match.start_s) for match in workspace.search("call", **where))

    assert found(since="2024-03-02") == [("a", 3)]
    assert "lack of a start time: 3 recordings" in caplog.text
    assert found(until="2024-03-01", hours="19:00-06:00") == [("a", 0), ("c", 0), ("c", 3)]
    assert len(found(region="NORTH")) == 8
    assert found(region="south", site=["a", "c"]) == [("c", 0), ("c", 3)]
    assert [each.unset_clock for each in workspace.sites()] == [0, 2, 0]
    with pytest.raises(CallsiftError, match="Choose from 'a', 'b', 'c'"):
        found(site="d")


DAM = Site("Dam é", -27.47, 153.025, "Australia/Brisbane", "North, wet")


@pytest.mark.parametrize(
    "text",
    [
        "site,latitude,longitude,timezone,region\n"
        'Dam é,-27.47,153.025,Australia/Brisbane,"North, wet"',
        "\ufeffSurvey 2024\r\n\r\nRegion;Site Name;Lat;Long;Time zone\r\n;;;;\r\n"
        "North, wet;Dam é;\N{MINUS SIGN}27,47;153,025;australia/brisbane\r\nChecked in May\r\n",
        "SITE\tLAT\tLON\tTZ\tREGION\nDam é\t27.47° S\t153º1'30\"E\tAustralia/Brisbane\tNorth, wet",
    ],
)
def test_a_sites_table_as_people_save_it(workspace, tmp_path, text):
    (tmp_path / "sites.csv").write_bytes(text.encode())
    assert workspace.import_sites(tmp_path / "sites.csv") == [DAM]


def test_columns_that_were_not_understood_are_named(workspace, tmp_path, caplog):
    (tmp_path / "sites.csv").write_text("site,Latitude (S),GPS east,region,\na,19.3,146.7,North,")
    assert workspace.import_sites(tmp_path / "sites.csv") == [Site("a", region="North")]
    assert "not read: 'Latitude (S)', 'GPS east'." in caplog.text


def test_a_recording_in_two_formats_is_pointed_out(workspace, tmp_path, caplog):
    write(tmp_path / "audio/a.WAV", noise(3))
    write(tmp_path / "audio/a.flac", noise(3), codec="flac")
    workspace.embed(tmp_path / "audio", model="spectral")
    assert "a.WAV and a.flac" in caplog.text


def test_a_sites_workbook(workspace, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (
        ["Sites"],
        [],
        ["Site", "Latitude", "Longitude"],
        [12, -27.47, "153.025"],
        [13, 95, 1],
    ):
        sheet.append(row)
    book.save(tmp_path / "sites.xlsx")
    with pytest.raises(CallsiftError, match="line 5: '95' is not a latitude"):
        workspace.import_sites(tmp_path / "sites.xlsx")
    sheet.delete_rows(5)
    book.save(tmp_path / "sites.xlsx")
    assert workspace.import_sites(tmp_path / "sites.xlsx") == [Site("12", -27.47, 153.025)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,153,-27,", "'153' is not a latitude"),
        ("b,27 E,153,", "'27 E' is not a latitude"),
        ("b,34.6 S,58.4 O,", "'58.4 O'"),
        ("b,-27,,", "both a latitude and a longitude"),
        ("b,1,2,AEST", "not a time zone"),
        ("A,1,3,", "listed above with other values"),
        ("b,-27,47,153,02", "more values than the header"),
    ],
)
def test_a_bad_site_is_named_and_none_is_imported(workspace, tmp_path, row, cause):
    (tmp_path / "sites.csv").write_text(f"site,lat,lon,timezone\na,1,2,\n{row}\n")
    with pytest.raises(CallsiftError, match=f"sites.csv, line 3: .*{cause}"):
        workspace.import_sites(tmp_path / "sites.csv")
    assert not workspace.exists()
