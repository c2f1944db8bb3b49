"""Embedding what is new.

Several files are probed and decoded at once, and their segments are spread over all cores, so one
long file keeps a machine as busy as a thousand short ones. Only the calling thread writes.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import chain

import numpy as np

from callsift.core.cluster import Cluster
from callsift.core.concurrency import bounded_map, cores, interleaved, one_blas_thread
from callsift.embedding.batches import Batch, Job, batches, embedded_whole, encode_batch
from callsift.embedding.options import EmbedOptions, EmbedResult, OnProgress
from callsift.embedding.planning import JobPlanner
from callsift.embedding.probe import FileProber
from callsift.encoders import Encode
from callsift.store import shards
from callsift.store.catalogue import Catalogue
from callsift.store.shards import EmbeddedBatch

_BYTES_WORTH_A_THREAD = 1 << 24


def embed(catalogue: Catalogue, encode: Encode, options: EmbedOptions) -> EmbedResult:
    """Embed the segments of these files that the workspace does not have yet."""
    result = EmbedResult(unreadable=dict(options.found.unreadable))
    cluster = options.cluster
    width = cluster.width if cluster else options.jobs or cores()
    with (
        shards.writing(catalogue) as writer,
        one_blas_thread(),
        ThreadPoolExecutor(width) as readers,
        ThreadPoolExecutor(width) as encoders,
    ):
        planner = JobPlanner(catalogue, options, result)
        sizes = planner.files_to_read()
        progress = _Progress(sum(sizes.values()), options.on_progress)
        prober = FileProber(catalogue, encode, list(planner.known.values()), cluster)

        def jobs() -> Iterator[Job]:
            probes = bounded_map(prober.probe, sizes, readers, ahead=2 * width)
            for (path, size), probed in zip(sizes.items(), probes, strict=True):
                if isinstance(probed, str):
                    result.unreadable[path] = probed
                    progress.advance(size)
                elif job := planner.job_for(probed, size):
                    yield job
                else:
                    progress.advance(size)

        if cluster:
            done = _on_cluster(jobs(), cluster, catalogue.encoder.key, options)
        else:
            # A runtime starts up on each thread, which it may as well do while files are hashed.
            for _ in range(min(width, progress.total // _BYTES_WORTH_A_THREAD)):
                encoders.submit(encode, np.zeros(catalogue.framing.samples, np.float32))
            done = _on_threads(jobs(), encode, readers, encoders, width)
        for batch, embedded in done:
            writer.add(embedded)
            _count(result, batch, embedded, options)
            progress.advance(batch.bytes_done)
        planner.record_unreadable()
    return result


class _Progress:
    """Adds up the bytes that have been dealt with, and reports them as a share."""

    def __init__(self, total: int, on_progress: OnProgress) -> None:
        self.total = total
        self._done = 0.0
        self._on_progress = on_progress

    def advance(self, done: float) -> None:
        self._done += done
        self._on_progress(min(1, self._done / max(self.total, 1)))


def _on_threads(
    jobs: Iterable[Job], encode: Encode, readers: Executor, encoders: Executor, width: int
) -> Iterator[tuple[Batch, EmbeddedBatch]]:
    decoded = interleaved(map(batches, jobs), readers, width)
    return bounded_map(
        lambda batch: (batch, encode_batch(batch, encode)), decoded, encoders, 3 * width
    )


def _on_cluster(
    jobs: Iterable[Job], cluster: Cluster, encoder_key: str, options: EmbedOptions
) -> Iterator[tuple[Batch, EmbeddedBatch]]:
    embed_file = partial(embedded_whole, encoder_key=encoder_key, device=options.device)
    return chain.from_iterable(bounded_map(embed_file, jobs, cluster.executor, cluster.width))


def _count(
    result: EmbedResult, batch: Batch, embedded: EmbeddedBatch, options: EmbedOptions
) -> None:
    """Add a batch to the totals in `result`. A file is counted at its last batch."""
    result.segments += len(embedded.numbers)
    if batch.problem:
        result.unreadable[batch.job.path] = batch.problem
    elif embedded.complete:
        first_wanted, _ = batch.job.wanted[0]
        if options.hours and first_wanted >= batch.cuts_in_file:
            result.outside_hours += 1
        else:
            result.recordings += 1
    if embedded.damage:
        result.damaged[batch.job.path] = embedded.damage
