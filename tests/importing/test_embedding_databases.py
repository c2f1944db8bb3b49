"""The hoplite and .npy importers, on small files that the tests make."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from usearch.index import Index

from callsift import CallsiftError
from callsift.audio.decoding import at_rate, read
from callsift.core.units import SECOND
from callsift.encoders import BIRDNET
from tests.helpers import mixed, noise, tone, write

NAME = "20240301_180000"
STARTS = [0, 3, 6, 9]
SCHEMAS = {
    "1.0": """
        CREATE TABLE recordings (id, filename);
        CREATE TABLE windows (id, recording_id, offsets);
        CREATE TABLE annotations (id, recording_id, offsets, label, label_type);
    """,
    "0.1": """
        CREATE TABLE hoplite_sources (id, source);
        CREATE TABLE hoplite_embeddings (id, source_idx, offsets);
        CREATE TABLE hoplite_labels (id, embedding_id, label, type);
    """,
}


@pytest.fixture
def audio(tmp_path):
    samples = mixed(noise(12), tone(1, 2000), 7)
    return write(tmp_path / f"audio/dam/{NAME}.wav", mixed(samples, tone(1, 5000), 1))


@pytest.fixture
def vectors(audio):
    encode = BIRDNET.load()
    sounds = (read(audio, start * SECOND, (start + 3) * SECOND) for start in STARTS)
    return np.array([encode(at_rate(sound, BIRDNET.rate)) for sound in sounds])


def hoplite(folder, vectors, version="1.0", metadata=()):
    """Write a database whose third window is labelled 'call', and whose first is rejected."""
    folder.mkdir()
    times = [np.array([s, s + 3], "<f8" if version == "1.0" else "<f4").tobytes() for s in STARTS]
    keys = [40, 10, 30, 20]  # They need not be in the order of time.
    windows = [(key, 1, offsets) for key, offsets in zip(keys, times, strict=True)]
    with closing(sqlite3.connect(folder / "hoplite.sqlite")) as database, database:
        database.executescript(f"CREATE TABLE hoplite_metadata (key, data); {SCHEMAS[version]}")
        for key, value in dict(metadata).items():
            database.execute("INSERT INTO hoplite_metadata VALUES (?, ?)", (key, json.dumps(value)))
        if version == "1.0":
            rows = {
                "recordings": [(1, f"dam/{NAME}.wav")],
                "windows": windows,
                "annotations": [(1, 1, times[2], "call", 1), (2, 1, times[0], "call", 0)],
            }
        else:
            rows = {
                "hoplite_sources": [(1, f"dam/{NAME}.wav")],
                "hoplite_embeddings": windows,
                "hoplite_labels": [(1, keys[2], "call", 1), (2, keys[0], "call", 0)],
            }
        for table, values in rows.items():
            marks = ", ".join("?" * len(values[0]))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", values)
    index = Index(ndim=vectors.shape[1], metric="ip", dtype="f16")
    index.add(np.array(keys), vectors)
    index.save(folder / "usearch.index")
    return folder


def npy(folder, vectors):
    folder.mkdir()
    np.save(folder / f"{NAME}_birdnet.npy", vectors)
    return folder


@pytest.mark.parametrize("layout", ["1.0", "0.1", "npy"])
def test_each_embedding_lands_on_its_own_segment(workspace, audio, vectors, tmp_path, layout):
    folder = tmp_path / "theirs"
    npy(folder, vectors) if layout == "npy" else hoplite(folder, vectors, layout)
    result = workspace.import_embeddings(folder, audio=audio.parent)
    assert (result.segments, result.without_audio) == (4, 0)
    assert workspace.embed(audio).segments == 0
    for start in STARTS:
        workspace.add(f"at {start}", f"{audio}@{start}")
        assert workspace.search(f"at {start}", metric="euclidean")[0].start_s == start


@pytest.mark.parametrize("version", SCHEMAS)
def test_hoplites_annotations_become_verdicts(workspace, audio, vectors, tmp_path, version):
    workspace.embed(audio)
    workspace.add("call", f"{audio}@6")
    workspace.import_labels(hoplite(tmp_path / "theirs", vectors, version))
    given = workspace.labels("call")
    assert given[["start_s", "verdict"]].to_numpy().tolist() == [[0, "negative"], [6, "positive"]]


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ({"model_config": {"model_key": "yamnet"}}, "the model 'yamnet'"),
        ({"birdnet_analyzer_settings": {"BANDPASS_FMAX": 9000}}, "band-pass of 0 to 9000 Hz"),
    ],
)
def test_a_database_of_other_embeddings_is_refused(workspace, vectors, tmp_path, metadata, cause):
    with pytest.raises(CallsiftError, match=cause):
        workspace.import_embeddings(hoplite(tmp_path / "theirs", vectors, metadata=metadata))


def test_a_database_without_its_index_is_refused(workspace, vectors, tmp_path):
    folder = hoplite(tmp_path / "theirs", vectors)
    (folder / "usearch.index").unlink()
    with pytest.raises(CallsiftError, match=r"needs its usearch\.index"):
        workspace.import_embeddings(folder)


@pytest.mark.parametrize(
    ("array", "cause"),
    [(-np.ones((4, 1024)), "negative values"), (np.array([{}]), "not a NumPy array of numbers")],
)
def test_an_array_of_something_else_is_refused(workspace, tmp_path, array, cause):
    with pytest.raises(CallsiftError, match=cause):
        workspace.import_embeddings(npy(tmp_path / "theirs", array))
