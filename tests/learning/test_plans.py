"""Every plan, driven as the feeder drives it, and answered from the demo's truth."""

import shutil
from collections import Counter
from datetime import timedelta

import pytest

from callsift import CallsiftError
from callsift.demo.survey import TARGET
from callsift.learning import question_queue
from callsift.store.archive import Archive
from scripts.answering import answer, by_truth
from tests.helpers import noise, rows_of, write

PLANS = {
    "build": {},
    "find": {},
    "best": {"per": "site,night", "top": 2},
    "presence": {"per": "site,night", "give_up": 8},
    "audit": {"size": 50},
}


@pytest.fixture
def run(surveyed, survey):
    """Works through a campaign, and returns what it asked."""

    def run(*names, judge=None, limit=999, annotator="ann", **choices):
        name = surveyed.plan(*(names or [TARGET]), **choices).name
        judged = (lambda *_: judge()) if judge else by_truth(survey.truth)
        return answer(surveyed, name, judged, limit=limit, annotator=annotator)

    return run


def places(asked):
    return [(file, start_s) for _, _, file, start_s, _ in asked]


@pytest.fixture
def library(surveyed, survey, tmp_path):
    """Three more targets, from a folder."""
    rows = [line.split(",") for line in survey.truth.read_text().splitlines()]
    for name, count in (("frog", 3), ("owl", 2), ("cricket", 1)):
        (tmp_path / "calls" / name).mkdir(parents=True)
        for file in list(dict.fromkeys(row[0] for row in rows if row[3] == name))[:count]:
            shutil.copy(survey.folder / file, tmp_path / "calls" / name)
    assert {name: len(new) for name, new in surveyed.add_folder(tmp_path / "calls").items()} == {
        "cricket": 1,
        "frog": 3,
        "owl": 2,
    }


@pytest.mark.parametrize("plan", PLANS)
def test_no_plan_repeats_itself_or_strays_from_its_filter(surveyed, run, plan):
    before = run(limit=6, name="earlier")
    choices = {"plan": plan, "site": ["creek", "ridge"], **PLANS[plan]}
    asked = run(limit=7, **choices) + run(limit=60, **choices)
    assert len(asked) > 10
    repeats = len(before + asked) - len(set(places(before + asked)))
    assert repeats <= (len(asked) / 15 if plan == "build" else 0)  # It checks disputed labels.
    assert {site for _, site, *_ in asked} == {"creek", "ridge"}
    assert len(surveyed.status().campaigns) == 2
    assert surveyed.status().verdicts == len(before + asked)


def test_the_gecko_survey_asks_each_site_and_night_once_by_a_frozen_scorer(surveyed, run):
    choices = {"per": "site,night", "hours": "18:00-06:00", "metric": "euclidean"}
    listed = surveyed.search(TARGET, **choices)
    nearest = {}
    for match in surveyed.search(TARGET, top=999, metric="euclidean"):
        night = (match.time - timedelta(hours=12)).date().isoformat()
        nearest.setdefault((match.site, night), (match.file, match.start_s))
    assert {match.group: (match.file, match.start_s) for match in listed} == nearest
    assert surveyed.plan(TARGET, plan="best", **choices).total == len(nearest) == 16

    asked = run(plan="best", limit=5, **choices)
    surveyed.add(TARGET, f"{listed[0].file}@30")
    asked += run(plan="BEST", **choices | {"per": ["nights", "site"], "hours": "18-6"})
    assert sorted(places(asked)) == sorted(nearest.values()) != places(asked)
    [campaign] = surveyed.status().campaigns
    assert (campaign.done, campaign.finished) == (16, True)


@pytest.mark.parametrize(
    ("per", "groups"),
    [("recording", 32), ("day", 5), ("night", 4), ("week", 1), ("month", 1), ("site,day", 20)],
)
def test_groups(surveyed, per, groups):
    assert Counter(match.rank for match in surveyed.search(TARGET, per=per, top=2)) == {
        1: groups,
        2: groups,
    }


def test_a_species_list_keeps_each_targets_clips_together(surveyed, library, run, monkeypatch):
    names = surveyed.targets()
    passes, blocks = [], Archive.blocks
    monkeypatch.setattr(Archive, "blocks", lambda *given: passes.append(1) or blocks(*given))
    surveyed.plan(*names, plan="best", per="site,example")
    assert len(passes) == 1
    listed = surveyed.search(*names, per="site,example")
    assert len(listed) == 4 * 7
    asked = run(*names, plan="best", per="site,example")
    assert sorted((t, f, s) for t, _, f, s, _ in asked) == sorted(
        {(m.target, m.file, m.start_s) for m in listed}
    )
    assert [name for name, *_ in asked] == sorted((name for name, *_ in asked), key=names.index)
    assert surveyed.search("frog")[0].confidence is not None  # its verdicts train


def test_presence_stops_at_a_positive_or_gives_up(surveyed, run):
    asked = run(plan="presence", give_up=7)
    for site in ("billabong", "creek", "swamp"):
        answers = [verdict for _, where, *_, verdict in asked if where == site]
        assert len(answers) - answers.index("positive") <= 2
    assert [verdict for _, site, *_, verdict in asked if site == "ridge"] == ["negative"] * 7
    [campaign] = surveyed.status().campaigns
    assert campaign.finished
    assert campaign.summary.startswith("found in 3 of 4, given up in 1")


