"""Reports on the demo's survey, whose truth is known."""

import json
import statistics
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import httpx
import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from callsift import CallsiftError
from callsift.demo.survey import TARGET
from callsift.learning.plans import audit
from callsift.reporting.document import Section, Table
from callsift.reporting.page import write as write_page
from scripts.annotator import Annotator, eventually
from scripts.answering import answer, by_truth
from scripts.demo_report import OTHERS, add_others
from tests.answering import negative, work
from tests.browser import chromium
from tests.helpers import callsift, noise, rows_of, write


@pytest.fixture
def run(surveyed, survey):
    surveyed.import_sites(survey.sites)

    def run(*names, judge=None, limit=999, **choices):
        name = surveyed.plan(*(names or [TARGET]), **choices).name
        return answer(surveyed, name, judge or by_truth(survey.truth), limit=limit)

    return run


@pytest.fixture
def report(surveyed, tmp_path):
    """Returns the page, and its tables by name."""

    def report(*names, **choices):
        folder = surveyed.report(*(names or [TARGET]), out=tmp_path / "r.html", **choices)
        tables = {path.stem: rows_of(path.read_text("utf-8")) for path in folder.glob("*.csv")}
        return (tmp_path / "r.html").read_text("utf-8"), {
            k.removeprefix(f"{TARGET}-"): v for k, v in tables.items()
        }

    return report


def true_nights(survey):
    """By label and site."""
    nights = defaultdict(set)
    for row in rows_of(survey.truth.read_text()):
        start = datetime.strptime(row["file"][-19:-4], "%Y%m%d_%H%M%S")
        nights[row["label"], row["file"].split("/")[1]].add((start - timedelta(hours=12)).date())
    return nights


def test_with_no_data_it_says_what_to_run(report):
    page, tables = report()
    for remedy in (
        "--plan audit",
        "--plan best --per site,night",
        "import sites",
        f"label {TARGET}<",
    ):
        assert remedy in page
    assert {row["presence"] for row in tables["sites"]} == {"not checked"}
    assert tables.keys() == {"sites", "targets"}


def test_the_site_table_is_the_truth(surveyed, survey, run, report):
    run(limit=30)
    run(plan="best", per="site,night", top=2)
    _, tables = report()
    nights = true_nights(survey)
    for row in tables["sites"]:
        count = len(nights[TARGET, row["site"]])
        assert (row["nights checked"], row["nights with a detection"]) == ("4", str(count))
        assert (float(row["share"]), row["presence"]) == (
            count / 4,
            "found" if count else "checked, not found",
        )
    predicted = [
        m
        for m in surveyed.search(TARGET, top=999)
        if m.label == "positive" or (m.confidence >= 0.5 and m.label != "negative")
    ]
    activity = tables["predicted-activity"]
    assert {float(row["hours recorded"]) for row in activity} == {4 / 60}
    assert sum(int(row["detected segments"]) for row in activity if row["hour"] == "21") == sum(
        m.time.hour == 21 for m in predicted
    )

    splits = defaultdict(list)
    for row in tables["split-scores"]:
        splits[row["split"]].append((int(row["positive"]), float(row["classifier"])))
    mean = statistics.mean(
        average_precision_score(*zip(*rows, strict=True)) for rows in splits.values()
    )
    assert float(tables["split-average-precision"][2]["mean"]) == pytest.approx(mean)
    sizes = defaultdict(set)  # a night is tested whole or not at all
    for (_, block), count in Counter(
        (r["split"], r["block"]) for r in tables["split-scores"]
    ).items():
        sizes[block].add(count)
    assert all(len(counts) == 1 for counts in sizes.values())


def test_the_richness_tables_are_the_truth(surveyed, survey, run, report):
    add_others(surveyed, survey)
    surveyed.add("piper alarm", f"{survey.example}@0.2")
    for name in (TARGET, "piper alarm"):
        surveyed.describe(name, taxon="Calamus tibicen", group="birds")
    names, truth = surveyed.targets(), by_truth(survey.truth)
    run(
        *names,
        plan="best",
        per="site,month,example",
        top=5,
        judge=lambda name, *place: truth(name.replace("piper alarm", TARGET), *place),
    )
    _, tables = report(*names)

    nights, groups = true_nights(survey), {TARGET: "birds", **OTHERS}

    def richness(site, group):
        return sum(
            bool(nights[name, site]) for name, its in groups.items() if group in (its, "all")
        )

    assert len(tables["richness-by-site"]) == 4 * 4
    for row in tables["richness-by-site"]:
        assert (int(row["taxa found"]), row["taxa not checked"]) == (
            richness(row["site"], row["group"]),
            "0",
        )
    upland = next(
        r for r in tables["richness-by-region"] if (r["region"], r["group"]) == ("upland", "all")
    )
    counts = [richness(site, "all") for site in ("creek", "ridge")]
    assert (float(upland["mean"]), float(upland["SE"])) == pytest.approx(
        (np.mean(counts), statistics.stdev(counts) / 2**0.5)
    )
    assert [row["taxa found"] for row in tables["richness-by-month"]] == ["2", "1", "1", "4"]
    assert tables["species-by-site"][0]["ridge"] == "checked, not found"


