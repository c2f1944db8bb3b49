"""What a Python caller can rely on."""

import inspect
import re
from importlib.metadata import version
from typing import get_args

import numpy as np
import pytest

import callsift
from callsift import CallsiftError, Workspace
from callsift.core.options import PLANS
from callsift.demo.survey import TARGET
from scripts.ports import free_port
from tests.helpers import noise, write

METHODS = [name for name in vars(Workspace) if not name.startswith("_")]


@pytest.mark.parametrize("name", METHODS)
def test_each_method_documents_its_parameters_and_exports_its_result(name):
    method = getattr(Workspace, name)
    signature, words = inspect.signature(method), re.findall(r"\w+", method.__doc__)
    assert set(signature.parameters) - set(words) == {"self"}
    own_types = set(re.findall(r"[A-Z]\w+", signature.return_annotation))
    own_types -= {"None", "Path", "DataFrame", "AbstractContextManager", "Encoder", "Framing"}
    assert all(inspect.isclass(getattr(callsift, each)) for each in own_types)


def test_the_version_and_the_plans_are_stated_once():
    assert callsift.__version__ == version("callsift")
    assert get_args(callsift.PlanName) == tuple(PLANS)


@pytest.mark.parametrize(
    ("verb", "arguments", "options", "cause"),
    [
        ("export", ["detections", TARGET], {"out": "d.csv", "layout": "birdnet"}, "`layout` goes"),
        ("export", ["detections", TARGET], {"out": "d.csv", "campaign": "x"}, "`campaign` goes"),
        ("detections", [TARGET], {"confirmed": True, "threshold": 0.9}, "is for predictions"),
        ("export", ["embeddings"], {"out": "e.csv", "round": 1}, "`round` goes"),
        ("export", ["labels", TARGET], {"out": "l.csv", "since": "2024-01-01"}, "`since` goes"),
        ("export", ["clips", TARGET], {"out": "c", "merge": True}, "needs `threshold`"),
        ("report", [TARGET], {"out": "r.html", "precision": 0}, "`precision` are from 0 to 1"),
        ("import_labels", ["l.csv"], {"min_confidence": 0.5}, "needs `trust_detections=True`"),
        ("import_labels", ["."], {"recording": "a.wav"}, "`recording` is for a table"),
        ("serve", ["build-1"], {"threshold": 0.9}, "`threshold` goes with `prelabel`"),
        ("label", [TARGET], {"token": "secret"}, "Give its `url`"),
        ("label", [TARGET], {"url": "127.0.0.1:1", "studio_port": 1}, "cannot go with `url`"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(
    surveyed, tmp_path, monkeypatch, verb, arguments, options, cause
):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    surveyed.plan(TARGET)
    with pytest.raises(CallsiftError, match=cause):
        getattr(surveyed, verb)(*arguments, **options)
    assert not list((tmp_path / "empty").iterdir())


def test_numpy_integers_are_whole_numbers_and_a_list_is_no_target(surveyed, survey):
    surveyed.import_labels(survey.truth)
    assert len(surveyed.search(TARGET, top=np.int64(3))) == 3
    assert surveyed.detections(TARGET, round=np.int64(1)).equals(surveyed.detections(TARGET))
    team = {"annotators": np.int64(2), "fraction": np.float32(0.5)}
    assert surveyed.plan(TARGET, plan="best", top=np.int64(4), **team).total == 4
    with pytest.raises(CallsiftError, match=r"`top` must be a whole number, not 2\.5"):
        surveyed.search(TARGET, top=2.5)
    with pytest.raises(CallsiftError, match=r"For a list, write \*names"):
        surveyed.detections([TARGET])


def test_a_whole_day_of_hours_makes_one_campaign(surveyed):
    names = {surveyed.plan(TARGET, hours="00:00-24:00").name for _ in range(2)}
    [campaign] = surveyed.status().campaigns
    assert (names, campaign.options) == ({"build-1"}, "00:00-24:00")


def test_a_match_has_no_time_if_its_clock_was_unset(workspace, tmp_path):
    audio = write(tmp_path / "19700101_000500.wav", noise(3))
    workspace.embed(audio, model="spectral")
    workspace.add("call", audio)
    assert [match.time for match in workspace.search("call")] == [None]


def test_label_takes_the_token_from_the_environment(surveyed, studio, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.login.token)
    with surveyed.label(TARGET, url=studio.url, port=free_port(), restore_screen=True) as session:
        assert session.url.startswith(studio.url)
        assert surveyed.status().queued == 5


def test_only_a_serve_that_starts_reopens_a_closed_campaign(surveyed, on_team_server):
    surveyed.close_campaign(surveyed.plan(TARGET).name)
    with pytest.raises(CallsiftError, match="refused the token"):
        surveyed.label(TARGET, name="build-1", **on_team_server | {"token": "wrong"})
    failing = surveyed.serve("build-1", prelabel=[999_999], **on_team_server)
    with pytest.raises(CallsiftError, match="no project 999999"), failing:
        pass
    assert surveyed.status().campaigns[0].closed
    with surveyed.serve("build-1", **on_team_server):
        assert not surveyed.status().campaigns[0].closed
