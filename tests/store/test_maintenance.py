import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from callsift import CallsiftError, Workspace
from callsift.demo.survey import TARGET
from callsift.store.catalogue import FORMAT_VERSION
from callsift.studio.client import Client
from scripts.annotator import Annotator
from scripts.ports import free_port
from scripts.stored_workspace import contents
from tests.answering import labels, negative, work
from tests.helpers import ROOT, callsift, noise, write


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_workspace_of_each_format_opens_whole(tmp_path, version):
    stored = ROOT / f"tests/stored/format-{version}"
    with Workspace(shutil.copytree(stored / "workspace", tmp_path / "w")) as workspace:
        assert contents(workspace, tmp_path) == json.loads(
            (stored / "expected.json").read_text("utf-8")
        )
        assert not any(each.is_damage for each in workspace.check())


def test_a_released_workspace_trains_one_new_round_and_keeps_the_old(tmp_path):
    stored = ROOT / "tests/stored/format-1/workspace"
    with Workspace(shutil.copytree(stored, tmp_path / "w")) as workspace:
        last = workspace.target("owl").round
        before = workspace.search("owl", round=last)
        assert workspace.target("owl").round == last
        assert workspace.search("owl") == workspace.search("owl") != before
        assert workspace.target("owl").round == last + 1
        assert workspace.search("owl", round=last) == before


@pytest.mark.parametrize("damage", ["gone", "short", "one bit", "zeros"])
def test_damage_is_found_and_mended(workspace, tmp_path, damage):
    for name in "ab":
        audio = write(tmp_path / f"audio/{name}.wav", noise(30, seed=ord(name)))
        workspace.embed(audio, model="spectral")
    workspace.add("call", audio)
    before = workspace.search("call", metric="euclidean")
    assert callsift("-w", workspace.path, "check").returncode == 0
    shard = next((workspace.path / "shards").iterdir())
    content = bytearray(shard.read_bytes())
    content[500] ^= 1
    shard.write_bytes({"short": content[:-1], "zeros": bytes(len(content))}.get(damage, content))
    if damage == "gone":
        shard.unlink()

    done = callsift("-w", workspace.path, "check")
    assert (done.returncode, shard.name in done.stderr, "--mend" in done.stderr) == (1, True, True)
    assert callsift("-w", workspace.path, "check", "--mend").returncode == 0
    assert workspace.embed(tmp_path / "audio").segments == 10
    assert workspace.search("call", metric="euclidean") == before


def test_a_backup_during_a_campaign_can_go_on_with_it(surveyed, tmp_path, spare_first_start):
    spare_first_start(surveyed.path)
    ports = {"port": free_port(), "studio_port": free_port()}
    with (
        surveyed.label(TARGET, **ports) as session,
        closing(Client(session.server, session.login.token)) as api,
    ):
        annotator = Annotator(api, session.project)
        given = work(annotator, 3, negative)
        with ThreadPoolExecutor(1) as meanwhile:
            later = meanwhile.submit(work, annotator, 4, negative)
            assert callsift("-w", surveyed.path, "backup", tmp_path / "copy").returncode == 0
    with pytest.raises(CallsiftError, match="new or empty"):
        surveyed.backup(tmp_path / "copy")

    with Workspace(tmp_path / "copy") as restored:
        assert restored.check() == []
        with (
            restored.label(TARGET, **ports) as again,
            closing(Client(again.server, again.login.token)) as api,
        ):
            assert again.project == session.project
            more = work(Annotator(api, again.project), 3, negative)
        assert (
            (given | more).keys()
            <= labels(restored).keys()
            <= (given | later.result() | more).keys()
        )


def test_reembedding_names_a_labelled_clip_that_has_gone(workspace, tmp_path):
    audio = write(tmp_path / "a.wav", noise(3))
    clip = write(tmp_path / "clips/positive/b.wav", noise(3, seed=1))
    workspace.embed(audio, model="spectral")
    workspace.add("call", audio)
    workspace.import_labels(tmp_path / "clips")
    clip.unlink()
    assert list(workspace.reembed(tmp_path / "new", overlap=1).unreadable) == [clip]
