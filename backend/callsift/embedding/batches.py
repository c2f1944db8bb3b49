"""One file's wanted segments, a few at a time: first decoded, then encoded."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from callsift.audio.decoding import open_audio
from callsift.audio.segments import CutSegment, cut, padded, repeated
from callsift.core.errors import UnreadableAudioError
from callsift.core.framing import IDS_A_RECORDING, Framing
from callsift.core.options import Device
from callsift.core.spans import Span, merged
from callsift.encoders import Encode, encode_all, is_usable, stored_encoder
from callsift.store.shards import EmbeddedBatch

_BATCH = 8


@dataclass(frozen=True)
class Job:
    recording: int
    path: Path
    size: int
    framing: Framing
    wanted: tuple[Span, ...]  # segment numbers
    is_clip: bool


@dataclass(frozen=True)
class Batch:
    job: Job
    cuts: list[CutSegment]
    duration_us: int
    bytes_done: float
    cuts_in_file: int = 0  # the last batch has this, or else a problem
    problem: str | None = None
    damage: str | None = None


def batches(job: Job) -> Iterator[Batch]:
    cuts: list[CutSegment] = []
    duration_us, count, share_told = 0, 0, 0.0
    problem = damage = None
    try:
        with open_audio(job.path) as audio:
            # Decoding what is not wanted keeps every time exact, and is cheap beside encoding.
            for piece in cut(audio, job.framing):
                duration_us, count = piece.end_us, piece.number + 1
                if any(start <= piece.number < stop for start, stop in job.wanted):
                    cuts.append(piece)
                if len(cuts) == _BATCH:
                    share = duration_us / max(audio.stated_duration_us, duration_us)
                    yield Batch(job, cuts, duration_us, (share - share_told) * job.size)
                    cuts, share_told = [], share
            if audio.lost:
                damage = f"{audio.lost / audio.rate:,.2f} s of it could not be decoded"
    except UnreadableAudioError as error:
        problem = error.reason
    if not count:
        problem = problem or "it holds no sound"
    rest = (1 - share_told) * job.size
    yield Batch(job, cuts, duration_us, rest, 0 if problem else count, problem, damage)


def embedded_whole(job: Job, encoder_key: str, device: Device) -> list[tuple[Batch, EmbeddedBatch]]:
    """On a cluster's worker. The samples stay there."""
    encode = _loaded(encoder_key, device)
    return [(replace(batch, cuts=[]), encoded(batch, encode)) for batch in batches(job)]


@cache
def _loaded(encoder_key: str, device: Device) -> Encode:
    return stored_encoder(encoder_key).load(device)


def encoded(batch: Batch, encode: Encode) -> EmbeddedBatch:
    job, fill = batch.job, repeated if batch.job.is_clip else padded
    sounds = {
        n: fill(samples, job.framing.samples) for n, _, samples in batch.cuts if samples is not None
    }
    found = zip(sounds, encode_all(encode, sounds.values()), strict=True)
    embeddings = {number: embedding for number, embedding in found if is_usable(embedding)}
    covered = [(piece.number, piece.number + 1) for piece in batch.cuts]
    if batch.cuts_in_file:
        covered.append((batch.cuts_in_file, IDS_A_RECORDING))
    return EmbeddedBatch(
        recording=job.recording,
        numbers=list(embeddings),
        embeddings=np.array(list(embeddings.values()), np.float32),
        covered=list(merged(covered)),
        duration_us=batch.duration_us,
        complete=bool(batch.cuts_in_file),
        damage=batch.damage,
    )
