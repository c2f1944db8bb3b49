import json
import socket
import subprocess
import sys

import numpy as np
import pytest

from callsift.demo.survey import TARGET
from scripts.ports import free_port
from tests.helpers import callsift, mixed, noise, rows_of, tone, write


def assert_one_line(done, *phrases):
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert all(phrase in line for phrase in phrases), line
    assert done.stdout == ""


def test_embed_add_search_status(tmp_path):
    call = write(tmp_path / "audio/creek/[red]é.wav", mixed(noise(20), tone(1, 2000), 13))
    (tmp_path / "audio/broken.wav").touch()
    where = {"CALLSIFT_WORKSPACE": str(tmp_path / "w")}

    embedded = callsift("embed", tmp_path / "audio", **where)
    assert (embedded.returncode, embedded.stdout) == (3, "")
    assert "broken.wav: the file is empty" in embedded.stderr
    added = callsift("add", "=1+1", call, "--workspace", tmp_path / "w")
    assert "of [red]é.wav" in added.stderr
    assert "FILE@SECONDS" in added.stderr

    found = callsift("--workspace", tmp_path / "w", "search", "=1+1", "--top", 2).stdout
    assert found.startswith("target,rank,file,start_s,end_s,site,time,score,confidence,label\n")
    best, _ = rows_of(found)
    assert list(best.values())[:6] == ["'=1+1", "1", str(call), "12.0", "15.0", "creek"]
    state = json.loads(callsift("status", "--json", **where).stdout)
    assert (state["segments"], state["verdicts"], state["queued"]) == (7, 0, 0)


def test_help_loads_nothing_heavy():
    program = "import sys, callsift.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "httpx", "flask", "av"} & set(loaded)


def test_bad_usage_is_status_2():
    assert callsift("search", "x", "--metric", "manhattan").returncode == 2


def test_a_folder_that_is_missing_or_has_no_audio(tmp_path, workspace):
    (tmp_path / "notes.txt").touch()
    assert_one_line(callsift("-w", workspace.path, "embed", tmp_path / "x"), "not exist", "Check")
    assert_one_line(callsift("-w", workspace.path, "embed", tmp_path), "no audio files", "Choose")
    assert_one_line(callsift("-w", workspace.path, "status"), "no workspace", "callsift embed")
    assert not workspace.path.exists()


def test_a_workspace_that_is_a_file(survey):
    done = callsift("-w", survey.example, "add", "x", survey.example)
    assert_one_line(done, survey.example.name, "Check the path")


def test_a_silent_unreadable_or_missing_example(tmp_path, workspace):
    silent, text = write(tmp_path / "a.wav", np.zeros(200_000)), tmp_path / "b.mp3"
    text.write_text("<html>404</html>")
    assert_one_line(callsift("-w", workspace.path, "add", "x", silent), "is silent", "Choose")
    assert_one_line(callsift("-w", workspace.path, "add", "x", text), "b.mp3", "another file")
    assert_one_line(callsift("-w", workspace.path, "add", "x", "c.wav"), "not exist", "spelling")


@pytest.mark.parametrize("verb", ["search", "label"])
def test_an_unknown_target(surveyed, verb):
    assert_one_line(callsift("-w", surveyed.path, verb, "piper"), "no target 'piper'", TARGET)


def test_without_weights_nothing_falls_back(survey, workspace, without_weights):
    for arguments in (["embed", survey.recordings], ["add", "x", survey.example]):
        done = callsift("-w", workspace.path, *arguments)
        attempt, error = done.stderr.splitlines()
        assert (done.returncode, attempt.split()[0]) == (1, "Downloading")
        assert "BirdNET_v2.4_tflite.zip" in error
        assert str(without_weights) in error
    assert not workspace.path.exists()


@pytest.mark.parametrize(
    ("token", "cause"),
    [("0" * 40, "refused the token"), ("a.b.c", "refused the token"), ("", "needs a token")],
)
def test_a_wrong_token(surveyed, studio, token, cause):
    arguments = "label", TARGET, "--url", studio.url, "--port", free_port()
    done = callsift("-w", surveyed.path, *arguments, LABEL_STUDIO_API_KEY=token)
    assert_one_line(done, cause, "LABEL_STUDIO_API_KEY")


def test_an_unreachable_server_is_found_before_embedding(survey, workspace):
    url = f"http://127.0.0.1:{free_port()}"
    arguments = "run", survey.recordings, "--example", survey.example
    done = callsift(
        "-w", workspace.path, *arguments, LABEL_STUDIO_URL=url, LABEL_STUDIO_API_KEY="t"
    )
    assert_one_line(done, f"Cannot reach Label Studio at {url}", "Check the address")
    assert not workspace.path.exists()


@pytest.mark.parametrize(
    ("busy", "free"), [("--port", "--studio-port"), ("--studio-port", "--port")]
)
def test_a_busy_port(surveyed, busy, free):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        done = callsift("-w", surveyed.path, "label", TARGET, busy, port, free, free_port())
    assert_one_line(done, f"Port {port} is in use", f"another with {busy}")


def test_the_demo_refuses_other_data(surveyed):
    ports = "--port", free_port(), "--studio-port", free_port()
    assert_one_line(callsift("-w", surveyed.path, "demo", *ports), "holds other data")
