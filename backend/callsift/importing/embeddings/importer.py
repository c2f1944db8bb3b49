"""Taking in embeddings that another program made. Importing again adds only what is new."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from callsift.audio.decoding import open_audio
from callsift.core.errors import CallsiftError
from callsift.core.framing import IDS_A_RECORDING, Framing
from callsift.core.nouns import Recording
from callsift.core.option_names import option
from callsift.core.spans import covers, merged
from callsift.embedding.options import OnProgress
from callsift.embedding.site_assignment import SiteOptions
from callsift.encoders import Encode
from callsift.formats.embedding_sources import EmbeddingSource
from callsift.importing.embeddings.match_by_audio import AudioMatcher
from callsift.importing.embeddings.sources import Chunk, chunks
from callsift.store import recordings, shards
from callsift.store.catalogue import Catalogue
from callsift.store.shards import EmbeddedBatch


@dataclass
class ImportedEmbeddings:
    recordings: int = 0
    without_audio: int = 0
    segments: int = 0
    already: int = 0  # segments, and so is the next
    silent: int = 0


def import_embeddings(
    catalogue: Catalogue,
    encode: Encode,
    tracks: Sequence[EmbeddingSource],
    audio: Path | None,
    site_options: SiteOptions,
    on_progress: OnProgress,
) -> ImportedEmbeddings:
    encoder, framing, result = catalogue.encoder, catalogue.framing, ImportedEmbeddings()
    silence = encode(np.zeros(framing.samples, np.float32))
    met: dict[int, bool] = {}  # whether each has audio
    with shards.writing(catalogue) as writer:
        identifier = AudioMatcher(catalogue, encode, tracks, audio, site_options)
        for done, track in enumerate(tracks, 1):
            recording, duration_us = None, 0
            for chunk in chunks(track, encoder, framing, silence):
                result.silent += len(chunk.silent)
                if not recording and chunk.numbers:
                    number = identifier.recording(track, chunk).id
                    if number in met:
                        writer.flush()  # so that what it covers is up to date
                    recording = identifier.site_assigner.correct(recordings.get(catalogue, number))
                    duration_us = _duration_us(track, recording, framing)
                    met[number] = bool(recording.fingerprint)
                if recording and (chunk.numbers or chunk.silent):
                    writer.add(piece := _piece(recording, duration_us, chunk, framing))
                    result.segments += len(piece.numbers)
                    result.already += len(chunk.numbers) - len(piece.numbers)
            on_progress(done / len(tracks))
        identifier.site_assigner.save()
    result.recordings, result.without_audio = len(met), list(met.values()).count(False)
    return result


def _duration_us(track: EmbeddingSource, recording: Recording, framing: Framing) -> int:
    """Zero if unknown."""
    duration_us = recording.duration_us if recording.complete else 0
    if not duration_us and recording.fingerprint and recording.path.exists():
        with open_audio(recording.path) as audio:
            duration_us = audio.stated_duration_us
    most = framing.segments_in(duration_us)
    # Programs differ over the tail.
    if duration_us and track.untimed_rows and abs(track.untimed_rows - most) > 1 + framing.reach:
        raise CallsiftError(
            f"{track.source} has {track.untimed_rows:,} rows, but {recording.path.name} has "
            f"{most:,} segments. Import it into a new workspace, with the {option('overlap')} and "
            f"{option('speed')} that made it."
        )
    return duration_us


def _piece(recording: Recording, duration_us: int, chunk: Chunk, framing: Framing) -> EmbeddedBatch:
    most = framing.segments_in(duration_us) if duration_us else IDS_A_RECORDING
    is_new = [n < most and not covers(recording.covered, n, n + 1) for n in chunk.numbers]
    numbers = [number for number, new in zip(chunk.numbers, is_new, strict=True) if new]
    covered = [(number, number + 1) for number in numbers + chunk.silent]
    # If the audio has no further segment, `embed` need never read it.
    following = max(chunk.numbers + chunk.silent) + 1
    is_last = bool(duration_us) and following >= framing.segments_in(duration_us)
    if is_last:
        covered.append((following, IDS_A_RECORDING))
    end_us = duration_us if is_last else chunk.end_us
    return EmbeddedBatch(
        recording.id, numbers, chunk.embeddings[is_new], [*merged(covered)], end_us, is_last
    )
