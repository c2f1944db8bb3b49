"""Finding embeddings that another program made, and checking that they fit a workspace."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from callsift.audio.decoding import LONGEST_DAYS
from callsift.core.errors import CallsiftError
from callsift.core.framing import Framing
from callsift.core.option_names import option
from callsift.core.units import SECOND, Floats, Integers
from callsift.embedding.discovery import discover, existing_path
from callsift.encoders import Encoder
from callsift.formats import analyzer_embeddings, hoplite, npy
from callsift.formats.embedding_sources import EmbeddingSource, Vectors
from callsift.store.rows import unit_length

_NAMES = re.compile(r"\.embeddings\.txt$|\.npy$|\.csv$|^hoplite\.sqlite$", re.IGNORECASE)
_ROUNDING_S = 0.011  # BirdNET-Analyzer keeps only two decimals of a time.


@dataclass(frozen=True)
class Chunk:
    """Some of one recording's embeddings, numbered as the workspace's segments.

    Attributes:
        numbers: The numbers of the segments that hold sound, in order.
        embeddings: (numbers, dimensions).
        silent: The numbers of the segments that were digital silence or NaN.
        end_us: Where the last segment ends.
    """

    numbers: list[int]
    embeddings: Floats
    silent: list[int]
    end_us: int


def find(path: Path, encoder: Encoder) -> list[EmbeddingSource]:
    """Return a source for each recording whose embeddings are in a file or folder."""
    path = existing_path(path)
    roots = [path.with_name(hoplite.DATABASE)] if path.name == "usearch.index" else [path]
    sources = []
    for file in discover(roots, _NAMES).roots:
        if file.suffix.lower() == ".sqlite":
            sources += hoplite.sources(file, encoder)
        elif file.suffix.lower() == ".npy":
            sources.append(npy.source(file))
        elif file.suffix.lower() == ".txt":
            sources.append(analyzer_embeddings.text_source(file))
        elif analyzer_embeddings.is_csv(file):
            sources += analyzer_embeddings.csv_sources(file)
    if not sources:
        raise CallsiftError(
            f"There are no embeddings in {path}. Give BirdNET-Analyzer's text, CSV or database, a "
            "perch-hoplite database, or .npy files."
        )
    return sources


def infer_overlap_and_speed(
    sources: Sequence[EmbeddingSource], encoder: Encoder, overlap: float | None, speed: float | None
) -> tuple[float | None, float | None]:
    """Return the overlap and the speed that the user gave, or else that the sources show.

    Either is None if it cannot be told.
    """
    speed = speed or sources[0].speed
    for source in sources:
        if (vectors := next(source.read(), None)) is None:
            continue
        _check_encoder(source, vectors.values, encoder)
        if vectors.times_s is None or overlap is not None:
            break
        if len(steps := np.diff(np.unique(vectors.times_s[:, 0]))):
            length_s = float(np.diff(vectors.times_s).max())
            shared_s = max(0, length_s - float(np.median(steps))) / (speed or 1)
            return round(shared_s, 2), speed
    return overlap, speed


def chunks(
    source: EmbeddingSource, encoder: Encoder, framing: Framing, silence: Floats
) -> Iterator[Chunk]:
    """Yield a source's embeddings in chunks, with each segment only once.

    Args:
        source: The embeddings of one recording.
        encoder, framing: The workspace's, which the embeddings must fit.
        silence: (dimensions,), the encoder's embedding of digital silence.
    """
    seen: set[int] = set()
    for vectors in source.read():
        _check_encoder(source, vectors.values, encoder)
        numbers, end_us = _segment_numbers(source, vectors, framing, first_number=len(seen))
        row_of = {number: row for row, number in enumerate(numbers.tolist()) if number not in seen}
        seen.update(row_of)
        with np.errstate(all="ignore"):
            unit_vectors = unit_length(vectors.values)
            is_sound = np.isfinite(unit_vectors).all(axis=1) & unit_vectors.any(axis=1)
            is_sound &= ~(unit_vectors @ unit_length(silence) > 0.999)
        kept = sorted(number for number, row in row_of.items() if is_sound[row])
        embeddings = vectors.values[[row_of[number] for number in kept]]
        silent = sorted(row_of.keys() - set(kept))
        yield Chunk(numbers=kept, embeddings=embeddings, silent=silent, end_us=end_us)


def _check_encoder(source: EmbeddingSource, values: Floats, encoder: Encoder) -> None:
    """Refuse embeddings that cannot have come from `encoder`."""
    remedy = (
        f"Name their encoder with {option('model')}, in a new workspace, or embed the audio again."
    )
    if values.shape[1] != encoder.dimensions:
        raise CallsiftError(
            f"The embeddings in {source.path} have {values.shape[1]} values each, and those of "
            f"{encoder.name} have {encoder.dimensions}. {remedy}"
        )
    if encoder.never_negative and (values[np.isfinite(values)] < 0).any():
        raise CallsiftError(
            f"The embeddings in {source.path} have negative values, which {encoder.name} never "
            f"gives: they are another model's, or have been rescaled. {remedy}"
        )


def _segment_numbers(
    source: EmbeddingSource, vectors: Vectors, framing: Framing, first_number: int
) -> tuple[Integers, int]:
    """Return each row's segment number and where the last ends. Refuse times that do not fit.

    Rows without times are numbered from `first_number`.
    """
    remedy = (
        f"Import it into a new workspace, with the {option('model')}, {option('overlap')} and "
        f"{option('speed')} that made it."
    )
    if source.speed not in (None, framing.speed):
        raise CallsiftError(
            f"{source.path} was made at speed {source.speed:g}, and this workspace is at speed "
            f"{framing.speed:g}. {remedy}"
        )
    step_s, length_s = framing.step_us / SECOND, framing.length_us / SECOND
    starts = (first_number + np.arange(len(vectors.values))) * step_s
    ends = starts + length_s
    if vectors.times_s is not None:
        starts, ends = vectors.times_s.T
    numbers = np.rint(starts / step_s)
    slack = _ROUNDING_S + 1e-7 * starts
    excess = ends - starts - length_s
    fits = (
        (abs(starts - numbers * step_s) <= slack) & (starts >= 0) & (ends <= LONGEST_DAYS * 86_400)
    )
    # Only the last segment may be short.
    fits &= (excess <= slack) & ((excess >= -slack) | ((ends == ends.max()) & (ends > starts)))
    if not fits.all():
        misfit = fits.argmin()
        raise CallsiftError(
            f"{source.path} has a segment from {starts[misfit]:g} to {ends[misfit]:g} s, but this "
            f"workspace's are {length_s:g} s long and start every {step_s:g} s. {remedy}"
        )
    last = numbers.argmax()
    full_end_us = int(numbers[last]) * framing.step_us + framing.length_us
    is_tail = excess[last] < -slack[last]
    end_us = round(ends[last] * SECOND) if is_tail else full_end_us
    return numbers.astype(np.int64), end_us
