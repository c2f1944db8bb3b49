import random
import shutil
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest

from callsift import CallsiftError, Workspace
from callsift.core.locks import exclusive_lock
from tests.helpers import mixed, noise, tone, write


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


def test_an_interrupted_run_goes_on_where_it_stopped(tmp_path, workspace, folder):
    def interrupt(share):
        if share > 0.4:
            raise KeyboardInterrupt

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
    with exclusive_lock(workspace.path, "embed", ""), pytest.raises(CallsiftError, match="Another"):
        workspace.embed(folder, model="spectral")


def states(workspace):
    return {each.file.name: each.status for each in workspace.recordings()}


# It says when it is under way, and writes so often that a kill is likely to land in a write.
EMBED = """
import sys
from callsift import Workspace
from callsift.store import shards
shards._SECONDS_BETWEEN_SHARDS = 0
Workspace(sys.argv[1]).embed(sys.argv[2], on_progress=lambda share: print(flush=True))
"""


def test_killed_at_random_it_ends_with_every_segment_once(tmp_path, workspace, folder):
    for number in range(6):
        write(folder / f"east/{number}.wav", noise(120, 8000, seed=10 + number), 8000)
    chance, kept = random.Random(0), []
    for _ in range(8):
        arguments = [sys.executable, "-c", EMBED, workspace.path, folder]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
            for _ in range(chance.randint(1, 8)):
                process.stdout.readline()
            time.sleep(chance.random() / 50)
            process.kill()
        kept.append(workspace.status().segments)
    assert kept == sorted(kept)
    assert 0 < kept[3] < 254
    workspace.embed(folder)
    with Workspace(tmp_path / "whole") as whole:
        whole.embed(folder)
        for each in (workspace, whole):
            each.add("call", folder / "east/0.wav")
        found = [each.search("call", top=999, metric="euclidean") for each in (workspace, whole)]
    assert len(found[0]) == 254
    assert found[0] == found[1]
    assert sum(path.stat().st_size for path in workspace.path.glob("shards/*")) == 254 * 1036


def test_a_full_disk_loses_nothing_that_was_written(workspace, folder, monkeypatch):
    resource = pytest.importorskip("resource")
    workspace.embed(folder / "south", model="spectral")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_up(share):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))

    try:
        with pytest.raises((OSError, CallsiftError)):
            workspace.embed(folder / "north", on_progress=fill_up)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert workspace.status().segments == 3
    assert workspace.embed(folder).segments == 11


def test_a_moved_archive_is_not_even_read_through(workspace, folder, tmp_path, monkeypatch):
    workspace.embed(folder, model="spectral")
    monkeypatch.delattr("callsift.store.files.sha256")
    result = workspace.embed(folder.rename(tmp_path / "drive"))
    assert (result.segments, result.relinked) == (0, 2)
    assert {each.site for each in workspace.recordings()} == {"north", "south"}


def test_an_unplugged_drive_deletes_nothing(workspace, folder, tmp_path):
    workspace.embed(folder, model="spectral")
    (folder / "north").rename(tmp_path / "away")
    workspace.embed(folder)
    assert states(workspace) == {"a_20240301_221500.wav": "missing", "b.WAV": "embedded"}
    assert len(ranking(workspace, folder)) == 14


def test_old_verdicts_never_attach_to_different_audio(workspace, folder):
    workspace.embed(folder, model="spectral")
    clip = folder / "south/card 2/b.WAV"
    workspace.add("call", clip)
    (folder / "labels.csv").write_text(f"file,start_s,end_s,label\n{clip},0,3,call\n")
    workspace.import_labels(folder / "labels.csv")
    original = clip.read_bytes()
    write(clip, noise(7, seed=5), container="wav")
    workspace.embed(folder)
    assert not any(match.label for match in workspace.search("call"))
    assert workspace.status().verdicts == 1
    clip.write_bytes(original)
    assert workspace.embed(folder).segments == 0
    assert [(m.file, m.start_s) for m in workspace.search("call") if m.label] == [(clip, 0)]


def test_hours_skip_the_rest_of_the_day_until_it_is_asked_for(workspace, folder):
    write(folder / "north/a_20240301_175950.wav", noise(30, seed=3))
    write(folder / "north/a_20240301_120000.wav", noise(6, seed=4))
    night = workspace.embed(folder, model="spectral", hours="18:00-06:00")
    assert (night.segments, night.untimed, night.outside_hours) == (11 + 6, 1, 1)
    assert list(states(workspace).values()) == [
        "not embedded",
        "partly embedded",
        "embedded",
        "not embedded",
    ]
    again = workspace.embed(folder, hours="18:00-06:00")
    assert (again.segments, again.unchanged, again.untimed, again.outside_hours) == (0, 2, 1, 1)
    assert workspace.embed(folder).segments == 4 + 2 + 3
    assert set(states(workspace).values()) == {"embedded"}


def test_overlapping_segments_of_one_call_are_listed_once(workspace, tmp_path):
    path = write(tmp_path / "a.wav", mixed(noise(60), tone(1, 3000), 20))
    assert workspace.embed(path, model="spectral", overlap=2).segments == 58
    workspace.add("call", f"{path}@19")
    starts = [match.start_s for match in workspace.search("call", top=10, metric="euclidean")]
    assert starts[0] == 19
    assert len(starts) == 10
    assert np.diff(sorted(starts)).min() >= 3
    with pytest.raises(CallsiftError, match="an overlap of 2 s"):
        workspace.embed(path, overlap=0)


def test_slowing_lets_birdnet_hear_a_bat(workspace, tmp_path):
    rate = 256_000
    pulses = np.tile(np.pad(tone(0.01, 45_000, rate), (0, 10_000)), 4)
    workspace.embed(
        write(tmp_path / "a.wav", mixed(noise(6, rate), pulses, 4.25, rate), rate), speed=0.1
    )
    example = mixed(noise(2, rate, seed=1), pulses, 1, rate)
    [taken] = workspace.add("bat", write(tmp_path / "bat.wav", example, rate))
    assert taken.end_s - taken.start_s == pytest.approx(0.3)
    found = workspace.search("bat")
    assert (len(found), found[0].start_s, found[0].end_s) == (20, 4.2, 4.5)
    with pytest.raises(CallsiftError, match=r"speed 0\.1"):
        workspace.embed(tmp_path, speed=1)
