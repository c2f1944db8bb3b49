import wave
from contextlib import closing
from io import BytesIO
from pathlib import Path

import httpx
import numpy as np
import pytest

from callsift.audio.decoding import at_rate, read
from callsift.demo.survey import TARGET
from callsift.studio import feeder
from callsift.studio.secret import USER, Secret
from scripts.annotator import Annotator, eventually

ROUTES = ["GET /health", "POST /setup", "POST /predict", "POST /webhook", "GET /versions"]


@pytest.fixture
def annotator(surveyed, api, on_team_server, monkeypatch):
    monkeypatch.setattr(feeder, "_POLL_SECONDS", 3600)  # so that only a call can wake it
    with surveyed.label(TARGET, **on_team_server) as session:
        yield Annotator(api, session.project)


@pytest.fixture
def backend(surveyed, annotator, on_team_server):
    address, login = f"http://127.0.0.1:{on_team_server['port']}", Secret(surveyed.path)
    with closing(httpx.Client(base_url=address, auth=(USER, login.password))) as client:
        yield client


def test_label_studio_is_connected_and_its_webhook_starts_a_round(
    surveyed, api, annotator, backend
):
    [registered] = api.get("ml/", project=annotator.project)
    assert (registered["readable_state"], registered["model_version"]) == ("Connected", "r0")
    annotator.answer(annotator.tasks()[0], "positive")
    eventually(lambda: surveyed.target(TARGET).round == 1)
    assert api.get(f"ml/{registered['id']}/versions")["versions"] == ["r1", "r0"]
    assert backend.post("/setup", json={}).json() == {"model_version": "r1"}


def test_start_training_reads_the_verdicts_and_trains(surveyed, api, annotator):
    [hook] = api.get("webhooks/", project=annotator.project)
    api.send("DELETE", f"webhooks/{hook['id']}/")
    annotator.answer(annotator.tasks()[0], "negative")
    assert surveyed.target(TARGET).verdicts == 0
    [registered] = api.get("ml/", project=annotator.project)
    api.send("POST", f"ml/{registered['id']}/train", {})
    eventually(lambda: surveyed.target(TARGET).round == 1)


def test_predict_gives_the_confidence_of_search_and_selects_nothing(
    surveyed, api, annotator, backend
):
    first, second, *_ = annotator.tasks()
    annotator.answer(first, "positive")

    def results():
        return backend.post("/predict", json={"tasks": [second, {"data": {}}, 7]}).json()["results"]

    eventually(lambda: results()[0]["model_version"] == "r1")
    searched = {(str(m.file), m.start_s): m.confidence for m in surveyed.search(TARGET, top=999)}
    confidence = searched[second["data"]["file"], second["data"]["start_s"]]
    assert [(r["result"], r["score"]) for r in results()] == [([], confidence)] + [([], None)] * 2

    action = f"dm/actions?id=retrieve_tasks_predictions&project={annotator.project}"
    api.send("POST", action, {"selectedItems": {"all": False, "included": [second["id"]]}})
    [stored] = api.get("predictions/", task=second["id"])
    assert (stored["result"], stored["score"]) == ([], confidence)
    assert backend.post("/predict", content=b"{").status_code == 400


def test_every_route_needs_the_secret(backend):
    for method, path in map(str.split, ROUTES):
        assert backend.request(method, path, json={"tasks": []}).status_code == 200
        for wrong in (None, (USER, "guess"), (USER, "é")):
            assert backend.request(method, path, auth=wrong).status_code == 401


def test_a_forged_webhook_changes_nothing(surveyed, annotator, backend):
    task = annotator.tasks()[0]
    forged = {"id": 1, "result": [{"from_name": "verdict", "value": {"choices": ["positive"]}}]}
    backend.post(
        "/webhook", json={"action": "ANNOTATION_CREATED", "task": task, "annotation": forged}
    )
    annotator.answer(task, "negative")
    eventually(lambda: surveyed.target(TARGET).round)
    assert (surveyed.target(TARGET).verdicts, surveyed.target(TARGET).positives) == (1, 0)


def test_links_are_signed_and_name_no_file(annotator):
    one, other = (task["data"] for task in annotator.tasks()[:2])
    for field in ("audio", "picture", "example_audio", "example_picture"):
        link = one[field]
        signature = link.split("/")[-2]
        assert httpx.get(f"{link}?lsref=1").status_code == 200
        assert one["site"] not in link
        for altered in ("0" * 32, "é", other[field].split("/")[-2]):
            assert httpx.get(link.replace(signature, altered)).status_code == 403
    assert httpx.get(one["audio"].replace("clip.wav", "example.wav")).status_code == 403
    assert httpx.get(one["audio"], headers={"Range": "bytes=0-3"}).content == b"RIFF"


def test_a_clip_is_its_segment_with_a_second_on_each_side(annotator):
    data = next(t["data"] for t in annotator.tasks() if 0 < t["data"]["start_s"] < 57)
    with wave.open(BytesIO(httpx.get(data["audio"]).content)) as file:
        heard = np.frombuffer(file.readframes(10**7), np.int16)
    start_us = round(data["start_s"] * 1e6)
    segment = at_rate(read(Path(data["file"]), start_us, start_us + 3_000_000), 48_000)
    assert len(heard) == 5 * 48_000
    assert np.corrcoef(heard[48_000:-48_000], segment)[0, 1] > 0.99
