"""Embedding what is new.

Several files are fingerprinted and decoded at once, and their segments are spread over all cores,
so one long file keeps a machine as busy as a thousand short ones. Only the calling thread writes.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from callsift.audio.decoding import LONGEST_DAYS
from callsift.core.concurrency import bounded_map, cores, interleaved, one_blas_thread
from callsift.core.framing import IDS_A_RECORDING
from callsift.core.nouns import Recording, RecordingRole
from callsift.core.options import Device
from callsift.core.selection import Hours, Selection
from callsift.core.spans import Span, difference, merged
from callsift.core.units import HOUR
from callsift.embedding.batches import Batch, Job, batches, embedded_whole, encoded
from callsift.embedding.discovery import FoundFiles
from callsift.embedding.probe import FileProber
from callsift.embedding.site_assignment import SiteAssigner, SiteOptions
from callsift.encoders import Encode
from callsift.store import files, recordings, shards
from callsift.store.catalogue import Catalogue
from callsift.store.files import FileStamp, ProbedFile, UnreadableFile
from callsift.store.shards import EmbeddedBatch

OnProgress = Callable[[float], None]  # the share of the work that is done, from 0 to 1


@dataclass(frozen=True)
class EmbedOptions:
    """What to embed, and how."""

    found: FoundFiles
    jobs: int | None = None  # all cores
    site_options: SiteOptions = field(default_factory=SiteOptions)
    hours: Hours | None = None
    role: RecordingRole = RecordingRole.ARCHIVE
    device: Device = Device.CPU
    on_progress: OnProgress = lambda share: None


@dataclass
class EmbedResult:
    """What one run did."""

    recordings: int = 0
    segments: int = 0
    unchanged: int = 0
    relinked: int = 0  # files that had moved, or whose embeddings had been imported
    copies: int = 0  # files whose content is known under another path
    untimed: int = 0  # left out by `hours`, for lack of a start time
    outside_hours: int = 0
    unreadable: dict[Path, str] = field(default_factory=dict)
    damaged: dict[Path, str] = field(default_factory=dict)  # embedded, all but a part


def embed(catalogue: Catalogue, encode: Encode, order: EmbedOptions) -> EmbedResult:
    with shards.writing(catalogue) as writer, one_blas_thread():
        return _Run(catalogue, encode, order).finish(writer)


class _Run:
    def __init__(self, catalogue: Catalogue, encode: Encode, order: EmbedOptions) -> None:
        self._catalogue = catalogue
        self._framing = catalogue.framing
        self._encode = encode
        self._order = order
        self._result = EmbedResult(unreadable=dict(order.found.unreadable))
        self._site_assigner = SiteAssigner(catalogue, order.site_options, order.found.roots)
        self._known = {each.id: each for each in recordings.every(catalogue)}
        self._new = dict(self._changed())
        self._bytes_total = sum(self._new.values())
        self._bytes_done = 0.0

    def finish(self, writer: shards.ShardWriter) -> EmbedResult:
        roots, site_of = (
            self._order.found.roots,
            {path: self._site_assigner.site_of(path) for path in self._new},
        )
        self._site_assigner.save()
        with ExitStack() as stack:
            for batch, piece in self._pieces(site_of, stack):
                writer.add(piece)
                self._count(batch, piece)
        failed = (
            UnreadableFile(path, site_of.get(path) or self._site_assigner.site_of(path), reason)
            for path, reason in self._result.unreadable.items()
            if path in roots
        )
        files.set_unreadable(self._catalogue, set(roots), failed)
        return self._result

    def _pieces(
        self, site_of: dict[Path, str], stack: ExitStack
    ) -> Iterator[tuple[Batch, EmbeddedBatch]]:
        cluster = self._catalogue.cluster
        jobs = cluster.width if cluster else self._order.jobs or cores()
        readers, encoders = (stack.enter_context(ThreadPoolExecutor(jobs)) for _ in range(2))
        prober = FileProber(self._catalogue, self._encode, list(self._known.values()))
        work = self._jobs(bounded_map(prober.look, self._new, readers, ahead=2 * jobs), site_of)
        if cluster:
            whole = partial(
                embedded_whole, encoder_key=self._catalogue.encoder.key, device=self._order.device
            )
            return chain.from_iterable(bounded_map(whole, work, cluster.executor, jobs))
        for _ in range(min(jobs, self._bytes_total >> 24)):
            # A runtime starts up on each thread, which it may as well do while files are hashed.
            encoders.submit(self._encode, np.zeros(self._framing.samples, np.float32))
        ready = interleaved(map(batches, work), readers, width=jobs)
        return bounded_map(
            lambda batch: (batch, encoded(batch, self._encode)), ready, encoders, 3 * jobs
        )

    def _changed(self) -> Iterator[tuple[Path, int]]:
        """The files that need reading, and their sizes. The rest are only corrected."""
        known, settled = files.known(self._catalogue), []
        for path in self._order.found.roots:
            try:
                stamp = FileStamp.of(path)
            except OSError as error:
                self._result.unreadable[path] = str(error.strerror).lower()
                continue
            earlier, number = known.get(str(path), (None, 0))
            recording = self._known.get(number) if earlier == stamp else None
            if not recording or recording.role not in (RecordingRole.ARCHIVE, self._order.role):
                yield path, stamp.size
            elif recording.path == path:
                settled.append((recording, stamp.size))
            elif recording.complete and recording.path.exists():
                self._result.copies += 1
            else:
                yield path, stamp.size
        with self._catalogue.transaction():
            settled = [
                (self._site_assigner.correct(recording), size) for recording, size in settled
            ]
        yield from ((each.path, size) for each, size in settled if self._has_work(each))

    def _has_work(self, recording: Recording, *, moved: bool = False) -> bool:
        """If not, it is counted under the reason."""
        if self._remaining(recording):
            return True
        if moved:
            self._result.relinked += 1
        elif not self._order.hours or self._wanted(recording):
            self._result.unchanged += 1
        elif recording.is_timed:
            self._result.outside_hours += 1
        else:
            self._result.untimed += 1
        return False

    def _wanted(self, recording: Recording) -> tuple[Span, ...]:
        if not self._order.hours:
            return ((0, IDS_A_RECORDING),)
        if not recording.is_timed:
            return ()
        end_us = recording.duration_us if recording.complete else LONGEST_DAYS * 24 * HOUR
        stretches = Selection(hours=self._order.hours).stretches(recording, end_us)
        number = self._framing.number_from
        return merged((number(start_us), number(end_us)) for start_us, end_us, _ in stretches)

    def _remaining(self, recording: Recording) -> tuple[Span, ...]:
        return difference(self._wanted(recording), recording.covered)

    def _jobs(
        self, sightings: Iterator[ProbedFile | str], site_of: dict[Path, str]
    ) -> Iterator[Job]:
        met = set()
        for (path, size), seen in zip(self._new.items(), sightings, strict=True):
            if isinstance(seen, str):
                self._result.unreadable[path] = seen
                self._advance(size)
                continue
            recording = files.register(self._catalogue, seen, site_of[path], self._order.role)
            if recording.path == path:
                recording = self._site_assigner.correct(recording)
            is_first, earlier = recording.id not in met, self._known.get(recording.id)
            met.add(recording.id)
            if recording.path != path and not (is_first and self._remaining(recording)):
                self._result.copies += 1
            elif not is_first:
                self._result.unchanged += 1
            elif self._has_work(recording, moved=bool(earlier and earlier.path != path)):
                is_clip = recording.role == RecordingRole.CLIP
                yield Job(
                    recording.id, path, size, self._framing, self._remaining(recording), is_clip
                )
                continue
            self._advance(size)

    def _count(self, batch: Batch, piece: EmbeddedBatch) -> None:
        self._result.segments += len(piece.numbers)
        if batch.problem:
            self._result.unreadable[batch.job.path] = batch.problem
        elif piece.complete:
            is_outside = self._order.hours and batch.job.wanted[0][0] >= batch.cuts_in_file
            self._result.outside_hours += bool(is_outside)
            self._result.recordings += not is_outside
        if piece.damage:
            self._result.damaged[batch.job.path] = piece.damage
        self._advance(batch.bytes_done)

    def _advance(self, done: float) -> None:
        self._bytes_done += done
        self._order.on_progress(min(1, self._bytes_done / max(self._bytes_total, 1)))
