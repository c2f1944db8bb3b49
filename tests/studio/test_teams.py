"""Several people and several campaigns, against a real Label Studio."""

import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise

import httpx
import pytest

from callsift import CallsiftError
from callsift.demo.survey import TARGET
from callsift.studio import feeder, reader
from callsift.studio.client import Client
from callsift.studio.secret import Secret
from scripts.annotator import Annotator, eventually, join, result
from scripts.answering import answer, by_truth, truth_of
from scripts.ports import free_port
from tests.answering import labels, negative, place, work
from tests.helpers import noise, write


def test_abandoned_tabs_never_starve_the_others(surveyed, api, colleagues, on_team_server):
    with surveyed.label(TARGET, **on_team_server) as session:
        ann, bob, cat = (Annotator(client, session.project) for client in colleagues)
        given = work(ann, 5, negative)
        Annotator(api, session.project).open_next()
        cat.client.get(f"projects/{session.project}/next/")  # closed before its picture loaded
        with ThreadPoolExecutor() as people:
            for each in people.map(lambda person: work(person, 10, negative), [ann, bob]):
                given |= each
    assert labels(surveyed) == given
    assert {each.name: each.verdicts for each in surveyed.annotators()} == {
        "ann@example.org": 15,
        "bob@example.org": 10,
    }


def test_tabs_that_never_got_their_pictures_do_not_hold_every_spare(
    surveyed, api, colleagues, on_team_server, monkeypatch
):
    with surveyed.label(TARGET, **on_team_server) as session:
        owner = Annotator(api, session.project)
        work(owner, 6, negative)
        eventually(lambda: len(owner.tasks()) == 8)
    ann, bob, cat = (Annotator(client, session.project) for client in colleagues)
    for person in (ann, bob):  # while callsift is stopped
        person.client.get(f"projects/{session.project}/next/")
    monkeypatch.setattr(feeder, "_STUCK_SECONDS", 1)
    with surveyed.label(TARGET, **on_team_server):
        assert cat.open_next()["id"] == owner.tasks()[8]["id"]


def test_a_review_asks_about_doubts_that_arise_while_it_is_served(surveyed, api, on_team_server):
    surveyed.plan(TARGET, plan="best", per="site")
    surveyed.plan(TARGET, plan="review")
    with surveyed.serve(**on_team_server) as session:
        annotator, expert = (Annotator(api, each.project) for each in session.campaigns)
        assert expert.offered() is None
        annotator.answer(doubt := annotator.open_next(), "unsure")
        assert place(expert.open_next()) == place(doubt)


def test_verdicts_in_a_project_that_is_not_served_are_kept(surveyed, api, on_team_server, caplog):
    with surveyed.label(TARGET, **on_team_server) as session:
        earlier = Annotator(api, session.project)
        slip = earlier.answer(first := earlier.open_next(), "positive")
    with surveyed.label(TARGET, plan="best", per="site", **on_team_server):
        api.send("PATCH", f"annotations/{slip}/", {"result": result("negative")})
        given = {place(first): "negative"}
        eventually(lambda: labels(surveyed) == given)
        given |= work(earlier, 2, negative)
    assert labels(surveyed) == given
    assert caplog.text.count("build-1, which is not being served") == 1


def test_a_campaign_closes_only_at_rest_and_keeps_later_verdicts(surveyed, api, on_team_server):
    with surveyed.label(TARGET, **on_team_server) as session:
        earlier = Annotator(api, session.project)
        slip = earlier.answer(first := earlier.open_next(), "positive")
        with pytest.raises(CallsiftError, match="build-1 is being labelled"):
            surveyed.close_campaign("build-1")
        with pytest.raises(CallsiftError, match="build-1 is being labelled"):
            surveyed.remove(TARGET)
    surveyed.close_campaign("build-1")
    api.send("PATCH", f"annotations/{slip}/", {"result": result("negative")})
    with surveyed.label(TARGET, plan="best", per="site", **on_team_server):
        given = {place(first): "negative"}
        eventually(lambda: labels(surveyed) == given)
        given |= work(earlier, 2, negative)
    assert labels(surveyed) == given
    assert surveyed.status().campaigns[0].closed


