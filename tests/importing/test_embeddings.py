import shutil
import sqlite3

import numpy as np
import pytest

from callsift import CallsiftError, Workspace
from callsift.encoders import BIRDNET
from tests.helpers import rows_of, shared

NAME = "242A2604603691DD_20250503_031300"
LAYOUTS = [
    "analyzer-2.4.0.csv",
    "analyzer-2.4.0-db",
    "hoplite-1.0.2-db",
    f"{NAME}.birdnet.embeddings.txt",
    f"{NAME}_birdnet.npy",
]


@pytest.fixture
def audio():
    return shared(f"formats/audiomoth/{NAME}.WAV")


@pytest.fixture
def theirs(tmp_path):
    """Every layout, away from its audio."""
    folder = shutil.copytree(
        shared("formats/embeddings"), tmp_path / "a/b/theirs", copy_function=shutil.copyfile
    )
    rows = rows_of((folder / LAYOUTS[0]).read_text())
    np.save(folder / LAYOUTS[-1], np.array([row["embedding"].split(",") for row in rows], "f4"))
    return folder


def text_file(path, starts, length=3, vectors=None):
    vectors = np.random.default_rng(0).random((len(starts), 1024)) if vectors is None else vectors
    lines = (
        f"{s}\t{s + length}\t{','.join(map(str, v))}\n"
        for s, v in zip(starts, vectors, strict=True)
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(lines))
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_searchable_without_audio_and_linked_when_it_comes(workspace, theirs, audio, layout):
    result = workspace.import_embeddings(theirs / layout)
    assert (result.segments, result.without_audio) == (10, 1)
    workspace.add("call", f"{audio}@12")
    best = workspace.search("call", metric="euclidean")[0]
    assert (best.start_s, best.site, best.time.isoformat()) == (
        12,
        NAME[:16],
        "2025-05-03T03:13:12",
    )
    assert workspace.import_embeddings(theirs).segments == 0

    assert workspace.embed(audio).segments == 0
    [listed] = workspace.recordings()
    assert (listed.file, listed.segments, listed.status) == (audio, 10, "embedded")
    assert listed.start.isoformat() == "2025-05-03T03:13:00+00:00"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_matched_to_audio_that_is_there(tmp_path, theirs, audio, layout):
    with Workspace(tmp_path / "told") as told, Workspace(tmp_path / "embedded") as embedded:
        told.import_embeddings(theirs / layout, audio=audio.parent)
        embedded.embed(audio)
        assert embedded.import_embeddings(theirs / layout).already == 10
        assert told.recordings() == embedded.recordings()


def test_a_namesake_from_another_site_is_not_mistaken_for_it(workspace, theirs, tmp_path):
    other = tmp_path / f"other/{NAME}.WAV"
    other.parent.mkdir()
    shutil.copyfile(shared("formats/audiomoth/metadata.wav"), other)
    assert workspace.import_embeddings(theirs / LAYOUTS[0], audio=other.parent).without_audio == 1
    assert workspace.embed(other).segments == 5
    assert [each.status for each in workspace.recordings()] == ["no audio", "embedded"]


def test_sites_and_overlap_come_from_the_files(workspace, tmp_path):
    for site in ("dam", "hill"):
        vectors = np.random.default_rng(len(site)).random((1500, 1024)).round(2)
        path = tmp_path / site / "20240301_000000.birdnet.embeddings.txt"
        text_file(path, 1.5 * np.arange(1500), vectors=vectors)
    assert workspace.import_embeddings(tmp_path).segments == 3000
    assert workspace.settings()[1].overlap == 1.5
    assert [(each.site, each.duration_s) for each in workspace.recordings()] == [
        ("dam", 2251.5),
        ("hill", 2251.5),
    ]


def test_silence_and_nan_are_left_out(workspace, tmp_path):
    vectors = np.random.default_rng(0).random((4, 1024))
    vectors[0, 7], vectors[1], vectors[2] = np.nan, 0, BIRDNET.load()(np.zeros(144_000, "f4"))
    result = workspace.import_embeddings(text_file(tmp_path / "a.txt", [0, 3, 6, 9], 3, vectors))
    assert (result.segments, result.silent) == (1, 3)


def test_other_encoders_and_settings_are_refused_by_name(workspace, theirs, tmp_path, audio):
    workspace.embed(shutil.copyfile(audio, tmp_path / "own.wav"))
    np.save(tmp_path / "signed.npy", -np.ones((3, 1024)))
    np.save(tmp_path / "pickled.npy", np.array([{}]))
    (tmp_path / "own.csv").write_text(
        f'file_path,start,end,embedding\nown.wav,0,3,"{"1," * 1023}1"'
    )
    with sqlite3.connect(theirs / LAYOUTS[1] / "hoplite.sqlite") as database:
        database.execute("UPDATE hoplite_metadata SET data = replace(data, '15000', '9000')")
    with sqlite3.connect(theirs / LAYOUTS[2] / "hoplite.sqlite") as database:
        database.execute(
            """INSERT INTO hoplite_metadata VALUES ('model_config', '{"model_key": "yamnet"}')"""
        )
    refusals = {
        shared(
            "formats/birdnet/soundscape.birdnet.embeddings.txt"
        ): "1328 values.*birdnet-2.4 have 1024",
        tmp_path / "signed.npy": "negative values",
        tmp_path / "pickled.npy": "not a NumPy array of numbers",
        tmp_path / "own.csv": "not what birdnet-2.4 makes of",
        text_file(tmp_path / "five.txt", [0, 5], length=5): "from 0 to 5 s",
        text_file(tmp_path / "overlap.txt", [0, 1, 2]): "from 1 to 4 s.*`overlap`",
        theirs / LAYOUTS[1]: "band-pass of 0 to 9000 Hz",
        theirs / LAYOUTS[2]: "the model 'yamnet'",
    }
    for path, cause in refusals.items():
        with pytest.raises(CallsiftError, match=cause):
            workspace.import_embeddings(path)
    assert len(workspace.recordings()) == 1
