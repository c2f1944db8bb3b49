"""perch-hoplite databases: version 1.0, and version 0.1 as BirdNET-Analyzer 2.4 writes it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Answer
from callsift.core.option_names import option
from callsift.encoders import Encoder
from callsift.formats.embedding_sources import ROWS_AT_ONCE, EmbeddingSource, Vectors
from callsift.formats.label_rows import LabelRow

DATABASE = "hoplite.sqlite"

_ANSWERS = {0: Answer.NEGATIVE, 1: Answer.POSITIVE, 2: Answer.UNSURE}


@dataclass(frozen=True)
class _Schema:
    """The queries that read one version of the database."""

    offsets_dtype: str
    recordings: str
    windows: str
    annotations: str


_OLD = _Schema(
    offsets_dtype="<f4",
    recordings="SELECT id, source FROM hoplite_sources",
    windows="SELECT id, offsets FROM hoplite_embeddings WHERE source_idx = ?",
    annotations="""SELECT l.id, source, offsets, label, type FROM hoplite_labels AS l
       JOIN hoplite_embeddings AS e ON e.id = embedding_id
       JOIN hoplite_sources AS s ON s.id = source_idx""",
)
_NEW = _Schema(
    offsets_dtype="<f8",
    recordings="SELECT id, filename FROM recordings",
    windows="SELECT id, offsets FROM windows WHERE recording_id = ?",
    annotations="""SELECT a.id, filename, offsets, label, label_type FROM annotations AS a
       JOIN recordings AS r ON r.id = recording_id""",
)


def sources(database: Path, encoder: Encoder) -> list[EmbeddingSource]:
    """Return a source for each recording in a database, which must suit `encoder`."""
    from usearch.index import Index

    schema = _schema(database)
    metadata = {
        key: json.loads(value) for key, value in _query(database, "SELECT * FROM hoplite_metadata")
    }
    speed = _checked_speed(database, metadata, encoder)
    try:
        index = Index.restore(str(database.with_name("usearch.index")), view=True)
    except (ValueError, RuntimeError):
        index = None
    if index is None:
        raise CallsiftError(f"{database} needs its usearch.index beside it, undamaged.")

    def read(recording: int) -> Iterator[Vectors]:
        windows = _query(database, schema.windows, recording)
        windows = sorted(
            (*np.frombuffer(times, schema.offsets_dtype)[:2], key) for key, times in windows
        )
        for start in range(0, len(windows), ROWS_AT_ONCE):
            chunk = windows[start : start + ROWS_AT_ONCE]
            keys = np.array([key for *_, key in chunk], np.uint64)
            if not np.all(index.contains(keys)):
                raise CallsiftError(f"{database} lists embeddings that its usearch.index lacks.")
            values = np.array(index.get(keys, "f32"), np.float32).reshape(len(keys), -1)
            yield Vectors(values, np.array([times for *times, _ in chunk], np.float64))

    listed = _query(database, schema.recordings)
    return [
        EmbeddingSource(database, str(name), partial(read, number), speed)
        for number, name in listed
    ]


def annotations(database: Path) -> Iterator[LabelRow]:
    """Yield the labels in a database. Each one's id serves as its line number."""
    schema = _schema(database)
    for number, recording, offsets, label, kind in _query(database, schema.annotations):
        start_s, end_s = np.frombuffer(offsets, schema.offsets_dtype)[:2].tolist()
        yield LabelRow(
            source=database,
            line=number,
            recording=recording,
            start_s=start_s,
            end_s=end_s,
            names=(str(label),),
            answer=_ANSWERS.get(kind),
            is_verdict=True,
        )


def _checked_speed(database: Path, metadata: dict[str, Any], encoder: Encoder) -> float | None:
    """Refuse a database of another model or band-pass, and return its speed if it has one."""
    model = str(metadata.get("model_config", {}).get("model_key", ""))
    family = encoder.name.partition("-")[0]
    if model and family not in model.lower():
        raise CallsiftError(
            f"{database} was made by the model '{model}', which cannot be mixed with "
            f"{encoder.name}. Name its encoder with {option('model')}, in a new workspace."
        )
    if not (settings := metadata.get("birdnet_analyzer_settings")):
        return None
    low, high = settings.get("BANDPASS_FMIN", 0), settings.get("BANDPASS_FMAX", encoder.top_hz)
    if low > 0 or high < encoder.top_hz:
        raise CallsiftError(
            f"{database} was made with a band-pass of {low} to {high} Hz, which examples "
            "would not share. Embed the audio with `callsift embed` instead."
        )
    return float(settings.get("AUDIO_SPEED", 1))


def _schema(database: Path) -> _Schema:
    is_new = _query(database, "SELECT 1 FROM sqlite_master WHERE name = 'windows'")
    return _NEW if is_new else _OLD


def _query(database: Path, sql: str, *values: object) -> list[Any]:
    # Opened as immutable, it gains no files beside it; but that would miss an unfinished log.
    has_log = database.with_name(f"{database.name}-wal").exists()
    address = f"{database.as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as connection:
            return connection.execute(sql, values).fetchall()
    except sqlite3.Error as error:
        raise CallsiftError(f"{database} is not a readable hoplite database: {error}.") from error
