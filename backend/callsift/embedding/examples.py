"""Turning the clips that users bring into examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

from callsift.audio.decoding import LONGEST_DAYS, at_rate, open_audio, read
from callsift.audio.salience import strongest_call_start
from callsift.audio.segments import is_silent, repeated, trimmed
from callsift.core.errors import CallsiftError
from callsift.core.framing import Framing
from callsift.core.nouns import Sound
from callsift.core.text import checked_name, parse_seconds
from callsift.core.units import SECOND, Floats, clock_position
from callsift.embedding.discovery import discover_audio, existing_path
from callsift.encoders import Encode, is_usable
from callsift.store import examples, targets
from callsift.store.catalogue import Catalogue


@dataclass(frozen=True)
class Excerpt:
    """The part of a file that serves as an example.

    Attributes:
        source: The file.
        sound: The part's samples, their rate, and where in the file they begin.
        picked: Whether callsift chose the part from a longer file.
        start_s: Where the part starts in the file, in seconds.
        end_s: Where it ends.
    """

    source: Path
    sound: Sound
    picked: bool

    @property
    def start_s(self) -> float:
        return self.sound.start_us / SECOND

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.sound.samples) / self.sound.rate


def excerpts(name: str, clips: Sequence[str | PathLike[str]], framing: Framing) -> list[Excerpt]:
    """Read and check the example clips of the target called `name`.

    Each clip is a file, a folder of files, or FILE@SECONDS for the segment that starts there.
    """
    checked_name(name, "target")
    if not clips:
        raise CallsiftError(f"Give at least one example of '{name}'.")
    found: list[Excerpt] = []
    for clip in clips:
        files = [str(path) for path in _in_folder(Path(clip).expanduser())] or [fspath(clip)]
        found += [_excerpt(file, framing) for file in files]
    return found


def clips_by_target(folder: Path) -> dict[str, list[Path]]:
    """Return the audio files in a folder by target.

    Each target has a subfolder, or a loose file, that is named after it.
    """
    found: dict[str, list[Path]] = {}
    root = existing_path(folder)
    for path in _in_folder(root):
        name, *deeper = path.relative_to(root).parts
        found.setdefault(name if deeper else path.stem, []).append(path)
    if not found:
        raise CallsiftError(f"Give a target's name before {folder}: callsift add TARGET EXAMPLE")
    return found


def _in_folder(path: Path) -> list[Path]:
    return list(discover_audio([path]).roots) if path.is_dir() else []


def _excerpt(example: str, framing: Framing) -> Excerpt:
    """Read one segment of a file: at the time given, or else at its strongest call."""
    path, start_us = _parse(example)
    picked = False
    if start_us is None:
        with open_audio(path) as audio:
            start_us = strongest_call_start(audio, framing)
        picked = len(read(path, framing.length_us, framing.length_us + SECOND).samples) > 0
    sound = read(path, start_us, start_us + framing.length_us)
    if start_us and not len(sound.samples):
        raise CallsiftError(
            f"{path} ends before {clock_position(start_us / SECOND)}. Give an earlier time after "
            "the @."
        )
    if is_silent(sound.samples):
        raise CallsiftError(
            f"The example {example} is silent. Choose a file, or a time in one, with the call."
        )
    return Excerpt(path, sound, picked)


def add(
    catalogue: Catalogue, encode: Encode, by_target: Mapping[str, Sequence[Excerpt]]
) -> dict[str, list[Excerpt]]:
    """Store all the excerpts as examples, or none, and return each target's new ones."""
    embedded = []
    for name, target_excerpts in by_target.items():
        for excerpt in target_excerpts:
            embedding = embedding_of(excerpt.sound, catalogue.framing, encode)
            if not is_usable(embedding):
                raise CallsiftError(
                    f"The model hears nothing in {excerpt.source}. Use another example."
                )
            embedded.append((name, excerpt, embedding))
    new: dict[str, list[Excerpt]] = {name: [] for name in by_target}
    with catalogue.transaction():
        for name, excerpt, embedding in embedded:
            target = targets.create(catalogue, name)
            if examples.add(catalogue, target, excerpt.source, excerpt.sound, embedding):
                new[name].append(excerpt)
    return new


def embedding_of(sound: Sound, framing: Framing, encode: Encode) -> Floats:
    """Embed an example's sound, which is trimmed and then repeated to fill a segment."""
    return encode(repeated(at_rate(trimmed(sound), framing.rate), framing.samples))


def _parse(example: str) -> tuple[Path, int | None]:
    """Split FILE or FILE@SECONDS into a path and a start in microseconds, if it has one."""
    whole = Path(example).expanduser()
    name, _, position = example.rpartition("@")
    path = Path(name).expanduser()
    if whole.is_file():
        return whole.resolve(), None
    if not path.is_file():
        raise CallsiftError(f"The example {example} does not exist. Check its spelling.")
    if (seconds := parse_seconds(position)) is None or seconds > LONGEST_DAYS * 86_400:
        raise CallsiftError(f"'{position}' is not a time. Write FILE@SECONDS, as in {name}@12.5")
    return path.resolve(), round(seconds * SECOND)
