"""Decoding and then encoding one file's wanted segments, a few at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from callsift.audio.decoding import open_audio
from callsift.audio.segments import CutSegment, cut, padded, repeated
from callsift.core.errors import UnreadableAudioError
from callsift.core.framing import IDS_PER_RECORDING, Framing
from callsift.core.options import Device
from callsift.core.spans import Span, merged
from callsift.encoders import Encode, encode_all, is_usable, stored_encoder
from callsift.store.shards import EmbeddedBatch

_SEGMENTS_A_BATCH = 8


@dataclass(frozen=True)
class Job:
    """The embedding that one file needs.

    Attributes:
        recording: The recording's id.
        path: The file.
        size: The file's size in bytes, by which progress is measured.
        framing: How to cut the audio.
        wanted: The spans of segment numbers to embed.
        is_clip: Whether it is a labelled clip, whose short segments are repeated instead of padded.
    """

    recording: int
    path: Path
    size: int
    framing: Framing
    wanted: tuple[Span, ...]
    is_clip: bool


@dataclass(frozen=True)
class Batch:
    """A few decoded segments of one file.

    Attributes:
        job: The file's job.
        cuts: The segments, with their samples.
        duration_us: How far the file has been read.
        bytes_done: The part of the file's size that this batch adds to the progress.
        cuts_in_file: The number of segments in the whole file. Only the last batch has this, or
            else it has a problem.
        problem: Why the file could not be read.
        damage: What was lost from a file that could be read only in part.
    """

    job: Job
    cuts: list[CutSegment]
    duration_us: int
    bytes_done: float
    cuts_in_file: int = 0
    problem: str | None = None
    damage: str | None = None


def batches(job: Job) -> Iterator[Batch]:
    """Decode a job's file, and yield its wanted segments in batches.

    There is always a last batch, which may be empty. It says how the reading ended.
    """
    cuts: list[CutSegment] = []
    duration_us = count = 0
    share_reported = 0.0
    problem = damage = None
    try:
        with open_audio(job.path) as audio:
            # Decoding what is not wanted keeps every time exact, and is cheap beside encoding.
            for segment in cut(audio, job.framing):
                duration_us = segment.end_us
                count = segment.number + 1
                if any(start <= segment.number < stop for start, stop in job.wanted):
                    cuts.append(segment)
                if len(cuts) == _SEGMENTS_A_BATCH:
                    share = duration_us / max(audio.stated_duration_us, duration_us)
                    yield Batch(job, cuts, duration_us, (share - share_reported) * job.size)
                    cuts = []
                    share_reported = share
            if audio.lost:
                damage = f"{audio.lost / audio.rate:,.2f} s of it could not be decoded"
    except UnreadableAudioError as error:
        problem = error.reason
    if not count:
        problem = problem or "it holds no sound"
    yield Batch(
        job=job,
        cuts=cuts,
        duration_us=duration_us,
        bytes_done=(1 - share_reported) * job.size,
        cuts_in_file=0 if problem else count,
        problem=problem,
        damage=damage,
    )


def embedded_whole(job: Job, encoder_key: str, device: Device) -> list[tuple[Batch, EmbeddedBatch]]:
    """Embed a whole file on a cluster's worker, and return its batches without their samples."""
    encode = _loaded(encoder_key, device)
    return [(replace(batch, cuts=[]), encode_batch(batch, encode)) for batch in batches(job)]


@cache
def _loaded(encoder_key: str, device: Device) -> Encode:
    return stored_encoder(encoder_key).load(device)


def encode_batch(batch: Batch, encode: Encode) -> EmbeddedBatch:
    """Embed a batch. Silent segments and unusable embeddings are covered, but get no row."""
    job = batch.job
    fill = repeated if job.is_clip else padded
    sounds = {
        number: fill(samples, job.framing.samples)
        for number, _, samples in batch.cuts
        if samples is not None
    }
    found = zip(sounds, encode_all(encode, sounds.values()), strict=True)
    embeddings = {number: embedding for number, embedding in found if is_usable(embedding)}
    covered = [(segment.number, segment.number + 1) for segment in batch.cuts]
    if batch.cuts_in_file:
        covered.append((batch.cuts_in_file, IDS_PER_RECORDING))
    return EmbeddedBatch(
        recording=job.recording,
        numbers=list(embeddings),
        embeddings=np.array(list(embeddings.values()), np.float32),
        covered=list(merged(covered)),
        duration_us=batch.duration_us,
        complete=bool(batch.cuts_in_file),
        damage=batch.damage,
    )
