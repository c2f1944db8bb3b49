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
from callsift.core.framing import IDS_PER_RECORDING
from callsift.core.nouns import Segment
from callsift.core.option_names import command
from callsift.core.units import HOUR, Floats, Integers
from callsift.store import shards
from callsift.store.catalogue import Catalogue
from callsift.store.pool import Pool, overlaps, ranges
from callsift.store.rows import Rows, row_bytes, unit_length

_BLOCK_ROWS = 1 << 15
_MEAN_SAMPLE = 20_000  # A narrowed archive's mean is taken from this many segments.
_MOST_MAPS = 100  # Each holds a file open, and macOS allows a process only 256.


@dataclass(frozen=True)
class Shard:
    """An immutable file with one row for each of its segments."""

    path: Path
    segments: int
    dimensions: int

    def map(self) -> Rows:
        """Map the file into memory, read-only."""
        shape = self.segments, row_bytes(self.dimensions)
        return Rows(np.asarray(np.memmap(self.path, np.uint8, "r", shape=shape)))


@dataclass(frozen=True)
class Block:
    """Stretches of one shard's rows. Each stretch has consecutive ids, and is in one group.

    Attributes:
        rows: All the rows of the shard.
        first_rows: (stretches,), the row at which each begins.
        first_ids: (stretches,), the id of each one's first segment.
        counts: (stretches,), the number of segments in each.
        groups: (stretches,), the group of each.
    """

    shard: Shard
    rows: Rows
    first_rows: Integers
    first_ids: Integers
    counts: Integers
    groups: Integers

    @property
    def ids(self) -> Integers:
        """The id of every segment in the block, in order."""
        return ranges(self.first_ids, self.counts)


