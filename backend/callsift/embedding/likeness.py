"""Telling whether embeddings that another program made are of a given file."""

from pathlib import Path

import numpy as np

from callsift.audio.decoding import at_rate, read
from callsift.audio.segments import padded
from callsift.core.errors import UnreadableAudioError
from callsift.core.framing import Framing
from callsift.core.units import Floats
from callsift.encoders import Encode
from callsift.store.rows import unit_length

SEGMENTS_COMPARED = 6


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
