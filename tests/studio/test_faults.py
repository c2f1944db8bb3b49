"""Whatever goes wrong, each verdict is recorded once, on its segment, with no duplicate task."""

import logging
import os
import random
import socket
import subprocess
import time
from contextlib import ExitStack, closing

import httpx
import pytest

from callsift.demo.survey import TARGET
from callsift.studio import feeder, project
from callsift.studio.client import Client
from callsift.studio.local import launcher
from callsift.studio.secret import USER, Secret
from scripts.annotator import Annotator, eventually
from scripts.ports import free_port
from tests.answering import labels, negative, place, work
from tests.helpers import command


def assert_sound(workspace, annotator, given):
    assert labels(workspace) == given
    assert workspace.status().verdicts == len(given)
    assert len({place(task) for task in annotator.tasks()}) == len(annotator.tasks())


def test_the_backend_is_killed_just_after_verdicts(surveyed, studio, api, on_team_server):
    with surveyed.label(TARGET, **on_team_server) as session:
        annotator, given = Annotator(api, session.project), {}
    label = command(
        "-w", surveyed.path, "label", TARGET, "--url", studio.url, "--port", on_team_server["port"]
    )
    environment, chance = (
        os.environ | {"LABEL_STUDIO_API_KEY": studio.login.token},
        random.Random(0),
    )
    for _ in range(4):
        with subprocess.Popen(label, env=environment, stderr=subprocess.PIPE, text=True) as process:
            assert any("Leave this running" in line for line in process.stderr)
            given |= work(annotator, 2, lambda *_: chance.random() < 0.5)
            on_screen = annotator.open_next()
            time.sleep(chance.random() / 10)  # while it trains, or creates the next task
            process.kill()
        annotator.answer(on_screen, "negative")
        given[place(on_screen)] = "negative"
    with surveyed.label(TARGET, **on_team_server):
        assert_sound(surveyed, annotator, given)


def test_label_studio_goes_away_and_comes_back(surveyed, tmp_path, spare_first_start, caplog):
    folder, port = spare_first_start(tmp_path / "team"), free_port()
    caplog.set_level(logging.INFO)
    with ExitStack() as at_first:
        first = at_first.enter_context(launcher.running(folder, port))
        serving = surveyed.label(TARGET, url=first.url, token=first.login.token, port=free_port())
        with serving as session, closing(first.client()) as api:
            annotator = Annotator(api, session.project)
            given = work(annotator, 3, negative)
            at_first.close()
            eventually(lambda: "keeps trying" in caplog.text)
            with launcher.running(folder, port):
                given |= work(annotator, 6, negative)
                eventually(lambda: labels(surveyed) == given)
                assert_sound(surveyed, annotator, given)
    assert "answering again" in caplog.text
    assert first.login.token not in caplog.text


def test_webhooks_are_lost_repeated_and_out_of_order(surveyed, api, on_team_server):
    with surveyed.label(TARGET, **on_team_server) as session:
        [hook] = api.get("webhooks/", project=session.project)
        api.send("DELETE", f"webhooks/{hook['id']}/")
        annotator = Annotator(api, session.project)
        given = work(annotator, 6, negative)
        for action in ("ANNOTATIONS_DELETED", "ANNOTATION_CREATED") * 3:
            body = {"action": action, "annotations": [{"id": n} for n in range(999)]}
            assert httpx.post(hook["url"], json=body, headers=hook["headers"]).status_code == 200
    assert_sound(surveyed, annotator, given)


def test_a_deleted_task_of_a_fixed_list_is_asked_again(surveyed, api, on_team_server):
    with surveyed.label(TARGET, plan="best", per="site", **on_team_server) as session:
        annotator = Annotator(api, session.project)
        given = work(annotator, 1, negative)
        eventually(lambda: labels(surveyed))
        for task in annotator.tasks()[:3]:
            api.send("DELETE", f"tasks/{task['id']}/")
        given |= work(annotator, 3, negative)
    assert given.keys() == {
        (str(m.file), m.start_s) for m in surveyed.search(TARGET, per="site", metric="centred")
    }
    assert_sound(surveyed, annotator, given)


def test_someones_own_tasks_are_left_alone(surveyed, api, on_team_server):
    with surveyed.label(TARGET, **on_team_server) as session:
        annotator = Annotator(api, session.project)
        data = annotator.tasks()[0]["data"] | {"key": ["mine"], "start_s": -1}
        annotator.answer(
            api.send("POST", "tasks/", {"project": session.project, "data": data}), "positive"
        )
        given = work(annotator, 7, negative)
    assert_sound(surveyed, annotator, given)


def test_an_edited_screen_pauses_the_campaign_until_restored(
    surveyed, api, on_team_server, caplog, monkeypatch
):
    monkeypatch.setattr(feeder, "_INSPECT_SECONDS", 0)
    with surveyed.label(TARGET, **on_team_server) as session:
        annotator, path = Annotator(api, session.project), f"projects/{session.project}/"
        api.send(
            "PATCH", path, {"label_config": project.screen_xml("verdict").replace("Unsure", "Eh?")}
        )
        given = work(annotator, 6, negative)
        assert "was edited" not in caplog.text
        api.send(
            "PATCH",
            path,
            {"label_config": project.screen_xml("verdict").replace('"positive"', '"yes"')},
        )
        eventually(lambda: "restore_screen=True" in caplog.text)
    with surveyed.serve(restore_screen=True, **on_team_server):
        given |= work(annotator, 4, lambda *_: True)
    assert_sound(surveyed, annotator, given)


def test_an_oversized_body_is_refused_and_no_secret_is_logged(surveyed, on_team_server, caplog):
    caplog.set_level(logging.DEBUG)
    secret, port = Secret(surveyed.path), on_team_server["port"]
    with surveyed.label(TARGET, **on_team_server) as session:
        with socket.create_connection(("127.0.0.1", port)) as link:
            link.sendall(b"POST /predict HTTP/1.1\r\nHost: x\r\nContent-Length: 99999999\r\n\r\n")
            assert b" 413 " in link.recv(100)
        headers = {"Cookie": "sessionid=biscuit"}
        body = {"access_token": "hush", "project": "\u00b2"}
        assert httpx.post(
            f"http://127.0.0.1:{port}/setup",
            json=body,
            headers=headers,
            auth=(USER, secret.password),
        ).is_success
        report = session.campaigns[0].report_url
        assert httpx.get(report[:-4] + "zzzz", headers=headers).status_code == 403
    for private in (
        "biscuit",
        "hush",
        secret.password,
        secret.authorization,
        on_team_server["token"],
    ):
        assert private not in caplog.text


@pytest.mark.parametrize("fault", ["GET", "POST"])
def test_a_token_is_refused_for_a_while(surveyed, api, on_team_server, caplog, monkeypatch, fault):
    with surveyed.label(TARGET, **on_team_server) as session:
        annotator, request = Annotator(api, session.project), Client._request

        def expired(self, method, path, **arguments):
            if self is not api and method == fault:
                arguments["headers"] = {"Authorization": "Token expired"}
            return request(self, method, path, **arguments)

        with monkeypatch.context() as patch:
            patch.setattr(Client, "_request", expired)
            given = work(annotator, 5, negative)
            eventually(lambda: "refused the token" in caplog.text)
        given |= work(annotator, 3, negative)
    assert_sound(surveyed, annotator, given)
