"""Turning the clips that users bring into examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

from callsift.audio.decoding import LONGEST_DAYS, at_rate, open_audio, read
from callsift.audio.salience import strongest
from callsift.audio.segments import is_silent, repeated, trimmed
from callsift.core.errors import CallsiftError
from callsift.core.framing import Framing
from callsift.core.nouns import Sound
from callsift.core.text import checked_name, seconds_in
from callsift.core.units import SECOND, Floats, clock
from callsift.encoders import Encode, is_usable
from callsift.store import targets
from callsift.store.catalogue import Catalogue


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


def excerpts(name: str, clips: Sequence[str | PathLike[str]], framing: Framing) -> list[Excerpt]:
    """Read and check a target's clips: each a file, or FILE@SECONDS for the segment there."""
    checked_name(name, "target")
    if not clips:
        raise CallsiftError(f"Give at least one example of '{name}'.")
    return [_excerpt(fspath(clip), framing) for clip in clips]


def _excerpt(example: str, framing: Framing) -> Excerpt:
    path, start_us = _parse(example)
    picked = False
    if start_us is None:
        with open_audio(path) as audio:
            start_us = strongest(audio, framing)
        picked = len(read(path, framing.length_us, framing.length_us + SECOND).samples) > 0
    sound = read(path, start_us, start_us + framing.length_us)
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
    embeddings = [embedding_of(each.sound, catalogue.framing, encode) for each in excerpts]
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


def embedding_of(sound: Sound, framing: Framing, encode: Encode) -> Floats:
    return encode(repeated(at_rate(trimmed(sound), framing.rate), framing.samples))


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
    if (seconds := seconds_in(position)) is None or seconds > LONGEST_DAYS * 86_400:
        raise CallsiftError(f"'{position}' is not a time. Write FILE@SECONDS, as in {name}@12.5")
    return path.resolve(), round(seconds * SECOND)