def test_a_changed_verdict_belongs_to_whoever_changed_it(surveyed, api, colleagues, on_team_server):
    ann, bob, cat = colleagues
    with surveyed.label(TARGET, **on_team_server) as session:
        annotator, program = Annotator(ann, session.project), Annotator(api, session.project)
        slip = annotator.answer(annotator.open_next(), "positive")
        on_behalf = cat.get("current-user/whoami")["id"]
        program.answer(program.open_next(), "positive", completed_by=on_behalf)
        time.sleep(1)
        bob.send("PATCH", f"annotations/{slip}/", {"result": result("negative")})
    assert {each.name: (each.verdicts, each.positives) for each in surveyed.annotators()} == {
        "bob@example.org": (1, 0),
        "cat@example.org": (1, 1),
    }


def test_a_share_of_tasks_gets_several_opinions(surveyed, colleagues, on_team_server):
    choices = {"plan": "best", "top": 6, "annotators": 2, "fraction": 0.5}
    with surveyed.label(TARGET, **choices, **on_team_server) as session:
        ann, bob, cat = (Annotator(client, session.project) for client in colleagues)
        work(ann, 6, lambda *_: True)
        eventually(lambda: "due on 3 clips" in session.campaigns[0].status().summary)
        work(bob, 1, lambda *_: True)
        work(bob, 2, negative)
        assert (ann.offered(), bob.offered(), cat.offered()) == (None, None, None)
    state = surveyed.status()
    assert Counter(labels(surveyed).values()) == {"positive": 4, "unsure": 2}
    assert (state.agreement.pairs, state.agreement.positive) == (3, 0.5)
    assert state.campaigns[0].finished


@pytest.mark.parametrize("bob_leaves", [False, True])
def test_a_slip_goes_to_a_colleague_while_there_is_one(
    surveyed, survey, colleagues, on_team_server, monkeypatch, bob_leaves
):
    holds = truth_of(survey.truth, TARGET)
    answer(surveyed, surveyed.plan(TARGET).name, by_truth(survey.truth), limit=40)
    with surveyed.label(TARGET, **on_team_server) as session:
        ann, bob = (Annotator(client, session.project) for client in colleagues[:2])
        work(bob, 1, holds)
        while holds(*place(slip := ann.open_next()), slip["data"]["end_s"]):
            ann.answer(slip, "positive")
        ann.answer(slip, "positive")
        assert place(slip) not in work(ann, 8, holds)
        eventually(lambda: "due on" in session.campaigns[0].status().summary)

        if bob_leaves:
            monkeypatch.setattr(reader, "_ACTIVE_SECONDS", 2)
        else:
            assert place(slip) in work(bob, 3, holds)
            assert ann.client.get(f"tasks/{slip['id']}/")["total_annotations"] == 2
        while labels(surveyed)[place(slip)] != "negative":
            work(ann, 1, holds)
        again = [task for task in ann.tasks() if place(task) == place(slip)][1:]
    assert len(again) == (2 if bob_leaves else 1)
    assert not any("confidence" in task["data"] for task in again)


def test_no_opinion_is_due_on_a_deleted_task(surveyed, api, on_team_server):
    with surveyed.label(TARGET, plan="best", top=2, annotators=2, **on_team_server) as session:
        annotator, status = Annotator(api, session.project), session.campaigns[0].status
        given = work(annotator, 2, negative)
        eventually(lambda: "due on 2 clips" in status().summary)
        for task in annotator.tasks():
            api.send("DELETE", f"tasks/{task['id']}/")
        eventually(lambda: status().finished)
    assert labels(surveyed) == given


