"""Every stored embedding, as arrays, found by segment id."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from callsift.core.cluster import Cluster
from callsift.core.errors import CallsiftError
from callsift.core.framing import IDS_A_RECORDING
from callsift.core.nouns import Segment
from callsift.core.option_names import Command
from callsift.core.units import HOUR, Floats, Integers
from callsift.store import shards
from callsift.store.catalogue import Catalogue
from callsift.store.pool import Pool, overlaps, ranges
from callsift.store.rows import Rows, row_bytes, unit_length

_BLOCK_ROWS = 1 << 15
_TYPICAL = 20_000  # segments, from which a narrowed archive's mean is taken
_MOST_MAPS = 100  # each holds a file open, and macOS allows a process only 256


@dataclass(frozen=True)
class Shard:
    path: Path
    segments: int
    dimensions: int

    def map(self) -> Rows:
        shape = self.segments, row_bytes(self.dimensions)
        return Rows(np.asarray(np.memmap(self.path, np.uint8, "r", shape=shape)))


@dataclass(frozen=True)
class Block:
    """Stretches of one shard's rows. Each has consecutive ids, and is in one group."""

    shard: Shard
    rows: Rows
    first_rows: Integers
    first_ids: Integers
    counts: Integers
    groups: Integers

    @property
    def ids(self) -> Integers:
        return ranges(self.first_ids, self.counts)


