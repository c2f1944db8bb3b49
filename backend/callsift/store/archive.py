"""Every stored embedding, as arrays.

A segment's *position* is its place in the order of recording and then time. Positions do not
depend on how the rows fell into shards, and they hold for one `Archive` only.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Segment
from callsift.core.units import Floats, Integers
from callsift.store import shards
from callsift.store.catalogue import Catalogue
from callsift.store.rows import Rows, row_bytes

_BLOCK_ROWS = 1 << 16
_RUN = np.dtype(
    [
        (name, np.int64)
        for name in ("recording", "start_us", "end_us", "shard", "first_row", "segments", "live")
    ]
)


@dataclass(frozen=True)
class Block:
    rows: Rows
    positions: Integers  # -1 for a row that must not be ranked


class Archive:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._revision = _revision(catalogue)
        encoder = catalogue.encoder
        self._step_us = encoder.segment_us
        self._width = row_bytes(encoder.dimensions)
        # Runs before shards: an embed that commits between the two only adds shards.
        runs = catalogue.rows(
            """SELECT recording, start_us, end_us, shard, first_row, segments, NOT replaced
               FROM runs JOIN recordings ON id = recording ORDER BY recording, start_us"""
        )
        stored = catalogue.rows("SELECT * FROM shards ORDER BY id")
        self._runs = np.array([tuple(run) for run in runs], _RUN)
        self._first = np.cumsum(self._runs["segments"]) - self._runs["segments"]
        used = set(self._runs["shard"].tolist())
        stored = [shard for shard in stored if shard["id"] in used]
        self._files: dict[int, Path] = {
            shard["id"]: shards.folder(catalogue) / shard["file"] for shard in stored
        }
        self.size = int(self._runs["segments"].sum())
        if not self.size:
            raise CallsiftError("No recordings are embedded yet. Run: callsift embed FOLDER")
        total = sum(np.frombuffer(shard["unit_sum"], "<f8") for shard in stored)
        self.mean: Floats = np.asarray(total / self.size, np.float32)  # at unit length

    def refreshed(self) -> "Archive":
        return self if _revision(self._catalogue) == self._revision else Archive(self._catalogue)

    def blocks(self) -> Iterator[Block]:
        for shard in self._files:
            data = self._map(shard).data
            positions = np.full(len(data), -1)
            mine = np.flatnonzero((self._runs["shard"] == shard) & (self._runs["live"] == 1))
            counts = self._runs["segments"][mine]
            rows = _ranges(self._runs["first_row"][mine], counts)
            positions[rows] = _ranges(self._first[mine], counts)
            for start in range(0, len(data), _BLOCK_ROWS):
                part = slice(start, start + _BLOCK_ROWS)
                yield Block(Rows(data[part]), positions[part])

    def rows(self, positions: Integers) -> Rows:
        runs, within = self._locate(positions)
        data = np.empty((len(positions), self._width), np.uint8)
        for shard in np.unique(runs["shard"]):
            here = runs["shard"] == shard
            data[here] = self._map(shard).data[runs["first_row"][here] + within[here]]
        return Rows(data)

    def segments(self, positions: Integers) -> list[Segment]:
        runs, within = self._locate(positions)
        starts = runs["start_us"] + within * self._step_us
        ends = np.minimum(starts + self._step_us, runs["end_us"])
        return list(map(Segment, runs["recording"].tolist(), starts.tolist(), ends.tolist()))

    def positions(self, segments: Sequence[Segment]) -> Integers:
        """Where these stored segments are."""
        recordings, starts, _ = np.array(segments, np.int64).reshape(-1, 3).T
        wanted = np.zeros(len(segments), _RUN)
        wanted["recording"], wanted["start_us"] = recordings, starts
        wanted["end_us"] = np.iinfo(np.int64).max  # sorts it after a run with the same start
        run = np.searchsorted(self._runs, wanted) - 1
        within = (starts - self._runs["start_us"][run]) // self._step_us
        return np.asarray(self._first[run] + within)

    def positions_in(self, recordings: Sequence[int]) -> Integers:
        chosen = np.isin(self._runs["recording"], recordings)
        return _ranges(self._first[chosen], self._runs["segments"][chosen])

    def _locate(self, positions: Integers) -> tuple[NDArray[np.void], Integers]:
        run = np.searchsorted(self._first, positions, side="right") - 1
        return self._runs[run], positions - self._first[run]

    def _map(self, shard: int) -> Rows:
        # Mapped on each use: a map holds a file open, and macOS allows a process only 256.
        runs = self._runs[self._runs["shard"] == shard]
        shape = int((runs["first_row"] + runs["segments"]).max()), self._width
        try:
            return Rows(np.asarray(np.memmap(self._files[shard], np.uint8, "r", shape=shape)))
        except (FileNotFoundError, ValueError) as error:
            raise CallsiftError(
                f"{self._files[shard]} is missing or cut short. Restore it from a backup."
            ) from error


def _revision(catalogue: Catalogue) -> tuple[object, ...]:
    return tuple(
        catalogue.rows(
            """SELECT (SELECT max(id) FROM shards),
                      (SELECT group_concat(id) FROM recordings WHERE replaced)"""
        )[0]
    )


def _ranges(starts: Integers, counts: Integers) -> Integers:
    """`range(start, start + count)` for each pair, joined."""
    shifts = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return np.asarray(shifts + np.arange(len(shifts)))