def test_serve_runs_every_campaign_and_an_audit_is_blind(surveyed, api, on_team_server):
    surveyed.plan(TARGET, plan="best", per="site")
    surveyed.plan(TARGET, plan="audit", size=50)
    surveyed.close_campaign(surveyed.plan(TARGET, name="old").name)
    with surveyed.serve(**on_team_server) as session:
        assert [each.name for each in session.campaigns] == ["best-1", "audit-1"]
        best, audit = (Annotator(api, each.project) for each in session.campaigns)
        given = work(best, 4, negative)
        assert best.offered() is None
        task = audit.open_next()
        assert not {"round", "confidence", "score"} & task["data"].keys()
        predictions = httpx.post(
            f"http://127.0.0.1:{on_team_server['port']}/predict",
            json={"tasks": [best.tasks()[0], task]},
            headers={"Authorization": Secret(surveyed.path).authorization},
        ).json()["results"]
        assert [each["score"] is None for each in predictions] == [False, True]

        api.send("DELETE", f"projects/{best.project}/")
        session.wait(30)
        given |= work(audit, 12, negative)
    assert labels(surveyed) == given


def test_recordings_and_names_can_change_during_a_campaign(
    workspace, tmp_path, api, on_team_server
):
    first = write(tmp_path / "audio/a/1.wav", noise(12, seed=1))
    workspace.embed(tmp_path / "audio", model="spectral", overlap=2)
    workspace.add("call", first)
    with workspace.label("call", **on_team_server) as session:
        annotator = Annotator(api, session.project)
        given = work(annotator, len(annotator.tasks()), negative)
        starts = sorted(start for _, start in given)
        assert all(b - a >= 3 for a, b in pairwise(starts))
        later = write(tmp_path / "audio/b/2.wav", noise(12, seed=2))
        workspace.embed(tmp_path / "audio")
        workspace.rename("call", "hiss")
        assert place(annotator.open_next())[0] == str(later)
        eventually(lambda: annotator.open_next()["data"]["target"] == "hiss")


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one loopback address")
def test_sharing_needs_the_invitation_and_weakens_nothing(surveyed, spare_first_start):
    spare_first_start(surveyed.path)
    ports = {"port": free_port(), "studio_port": free_port()}
    with surveyed.label(TARGET, share="127.0.0.2", **ports) as session:
        assert session.invitation.startswith(
            f"http://127.0.0.2:{ports['studio_port']}/user/signup/?token="
        )
        with httpx.Client(base_url=session.server, trust_env=False) as stranger:
            stranger.get("/user/signup/?token=guess")
            form = {"email": "a@example.org", "password": "a long password"}
            form["csrfmiddlewaretoken"] = stranger.cookies["csrftoken"]
            assert stranger.post("/user/signup/?token=guess", data=form).status_code == 403
        with closing(Client(session.server, session.login.token)) as owner:
            assert owner.get("ml/", project=session.project) == []
            colleague = Annotator(join(owner, "dee@example.org"), session.project)
        given = work(colleague, 3, negative)
    assert labels(surveyed) == given


def test_a_team_is_told_to_share_the_local_label_studio(surveyed, spare_first_start, caplog):
    spare_first_start(surveyed.path)
    with surveyed.label(TARGET, annotators=2, port=free_port(), studio_port=free_port()):
        assert "build-1 asks 2 people about a clip" in caplog.text
        assert "`share`" in caplog.text


def test_a_public_url_is_used_and_checked(surveyed, api, on_team_server, caplog):
    good, bad = f"http://localhost:{on_team_server['port']}", f"http://127.0.0.1:{free_port()}/sift"
    with surveyed.label(TARGET, public_url=f"{good}/", **on_team_server) as session:
        assert (
            Annotator(api, session.project)
            .open_next()["data"]["audio"]
            .startswith(f"{good}/media/")
        )
    assert "does not lead" not in caplog.text
    with surveyed.label(TARGET, public_url=bad, **on_team_server):
        assert f"{bad} does not lead from here" in caplog.text
        assert f"Label Studio cannot reach the backend at {bad}" in caplog.text
    with pytest.raises(CallsiftError, match="address that colleagues will type"):
        surveyed.label(TARGET, share="0.0.0.0")
