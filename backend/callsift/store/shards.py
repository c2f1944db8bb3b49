"""Writing embeddings to immutable shards, so that a crash loses only what was not yet written."""

import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from callsift.core.files import write_atomically
from callsift.core.locks import exclusive_lock
from callsift.core.spans import Span
from callsift.core.units import Floats
from callsift.store import recordings
from callsift.store.catalogue import Catalogue
from callsift.store.rows import Rows, row_bytes, unit_length

_SECONDS_BETWEEN_SHARDS = 30
_MOST_ROWS_HELD = 1 << 15
_MERGED_AT_ONCE = 8
_LARGE_ENOUGH = 1 << 18  # rows; smaller shards are merged


@dataclass(frozen=True)
class EmbeddedBatch:
    """Some of a recording's segments, in order, and what they settle."""

    recording: int
    numbers: list[int]
    embeddings: Floats
    covered: list[Span]  # segment numbers, including silent ones that have no row
    duration_us: int  # as far as it has been read
    complete: bool = False
    damage: str | None = None


@dataclass
class _Run:
    recording: int
    number: int
    end_us: int
    segments: int


def folder(catalogue: Catalogue) -> Path:
    return catalogue.folder / "shards"


@contextmanager
def writing(catalogue: Catalogue) -> Iterator["ShardWriter"]:
    """One writer at a time. However the block ends, what it was given is kept."""
    refusal = "Another callsift is adding recordings to this workspace. Wait for it to finish."
    with exclusive_lock(catalogue.folder, "embed", refusal):
        _sweep(catalogue)
        writer = ShardWriter(catalogue)
        try:
            yield writer
        finally:
            writer.flush()


class ShardWriter:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._framing = catalogue.framing
        self._held: list[EmbeddedBatch] = []
        self._rows_held = 0
        self._due = time.monotonic() + _SECONDS_BETWEEN_SHARDS

    def add(self, piece: EmbeddedBatch) -> None:
        self._held.append(piece)
        self._rows_held += len(piece.numbers)
        if time.monotonic() > self._due or self._rows_held >= _MOST_ROWS_HELD:
            self.flush()

    def flush(self) -> None:
        pieces, self._held = sorted(self._held, key=lambda piece: piece.recording), []
        self._rows_held, self._due = 0, time.monotonic() + _SECONDS_BETWEEN_SHARDS
        runs = self._runs(pieces)
        unit_sum = np.zeros(self._catalogue.encoder.dimensions)

        def packed() -> Iterator[bytes]:
            for piece in (piece for piece in pieces if piece.numbers):
                rows = Rows.pack(piece.embeddings)
                unit_sum[:] += unit_length(rows.embeddings()).sum(axis=0, dtype=np.float64)
                yield rows.data.tobytes()

        name = _write(self._catalogue, packed()) if runs else ""
        with self._catalogue.transaction():
            if runs:
                self._record(name, unit_sum, runs)
            for recording, its in groupby(pieces, lambda piece: piece.recording):
                *_, last = group = list(its)
                covered = (span for piece in group for span in piece.covered)
                recordings.advance(
                    self._catalogue,
                    recording,
                    covered,
                    last.duration_us,
                    last.complete,
                    last.damage,
                )
        while runs and _merge_some(self._catalogue):
            _sweep(self._catalogue)

    def _runs(self, pieces: list[EmbeddedBatch]) -> list[_Run]:
        runs: list[_Run] = []
        for piece in pieces:
            for number in piece.numbers:
                follows = runs and runs[-1].number + runs[-1].segments == number
                if not follows or runs[-1].recording != piece.recording:
                    runs.append(_Run(piece.recording, number, 0, 0))
                runs[-1].segments += 1
                runs[-1].end_us = self._framing.segment(0, number, piece.duration_us).end_us
        return runs

    def _record(self, name: str, unit_sum: NDArray[np.float64], runs: list[_Run]) -> None:
        shard = _insert(self._catalogue, name, sum(run.segments for run in runs), unit_sum)
        first_row = 0
        for run in runs:
            self._catalogue.rows(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)",
                *(run.recording, run.number, run.end_us, shard, first_row, run.segments),
            )
            first_row += run.segments


def forget(catalogue: Catalogue, shard: int) -> int:
    """Its segments count as not yet embedded. Returns how many there were."""
    with catalogue.transaction():
        runs = catalogue.rows(
            "DELETE FROM runs WHERE shard = ? RETURNING recording, number, segments", shard
        )
        for recording, number, segments in runs:
            recordings.uncover(catalogue, recording, (number, number + segments))
        catalogue.rows("DELETE FROM shards WHERE id = ?", shard)
    return sum(segments for *_, segments in runs)


def _write(catalogue: Catalogue, content: Iterable[bytes]) -> str:
    name = f"{uuid.uuid4().hex}.rows"
    with write_atomically(folder(catalogue) / name) as file:
        file.writelines(content)
    return name


def _insert(catalogue: Catalogue, name: str, segments: int, unit_sum: NDArray[np.float64]) -> int:
    sql = "INSERT INTO shards (file, segments, unit_sum) VALUES (?, ?, ?) RETURNING id"
    return int(catalogue.value(sql, name, segments, unit_sum.astype("<f8").tobytes()))


def _merge_some(catalogue: Catalogue) -> bool:
    """Join eight shards of like size, so that each row is rewritten only a few times in all."""
    small = catalogue.rows(
        """SELECT id, file, segments, unit_sum FROM shards
           WHERE segments < ? AND EXISTS (
               SELECT 1 FROM runs JOIN recordings ON recordings.id = recording
               WHERE shard = shards.id AND role = 'archive'
           ) ORDER BY segments""",
        _LARGE_ENOUGH,
    )
    groups = (small[first : first + _MERGED_AT_ONCE] for first in range(len(small)))
    alike = (g for g in groups if g[-1]["segments"] <= max(g[0]["segments"] * 4, 1024))
    if len(group := next(alike, [])) < _MERGED_AT_ONCE:
        return False
    group.sort(key=lambda shard: shard["id"])
    paths = [folder(catalogue) / shard["file"] for shard in group]
    sizes = [shard["segments"] * row_bytes(catalogue.encoder.dimensions) for shard in group]
    if sizes != [path.exists() and path.stat().st_size for path in paths]:
        return False  # `check` deals with damage; merging would spread it
    if 2 * sum(sizes) > shutil.disk_usage(paths[0]).free:
        return False
    name = _write(catalogue, (block for path in paths for block in _content(path)))
    with catalogue.transaction():
        unit_sum = np.sum([np.frombuffer(shard["unit_sum"], "<f8") for shard in group], axis=0)
        merged = _insert(catalogue, name, sum(shard["segments"] for shard in group), unit_sum)
        shift = 0
        for shard in group:
            sql = "UPDATE runs SET shard = ?, first_row = first_row + ? WHERE shard = ?"
            catalogue.rows(sql, merged, shift, shard["id"])
            catalogue.rows("DELETE FROM shards WHERE id = ?", shard["id"])
            shift += shard["segments"]
    return True


def _content(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 22), b"")


def _sweep(catalogue: Catalogue) -> None:
    """Delete what was merged, or never committed. Windows refuses while a reader has it mapped."""
    wanted = {name for (name,) in catalogue.rows("SELECT file FROM shards")}
    for draft in folder(catalogue).glob("*.part"):
        shutil.rmtree(draft, ignore_errors=True)
    for path in folder(catalogue).glob("*.rows"):
        if path.name not in wanted:
            with suppress(PermissionError):
                path.unlink()
