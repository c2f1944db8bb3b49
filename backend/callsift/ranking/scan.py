"""Finding the exact best segments of an archive, in memory that does not grow with it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice, tee

import numpy as np

from callsift.core.cluster import Cluster
from callsift.core.concurrency import bounded_map, cores, one_blas_thread
from callsift.core.units import Floats, Integers
from callsift.ranking import kernels
from callsift.ranking.scorers import Scorer
from callsift.store.archive import Archive, Block, Shard
from callsift.store.pool import Pool, ranges

_WORTH_THREADS = 1 << 17  # A scan with fewer dot products than this uses one thread.
_WORTH_A_CLUSTER = 100_000  # A pool up to this size, such as a shortlist, is scanned locally.
_BLOCKS_A_TASK = 64
_MOST_THREADS = 8  # Memory cannot feed more threads than this.


@dataclass(frozen=True)
class Ranking:
    """Segments' ids, merits and groups, sorted by group and then best first."""

    ids: Integers
    merits: Floats
    groups: Integers

    def __getitem__(self, which: Integers | slice) -> "Ranking":
        return Ranking(self.ids[which], self.merits[which], self.groups[which])

    @property
    def ranks(self) -> Integers:
        """Each segment's rank within its group, from 0."""
        return np.arange(len(self.ids)) - np.searchsorted(self.groups, self.groups)


def scored(
    archive: Archive, pool: Pool, scorer: Scorer, threads: int | None = None
) -> Iterator[tuple[Block, Floats]]:
    """Yield each block of a pool's stored segments, with its merits as (rows, vectors).

    A large pool is scored on the archive's cluster if it has one, or else on `threads` threads.
    """

    def score(block: Block) -> tuple[Block, Floats]:
        return block, scorer.merits(block.rows, ranges(block.first_rows, block.counts))

    if archive.cluster and pool.size > _WORTH_A_CLUSTER:
        yield from _on_cluster(archive, archive.cluster, pool, scorer)
        return
    threads = threads or min(cores(), _MOST_THREADS)
    if threads == 1 or pool.size * len(scorer.vectors) < _WORTH_THREADS:
        yield from map(score, archive.blocks(pool))
        return
    with ThreadPoolExecutor(threads) as workers, one_blas_thread():
        yield from bounded_map(score, archive.blocks(pool), workers, 2 * threads)


def _on_cluster(
    archive: Archive, cluster: Cluster, pool: Pool, scorer: Scorer
) -> Iterator[tuple[Block, Floats]]:
    """Score blocks on a cluster. Workers map the shards themselves, so only scores travel back."""
    bundle_size = max(1, _BLOCKS_A_TASK // len(scorer.vectors))
    to_send, to_yield = tee(_bundled(archive.blocks(pool), bundle_size))
    jobs = ([(block.shard, block.first_rows, block.counts) for block in each] for each in to_send)
    score = partial(_score_on_worker, scorer)
    for merits in bounded_map(score, jobs, cluster.executor, cluster.width):
        yield from zip(next(to_yield), merits, strict=True)


def _bundled(blocks: Iterator[Block], size: int) -> Iterator[list[Block]]:
    return iter(lambda: list(islice(blocks, size)), [])


def _score_on_worker(scorer: Scorer, job: list[tuple[Shard, Integers, Integers]]) -> list[Floats]:
    maps = {shard: shard.map() for shard in {shard for shard, *_ in job}}
    return [
        scorer.merits(maps[shard], ranges(first_rows, counts)) for shard, first_rows, counts in job
    ]


def best(
    archive: Archive,
    pool: Pool,
    scorers: Sequence[Scorer],
    top: int,
    threads: int | None = None,
    abandoned: Callable[[], bool] = lambda: False,
) -> list[Ranking]:
    """Return each scorer's best segments in each group, in one pass. Ties go to the earlier one.

    Args:
        top: How many segments to keep for each group.
        threads: How many threads to use; by default, one for each core up to eight.
        abandoned: Called for each block. If it returns True the scan stops, and the rankings are
            incomplete.
    """
    pool = archive.searchable(pool)
    sizes = np.minimum(np.bincount(pool.groups, pool.stops - pool.starts), min(top, pool.size))
    sizes = sizes.astype(np.int64)
    edges = np.concatenate([[0], np.cumsum(sizes)])
    columns = np.cumsum([0, *(len(scorer.vectors) for scorer in scorers)])
    heaps = np.full((len(scorers), edges[-1]), -np.inf, np.float32)
    ids = np.full(heaps.shape, np.iinfo(np.int64).max)
    for block, merits in scored(archive, pool, Scorer.joined(scorers), threads):
        if abandoned():
            break
        kernels.keep_best(
            merits, block.first_ids, block.counts, block.groups, columns, edges, heaps, ids
        )
    groups = np.repeat(np.arange(len(sizes)), sizes)
    rankings = (
        Ranking(ids=heap_ids, merits=heap, groups=groups)
        for heap_ids, heap in zip(ids, heaps, strict=True)
    )
    return [each[np.lexsort((each.ids, -each.merits, groups))] for each in rankings]


def best_without_overlaps(
    archive: Archive, pool: Pool, scorers: Sequence[Scorer], top: int
) -> list[Ranking]:
    """Rank as `best` does, but leave out any segment that overlaps a better one.

    Two such segments hold one call, heard twice.
    """
    reach = archive.framing.reach
    rankings = best(archive, pool, scorers, top * (2 * reach + 1))
    return [without_overlaps(ranking, reach, top) for ranking in rankings] if reach else rankings


def without_overlaps(ranking: Ranking, reach: int, top: int) -> Ranking:
    """Keep each group's `top` segments, passing over any within `reach` of one already kept."""
    covered: set[tuple[int, int]] = set()
    keep = []
    pairs = zip(ranking.groups.tolist(), ranking.ids.tolist(), strict=True)
    for position, (group, segment) in enumerate(pairs):
        if (group, segment) not in covered:
            keep.append(position)
            covered.update((group, near) for near in range(segment - reach, segment + reach + 1))
    kept = ranking[np.array(keep, np.int64)]
    return kept[np.flatnonzero(kept.ranks < top)]
