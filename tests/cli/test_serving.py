"""The commands that serve, as processes, each with its own local Label Studio."""

import json
import stat
import subprocess
import sys
import sysconfig
from contextlib import closing
from pathlib import Path

import httpx
import psutil

from callsift.demo.survey import TARGET
from callsift.studio.client import Client
from scripts.annotator import Annotator, eventually
from scripts.ports import free_port
from tests.helpers import ROOT, command
from tests.processes import IS_POSIX, serving


def login_of(workspace):
    return json.loads((workspace / "private/label-studio-login.json").read_text())


def test_the_demo_starts_privately_stops_cleanly_and_resumes(tmp_path, without_weights):
    port, url = free_port(), f"http://127.0.0.1:{free_port()}"
    demo = command("demo", "--port", port, "--studio-port", httpx.URL(url).port)
    with serving(demo, tmp_path) as first:
        login = login_of(tmp_path / "callsift-demo")
        for phrase in ("synthetic", "`spectral` encoder", url, login["email"], login["password"]):
            assert phrase in first.said
        assert login["token"] not in first.said
        private = (tmp_path / "callsift-demo/private").iterdir()
        assert not IS_POSIX or {stat.S_IMODE(path.stat().st_mode) for path in private} == {0o600}

        family = [first.process, *first.process.children(recursive=True)]
        assert {link.laddr.ip for each in family for link in each.net_connections()} == {
            "127.0.0.1"
        }
        with httpx.Client(base_url=url) as stranger:
            stranger.get("/user/signup/")
            form = {"email": "a@example.org", "password": "a long password"}
            form["csrfmiddlewaretoken"] = stranger.cookies["csrftoken"]
            assert stranger.post("/user/signup/", data=form).status_code == 403

        with closing(Client(url, login["token"])) as client:
            annotator = Annotator(client, 1)
            annotator.answer(annotator.open_next(), "positive")
            first.until("1 verdict, 1 positive, round 1")
            annotator.answer(annotator.open_next(), "negative")
        first.interrupt()
        assert f"Stopped. {TARGET}: 2 verdicts, 1 positive, round 2 (" in first.said
        assert not any(member.is_running() for member in family)

    with serving(demo, tmp_path) as second:
        assert f"{url}/projects/1/" in second.said
        assert "2 verdicts, 1 positive, round 2" in second.said
        [studio] = [c for c in second.process.children() if "start" in c.cmdline()]
        second.process.kill()
        eventually(lambda: not studio.is_running() or studio.status() == psutil.STATUS_ZOMBIE)


def test_a_wheel_runs_the_main_job_outside_the_checkout(tmp_path, survey, spare_first_start):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "build", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "env"], check=True)
    wheel = next(tmp_path.glob("*.whl"))
    subprocess.run([*uv, "pip", "install", "--no-deps", "-p", tmp_path / "env", wheel], check=True)
    # Dependencies are borrowed. A path added this way does not bring the checkout with it.
    site = next(tmp_path.glob("env/**/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert (site / "callsift_labeling_config/verdict.xml").exists()

    workspace = spare_first_start(tmp_path / "callsift-workspace")
    port = free_port()
    run = [
        tmp_path / "env" / Path(sys.executable).parent.name / "callsift",
        "run",
        survey.recordings / "creek",
    ]
    run += ["--example", survey.example, "--port", str(free_port()), "--studio-port", str(port)]
    with (
        serving(run, tmp_path) as running,
        closing(Client(f"http://127.0.0.1:{port}", login_of(workspace)["token"])) as client,
    ):
        annotator = Annotator(client, 1)
        annotator.answer(annotator.open_next(), "positive")
        running.until(f"{TARGET}: 1 verdict, 1 positive, round 1")
        running.interrupt()
