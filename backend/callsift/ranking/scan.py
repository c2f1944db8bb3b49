"""The exact best segments of an archive, in memory that does not grow with it."""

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

_WORTH_THREADS = 1 << 17  # dot products
_WORTH_A_CLUSTER = 100_000  # segments; a shortlist stays here
_BLOCKS_A_TASK = 64
_MOST_THREADS = 8  # memory cannot feed more


@dataclass(frozen=True)
class Ranking:
    """Group by group, and best first within each."""

    ids: Integers
    merits: Floats
    groups: Integers

    def __getitem__(self, which: Integers | slice) -> "Ranking":
        return Ranking(self.ids[which], self.merits[which], self.groups[which])

    @property
    def ranks(self) -> Integers:
        """Within its group, from 0."""
        return np.arange(len(self.ids)) - np.searchsorted(self.groups, self.groups)


def scored(
    archive: Archive, pool: Pool, scorer: Scorer, threads: int | None = None
) -> Iterator[tuple[Block, Floats]]:
    """Every stored segment of a pool, block by block, with merits of shape (rows, vectors)."""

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
    """Workers map the shards for themselves, so only scores cross the network."""
    bundles, ours = tee(
        _bundled(archive.blocks(pool), max(1, _BLOCKS_A_TASK // len(scorer.vectors)))
    )
    orders = ([(block.shard, block.first_rows, block.counts) for block in each] for each in bundles)
    for merits in bounded_map(
        partial(_score_elsewhere, scorer), orders, cluster.executor, cluster.width
    ):
        yield from zip(next(ours), merits, strict=True)


def _bundled(blocks: Iterator[Block], size: int) -> Iterator[list[Block]]:
    return iter(lambda: list(islice(blocks, size)), [])


def _score_elsewhere(scorer: Scorer, order: list[tuple[Shard, Integers, Integers]]) -> list[Floats]:
    maps = {shard: shard.map() for shard in {shard for shard, *_ in order}}
    return [
        scorer.merits(maps[shard], ranges(first_rows, counts))
        for shard, first_rows, counts in order
    ]


def best(
    archive: Archive,
    pool: Pool,
    scorers: Sequence[Scorer],
    top: int,
    threads: int | None = None,
    abandoned: Callable[[], bool] = lambda: False,
) -> list[Ranking]:
    """For each scorer, the top of each group, in one pass. Ties go to the earlier segment."""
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
    rankings = (Ranking(*each, groups) for each in zip(ids, heaps, strict=True))
    return [each[np.lexsort((each.ids, -each.merits, groups))] for each in rankings]


def best_without_overlaps(
    archive: Archive, pool: Pool, scorers: Sequence[Scorer], top: int
) -> list[Ranking]:
    """The same, less any segment that overlaps a better one: that is one call, heard twice."""
    reach = archive.framing.reach
    rankings = best(archive, pool, scorers, top * (2 * reach + 1))
    return [without_overlaps(ranking, reach, top) for ranking in rankings] if reach else rankings


def without_overlaps(ranking: Ranking, reach: int, top: int) -> Ranking:
    covered: set[tuple[int, int]] = set()
    keep = []
    pairs = zip(ranking.groups.tolist(), ranking.ids.tolist(), strict=True)
    for place, (group, segment) in enumerate(pairs):
        if (group, segment) not in covered:
            keep.append(place)
            covered.update((group, near) for near in range(segment - reach, segment + reach + 1))
    kept = ranking[np.array(keep, np.int64)]
    return kept[np.flatnonzero(kept.ranks < top)]
