"""The compose file's commands and settings, as plain processes against a real PostgreSQL."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg
import pytest
import yaml

from callsift.demo.survey import TARGET
from callsift.studio.client import Client
from scripts.annotator import Annotator, eventually
from scripts.ports import free_port
from tests.answering import labels, negative, work
from tests.helpers import ROOT, callsift, command
from tests.processes import IS_POSIX, serving

COMPOSE = (ROOT / "docker/compose.yaml").read_text("utf-8")
SECRETS = {
    "EMAIL": "me@example.org",
    "PASSWORD": "a long password",
    "TOKEN": "a7" * 20,
    "DATABASE_PASSWORD": "another",
    "ARCHIVE": "/a",
}


def services(**moved):
    """With .env filled in, and containers' addresses and folders moved to this machine."""
    text = re.sub(r"\$\{(\w+):[-?](.*?)\}", lambda found: SECRETS.get(found[1], found[2]), COMPOSE)
    text = re.sub("|".join(map(re.escape, moved)) or "$^", lambda found: str(moved[found[0]]), text)
    return yaml.safe_load(text)["services"]


def test_nothing_is_open_or_has_a_password_by_default():
    found = services()
    assert [port.split(":")[0] for each in found.values() for port in each.get("ports", [])] == [
        "127.0.0.1"
    ] * 2
    assert all("healthcheck" in each for each in found.values())
    assert found["callsift"]["volumes"][-1]["read_only"]
    assert set(re.findall(r"\$\{(\w+):\?", COMPOSE)) == SECRETS.keys()
    example = (ROOT / "docker/example.env").read_text("utf-8")
    assert re.findall(r"^(\w+)=(.*)", example, re.MULTILINE) == [
        (name, "") for name in ("ARCHIVE", "EMAIL", "PASSWORD", "TOKEN", "DATABASE_PASSWORD")
    ]


@contextmanager
def running(*arguments, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(arguments, **quiet, **options) as process:
        try:
            yield
        finally:
            process.terminate()


def is_healthy(service, **environment):
    program, *arguments = service["healthcheck"]["test"][1:]
    check = [sys.executable if program == "python" else program, *arguments]
    return subprocess.run(check, env=os.environ | environment, capture_output=True).returncode == 0


def test_the_stack_runs_a_campaign(surveyed, tmp_path, monkeypatch):
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not IS_POSIX or not found[-1]:
        pytest.skip("needs PostgreSQL's initdb, on Linux or macOS")
    monkeypatch.setenv("PATH", str(Path(found[-1]).parent), prepend=os.pathsep)
    ports = {usual: free_port() for usual in ("5432", "8080", "9090")}
    moved = {
        "0.0.0.0": "127.0.0.1",
        "HOST: database": "HOST: 127.0.0.1",
        "DIR: /label-studio": f"DIR: {tmp_path}",
    }
    database, studio, backend = services(**ports, **moved).values()
    user, password = (database["environment"][f"POSTGRES_{name}"] for name in ("USER", "PASSWORD"))

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        owner = {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}  # it refuses root
        if owner["user"]:
            shutil.chown(folder, "nobody")
        (folder / "password").write_text(password)
        subprocess.run(
            [
                "initdb",
                "data",
                "-U",
                user,
                "--pwfile=password",
                "-A",
                "scram-sha-256",
                "-E",
                "UTF8",
                "--no-sync",
            ],
            check=True,
            **owner,
        )
        stack.enter_context(
            running(
                "postgres",
                "-D",
                "data",
                "-p",
                str(ports["5432"]),
                "-h",
                "127.0.0.1",
                "-k",
                folder,
                "-F",
                **owner,
            )
        )
        eventually(lambda: is_healthy(database, PGPORT=str(ports["5432"])))
        address = f"postgresql://{user}:{password}@127.0.0.1:{ports['5432']}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as first:
            first.execute(f"CREATE DATABASE {user}")  # as the image does

        program = Path(sys.executable).with_name(*studio["entrypoint"])
        stack.enter_context(
            running(
                program, *studio["command"], env=os.environ | studio["environment"], cwd=tmp_path
            )
        )
        eventually(lambda: time.sleep(1) or is_healthy(studio), 300)
        assert callsift("-w", surveyed.path, "label", TARGET, "--no-serve").returncode == 0
        assert not is_healthy(backend)
        serve = command("-w", surveyed.path, *backend["command"], "--port", ports["9090"])
        with serving(serve, tmp_path, **backend["environment"]) as served:
            assert is_healthy(backend)
            with closing(
                Client(backend["environment"]["LABEL_STUDIO_URL"], SECRETS["TOKEN"])
            ) as api:
                given = work(Annotator(api, 1), 8, negative)
            served.process.terminate()  # as `docker compose stop` does
            assert served.process.wait(60) == 0
        with psycopg.connect(address) as stored:
            assert stored.execute("SELECT count(*) FROM task_completion").fetchone() == (8,)
    assert labels(surveyed) == given
