"""Results as DataFrames, against the exports and report tables that they match."""

import pandas as pd
import pytest

from callsift import CallsiftError, Workspace
from callsift.demo.survey import TARGET
from scripts.answering import answer, by_truth
from scripts.demo_report import add_others
from tests.helpers import noise, write


@pytest.fixture
def run(surveyed, survey):
    surveyed.import_sites(survey.sites)

    def run(*names, limit=999, **options):
        name = surveyed.plan(*(names or [TARGET]), **options).name
        answer(surveyed, name, by_truth(survey.truth), limit=limit)

    return run


def assert_same(frame, path):
    assert len(frame)
    pd.testing.assert_frame_equal(frame, pd.read_csv(path), check_dtype=False)


def test_detections_are_those_of_the_exports(surveyed, run, tmp_path):
    run(limit=12)
    options = {"threshold": 0.3, "site": ["creek", "swamp"]}
    frame = surveyed.detections(TARGET, **options)
    surveyed.export("detections", TARGET, out=tmp_path / "d.parquet", **options)
    surveyed.export("detections", TARGET, out=tmp_path / "d.csv", **options)
    pd.testing.assert_frame_equal(frame, pd.read_parquet(tmp_path / "d.parquet"))
    assert str(frame["time"].dt.tz) == "Australia/Brisbane"
    as_text = frame.assign(time=frame["time"].map(pd.Timestamp.isoformat))
    assert_same(as_text.fillna(float("nan")), tmp_path / "d.csv")
    assert surveyed.detections(TARGET, site="ridge", confirmed=True).dtypes.equals(frame.dtypes)


@pytest.mark.parametrize(
    ("zones", "expected"),
    [
        ([None, None], ["2024-03-01T18:00:00", "2024-03-01T18:00:00"]),
        (["UTC+10", None], ["2024-03-01T18:00:00", "2024-03-01T18:00:00"]),
        (["UTC+10", "UTC+10"], ["2024-03-01T18:00:00+10:00", "2024-03-01T18:00:00+10:00"]),
        (["UTC+10", "UTC-5"], ["2024-03-01T08:00:00+00:00", "2024-03-01T23:00:00+00:00"]),
    ],
)
def test_times_have_the_one_zone_that_is_right_for_all(
    workspace, tmp_path, monkeypatch, zones, expected
):
    monkeypatch.setenv("PYARROW_IGNORE_TIMEZONE", "1")
    files = [write(tmp_path / f"{n}/20240301_180000.wav", noise(3, seed=n)) for n in range(2)]
    for file, zone in zip(files, zones, strict=True):
        workspace.embed(file, model="spectral", timezone=zone)
    workspace.add("call", files[0])
    workspace.import_labels(
        pd.DataFrame({"file": files, "start_s": 0, "end_s": 3, "label": "call"})
    )
    assert [time.isoformat() for time in workspace.detections("call")["time"]] == expected


def test_labels_come_back_whole(surveyed, survey, run, tmp_path):
    run(limit=20)
    row = surveyed.labels(TARGET).head(1)
    surveyed.import_labels(row.assign(hearing=2, note="heard again"))
    frame = surveyed.labels(TARGET)
    surveyed.export("labels", TARGET, out=tmp_path / "l.csv")
    assert list(frame) == list(pd.read_csv(tmp_path / "l.csv"))
    assert (len(frame), str(frame["given_at"].dt.tz), frame["hearing"].max()) == (21, "UTC", 2)
    with Workspace(tmp_path / "other") as other:
        other.embed(survey.recordings, model="spectral")
        other.add(TARGET, survey.example)
        assert other.import_labels(frame).new == 21
        pd.testing.assert_frame_equal(other.labels(TARGET), frame)


def test_a_frame_is_read_as_its_table_would_be(surveyed, survey, monkeypatch):
    monkeypatch.chdir(survey.folder)
    frame = pd.read_csv(survey.truth).query("label == @TARGET").head(3)
    with pytest.raises(CallsiftError, match=r"needs the columns .* It has 'file', 'label'"):
        surveyed.import_labels(frame[["file", "label"]])
    with pytest.raises(CallsiftError, match=r"DataFrame, line 3: 'soon'.* is not a number"):
        surveyed.import_labels(frame.assign(start_s=[0, "soon", 0]))
    result = surveyed.import_labels(frame.assign(verdict=[True, False, None]).set_index("file"))
    assert (result.positives, result.negatives, result.unreviewed) == (1, 1, 1)


def test_accuracy_and_occurrence_are_the_reports_tables(surveyed, run, tmp_path, caplog):
    run(limit=10)
    with pytest.raises(CallsiftError, match=r"workspace.label\('reed_piper', plan='audit'\)"):
        surveyed.accuracy(TARGET)
    assert "share" not in surveyed.occurrence(TARGET)
    run(plan="audit", size=60)
    run(plan="best", per="site,night")
    folder = surveyed.report(TARGET, out=tmp_path / "r.html")
    curve = surveyed.accuracy(TARGET)
    assert_same(curve, folder / f"{TARGET}-audit-precision-recall.csv")
    assert f"export with `round={curve.attrs['round']}`" in caplog.text
    assert_same(surveyed.occurrence(TARGET), folder / f"{TARGET}-sites.csv")


def test_richness_is_the_reports_tables(surveyed, survey, run, tmp_path):
    add_others(surveyed, survey)
    run(*surveyed.targets(), plan="best", per="site,month")
    folder = surveyed.report(*surveyed.targets(), out=tmp_path / "r.html")
    for unit in ("site", "region", "month"):
        assert_same(surveyed.richness(per=unit), folder / f"richness-by-{unit}.csv")
