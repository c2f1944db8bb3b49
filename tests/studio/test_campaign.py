"""The live loop against a real Label Studio, answered through its API."""

import shutil
from contextlib import closing

import httpx
import pytest

from callsift import CallsiftError
from callsift.demo.survey import TARGET
from callsift.studio.client import Client, StudioError
from callsift.studio.local import launcher
from scripts.annotator import Annotator, eventually, result
from scripts.answering import truth_of
from scripts.ports import free_port
from tests.answering import labels, negative, place, work
from tests.helpers import noise, shared, write


@pytest.mark.parametrize("metric", ["centred", "euclidean"])
def test_the_seeds_are_the_nearest_segments(surveyed, api, on_team_server, metric):
    nearest = [(str(m.file), m.start_s) for m in surveyed.search(TARGET, top=5, metric=metric)]
    with surveyed.label(TARGET, metric=metric, **on_team_server) as session:
        seeds = Annotator(api, session.project).tasks()
        columns = {c["id"] for c in api.get("dm/columns/", project=session.project)["columns"]}
    assert [place(task) for task in seeds] == nearest
    assert {(t["data"]["round"], t["total_predictions"]) for t in seeds} == {(0, 0)}
    assert {"round", "confidence"} <= columns
    assert surveyed.status().queued == 5


def test_labelling_improves_the_ranking_of_the_demo(surveyed, survey, api, on_team_server):
    holds = truth_of(survey.truth, TARGET)

    def found_in_top(top):
        return sum(holds(m.file, m.start_s, m.end_s) for m in surveyed.search(TARGET, top=top))

    calls = found_in_top(9999)
    before = found_in_top(calls)
    with surveyed.label(TARGET, **on_team_server) as session:
        given = work(Annotator(api, session.project), 30, holds)
    assert labels(surveyed) == given
    assert calls < 0.07 * surveyed.status().segments
    assert before < 0.7 * calls
    assert found_in_top(calls) > 0.85 * calls


def test_100_verdicts_find_more_argus_than_the_100_nearest(workspace, api, on_team_server):
    danum = shared("data/danum")
    holds = truth_of(danum / "labels.csv", "argus_long_call")
    workspace.embed(danum / "audio")
    workspace.add("argus", danum / "audio/S11/S11_20180214_091433.ogg")  # the first in the table
    nearest = workspace.search("argus", top=100, metric="euclidean")
    by_distance = sum(holds(m.file, m.start_s, m.end_s) for m in nearest)
    with workspace.label("argus", plan="find", **on_team_server) as session:
        given = work(Annotator(api, session.project), 100, holds)
    found = workspace.target("argus").positives
    print(f"argus_long_call: {found} in 100 verdicts, {by_distance} in the 100 nearest")
    assert labels(workspace, "argus") == given
    assert len(given) == 100
    assert found > by_distance


def test_changed_and_deleted_annotations_take_effect(surveyed, api, on_team_server):
    with surveyed.label(TARGET, **on_team_server) as session:
        annotator = Annotator(api, session.project)
        task = annotator.open_next()
        annotation = annotator.answer(task, "positive")
        eventually(lambda: surveyed.target(TARGET).round == 1)
        assert labels(surveyed) == {place(task): "positive"}
        api.send("PATCH", f"annotations/{annotation}/", {"result": result("negative")})
        eventually(lambda: surveyed.target(TARGET).round == 2)
        assert labels(surveyed) == {place(task): "negative"}
        api.send("DELETE", f"annotations/{annotation}/")
        eventually(lambda: labels(surveyed) == {})
        assert [place(each) for each in annotator.tasks()].count(place(task)) == 1


def test_skips_unsure_and_nonsense_never_train(surveyed, api, on_team_server):
    with surveyed.label(TARGET, **on_team_server) as session:
        annotator = Annotator(api, session.project)
        annotator.answer(annotator.open_next(), "positive", was_cancelled=True)
        annotator.answer(annotator.open_next(), "unsure")
        annotator.answer(annotator.open_next(), "withdrawn")
        annotator.answer(annotator.open_next(), "positive", result=[])
    state = surveyed.target(TARGET)
    assert (state.verdicts, state.unsure, state.skipped, state.round) == (1, 1, 1, 0)