def test_not_recorded_not_checked_and_not_found_differ(surveyed, tmp_path, run, report):
    write(tmp_path / "more/hill/20241109_210000.wav", noise(6))
    surveyed.embed(tmp_path / "more")
    (tmp_path / "s.csv").write_text("site,lat,lon\nplanned,-19.3,146.7")
    surveyed.import_sites(tmp_path / "s.csv")
    worst = surveyed.search(TARGET, site="ridge", top=999)[-1]
    (tmp_path / "l.csv").write_text(
        f"file,start_s,end_s,label\n{worst.file},{worst.start_s},{worst.end_s},{TARGET}"
    )
    surveyed.import_labels(tmp_path / "l.csv")  # incidental
    choices = {
        "plan": "best",
        "per": "site,night",
        "site": ["ridge", "hill"],
        "since": "2024-11-04",
        "metric": "centred",
    }
    asked = run(
        judge=lambda _, file, *place: "unsure" if "hill" in str(file) else "negative", **choices
    )

    rows = {row["site"]: row for row in report()[1]["sites"]}
    assert [rows[site]["presence"] for site in ("creek", "hill", "planned")] == [
        "not checked",
        "not checked",
        "not recorded",
    ]
    assert (rows["hill"]["nights recorded"], rows["hill"]["share"]) == ("1", "")
    assert (len(asked), rows["ridge"]["presence"], rows["ridge"]["incidental positives"]) == (
        5,
        "checked, not found",
        "1",
    )

    surveyed.export("history", TARGET, out=tmp_path / "h.csv")
    hill, ridge = rows_of((tmp_path / "h.csv").read_text())
    assert [ridge[f"y.{n}"] for n in range(1, 7)] == ["0"] * 4 + ["NA"] * 2
    assert [(hill[f"y.{n}"], float(hill[f"hours.{n}"])) for n in (5, 6)] == [
        ("NA", 0),
        ("NA", 0.001667),
    ]
    surveyed.export("geojson", TARGET, out=tmp_path / "g.geojson")
    features = {
        f["properties"]["site"]: f
        for f in json.loads((tmp_path / "g.geojson").read_text())["features"]
    }
    assert {site: f["properties"]["presence"] for site, f in features.items()} == {
        s: r["presence"] for s, r in rows.items()
    }
    assert features["planned"]["geometry"]["coordinates"] == [146.7, -19.3]

    surveyed.close_campaign("best-1")
    assert "From best-1" in report()[0]
    surveyed.plan(TARGET, name="best-1", **choices)
    with pytest.raises(CallsiftError, match="not an audit"):
        report(audit="best-1")
    run(plan="best", per="site")
    assert "--campaign best-2" in report()[0]
    assert "From best-1" in report(campaign="best-1")[0]
    with pytest.raises(CallsiftError, match="not a `best` campaign"):
        report(campaign=surveyed.plan(TARGET).name)


def test_what_a_survey_left_out_is_said(surveyed, survey, tmp_path, run, report):
    write(tmp_path / "more/hill/no time.wav", noise(6))
    surveyed.embed(tmp_path / "more")
    run(plan="best", per="site,night")
    surveyed.add("alarm", f"{survey.example}@0.2")
    page, tables = report(TARGET, "alarm")
    hill = next(row for row in tables["sites"] if row["site"] == "hill")
    assert (hill["presence"], hill["nights recorded"]) == ("not checked", "")
    assert "lack of a start time: 1 recording, at &#39;hill&#39;" in page
    assert "did not ask about them: &#39;alarm&#39;" in page


def test_a_long_table_is_beside_the_page_and_not_in_it(tmp_path):
    table = Table("scores", "Scores.", ["score"], [[0.123456789]] * 50_000, shown=False)
    folder = write_page(tmp_path / "r.html", "owl", [Section("Scores", "owl", [table])])
    assert len(rows_of((folder / "owl-scores.csv").read_text())) == 50_000
    assert "owl-scores.csv" in (text := (tmp_path / "r.html").read_text("utf-8"))
    assert len(text) < 10_000


