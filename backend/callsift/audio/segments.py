"""Cutting a recording into encoder inputs, by BirdNET-Analyzer's rules."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from callsift.audio.decoding import AudioFile, resample
from callsift.core.framing import Framing
from callsift.core.nouns import Sound
from callsift.core.units import SECOND, Floats

_RINGING = 1000  # Resampling spreads a sound over this many samples, at the lower rate.


class CutSegment(NamedTuple):
    """A segment's audio. `samples` is short at the end of a file, or None if it is not kept."""

    number: int
    end_us: int
    samples: Floats | None


def cut(audio: AudioFile, framing: Framing) -> Iterator[CutSegment]:
    """Yield every segment of a file, up to the first that reaches its end.

    A first segment is kept however short it is, and a later tail from 1 s up. Digital silence is
    not kept.
    """
    rate = framing.rate
    # Resampling spreads a neighbour's sound a little way into a silent segment.
    ringing = 0 if audio.rate == rate else round(_RINGING * rate / min(audio.rate, rate))
    ringing = min(ringing, framing.samples // 4)
    blocks = resample(audio.blocks(), audio.rate, rate)
    buffered: Floats = np.empty(0, np.float32)
    for number in count():
        parts = [buffered]
        size = len(buffered)
        # One sample more than a segment shows whether it is the last.
        while size <= framing.samples and (block := next(blocks, None)) is not None:
            parts.append(block)
            size += len(block)
        if not size:
            return
        buffered = np.concatenate(parts) if len(parts) > 1 else buffered
        samples = buffered[: framing.samples]
        inner = samples[ringing:-ringing] if 0 < 2 * ringing < len(samples) else samples
        end_us = number * framing.step_us + round(len(samples) * SECOND / rate)
        kept = number < framing.segments_in(end_us) and not is_silent(inner)
        yield CutSegment(number, end_us, samples if kept else None)
        if size <= framing.samples:
            return
        buffered = buffered[framing.first_sample(number + 1) - framing.first_sample(number) :]


def padded(samples: Floats, length: int) -> Floats:
    """Extend samples to `length` with zeros."""
    return samples if len(samples) == length else np.pad(samples, (0, length - len(samples)))


def repeated(samples: Floats, length: int) -> Floats:
    """Extend a short clip of a call to `length` by looping it.

    Padding it with zeros would make it match the padded ends of recordings.
    """
    return np.resize(samples, length)


def trimmed(sound: Sound) -> Sound:
    """Remove the zeros that an editor padded a sound with. A quiet recording keeps its own few."""
    inner = np.trim_zeros(sound.samples)
    return sound if len(inner) > 0.97 * len(sound.samples) else Sound(inner, sound.rate)


def is_silent(samples: Floats) -> bool:
    """Say whether samples are flat, to within a 24-bit step and the ripple of resampling."""
    return not len(samples) or bool(np.ptp(samples) < 2**-23 + 1e-5 * abs(samples[0]))
