"""Finding the recording that another program's file speaks of."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from callsift.audio.decoding import at_rate, read
from callsift.audio.segments import padded
from callsift.core.errors import UnreadableAudioError
from callsift.core.framing import Framing
from callsift.core.text import fold
from callsift.core.units import Floats
from callsift.encoders import Encode
from callsift.ingest.discovery import AUDIO
from callsift.store.rows import unit_length

T = TypeVar("T")

SEGMENTS_COMPARED = 6


class Namesakes(Generic[T]):
    """Paths by their file names, in any case, with any audio extension or none.

    A name is only a clue: every AudioMoth on one schedule writes the same names.
    """

    def __init__(self, items: Iterable[tuple[Path, T]]) -> None:
        self._by_name: defaultdict[str, list[tuple[Path, T]]] = defaultdict(list)
        for path, item in items:
            self._by_name[_stem(path.name)].append((path, item))

    def of(self, stated: str) -> list[tuple[int, T]]:
        """Each with how many parts of its path agree, counted from the end; most first."""
        wanted = parts_of(stated)
        found = self._by_name.get(wanted[-1] if wanted else "", [])
        agreeing = [(_agreement(wanted, parts_of(str(path))), item) for path, item in found]
        return sorted(agreeing, key=lambda pair: -pair[0])


def parts_of(path: str) -> list[str]:
    """Of a path from any system."""
    *folders, name = re.split(r"[\\/]+", path)
    return [fold(folder) for folder in folders if folder not in ("", ".", "..")] + [_stem(name)]


def as_path(stated: str) -> Path:
    return Path(stated.replace("\\", "/"))


def embeddings_at(
    path: Path, numbers: list[int], framing: Framing, encode: Encode
) -> Floats | None:
    """None if the file cannot be read, or is too short."""
    try:
        sounds = [
            read(path, n * framing.step_us, n * framing.step_us + framing.length_us)
            for n in numbers
        ]
    except UnreadableAudioError:
        return None
    if not all(len(sound.samples) for sound in sounds):
        return None
    inputs = (at_rate(sound, framing.rate)[: framing.samples] for sound in sounds)
    return np.array([encode(padded(samples, framing.samples)) for samples in inputs])


def likeness(ours: Floats | None, theirs: Floats) -> float:
    """How alike two programs' embeddings of some segments are; 0 unless they are of one sound.

    Another resampler can take their cosine down to 0.8, while two quiet recordings can reach
    0.94. But only the same audio changes in the same way from segment to segment.
    """
    if ours is None:
        return 0
    with np.errstate(invalid="ignore"):
        ours, theirs = unit_length(ours), unit_length(theirs)
        changes = (unit_length(each - each.mean(axis=0)) for each in (ours, theirs))
        change = np.median(np.prod([*changes], axis=0).sum(axis=1)) if len(ours) > 1 else 0
    cosine = float((ours * theirs).sum(axis=1).mean())
    return cosine if cosine > 0.96 or change > 0.7 else 0


def _stem(name: str) -> str:
    return fold(AUDIO.sub("", name))


def _agreement(one: list[str], other: list[str]) -> int:
    pairs = list(zip(reversed(one), reversed(other), strict=False))
    return next((place for place, (a, b) in enumerate(pairs) if a != b), len(pairs))
