"""Embedding what is new.

Several files are fingerprinted and decoded at once, and their segments are spread over all cores,
so one long file keeps a machine as busy as a thousand short ones. Only the calling thread writes.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from callsift.audio.decoding import open_audio
from callsift.audio.names import start_in
from callsift.audio.segments import Cut, cut
from callsift.core.errors import UnreadableAudioError
from callsift.core.files import sha256
from callsift.core.locks import exclusive
from callsift.core.nouns import Recording, Segment
from callsift.core.units import Floats
from callsift.encoders import Encode
from callsift.ingest.concurrency import interleaved, mapped
from callsift.ingest.discovery import Discovery, Found
from callsift.store import recordings
from callsift.store.catalogue import Catalogue
from callsift.store.recordings import Sighting, Stamp
from callsift.store.shards import Progress, ShardWriter

OnProgress = Callable[[float], None]  # the share of the work that is done, from 0 to 1

_BATCH = 4


@dataclass
class Embedded:
    """What one run did."""

    recordings: int = 0
    segments: int = 0
    unchanged: int = 0
    copies: int = 0  # files whose content is known under another path
    unreadable: dict[Path, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Batch:
    path: Path
    cuts: list[Cut]
    progress: Progress
    bytes_done: float
    problem: str | None = None


def embed(
    catalogue: Catalogue, encode: Encode, found: Discovery, jobs: int, on_progress: OnProgress
) -> Embedded:
    refusal = "Another `callsift embed` is at work in this workspace. Wait for it to finish."
    with exclusive(catalogue.folder, "embed", refusal), threadpool_limits(1):
        return _Run(catalogue, encode, found, on_progress).finish(jobs)


class _Run:
    def __init__(
        self, catalogue: Catalogue, encode: Encode, found: Discovery, on_progress: OnProgress
    ) -> None:
        self._catalogue = catalogue
        self._encoder = catalogue.encoder
        self._encode = encode
        self._on_progress = on_progress
        self._result = Embedded(unreadable=dict(found.unreadable))
        self._new = list(self._changed(found.files))
        self._bytes_total = sum(stamp.size for _, stamp in self._new)
        self._bytes_done = 0.0

    def finish(self, jobs: int) -> Embedded:
        writer = ShardWriter(self._catalogue)
        with ThreadPoolExecutor(jobs) as readers, ThreadPoolExecutor(jobs) as encoders:
            streams = self._streams(mapped(_identify, self._new, readers, ahead=jobs))
            batches = interleaved(streams, readers, width=jobs)
            for batch, segments, embeddings in mapped(self._embed, batches, encoders, 4 * jobs):
                writer.add(segments, embeddings, batch.progress)
                self._count(batch, len(segments))
        writer.flush()
        return self._result

    def _changed(self, files: list[Found]) -> Iterator[tuple[Found, Stamp]]:
        known = recordings.embedded_files(self._catalogue)
        for file in files:
            try:
                str(file.path).encode()
                stamp = Stamp.of(file.path)
            except UnicodeEncodeError:
                self._result.unreadable[file.path] = "its name is not valid text; rename it"
            except OSError as error:
                self._result.unreadable[file.path] = str(error.strerror).lower()
            else:
                if known.get(str(file.path)) == stamp:
                    self._result.unchanged += 1
                else:
                    yield file, stamp

    def _streams(self, sightings: Iterator[Sighting | str]) -> Iterator[Iterator[_Batch]]:
        started = set()
        for (file, stamp), seen in zip(self._new, sightings, strict=True):
            if isinstance(seen, str):
                self._result.unreadable[file.path] = seen
            else:
                recording = recordings.register(self._catalogue, seen)
                if not recording.complete and recording.id not in started:
                    started.add(recording.id)
                    yield self._batches(recording, seen)
                    continue
                if recording.path == file.path:
                    self._result.unchanged += 1
                else:
                    self._result.copies += 1
            self._advance(stamp.size)

    def _batches(self, recording: Recording, seen: Sighting) -> Iterator[_Batch]:
        """What is left of a recording. The last batch completes it, or says why not."""
        progress = Progress(recording.id, recording.duration_us, complete=False)
        bytes_left, problem = float(seen.stamp.size), None
        cuts: list[Cut] = []
        try:
            with open_audio(seen.path) as audio:
                batch_us = _BATCH * self._encoder.segment_us
                batch_bytes = bytes_left * batch_us / max(audio.stated_duration_us, batch_us)
                # Decoding up to where an earlier run stopped is exact, and cheap beside encoding.
                for piece in cut(audio, self._encoder.rate, self._encoder.segment_us):
                    if piece.end_us <= recording.duration_us:
                        continue
                    cuts.append(piece)
                    progress = replace(progress, duration_us=piece.end_us)
                    if len(cuts) == _BATCH:
                        share = min(batch_bytes, bytes_left)
                        yield _Batch(seen.path, cuts, progress, share)
                        cuts, bytes_left = [], bytes_left - share
        except UnreadableAudioError as error:
            problem = error.reason
        if not problem and not progress.duration_us:
            problem = "it holds no sound"
        yield _Batch(seen.path, cuts, replace(progress, complete=not problem), bytes_left, problem)

    def _embed(self, batch: _Batch) -> tuple[_Batch, list[Segment], Floats]:
        segments, embeddings = [], []
        for start_us, end_us, samples in batch.cuts:
            if samples is not None and is_usable(embedding := self._encode(samples)):
                segments.append(Segment(batch.progress.recording, start_us, end_us))
                embeddings.append(embedding)
        return batch, segments, np.array(embeddings, "f4").reshape(-1, self._encoder.dimensions)

    def _count(self, batch: _Batch, segments: int) -> None:
        self._result.segments += segments
        self._result.recordings += batch.progress.complete
        if batch.problem:
            self._result.unreadable[batch.path] = batch.problem
        self._advance(batch.bytes_done)

    def _advance(self, done: float) -> None:
        self._bytes_done += done
        self._on_progress(min(1, self._bytes_done / max(self._bytes_total, 1)))


def is_usable(embedding: Floats) -> bool:
    return bool(np.isfinite(embedding).all() and embedding.any())


def _identify(new: tuple[Found, Stamp]) -> Sighting | str:
    """What a file holds, or why it cannot be read."""
    file, stamp = new
    try:
        with open_audio(file.path) as audio:
            fingerprint, start = sha256(file.path), start_in(file.path.name)
            return Sighting(file.path, stamp, fingerprint, audio.rate, file.site, start)
    except UnreadableAudioError as error:
        return error.reason
