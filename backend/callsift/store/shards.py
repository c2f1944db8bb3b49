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
_LARGE_ENOUGH = 1 << 18  # Shards with fewer rows than this are merged.


@dataclass(frozen=True)
class EmbeddedBatch:
    """The embeddings of some of a recording's segments, and the progress that they make.

    Attributes:
        recording: The recording's id.
        numbers: The numbers of the embedded segments, in order.
        embeddings: (segments, dimensions), a row for each of those numbers.
        covered: The segment numbers that are now done, including silent ones that have no row.
        duration_us: How far the recording has been read.
        complete: Whether it has been read to its end.
        damage: What was wrong with its audio, if anything.
    """

    recording: int
    numbers: list[int]
    embeddings: Floats
    covered: list[Span]
    duration_us: int
    complete: bool = False
    damage: str | None = None


@dataclass
class _Run:
    """Consecutive segments of one recording, beginning with the segment of this `number`."""

    recording: int
    number: int
    end_us: int
    segments: int


def folder(catalogue: Catalogue) -> Path:
    """Return the folder that holds a workspace's shards."""
    return catalogue.folder / "shards"


@contextmanager
def writing(catalogue: Catalogue) -> Iterator["ShardWriter"]:
    """Give a block the workspace's only writer, or raise if another process has it.

    However the block ends, what the writer was given is kept.
    """
    refusal = "Another callsift is adding recordings to this workspace. Wait for it to finish."
    with exclusive_lock(catalogue.folder, "embed", refusal):
        _sweep(catalogue)
        writer = ShardWriter(catalogue)
        try:
            yield writer
        finally:
            writer.flush()


class ShardWriter:
    """A buffer of embeddings, which is written out as a shard from time to time."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._framing = catalogue.framing
        self._pending: list[EmbeddedBatch] = []
        self._pending_rows = 0
        self._flush_due = time.monotonic() + _SECONDS_BETWEEN_SHARDS

    def add(self, batch: EmbeddedBatch) -> None:
        """Take a batch, and flush if enough time has passed or enough rows are waiting."""
        self._pending.append(batch)
        self._pending_rows += len(batch.numbers)
        if time.monotonic() > self._flush_due or self._pending_rows >= _MOST_ROWS_HELD:
            self.flush()

    def flush(self) -> None:
        """Write what is waiting as one shard, record it in the catalogue, and merge small ones."""
        batches = sorted(self._pending, key=lambda batch: batch.recording)
        self._pending = []
        self._pending_rows = 0
        self._flush_due = time.monotonic() + _SECONDS_BETWEEN_SHARDS
        runs = self._runs(batches)
        unit_sum = np.zeros(self._catalogue.encoder.dimensions)

        def packed() -> Iterator[bytes]:
            for batch in batches:
                if not batch.numbers:
                    continue
                rows = Rows.pack(batch.embeddings)
                unit_sum[:] += unit_length(rows.embeddings()).sum(axis=0, dtype=np.float64)
                yield rows.data.tobytes()

        name = _write(self._catalogue, packed()) if runs else ""
        with self._catalogue.transaction():
            if runs:
                self._record(name, unit_sum, runs)
            for recording, grouped in groupby(batches, lambda batch: batch.recording):
                group = list(grouped)
                last = group[-1]
                covered = (span for batch in group for span in batch.covered)
                recordings.advance(
                    self._catalogue,
                    recording,
                    covered,
                    duration_us=last.duration_us,
                    complete=last.complete,
                    damage=last.damage,
                )
        while runs and _merge_some(self._catalogue):
            _sweep(self._catalogue)

    def _runs(self, batches: list[EmbeddedBatch]) -> list[_Run]:
        runs: list[_Run] = []
        for batch in batches:
            for number in batch.numbers:
                follows = runs and runs[-1].number + runs[-1].segments == number
                if not follows or runs[-1].recording != batch.recording:
                    runs.append(_Run(batch.recording, number, end_us=0, segments=0))
                runs[-1].segments += 1
                runs[-1].end_us = self._framing.segment(0, number, batch.duration_us).end_us
        return runs

    def _record(self, name: str, unit_sum: NDArray[np.float64], runs: list[_Run]) -> None:
        shard = _insert(self._catalogue, name, sum(run.segments for run in runs), unit_sum)
        first_row = 0
        for run in runs:
            self._catalogue.rows(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)",
                run.recording,
                run.number,
                run.end_us,
                shard,
                first_row,
                run.segments,
            )
            first_row += run.segments


def forget(catalogue: Catalogue, shard: int) -> int:
    """Drop a shard, so that its segments count as not yet embedded, and return their number."""
    with catalogue.transaction():
        runs = catalogue.rows(
            "DELETE FROM runs WHERE shard = ? RETURNING recording, number, segments", shard
        )
        for recording, number, segments in runs:
            recordings.uncover(catalogue, recording, (number, number + segments))
        catalogue.rows("DELETE FROM shards WHERE id = ?", shard)
    return sum(segments for *_, segments in runs)


def _write(catalogue: Catalogue, content: Iterable[bytes]) -> str:
    """Write a new shard file, and return its name."""
    name = f"{uuid.uuid4().hex}.rows"
    with write_atomically(folder(catalogue) / name) as file:
        file.writelines(content)
    return name


def _insert(catalogue: Catalogue, name: str, segments: int, unit_sum: NDArray[np.float64]) -> int:
    sql = "INSERT INTO shards (file, segments, unit_sum) VALUES (?, ?, ?) RETURNING id"
    return int(catalogue.value(sql, name, segments, unit_sum.astype("<f8").tobytes()))


def _merge_some(catalogue: Catalogue) -> bool:
    """Join eight small shards of like size if there are so many, and say whether it did.

    Joining only like sizes means that each row is rewritten only a few times in all.
    """
    small = catalogue.rows(
        """SELECT id, file, segments, unit_sum FROM shards
           WHERE segments < ? AND EXISTS (
               SELECT 1 FROM runs JOIN recordings ON recordings.id = recording
               WHERE shard = shards.id AND role = 'archive'
           ) ORDER BY segments""",
        _LARGE_ENOUGH,
    )
    groups = (small[first : first + _MERGED_AT_ONCE] for first in range(len(small)))
    alike = (
        group for group in groups if group[-1]["segments"] <= max(group[0]["segments"] * 4, 1024)
    )
    group = next(alike, [])
    if len(group) < _MERGED_AT_ONCE:
        return False
    group.sort(key=lambda shard: shard["id"])
    paths = [folder(catalogue) / shard["file"] for shard in group]
    sizes = [shard["segments"] * row_bytes(catalogue.encoder.dimensions) for shard in group]
    if sizes != [path.exists() and path.stat().st_size for path in paths]:
        return False  # Merging would spread the damage, which `check` deals with.
    if 2 * sum(sizes) > shutil.disk_usage(paths[0]).free:
        return False
    name = _write(catalogue, (block for path in paths for block in _read_blocks(path)))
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


def _read_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 22), b"")


def _sweep(catalogue: Catalogue) -> None:
    """Delete the shard files that have been merged, or were never committed.

    Windows refuses while a reader has one mapped, so that one is left for a later sweep.
    """
    wanted = {name for (name,) in catalogue.rows("SELECT file FROM shards")}
    for draft in folder(catalogue).glob("*.part"):
        shutil.rmtree(draft, ignore_errors=True)
    for path in folder(catalogue).glob("*.rows"):
        if path.name not in wanted:
            with suppress(PermissionError):
                path.unlink()
