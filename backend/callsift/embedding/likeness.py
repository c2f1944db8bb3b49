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
    """Embed a file's segments with these numbers, or return None if it is unreadable or short."""
    try:
        sounds = [
            read(path, number * framing.step_us, number * framing.step_us + framing.length_us)
            for number in numbers
        ]
    except UnreadableAudioError:
        return None
    if not all(len(sound.samples) for sound in sounds):
        return None
    inputs = (at_rate(sound, framing.rate)[: framing.samples] for sound in sounds)
    return np.array([encode(padded(samples, framing.samples)) for samples in inputs])


def likeness(own: Floats | None, imported: Floats) -> float:
    """Return the mean cosine of two programs' embeddings, or 0 unless they are of one sound.

    Another resampler can take their cosine down to 0.8, while two quiet recordings can reach 0.94.
    But only the same audio changes in the same way from segment to segment.

    Args:
        own: (segments, dimensions), as callsift embeds them, or None if it could not.
        imported: (segments, dimensions), the other program's embeddings of the same segments.
    """
    if own is None:
        return 0
    with np.errstate(invalid="ignore"):
        own, imported = unit_length(own), unit_length(imported)
        changes = (unit_length(each - each.mean(axis=0)) for each in (own, imported))
        change = np.median(np.prod([*changes], axis=0).sum(axis=1)) if len(own) > 1 else 0
    cosine = float((own * imported).sum(axis=1).mean())
    return cosine if cosine > 0.96 or change > 0.7 else 0
