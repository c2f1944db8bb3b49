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
_ROUNDING_S = 0.011  # BirdNET-Analyzer keeps two decimals


@dataclass(frozen=True)
class Chunk:
    numbers: list[int]
    embeddings: Floats
    silent: list[int]  # the numbers of those that were digital silence or NaN
    end_us: int


def find(path: Path, encoder: Encoder) -> list[EmbeddingSource]:
    path = existing_path(path)
    sources = [path.with_name(hoplite.DATABASE)] if path.name == "usearch.index" else [path]
    tracks = []
    for source in discover(sources, _NAMES).roots:
        if source.suffix.lower() == ".sqlite":
            tracks += hoplite.sources(source, encoder)
        elif source.suffix.lower() == ".npy":
            tracks.append(npy.source(source))
        elif source.suffix.lower() == ".txt":
            tracks.append(analyzer_embeddings.text_source(source))
        elif analyzer_embeddings.is_csv(source):
            tracks += analyzer_embeddings.csv_sources(source)
    if not tracks:
        raise CallsiftError(
            f"There are no embeddings in {path}. Give BirdNET-Analyzer's text, CSV or database, a "
            "perch-hoplite database, or .npy files."
        )
    return tracks


def settings(
    tracks: Sequence[EmbeddingSource], encoder: Encoder, overlap: float | None, speed: float | None
) -> tuple[float | None, float | None]:
    """The overlap and speed that the user gave, or else that they seem to have been made with."""
    speed = speed or tracks[0].speed
    for track in tracks:
        if (vectors := next(track.read(), None)) is None:
            continue
        _check_encoder(track, vectors.values, encoder)
        if vectors.times_s is None or overlap is not None:
            break
        if len(steps := np.diff(np.unique(vectors.times_s[:, 0]))):
            length_s = float(np.diff(vectors.times_s).max())
            shared_s = max(0, length_s - float(np.median(steps))) / (speed or 1)
            return round(shared_s, 2), speed
    return overlap, speed


def chunks(
    track: EmbeddingSource, encoder: Encoder, framing: Framing, silence: Floats
) -> Iterator[Chunk]:
    """Each segment once. `silence` is what the encoder makes of that."""
    seen: set[int] = set()
    for vectors in track.read():
        _check_encoder(track, vectors.values, encoder)
        numbers, end_us = _on_grid(track, vectors, framing, following=len(seen))
        rows = {n: row for row, n in enumerate(numbers.tolist()) if n not in seen}
        seen.update(rows)
        with np.errstate(all="ignore"):
            units = unit_length(vectors.values)
            is_sound = np.isfinite(units).all(axis=1) & units.any(axis=1)
            is_sound &= ~(units @ unit_length(silence) > 0.999)
        kept = sorted(number for number, row in rows.items() if is_sound[row])
        embeddings = vectors.values[[rows[number] for number in kept]]
        yield Chunk(kept, embeddings, sorted(rows.keys() - set(kept)), end_us)


def _check_encoder(track: EmbeddingSource, values: Floats, encoder: Encoder) -> None:
    remedy = (
        f"Name their encoder with {option('model')}, in a new workspace, or embed the audio again."
    )
    if values.shape[1] != encoder.dimensions:
        raise CallsiftError(
            f"The embeddings in {track.source} have {values.shape[1]} values each, and those of "
            f"{encoder.name} have {encoder.dimensions}. {remedy}"
        )
    if encoder.never_negative and (values[np.isfinite(values)] < 0).any():
        raise CallsiftError(
            f"The embeddings in {track.source} have negative values, which {encoder.name} never "
            f"gives: they are another model's, or have been rescaled. {remedy}"
        )


def _on_grid(
    track: EmbeddingSource, vectors: Vectors, framing: Framing, following: int
) -> tuple[Integers, int]:
    """Their segment numbers, and where the last ends."""
    remedy = (
        f"Import it into a new workspace, with the {option('model')}, {option('overlap')} and "
        f"{option('speed')} that made it."
    )
    if track.speed not in (None, framing.speed):
        raise CallsiftError(
            f"{track.source} was made at speed {track.speed:g}, and this workspace is at speed "
            f"{framing.speed:g}. {remedy}"
        )
    step_s, length_s = framing.step_us / SECOND, framing.length_us / SECOND
    starts = (following + np.arange(len(vectors.values))) * step_s
    starts, ends = (starts, starts + length_s) if vectors.times_s is None else vectors.times_s.T
    numbers, slack = np.rint(starts / step_s), _ROUNDING_S + 1e-7 * starts
    excess = ends - starts - length_s
    fits = (
        (abs(starts - numbers * step_s) <= slack) & (starts >= 0) & (ends <= LONGEST_DAYS * 86_400)
    )
    fits &= (excess <= slack) & ((excess >= -slack) | ((ends == ends.max()) & (ends > starts)))
    if not fits.all():
        odd = fits.argmin()
        raise CallsiftError(
            f"{track.source} has a segment from {starts[odd]:g} to {ends[odd]:g} s, but this "
            f"workspace's are {length_s:g} s long and start every {step_s:g} s. {remedy}"
        )
    last = numbers.argmax()
    full_end_us = int(numbers[last]) * framing.step_us + framing.length_us
    is_tail = excess[last] < -slack[last]
    return numbers.astype(np.int64), round(ends[last] * SECOND) if is_tail else full_end_us
