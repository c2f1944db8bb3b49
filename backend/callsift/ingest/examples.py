"""Turning the clips that users bring into examples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

import numpy as np

from callsift.audio.decoding import at_rate, open_audio, read
from callsift.audio.salience import strongest
from callsift.audio.segments import is_silent
from callsift.core.errors import CallsiftError
from callsift.core.nouns import Sound
from callsift.core.units import SECOND, Floats, clock
from callsift.encoders import Encode, Encoder
from callsift.ingest.embedding import is_usable
from callsift.store import targets
from callsift.store.catalogue import Catalogue

_POSITION = re.compile(r"((?:\d+:){0,2})(\d*[.,]?\d+)s?")  # 75, 75.5, 75,5, 75s or 1:15


@dataclass(frozen=True)
class Excerpt:
    """The part of a file that serves as an example."""

    source: Path
    sound: Sound
    picked: bool  # by us, from a longer file

    @property
    def start_s(self) -> float:
        return self.sound.start_us / SECOND

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.sound.samples) / self.sound.rate


def excerpts(name: str, clips: Sequence[str | PathLike[str]], encoder: Encoder) -> list[Excerpt]:
    """Read and check a target's clips: each a file, or FILE@SECONDS for the segment there."""
    targets.checked_name(name)
    if not clips:
        raise CallsiftError(f"Give at least one example of '{name}'.")
    return [_excerpt(fspath(clip), encoder) for clip in clips]


def _excerpt(example: str, encoder: Encoder) -> Excerpt:
    path, start_us = _parse(example)
    picked = False
    if start_us is None:
        with open_audio(path) as audio:
            start_us = strongest(audio, encoder.segment_us)
        picked = len(read(path, encoder.segment_us, encoder.segment_us + SECOND).samples) > 0
    sound = read(path, start_us, start_us + encoder.segment_us)
    if start_us and not len(sound.samples):
        raise CallsiftError(
            f"{path} ends before {clock(start_us / SECOND)}. Give an earlier time after the @."
        )
    if is_silent(sound.samples):
        raise CallsiftError(
            f"The example {example} is silent. Choose a file, or a time in one, with the call."
        )
    return Excerpt(path, sound, picked)


def add(
    catalogue: Catalogue, encode: Encode, name: str, excerpts: Sequence[Excerpt]
) -> list[Excerpt]:
    """Add them all or none, and return those that were new."""
    embeddings = [encode(_filled(each.sound, catalogue.encoder)) for each in excerpts]
    for each, embedding in zip(excerpts, embeddings, strict=True):
        if not is_usable(embedding):
            raise CallsiftError(f"The model hears nothing in {each.source}. Use another example.")
    with catalogue.transaction():
        target = targets.create(catalogue, name)
        return [
            each
            for each, embedding in zip(excerpts, embeddings, strict=True)
            if targets.add_example(catalogue, target, each.source, each.sound, embedding)
        ]


def _filled(sound: Sound, encoder: Encoder) -> Floats:
    """A short example, repeated to fill a segment.

    Zeros, ours or an editor's, would make it match the zero-padded ends of recordings instead.
    """
    trimmed = np.trim_zeros(sound.samples)
    if len(trimmed) > 0.97 * len(sound.samples):  # a quiet recording has a few zeros of its own
        trimmed = sound.samples
    return np.resize(at_rate(Sound(trimmed, sound.rate), encoder.rate), encoder.segment_samples)


def _parse(example: str) -> tuple[Path, int | None]:
    whole = Path(example).expanduser()
    name, _, position = example.rpartition("@")
    path = Path(name).expanduser()
    if whole.is_file():
        return whole.resolve(), None
    if whole.is_dir():
        raise CallsiftError(f"{example} is a folder. Name the example files in it.")
    if not path.is_file():
        raise CallsiftError(f"The example {example} does not exist. Check its spelling.")
    if not (time := _POSITION.fullmatch(position.strip())) or len(position) > 12:
        raise CallsiftError(f"'{position}' is not a time. Write FILE@SECONDS, as in {name}@12.5")
    minutes = 0
    for part in time[1].split(":")[:-1]:
        minutes = minutes * 60 + int(part)
    return path.resolve(), round((minutes * 60 + float(time[2].replace(",", "."))) * SECOND)