def test_review_undoes_a_slip_and_settles_doubts(surveyed, run):
    careless = iter(["positive", "positive", "unsure", "negative"])
    run(plan="best", site="ridge", top=4, judge=lambda: next(careless))
    run(plan="best", site="creek", top=6, metric="centred", judge=lambda: "positive")
    asked = run(plan="review", annotator="expert")
    assert Counter(site for _, site, *_ in asked)["ridge"] == 3
    assert [v for _, site, *_, v in asked if site == "creek"].count("positive") == 1
    assert {m.label for m in surveyed.search(TARGET, site="ridge", top=999)} == {None, "negative"}
    assert surveyed.status().campaigns[-1].finished


def test_someone_can_be_left_out_and_let_in(surveyed, run):
    choices = {"plan": "best", "per": "site"}
    run(annotator="Bob", judge=lambda: "positive", **choices)
    with_bob = surveyed.search(TARGET)
    surveyed.leave_out("bob")
    assert surveyed.status().verdicts == 0
    assert len(run(**choices)) == 4
    assert surveyed.search(TARGET, round=1) == with_bob
    surveyed.let_in("bob")
    state, [target] = surveyed.status(), surveyed.status().targets
    assert (state.verdicts, state.agreement.pairs, state.agreement.negative) == (8, 4, 0)
    both = target.positives
    assert state.agreement.positive == pytest.approx(
        2 * both / (2 * both + target.unsure), abs=1e-4
    )
    with pytest.raises(CallsiftError, match="Choose from 'Bob', 'ann'"):
        surveyed.leave_out("cat")


def test_build_says_when_its_table_has_settled(surveyed, run, tmp_path):
    def summary():
        return surveyed.status().campaigns[0].summary

    run(limit=24)
    assert summary() == "after 25 verdicts this will say how much the table is changing"
    run(limit=6)
    assert summary().endswith("25 verdicts; go on until it changes by under 4% over 100")
    run(limit=25)
    tables = []
    for choices in ({}, {"round": surveyed.target(TARGET).round - 25}):
        surveyed.export("detections", TARGET, out=tmp_path / "d.csv", **choices)
        rows = rows_of((tmp_path / "d.csv").read_text())
        tables.append({(row["file"], row["start_s"]) for row in rows})
    now, then = tables
    share = len(now ^ then) / len(now | then)
    assert summary().startswith(f"the table of {len(now)} detections changed by {share:.0%} ")

    run(limit=100)
    assert summary().endswith(f"so an audit is next: workspace.label('{TARGET}', plan='audit')")
    assert surveyed.status().campaigns[0].finished
    surveyed.plan(TARGET, plan="audit")
    assert summary().endswith("and has settled")


def test_a_table_without_calls_has_not_settled(surveyed, run):
    run(limit=130, site="ridge")
    [campaign] = surveyed.status().campaigns
    assert campaign.summary == "0 calls found so far, so another example may help"
    assert not campaign.finished


def test_find_says_when_it_has_stopped_finding_calls(surveyed, run):
    run(plan="find", limit=29, site="ridge")
    assert surveyed.status().campaigns[0].summary == "0 of the last 29 clips positive"
    run(plan="find", limit=1, site="ridge")
    assert "has stopped finding" in surveyed.status().campaigns[0].summary


def test_a_shortlist_does_not_run_out(run, monkeypatch):
    monkeypatch.setattr(question_queue, "_WORTH_A_SHORTLIST", 0)
    monkeypatch.setattr(question_queue, "_SHORTEST_FOR_A_GROUP", 1)
    monkeypatch.setattr(question_queue, "SHORTLIST", 30)
    assert len(set(places(run(plan="find", limit=60)))) == 60


def test_renaming_and_removing_keep_the_verdicts(surveyed, survey, run):
    run(limit=3)
    surveyed.add(TARGET, f"{survey.example}@0.5")
    surveyed.rename(TARGET, "piper")
    surveyed.rename("piper", "faint", example=f"{TARGET}.wav@0.5")
    surveyed.remove("piper", example="Faint")
    with pytest.raises(CallsiftError, match="last example"):
        surveyed.remove("piper", example="1")
    surveyed.remove("piper")
    assert (surveyed.targets(), surveyed.status().campaigns) == ([], [])
    surveyed.add("Piper", survey.example)
    assert (surveyed.target("piper").verdicts, len(surveyed.examples("piper"))) == (3, 1)


def test_targets_are_described_from_a_table(surveyed, library, tmp_path):
    table = tmp_path / "targets.csv"
    table.write_text("Target;Species;Group\nReed piper;A b;birds\nowl;C d;Birds\nemu;E f;birds")
    assert surveyed.import_targets(table) == (["Reed piper", "owl"], ["emu"])
    assert surveyed.targets("birds") == [TARGET, "owl"]


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"per": "site"}, "`per` goes with `plan='best'` or `plan='presence'`"),
        ({"plan": "best", "per": "year"}, "Choose from site, region"),
        ({"plan": "best", "per": "region"}, "no region"),
        ({"plan": "presence", "per": "example"}, "per='example'"),
        ({"plan": "best", "hours": "10-11"}, "No embedded segment"),
        ({"annotators": 0}, "from 1 to 20"),
    ],
)
def test_options_that_make_no_sense_make_no_campaign(surveyed, choices, cause):
    with pytest.raises(CallsiftError, match=cause):
        surveyed.plan(TARGET, **choices)
    assert surveyed.status().campaigns == []


def test_presence_ends_when_overlapping_segments_run_out(workspace, tmp_path):
    audio = write(tmp_path / "a.wav", noise(30))
    workspace.embed(audio, model="spectral", overlap=2)
    workspace.add("call", audio)
    answer(workspace, workspace.plan("call", plan="presence").name, lambda *_: "negative")
    assert workspace.status().campaigns[0].finished
