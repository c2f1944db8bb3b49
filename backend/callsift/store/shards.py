"""Writing embeddings to immutable shards, so that a crash loses only what was not yet written."""

import time
import uuid
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from callsift.core.files import write_whole
from callsift.core.nouns import Segment
from callsift.core.units import Floats
from callsift.store.catalogue import Catalogue
from callsift.store.rows import Rows, row_bytes, unit_length

_SECONDS_BETWEEN_SHARDS = 30


def folder(catalogue: Catalogue) -> Path:
    return catalogue.folder / "shards"


@dataclass(frozen=True)
class Progress:
    """How far a recording has been embedded. Silence moves it on without adding rows."""

    recording: int
    duration_us: int
    complete: bool


@dataclass
class _Run:
    start_us: int
    end_us: int
    rows: bytearray


class ShardWriter:
    """Takes each recording's segments in order. Only the holder of the embed lock may use one."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._encoder = catalogue.encoder
        self._start_afresh()

    def add(self, segments: list[Segment], embeddings: Floats, progress: Progress) -> None:
        rows = Rows.pack(embeddings)
        runs = self._runs[progress.recording]
        for segment, row in zip(segments, rows.data, strict=True):
            if not runs or runs[-1].end_us != segment.start_us:
                runs.append(_Run(segment.start_us, segment.end_us, bytearray()))
            runs[-1].end_us = segment.end_us
            runs[-1].rows += row.tobytes()
        self._unit_sum += unit_length(rows.embeddings()).sum(axis=0, dtype=np.float64)
        self._progress[progress.recording] = progress
        if time.monotonic() > self._due:
            self.flush()

    def flush(self) -> None:
        runs = [(recording, run) for recording, held in sorted(self._runs.items()) for run in held]
        unit_sum, progress = self._unit_sum, self._progress
        self._start_afresh()
        name = f"{uuid.uuid4().hex}.rows"
        if runs:
            with write_whole(folder(self._catalogue) / name) as file:
                file.writelines(run.rows for _, run in runs)
        with self._catalogue.transaction():
            if runs:
                self._record(name, unit_sum.astype("<f8").tobytes(), runs)
            for step in progress.values():
                self._catalogue.rows(
                    "UPDATE recordings SET duration_us = ?, complete = ? WHERE id = ?",
                    step.duration_us,
                    step.complete,
                    step.recording,
                )

    def _record(self, name: str, unit_sum: bytes, runs: list[tuple[int, _Run]]) -> None:
        shard = self._catalogue.value(
            "INSERT INTO shards (file, unit_sum) VALUES (?, ?) RETURNING id", name, unit_sum
        )
        first_row = 0
        for recording, run in runs:
            count = len(run.rows) // row_bytes(self._encoder.dimensions)
            self._catalogue.rows(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)",
                *(recording, run.start_us, run.end_us, shard, first_row, count),
            )
            first_row += count

    def _start_afresh(self) -> None:
        self._runs: defaultdict[int, list[_Run]] = defaultdict(list)
        self._progress: dict[int, Progress] = {}
        self._unit_sum = np.zeros(self._encoder.dimensions)
        self._due = time.monotonic() + _SECONDS_BETWEEN_SHARDS
