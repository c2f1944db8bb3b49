"""A team's own project of whole recordings, with callsift as its ML backend."""

import socket

import httpx
import pytest

from callsift import CallsiftError
from callsift.demo.survey import TARGET
from callsift.studio import predictions
from callsift.studio.project import regions_screen
from tests.browser import Typist, chromium


@pytest.fixture
def own(surveyed, survey, studio, api):
    """The project's number, and a recording that has been uploaded to it."""
    surveyed.import_labels(survey.truth, exhaustive=True)
    config = regions_screen(["Reed piper", "<other> & more"])
    number = api.send("POST", "projects/", {"title": "Ours", "label_config": config})["id"]
    file = surveyed.search(TARGET)[0].file
    httpx.post(
        f"{studio.url}/api/projects/{number}/import",
        files={"file": (file.name, file.read_bytes())},
        headers={"Authorization": f"Token {studio.login.token}"},
    ).raise_for_status()
    return number, file


def predicted(api, number):
    action = f"dm/actions?id=retrieve_tasks_predictions&project={number}"
    api.send("POST", action, {"selectedItems": {"all": True, "excluded": []}})
    return api.get("predictions/", project=number)


def test_calls_are_marked_with_the_confidence_of_search(surveyed, studio, api, own, on_team_server):
    number, file = own
    found = [m for m in surveyed.search(TARGET, top=999) if m.file == file and m.confidence >= 0.5]
    with surveyed.serve(prelabel=[number], **on_team_server), chromium() as page:
        [prediction] = predicted(api, number)
        Typist(
            page,
            f"{studio.url}/projects/{number}/data?labeling=1",
            studio.login.email,
            studio.login.password,
        )
        page.locator(".lsf-outliner-item").first.wait_for()
        assert page.locator(".lsf-outliner-item").count() == len(prediction["result"])
    regions = [(r["value"]["start"], r["value"]["end"], r["score"]) for r in prediction["result"]]
    marked = [start for first, end, _ in regions for start in range(int(first), int(end), 3)]
    assert marked == sorted(match.start_s for match in found) != []
    assert prediction["score"] == pytest.approx(found[0].confidence, abs=1e-5)
    assert {tuple(r["value"]["labels"]) for r in prediction["result"]} == {("Reed piper",)}


@pytest.mark.parametrize("limit", ["LARGEST_BYTES", "MOST_SEGMENTS"])
def test_only_its_own_small_files_are_fetched(
    surveyed, studio, api, own, on_team_server, monkeypatch, caplog, limit
):
    monkeypatch.setattr(predictions, limit, 5)
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        other = f"127.0.0.1:{elsewhere.getsockname()[1]}"
        links = [
            f"http://{other}/data/a.wav",
            f"//{other}/data/a.wav",
            "/data/../api/projects/",
            own[1].as_uri(),
        ]
        for link in links:
            api.send("POST", "tasks/", {"project": own[0], "data": {"audio": link}})
        with surveyed.serve(prelabel=[own[0]], **on_team_server):
            assert predicted(api, own[0]) == []
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()
    assert caplog.text.count("serves itself") == len(links)
    assert "the limit of" in caplog.text


def test_a_project_that_will_not_do_is_explained(surveyed, api, on_team_server):
    number = api.send(
        "POST", "projects/", {"title": "Ours", "label_config": regions_screen(["x"])}
    )["id"]
    for project, cause in (
        (number, "label named after a trained target"),
        (99_999, "has no project"),
    ):
        with (
            pytest.raises(CallsiftError, match=cause),
            surveyed.serve(prelabel=[project], **on_team_server),
        ):
            pass