class Archive:
    """The stored embeddings as of one moment. Embedding and merging may go on meanwhile.

    Segments are located by runs. A run is consecutive segments of one recording, in consecutive
    rows of one shard.

    Attributes:
        cluster: Where large scans run, if not on this machine.
        pool: The segments that can be searched, all in group 0.
        mean: (dimensions,), the mean of the embeddings, each taken at unit length.
    """

    def __init__(self, catalogue: Catalogue, cluster: Cluster | None = None) -> None:
        self._catalogue = catalogue
        self.framing = catalogue.framing
        self.cluster = cluster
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
        recordings, numbers, counts, ends_us, shard_ids, first_rows, sites, searched = runs
        # Each of these arrays has an entry for each run, in the order of segment ids.
        self._ends_us = ends_us
        self._run_shards = shard_ids
        self._run_first_rows = first_rows
        self._sites = sites
        self._starts = recordings * IDS_PER_RECORDING + numbers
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
        used = set(self._run_shards[keep].tolist())
        sums = [np.frombuffer(row["unit_sum"], "<f8") for row in stored if row["id"] in used]
        count = sum(self._shards[shard].segments for shard in used)
        self.mean: Floats = np.asarray(sum(sums) / max(count, 1), np.float32)

    def require_segments(self) -> "Archive":
        """Return the archive, or raise if it has nothing to search."""
        if not self.pool.size:
            raise CallsiftError(
                f"No recordings are embedded yet. Run: {command('embed', 'FOLDER')}"
            )
        return self

    def refreshed(self) -> "Archive":
        """Return the archive as it is now. One that was narrowed keeps its limits."""
        if _revision(self._catalogue) == self._revision:
            return self
        whole = Archive(self._catalogue, self.cluster)
        return whole.narrowed(self.pool) if self._is_narrowed else whole

    def narrowed(self, pool: Pool) -> "Archive":
        """Return a copy that can search only this pool, and whose mean is the pool's own."""
        narrow = copy(self)
        narrow.pool = self.searchable(pool)
        narrow._is_narrowed = True
        if narrow.pool.size:
            typical = narrow.sample(_MEAN_SAMPLE, np.random.default_rng(0))
            narrow.mean = unit_length(self.rows(typical).embeddings()).mean(axis=0)
        return narrow

    def sample(self, count: int, rng: Generator) -> Integers:
        """Draw the ids of up to `count` searchable segments, without replacement."""
        return self.pool.at(rng.choice(self.pool.size, min(count, self.pool.size), replace=False))

    def searchable(self, pool: Pool) -> Pool:
        """Return the part of a pool that is stored and can be searched."""
        return pool.within(self.pool.starts, self.pool.stops)

    def hours(self, pool: Pool, groups: int) -> NDArray[np.float64]:
        """Return the hours of searchable audio in each of a pool's groups, as (groups,)."""
        pool = self.searchable(pool)
        step_us = self.framing.step_us
        last_us = (pool.stops - 1) % IDS_PER_RECORDING * step_us
        runs = self._runs_of(pool.stops - 1)
        final_us = np.where(pool.stops == self._stops[runs], self._ends_us[runs] - last_us, step_us)
        covered_us = (pool.stops - pool.starts - 1) * step_us + final_us
        return np.asarray(np.bincount(pool.groups, covered_us, groups) / HOUR)

    def by_recordings(self, pool: Pool, size: int) -> Iterator[Pool]:
        """Yield a pool's searchable segments in order, in parts that hold whole recordings.

        Each part has about `size` segments.
        """
        pool = self.searchable(pool)
        first_recordings = np.unique(pool.at(np.arange(0, pool.size, size)) // IDS_PER_RECORDING)
        edges = first_recordings * IDS_PER_RECORDING
        for start, stop in pairwise([*np.searchsorted(pool.starts, edges), len(pool.starts)]):
            yield Pool(pool.starts[start:stop], pool.stops[start:stop], pool.groups[start:stop])

    def ids(self, segments: Iterable[Segment]) -> Integers:
        """Return the id of each segment, whether or not it is stored."""
        return np.fromiter(map(self.framing.id_of, segments), np.int64)

    def holds(self, ids: Integers) -> NDArray[np.bool]:
        """Say for each id whether its embedding is stored, searchable or not."""
        return Pool(self._starts, self._stops, self._run_shards).groups_of(ids) >= 0

    def sites(self, ids: Integers) -> Integers:
        """Return a number for the site of each segment."""
        return np.asarray(self._sites[self._runs_of(ids)])

    def of_recordings(self, recordings: Iterable[int]) -> Integers:
        """Return the ids of all the stored segments of these recordings, in order."""
        firsts = np.array(sorted(recordings), np.int64) * IDS_PER_RECORDING
        _, _, starts, stops = overlaps(
            firsts, firsts + IDS_PER_RECORDING, self._starts, self._stops
        )
        return ranges(starts, stops - starts)

    def segments(self, ids: Integers) -> list[Segment]:
        """Return the segment for each id. The archive must hold them all."""
        recordings, numbers = np.divmod(ids, IDS_PER_RECORDING)
        ends_us = self._ends_us[self._runs_of(ids)]
        return list(
            map(self.framing.segment, recordings.tolist(), numbers.tolist(), ends_us.tolist())
        )

    def rows(self, ids: Integers) -> Rows:
        """Read the stored row for each id, in the order given. The archive must hold them all."""
        runs = self._runs_of(ids)
        data = np.empty((len(ids), row_bytes(self._dimensions)), np.uint8)
        for shard in np.unique(self._run_shards[runs]).tolist():
            if (rows := self._mapped(shard)) is None:
                return self.refreshed().rows(ids)
            in_shard = self._run_shards[runs] == shard
            row_numbers = (
                self._run_first_rows[runs[in_shard]] + ids[in_shard] - self._starts[runs[in_shard]]
            )
            data[in_shard] = rows.data[row_numbers]
        return Rows(data)

    def blocks(self, pool: Pool) -> Iterator[Block]:
        """Yield a pool's stored rows in blocks, in the order in which they lie on disk."""
        spans, runs, starts, stops = overlaps(pool.starts, pool.stops, self._starts, self._stops)
        first_rows = self._run_first_rows[runs] + starts - self._starts[runs]
        order = np.lexsort((first_rows, self._run_shards[runs]))
        shard_ids, firsts = np.unique(self._run_shards[runs[order]], return_index=True)
        for shard, in_shard in zip(shard_ids.tolist(), np.split(order, firsts[1:]), strict=False):
            groups = pool.groups[spans[in_shard]]
            if (rows := self._mapped(shard)) is None:
                moved = Pool.of_spans(np.column_stack([starts[in_shard], stops[in_shard], groups]))
                yield from self.refreshed().blocks(moved)
                continue
            ends = np.cumsum(stops[in_shard] - starts[in_shard])
            begins = ends - (stops[in_shard] - starts[in_shard])
            for edge in range(0, ends[-1], _BLOCK_ROWS):
                # A block takes the stretches that reach into it, trimmed at both of its edges.
                first, last = np.searchsorted(ends, [edge + 1, edge + _BLOCK_ROWS])
                part = slice(first, last + 1)
                skipped = np.maximum(edge - begins[part], 0)
                yield Block(
                    shard=self._shards[shard],
                    rows=rows,
                    first_rows=first_rows[in_shard[part]] + skipped,
                    first_ids=starts[in_shard[part]] + skipped,
                    counts=np.minimum(ends[part], edge + _BLOCK_ROWS) - begins[part] - skipped,
                    groups=groups[part],
                )

    def _runs_of(self, ids: Integers) -> Integers:
        return np.searchsorted(self._starts, ids, side="right") - 1

    def _mapped(self, shard: int) -> Rows | None:
        """Return a shard's rows, or None if it has since been merged into another."""
        try:
            return self._map(self._shards[shard])
        except (FileNotFoundError, ValueError) as error:
            if not self._catalogue.value("SELECT 1 FROM shards WHERE id = ?", shard):
                return None
            raise CallsiftError(
                f"{self._shards[shard].path} is missing or cut short. Run `callsift check`."
            ) from error


def _revision(catalogue: Catalogue) -> tuple[object, ...]:
    """Return a value that changes whenever the shards or the searchable recordings do."""
    return tuple(
        catalogue.rows(
            """SELECT (SELECT max(id) || ' ' || count(*) FROM shards),
                      (SELECT group_concat(id) FROM recordings WHERE role != 'archive')"""
        )[0]
    )