class Archive:
    """As of one moment. Embedding and merging may go on meanwhile."""

    def __init__(self, catalogue: Catalogue, cluster: Cluster | None = None) -> None:
        self._catalogue = catalogue
        self.framing = catalogue.framing
        self.cluster = cluster  # Large scans run there.
        self._is_narrowed = False
        self._dimensions = catalogue.encoder.dimensions
        with catalogue.snapshot():
            self._revision = _revision(catalogue)
            stored = catalogue.rows("SELECT * FROM shards ORDER BY id")
            runs = catalogue.integers(
                """SELECT recording, number, segments, end_us, shard, first_row, site,
                          role = 'archive'
                   FROM runs JOIN recordings ON id = recording ORDER BY recording, number"""
            )
        recordings, numbers, counts, self._ends_us, self._shard, self._row, sites, searched = runs
        self._sites = sites
        self._starts = recordings * IDS_A_RECORDING + numbers
        self._stops = self._starts + counts
        keep = searched == 1
        self.pool = Pool(self._starts[keep], self._stops[keep], np.zeros(keep.sum(), np.int64))
        self._shards = {
            row["id"]: Shard(
                shards.folder(catalogue) / row["file"], row["segments"], self._dimensions
            )
            for row in stored
        }
        self._map = lru_cache(_MOST_MAPS)(Shard.map)
        used = set(self._shard[keep].tolist())
        sums = [np.frombuffer(row["unit_sum"], "<f8") for row in stored if row["id"] in used]
        count = sum(self._shards[shard].segments for shard in used)
        self.mean: Floats = np.asarray(sum(sums) / max(count, 1), np.float32)  # at unit length

    def require_segments(self) -> "Archive":
        if not self.pool.size:
            raise CallsiftError(
                f"No recordings are embedded yet. Run: {Command('embed', 'FOLDER')}"
            )
        return self

    def refreshed(self) -> "Archive":
        """Return the archive as it is now. One that was narrowed keeps its limits."""
        if _revision(self._catalogue) == self._revision:
            return self
        whole = Archive(self._catalogue, self.cluster)
        return whole.narrowed(self.pool) if self._is_narrowed else whole

    def narrowed(self, pool: Pool) -> "Archive":
        """As if it held nothing else to search."""
        narrow = copy(self)
        narrow.pool, narrow._is_narrowed = self.searchable(pool), True
        if narrow.pool.size:
            typical = narrow.sample(_TYPICAL, np.random.default_rng(0))
            narrow.mean = unit_length(self.rows(typical).embeddings()).mean(axis=0)
        return narrow

    def sample(self, count: int, rng: Generator) -> Integers:
        return self.pool.at(rng.choice(self.pool.size, min(count, self.pool.size), replace=False))

    def searchable(self, pool: Pool) -> Pool:
        """Just those of a pool's segments that are stored, and part of the archive."""
        return pool.within(self.pool.starts, self.pool.stops)

    def hours(self, pool: Pool, groups: int) -> NDArray[np.float64]:
        """How much audio each group's searchable segments cover."""
        pool, step_us = self.searchable(pool), self.framing.step_us
        last_us = (pool.stops - 1) % IDS_A_RECORDING * step_us
        runs = self._runs_of(pool.stops - 1)
        final_us = np.where(pool.stops == self._stops[runs], self._ends_us[runs] - last_us, step_us)
        covered_us = (pool.stops - pool.starts - 1) * step_us + final_us
        return np.asarray(np.bincount(pool.groups, covered_us, groups) / HOUR)

    def by_recordings(self, pool: Pool, size: int) -> Iterator[Pool]:
        """Its searchable segments in order, as parts of about this size and of whole recordings."""
        pool = self.searchable(pool)
        edges = (
            np.unique(pool.at(np.arange(0, pool.size, size)) // IDS_A_RECORDING) * IDS_A_RECORDING
        )
        for start, stop in pairwise([*np.searchsorted(pool.starts, edges), len(pool.starts)]):
            yield Pool(pool.starts[start:stop], pool.stops[start:stop], pool.groups[start:stop])

    def ids(self, segments: Iterable[Segment]) -> Integers:
        return np.fromiter(map(self.framing.id_of, segments), np.int64)

    def holds(self, ids: Integers) -> NDArray[np.bool]:
        return Pool(self._starts, self._stops, self._shard).groups_of(ids) >= 0

    def sites(self, ids: Integers) -> Integers:
        """Return a number for the site of each segment."""
        return np.asarray(self._sites[self._runs_of(ids)])

    def of_recordings(self, recordings: Iterable[int]) -> Integers:
        firsts = np.array(sorted(recordings), np.int64) * IDS_A_RECORDING
        _, _, starts, stops = overlaps(firsts, firsts + IDS_A_RECORDING, self._starts, self._stops)
        return ranges(starts, stops - starts)

    def segments(self, ids: Integers) -> list[Segment]:
        """This and `rows` take ids that it `holds`."""
        recordings, numbers = np.divmod(ids, IDS_A_RECORDING)
        ends_us = self._ends_us[self._runs_of(ids)]
        return list(
            map(self.framing.segment, *(a.tolist() for a in (recordings, numbers, ends_us)))
        )

    def rows(self, ids: Integers) -> Rows:
        runs = self._runs_of(ids)
        data = np.empty((len(ids), row_bytes(self._dimensions)), np.uint8)
        for shard in np.unique(self._shard[runs]).tolist():
            if (rows := self._mapped(shard)) is None:
                return self.refreshed().rows(ids)
            here = self._shard[runs] == shard
            data[here] = rows.data[self._row[runs[here]] + ids[here] - self._starts[runs[here]]]
        return Rows(data)

    def blocks(self, pool: Pool) -> Iterator[Block]:
        """The pool's stored rows, in the order in which they lie on disk."""
        spans, runs, starts, stops = overlaps(pool.starts, pool.stops, self._starts, self._stops)
        first_rows = self._row[runs] + starts - self._starts[runs]
        order = np.lexsort((first_rows, self._shard[runs]))
        numbers, firsts = np.unique(self._shard[runs[order]], return_index=True)
        for shard, its in zip(numbers.tolist(), np.split(order, firsts[1:]), strict=False):
            groups = pool.groups[spans[its]]
            if (rows := self._mapped(shard)) is None:
                moved = Pool.of_spans(np.column_stack([starts[its], stops[its], groups]))
                yield from self.refreshed().blocks(moved)
                continue
            ends = np.cumsum(stops[its] - starts[its])
            begins = ends - (stops[its] - starts[its])
            for edge in range(0, ends[-1], _BLOCK_ROWS):
                part = slice(*np.searchsorted(ends, [edge + 1, edge + _BLOCK_ROWS]) + np.arange(2))
                skipped = np.maximum(edge - begins[part], 0)
                yield Block(
                    self._shards[shard],
                    rows,
                    first_rows[its[part]] + skipped,
                    starts[its[part]] + skipped,
                    np.minimum(ends[part], edge + _BLOCK_ROWS) - begins[part] - skipped,
                    groups[part],
                )

    def _runs_of(self, ids: Integers) -> Integers:
        return np.searchsorted(self._starts, ids, side="right") - 1

    def _mapped(self, shard: int) -> Rows | None:
        """None if it has since been merged into another."""
        try:
            return self._map(self._shards[shard])
        except (FileNotFoundError, ValueError) as error:
            if not self._catalogue.value("SELECT 1 FROM shards WHERE id = ?", shard):
                return None
            raise CallsiftError(
                f"{self._shards[shard].path} is missing or cut short. Run `callsift check`."
            ) from error


def _revision(catalogue: Catalogue) -> tuple[object, ...]:
    return tuple(
        catalogue.rows(
            """SELECT (SELECT max(id) || ' ' || count(*) FROM shards),
                      (SELECT group_concat(id) FROM recordings WHERE role != 'archive')"""
        )[0]
    )
