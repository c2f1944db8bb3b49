import shutil
import tracemalloc

import pytest

from callsift import CallsiftError, Workspace
from callsift.core.locks import exclusive
from callsift.store import shards
from tests.helpers import noise, write


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "audio/north/a_20240301_221500.wav", noise(31, seed=1))
    write(tmp_path / "audio/south/card 2/b.WAV", noise(7, seed=2), container="wav")
    return tmp_path / "audio"


def ranking(workspace, folder):
    workspace.add("call", f"{folder}/south/card 2/b.WAV@3")
    return [(m.file.name, m.start_s, m.end_s, m.score) for m in workspace.search("call", top=999)]


def test_every_segment_is_embedded_once_with_its_site_and_time(workspace, folder):
    assert workspace.embed(folder, folder / "north", model="spectral").segments == 14
    workspace.add("call", f"{folder}/north/a_20240301_221500.wav@12")
    nearest, *rest = workspace.search("call", metric="euclidean")
    assert (nearest.site, nearest.start_s) == ("north", 12)
    assert nearest.time.isoformat() == "2024-03-01T22:15:12"
    south = sorted((m.start_s, m.end_s, m.time) for m in rest if m.site == "south")
    assert south == [(0, 3, None), (3, 6, None), (6, 7, None)]


def test_running_again_embeds_only_what_is_new(workspace, folder):
    workspace.embed(folder, model="spectral")
    write(folder / "c.wav", noise(3, seed=3))
    again = workspace.embed(folder)
    assert (again.recordings, again.segments, again.unchanged) == (1, 1, 2)


def test_the_result_does_not_depend_on_the_number_of_cores(tmp_path, folder):
    with Workspace(tmp_path / "one") as one, Workspace(tmp_path / "five") as five:
        one.embed(folder, jobs=1, model="spectral")
        five.embed(folder, jobs=5, model="spectral")
        assert ranking(one, folder) == ranking(five, folder)


def test_an_interrupted_run_goes_on_where_it_stopped(tmp_path, workspace, folder, monkeypatch):
    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(shards, "_SECONDS_BETWEEN_SHARDS", -1)
    with pytest.raises(KeyboardInterrupt):
        workspace.embed(folder, model="spectral", on_progress=interrupt)
    kept = workspace.status().segments
    assert 0 < kept < 14
    assert workspace.embed(folder).segments == 14 - kept
    with Workspace(tmp_path / "whole") as whole:
        whole.embed(folder, model="spectral")
        assert ranking(workspace, folder) == ranking(whole, folder)


def test_memory_does_not_grow_with_a_files_length(tmp_path):
    def peak(minutes):
        path = write(tmp_path / f"{minutes}.wav", noise(60 * minutes))
        with Workspace(tmp_path / f"workspace{minutes}") as workspace:
            tracemalloc.start()
            workspace.embed(path, model="spectral", jobs=1)
            _, most = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        return most

    peak(1)  # pays for imports
    assert peak(20) < peak(2) + 5e6  # the samples of the longer come to 115 MB


def test_a_copy_is_not_counted_twice_and_a_move_is_followed(workspace, folder, tmp_path):
    shutil.copy(folder / "south/card 2/b.WAV", folder / "south/copy.wav")
    first = workspace.embed(folder, model="spectral")
    assert (first.segments, first.copies) == (14, 1)
    moved = folder.rename(tmp_path / "elsewhere")
    assert workspace.embed(moved).segments == 0
    workspace.add("call", moved / "south/copy.wav")
    assert all(match.file.exists() for match in workspace.search("call"))


def test_a_file_whose_content_changed_replaces_its_old_segments(workspace, folder):
    workspace.embed(folder, model="spectral")
    write(folder / "north/a_20240301_221500.wav", noise(6, seed=9))
    assert workspace.embed(folder).segments == 2
    assert len(ranking(workspace, folder)) == workspace.status().segments == 5


def test_unreadable_files_are_listed_and_never_stop_the_rest(workspace, folder):
    (folder / "empty.wav").touch()
    (folder / "text.mp3").write_text("not audio")
    (folder / "._b.WAV").write_text("left by macOS")
    result = workspace.embed(folder, model="spectral")
    assert result.segments == 14
    assert {path.name: reason for path, reason in result.unreadable.items()} == {
        "empty.wav": "the file is empty",
        "text.mp3": "it is damaged, or not a known audio format",
    }


def test_encoders_are_never_mixed(workspace, folder):
    workspace.embed(folder, model="spectral")
    with pytest.raises(CallsiftError, match="holds spectral embeddings"):
        workspace.embed(folder, model="birdnet-2.4")


def test_one_run_at_a_time(workspace, folder):
    with exclusive(workspace.path, "embed", ""), pytest.raises(CallsiftError, match="Another"):
        workspace.embed(folder, model="spectral")