def test_it_resumes_on_another_port_with_verdicts_given_meanwhile(surveyed, api, on_team_server):
    with surveyed.label(TARGET, **on_team_server) as first:
        annotator = Annotator(api, first.project)
        given = work(annotator, 3, negative)
        on_screen = annotator.open_next()
    annotator.answer(on_screen, "positive")
    given[place(on_screen)] = "positive"

    port = free_port()
    with surveyed.label(TARGET, **on_team_server | {"port": port}) as second:
        assert second.project == first.project
        assert labels(surveyed) == given
        given |= work(annotator, 5, negative)
        eventually(lambda: all(f":{port}/" in t["data"]["audio"] for t in annotator.tasks()))
    assert labels(surveyed) == given
    assert len({place(task) for task in annotator.tasks()}) == len(annotator.tasks())
    assert len(api.get("ml/", project=first.project)) == 1
    assert len(api.get("webhooks/", project=first.project)) == 1


@pytest.mark.parametrize("arrived", [True, False])
def test_a_task_whose_creation_was_cut_off_exists_once(
    surveyed, api, on_team_server, monkeypatch, arrived
):
    send = Client.send

    def cut_off(self, method, path, body=None):
        reply = send(self, method, path, body) if arrived or path != "tasks/" else None
        if path == "tasks/":
            raise StudioError("the line went dead")
        return reply

    with monkeypatch.context() as patch:
        patch.setattr(Client, "send", cut_off)
        with pytest.raises(StudioError), surveyed.label(TARGET, **on_team_server):
            pass
    with surveyed.label(TARGET, **on_team_server) as session:
        seeds = [place(task) for task in Annotator(api, session.project).tasks()]
    assert seeds == [(str(m.file), m.start_s) for m in surveyed.search(TARGET, top=5)]


def test_deleting_tasks_or_the_project_loses_no_verdict(surveyed, api, on_team_server):
    with surveyed.label(TARGET, **on_team_server) as session:
        annotator = Annotator(api, session.project)
        given = work(annotator, 2, negative)
        eventually(lambda: labels(surveyed) == given)
        for task in annotator.tasks():
            api.send("DELETE", f"tasks/{task['id']}/")
        given |= work(annotator, 2, negative)
        eventually(lambda: labels(surveyed) == given)
        api.send("DELETE", f"projects/{session.project}/")
        with pytest.raises(CallsiftError, match="deleted"):
            session.wait(60)
    with surveyed.label(TARGET, **on_team_server) as session:
        given |= work(Annotator(api, session.project), 2, negative)
    assert len(given) == 6
    assert labels(surveyed) == given


def test_a_file_that_changed_is_not_offered_and_the_rest_runs_out(
    tmp_path, workspace, api, on_team_server, caplog
):
    same = write(tmp_path / "audio/same.wav", noise(9, seed=1))
    changed = write(tmp_path / "audio/changed.wav", noise(9, seed=2))
    workspace.embed(tmp_path / "audio", model="spectral")
    workspace.add("call", changed)
    original = shutil.copy(changed, tmp_path)
    write(changed, noise(9, seed=3))
    with workspace.label("call", **on_team_server) as session:
        annotator = Annotator(api, session.project)
        assert {file for file, _ in work(annotator, 3, negative)} == {str(same)}
        assert "changed.wav has gone or changed" in caplog.text
        shutil.copy(original, changed)
        assert {file for file, _ in work(annotator, 3, negative)} == {str(changed)}
        assert annotator.offered() is None


def test_a_campaign_is_served_by_one_process_at_a_time(surveyed, on_team_server):
    with (
        surveyed.label(TARGET, **on_team_server),
        pytest.raises(CallsiftError, match="being labelled by another"),
        surveyed.label(TARGET, **on_team_server | {"port": free_port()}),
    ):
        pass


def test_a_stock_server_with_a_personal_token_works_by_polling(
    surveyed, tmp_path, spare_first_start, monkeypatch
):
    monkeypatch.setattr(launcher, "_UNSHARED", {})
    with (
        launcher.running(spare_first_start(tmp_path / "stock"), free_port()) as stock,
        closing(Client(stock.url, stock.login.token)) as api,
    ):
        personal = api.send("POST", "token/")["token"]
        page = f"{stock.url}/projects/7/data?tab=1"  # as copied from a browser
        with surveyed.label(TARGET, url=page, token=personal, port=free_port()) as session:
            given = work(Annotator(api, session.project), 8, negative)
        assert api.get("ml/", project=session.project) == []
        assert labels(surveyed) == given

        with closing(Client(stock.url, personal)) as client:
            client._authorization = "Bearer expired"
            assert client.get("current-user/whoami")["email"] == stock.login.email
        assert httpx.get(f"{stock.url}/api/projects/").status_code == 401
