"""Taking in embeddings that another program made. Importing again adds only what is new."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from callsift.audio.decoding import open_audio
from callsift.core.errors import CallsiftError
from callsift.core.framing import IDS_PER_RECORDING, Framing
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
    """What one import of embeddings did.

    Attributes:
        recordings: The recordings that the embeddings are of.
        without_audio: Those of the recordings whose audio was not found.
        segments: The segments that were new.
        already: The segments that the workspace had already, or that lie past the end of the audio.
        silent: The segments that were left out as digital silence or NaN.
    """

    recordings: int = 0
    without_audio: int = 0
    segments: int = 0
    already: int = 0
    silent: int = 0


def import_embeddings(
    catalogue: Catalogue,
    encode: Encode,
    sources: Sequence[EmbeddingSource],
    audio: Path | None,
    site_options: SiteOptions,
    on_progress: OnProgress,
) -> ImportedEmbeddings:
    """Store the embeddings that the workspace does not have yet.

    Args:
        catalogue: Takes the recordings and their embeddings.
        encode: The workspace's encoder, with which silence and each recording's audio are
            recognised.
        sources: The embeddings of each recording.
        audio: The folder where the recordings are now, if the user named it.
        site_options: What the user said about sites and clocks.
        on_progress: Called with the share that is done, from 0 to 1.
    """
    encoder, framing = catalogue.encoder, catalogue.framing
    result = ImportedEmbeddings()
    silence = encode(np.zeros(framing.samples, np.float32))
    has_audio: dict[int, bool] = {}  # The key is a recording's id.
    with shards.writing(catalogue) as writer:
        matcher = AudioMatcher(catalogue, encode, sources, audio, site_options)
        for done, source in enumerate(sources, 1):
            recording, duration_us = None, 0
            for chunk in chunks(source, encoder, framing, silence):
                result.silent += len(chunk.silent)
                if not recording and chunk.numbers:
                    recording_id = matcher.recording_of(source, chunk).id
                    if recording_id in has_audio:
                        writer.flush()  # This brings the recording's `covered` up to date.
                    recording = recordings.get(catalogue, recording_id)
                    recording = matcher.site_assigner.correct(recording)
                    duration_us = _duration_us(source, recording, framing)
                    has_audio[recording_id] = bool(recording.fingerprint)
                if recording and (chunk.numbers or chunk.silent):
                    batch = _new_batch(recording, duration_us, chunk, framing)
                    writer.add(batch)
                    result.segments += len(batch.numbers)
                    result.already += len(chunk.numbers) - len(batch.numbers)
            on_progress(done / len(sources))
        matcher.site_assigner.save()
    result.recordings = len(has_audio)
    result.without_audio = list(has_audio.values()).count(False)
    return result


def _duration_us(source: EmbeddingSource, recording: Recording, framing: Framing) -> int:
    """Return the recording's duration, or 0 if unknown. Refuse untimed rows that do not fit it."""
    duration_us = recording.duration_us if recording.complete else 0
    if not duration_us and recording.fingerprint and recording.path.exists():
        with open_audio(recording.path) as audio:
            duration_us = audio.stated_duration_us
    most = framing.segments_in(duration_us)
    # Programs differ over the end of a file, so the counts need not be quite equal.
    if duration_us and source.untimed_rows and abs(source.untimed_rows - most) > 1 + framing.reach:
        raise CallsiftError(
            f"{source.path} has {source.untimed_rows:,} rows, but {recording.path.name} has "
            f"{most:,} segments. Import it into a new workspace, with the {option('overlap')} and "
            f"{option('speed')} that made it."
        )
    return duration_us


def _new_batch(
    recording: Recording, duration_us: int, chunk: Chunk, framing: Framing
) -> EmbeddedBatch:
    """Return the segments of a chunk that are new and lie within the recording, ready to store."""
    most = framing.segments_in(duration_us) if duration_us else IDS_PER_RECORDING
    is_new = [
        number < most and not covers(recording.covered, number, number + 1)
        for number in chunk.numbers
    ]
    numbers = [number for number, new in zip(chunk.numbers, is_new, strict=True) if new]
    covered = [(number, number + 1) for number in numbers + chunk.silent]
    # If the audio has no further segment, `embed` need never read it.
    following = max(chunk.numbers + chunk.silent) + 1
    is_last = bool(duration_us) and following >= framing.segments_in(duration_us)
    if is_last:
        covered.append((following, IDS_PER_RECORDING))
    end_us = duration_us if is_last else chunk.end_us
    return EmbeddedBatch(
        recording=recording.id,
        numbers=numbers,
        embeddings=chunk.embeddings[is_new],
        covered=list(merged(covered)),
        duration_us=end_us,
        complete=is_last,
    )