def test_a_name_that_promises_another_format_is_refused(surveyed, tmp_path):
    with pytest.raises(CallsiftError, match=r"cannot be written as \.pdf.* \.html"):
        surveyed.report(TARGET, out=tmp_path / "r.pdf")
    with pytest.raises(CallsiftError, match=r"cannot be written as \.xlsx.* \.csv"):
        surveyed.export("labels", TARGET, out=tmp_path / "labels.xlsx")


@pytest.mark.parametrize("metric", [None, "euclidean"])
def test_an_audit_judges_the_scorer_that_it_froze(
    surveyed, survey, run, report, metric, monkeypatch
):
    monkeypatch.setattr(audit, "_EXACT_RANKS", 100)
    run(limit=8)
    frozen, truth = surveyed.search(TARGET, top=999, metric=metric), by_truth(survey.truth)
    run(plan="audit", size=150, metric=metric, limit=5)
    assert "needs more verdicts" in report()[0]
    doubts = iter(["unsure"] * 3)

    def doubts_three_calls(*clip):
        return next(doubts, "positive") if truth(*clip) == "positive" else "negative"

    run(plan="audit", size=150, metric=metric, judge=doubts_three_calls)
    page, tables = report()

    design = tables["audit-design"]
    assert (design[0]["segments"], sum(int(row["segments"]) for row in design)) == ("8", 640)
    assert sum(int(row["labelled"]) for row in design[1:]) == 150
    scores = {(match.file.name, match.start_s): match.score for match in frozen}
    for row in tables["audit-clips"]:
        expected = scores[row["file"], float(row["start_s"])]
        assert float(row["score"]) == pytest.approx(expected, abs=1e-5)
    hits = np.array([truth(TARGET, m.file, m.start_s, m.end_s) == "positive" for m in frozen])
    everywhere = tables["audit-totals"][-2]
    assert int(everywhere["95% from"]) <= hits.sum() <= int(everywhere["to"])
    left_out, _, positive = (int(row["target segments"]) for row in tables["audit-unsure"])
    unsure = [float(row["weight"]) for row in tables["audit-clips"] if row["label"] == "unsure"]
    assert len(unsure) == 3
    assert positive - left_out == pytest.approx(sum(unsure), abs=1)
    assert ("export with --round 8" in page) == (metric is None)


def test_an_earlier_round_gives_the_earlier_report(surveyed, run, report):
    run(limit=20)
    run(limit=1, judge=lambda *_: "unsure")
    earlier = report()
    number = surveyed.target(TARGET).round
    run(limit=10)
    assert report() != earlier
    assert report(round=number) == earlier


def test_it_opens_offline_and_names_stay_text(surveyed, run, tmp_path):
    run(limit=25)
    run(plan="best", per="site,night")
    name = "=<script>window.ran=1</script> $\\frac{a}$ 蛙/.."
    surveyed.rename(TARGET, name)
    done = callsift("-w", surveyed.path, "report", name, "--out", tmp_path / "out/r.html")
    assert (done.returncode, len(done.stderr.splitlines())) == (0, 1)
    files = list((tmp_path / "out/r_files").iterdir())
    assert (
        {f.stem for f in files if f.suffix == ".png"}
        == {f.stem for f in files if f.suffix == ".svg"}
        != set()
    )
    assert (
        rows_of((tmp_path / "out/r_files/targets.csv").read_text("utf-8"))[0]["target"]
        == f"'{name}"
    )
    with chromium() as page:
        page.goto((tmp_path / "out/r.html").rename(tmp_path / "alone.html").as_uri())
        assert (page.inner_text("h1"), page.evaluate("window.ran"), page.outbound) == (
            name,
            None,
            [],
        )
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        page.locator("audio").first.evaluate("sound => sound.play()")
        page.wait_for_function("() => document.querySelector('audio').currentTime > 0")


def test_the_backend_serves_the_current_report(surveyed, api, on_team_server):
    with surveyed.label(TARGET, **on_team_server) as session:
        link = session.campaigns[0].report_url
        assert link in api.get(f"projects/{session.project}/")["expert_instruction"]
        annotator = Annotator(api, session.project)
        work(annotator, 1, negative)
        eventually(lambda: surveyed.status().verdicts)
        page = httpx.get(link, timeout=60).text
    assert (
        f"{session.server}/projects/{session.project}/data?task={annotator.tasks()[0]['id']}"
        in page
    )
